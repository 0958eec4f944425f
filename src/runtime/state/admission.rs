//! The one place where work is let in. It counts functions that run, not clients that wait for them.

use super::quota::{Quota, Share};
use crate::lock::lock;
use std::sync::{Arc, Mutex};

/// How many of a caller's calls may wait for its answer. Each holds a thread of a Rust worker.
const MAX_WAITING: usize = 1000;

pub(crate) struct Admission {
    running: Arc<Quota>,
    waiting: Arc<Quota>,
}

/// A request's place among the running calls. Its functions keep it until they have really ended.
pub(crate) struct Slot(Mutex<Share>);

impl Admission {
    pub fn new(max_calls: usize) -> Self {
        Self { running: Quota::new(max_calls), waiting: Quota::new(MAX_WAITING) }
    }

    /// For a transport that can tell its client to try again.
    pub fn try_admit(&self, owner: &Arc<str>) -> Option<Arc<Slot>> {
        self.running.try_take(owner, 1).map(|share| Arc::new(Slot(Mutex::new(share))))
    }

    pub async fn admit(&self, owner: &Arc<str>) -> Arc<Slot> {
        Arc::new(Slot(Mutex::new(self.running.take(owner).await)))
    }

    /// Stops counting a call as running while it waits for a person.
    pub fn pause(&self, slot: &Slot) -> Result<(), String> {
        let mut share = lock(&slot.0);
        let too_many = || format!("{MAX_WAITING} calls are already waiting for answers; answer or cancel some");
        *share = self.waiting.try_take(&share.owner, 1).ok_or_else(too_many)?;
        Ok(())
    }

    pub fn resume(&self, slot: &Slot) {
        let mut share = lock(&slot.0);
        *share = self.running.charge(&share.owner, 1);
    }

    pub fn is_idle(&self) -> bool {
        self.running.in_use() + self.waiting.in_use() == 0
    }
}
