//! Runs a function under its time limit, serving its context meanwhile.

use super::context::{self, Notifications};
use super::error::CallError;
use super::frame::CallFrame;
use super::input;
use super::results::too_large;
use crate::executor::{Fate, Guard, MAX_LOADING, Report, Target, Unreadable};
use crate::lock::lock;
use crate::model::manifest::Common;
use crate::model::numbers::parse_exactly;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::Instant;

const STILL_STARTING: &str = "before it could begin, because the package's `start` has not finished";

pub(super) struct Finished {
    pub json: String,
    /// Resource contents that it emitted on the way.
    pub chunks: Vec<Value>,
}

impl Finished {
    /// A string as itself, and anything else as JSON text.
    pub fn into_text(self) -> String {
        self.json.starts_with('"').then(|| serde_json::from_str(&self.json).ok()).flatten().unwrap_or(self.json)
    }

    /// The objects that a function with `returns: content` gave: a list of them, or a single one.
    pub fn into_list(self) -> Result<Vec<Value>, CallError> {
        let exact = parse_exactly(&self.json);
        Ok(match exact.map_err(|why| CallError::unfit(format!("the result cannot be sent as JSON: {why}")))? {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            single => vec![single],
        })
    }
}

impl CallFrame {
    pub async fn run(
        &self,
        entry: &Common,
        target: Option<&Target>,
        limit: Option<Duration>,
        arguments: Value,
    ) -> Result<Finished, CallError> {
        let target = target.ok_or_else(|| CallError::failed(format!("`{}` has no function", entry.name)))?;
        let size_limit = self.server.settings.limits.max_message_bytes;
        let timed_out = |ending: &str| {
            let limit = humantime::format_duration(limit.unwrap_or_default());
            Err(CallError::TimedOut(format!("`{}` timed out after {limit} {ending}", entry.name)))
        };
        if self.server.excuses_start.load(Relaxed) && self.server.awaits_start() {
            // The call itself then meets a failure, or a `start` that takes even longer.
            let _ = Box::pin(tokio::time::timeout(MAX_LOADING, self.server.ready())).await;
        }
        let (start, waited_before) = (Instant::now(), input::time_waiting(&self.request));
        if let Some(starting) = target.pending_start() {
            tokio::select! {
                started = starting => started?,
                () = until(limit.map(|limit| start + limit)) => return timed_out(STILL_STARTING),
            }
        }
        let slot: Guard = lock(&self.request.slot).clone().map(|slot| slot as _);
        let mut running = target.start(&self.server.hooks, arguments, slot)?;
        running.deadline = limit.map(|limit| start + limit);
        let mut notifications = Notifications::new(&self.request, &self.server.secrets);
        let mut questions = None::<FuturesUnordered<_>>;
        let mut is_overdue = false;
        let outcome = loop {
            let deadline = running.deadline;
            tokio::select! {
                biased;
                // Before events, or a function that logs without pause would never time out.
                () = until(deadline) => {
                    if is_overdue {
                        return timed_out(describe(running.give_up()));
                    }
                    let waited = input::time_waiting(&self.request).saturating_sub(waited_before);
                    let waited = waited + running.time_without_worker(start);
                    let limit = limit.unwrap_or_default();
                    if start + limit + waited > Instant::now() {
                        let soonest = Instant::now() + Duration::from_millis(20);
                        running.deadline = Some((start + limit + waited).max(soonest));
                        continue;
                    }
                    // A function that finishes in its grace period still gives its result.
                    (is_overdue, questions) = (true, None);
                    running.interrupt();
                }
                Some((ask, answer)) = async { questions.as_mut()?.next().await } => match answer {
                    Err(CallError::NeedsInput) => {
                        // Nested calls that have begun are finished, or they would begin again with the next run.
                        drop(running);
                        questions.unwrap_or_default().count().await;
                        return Err(CallError::NeedsInput);
                    }
                    Err(error) => running.answer(ask, Err(error.message(&self.server))),
                    Ok(value) => running.answer(ask, Ok(value)),
                },
                report = running.next() => match report {
                    Report::Done(outcome) => break outcome,
                    Report::Broken(failure) => break Err(failure),
                    Report::Invalid(problems) => return Err(CallError::invalid_arguments(&entry.name, &problems)),
                    Report::Stopped => return timed_out("and was stopped"),
                    Report::Skipped(_) if running.awaits_start() => return timed_out(STILL_STARTING),
                    Report::Skipped(_) => return timed_out(describe(Fate::NeverBegan)),
                    Report::TooLarge { is_error: false } => return Err(too_large(entry, size_limit)),
                    Report::TooLarge { is_error: true } => return Err(error_too_large(entry, size_limit)),
                    Report::Ask { ask, method, params: Ok(params) } => {
                        if let Some(params) = notifications.take(&method, params).filter(|_| !is_overdue) {
                            questions.get_or_insert_default().push(context::answer(self.clone(), ask, method, params));
                        }
                        if notifications.chunk_bytes > size_limit {
                            return Err(too_large(entry, size_limit));
                        }
                    }
                    Report::Ask { method, params: Err(why), .. } if method == "emit" => {
                        return Err(match why {
                            Unreadable::TooLarge => too_large(entry, size_limit),
                            Unreadable::Invalid(why) => CallError::unfit(format!("a chunk cannot be sent: {why}")),
                        });
                    }
                    Report::Ask { ask, method, params: Err(why) } => {
                        if let Some(refusal) = notifications.refuse(&method, why, size_limit) {
                            running.answer(ask, Err(refusal));
                        }
                    }
                },
            }
        };
        let json = outcome?;
        if json.len() + notifications.chunk_bytes > size_limit {
            return Err(too_large(entry, size_limit));
        }
        Ok(Finished { json, chunks: notifications.chunks })
    }
}

fn describe(fate: Fate) -> &'static str {
    match fate {
        Fate::NeverBegan => "before it could begin, because its worker was busy",
        Fate::EndsWithWorker => "and its worker was replaced",
        Fate::GoesOnForNow => "and did not stop, so its work may go on until its worker has been replaced",
        Fate::GoesOnInProcess => "and could not be stopped, so its work may go on; `--isolate` lets the server end it",
    }
}

fn error_too_large(entry: &Common, limit: usize) -> CallError {
    let name = &entry.name;
    CallError::failed(format!("`{name}` failed with an error that is over the limit of {limit} bytes"))
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
