//! Long calls that clients poll, each known only to the caller that made it.

use super::quota::{Quota, Share};
use crate::lock::lock;
use crate::support::random_id;
use rmcp::ErrorData;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

/// A task is ended, and forgotten, this long after it began.
const TASK_LIFE: Duration = Duration::from_secs(24 * 3600);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Past either limit, a caller's oldest finished task is forgotten early.
const MAX_KEPT: usize = 1000;
const MAX_KEPT_BYTES: usize = 256 << 20;

pub(crate) struct Task {
    id: String,
    owner: Arc<str>,
    created: SystemTime,
    cancelled: CancellationToken,
    state: Mutex<State>,
}

struct State {
    updated: SystemTime,
    status_message: Option<String>,
    questions: HashMap<String, (Value, oneshot::Sender<Value>)>,
    end: Option<End>,
}

/// How a task ended.
pub(crate) enum End {
    /// The call's result, as JSON text so that it arrives as it would have without a task.
    Completed(Box<RawValue>),
    Failed(ErrorData),
    Cancelled,
}

/// A task as MCP shows it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct View<'a> {
    task_id: &'a str,
    status: &'static str,
    created_at: String,
    last_updated_at: String,
    ttl_ms: u128,
    poll_interval_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_requests: Option<HashMap<&'a str, &'a Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a ErrorData>,
}

impl Task {
    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        state.updated = SystemTime::now();
    }

    pub fn set_status_message(&self, message: String) {
        self.update(|state| state.status_message = Some(message));
    }

    /// Shows `question` to whoever polls, and waits for the answer.
    pub async fn ask(&self, key: String, question: Value) -> Option<Value> {
        let (sender, answer) = oneshot::channel();
        self.update(|state| {
            state.questions.insert(key, (question, sender));
        });
        answer.await.ok()
    }

    /// Answers to questions that are not open are ignored.
    pub fn answer(&self, answers: Map<String, Value>) {
        self.update(|state| {
            for (key, answer) in answers {
                if let Some((_, waiting)) = state.questions.remove(&key) {
                    let _ = waiting.send(answer);
                }
            }
        });
    }

    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    pub fn to_json(&self) -> String {
        let state = lock(&self.state);
        let open = state.questions.iter().filter(|(_, (_, waiting))| !waiting.is_closed());
        let open: HashMap<_, _> = open.map(|(key, (question, _))| (key.as_str(), question)).collect();
        let (status, result, error) = match &state.end {
            None if open.is_empty() => ("working", None, None),
            None => ("input_required", None, None),
            Some(End::Completed(result)) => ("completed", Some(&**result), None),
            Some(End::Failed(error)) => ("failed", None, Some(error)),
            Some(End::Cancelled) => ("cancelled", None, None),
        };
        let view = View {
            task_id: &self.id,
            status,
            created_at: humantime::format_rfc3339_millis(self.created).to_string(),
            last_updated_at: humantime::format_rfc3339_millis(state.updated).to_string(),
            ttl_ms: TASK_LIFE.as_millis(),
            poll_interval_ms: POLL_INTERVAL.as_millis(),
            status_message: state.status_message.as_deref(),
            input_requests: (status == "input_required").then_some(open),
            result,
            error,
        };
        serde_json::to_string(&view).expect("its keys are strings")
    }
}

/// A task, with its share of the budget once it has finished.
type Listed = (Arc<Task>, Option<Share>);

/// Running tasks are limited as calls are. Finished ones share a budget of memory.
pub(crate) struct Tasks {
    by_id: Mutex<HashMap<String, Listed>>,
    budget: Arc<Quota>,
}

impl Tasks {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { by_id: Mutex::default(), budget: Quota::new(MAX_KEPT_BYTES) })
    }

    /// Lists a task, which is `working` until [`Tasks::run`] has run it.
    pub fn create(&self, owner: &Arc<str>) -> Arc<Task> {
        let created = SystemTime::now();
        let state = Mutex::new(State { updated: created, status_message: None, questions: HashMap::new(), end: None });
        let task = Arc::new(Task {
            id: random_id(),
            owner: owner.clone(),
            created,
            cancelled: CancellationToken::new(),
            state,
        });
        lock(&self.by_id).insert(task.id.clone(), (task.clone(), None));
        task
    }

    pub async fn run(self: Arc<Self>, task: Arc<Task>, call: impl Future<Output = End>) {
        let end = match tokio::time::timeout(TASK_LIFE, task.cancelled.run_until_cancelled(call)).await {
            Ok(end) => end.unwrap_or(End::Cancelled),
            Err(_) => End::Failed(ErrorData::internal_error("the task expired", None)),
        };
        let bytes = match &end {
            End::Completed(result) => result.get().len(),
            End::Failed(error) => error.message.len(),
            End::Cancelled => 0,
        };
        task.update(|state| {
            state.questions.clear();
            state.end = Some(end);
        });
        self.keep(task, bytes.max(MAX_KEPT_BYTES / MAX_KEPT));
    }

    fn keep(&self, task: Arc<Task>, cost: usize) {
        let mut by_id = lock(&self.by_id);
        by_id.retain(|_, (task, _)| !is_expired(task));
        while !self.budget.has_room(&task.owner, cost) {
            let finished = by_id.iter().filter_map(|(id, (task, share))| Some((share.as_ref()?, task.created, id)));
            let Some(id) = self.budget.choose_to_evict(&task.owner, finished).cloned() else { break };
            by_id.remove(&id);
        }
        let share = self.budget.charge(&task.owner, cost);
        by_id.insert(task.id.clone(), (task, Some(share)));
    }

    /// Another caller's task is as unknown as one that never existed.
    pub fn get(&self, owner: &str, id: &str) -> Result<Arc<Task>, ErrorData> {
        let task = lock(&self.by_id).get(id).map(|(task, _)| task.clone());
        task.filter(|task| *task.owner == *owner && !is_expired(task))
            .ok_or_else(|| ErrorData::invalid_params(format!("unknown task: {id:.200}"), None))
    }
}

fn is_expired(task: &Task) -> bool {
    task.created.elapsed().is_ok_and(|age| age >= TASK_LIFE)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn finish(tasks: &Arc<Tasks>, owner: &str, bytes: usize) -> Arc<Task> {
        let task = tasks.create(&owner.into());
        let result = RawValue::from_string("1".repeat(bytes)).unwrap();
        tasks.clone().run(task.clone(), async { End::Completed(result) }).await;
        task
    }

    #[tokio::test]
    async fn a_flood_displaces_only_its_own_results() {
        for (count, bytes) in [(MAX_KEPT, 1), (16, 16 << 20)] {
            let tasks = Tasks::new();
            let (unread, first) = (finish(&tasks, "quiet", 1).await, finish(&tasks, "flood", bytes).await);
            for _ in 0..count {
                finish(&tasks, "flood", bytes).await;
            }
            assert!(tasks.get("quiet", &unread.id).is_ok() && tasks.get("flood", &first.id).is_err());
        }
    }
}
