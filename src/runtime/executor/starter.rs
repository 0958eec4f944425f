//! Runs `start` for functions that run in this process, and again if it fails.

use super::back_off::{self, Unavailable};
use super::process::{STOPPING, start_failed};
use crate::worker::{Start, scheduler, start};
use std::sync::Arc;
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) struct Starter {
    start: Start,
    status: watch::Sender<Status>,
}

enum Status {
    Due,
    Running,
    Up,
    Failed {
        cause: String,
        at: Instant,
        earlier_failures: u32,
    },
    /// It will not be run, for this reason.
    Refused(String),
}

impl Starter {
    /// With a `refusal`, that is all that calls get.
    pub fn new(start: Start, refusal: Option<String>) -> Self {
        Self { start, status: watch::Sender::new(refusal.map_or(Status::Due, Status::Refused)) }
    }

    pub fn is_up(&self) -> bool {
        matches!(*self.status.borrow(), Status::Up)
    }

    /// Waits until `start` has succeeded or failed. It is run now if that is due.
    pub async fn ready(self: &Arc<Self>) -> Result<(), String> {
        self.attempt().await.map_err(|unavailable| unavailable.cause)
    }

    pub(super) async fn attempt(self: &Arc<Self>) -> Result<(), Unavailable> {
        let mut allowed = Ok(());
        self.status.send_modify(|status| allowed = self.begin_if_due(status));
        allowed?;
        let mut status = self.status.subscribe();
        match &*status.wait_for(|status| !matches!(status, Status::Running)).await.expect("the sender is in `self`") {
            Status::Failed { cause, .. } | Status::Refused(cause) => Err(cause.clone().into()),
            _ => Ok(()),
        }
    }

    fn begin_if_due(self: &Arc<Self>, status: &mut Status) -> Result<(), Unavailable> {
        let earlier_failures = match status {
            Status::Due => 0,
            Status::Failed { cause, at, earlier_failures } => {
                back_off::check(cause, *at, *earlier_failures)?;
                *earlier_failures + 1
            }
            Status::Running | Status::Up | Status::Refused(_) => return Ok(()),
        };
        *status = Status::Running;
        let starter = self.clone();
        scheduler::on_own_thread(Box::new(move || {
            let outcome = match starter.start.run() {
                Ok(()) => Status::Up,
                Err(why) => Status::Failed { cause: start_failed(why).message, at: Instant::now(), earlier_failures },
            };
            starter.status.send_modify(|status| {
                if matches!(status, Status::Running) {
                    *status = outcome;
                }
            });
        }));
        Ok(())
    }

    /// Takes no more calls, and drops the state.
    pub async fn shut_down(&self) {
        self.status.send_replace(Status::Refused(STOPPING.into()));
        let _ = tokio::task::spawn_blocking(start::drop_state).await;
    }
}
