//! One client on a stream. Every request is answered exactly once, unless it is cancelled.

use super::Framing;
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::protocol::handler::{Handler, Session};
use crate::protocol::message::{self, INVALID_REQUEST, error_reply};
use crate::protocol::plain_call::PlainCall;
use crate::state::server::ServerState;
use crate::support::outbox::Outbox;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, InitializeRequestParams, JsonRpcMessage, ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::RunningService;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, mpsc};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// Reading pauses after this many open requests, so that we learn how large the replies are before accepting more.
const WAVE: usize = 64;
const WAVE_PAUSE: Duration = Duration::from_millis(10);
/// While open requests are likely to bring more than this in replies, the next one waits for one of them.
const MAX_EXPECTED_BYTES: usize = 8 << 20;
/// Bounds that wait, and the wait for a loading worker, because the next message may be a cancellation.
const LONG_PAUSE: Duration = Duration::from_millis(250);
/// How long a request waits for an earlier one of the same id.
const REUSED_ID_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Connection {
    pub replies: Arc<Replies>,
    session: Arc<Session>,
    pub caller: Arc<Identity>,
    to_rmcp: mpsc::UnboundedSender<ClientJsonRpcMessage>,
    rmcp: RunningService<RoleServer, Handler>,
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
}

struct Open {
    framing: Framing,
    bytes: usize,
    task: Option<AbortHandle>,
    batch: Option<Arc<Batch>>,
}

/// The replies to a JSON-RPC batch, sent together when the last request lets go of it.
struct Batch {
    replies: Mutex<Vec<Value>>,
    framing: Framing,
    to: Arc<Replies>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        let replies = std::mem::take(&mut *lock(&self.replies));
        if !replies.is_empty() {
            self.to.send_value(self.framing, &replies.into());
        }
    }
}

impl Replies {
    fn send(&self, framing: Framing, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
        self.outbox.push(|out| {
            framing.write(out, |out| {
                let start = out.len();
                write(out).map(|()| self.server.trace("->", &out[start..]))
            })
        });
    }

    pub fn send_value(&self, framing: Framing, message: &Value) {
        self.send(framing, |out| write!(out, "{message}"));
    }

    fn close(&self, state: &mut State, id: &RequestId) -> Option<Open> {
        let open = state.open.remove(id)?;
        state.open_bytes -= open.bytes;
        self.settled.notify_waiters();
        Some(open)
    }

