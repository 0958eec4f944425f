//! What an older client agreed in its handshake, and the notices that it gets unasked.

use crate::call::request::{Request, log_rank};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::state::catalog::EntryKind;
use crate::state::server::{Change, ServerState};
use rmcp::model::*;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

const MAX_SUBSCRIPTIONS: usize = 10_000;

pub(crate) struct Session {
    /// The caller of a connection whose requests do not each name one.
    pub caller: Option<Arc<Identity>>,
    /// Fires when the client's input has ended, or the server is stopping.
    pub ending: CancellationToken,
    pub(super) subscriptions: Arc<Mutex<HashSet<String>>>,
    pub(super) early_listeners: Mutex<Vec<Receiver<Change>>>,
    state: Mutex<State>,
}

struct State {
    revision: Revision,
    capabilities: Arc<Value>,
    log_rank: Option<usize>,
    notices: Option<AbortOnDropHandle<()>>,
}

impl Session {
    pub fn new(caller: Option<Arc<Identity>>, ending: CancellationToken) -> Arc<Self> {
        let (capabilities, log_rank) = (Arc::new(json!({})), log_rank("info"));
        let state = Mutex::new(State { revision: Revision::V2025_11_25, capabilities, log_rank, notices: None });
        Arc::new(Self { caller, ending, subscriptions: Arc::default(), early_listeners: Mutex::default(), state })
    }

    pub(super) fn begin(&self, server: &ServerState, params: &InitializeRequestParams, peer: Peer<RoleServer>) {
        let (mut changes, subscriptions) = (server.changes.subscribe(), self.subscriptions.clone());
        let notices = tokio::spawn(async move {
            while let Some(changes) = next_changes(&mut changes).await {
                for change in changes {
                    if !matches!(&change, Change::Resource(uri) if !lock(&subscriptions).contains(uri)) {
                        let _ = peer.send_notification(notification(change)).await;
                    }
                }
            }
        });
        let mut state = lock(&self.state);
        state.revision = Revision::of(params.protocol_version.as_str());
        state.capabilities = Arc::new(json!(params.capabilities));
        state.notices = Some(AbortOnDropHandle::new(notices));
    }

    /// The revision and capabilities of requests that do not carry their own.
    pub fn agreed(&self) -> (Revision, Arc<Value>) {
        let state = lock(&self.state);
        (state.revision, state.capabilities.clone())
    }

    /// Lets `request` reach the client. `log_level` is the one that the request itself names.
    pub fn attach(&self, request: &mut Request, peer: &Peer<RoleServer>, log_level: Option<&str>) {
        request.peer = Some(peer.clone());
        request.input_closed = Some(self.ending.clone());
        request.log_rank =
            if request.revision.is_modern() { log_level.and_then(log_rank) } else { lock(&self.state).log_rank };
    }

    pub(super) fn set_log_level(&self, level: &str) {
        lock(&self.state).log_rank = log_rank(level);
    }

    pub(super) fn subscribe(&self, uri: String) -> Result<(), ErrorData> {
        let mut subscriptions = lock(&self.subscriptions);
        if subscriptions.len() >= MAX_SUBSCRIPTIONS {
            return Err(ErrorData::invalid_request(
                format!("a session may have {MAX_SUBSCRIPTIONS} subscriptions"),
                None,
            ));
        }
        subscriptions.insert(uri);
        Ok(())
    }
}

/// A listener that fell behind is told that every list changed, since it cannot know which did.
pub(super) async fn next_changes(changes: &mut Receiver<Change>) -> Option<Vec<Change>> {
    match changes.recv().await {
        Ok(change) => Some(vec![change]),
        Err(RecvError::Lagged(_)) => {
            Some([EntryKind::Tool, EntryKind::Resource, EntryKind::Prompt].map(Change::List).into())
        }
        Err(RecvError::Closed) => None,
    }
}

pub(super) fn notification(change: Change) -> ServerNotification {
    match change {
        Change::List(EntryKind::Tool) => ToolListChangedNotification::default().into(),
        Change::List(EntryKind::Resource) => ResourceListChangedNotification::default().into(),
        Change::List(EntryKind::Prompt) => PromptListChangedNotification::default().into(),
        Change::Resource(uri) => ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into(),
        Change::Problem(text) => {
            CustomNotification::new("notifications/message", Some(json!({ "level": "error", "data": text }))).into()
        }
    }
}
