//! Adds defaults, and turns `30.0` into `30` where only an integer is allowed.

use super::added::Added;
use super::coerce::exact_integer;
use super::conditions::Conditions;
use super::explain::{Supplied, explain};
use super::fit::{Fit, Reading};
use super::plan::{Plan, PlanId, Property};
use super::problems::{Path, Problems};
use super::scope::{Scope, Scopes};
use super::types::Types;
use super::validator::part_accepts;
use crate::model::size::size;
use serde_json::{Map, Value};

/// Defaults may add this [`size`] to any call, and [`GROWTH`] times the call's own, up to [`MAX_ALLOWANCE`] in all.
const BASE_ALLOWANCE: usize = 1 << 20;
const GROWTH: usize = 8;
const MAX_ALLOWANCE: usize = 64 << 20;
/// How many more defaults than a schema has subschemas `{}` may gain before they are said to multiply.
const MAX_REPEATED_DEFAULTS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    None,
    /// Leaves out the defaults that break a rule, which takes a check at every level.
    AvoidConflicts,
}

pub(super) struct Filler<'p, 'a, 'm> {
    source: &'p Value,
    plans: &'p [Plan],
    care: Care,
    problems: &'a mut Problems<'m>,
    /// For values that are yet to be filled.
    unfilled: Fit<'p>,
    /// For values that have been.
    filled: Fit<'p>,
    conditions: Conditions<'p>,
    /// The defaults being filled in, which stops a recursive default from growing for ever.
    filling: Vec<PlanId>,
    allowance: usize,
    spent: usize,
    count: usize,
}

/// Whether the defaults of a plan turn `{}` into a huge value.
pub(super) fn multiplies(source: &Value, plans: &[Plan], id: PlanId) -> bool {
    let mut problems = Problems::new(&|text| text.into());
    let mut filler = Filler::new(source, plans, Care::None, &mut problems);
    let mut empty = Map::new().into();
    let preview = preview(source, plans, id, &empty);
    filler.fill(id, &mut empty, preview.as_ref());
    filler.spent > filler.allowance || filler.count > plans.len() + MAX_REPEATED_DEFAULTS
}

/// `value` with the defaults that depend on no condition, for [`Conditions`]. `None` if the schema has no conditions.
pub(super) fn preview(source: &Value, plans: &[Plan], id: PlanId, value: &Value) -> Option<Value> {
    plans.iter().any(Plan::has_conditions).then(|| {
        let mut preview = value.clone();
        Filler::new(source, plans, Care::None, &mut Problems::new(&|text| text.into())).fill(id, &mut preview, None);
        preview
    })
}

impl<'p, 'a, 'm> Filler<'p, 'a, 'm> {
    pub fn new(source: &'p Value, plans: &'p [Plan], care: Care, problems: &'a mut Problems<'m>) -> Self {
        let (unfilled, filled, conditions) = (Fit::new(plans), Fit::new(plans), Conditions::new(plans));
        Self {
            source,
            plans,
            care,
            problems,
            unfilled,
            filled,
            conditions,
            filling: Vec::new(),
            allowance: 0,
            spent: 0,
            count: 0,
        }
    }

