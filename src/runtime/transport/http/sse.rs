//! The transport of 2024-11-05: replies on the stream from `GET /sse`, requests by `POST /messages`.

use super::app::App;
use super::response::{Handled, KEEP_ALIVE, Refusal, event_stream, holding};
use super::sessions::{self, SseSession};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::protocol::message::{self, Message};
use crate::support::random_id;
use crate::transport::connection::Connection;
use crate::transport::framing::Framing;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Forgets the session when its response is dropped.
struct Registration {
    app: Arc<App>,
    id: String,
    stream: Arc<SseSession>,
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&self.app.sessions.sse_by_id).remove(&self.id);
    }
}

impl Registration {
    async fn next_chunk(&self) -> Option<Vec<u8>> {
        let SseSession { connection, last_used } = &*self.stream;
        let (mut batch, idle_timeout) = (Vec::new(), self.app.sessions.idle_timeout);
        tokio::select! {
            biased;
            more = connection.replies.outbox.next_batch(&mut batch) => {
                *lock(last_used) = Instant::now();
                more.then_some(batch)
            }
            () = self.app.ending.cancelled() => None,
            () = tokio::time::sleep(KEEP_ALIVE.min(idle_timeout)) => {
                (connection.is_busy() || lock(last_used).elapsed() < idle_timeout).then(|| b":\n\n".into())
            }
        }
    }
}

pub(super) fn open(app: &Arc<App>, caller: Arc<Identity>) -> Handled {
    let share = app.sessions.reserve(&caller)?;
    let id = random_id();
    let connection = Connection::new(&app.server, caller, Framing::ServerSentEvent, app.ending.child_token());
    connection.replies.outbox.push(|out| write!(out, "event: endpoint\ndata: /messages?sessionId={id}\n\n"));
    let stream = Arc::new(SseSession { connection, last_used: Mutex::new(Instant::now()) });
    lock(&app.sessions.sse_by_id).insert(id.clone(), stream.clone());
    let chunks = futures_util::stream::unfold(Registration { app: app.clone(), id, stream }, |registration| async {
        Some((registration.next_chunk().await?.into(), registration))
    });
    Ok(holding(event_stream(chunks), share))
}

pub(super) async fn receive(app: &App, caller: &Arc<Identity>, parts: &Parts, body: &[u8]) -> Handled {
    let id = parts
        .uri
        .query()
        .into_iter()
        .flat_map(|query| query.split('&'))
        .find_map(|pair| pair.strip_prefix("sessionId="));
    let stream = id.and_then(|id| lock(&app.sessions.sse_by_id).get(id).cloned());
    let stream =
        stream.filter(|stream| stream.connection.caller.owner == caller.owner).ok_or_else(sessions::unknown)?;
    // The connection keeps the permissions that opened it, so a token with fewer must not speak on it.
    if !stream.connection.caller.permissions.iter().all(|permission| caller.permissions.contains(permission)) {
        return Err(sessions::unknown());
    }
    app.server.trace("<-", body);
    message::check_depth(body, &app.server.settings.limits).map_err(|reply| Refusal::malformed(Some(reply)))?;
    if message::split_batch(body).is_some() {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "this transport takes one message a request"));
    }
    let message = message::parse(body).map_err(Refusal::malformed)?;
    *lock(&stream.last_used) = Instant::now();
    let mut slot = None;
    if let Message::Request(call) = &message {
        stream.connection.has_room().await;
        slot = app.admit(caller, call).map_err(|refusal| refusal.answering(&call.id))?;
    }
    // The claims are those of this message's token, which may be newer than the one that opened the stream.
    let speaker = Arc::new(Identity { claims: caller.claims.clone(), ..(*stream.connection.caller).clone() });
    stream.connection.take(message, body.len(), &speaker, slot).await;
    Ok(StatusCode::ACCEPTED.into_response())
}
