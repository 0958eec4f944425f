//! What the bridge hears of a running call, and the bounded queue in which that waits.

use crate::worker::{Failure, Outcome};
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

/// With this many bytes waiting, a sender lets the receiver catch up.
const CROWDED: usize = 1 << 20;
/// With this many, the queue takes nothing but the call's end.
const FULL: usize = 8 << 20;
/// What a request takes beyond its text.
const OVERHEAD: usize = 512;

pub(crate) enum Report {
    /// A use of the context.
    Ask {
        ask: u64,
        method: String,
        params: Result<Value, Unreadable>,
    },
    Done(Outcome),
    /// The function has ended with a result or an error that is over the size limit.
    TooLarge {
        is_error: bool,
    },
    /// The function ended because it was told to.
    Stopped,
    /// The function's own schema found these problems in the arguments.
    Invalid(Vec<String>),
    /// The call has failed, though its function may go on.
    Broken(Failure),
    /// The function was not entered and will not be, so these arguments can go to another worker.
    Skipped(Value),
}

/// Why a request's parameters were not taken.
pub(crate) enum Unreadable {
    TooLarge,
    Invalid(String),
}

#[derive(Default)]
struct Load {
    bytes: AtomicUsize,
    overflowed: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Sender(UnboundedSender<(Report, usize)>, Arc<Load>);
pub(super) struct Receiver(UnboundedReceiver<(Report, usize)>, Arc<Load>);

pub(super) fn queue() -> (Sender, Receiver) {
    let ((sender, receiver), load) = (mpsc::unbounded_channel(), Arc::<Load>::default());
    (Sender(sender, load.clone()), Receiver(receiver, load))
}

impl Sender {
    /// For what a call says only once.
    pub fn send(&self, report: Report) {
        // Failing only means that the caller has gone.
        let _ = self.0.send((report, 0));
    }

    /// A full queue drops progress and log messages. To lose anything else fails the call.
    pub fn ask(&self, ask: u64, method: String, params: Result<Value, Unreadable>, size: usize) {
        if self.1.bytes.load(Relaxed) < FULL {
            let size = OVERHEAD + if params.is_ok() { size } else { 0 };
            self.1.bytes.fetch_add(size, Relaxed);
            let _ = self.0.send((Report::Ask { ask, method, params }, size));
        } else if !matches!(method.as_str(), "log" | "progress") && !self.1.overflowed.swap(true, Relaxed) {
            self.send(Report::Broken(Failure::new("the function used its context faster than it could be served")));
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.1.bytes.load(Relaxed) > CROWDED && !self.0.is_closed()
    }
}

impl Receiver {
    pub async fn next(&mut self) -> Report {
        let lost = || (Report::Done(Err(Failure::crash("the call was lost".into()))), 0);
        let (report, size) = self.0.recv().await.unwrap_or_else(lost);
        self.1.bytes.fetch_sub(size, Relaxed);
        report
    }
}
