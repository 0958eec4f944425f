//! Says why a value is refused. It follows one branch of each union, and stops when it has enough problems.

use super::fit::{Demand, Fit, Reading};
use super::plan::{Contains, Plan, PlanId};
use super::problems::{Path, Problems};
use super::types::Types;
use super::union::Union;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;
use std::collections::HashSet;

/// The properties that defaults supply, by the address of their object. That they are missing is no problem.
pub(super) type Supplied<'a> = HashSet<(*const Value, &'a str)>;

/// Adds the ways in which `value` breaks the plans `ids`.
pub(super) fn explain(
    source: &Value,
    plans: &[Plan],
    ids: &[PlanId],
    value: &Value,
    supplied: &Supplied,
    problems: &mut Problems,
) {
    let mut explainer = Explainer { source, supplied, problems, explained: HashSet::new() };
    let mut fit = Fit::new(plans);
    for &id in ids {
        explainer.explain(&mut fit, id, value, &Path::Root);
    }
}

struct Explainer<'a, 'm> {
    source: &'a Value,
    supplied: &'a Supplied<'a>,
    problems: &'a mut Problems<'m>,
    /// Several routes through a schema may lead to the same subschema for the same value.
    explained: HashSet<(PlanId, *const Value)>,
}

impl Explainer<'_, '_> {
    fn explain(&mut self, fit: &mut Fit, id: PlanId, value: &Value, path: &Path) {
        if !self.explained.insert((id, value)) {
            return;
        }
        let mut has_listed_known = false;
        fit.each_demand(id, value, Reading::AsItIs, &mut |fit, demand| {
            match demand {
                _ if fit.meets(id, value, demand, Reading::AsItIs) => {}
                Demand::Assertions => self.assertions(&fit.plans[id], value, path),
                Demand::Part(part) => self.explain(fit, part, value, path),
                Demand::Member(child, key, _) if fit.plans[child].forbids_all() => {
                    let hint = if has_listed_known { String::new() } else { known_properties(fit, id, value) };
                    has_listed_known = true;
                    self.problems.add(&Path::Member(path, key), &format!("no such property{hint}"));
                }
                Demand::Member(child, key, member) => self.explain(fit, child, member, &Path::Member(path, key)),
                Demand::Item(child, index, _) if fit.plans[child].forbids_all() => {
                    self.problems.add(&Path::Item(path, index), "no item is allowed here");
                }
                Demand::Item(child, index, item) => self.explain(fit, child, item, &Path::Item(path, index)),
                Demand::Name(names, key) => {
                    let fault = format!("the name does not fit {}", self.subschema(&fit.plans[names]));
                    self.problems.add(&Path::Member(path, key), &fault);
                }
                Demand::Union(union) => self.union(fit, union, value, path),
                Demand::Not(forbidden) => {
                    self.add(path, value, &format!("must not fit {}", self.subschema(&fit.plans[forbidden])))
                }
                Demand::Contains(Contains { plan, min, max }) => {
                    let count = max.map_or(format!("at least {min}"), |max| format!("{min} to {max}"));
                    self.add(
                        path,
                        value,
                        &format!("must have {count} of its items fit {}", self.subschema(&fit.plans[*plan])),
                    );
                }
            }
            !self.problems.is_full()
        });
    }

    fn subschema(&self, plan: &Plan) -> &Value {
        self.source.pointer(&plan.pointer).unwrap_or(&Value::Null)
    }

    fn add(&mut self, path: &Path, value: &Value, fault: &str) {
        self.problems.add(path, &format!("{} {fault}", self.problems.quote(value)));
    }

    fn assertions(&mut self, plan: &Plan, value: &Value, path: &Path) {
        for error in plan.validator().into_iter().flat_map(|validator| validator.iter_errors(value)) {
            match error.kind() {
                ValidationErrorKind::Required { property } => {
                    let name = property.as_str().unwrap_or_default();
                    if !self.supplied.contains(&(std::ptr::from_ref(value), name)) {
                        self.problems.add(&Path::Member(path, name), "is required");
                    }
                }
                ValidationErrorKind::Enum { options } => self.add(path, value, &format!("is not one of {options}")),
                _ => self.problems.add(path, &error.masked_with(self.problems.quote(value)).to_string()),
            }
        }
    }

    fn union(&mut self, fit: &mut Fit, union: &Union, value: &Value, path: &Path) {
        let keyword = union.keyword;
        if fit.fitting_branch(union, value, Reading::AsItIs).is_some() {
            return self.add(path, value, "is valid under more than one of the schemas listed in the 'oneOf' keyword");
        }
        if let Some(tag) = union.tag.as_ref().filter(|_| value.is_object()) {
            let tag_path = Path::Member(path, &tag.name);
            match value.get(&tag.name) {
                Some(sent) if union.candidates(value).next().is_none() => {
                    return self.add(&tag_path, sent, &format!("is not one of {}", tag.options()));
                }
                None if tag.required && !self.supplied.contains(&(std::ptr::from_ref(value), &tag.name)) => {
                    return self.problems.add(&tag_path, &format!("is required (one of {})", tag.options()));
                }
                _ => {}
            }
        }
        if let Some(branch) = union.only_candidate(value) {
            return self.explain(fit, branch, value, path);
        }
        let ranked = fit.ranked_branches(union, value, Reading::AsItIs);
        let Some(&(least, closest)) = ranked.first() else {
            let types = union.branches.iter().fold(Types::NONE, |all, &(types, _)| all | types);
            return self.add(path, value, &format!("is not of type {}", types.describe()));
        };
        let as_close: Vec<_> = ranked.iter().filter(|&&(distance, _)| distance == least).collect();
        if as_close.len() == 1 || least.own_faults == 0 {
            return self.explain(fit, closest, value, path);
        }
        // Nothing shows which branch was meant, and mending the problems of any one of them would do.
        self.add(path, value, &format!("is not valid under any of the schemas listed in the '{keyword}' keyword"));
        for &(_, branch) in as_close {
            self.explain(fit, branch, value, path);
        }
    }
}

fn known_properties(fit: &mut Fit, id: PlanId, value: &Value) -> String {
    let plans = fit.plans;
    let sees_parts = plans[id].unevaluated_properties.is_some();
    let owners = if sees_parts { fit.applied(id, value, Reading::AsItIs) } else { vec![id] };
    let mut known = Vec::new();
    for property in owners.into_iter().flat_map(|owner| &plans[owner].properties) {
        if !plans[property.plan].forbids_all() && !known.contains(&property.name.as_str()) {
            known.push(&property.name);
        }
    }
    if known.is_empty() { String::new() } else { format!(" (known: {})", known.join(", ")) }
}
