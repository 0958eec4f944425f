//! One client on a stream. Every request is answered exactly once, unless it is cancelled.

use super::framing::Framing;
use crate::call::peer::{Outlet, Peer};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::protocol::message::{self, Call, INVALID_REQUEST, Message, error_reply};
use crate::protocol::methods::{self, Response};
use crate::protocol::session::Session;
use crate::state::admission::Slot;
use crate::state::server::ServerState;
use crate::support::outbox::Outbox;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// Reading pauses after this many open requests, so that we learn how large the replies are before accepting more.
const WAVE: usize = 64;
const WAVE_PAUSE: Duration = Duration::from_millis(10);
/// While open requests are likely to bring more than this in replies, the next one waits for one of them.
const MAX_EXPECTED_BYTES: usize = 8 << 20;
/// Bounds that wait, and the wait for a loading worker, because the next message may be a cancellation.
const LONG_PAUSE: Duration = Duration::from_millis(250);
/// How long a request waits for an earlier one of the same id.
const REUSED_ID_WAIT: Duration = Duration::from_secs(5);
/// A batch's replies are held until the last, and a refusal can be a hundred times the size of its message.
const MAX_BATCH: usize = 1000;

pub(crate) struct Connection {
    pub replies: Arc<Replies>,
    session: Arc<Session>,
    pub caller: Arc<Identity>,
    notices: Mutex<Option<AbortOnDropHandle<()>>>,
}

pub(crate) struct Replies {
    pub outbox: Outbox,
    server: Arc<ServerState>,
    state: Mutex<State>,
    settled: Notify,
}

struct State {
    open: HashMap<RequestId, Open>,
    open_bytes: usize,
    /// The size of the largest recent reply.
    reply_bytes: usize,
    /// For messages that answer no request.
    last_framing: Framing,
    /// Reading goes on although the budget is used up, so further requests are refused.
    is_stalled: bool,
}

struct Open {
    framing: Framing,
    bytes: usize,
    task: Option<AbortHandle>,
    batch: Option<Arc<Batch>>,
}

/// The replies to a JSON-RPC batch, sent together when its last request has been answered.
struct Batch {
    replies: Mutex<Vec<Vec<u8>>>,
    framing: Framing,
    to: Arc<Replies>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        let replies = std::mem::take(&mut *lock(&self.replies));
        if !replies.is_empty() {
            self.to.write(self.framing, |out| out.write_all(&[b"[", &*replies.join(&b','), b"]"].concat()));
        }
    }
}

impl Outlet for Replies {
    fn send(&self, message: &Value) {
        let framing = lock(&self.state).last_framing;
        self.send_value(framing, message);
    }

    fn is_behind(&self) -> bool {
        self.outbox.is_full()
    }
}

impl Replies {
    fn write(&self, framing: Framing, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
        self.outbox.push(|out| {
            framing.write(out, |out| {
                let start = out.len();
                write(out).map(|()| self.server.trace("->", &out[start..]))
            })
        });
    }

    pub fn send_value(&self, framing: Framing, message: &Value) {
        self.write(framing, |out| write!(out, "{message}"));
    }

    fn close(&self, state: &mut State, id: &RequestId) -> Option<Open> {
        let open = state.open.remove(id)?;
        state.open_bytes -= open.bytes;
        self.settled.notify_waiters();
        Some(open)
    }

    fn reply(&self, response: &Response) {
        // Locked until the reply is queued, or another thread could see nothing open and close the outbox first.
        let mut state = lock(&self.state);
        let open = self.close(&mut state, &response.id);
        let mut write = |out: &mut Vec<u8>| {
            let start = out.len();
            response
                .write(&self.server, out)
                .map(|()| state.reply_bytes = (out.len() - start).max(state.reply_bytes / 8 * 7))
        };
        match open {
            Some(Open { batch: Some(batch), .. }) => {
                let mut json = Vec::new();
                lock(&batch.replies).extend(write(&mut json).ok().map(|()| json));
            }
            Some(open) => self.write(open.framing, write),
            None => {}
        }
    }

