//! `/mcp`: Streamable HTTP, with sessions for older clients and without them for modern ones.

use super::app::App;
use super::events::Events;
use super::exchange::Exchange;
use super::headers::{self, Accept};
use super::response::{Handled, Refusal, holding, single_header};
use super::sessions::{Listening, Visit};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::protocol::message::{self, Call, Message};
use crate::protocol::methods::{check_handshake, unknown_method};
use crate::protocol::session::Session;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

const SESSION_HEADER: &str = "mcp-session-id";
const MAX_BATCH: usize = 100;

pub(super) async fn handle(
    app: &Arc<App>,
    caller: Arc<Identity>,
    method: &Method,
    headers: &HeaderMap,
    body: &[u8],
) -> Handled {
    if method == Method::POST {
        return post(app, caller, headers, body).await;
    }
    let visit = if matches!(*method, Method::GET | Method::DELETE) {
        visit(app, &caller, headers, headers::revision(headers)?)?
    } else {
        None
    };
    match visit {
        Some(visit) if method == Method::GET => get(app, visit, headers),
        Some(Visit(ref session)) => {
            app.sessions.end(&session.id);
            Ok(StatusCode::NO_CONTENT.into_response())
        }
        None => {
            let mut refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "send messages with POST");
            refusal.header = Some((header::ALLOW, "POST".into()));
            Err(refusal)
        }
    }
}

/// The session that a request of this revision must name, unless it needs none.
fn visit(app: &App, caller: &Identity, headers: &HeaderMap, revision: Revision) -> Result<Option<Visit>, Box<Refusal>> {
    if app.is_stateless || revision.is_modern() {
        return Ok(None);
    }
    let missing = || Refusal::new(StatusCode::BAD_REQUEST, "send the Mcp-Session-Id that `initialize` gave");
    app.sessions.visit(single_header(headers, SESSION_HEADER).ok_or_else(missing)?, caller).map(Some)
}

fn get(app: &App, visit: Visit, headers: &HeaderMap) -> Handled {
    if !Accept::of(headers).events {
        return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "GET needs `Accept: text/event-stream`"));
    }
    let session = visit.0.clone();
    if let Some((stream, next)) = single_header(headers, "last-event-id").and_then(|id| id.split_once('-')) {
        let stream = stream.parse().ok();
        let kept = stream.and_then(|stream| lock(&session.state).streams.get(&stream).cloned());
        let events = kept.unwrap_or_else(Events::new);
        return Ok(holding(events.into_stream(":\n\n".into(), stream, next.parse().unwrap_or(0)), visit));
    }
    let (events, ending) = (Events::new(), app.ending.clone());
    let (writer, listening) = (events.writer(), Listening::start(&session, events.clone()));
    let notices = AbortOnDropHandle::new(tokio::spawn(async move {
        let notices = session.protocol.pass_on_changes(&listening);
        ending.run_until_cancelled(session.closed.run_until_cancelled(notices)).await;
        drop(writer);
    }));
    Ok(holding(events.into_stream(":\n\n".into(), None, 0), (visit, notices)))
}

async fn post(app: &Arc<App>, caller: Arc<Identity>, headers: &HeaderMap, body: &[u8]) -> Handled {
    app.server.trace("<-", body);
    let accept = Accept::of(headers);
    if !(accept.json || accept.events) {
        return Err(Refusal::new(StatusCode::NOT_ACCEPTABLE, "send `Accept: application/json, text/event-stream`"));
    }
    if !headers::is_json(headers) {
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`"));
    }
    message::check_depth(body, &app.server.settings.limits).map_err(|reply| Refusal::malformed(Some(reply)))?;
    if let Some(messages) = message::split_batch(body) {
        return batch(app, caller, headers, accept, &messages, body.len()).await;
    }
    let message = message::parse(body).map_err(Refusal::malformed)?;
    let revision = match &message {
        Message::Request(call) => revision_of(app, headers, call).map_err(|refusal| refusal.answering(&call.id))?,
        _ => headers::revision(headers)?,
    };
    let begins_session = matches!(&message, Message::Request(call) if call.method == "initialize") && !app.is_stateless;
    let visit = match &message {
        // It is about to fail, so it gets no session, and no other has to make room for it.
        Message::Request(call) if begins_session && check_handshake(&call.params).is_err() => None,
        Message::Request(call) if begins_session => {
            let share = app.sessions.reserve(&caller).map_err(|refusal| refusal.answering(&call.id))?;
            Some(app.sessions.begin(Session::new(revision, app.ending.clone()), share))
        }
        _ => visit(app, &caller, headers, revision)?,
    };
    let new_id =
        visit.as_ref().filter(|_| begins_session).and_then(|Visit(session)| HeaderValue::from_str(&session.id).ok());
    let mut exchange = Exchange::new(app, caller, accept, visit, revision, body.len());
    if let Some(admitted) = exchange.receive(message)? {
        exchange.start(admitted, single_header(headers, "traceparent"));
    }
    let mut response = exchange.respond(false).await;
    if let Some(id) = new_id {
        response.headers_mut().insert(SESSION_HEADER, id);
    }
    Ok(response)
}

/// The revision that decides whether a request belongs to a session.
fn revision_of(app: &App, headers: &HeaderMap, call: &Call) -> Result<Revision, Box<Refusal>> {
    // A version that we do not know is refused later, with the list of those that we do.
    let own = call.params.meta.version.as_deref().map(|name| Revision::named(name).unwrap_or(Revision::V2026_07_28));
    if call.method == "initialize" {
        if own.is_some_and(Revision::is_modern) {
            let reply = json!({ "jsonrpc": "2.0", "id": null, "error": unknown_method("initialize") });
            return Err(Refusal::with_body(StatusCode::NOT_FOUND, reply));
        }
        return Ok(Revision::LAST_WITH_HANDSHAKE);
    }
    headers::check_against_body(&app.server, headers, call)?;
    if call.method == "server/discover" {
        Ok(Revision::V2026_07_28)
    } else {
        own.map_or_else(|| headers::revision(headers), Ok)
    }
}

/// Only 2025-03-26 has batches. Either all of a batch is admitted or none of it, and the replies share one stream.
async fn batch(
    app: &Arc<App>,
    caller: Arc<Identity>,
    headers: &HeaderMap,
    accept: Accept,
    messages: &[&[u8]],
    body_bytes: usize,
) -> Handled {
    let revision = headers::revision(headers)?;
    if let Some(id) = single_header(headers, SESSION_HEADER).filter(|_| !app.is_stateless) {
        app.sessions.visit(id, &caller)?;
    }
    if revision > Revision::V2025_03_26 || messages.is_empty() || messages.len() > MAX_BATCH {
        let why = format!("a batch needs revision 2025-03-26, and 1 to {MAX_BATCH} messages");
        return Err(Refusal::new(StatusCode::BAD_REQUEST, &why));
    }
    messages[1..].iter().try_for_each(|_| app.gate.check_rate(&caller))?;
    let messages: Result<Vec<_>, _> = messages.iter().map(|message| message::parse(message)).collect();
    let visit = visit(app, &caller, headers, revision)?;
    let mut exchange = Exchange::new(app, caller, accept, visit, revision, body_bytes);
    let admitted: Result<Vec<_>, _> =
        messages.map_err(Refusal::malformed)?.into_iter().map(|message| exchange.receive(message)).collect();
    for admitted in admitted?.into_iter().flatten() {
        exchange.start(admitted, single_header(headers, "traceparent"));
    }
    Ok(exchange.respond(true).await)
}