    fn reply(&self, id: &RequestId, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
        // Locked until the reply is queued, or another thread could see nothing open and close the outbox first.
        let mut state = lock(&self.state);
        let open = self.close(&mut state, id);
        let write = |out: &mut Vec<u8>| {
            let start = out.len();
            write(out).map(|()| state.reply_bytes = (out.len() - start).max(state.reply_bytes / 8 * 7))
        };
        match open {
            Some(Open { batch: Some(batch), .. }) => {
                let mut json = Vec::new();
                lock(&batch.replies).extend(write(&mut json).ok().and_then(|()| serde_json::from_slice(&json).ok()));
            }
            Some(open) => self.send(open.framing, write),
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
        let state = Mutex::new(State { open: HashMap::new(), open_bytes: 0, reply_bytes: 0, last_framing: framing });
        let replies =
            Arc::new(Replies { outbox: Outbox::default(), server: server.clone(), state, settled: Notify::new() });
        let session = Session::new(Some(caller.clone()), ending);
        let (to_rmcp, inbox) = mpsc::unbounded_channel();
        // Served directly, so that a request with neither a handshake nor `_meta` is answered too.
        let mut assumed = InitializeRequestParams::default();
        assumed.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let handler = Handler { server: server.clone(), session: session.clone() };
        let rmcp = rmcp::service::serve_directly(handler, RmcpSide { inbox, replies: replies.clone() }, Some(assumed));
        Self { replies, session, caller, to_rmcp, rmcp }
    }

    pub fn is_busy(&self) -> bool {
        !lock(&self.replies.state).open.is_empty()
    }

    /// Waits while the client is behind with reading, or far ahead with asking.
    pub async fn has_room(&self) {
        let (replies, limits) = (&self.replies, &self.replies.server.settings.limits);
        replies.outbox.has_room().await;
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
        // Reading goes on past the limit on calls, so that cancellations and answers still arrive.
        let max_open = limits.max_calls as usize + 1024;
        replies.until(|state| state.open.len() < max_open && state.open_bytes / 4 < limits.max_message_bytes).await;
    }

    pub async fn receive(&self, bytes: &[u8], framing: Framing) {
        let replies = &self.replies;
        replies.server.trace("<-", bytes);
        lock(&replies.state).last_framing = framing;
        if let Err(reply) = message::check_depth(bytes, &replies.server.settings.limits) {
            return replies.send_value(framing, &reply);
        }
        let open = |bytes, batch| Open { framing, bytes, task: None, batch };
        if let Some(call) = PlainCall::parse(bytes) {
            return self.start(call, open(bytes.len(), None)).await;
        }
        match message::parse(bytes) {
            Err(reply) => replies.send_value(framing, &reply),
            Ok(Value::Array(messages)) if !messages.is_empty() => {
                let batch = Arc::new(Batch { replies: Mutex::default(), framing, to: replies.clone() });
                for message in messages {
                    self.has_room().await;
                    let refusal = self.forward(message, open(0, Some(batch.clone()))).await.err();
                    lock(&batch.replies).extend(refusal);
                }
            }
            Ok(message) => {
                if let Err(reply) = self.forward(message, open(bytes.len(), None)).await {
                    replies.send_value(framing, &reply);
                }
            }
        }
    }

    async fn open(&self, id: &RequestId, open: Open) -> Result<(), Value> {
        let is_free = |state: &State| !state.open.contains_key(id);
        if !is_free(&lock(&self.replies.state)) && timeout(REUSED_ID_WAIT, self.replies.until(is_free)).await.is_err() {
            return Err(error_reply(&id.clone().into_json_value(), INVALID_REQUEST, "a running request has this id"));
        }
        let mut state = lock(&self.replies.state);
        state.open_bytes += open.bytes;
        state.open.insert(id.clone(), open);
        Ok(())
    }

    async fn start(&self, mut call: PlainCall, open: Open) {
        let (id, framing) = (call.id.clone(), open.framing);
        if let Err(reply) = self.open(&id, open).await {
            return self.replies.send_value(framing, &reply);
        }
        let mut request = call.request(self.caller.clone(), || self.session.agreed());
        self.session.attach(&mut request, self.rmcp.peer(), call.params.meta.log_level.as_deref());
        let (replies, own_id) = (self.replies.clone(), id.clone());
        let task = tokio::spawn(async move {
            let answered = call.run(&replies.server, request).await;
            replies.reply(&own_id, |out| answered.write(&replies.server, out));
        });
        if let Some(open) = lock(&self.replies.state).open.get_mut(&id) {
            open.task = Some(task.abort_handle());
        }
    }

    /// Hands a message to rmcp, or returns the reply that refuses it.
    async fn forward(&self, mut message: Value, open: Open) -> Result<(), Value> {
        message::drop_null_arguments(&mut message);
        let method = message["method"].as_str();
        let id = RequestId::deserialize(&message["id"]).ok();
        let is_notification = method.is_some() && message.get("id").is_none();
        let is_response = method.is_none() && (message.get("result").is_some() || message.get("error").is_some());
        let parsed = ClientJsonRpcMessage::deserialize(&message).ok();
        if is_notification || is_response {
            if method == Some("notifications/cancelled")
                && let Ok(id) = RequestId::deserialize(&message["params"]["requestId"])
                && let Some(Open { task: Some(task), .. }) = self.replies.close(&mut lock(&self.replies.state), &id)
            {
                task.abort();
            }
            if let Some(parsed) = parsed {
                let _ = self.to_rmcp.send(parsed);
            }
            return Ok(());
        }
        let (Some(request @ JsonRpcMessage::Request(_)), Some(id)) = (parsed, &id) else {
            let id = id.map_or(Value::Null, RequestId::into_json_value);
            return Err(error_reply(
                &id,
                INVALID_REQUEST,
                "a request needs `\"jsonrpc\": \"2.0\"`, a string or integer `id`, and a `method`",
            ));
        };
        self.open(id, open).await?;
        let _ = self.to_rmcp.send(request);
        // These change how the requests behind them are served.
        if matches!(method, Some("initialize" | "logging/setLevel" | "resources/subscribe")) {
            self.replies.until(|state| !state.open.contains_key(id)).await;
        }
        Ok(())
    }

    /// Lets running calls finish, once the client has no more to say.
    pub async fn finish(&self) {
        self.session.ending.cancel();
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

struct RmcpSide {
    inbox: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    replies: Arc<Replies>,
}

impl rmcp::transport::Transport<RoleServer> for RmcpSide {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let write = |out: &mut Vec<u8>| Ok(serde_json::to_writer(out, &message)?);
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let replies = self.replies.clone();
        let framing = lock(&replies.state).last_framing;
        match answered {
            Some(id) => replies.reply(id, write),
            None => replies.send(framing, write),
        }
        async move {
            replies.outbox.has_room().await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
