//! The sessions of clients before 2026-07-28: whose each is, and which make room when there are too many.

use super::events::Events;
use super::response::Refusal;
use crate::call::peer::Outlet;
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::protocol::session::Session;
use crate::state::quota::{Quota, Share};
use crate::support::random_id;
use crate::transport::connection::Connection;
use axum::http::StatusCode;
use rmcp::model::RequestId;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

pub(super) struct Sessions {
    by_id: Mutex<HashMap<String, (Arc<HttpSession>, Share)>>,
    pub sse_by_id: Mutex<HashMap<String, Arc<SseSession>>>,
    /// Sessions of both transports and listening streams count against it.
    pub quota: Arc<Quota>,
    pub idle_timeout: Duration,
}

/// A session of the HTTP+SSE transport, which lasts as long as its stream.
pub(super) struct SseSession {
    pub connection: Connection,
    pub last_used: Mutex<Instant>,
}

/// A session of Streamable HTTP.
pub(super) struct HttpSession {
    pub id: String,
    pub protocol: Arc<Session>,
    /// Fires when the session is ended, which cancels its calls and ends its streams.
    pub closed: CancellationToken,
    pub state: Mutex<State>,
}

pub(super) struct State {
    last_used: Instant,
    /// How many HTTP requests of the session are open.
    visitors: usize,
    last_number: u64,
    pub running: HashMap<u64, (RequestId, CancellationToken)>,
    /// The streams that a client can resume.
    pub streams: HashMap<u64, Arc<Events>>,
    /// The open `GET` streams, from the oldest to the newest.
    listeners: BTreeMap<u64, Arc<Events>>,
}

impl State {
    /// A key for `running`, `streams` or `listeners`.
    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }
}

/// While one of these lives, its session is not idle.
pub(super) struct Visit(pub Arc<HttpSession>);

impl Visit {
    fn to(session: &Arc<HttpSession>) -> Self {
        lock(&session.state).visitors += 1;
        Self(session.clone())
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.visitors -= 1;
        state.last_used = Instant::now();
    }
}

/// An open `GET` stream. What is sent through it goes to the session's newest such stream, because a client that
/// reconnects may have lost an older one without the server noticing.
pub(super) struct Listening {
    session: Arc<HttpSession>,
    number: u64,
}

impl Listening {
    pub fn start(session: &Arc<HttpSession>, events: Arc<Events>) -> Self {
        let mut state = lock(&session.state);
        let number = state.next_number();
        state.listeners.insert(number, events);
        Self { session: session.clone(), number }
    }

    fn newest(&self) -> Option<Arc<Events>> {
        lock(&self.session.state).listeners.values().next_back().cloned()
    }
}

impl Outlet for Listening {
    fn send(&self, message: &Value) {
        if let Some(events) = self.newest() {
            events.send(message);
        }
    }

    fn is_behind(&self) -> bool {
        self.newest().is_some_and(|events| events.is_behind())
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        lock(&self.session.state).listeners.remove(&self.number);
    }
}

/// Another caller's session is as unknown as one that never existed.
pub(super) fn unknown() -> Box<Refusal> {
    Refusal::new(StatusCode::NOT_FOUND, "unknown session; start a new one")
}

impl Sessions {
    pub fn new(options: &HttpOptions) -> Self {
        Self {
            by_id: Mutex::default(),
            sse_by_id: Mutex::default(),
            quota: Quota::new(options.max_sessions),
            idle_timeout: options.idle_timeout,
        }
    }

    /// Room for a session or a listening stream. Many clients never end their sessions, so idle ones make way.
    pub fn reserve(&self, caller: &Identity) -> Result<Share, Box<Refusal>> {
        loop {
            if let Some(share) = self.quota.try_take(&caller.owner, 1) {
                return Ok(share);
            }
            let by_id = lock(&self.by_id);
            let idle = by_id.values().filter_map(|(session, share)| {
                let state = lock(&session.state);
                (state.visitors == 0).then_some((share, (!state.running.is_empty(), state.last_used), session))
            });
            let evicted = self.quota.choose_to_evict(&caller.owner, idle).cloned();
            drop(by_id);
            let full = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many open sessions (--max-sessions)");
            self.end(&evicted.ok_or_else(full)?.id);
        }
    }

    pub fn begin(&self, protocol: Arc<Session>, share: Share) -> Visit {
        let state = Mutex::new(State {
            last_used: Instant::now(),
            visitors: 0,
            last_number: 0,
            running: HashMap::new(),
            streams: HashMap::new(),
            listeners: BTreeMap::new(),
        });
        let visit =
            Visit::to(&Arc::new(HttpSession { id: random_id(), protocol, closed: CancellationToken::new(), state }));
        lock(&self.by_id).insert(visit.0.id.clone(), (visit.0.clone(), share));
        visit
    }

    pub fn visit(&self, id: &str, caller: &Identity) -> Result<Visit, Box<Refusal>> {
        let by_id = lock(&self.by_id);
        let (session, _) = by_id.get(id).filter(|(_, share)| share.owner == caller.owner).ok_or_else(unknown)?;
        Ok(Visit::to(session))
    }

    pub fn end(&self, id: &str) {
        if let Some((session, _)) = lock(&self.by_id).remove(id) {
            session.closed.cancel();
        }
    }

    /// Ends sessions as they reach `--idle-timeout`. It never completes.
    pub async fn end_idle(&self) {
        loop {
            tokio::time::sleep((self.idle_timeout / 4).clamp(Duration::from_millis(10), Duration::from_secs(10))).await;
            let is_idle = |_: &String, (session, _): &mut (Arc<HttpSession>, Share)| {
                let state = lock(&session.state);
                state.visitors == 0 && state.last_used.elapsed() >= self.idle_timeout
            };
            lock(&self.by_id).extract_if(is_idle).for_each(|(_, (session, _))| session.closed.cancel());
        }
    }
}
