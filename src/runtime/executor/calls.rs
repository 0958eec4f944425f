//! The calls that one worker has been given.

use super::reports::{Report, Sender};
use serde_json::Value;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::time::Instant;

/// Whatever must be kept until a function has really ended, or its worker has died.
pub(crate) type Guard = Option<Arc<dyn Any + Send + Sync>>;

pub(super) struct Call {
    pub function: usize,
    /// Kept while the call may still have to go to another worker.
    pub arguments: Value,
    pub reports: Sender,
    pub guard: Guard,
    pub has_begun: bool,
    /// Set once nobody waits for the call: when its function should have ended.
    pub due: Option<Instant>,
}

impl Call {
    pub fn end(self, report: Report) {
        // Before the reply, so that the caller's next call finds the room.
        drop(self.guard);
        self.reports.send(report);
    }

    pub fn hand_back(mut self) {
        let arguments = self.arguments.take();
        self.end(Report::Skipped(arguments));
    }
}

/// By number, which is the order of arrival.
pub(super) type Calls = BTreeMap<u64, Call>;
