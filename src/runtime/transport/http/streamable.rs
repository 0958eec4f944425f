//! `/mcp`: Streamable HTTP in both eras. rmcp serves it, once ownership and limits have been checked.

use super::app::App;
use super::response::{Handled, Refusal, json_response, single_header};
use super::sessions;
use crate::call::resources;
use crate::model::caller::Identity;
use crate::model::manifest::Common;
use crate::model::revision::Revision;
use crate::protocol::handler::unknown_method;
use crate::protocol::message;
use crate::protocol::plain_call::{MODERN_VERSION, PlainCall};
use crate::transport::Framing;
use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, StreamExt};
use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

const SESSION_HEADER: &str = "mcp-session-id";
const MAX_BATCH: usize = 100;
/// How long the last replies get to pass through rmcp to a stream that a client has resumed.
const LAST_REPLIES: Duration = Duration::from_millis(100);

pub(super) async fn handle(app: &App, caller: Arc<Identity>, parts: Parts, body: Bytes) -> Handled {
    for id in parts.headers.get_all(SESSION_HEADER) {
        app.sessions.check_owner(id.as_bytes(), &caller)?;
    }
    if parts.method != Method::POST {
        return Ok(until_ending(app, rmcp(app, parts, body).await));
    }
    app.server.trace("<-", &body);
    let malformed = |reply| Refusal::with_body(StatusCode::BAD_REQUEST, reply);
    message::check_depth(&body, &app.server.settings.limits).map_err(malformed)?;
    if let Some(call) = plain_call(app, &parts.headers, &body) {
        admit(app, &caller, "tools/call", &call.params.name).map_err(|refusal| refusal.answering(json!(call.id)))?;
        return Ok(answer(app, caller, &parts.headers, call).await);
    }
    match message::parse(&body).map_err(malformed)? {
        Value::Array(messages) => batch(app, &caller, parts, messages).await,
        message => forward(app, &caller, parts, message, Some(body)).await,
    }
}

/// A `GET` stream has no end of its own.
fn until_ending(app: &App, response: Response) -> Response {
    let ended = app.ending.clone().cancelled_owned().then(|()| tokio::time::sleep(LAST_REPLIES));
    response.map(|body| Body::from_stream(body.into_data_stream().take_until(ended)))
}

/// A modern call whose headers are plainly right and whose reply is a single message.
fn plain_call(app: &App, headers: &HeaderMap, body: &[u8]) -> Option<PlainCall> {
    let is = |name, value| single_header(headers, name) == Some(value);
    let is_plain = is("mcp-method", "tools/call")
        && is("mcp-protocol-version", MODERN_VERSION)
        && is("content-type", "application/json")
        && is("accept", "application/json, text/event-stream");
    let call = is_plain.then(|| PlainCall::parse(body))??;
    let (name, meta) = (&call.params.name, &call.params.meta);
    let mirrors_headers = app.server.catalog().tools.get(name)?.compiled().ok()?.mirrors_headers;
    let is_single = meta.progress_token.is_none() && meta.log_level.is_none();
    (call.is_modern() && is("mcp-name", name) && is_single && !mirrors_headers).then_some(call)
}

