//! The HTTP transport: `/mcp`, the older `/sse` and `/messages`, `/metrics` and `/healthz`.

mod app;
mod auth;
mod gate;
mod listener;
mod oauth;
mod response;
mod routes;
mod sessions;
mod sse;
mod streamable;

use crate::model::settings::HttpOptions;
use crate::protocol::handler::{Handler, Session};
use crate::state::metrics::Metrics;
use crate::state::server::ServerState;
use crate::support::{invalid, stderr};
use app::App;
use rmcp::model::RequestStateCodec;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const DEFAULT_PORT: u16 = 3000;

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
    let sessions = sessions::Sessions::new(options);
    let manager = sessions.manager.clone();
    // The gate checks Host and Origin for every route.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(!options.stateless)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX);
    let _ends_sessions = config.cancellation_token.clone().drop_guard();
    let (own_server, own_ending) = (server.clone(), ending.clone());
    let handler = move || Ok(Handler { server: own_server.clone(), session: Session::new(None, own_ending.clone()) });
    let app = Arc::new(App {
        server: server.clone(),
        gate: gate::Gate::new(options, auth.is_required())?,
        auth,
        sessions,
        sse: sessions::SseStreams::default(),
        rmcp: StreamableHttpService::new(handler, manager, config),
        draining: draining.clone(),
        ending: ending.clone(),
    });

    let stop_signal = listener::stop_signal()?;
    let socket = listener::bind(SocketAddr::new(options.host, port.unwrap_or(DEFAULT_PORT)))?;
    server.start_worker();
    stderr::line(format_args!("   Listening on http://{}/mcp", socket.local_addr()?));
    let drained = async {
        let connections = listener::accept_until_draining(socket, &app).await;
        while server.call_permits.available_permits() < server.settings.limits.max_calls as usize {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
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
        () = out_of_time => stderr::line("warning: calls were still running at the end of --drain-timeout"),
    }
    Ok(())
}