    pub fn fill(&mut self, id: PlanId, value: &mut Value, preview: Option<&Value>) -> Added<'p> {
        self.allowance = (BASE_ALLOWANCE + GROWTH * size(value)).min(MAX_ALLOWANCE);
        let (mut scopes, root) = Scopes::starting_at(self.plans, id);
        let added = self.fill_value(&mut scopes, &root, value, preview, &Path::Root);
        if self.spent > self.allowance {
            let fault = "the defaults would make the arguments too large: send fewer items, or send those values";
            self.problems.add(&Path::Root, fault);
        }
        added
    }

    fn fill_value(
        &mut self,
        scopes: &mut Scopes<'p>,
        scope: &Scope,
        value: &mut Value,
        preview: Option<&Value>,
        path: &Path,
    ) -> Added<'p> {
        let mut added = Added::default();
        if !(value.is_object() || value.is_array()) {
            if value.is_f64() && scopes.types(scope) & Types::NUMBER == Types::INTEGER {
                self.make_integer(value, path);
            }
            return added;
        }
        let expanded = scopes.expand(
            scope,
            |plan| self.conditions.parts(plan, preview),
            |union| union.only_candidate(value).or_else(|| self.unfilled.fitting_branch(union, value, Reading::AsItIs)),
        );
        let mut record = |position, below: Added<'p>| {
            if !below.is_empty() {
                added.below.push((position, below));
            }
        };
        if let Value::Object(members) = value {
            for (position, (key, member)) in members.iter_mut().enumerate() {
                if let Some(inner) = scopes.child(&expanded, |plan| plan.member(key)) {
                    let preview = preview.and_then(|preview| preview.get(key));
                    record(position, self.fill_value(scopes, &inner, member, preview, &Path::Member(path, key)));
                }
            }
            added.own = self.add_defaults(scopes, &expanded, members, preview, path);
        } else if let Value::Array(items) = value {
            for (index, item) in items.iter_mut().enumerate() {
                if let Some(inner) = scopes.child(&expanded, |plan| plan.item(index)) {
                    let preview = preview.and_then(|preview| preview.get(index));
                    record(index, self.fill_value(scopes, &inner, item, preview, &Path::Item(path, index)));
                }
            }
        }
        if self.care == Care::AvoidConflicts && !added.is_empty() {
            self.resolve_conflicts(scopes.ids(scope), value, &mut added);
        }
        added
    }

    fn make_integer(&mut self, number: &mut Value, path: &Path) {
        if let Some(integer) = exact_integer(number) {
            *number = integer;
        } else if Types::of(number) == Types::INTEGER && self.filling.is_empty() && !self.problems.is_full() {
            self.problems
                .add(path, &format!("{} is too large to be read as an exact integer", self.problems.quote(number)));
        }
    }

    fn add_defaults(
        &mut self,
        scopes: &mut Scopes<'p>,
        scope: &Scope,
        members: &mut Map<String, Value>,
        preview: Option<&Value>,
        path: &Path,
    ) -> Vec<(&'p Property, Option<Value>)> {
        let plans = self.plans;
        let mut own = Vec::new();
        for property in scopes.ids(scope).iter().flat_map(|&id| &plans[id].properties) {
            if let Some(default) = &property.default
                && self.spent <= self.allowance
                && !members.contains_key(&property.name)
                && !(self.filling.contains(&property.plan) && (default.is_object() || default.is_array()))
                && *property
                    .default_fits
                    .get_or_init(|| part_accepts(self.source, &plans[property.plan].pointer, default))
            {
                self.spent += property.name.len() + size(default);
                self.count += 1;
                members.insert(property.name.clone(), default.clone());
                own.push((property, None));
            }
        }
        let outer = self.filling.len();
        for (Property { name, default, .. }, _) in &own {
            if default.as_ref().is_some_and(|default| default.is_object() || default.is_array() || default.is_f64())
                && let Some(inner) = scopes.child(scope, |plan| plan.member(name))
            {
                self.filling.extend(own.iter().map(|(property, _)| property.plan));
                // A default is a new value, which may lie where one that was asked about used to be.
                let unfilled = std::mem::replace(&mut self.unfilled, Fit::new(plans));
                let preview = preview.and_then(|preview| preview.get(name));
                self.fill_value(scopes, &inner, &mut members[name], preview, &Path::Member(path, name));
                self.unfilled = unfilled;
                self.filling.truncate(outer);
            }
        }
        own
    }

    fn resolve_conflicts(&mut self, ids: &[PlanId], value: &mut Value, added: &mut Added) {
        if ids.iter().all(|&id| self.filled.fits(id, value, Reading::AsItIs)) {
            return;
        }
        added.keep_harmless(value, |value| {
            let find =
                |problems: &mut Problems| explain(self.source, self.plans, ids, value, &Supplied::new(), problems);
            Problems::collect(&|text| text.into(), find).len()
        });
        self.filled = Fit::new(self.plans);
    }
}
