//! What a client agreed in its handshake, which holds for its requests that carry no terms of their own.

use super::changes;
use super::message::{Call, Meta};
use crate::call::peer::{Outlet, Questions};
use crate::call::request::{Request, log_rank};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::model::size::size;
use crate::model::uri_template::UriKey;
use crate::state::server::{Change, ServerState};
use rmcp::ErrorData;
use rmcp::model::{ClientCapabilities, ErrorCode};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::broadcast::Receiver;
use tokio_util::sync::CancellationToken;

/// How many bytes of URIs a session may be subscribed to.
const MAX_SUBSCRIBED_BYTES: usize = 1 << 20;
/// A session keeps its client's capabilities, which in a real client are a few hundred bytes.
const MAX_CAPABILITIES_SIZE: usize = 64 << 10;

pub(crate) struct Session {
    /// Fires when the client's input has ended, or the server is stopping.
    pub ending: CancellationToken,
    pub questions: Arc<Questions>,
    state: Mutex<State>,
    /// The changes since the handshake. One stream at a time passes them on.
    changes: tokio::sync::Mutex<Option<Receiver<Change>>>,
}

struct State {
    revision: Revision,
    capabilities: Arc<Value>,
    log_rank: Option<usize>,
    /// Each URI as the client wrote it.
    subscriptions: HashMap<UriKey, String>,
    subscribed_bytes: usize,
}

impl Session {
    /// Requests are served as `revision` until a handshake agrees on another.
    pub fn new(revision: Revision, ending: CancellationToken) -> Arc<Self> {
        let state = Mutex::new(State {
            revision,
            capabilities: Arc::new(json!({})),
            log_rank: log_rank("info"),
            subscriptions: HashMap::new(),
            subscribed_bytes: 0,
        });
        Arc::new(Self { ending, questions: Arc::default(), state, changes: tokio::sync::Mutex::default() })
    }

    pub fn revision(&self) -> Revision {
        lock(&self.state).revision
    }

    pub(super) fn agree(&self, server: &ServerState, revision: Revision, capabilities: Value) {
        let mut state = lock(&self.state);
        (state.revision, state.capabilities) = (revision, Arc::new(capabilities));
        if let Ok(mut changes) = self.changes.try_lock() {
            changes.get_or_insert_with(|| server.changes.subscribe());
        }
    }

    /// The terms on which `call` is served: its own if it is modern, and else those of this session.
    pub fn request(&self, caller: Arc<Identity>, call: &mut Call) -> Result<Request, ErrorData> {
        let Meta { version, capabilities, log_level, progress_token, traceparent } =
            std::mem::take(&mut call.params.meta);
        let named = version.map(|name| Revision::named(&name).ok_or_else(|| unsupported(&name))).transpose()?;
        let mut request = match named.filter(|revision| revision.is_modern()) {
            Some(revision) => {
                let capabilities = capabilities.unwrap_or_default();
                check_capabilities(&capabilities, || lacks_meta("clientCapabilities"))?;
                let mut request = Request::new(caller, revision, Arc::new(capabilities));
                request.log_rank = log_level.as_deref().and_then(log_rank);
                request
            }
            None => {
                let state = lock(&self.state);
                if state.revision.is_modern() || call.method == "server/discover" {
                    return Err(lacks_meta("protocolVersion"));
                }
                let mut request = Request::new(caller, state.revision, state.capabilities.clone());
                request.log_rank = state.log_rank;
                request
            }
        };
        request.progress_token = progress_token.filter(|token| token.is_string() || token.is_number());
        request.traceparent = traceparent.as_ref().and_then(Value::as_str).map(Into::into);
        Ok(request)
    }

    pub(super) fn set_log_rank(&self, rank: usize) {
        lock(&self.state).log_rank = Some(rank);
    }

    pub(super) fn subscribe(&self, uri: String) -> Result<(), ErrorData> {
        let (mut state, bytes) = (lock(&self.state), uri.len());
        if state.subscribed_bytes + bytes > MAX_SUBSCRIBED_BYTES {
            return Err(ErrorData::invalid_request(
                "the session has too many subscriptions; unsubscribe from some",
                None,
            ));
        }
        state.subscribed_bytes += bytes;
        if let Some(earlier) = state.subscriptions.insert(UriKey::new(&uri), uri) {
            state.subscribed_bytes -= earlier.len();
        }
        Ok(())
    }

    pub(super) fn unsubscribe(&self, uri: &str) {
        let mut state = lock(&self.state);
        if let Some(subscribed) = state.subscriptions.remove(&UriKey::new(uri)) {
            state.subscribed_bytes -= subscribed.len();
        }
    }

    /// Sends the notices that a client gets unasked after its handshake. A second caller waits for the first to end.
    pub async fn pass_on_changes(&self, outlet: &dyn Outlet) {
        let as_wanted = |change| match change {
            Change::Resource(uri) => {
                lock(&self.state).subscriptions.get(&UriKey::new(&uri)).cloned().map(Change::Resource)
            }
            other => Some(other),
        };
        if let Some(changes) = &mut *self.changes.lock().await {
            changes::pass_on(changes, outlet, None, as_wanted).await;
        }
    }
}

pub(super) fn check_capabilities(value: &Value, malformed: impl FnOnce() -> ErrorData) -> Result<(), ErrorData> {
    if size(value) > MAX_CAPABILITIES_SIZE {
        let why = format!("the client's capabilities are over the limit of {MAX_CAPABILITIES_SIZE} bytes");
        return Err(ErrorData::invalid_params(why, None));
    }
    if value.is_object() && ClientCapabilities::deserialize(value).is_ok() { Ok(()) } else { Err(malformed()) }
}

fn unsupported(requested: &str) -> ErrorData {
    let data = json!({ "requested": requested, "supported": Revision::ALL.map(Revision::name) });
    ErrorData::new(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, "unsupported protocol version", Some(data))
}

fn lacks_meta(key: &str) -> ErrorData {
    ErrorData::invalid_params(format!("`_meta` lacks a valid `io.modelcontextprotocol/{key}`"), None)
}
