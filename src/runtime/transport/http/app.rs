//! What the HTTP routes share.

use super::{auth, gate, sessions};
use crate::protocol::handler::Handler;
use crate::state::server::ServerState;
use rmcp::transport::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

pub(super) struct App {
    pub server: Arc<ServerState>,
    pub auth: auth::Auth,
    pub gate: gate::Gate,
    pub sessions: sessions::Sessions,
    pub sse: sessions::SseStreams,
    pub rmcp: StreamableHttpService<Handler, LocalSessionManager>,
    /// Fires on SIGTERM.
    pub draining: CancellationToken,
    /// Fires once running calls have finished, and ends the streams that would otherwise stay open.
    pub ending: CancellationToken,
}
