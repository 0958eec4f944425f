//! The open connections. When there are too many, one of the caller that has the most is closed.

use crate::lock::lock;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: usize = 20_000;

pub(super) struct Connections {
    limit: usize,
    /// By their addresses in memory.
    open: Mutex<HashMap<usize, Arc<Tracked>>>,
}

pub(super) struct Tracked {
    pub evicted: CancellationToken,
    state: Mutex<State>,
}

struct State {
    /// Who last authenticated on it. Connections on which nobody has count as one caller.
    owner: Option<Arc<str>>,
    open_requests: usize,
    last_used: Instant,
}

/// While one of these lives, its connection is serving a request.
pub(super) struct InUse(Arc<Tracked>);

impl Tracked {
    pub fn use_by(self: &Arc<Self>, owner: &Arc<str>) -> InUse {
        let mut state = lock(&self.state);
        state.owner = Some(owner.clone());
        state.open_requests += 1;
        InUse(self.clone())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.open_requests -= 1;
        state.last_used = Instant::now();
    }
}

impl Connections {
    /// A quarter of the files that the process may open are left for workers, resources and functions.
    pub fn new() -> Self {
        Self { limit: MAX_CONNECTIONS.min(raise_open_file_limit() / 4 * 3), open: Mutex::default() }
    }

    pub fn is_full(&self) -> bool {
        lock(&self.open).len() >= self.limit
    }

    pub fn add(&self) -> Arc<Tracked> {
        let mut open = lock(&self.open);
        if open.len() >= self.limit
            && let Some(connection) = least_needed(&open).and_then(|key| open.remove(&key))
        {
            connection.evicted.cancel();
        }
        let state = Mutex::new(State { owner: None, open_requests: 0, last_used: Instant::now() });
        let connection = Arc::new(Tracked { evicted: CancellationToken::new(), state });
        open.insert(Arc::as_ptr(&connection).addr(), connection.clone());
        connection
    }

    pub fn remove(&self, connection: &Arc<Tracked>) {
        lock(&self.open).remove(&Arc::as_ptr(connection).addr());
    }
}

/// Of the caller with the most connections, the one that has been idle longest, or else the oldest.
fn least_needed(open: &HashMap<usize, Arc<Tracked>>) -> Option<usize> {
    let mut by_owner: HashMap<_, Vec<_>> = HashMap::new();
    for (&key, connection) in open {
        let state = lock(&connection.state);
        by_owner.entry(state.owner.clone()).or_default().push((state.open_requests > 0, state.last_used, key));
    }
    by_owner.into_values().max_by_key(Vec::len)?.into_iter().min().map(|(_, _, key)| key)
}

/// The usual soft limit of 1024 is there for programs that use `select`, and is too low for a server.
#[cfg(unix)]
fn raise_open_file_limit() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    // macOS refuses more than this, whatever its hard limit says.
    let wanted = if cfg!(target_os = "macos") { 10_240 } else { 2 * MAX_CONNECTIONS as u64 };
    let wanted = wanted.min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

#[cfg(not(unix))]
fn raise_open_file_limit() -> usize {
    usize::MAX
}
