//! Compares two contracts, without building either.

mod annotations;
pub mod baseline;
mod bump;
mod change;
mod conjunction;
mod delivery;
mod entries;
pub mod history;
mod http;
mod inclusion;
mod past;
pub mod removed;
mod sameness;
mod schemas;
pub mod sources;
mod tags;
mod undecidable;
mod variants;

pub use bump::Bump;
pub use change::{Change, Contract, Kind};

/// The changes from `old` to `new`, the worst first.
pub fn compare(old: &Contract, new: &Contract) -> Vec<Change> {
    let mut changes = entries::compare(old, new);
    let mut seen = std::collections::HashSet::new();
    changes.retain(|change| seen.insert(change.clone()));
    changes.sort_by_key(|change| std::cmp::Reverse(change.kind));
    changes
}
