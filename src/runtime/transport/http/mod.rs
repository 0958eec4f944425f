//! The HTTP transport: `/mcp`, the older `/sse` and `/messages`, `/metrics` and `/healthz`.

mod app;
mod auth;
mod connections;
mod events;
mod exchange;
mod gate;
mod headers;
mod listener;
mod oauth;
mod response;
mod routes;
mod sessions;
mod sse;
mod streamable;

use crate::model::settings::HttpOptions;
use crate::state::metrics::Metrics;
use crate::state::quota::Quota;
use crate::state::server::ServerState;
use crate::support::{invalid, stderr};
use app::App;
use rmcp::model::RequestStateCodec;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

const DEFAULT_PORT: u16 = 3000;
/// A caller's large messages may take this much memory at once, or 64 times the largest message if that is more.
const MIN_BUFFER_BYTES: usize = 1 << 30;

pub(crate) async fn serve(server: &Arc<ServerState>, options: &HttpOptions) -> io::Result<()> {
    let auth = auth::Auth::new(server, options)?;
    if let Some(key) = server.credential("MCP_STATE_KEY") {
        let codec =
            RequestStateCodec::try_new(key).map_err(|_| invalid("MCP_STATE_KEY must be at least 32 characters"))?;
        let _ = server.state_codec.set(codec);
    }
    let from_variable =
        |port: String| port.parse().map_err(|_| invalid(format!("PORT is `{port}`, which is no port number")));
    let port = options.port.map(Ok).or_else(|| server.variable("PORT").map(from_variable)).transpose()?;
    server.metrics.get_or_init(Metrics::new);

    let (draining, ending) = (CancellationToken::new(), CancellationToken::new());
    let app = Arc::new(App {
        server: server.clone(),
        gate: gate::Gate::new(options, auth.is_required())?,
        auth,
        sessions: sessions::Sessions::new(options),
        is_stateless: options.stateless,
        buffers: Quota::new(server.settings.limits.max_message_bytes.saturating_mul(64).max(MIN_BUFFER_BYTES)),
        draining: draining.clone(),
        ending: ending.clone(),
    });

    let stop_signal = super::signals::stop_signal()?;
    let socket = listener::bind(SocketAddr::new(options.host, port.unwrap_or(DEFAULT_PORT)))?;
    server.start_worker();
    stderr::line(format_args!("   Listening on http://{}/mcp", socket.local_addr()?));
    let drained = async {
        let connections = listener::accept_until_draining(socket, &app).await;
        server.until_idle().await;
        ending.cancel();
        connections.wait().await;
    };
    let out_of_time = async {
        stop_signal.await;
        stderr::line("    Draining running calls");
        draining.cancel();
        tokio::time::sleep(options.drain_timeout).await;
    };
    tokio::select! {
        () = drained => {}
        () = app.sessions.end_idle() => {}
        () = server.keep_started() => {}
        () = out_of_time => stderr::line("warning: calls were still running at the end of --drain-timeout"),
    }
    Ok(())
}
