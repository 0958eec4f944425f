//! The HTTP transport: `/mcp`, the older `/sse` and `/messages`, `/metrics` and `/healthz`.

mod auth;
mod gate;
mod listener;
mod oauth;
mod sessions;
mod sse;
mod streamable;

use crate::model::environment;
use crate::model::settings::HttpOptions;
use crate::protocol::handler::{Handler, Session};
use crate::protocol::message;
use crate::state::metrics::Metrics;
use crate::state::server::{Server, invalid};
use crate::support::stderr;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use rmcp::model::RequestStateCodec;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const DEFAULT_PORT: u16 = 3000;
/// How long a client gets to send a request's body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

struct App {
    server: Server,
    auth: auth::Auth,
    gate: gate::Gate,
    sessions: sessions::Sessions,
    sse: sse::Streams,
    rmcp: StreamableHttpService<Handler, LocalSessionManager>,
    /// Fires on SIGTERM.
    draining: CancellationToken,
    /// Fires once running calls have finished, and ends the streams that would otherwise stay open.
    ending: CancellationToken,
}

/// A request that is turned away before it reaches the protocol.
struct Refusal {
    status: StatusCode,
    body: Value,
    header: Option<(HeaderName, String)>,
}

impl Refusal {
    fn new(status: StatusCode, why: &str) -> Box<Self> {
        Self::with_body(status, message::error_reply(&Value::Null, message::INVALID_REQUEST, why))
    }

    fn with_body(status: StatusCode, body: Value) -> Box<Self> {
        let is_passing = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        Box::new(Self { status, body, header: is_passing.then(|| (header::RETRY_AFTER, "1".into())) })
    }

    fn answering(mut self: Box<Self>, id: Value) -> Box<Self> {
        self.body["id"] = id;
        self
    }
}

type Handled = Result<Response, Box<Refusal>>;

fn json_response(status: StatusCode, json: impl Into<Body>) -> Response {
    (status, [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], json.into()).into_response()
}

/// A header that is present exactly once, as text.
fn single_header<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

pub(crate) async fn serve(server: &Server, options: &HttpOptions) -> io::Result<()> {
    let auth = auth::Auth::new(server, options)?;
    if let Some(key) = environment::credential("MCP_STATE_KEY") {
        let codec =
            RequestStateCodec::try_new(key).map_err(|_| invalid("MCP_STATE_KEY must be at least 32 characters"))?;
        let _ = server.state_codec.set(codec);
    }
    let from_variable =
        |port: String| port.parse().map_err(|_| invalid(format!("PORT is `{port}`, which is no port number")));
    let port = options.port.map(Ok).or_else(|| environment::value_of("PORT").map(from_variable)).transpose()?;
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
        sse: sse::Streams::default(),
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

async fn handle(app: &Arc<App>, request: Request) -> Response {
    let origin = request.headers().get(header::ORIGIN).filter(|origin| app.gate.lists_origin(origin)).cloned();
    let mut response = route(app, request).await.unwrap_or_else(|refusal| {
        if let Some(metrics) = app.server.metrics.get() {
            metrics.refusals.get_or_create(&[("status", refusal.status.as_str().to_owned().into())]).inc();
        }
        let mut response = json_response(refusal.status, refusal.body.to_string());
        response.headers_mut().extend(refusal.header.and_then(|(name, value)| Some((name, value.try_into().ok()?))));
        response
    });
    if let Some(origin) = origin {
        gate::allow_cross_origin(response.headers_mut(), origin);
    }
    if app.draining.is_cancelled() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    if !app.server.settings.debug {
        return response;
    }
    let server = app.server.clone();
    response.map(|body| {
        let traced =
            body.into_data_stream().inspect(move |chunk| chunk.iter().for_each(|chunk| server.trace("->", chunk)));
        Body::from_stream(traced)
    })
}

async fn route(app: &Arc<App>, request: Request) -> Handled {
    let (mut parts, body) = request.into_parts();
    let path = parts.uri.path();
    if path == "/healthz" {
        let draining = app.draining.is_cancelled();
        return Ok(if draining { (StatusCode::SERVICE_UNAVAILABLE, "draining\n") } else { (StatusCode::OK, "ok\n") }
            .into_response());
    }
    app.gate.check_host_and_origin(&parts.headers)?;
    if parts.method == Method::OPTIONS && parts.headers.contains_key(header::ORIGIN) {
        return Ok(gate::preflight(&parts.headers));
    }
    if let Some(metadata) = app.auth.oauth.as_ref().and_then(|oauth| oauth.metadata_at(path, &app.server)) {
        return Ok(json_response(StatusCode::OK, metadata.to_string()));
    }
    let caller = app.auth.identify(&app.server, &parts.headers).await?;
    app.gate.check_rate(&caller)?;
    match (&parts.method, path.trim_end_matches('/')) {
        (_, "/mcp") => {
            let body = read_body(app, &parts.headers, body).await?;
            parts.extensions.insert(caller.clone());
            streamable::handle(app, caller, parts, body).await
        }
        (&Method::GET, "/sse") => sse::open(app, caller).await,
        (&Method::POST, "/messages") => {
            sse::receive(app, &caller, &parts, read_body(app, &parts.headers, body).await?).await
        }
        (&Method::GET, "/metrics") => {
            let (metrics, open) = (app.server.metrics.get_or_init(Metrics::new), app.sessions.count().await);
            metrics.sessions.set(open as i64);
            Ok((
                [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
                metrics.encode(),
            )
                .into_response())
        }
        _ => Err(Refusal::new(StatusCode::NOT_FOUND, "nothing is served here; the MCP endpoint is /mcp")),
    }
}

async fn read_body(app: &App, headers: &HeaderMap, body: Body) -> Result<Bytes, Box<Refusal>> {
    let limits = &app.server.settings.limits;
    let too_large = || Refusal::with_body(StatusCode::PAYLOAD_TOO_LARGE, message::too_large(&[], limits));
    let declared = single_header(headers, "content-length").and_then(|length| length.parse::<u64>().ok());
    if declared.is_some_and(|length| length > limits.max_message_bytes as u64) {
        return Err(too_large());
    }
    let read = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limits.max_message_bytes)).await;
    let read = read.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?;
    read.map_err(|error| match error.into_inner().downcast::<axum::Error>() {
        Ok(error) => Refusal::new(StatusCode::BAD_REQUEST, &error.to_string()),
        Err(_) => too_large(),
    })
}