    /// How many requests are open, and how large their replies are likely to be in all.
    pub fn load(&self) -> (usize, usize) {
        let state = lock(&self.state);
        (state.open.len(), state.open.len().saturating_mul(state.reply_bytes))
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let settled = self.settled.notified();
            if holds(&lock(&self.state)) {
                return;
            }
            settled.await;
        }
    }
}

impl Connection {
    pub fn new(server: &Arc<ServerState>, caller: Arc<Identity>, framing: Framing, ending: CancellationToken) -> Self {
        let state = Mutex::new(State {
            open: HashMap::new(),
            open_bytes: 0,
            reply_bytes: 0,
            last_framing: framing,
            is_stalled: false,
        });
        let replies =
            Arc::new(Replies { outbox: Outbox::default(), server: server.clone(), state, settled: Notify::new() });
        Self {
            replies,
            session: Session::new(Revision::LAST_WITH_HANDSHAKE, ending),
            caller,
            notices: Mutex::default(),
        }
    }

    pub fn is_busy(&self) -> bool {
        !lock(&self.replies.state).open.is_empty()
    }

    /// Waits while the client is behind with reading, or far ahead with asking.
    pub async fn has_room(&self) {
        let (replies, limits) = (&self.replies, &self.replies.server.settings.limits);
        replies.outbox.has_room().await;
        if lock(&replies.state).is_stalled && self.session.questions.any_open() {
            return;
        }
        let (open, expected_bytes) = replies.load();
        let one_ends = || replies.until(|state| state.open.len() < open);
        if open > 1 && expected_bytes > MAX_EXPECTED_BYTES {
            if timeout(LONG_PAUSE, one_ends()).await.is_err() {
                lock(&replies.state).reply_bytes /= 2;
            }
        } else if open > 0 && open % WAVE == 0 {
            // The pause grows with the number of running calls. Requests beyond `--max-calls` only queue, so they get
            // the shortest pause.
            let waves = if open <= limits.max_calls as usize { (open / WAVE) as u32 } else { 1 };
            let pause = if replies.server.is_loading() { LONG_PAUSE } else { WAVE_PAUSE * waves.pow(2) };
            let _ = timeout(pause.min(LONG_PAUSE), one_ends()).await;
        }
        while !self.is_within_budget(&lock(&replies.state)) {
            let has_room = timeout(LONG_PAUSE, replies.until(|state| self.is_within_budget(state))).await.is_ok();
            // The open requests may be waiting for answers that lie behind further requests, so reading must go on.
            if !has_room && self.session.questions.any_open() {
                lock(&replies.state).is_stalled = true;
                return;
            }
        }
    }

    /// The budget is well above the limit on calls, so that cancellations and answers still arrive.
    fn is_within_budget(&self, state: &State) -> bool {
        let limits = &self.replies.server.settings.limits;
        state.open.len() < limits.max_calls as usize + 1024 && state.open_bytes / 4 < limits.max_message_bytes
    }

    /// Takes a message, or a batch of them.
    pub async fn receive(&self, bytes: &[u8], framing: Framing) {
        let replies = &self.replies;
        replies.server.trace("<-", bytes);
        lock(&replies.state).last_framing = framing;
        if let Err(reply) = message::check_depth(bytes, &replies.server.settings.limits) {
            return replies.send_value(framing, &reply);
        }
        let Some(messages) = message::split_batch(bytes).filter(|messages| !messages.is_empty()) else {
            return match message::parse(bytes) {
                Ok(message) => self.take(message, bytes.len(), &self.caller, None).await,
                Err(Some(reply)) => replies.send_value(framing, &reply),
                Err(None) => {}
            };
        };
        if messages.len() > MAX_BATCH {
            let why = format!("a batch may have at most {MAX_BATCH} messages");
            return replies.send_value(framing, &error_reply(&Value::Null, INVALID_REQUEST, &why));
        }
        let batch = Arc::new(Batch { replies: Mutex::default(), framing, to: replies.clone() });
        for bytes in messages {
            self.has_room().await;
            let refusal = match message::parse(bytes) {
                Ok(message) => self.act_on(message, 0, Some(batch.clone()), &self.caller, None).await.err(),
                Err(reply) => reply,
            };
            lock(&batch.replies).extend(refusal.map(|reply| reply.to_string().into()));
        }
    }

