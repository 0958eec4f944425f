//! Coerces values of a type that is not allowed, and drops the nulls that stand for "not given".

use super::coerce::coerce;
use super::fit::{Fit, Reading};
use super::plan::{Plan, PlanId, ROOT};
use super::scope::{Scope, Scopes};
use super::union::Union;
use serde_json::Value;

pub(super) fn repair(plans: &[Plan], arguments: &mut Value) {
    let (mut scopes, root) = Scopes::starting_at(plans, ROOT);
    repair_value(&mut Fit::new(plans), &mut scopes, &root, arguments);
}

fn repair_value(fit: &mut Fit, scopes: &mut Scopes, scope: &Scope, value: &mut Value) {
    if value.is_object() || value.is_array() {
        repair_children(fit, scopes, scope, value);
    } else if let Some(coerced) = coerce(value, scopes.types(scope)) {
        fit.retire(std::mem::replace(value, coerced));
        if value.is_object() || value.is_array() {
            // This value is new, so `fit` must not be asked about it.
            repair_children(&mut Fit::new(fit.plans), scopes, scope, value);
        }
    }
}

fn repair_children(fit: &mut Fit, scopes: &mut Scopes, scope: &Scope, value: &mut Value) {
    let scope = scopes.expand(scope, |union| intended_branch(fit, union, value));
    match value {
        Value::Object(members) => {
            let is_left_out = |key: &str| scopes.ids(&scope).iter().any(|&id| fit.drops_null(id, key));
            members.retain(|key, member| !(member.is_null() && is_left_out(key)));
            for (key, member) in members {
                if let Some(inner) = scopes.child(&scope, |plan| plan.member(key)) {
                    repair_value(fit, scopes, &inner, member);
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                if let Some(inner) = scopes.child(&scope, |plan| plan.item(index)) {
                    repair_value(fit, scopes, &inner, item);
                }
            }
        }
        _ => {}
    }
}

/// If no repair would do, this is the closest branch, so that the refusal leaves out what can be repaired.
fn intended_branch(fit: &mut Fit, union: &Union, value: &Value) -> Option<PlanId> {
    union
        .only_candidate(value)
        .or_else(|| fit.fitting_branch(union, value, Reading::AsItIs))
        .or_else(|| fit.fitting_branch(union, value, Reading::Repaired))
        .or_else(|| Some(fit.ranked_branches(union, value, Reading::Repaired).first()?.1))
}
