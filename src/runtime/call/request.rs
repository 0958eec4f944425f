//! Who is calling, what their client understands, and how to reach it.

use super::input::Inputs;
use crate::model::manifest::Common;
use crate::state::server::Server;
use rmcp::model::{CustomNotification, ProgressNotification, ProgressNotificationParam, ServerNotification};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, OnceLock};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

#[derive(Debug)]
pub(crate) struct Identity {
    pub name: String,
    /// Sessions, tasks and request state belong to this. Unlike the name, it says how the caller was authenticated.
    pub owner: String,
    pub permissions: Vec<String>,
}

impl Identity {
    pub fn new(server: &Server, realm: &str, name: &str, permissions: impl IntoIterator<Item = String>) -> Arc<Self> {
        let permissions = permissions.into_iter().chain(server.settings.grant.iter().cloned()).collect();
        Arc::new(Self { name: name.into(), owner: format!("{realm}:{name}"), permissions })
    }

    /// The permissions that `entry` needs and this caller was not granted.
    pub fn lacks<'a>(&self, entry: &'a Common) -> Vec<&'a str> {
        let covers = |granted: &String, needed: &str| match granted.strip_suffix('*') {
            Some(prefix) if prefix.is_empty() || prefix.ends_with(':') => needed.starts_with(prefix),
            _ => granted == needed,
        };
        let needed = entry.permissions.iter().map(String::as_str);
        needed.filter(|needed| !self.permissions.iter().any(|granted| covers(granted, needed))).collect()
    }

    pub fn may_use(&self, entry: &Common) -> bool {
        self.lacks(entry).is_empty()
    }
}

/// The revisions at which what we send changes. Anything newer is served as the newest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    pub fn of(version: &str) -> Self {
        match version {
            _ if version >= "2026-07-28" => Self::V2026_07_28,
            _ if version >= "2025-11-25" => Self::V2025_11_25,
            _ if version >= "2025-06-18" => Self::V2025_06_18,
            _ if version >= "2025-03-26" => Self::V2025_03_26,
            _ => Self::V2024_11_05,
        }
    }

    /// Whether requests stand alone, with no handshake and no requests from the server.
    pub fn is_modern(self) -> bool {
        self == Self::V2026_07_28
    }
}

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
    pub peer: Option<Peer<RoleServer>>,
    /// Fires when the client can send nothing more.
    pub input_closed: Option<CancellationToken>,
    pub progress_token: Option<Value>,
    /// The rank of the least severe log message that the client wants.
    pub log_rank: Option<usize>,
    pub traceparent: Option<String>,
    pub inputs: Mutex<Inputs>,
    pub task_wanted: Notify,
    pub task: OnceLock<rmcp::task_manager::TaskContext>,
}

impl Request {
    pub fn new(caller: Arc<Identity>, revision: Revision, capabilities: Arc<Value>) -> Self {
        let (inputs, task_wanted, task) = Default::default();
        let (peer, input_closed, progress_token, log_rank, traceparent) = Default::default();
        Self {
            caller,
            revision,
            capabilities,
            peer,
            input_closed,
            progress_token,
            log_rank,
            traceparent,
            inputs,
            task_wanted,
            task,
        }
    }

    /// The W3C trace that the client named, or else a new one.
    pub fn trace_id(&self) -> String {
        let given = self.traceparent.as_deref().and_then(|header| header.split('-').nth(1));
        let given = given.filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        given.map_or_else(super::random_id, Into::into)
    }

    pub fn can_poll(&self) -> bool {
        self.revision.is_modern() && self.capabilities["extensions"].get("io.modelcontextprotocol/tasks").is_some()
    }

    pub fn wants_log(&self, level: &str) -> bool {
        self.task.get().is_none() && self.log_rank.is_some_and(|least| log_rank(level) >= Some(least))
    }

    /// Sends a notification on this request's stream. A client that has gone is not the function's problem.
    pub async fn notify(&self, method: &str, params: Value) {
        if let Some(peer) = &self.peer {
            // Over HTTP, rmcp puts progress on its call's stream only if it has its own type.
            let notification = match ProgressNotificationParam::deserialize(&params) {
                Ok(progress) => ProgressNotification::new(progress).into(),
                Err(_) => ServerNotification::CustomNotification(CustomNotification::new(method, Some(params))),
            };
            let _ = Box::pin(peer.send_notification(notification)).await;
        }
    }

    /// A modern client hears log messages only during its requests, so each of those repeats the warning.
    pub(super) async fn warn_if_stale(&self, server: &Server) {
        if self.revision.is_modern() && self.wants_log("error") {
            let Some(problem) = server.catalog().stale.clone() else { return };
            self.notify("notifications/message", json!({ "level": "error", "data": problem })).await;
        }
    }
}
