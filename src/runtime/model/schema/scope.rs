//! The plans that apply at each level of a walk down a value.
//!
//! A walk visits each value once, with all its plans. To visit it once for each would multiply the work at every level.

use super::fit::add_new;
use super::plan::{Plan, PlanId};
use super::types::Types;
use super::union::Union;
use std::ops::Range;

/// Text that holds JSON, and defaults, can nest deeper than a message does.
const MAX_DEPTH: usize = 400;

/// The plans of one value, as positions in [`Scopes`].
#[derive(Clone)]
pub(super) struct Scope {
    range: Range<usize>,
    depth: usize,
}

/// One list for the current value and all its ancestors, so that a step down allocates nothing.
pub(super) struct Scopes<'p> {
    plans: &'p [Plan],
    ids: Vec<PlanId>,
}

impl<'p> Scopes<'p> {
    pub fn starting_at(plans: &'p [Plan], id: PlanId) -> (Self, Scope) {
        let mut ids = Vec::with_capacity(16);
        ids.push(id);
        (Self { plans, ids }, Scope { range: 0..1, depth: 0 })
    }

    pub fn ids(&self, scope: &Scope) -> &[PlanId] {
        &self.ids[scope.range.clone()]
    }

    /// The types that all its plans allow.
    pub fn types(&self, scope: &Scope) -> Types {
        self.ids(scope).iter().fold(Types::ANY, |types, &id| types & self.plans[id].types)
    }

    /// Adds to the newest scope what its references, `allOf` and conditions apply, and the chosen branch of each union.
    pub fn expand(
        &mut self,
        scope: &Scope,
        mut conditional: impl FnMut(&Plan) -> Vec<PlanId>,
        mut choose: impl FnMut(&Union) -> Option<PlanId>,
    ) -> Scope {
        let start = scope.range.start;
        let mut next = start;
        while let Some(plan) = self.ids.get(next).map(|&id| &self.plans[id]) {
            add_new(&mut self.ids, start, plan.parts.iter().copied().chain(plan.unions.iter().filter_map(&mut choose)));
            add_new(&mut self.ids, start, conditional(plan));
            next += 1;
        }
        Scope { range: start..next, depth: scope.depth }
    }

    /// The scope of a member or an item, if any plan applies to it. It replaces that of the child before.
    pub fn child<I>(&mut self, parent: &Scope, plans_for_child: impl Fn(&'p Plan) -> I) -> Option<Scope>
    where
        I: IntoIterator<Item = PlanId>,
    {
        let start = parent.range.end;
        self.ids.truncate(start);
        for position in parent.range.clone() {
            let plan = &self.plans[self.ids[position]];
            add_new(&mut self.ids, start, plans_for_child(plan));
        }
        let scope = Scope { range: start..self.ids.len(), depth: parent.depth + 1 };
        (!scope.range.is_empty() && scope.depth <= MAX_DEPTH).then_some(scope)
    }
}
