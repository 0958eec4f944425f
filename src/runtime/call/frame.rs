//! One function's call within a client's request. A tool that calls another gives it a frame of its own.

use super::request::Request;
use crate::model::manifest::Common;
use crate::state::server::ServerState;
use crate::support::secrets::Mask;
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Nested calls share the slot of their request, so this is what bounds them. Further ones wait for their turn.
const MAX_NESTED_AT_ONCE: usize = 64;

#[derive(Clone)]
pub(super) struct CallFrame {
    pub server: Arc<ServerState>,
    pub request: Arc<Request>,
    /// How many tools stand between the client and this function.
    pub depth: usize,
    /// Keeps the questions of nested calls apart.
    pub key_prefix: String,
    pub nested_turns: Arc<Semaphore>,
    /// The variables that this entry reveals, and every entry that led to it as well.
    reveals: Vec<String>,
}

impl CallFrame {
    pub fn new(server: &Arc<ServerState>, request: &Arc<Request>, entry: &Common) -> Self {
        Self {
            server: server.clone(),
            request: request.clone(),
            depth: 0,
            key_prefix: String::new(),
            nested_turns: Semaphore::new(MAX_NESTED_AT_ONCE).into(),
            reveals: entry.reveals.clone(),
        }
    }

    /// The frame of a tool that this frame's function calls.
    pub fn nested(&self, key_prefix: String, tool: &Common) -> Self {
        // Its result can reach the client in the request state, so it reveals no more than its caller does.
        let reveals = tool.reveals.iter().filter(|name| self.reveals.contains(name)).cloned().collect();
        Self { depth: self.depth + 1, key_prefix, reveals, ..Self::new(&self.server, &self.request, tool) }
    }

    /// The mask for this call's result and its questions.
    pub fn mask(&self) -> Mask<'_> {
        self.server.secrets.in_results(&self.reveals)
    }
}
