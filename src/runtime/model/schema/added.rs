//! A record of the defaults that a value gained, so that they can be taken out and put back.

use super::explain::Supplied;
use super::plan::{PlanId, Property};
use serde_json::Value;

/// Up to this many defaults are tried one by one. Beyond it, those of the same property are tried together.
const MAX_TRIED_SINGLY: usize = 16;

#[derive(Default)]
pub(super) struct Added<'p> {
    /// The defaults of the value itself, each with its value while that is taken out.
    pub own: Vec<(&'p Property, Option<Value>)>,
    /// Those further down, by the position of the member or item. Defaults come last, so they move no other member.
    pub below: Vec<(usize, Added<'p>)>,
}

impl<'p> Added<'p> {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.below.is_empty()
    }

    /// Takes all of them out of `value`.
    pub fn take_out(&mut self, value: &mut Value) -> Supplied<'p> {
        let mut supplied = Supplied::new();
        self.select(value, &mut |owner, property| {
            supplied.insert((owner, &property.name));
            false
        });
        supplied
    }

    /// Leaves in `value` as many of them as add nothing to its count of problems.
    pub fn keep_harmless(&mut self, value: &mut Value, count_problems: impl Fn(&Value) -> usize) {
        let mut plans: Vec<PlanId> = Vec::new();
        self.select(value, &mut |_, property| {
            plans.push(property.plan);
            true
        });
        let group_of = if plans.len() <= MAX_TRIED_SINGLY { (0..plans.len()).collect() } else { plans };
        let mut groups = group_of.clone();
        groups.sort_unstable();
        groups.dedup();
        let mut problems_with = |kept: &[usize]| {
            let mut group_of = group_of.iter();
            self.select(value, &mut |_, _| group_of.next().is_some_and(|group| kept.contains(group)));
            count_problems(value)
        };
        // Most often one default is at fault. Looking for it first keeps defaults that need each other.
        for left_out in groups.iter().rev() {
            let others: Vec<_> = groups.iter().copied().filter(|group| group != left_out).collect();
            if problems_with(&others) == 0 {
                return self.forget_taken_out();
            }
        }
        let mut kept = Vec::new();
        let mut fewest = problems_with(&kept);
        // The second round is for a default that needs a later one.
        for &group in groups.iter().chain(&groups) {
            if kept.contains(&group) {
                continue;
            }
            kept.push(group);
            match problems_with(&kept) {
                count if count <= fewest => fewest = count,
                _ => kept.truncate(kept.len() - 1),
            }
        }
        problems_with(&kept);
        self.forget_taken_out();
    }

    /// Asks `keep` about each default, always in the same order, and puts it in or takes it out.
    fn select(&mut self, value: &mut Value, keep: &mut dyn FnMut(*const Value, &'p Property) -> bool) {
        let owner = std::ptr::from_ref(value);
        match value {
            Value::Object(members) => {
                for (property, taken) in &mut self.own {
                    let default = taken.take().or_else(|| members.shift_remove(&property.name));
                    if keep(owner, property) {
                        members.extend(default.map(|default| (property.name.clone(), default)));
                    } else {
                        *taken = default;
                    }
                }
                self.select_below(members.values_mut(), keep);
            }
            Value::Array(items) => self.select_below(items.iter_mut(), keep),
            _ => {}
        }
    }

    fn select_below<'v>(
        &mut self,
        children: impl Iterator<Item = &'v mut Value>,
        keep: &mut dyn FnMut(*const Value, &'p Property) -> bool,
    ) {
        let mut children = children.enumerate();
        for (position, added) in &mut self.below {
            if let Some((_, child)) = children.find(|(index, _)| index == position) {
                added.select(child, keep);
            }
        }
    }

    fn forget_taken_out(&mut self) {
        self.own.retain(|(_, taken)| taken.is_none());
        for (_, added) in &mut self.below {
            added.forget_taken_out();
        }
    }
}
