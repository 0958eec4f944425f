//! Shares a limited resource, such as calls or sessions, so that no caller can use up what the others need.
//!
//! One caller may hold up to the limit. All together may hold twice that, and none may take more than it leaves free,
//! so there is room for the next caller however hard the others try.

use crate::lock::lock;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::Notify;

pub(crate) struct Quota {
    limit: usize,
    usage: Mutex<Usage>,
    /// Those who wait for a share take turns, in the order of their arrival.
    queue: tokio::sync::Mutex<()>,
    freed: Notify,
}

#[derive(Default)]
struct Usage {
    total: usize,
    by_owner: HashMap<Arc<str>, usize>,
}

/// An amount that a caller holds until this is dropped.
pub(crate) struct Share {
    quota: Arc<Quota>,
    pub owner: Arc<str>,
    amount: usize,
}

impl Usage {
    fn of(&self, owner: &str) -> usize {
        self.by_owner.get(owner).copied().unwrap_or(0)
    }
}

impl Quota {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, usage: Mutex::default(), queue: tokio::sync::Mutex::new(()), freed: Notify::new() })
    }

    pub fn in_use(&self) -> usize {
        lock(&self.usage).total
    }

    fn fits(&self, usage: &Usage, owner: &str, amount: usize) -> bool {
        let free = self.limit.saturating_mul(2).saturating_sub(usage.total);
        usage.of(owner).saturating_add(amount) <= self.limit.min(free)
    }

    fn grant(self: &Arc<Self>, usage: &mut Usage, owner: &Arc<str>, amount: usize) -> Share {
        usage.total += amount;
        *usage.by_owner.entry(owner.clone()).or_default() += amount;
        Share { quota: self.clone(), owner: owner.clone(), amount }
    }

    pub fn has_room(&self, owner: &str, amount: usize) -> bool {
        self.fits(&lock(&self.usage), owner, amount)
    }

    pub fn try_take(self: &Arc<Self>, owner: &Arc<str>, amount: usize) -> Option<Share> {
        let mut usage = lock(&self.usage);
        self.fits(&usage, owner, amount).then(|| self.grant(&mut usage, owner, amount))
    }

    /// Counts what the caller holds already and cannot be refused, even past the limit.
    pub fn charge(self: &Arc<Self>, owner: &Arc<str>, amount: usize) -> Share {
        self.grant(&mut lock(&self.usage), owner, amount)
    }

    /// Waits for one unit.
    pub async fn take(self: &Arc<Self>, owner: &Arc<str>) -> Share {
        let _turn = self.queue.lock().await;
        loop {
            if let Some(share) = self.try_take(owner, 1) {
                return share;
            }
            self.freed.notified().await;
        }
    }

    /// Which of `candidates` to give up so that `owner` has room: the oldest of whoever holds the most.
    ///
    /// Nothing is taken from a caller who holds less than `owner` does.
    pub fn choose_to_evict<'a, Age: Ord, T>(
        &self,
        owner: &str,
        candidates: impl Iterator<Item = (&'a Share, Age, T)>,
    ) -> Option<T> {
        let usage = lock(&self.usage);
        let own = usage.of(owner);
        let ranked = candidates.map(|(share, since, item)| ((Reverse(usage.of(&share.owner)), since), item));
        ranked.filter(|((held, _), _)| held.0 >= own).min_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, item)| item)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut usage = lock(&self.quota.usage);
        usage.total -= self.amount;
        if let Some(held) = usage.by_owner.get_mut(&self.owner) {
            *held -= self.amount;
            if *held == 0 {
                usage.by_owner.remove(&self.owner);
            }
        }
        self.quota.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flood(quota: &Arc<Quota>, owner: &str) -> Vec<Share> {
        let owner = owner.into();
        std::iter::from_fn(|| quota.try_take(&owner, 1)).collect()
    }

    #[test]
    fn each_flood_leaves_room_for_the_next_caller() {
        let quota = Quota::new(512);
        let held = ["a", "b", "c", "d"].map(|owner| flood(&quota, owner));
        assert_eq!(held.each_ref().map(Vec::len), [512, 256, 128, 64]);
        drop(held);
        assert_eq!((quota.in_use(), flood(&quota, "d").len()), (0, 512));
    }

    #[test]
    fn only_a_caller_who_holds_as_much_is_evicted() {
        let quota = Quota::new(4);
        let (large, small) = (flood(&quota, "large"), flood(&quota, "small"));
        let all = || small.iter().chain(&large).zip(0..).map(|(share, age)| (share, age, (&*share.owner, age)));
        assert_eq!(quota.choose_to_evict("small", all()), Some(("large", 2)));
        assert_eq!(quota.choose_to_evict("large", all().take(small.len())), None);
    }
}
