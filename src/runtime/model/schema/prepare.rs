//! The two passes over a call's arguments: repair what is invalid, then fill in what is left out.

use super::plan::{Plan, PlanId};
use super::references::escape_pointer;
use super::types::Types;
use super::validator::compile_part;
use serde_json::Value;

/// Past this, a float may already differ from the integer that was written.
const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;
/// Bounds the work that nested unions can cause.
const MAX_UNION_TRIES: u32 = 100_000;
const MAX_DEPTH: usize = 400;

pub(super) struct Walk<'a> {
    schema: &'a Value,
    plans: &'a [Plan],
    union_tries_left: u32,
    depth: usize,
    /// The plans being applied to the current value, which stops a cycle of references.
    applied: Vec<PlanId>,
    /// Defaults being filled in, which stops a recursive default from growing for ever.
    filling: Vec<PlanId>,
    /// The pointer of each object that gained a default, and the key it gained.
    pub defaults: Vec<(String, String)>,
    /// A problem for each float that is too large to become an exact integer.
    pub inexact: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(schema: &'a Value, plans: &'a [Plan]) -> Self {
        Self {
            schema,
            plans,
            union_tries_left: MAX_UNION_TRIES,
            depth: 0,
            applied: Vec::new(),
            filling: Vec::new(),
            defaults: Vec::new(),
            inexact: Vec::new(),
        }
    }

    fn plan(&self, id: PlanId) -> &'a Plan {
        &self.plans[id]
    }

    fn accepts(&self, id: PlanId, value: &Value) -> bool {
        let plan = self.plan(id);
        let validator = || plan.validator.get_or_init(|| compile_part(self.schema, &plan.pointer));
        plan.types.has(Types::of(value)) && validator().as_ref().is_some_and(|validator| validator.is_valid(value))
    }

    /// Applies another plan to the same value, unless it is already being applied.
    fn apply_once(&mut self, id: PlanId, value: &mut Value, pass: fn(&mut Self, PlanId, &mut Value)) {
        if !self.applied.contains(&id) {
            self.applied.push(id);
            pass(self, id, value);
            self.applied.pop();
        }
    }

    /// Applies `pass` to each member or item, and prefixes the paths that it records.
    fn children(&mut self, plan: &Plan, value: &mut Value, pass: fn(&mut Self, PlanId, &mut Value)) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        let applied = std::mem::take(&mut self.applied);
        let mut visit = |id: Option<PlanId>, child: &mut Value, step: &dyn Fn() -> String| {
            let (defaults, inexact) = (self.defaults.len(), self.inexact.len());
            if let Some(id) = id {
                pass(self, id, child);
            }
            let paths = self.defaults[defaults..].iter_mut().map(|(path, _)| path);
            for path in paths.chain(&mut self.inexact[inexact..]) {
                path.insert_str(0, &format!("/{}", step()));
            }
        };
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    visit(plan.member(key), child, &|| escape_pointer(key));
                }
            }
            Value::Array(items) => {
                for (index, child) in items.iter_mut().enumerate() {
                    visit(plan.item(index), child, &|| index.to_string());
                }
            }
            _ => {}
        }
        self.applied = applied;
        self.depth -= 1;
    }

    /// Coerces values of a type that is not allowed, and drops the nulls that stand for "not given".
    pub fn repair(&mut self, id: PlanId, value: &mut Value) {
        let plan = self.plan(id);
        if !plan.types.has(Types::of(value))
            && let Some(coerced) = coerce(value, plan.types)
        {
            *value = coerced;
        }
        if !(value.is_object() || value.is_array()) {
            return;
        }
        if let Value::Object(map) = value {
            for (name, property) in plan.properties.iter().filter(|(_, property)| !property.required) {
                if map.get(name).is_some_and(Value::is_null) && !self.plan(property.plan).types.has(Types::NULL) {
                    map.shift_remove(name);
                }
            }
        }
        self.children(plan, value, Self::repair);
        for &part in &plan.parts {
            self.apply_once(part, value, Self::repair);
        }
        for branches in &plan.unions {
            self.repair_union(branches, value);
        }
    }

    fn repair_union(&mut self, branches: &[PlanId], value: &mut Value) {
        if branches.iter().any(|&branch| self.accepts(branch, value)) {
            return;
        }
        for &branch in branches {
            if self.union_tries_left == 0 || !self.plan(branch).types.has(Types::of(value)) {
                continue;
            }
            self.union_tries_left -= 1;
            let mut repaired = value.clone();
            self.apply_once(branch, &mut repaired, Self::repair);
            if self.accepts(branch, &repaired) {
                *value = repaired;
                return;
            }
        }
    }

    /// Adds defaults, and turns `30.0` into `30` where only an integer is allowed.
    pub fn fill(&mut self, id: PlanId, value: &mut Value) {
        let plan = self.plan(id);
        if !(value.is_object() || value.is_array()) {
            if plan.types & Types::NUMBER == Types::INTEGER && value.is_f64() {
                match exact_integer(value) {
                    Some(integer) => *value = integer,
                    None if Types::of(value) == Types::INTEGER => {
                        self.inexact.push(format!(": {value} is too large to be read as an exact integer"));
                    }
                    None => {}
                }
            }
            return;
        }
        let filling = self.filling.len();
        if let Value::Object(map) = value {
            for (name, property) in &plan.properties {
                if let Some(default) = &property.default
                    && !map.contains_key(name)
                    && !(self.filling.contains(&property.plan) && (default.is_object() || default.is_array()))
                    && self.accepts(property.plan, default)
                {
                    map.insert(name.clone(), default.clone());
                    self.defaults.push((String::new(), name.clone()));
                    self.filling.push(property.plan);
                }
            }
        }
        self.children(plan, value, Self::fill);
        self.filling.truncate(filling);
        for &part in &plan.parts {
            self.apply_once(part, value, Self::fill);
        }
        for branches in &plan.unions {
            let mut fitting = branches.iter().filter(|&&branch| self.plan(branch).types.has(Types::of(value)));
            let chosen = if fitting.clone().count() == 1 {
                fitting.next()
            } else {
                fitting.find(|&&branch| self.accepts(branch, value))
            };
            if let Some(&branch) = chosen {
                self.apply_once(branch, value, Self::fill);
            }
        }
    }

    pub fn remove_defaults(&self, arguments: &mut Value) {
        for (owner, key) in self.defaults.iter().rev() {
            if let Some(Value::Object(owner)) = arguments.pointer_mut(owner) {
                owner.shift_remove(key);
            }
        }
    }
}

fn exact_integer(number: &Value) -> Option<Value> {
    let number = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() <= LARGEST_EXACT_FLOAT)?;
    Some((number as i64).into())
}

/// The same value under an allowed type, if there is one that means the same.
fn coerce(value: &Value, allowed: Types) -> Option<Value> {
    match value {
        Value::Number(number) if !number.is_f64() && allowed.has(Types::STRING) => Some(number.to_string().into()),
        Value::String(text) => {
            let parsed: Value = serde_json::from_str(text).ok()?;
            let lost_digits = parsed.is_f64() && !text.contains(['.', 'e', 'E']);
            (!parsed.is_null() && !lost_digits && allowed.has(Types::of(&parsed))).then_some(parsed)
        }
        _ => None,
    }
}
