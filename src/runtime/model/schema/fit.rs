//! Finds which parts of a value fit which subschemas, in time proportional to the value.
//!
//! The validator alone decides whether a value is accepted. But it can only be asked about one subschema at a time,
//! from scratch, and its errors hold a copy of the value for every branch of every union on the way down.

use super::coerce::{coerce, type_of_json};
use super::plan::{Contains, Plan, PlanId};
use super::problems::MAX_PROBLEMS;
use super::types::Types;
use super::union::Union;
use serde_json::Value;
use std::collections::HashMap;
use std::rc::Rc;

/// An answer that took fewer steps is cheaper to work out again than to keep.
const STEPS_WORTH_KEEPING: usize = 32;
/// Keeps the stack from overflowing. Whatever lies deeper is taken to fit.
const MAX_NESTING: usize = 800;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    AsItIs,
    /// As it would be after coercion, and without the nulls that stand for "not given".
    Repaired,
}

/// One of the things that a subschema asks of a value.
#[derive(Clone, Copy)]
pub(super) enum Demand<'a> {
    Assertions,
    /// Another subschema applies to the same value.
    Part(PlanId),
    Member(PlanId, &'a str, &'a Value),
    Name(PlanId, &'a str),
    Item(PlanId, usize, &'a Value),
    Union(&'a Union),
    Not(PlanId),
    Contains(&'a Contains),
}

/// How far a value is from fitting a subschema. Less is closer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    /// Such as a key that is missing or unknown.
    pub own_faults: usize,
    faulty_children: usize,
}

/// Remembers answers by address, so it must not be asked about a value that was changed or made after its first use.
pub(super) struct Fit<'p> {
    pub plans: &'p [Plan],
    known: HashMap<(PlanId, usize, Reading), bool>,
    /// The lists and objects that were sent as text, by the address of the text.
    parsed: HashMap<usize, Option<Rc<Value>>>,
    /// Text that was replaced. Were it freed, other text could get its address.
    replaced: Vec<Value>,
    /// The questions being answered, which stops a cycle of references.
    open: Vec<(PlanId, *const Value)>,
    steps: usize,
}

impl<'p> Fit<'p> {
    pub fn new(plans: &'p [Plan]) -> Self {
        Self { plans, known: HashMap::new(), parsed: HashMap::new(), replaced: Vec::new(), open: Vec::new(), steps: 0 }
    }

    /// Takes over a value that has been replaced by its coerced form.
    pub fn retire(&mut self, value: Value) {
        if value.as_str().is_some_and(|text| self.parsed.contains_key(&text.as_ptr().addr())) {
            self.replaced.push(value);
        }
    }

    pub fn fits(&mut self, id: PlanId, value: &Value, reading: Reading) -> bool {
        self.steps += 1;
        let key = contents_address(value).map(|address| (id, address, reading));
        if let Some(&known) = key.and_then(|key| self.known.get(&key)) {
            return known;
        }
        let steps = self.steps;
        let fits = self.each_demand(id, value, reading, &mut |fit, demand| fit.meets(id, value, demand, reading));
        if let Some(key) = key.filter(|_| self.steps - steps > STEPS_WORTH_KEEPING) {
            self.known.insert(key, fits);
            self.steps = steps;
        }
        fits
    }

    pub fn meets(&mut self, id: PlanId, value: &Value, demand: Demand, reading: Reading) -> bool {
        match demand {
            Demand::Assertions => self.plans[id].validator().is_none_or(|validator| validator.is_valid(value)),
            Demand::Part(part) => self.fits(part, value, reading),
            Demand::Member(_, key, Value::Null) if reading == Reading::Repaired && self.drops_null(id, key) => true,
            Demand::Member(child_id, _, child) | Demand::Item(child_id, _, child) => {
                self.child_fits(child_id, child, reading)
            }
            Demand::Name(names, key) => self.fits(names, &key.into(), Reading::AsItIs),
            Demand::Union(union) => {
                let mut fitting = union.candidates(value).filter(|&branch| self.fits(branch, value, reading));
                // Repair follows one branch, after which the others may no longer fit.
                let may_be_several = union.keyword == "anyOf" || reading == Reading::Repaired;
                fitting.next().is_some() && (may_be_several || fitting.next().is_none())
            }
            Demand::Not(forbidden) => !self.fits(forbidden, value, Reading::AsItIs),
            Demand::Contains(contains) => {
                let items = value.as_array().into_iter().flatten();
                let count = items.filter(|item| self.child_fits(contains.plan, item, reading)).count() as u64;
                count >= contains.min && contains.max.is_none_or(|max| count <= max)
            }
        }
    }

    /// Whether a null for the property called `key` stands for "not given".
    pub fn drops_null(&self, id: PlanId, key: &str) -> bool {
        let property = self.plans[id].property(key);
        property.is_some_and(|property| !property.required && !self.plans[property.plan].types.has(Types::NULL))
    }

    fn child_fits(&mut self, id: PlanId, child: &Value, reading: Reading) -> bool {
        let types = self.plans[id].types;
        if reading == Reading::AsItIs || types.has(Types::of(child)) {
            return self.fits(id, child, reading);
        }
        match child.as_str().filter(|text| (types & (Types::ARRAY | Types::OBJECT)).has(type_of_json(text))) {
            Some(text) => {
                let parsed = self.parsed.entry(text.as_ptr().addr());
                let parsed = parsed.or_insert_with(|| coerce(child, types).map(Rc::new)).clone();
                parsed.is_some_and(|parsed| self.fits(id, &parsed, reading))
            }
            None => coerce(child, types).is_some_and(|coerced| self.fits(id, &coerced, reading)),
        }
    }

    /// Calls `visit` with each demand that a plan makes of `value`. Stops with `false` as soon as `visit` does.
    pub fn each_demand(
        &mut self,
        id: PlanId,
        value: &Value,
        reading: Reading,
        visit: &mut dyn FnMut(&mut Self, Demand) -> bool,
    ) -> bool {
        let mut for_this_value = self.open.iter().rev().take_while(|(_, open)| std::ptr::eq(*open, value));
        if self.open.len() == MAX_NESTING || for_this_value.any(|&(open, _)| open == id) {
            return true;
        }
        self.open.push((id, value));
        let plan = &self.plans[id];
        let finished = visit(self, Demand::Assertions)
            && self.each_child(plan, value, visit)
            && plan.parts.iter().all(|&part| visit(self, Demand::Part(part)))
            && self.conditional_parts(plan, value).into_iter().all(|part| visit(self, Demand::Part(part)))
            && plan.unions.iter().all(|union| visit(self, Demand::Union(union)))
            && plan.not.is_none_or(|forbidden| visit(self, Demand::Not(forbidden)))
            && self.each_unevaluated(id, value, reading, visit);
        self.open.pop();
        finished
    }

    fn each_child(&mut self, plan: &Plan, value: &Value, visit: &mut dyn FnMut(&mut Self, Demand) -> bool) -> bool {
        match value {
            Value::Object(members) => members.iter().all(|(key, member)| {
                self.steps += 1;
                plan.names.is_none_or(|names| visit(self, Demand::Name(names, key)))
                    && plan.member(key).all(|id| visit(self, Demand::Member(id, key, member)))
            }),
            Value::Array(items) => {
                let mut planned = items.iter().enumerate().map_while(|(at, item)| Some((plan.item(at)?, at, item)));
                planned.all(|(id, index, item)| visit(self, Demand::Item(id, index, item)))
                    && plan.contains.as_ref().is_none_or(|contains| visit(self, Demand::Contains(contains)))
            }
            _ => true,
        }
    }

    /// What `if` and `dependentSchemas` apply to `value`.
    fn conditional_parts(&mut self, plan: &Plan, value: &Value) -> Vec<PlanId> {
        let mut parts: Vec<_> = plan.dependents_of(value).collect();
        match &plan.condition {
            Some(condition) if self.fits(condition.test, value, Reading::AsItIs) => {
                parts.push(condition.test);
                parts.extend(condition.then);
            }
            Some(condition) => parts.extend(condition.otherwise),
            None => {}
        }
        parts
    }

    fn each_unevaluated(
        &mut self,
        id: PlanId,
        value: &Value,
        reading: Reading,
        visit: &mut dyn FnMut(&mut Self, Demand) -> bool,
    ) -> bool {
        let plans = self.plans;
        match (value, plans[id].unevaluated_properties, plans[id].unevaluated_items) {
            (Value::Object(members), Some(rest), _) => {
                let applied = self.applied(id, value, reading);
                let is_evaluated = |key| applied.iter().any(|&part| plans[part].member(key).next().is_some());
                applied[1..].iter().any(|&part| plans[part].unevaluated_properties.is_some())
                    || members.iter().all(|(key, it)| is_evaluated(key) || visit(self, Demand::Member(rest, key, it)))
            }
            (Value::Array(items), _, Some(rest)) => {
                let applied = self.applied(id, value, reading);
                applied[1..].iter().any(|&part| plans[part].unevaluated_items.is_some())
                    || items.iter().enumerate().all(|(index, item)| {
                        let is_evaluated = applied.iter().map(|&part| &plans[part]).any(|part| {
                            part.item(index).is_some()
                                || part.contains.as_ref().is_some_and(|it| self.child_fits(it.plan, item, reading))
                        });
                        is_evaluated || visit(self, Demand::Item(rest, index, item))
                    })
            }
            _ => true,
        }
    }

    /// A plan, and then all that it applies to the same value. A union that nothing fits applies all its candidates.
    pub fn applied(&mut self, id: PlanId, value: &Value, reading: Reading) -> Vec<PlanId> {
        let mut applied = vec![id];
        let mut next = 0;
        while let Some(plan) = applied.get(next).map(|&id| &self.plans[id]) {
            let mut parts = self.conditional_parts(plan, value);
            parts.extend(&plan.parts);
            for union in &plan.unions {
                let known = parts.len();
                parts.extend(union.candidates(value).filter(|&branch| self.fits(branch, value, reading)));
                if parts.len() == known {
                    parts.extend(union.candidates(value));
                }
            }
            add_new(&mut applied, 0, parts);
            next += 1;
        }
        applied
    }

    /// The first branch that `value` fits.
    pub fn fitting_branch(&mut self, union: &Union, value: &Value, reading: Reading) -> Option<PlanId> {
        union.candidates(value).find(|&branch| self.fits(branch, value, reading))
    }

    /// The candidates of a union, the closest to `value` first.
    pub fn ranked_branches(&mut self, union: &Union, value: &Value, reading: Reading) -> Vec<(Distance, PlanId)> {
        let mut ranked: Vec<_> =
            union.candidates(value).map(|branch| (self.distance(branch, value, reading), branch)).collect();
        ranked.sort_by_key(|&(distance, _)| distance);
        ranked
    }

    fn distance(&mut self, id: PlanId, value: &Value, reading: Reading) -> Distance {
        let mut distance = Distance::default();
        self.each_demand(id, value, reading, &mut |fit, demand| {
            let inner = match demand {
                _ if fit.meets(id, value, demand, reading) => Distance::default(),
                Demand::Part(part) => fit.distance(part, value, reading),
                Demand::Union(union) if union.candidates(value).next().is_some() => {
                    fit.ranked_branches(union, value, reading)[0].0
                }
                Demand::Member(child, ..) | Demand::Item(child, ..) if !fit.plans[child].is_constant_or_false() => {
                    Distance { own_faults: 0, faulty_children: 1 }
                }
                _ => Distance { own_faults: 1, faulty_children: 0 },
            };
            distance.own_faults += inner.own_faults;
            distance.faulty_children += inner.faulty_children;
            distance.own_faults + distance.faulty_children < MAX_PROBLEMS
        });
        distance
    }
}

/// Appends the plans that are not yet among `ids[start..]`.
pub(super) fn add_new(ids: &mut Vec<PlanId>, start: usize, more: impl IntoIterator<Item = PlanId>) {
    for id in more {
        if !ids[start..].contains(&id) {
            ids.push(id);
        }
    }
}

/// Where the contents of a list or an object are. That stays the same when its owner moves it.
fn contents_address(value: &Value) -> Option<usize> {
    let first = match value {
        Value::Array(items) => items.first(),
        Value::Object(members) => members.values().next(),
        _ => None,
    };
    first.map(|first| std::ptr::from_ref(first).addr())
}
