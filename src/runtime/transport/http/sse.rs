//! The transport of 2024-11-05: replies on the stream from `GET /sse`, requests by `POST /messages`.

use super::app::App;
use super::response::{Handled, Refusal};
use super::sessions::{self, SseStream};
use super::streamable;
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::protocol::message;
use crate::support::random_id;
use crate::transport::Framing;
use crate::transport::connection::Connection;
use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Forgets the session when its response is dropped.
struct Registration {
    app: Arc<App>,
    id: String,
    stream: Arc<SseStream>,
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&self.app.sse.0).remove(&self.id);
    }
}

impl Registration {
    async fn next_chunk(&self) -> Option<Vec<u8>> {
        let SseStream { connection, last_used, .. } = &*self.stream;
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

pub(super) async fn open(app: &Arc<App>, caller: Arc<Identity>) -> Handled {
    let permit = app.sessions.reserve().await?;
    let (id, owner) = (random_id(), caller.owner.clone());
    let connection = Connection::new(&app.server, caller, Framing::ServerSentEvent, app.ending.child_token());
    connection.replies.outbox.push(|out| write!(out, "event: endpoint\ndata: /messages?sessionId={id}\n\n"));
    let stream = Arc::new(SseStream { owner, connection, last_used: Mutex::new(Instant::now()) });
    lock(&app.sse.0).insert(id.clone(), stream.clone());
    let chunks = futures_util::stream::unfold(Registration { app: app.clone(), id, stream }, |registration| async {
        Some((io::Result::Ok(registration.next_chunk().await?), registration))
    });
    let headers = [("content-type", "text/event-stream"), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
    Ok(sessions::holding((headers, Body::from_stream(chunks)).into_response(), permit))
}

pub(super) async fn receive(app: &App, caller: &Arc<Identity>, parts: &Parts, body: Bytes) -> Handled {
    let id = parts
        .uri
        .query()
        .into_iter()
        .flat_map(|query| query.split('&'))
        .find_map(|pair| pair.strip_prefix("sessionId="));
    let stream = id.and_then(|id| lock(&app.sse.0).get(id).cloned());
    let stream = stream.filter(|stream| stream.owner == caller.owner).ok_or_else(sessions::unknown)?;
    // The connection keeps the permissions that opened it, so a token with fewer must not speak on it.
    if !stream.connection.caller.permissions.iter().all(|permission| caller.permissions.contains(permission)) {
        return Err(sessions::unknown());
    }
    let malformed = |reply| Refusal::with_body(StatusCode::BAD_REQUEST, reply);
    message::check_depth(&body, &app.server.settings.limits).map_err(malformed)?;
    let message = message::parse(&body).map_err(malformed)?;
    if message.is_array() {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "this transport takes one message a request"));
    }
    streamable::admit_message(app, caller, &message)?;
    *lock(&stream.last_used) = Instant::now();
    stream.connection.has_room().await;
    stream.connection.receive(&body, Framing::ServerSentEvent).await;
    Ok(StatusCode::ACCEPTED.into_response())
}
