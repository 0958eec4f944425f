//! Follows a task to its end, in the form of 2026-07-28's extension or of 2025-11-25.

use super::error::Error;
use super::exchange::{Exchange, Listener, answer, timed_out};
use super::handshake::Options;
use serde_json::{Map, Value, json};
use std::collections::HashSet;
use std::time::{Duration, Instant};

const FIRST_POLL: Duration = Duration::from_millis(5);
const DEFAULT_POLL: Duration = Duration::from_millis(500);
const MAX_POLL: Duration = Duration::from_secs(30);

/// The answers to the `inputRequests` of a result or a task, for the keys that `is_new` picks.
pub(super) fn answer_all(
    asking: &Value,
    listener: &mut dyn Listener,
    mut is_new: impl FnMut(&str) -> bool,
) -> Map<String, Value> {
    let questions = asking["inputRequests"].as_object().into_iter().flatten().filter(|(key, _)| is_new(key));
    let cancelled = || json!({ "action": "cancel" });
    questions.map(|(key, question)| (key.clone(), answer(question, listener).unwrap_or_else(cancelled))).collect()
}

/// Polls while the server says that the task runs, for no longer than `--timeout` or the task's own time to live.
pub(super) fn follow(
    exchange: &mut Exchange,
    created: &Value,
    listener: &mut dyn Listener,
    options: &Options,
    call_limit: Duration,
) -> Result<Value, Error> {
    let (params, is_modern) = (json!({ "taskId": created["taskId"] }), exchange.modern_meta.is_some());
    let time_to_live = created[if is_modern { "ttlMs" } else { "ttl" }].as_u64().map(Duration::from_millis);
    let limit = options.timeout.unwrap_or(time_to_live.unwrap_or_default().max(call_limit));
    let (mut answered, mut since, mut pause) = (HashSet::new(), Instant::now(), FIRST_POLL);
    loop {
        let mut task = exchange.ask("tasks/get", params.clone(), listener, options.limit())?;
        match task["status"].as_str() {
            Some("working") => {}
            // In 2025-11-25 this request brings the questions, and then the result or the error.
            Some("input_required" | "completed" | "failed") if !is_modern => {
                return exchange.ask("tasks/result", params, listener, call_limit).map_err(|error| {
                    match (error, task["statusMessage"].as_str()) {
                        (Error::Refused(code, _), Some(why)) if task["status"] == "failed" => {
                            Error::Refused(code, why.into())
                        }
                        (error, _) => error,
                    }
                });
            }
            Some("input_required") => {}
            Some("completed") => return Ok(task["result"].take()),
            Some("failed") => return Err(Error::refusal(&task["error"])),
            _ => return Err(Error::other(format!("the task ended as {}", task["status"]))),
        }
        if let Some(message) = task.get("statusMessage") {
            listener.notice("notifications/progress", &json!({ "message": message }));
        }
        let answers = answer_all(&task, listener, |key| answered.insert(key.to_owned()));
        if !answers.is_empty() {
            let update = json!({ "taskId": params["taskId"], "inputResponses": answers });
            exchange.ask("tasks/update", update, listener, options.limit())?;
            since = Instant::now();
        }
        let Some(left) = limit.checked_sub(since.elapsed()) else {
            let _ = exchange.ask("tasks/cancel", params, listener, DEFAULT_POLL);
            return Err(timed_out("the task", limit));
        };
        // The first polls come sooner than the server suggests, so that a short task is not waited for.
        let suggested = task[if is_modern { "pollIntervalMs" } else { "pollInterval" }].as_u64();
        pause = (pause * 4).min(suggested.map_or(DEFAULT_POLL, Duration::from_millis)).clamp(FIRST_POLL, MAX_POLL);
        std::thread::sleep(pause.min(left));
    }
}
