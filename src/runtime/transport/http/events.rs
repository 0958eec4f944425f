//! The messages of one HTTP response, which goes out as plain JSON or as a stream of server-sent events.

use super::response::{KEEP_ALIVE, event_stream, json_response};
use crate::call::peer::Outlet;
use crate::lock::lock;
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::stream::{self, StreamExt};
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use tokio::sync::Notify;

/// Past this many unread bytes, progress and log messages are dropped.
const MAX_UNREAD_BYTES: usize = 4 << 20;
/// How much of what was already sent is kept for a client that resumes. The last message always is.
const MAX_HISTORY_BYTES: usize = 64 << 10;

pub(super) struct Events {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    messages: VecDeque<Bytes>,
    /// The number of the first message that is still kept, and of the first that no reader has taken.
    first_kept: usize,
    first_unread: usize,
    kept_bytes: usize,
    unread_bytes: usize,
    /// How many writers have yet to finish.
    writers: usize,
    /// Set by a reply, for the case that it is the only message.
    status: Option<StatusCode>,
}

/// The response ends when each of its writers has been dropped.
pub(super) struct Writer(Arc<Events>);

impl Writer {
    pub fn reply(self, status: StatusCode, json: Bytes) {
        self.0.push(json, Some(status));
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        lock(&self.0.state).writers -= 1;
        self.0.changed.notify_waiters();
    }
}

impl Outlet for Events {
    fn send(&self, message: &Value) {
        self.push(message.to_string().into(), None);
        self.changed.notify_waiters();
    }

    fn is_behind(&self) -> bool {
        lock(&self.state).unread_bytes > MAX_UNREAD_BYTES
    }
}

impl Events {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), changed: Notify::new() })
    }

    pub fn writer(self: &Arc<Self>) -> Writer {
        lock(&self.state).writers += 1;
        Writer(self.clone())
    }

    fn push(&self, json: Bytes, status: Option<StatusCode>) {
        let mut state = lock(&self.state);
        state.kept_bytes += json.len();
        state.unread_bytes += json.len();
        state.status = status;
        state.messages.push_back(json);
    }

    async fn until<T>(&self, mut found: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = found(&mut lock(&self.state)) {
                return found;
            }
            changed.await;
        }
    }

    pub async fn ended(&self) {
        self.until(|state| (state.writers == 0).then_some(())).await;
    }

    /// Waits for the first message. If that is the reply and nothing follows, it is the whole response.
    pub async fn as_json(&self) -> Option<Response> {
        self.until(|state| match (state.messages.len(), state.status) {
            (1, Some(status)) => Some(state.messages.pop_front().map(|json| json_response(status, json))),
            (0, _) if state.writers > 0 => None,
            _ => Some(None),
        })
        .await
    }

    /// The message of that number, or the next that is still kept, with its own number.
    async fn next(&self, wanted: usize) -> Option<(usize, Bytes)> {
        self.until(|state| {
            let number = wanted.max(state.first_kept);
            let Some(json) = state.messages.get(number - state.first_kept).cloned() else {
                return (state.writers == 0).then_some(None);
            };
            if number == state.first_unread {
                state.first_unread += 1;
                state.unread_bytes -= json.len();
            }
            while state.first_kept < number && state.kept_bytes - state.unread_bytes > MAX_HISTORY_BYTES {
                state.kept_bytes -= state.messages.pop_front().map_or(0, |old| old.len());
                state.first_kept += 1;
            }
            Some(Some((number, json)))
        })
        .await
    }

    /// Streams `opening`, and then the messages from number `first` on.
    ///
    /// With a `stream_id`, each event's id is that and the number of the next message, which is where to resume.
    pub fn into_stream(self: Arc<Self>, opening: String, stream_id: Option<u64>, first: usize) -> Response {
        let first = first.min(lock(&self.state).first_unread);
        let events = stream::unfold((self, first), move |(events, wanted)| async move {
            let Ok(next) = tokio::time::timeout(KEEP_ALIVE, events.next(wanted)).await else {
                return Some((vec![":\n\n".into()], (events, wanted)));
            };
            let (number, json) = next?;
            let id = stream_id.map_or(String::new(), |stream| format!("id: {stream}-{}\n", number + 1));
            Some((vec![format!("{id}data: ").into(), json, "\n\n".into()], (events, number + 1)))
        });
        event_stream(stream::iter([opening.into()]).chain(events.flat_map(stream::iter)))
    }
}
