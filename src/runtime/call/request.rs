//! One request of a client: who sent it, what their client understands, and how to reach that client.

use super::answers::Inputs;
use super::peer::Peer;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::state::admission::Slot;
use crate::state::server::ServerState;
use crate::state::tasks::Task;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, OnceLock};
use tokio::sync::Notify;

pub(crate) fn log_rank(level: &str) -> Option<usize> {
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]
        .iter()
        .position(|&known| known == level)
}

pub(crate) struct Request {
    pub caller: Arc<Identity>,
    pub revision: Revision,
    pub capabilities: Arc<Value>,
    /// Absent where the reply is the only message that can be sent.
    pub peer: Option<Peer>,
    /// Set by a transport that refuses a call when the server is full. Without it, the call waits for its turn.
    pub slot: Mutex<Option<Arc<Slot>>>,
    pub progress_token: Option<Value>,
    /// The rank of the least severe log message that the client wants.
    pub log_rank: Option<usize>,
    pub traceparent: Option<String>,
    pub(super) inputs: Mutex<Inputs>,
    pub task_wanted: Notify,
    pub task: OnceLock<Arc<Task>>,
}

impl Request {
    pub fn new(caller: Arc<Identity>, revision: Revision, capabilities: Arc<Value>) -> Self {
        Self {
            caller,
            revision,
            capabilities,
            peer: None,
            slot: Mutex::default(),
            progress_token: None,
            log_rank: None,
            traceparent: None,
            inputs: Mutex::default(),
            task_wanted: Notify::new(),
            task: OnceLock::new(),
        }
    }

    /// Asks for the running call to go on as a task. If it can, it has by the time this returns.
    pub async fn start_task(&self) {
        self.task_wanted.notify_one();
        tokio::task::yield_now().await;
    }

    /// The W3C trace that the client named, or else a new one.
    pub fn trace_id(&self) -> String {
        let given = self.traceparent.as_deref().and_then(|header| header.split('-').nth(1));
        let given = given.filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        given.map_or_else(|| format!("{:032x}", fastrand::u128(1..)), Into::into)
    }

    pub fn can_poll(&self) -> bool {
        self.revision.is_modern() && self.capabilities["extensions"]["io.modelcontextprotocol/tasks"].is_object()
    }

    pub fn wants_log(&self, level: &str) -> bool {
        self.task.get().is_none() && self.log_rank.is_some_and(|least| log_rank(level) >= Some(least))
    }

    /// Sends progress or a log message, unless the client is far behind with reading.
    pub(super) fn notify(&self, method: &str, params: Value) {
        if let Some(peer) = self.peer.as_ref().filter(|peer| !peer.outlet.is_behind()) {
            peer.outlet.notify(method, params);
        }
    }

    /// A modern client hears log messages only during its requests, so each of those repeats the warning.
    pub(super) fn warn_if_stale(&self, server: &ServerState) {
        if self.revision.is_modern() && self.wants_log("error") {
            let Some(problem) = server.catalog().stale.clone() else { return };
            self.notify("notifications/message", json!({ "level": "error", "data": problem }));
        }
    }
}
