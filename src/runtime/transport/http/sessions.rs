//! Whose each session is, and how many may be open.

use super::response::Refusal;
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::transport::connection::Connection;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// What a client whose stream broke is told to wait before it resumes.
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
/// How long a reply is kept for such a client. rmcp walks a session's kept replies on each of its messages.
const REPLY_LIFE: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    owners: Mutex<HashMap<Arc<str>, (String, OwnedSemaphorePermit)>>,
    permits: Arc<Semaphore>,
    max: usize,
    pub idle_timeout: Duration,
}

/// Another caller's session is as unknown as one that never existed.
pub(super) fn unknown() -> Box<Refusal> {
    Refusal::new(StatusCode::NOT_FOUND, "unknown session; start a new one")
}

/// Keeps `held` until the response has been sent, or the client has gone.
pub(super) fn holding(response: Response, held: impl Send + 'static) -> Response {
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _ = &held;
        }))
    })
}

impl Sessions {
    pub fn new(options: &HttpOptions) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(options.idle_timeout);
        manager.session_config.sse_retry = Some(RECONNECT_AFTER);
        manager.session_config.completed_cache_ttl = REPLY_LIFE;
        let max = options.max_sessions.min(Semaphore::MAX_PERMITS);
        Self {
            manager: Arc::new(manager),
            owners: Mutex::default(),
            permits: Arc::new(Semaphore::new(max)),
            max,
            idle_timeout: options.idle_timeout,
        }
    }

    /// Counts after freeing the permits of sessions that rmcp has ended.
    pub async fn count(&self) -> usize {
        let live = self.manager.sessions.read().await;
        lock(&self.owners).retain(|id, _| live.contains_key(id));
        self.max - self.permits.available_permits()
    }

    /// A permit for a session or a listening stream.
    pub async fn reserve(&self) -> Result<OwnedSemaphorePermit, Box<Refusal>> {
        self.count().await;
        let full = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many open sessions (--max-sessions)");
        self.permits.clone().try_acquire_owned().map_err(full)
    }

    pub fn record(&self, id: &str, caller: &Identity, permit: OwnedSemaphorePermit) {
        lock(&self.owners).insert(id.into(), (caller.owner.clone(), permit));
    }

    /// An id without an owner is left to rmcp, which knows whether the request needs a session at all.
    pub fn check_owner(&self, id: &[u8], caller: &Identity) -> Result<(), Box<Refusal>> {
        let is_foreign =
            lock(&self.owners).get(&*String::from_utf8_lossy(id)).is_some_and(|(owner, _)| *owner != caller.owner);
        if is_foreign { Err(unknown()) } else { Ok(()) }
    }
}

/// A session of the HTTP+SSE transport.
pub(super) struct SseStream {
    pub owner: String,
    pub connection: Connection,
    pub last_used: Mutex<Instant>,
}

#[derive(Default)]
pub(super) struct SseStreams(pub Mutex<HashMap<String, Arc<SseStream>>>);
