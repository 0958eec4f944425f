//! One function's call within a client's request. A tool that calls another gives it a frame of its own.

use super::request::Request;
use crate::state::server::ServerState;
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
}

impl CallFrame {
    pub fn new(server: &Arc<ServerState>, request: &Arc<Request>) -> Self {
        Self {
            server: server.clone(),
            request: request.clone(),
            depth: 0,
            key_prefix: String::new(),
            nested_turns: Semaphore::new(MAX_NESTED_AT_ONCE).into(),
        }
    }

    /// The frame of a tool that this frame's function calls.
    pub fn nested(&self, key_prefix: String) -> Self {
        Self { depth: self.depth + 1, key_prefix, ..Self::new(&self.server, &self.request) }
    }
}