    /// Takes one message that is no part of a batch. `slot` is given if the transport has admitted it already.
    pub async fn take(&self, message: Message, bytes: usize, caller: &Arc<Identity>, slot: Option<Arc<Slot>>) {
        if let Err(reply) = self.act_on(message, bytes, None, caller, slot).await {
            self.replies.send(&reply);
        }
    }

    /// Fails with the reply that refuses the message.
    async fn act_on(
        &self,
        message: Message,
        bytes: usize,
        batch: Option<Arc<Batch>>,
        caller: &Arc<Identity>,
        slot: Option<Arc<Slot>>,
    ) -> Result<(), Value> {
        match message {
            Message::Response { id, result } => self.session.questions.answer(&id, result),
            Message::Notification { method, mut params } => {
                if method == "notifications/cancelled"
                    && let Ok(id) = RequestId::deserialize(params.take("requestId"))
                    && let Some(Open { task: Some(task), .. }) = self.replies.close(&mut lock(&self.replies.state), &id)
                {
                    task.abort();
                }
            }
            Message::Request(call) => {
                self.open(&call.id, bytes, batch).await?;
                self.start(call, caller, slot).await;
            }
        }
        Ok(())
    }

    async fn open(&self, id: &RequestId, bytes: usize, batch: Option<Arc<Batch>>) -> Result<(), Value> {
        let is_free = |state: &State| !state.open.contains_key(id);
        if !is_free(&lock(&self.replies.state)) && timeout(REUSED_ID_WAIT, self.replies.until(is_free)).await.is_err() {
            return Err(error_reply(&json!(id), INVALID_REQUEST, "a running request has this id"));
        }
        let mut state = lock(&self.replies.state);
        if state.is_stalled && !self.is_within_budget(&state) {
            let why = "too many requests are open; answer the server's questions, and then send this again";
            return Err(error_reply(&json!(id), INVALID_REQUEST, why));
        }
        state.is_stalled = false;
        state.open_bytes += bytes;
        let framing = state.last_framing;
        state.open.insert(id.clone(), Open { framing, bytes, task: None, batch });
        Ok(())
    }

    async fn start(&self, mut call: Box<Call>, caller: &Arc<Identity>, slot: Option<Arc<Slot>>) {
        let (replies, session, id) = (self.replies.clone(), self.session.clone(), call.id.clone());
        let mut request = match session.request(caller.clone(), &mut call) {
            Ok(request) => request,
            Err(error) => return replies.reply(&Response { id, revision: session.revision(), answer: Err(error) }),
        };
        request.slot = Mutex::new(slot);
        request.peer = Some(Peer { outlet: replies.clone(), questions: Some(session.questions.clone()) });
        let (is_handshake, changes_session) = (call.method == "initialize", methods::changes_session(&call.method));
        let request = Arc::new(request);
        let answer = async move { replies.reply(&methods::respond(&replies.server, &session, request, call).await) };
        if changes_session {
            Box::pin(answer).await;
        } else {
            let task = tokio::spawn(answer);
            if let Some(open) = lock(&self.replies.state).open.get_mut(&id) {
                open.task = Some(task.abort_handle());
            }
        }
        if is_handshake {
            let (replies, session) = (self.replies.clone(), self.session.clone());
            let notices = tokio::spawn(async move { session.pass_on_changes(&*replies).await });
            *lock(&self.notices) = Some(AbortOnDropHandle::new(notices));
        }
    }

    /// Lets running calls finish, once the client has no more to say.
    pub async fn finish(&self) {
        self.session.ending.cancel();
        self.session.questions.close();
        self.replies.until(|state| state.open.is_empty()).await;
        self.replies.outbox.close();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let open = std::mem::take(&mut lock(&self.replies.state).open);
        open.into_values().filter_map(|open| open.task).for_each(|task| task.abort());
        self.replies.outbox.close();
    }
}
