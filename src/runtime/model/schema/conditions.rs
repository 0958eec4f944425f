//! Chooses between `then` and `else`, and among `dependentSchemas`, for defaults and coercion.
//!
//! A condition often tests a property that has a default, and would pass for lack of it. So it is put to a preview: a
//! copy of the value that has been given its other defaults.

use super::fit::{Fit, Reading};
use super::plan::{Plan, PlanId};
use serde_json::Value;

pub(super) struct Conditions<'p>(Fit<'p>);

impl<'p> Conditions<'p> {
    pub fn new(plans: &'p [Plan]) -> Self {
        Self(Fit::new(plans))
    }

    /// What the conditions of `plan` apply to a list or an object. Nothing does if the preview lacks that value.
    pub fn parts(&mut self, plan: &Plan, preview: Option<&Value>) -> Vec<PlanId> {
        let Some(preview) = preview.filter(|preview| preview.is_object() || preview.is_array()) else {
            return Vec::new();
        };
        let branch = plan.condition.as_ref().and_then(|condition| {
            if self.0.fits(condition.test, preview, Reading::AsItIs) { condition.then } else { condition.otherwise }
        });
        plan.dependents_of(preview).chain(branch).collect()
    }
}