/// hyper drops this future if the client goes, which is how a modern client cancels.
async fn answer(app: &App, caller: Arc<Identity>, headers: &HeaderMap, mut call: PlainCall) -> Response {
    let mut request = call.request(caller, || (Revision::V2026_07_28, Arc::default()));
    request.traceparent = request.traceparent.or_else(|| single_header(headers, "traceparent").map(Into::into));
    let answered = call.run(&app.server, request).await;
    let lacks_capability =
        matches!(&answered.reply, Err(error) if error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY);
    let mut json = Vec::with_capacity(512);
    match answered.write(&app.server, &mut json) {
        Ok(()) => json_response(if lacks_capability { StatusCode::BAD_REQUEST } else { StatusCode::OK }, json),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Refuses a call that lacks OAuth scopes, or for which there is no room. Other methods pass.
fn admit(app: &App, caller: &Identity, method: &str, target: &str) -> Result<(), Box<Refusal>> {
    let check = |entry: &Common| app.auth.check_scopes(caller, entry);
    match method {
        "tools/call" => app.server.catalog().tools.get(target).map_or(Ok(()), |tool| check(&tool.spec.common))?,
        "prompts/get" => {
            app.server.catalog().prompts.get(target).map_or(Ok(()), |prompt| check(&prompt.spec.common))?
        }
        "resources/read" => {
            resources::find(&app.server, target).map_or(Ok(()), |(found, _)| check(&found.spec.common))?
        }
        "completion/complete" => {}
        _ => return Ok(()),
    }
    if app.server.call_permits.available_permits() == 0 {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many calls in flight (--max-calls)"));
    }
    Ok(())
}

pub(super) fn admit_message(app: &App, caller: &Identity, message: &Value) -> Result<(), Box<Refusal>> {
    let method = message["method"].as_str().unwrap_or_default();
    let target = &message["params"][if method == "resources/read" { "uri" } else { "name" }];
    admit(app, caller, method, target.as_str().unwrap_or_default())
        .map_err(|refusal| refusal.answering(message["id"].clone()))
}

async fn forward(app: &App, caller: &Identity, parts: Parts, mut message: Value, as_sent: Option<Bytes>) -> Handled {
    admit_message(app, caller, &message)?;
    let version = &message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
    if message["method"] == "initialize" && version == MODERN_VERSION {
        // rmcp would open a session before the handler could refuse.
        let reply = json!({ "jsonrpc": "2.0", "id": message["id"], "error": unknown_method("initialize") });
        return Err(Refusal::with_body(StatusCode::NOT_FOUND, reply));
    }
    let is_listening = message["method"] == "subscriptions/listen";
    let stays_open = is_listening || (message["method"] == "initialize" && app.rmcp.config.legacy_session_mode);
    let permit = if stays_open { Some(app.sessions.reserve().await) } else { None };
    let permit = permit.transpose().map_err(|refusal| refusal.answering(message["id"].clone()))?;
    let changed = message::drop_null_arguments(&mut message);
    let response = rmcp(app, parts, as_sent.filter(|_| !changed).unwrap_or_else(|| message.to_string().into())).await;
    match (permit, single_header(response.headers(), SESSION_HEADER)) {
        (Some(permit), Some(id)) => app.sessions.record(id, caller, permit),
        (Some(permit), None) if is_listening => return Ok(sessions::holding(response, permit)),
        _ => {}
    }
    Ok(response)
}

async fn rmcp(app: &App, parts: Parts, body: Bytes) -> Response {
    Box::pin(app.rmcp.handle(Request::from_parts(parts, Body::from(body)))).await.map(Body::new)
}

/// Only 2025-03-26 has batches, and rmcp has none: each message goes in alone, and the replies share one stream.
async fn batch(app: &App, caller: &Identity, parts: Parts, messages: Vec<Value>) -> Handled {
    let has_batches =
        single_header(&parts.headers, "mcp-protocol-version").is_none_or(|version| version <= "2025-03-26");
    if !has_batches || messages.is_empty() || messages.len() > MAX_BATCH {
        let why = format!("a batch needs revision 2025-03-26, and 1 to {MAX_BATCH} messages");
        return Err(Refusal::new(StatusCode::BAD_REQUEST, &why));
    }
    for (index, message) in messages.iter().enumerate() {
        admit_message(app, caller, message)?;
        if index > 0 {
            app.gate.check_rate(caller)?;
        }
    }
    let mut streams = Vec::new();
    for message in messages {
        let response = forward(app, caller, parts.clone(), message, None).await?;
        match response.status() {
            StatusCode::ACCEPTED => continue,
            StatusCode::OK => {}
            _ => return Ok(response),
        }
        let is_json = single_header(response.headers(), "content-type") == Some("application/json");
        streams.push(response.into_body().into_data_stream().map(move |chunk| match chunk {
            Ok(json) if is_json => {
                let mut event = Vec::new();
                Framing::ServerSentEvent.write(&mut event, |out| out.write_all(&json)).map_err(axum::Error::new)?;
                Ok(event.into())
            }
            other => other,
        }));
    }
    if streams.is_empty() {
        return Ok(StatusCode::ACCEPTED.into_response());
    }
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(futures_util::stream::select_all(streams)))
        .into_response())
}
