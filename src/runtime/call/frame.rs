//! One function's call within a client's request. A tool that calls another gives it a frame of its own.

use super::request::Request;
use crate::state::server::ServerState;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct CallFrame {
    pub server: Arc<ServerState>,
    pub request: Arc<Request>,
    /// How many tools stand between the client and this function.
    pub depth: usize,
    /// Keeps the questions of nested calls apart.
    pub key_prefix: String,
}

impl CallFrame {
    pub fn new(server: &Arc<ServerState>, request: &Arc<Request>) -> Self {
        Self { server: server.clone(), request: request.clone(), depth: 0, key_prefix: String::new() }
    }
}
