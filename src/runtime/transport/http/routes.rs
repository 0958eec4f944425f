//! From an HTTP request to the endpoint that serves it.

use super::app::App;
use super::connections::Tracked;
use super::response::{Handled, LARGE_BODY, Refusal, holding, json_response, single_header};
use super::{gate, sse, streamable};
use crate::model::caller::Identity;
use crate::protocol::message;
use crate::state::metrics::Metrics;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use std::sync::Arc;
use std::time::Duration;

/// How long a client gets to send a request's body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) async fn handle(app: &Arc<App>, connection: &Arc<Tracked>, request: Request) -> Response {
    let origin = request.headers().get(header::ORIGIN).filter(|origin| app.gate.lists_origin(origin)).cloned();
    let mut response = route(app, connection, request).await.unwrap_or_else(|refusal| {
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
        let traced = body.into_data_stream().inspect(move |chunk| {
            if let Ok(chunk) = chunk {
                server.trace("->", chunk);
            }
        });
        Body::from_stream(traced)
    })
}

async fn route(app: &Arc<App>, connection: &Arc<Tracked>, request: Request) -> Handled {
    let (parts, body) = request.into_parts();
    let path = parts.uri.path();
    if path == "/healthz" {
        return Ok(health(app).into_response());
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
    let in_use = connection.use_by(&caller.owner);
    let response = match (&parts.method, path.trim_end_matches('/')) {
        (method, "/mcp") => {
            let body = read_body(app, &caller, &parts.headers, body).await?;
            streamable::handle(app, caller, method, &parts.headers, &body).await
        }
        (&Method::GET, "/sse") => sse::open(app, caller),
        (&Method::POST, "/messages") => {
            sse::receive(app, &caller, &parts, &read_body(app, &caller, &parts.headers, body).await?).await
        }
        (&Method::GET, "/metrics") => {
            let metrics = app.server.metrics.get_or_init(Metrics::new);
            metrics.sessions.set(app.sessions.quota.in_use() as i64);
            let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
            Ok(([(header::CONTENT_TYPE, content_type)], metrics.encode()).into_response())
        }
        _ => Err(Refusal::new(StatusCode::NOT_FOUND, "nothing is served here; the MCP endpoint is /mcp")),
    };
    Ok(holding(response?, in_use))
}

/// Anyone may ask, so the reason for a failed `start` is left to the log.
fn health(app: &App) -> (StatusCode, &'static str) {
    if app.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n")
    } else if app.server.awaits_start() {
        (StatusCode::SERVICE_UNAVAILABLE, "starting\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn read_body(app: &App, caller: &Identity, headers: &HeaderMap, body: Body) -> Result<Bytes, Box<Refusal>> {
    let limits = &app.server.settings.limits;
    let too_large = || Refusal::with_body(StatusCode::PAYLOAD_TOO_LARGE, message::too_large(&[], limits));
    let busy = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many of your large messages are on their way");
    let declared = single_header(headers, "content-length").and_then(|length| length.parse::<u64>().ok());
    if declared.is_some_and(|length| length > limits.max_message_bytes as u64) {
        return Err(too_large());
    }
    let expected = body.size_hint().exact().map_or(limits.max_message_bytes, |length| length as usize);
    let _share =
        (expected >= LARGE_BODY).then(|| app.buffers.try_take(&caller.owner, expected).ok_or_else(busy)).transpose()?;
    let read = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limits.max_message_bytes)).await;
    let read = read.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?;
    read.map_err(|error| match error.into_inner().downcast::<axum::Error>() {
        Ok(error) => Refusal::new(StatusCode::BAD_REQUEST, &error.to_string()),
        Err(_) => too_large(),
    })
}
