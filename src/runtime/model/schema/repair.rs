//! Coerces values of a type that is not allowed, and drops the nulls that stand for "not given".

use super::coerce::coerce;
use super::conditions::Conditions;
use super::fit::{Fit, Reading};
use super::plan::{Plan, PlanId, ROOT};
use super::scope::{Scope, Scopes};
use super::union::Union;
use serde_json::Value;

/// Looks behind conditions only if it is given the `preview` that decides them.
pub(super) fn repair(plans: &[Plan], arguments: &mut Value, preview: Option<&Value>) {
    let (mut scopes, root) = Scopes::starting_at(plans, ROOT);
    repair_value(&mut Fit::new(plans), &mut Conditions::new(plans), &mut scopes, &root, arguments, preview);
}

fn repair_value(
    fit: &mut Fit,
    conditions: &mut Conditions,
    scopes: &mut Scopes,
    scope: &Scope,
    value: &mut Value,
    preview: Option<&Value>,
) {
    if value.is_object() || value.is_array() {
        repair_children(fit, conditions, scopes, scope, value, preview);
    } else if let Some(coerced) = coerce(value, scopes.types(scope)) {
        fit.retire(std::mem::replace(value, coerced));
        if value.is_object() || value.is_array() {
            // This value is new, so `fit` must not be asked about it.
            repair_children(&mut Fit::new(fit.plans), conditions, scopes, scope, value, None);
        }
    }
}

fn repair_children(
    fit: &mut Fit,
    conditions: &mut Conditions,
    scopes: &mut Scopes,
    scope: &Scope,
    value: &mut Value,
    preview: Option<&Value>,
) {
    let scope =
        scopes.expand(scope, |plan| conditions.parts(plan, preview), |union| intended_branch(fit, union, value));
    match value {
        Value::Object(members) => {
            let is_left_out = |key: &str| scopes.ids(&scope).iter().any(|&id| fit.drops_null(id, key));
            members.retain(|key, member| !(member.is_null() && is_left_out(key)));
            for (key, member) in members {
                if let Some(inner) = scopes.child(&scope, |plan| plan.member(key)) {
                    repair_value(fit, conditions, scopes, &inner, member, preview.and_then(|it| it.get(key)));
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                if let Some(inner) = scopes.child(&scope, |plan| plan.item(index)) {
                    repair_value(fit, conditions, scopes, &inner, item, preview.and_then(|it| it.get(index)));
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
