//! What the HTTP routes share.

use super::auth::Auth;
use super::gate::Gate;
use super::response::Refusal;
use super::sessions::Sessions;
use crate::call::{resources, search};
use crate::model::caller::Identity;
use crate::model::manifest::Common;
use crate::protocol::message::Call;
use crate::protocol::methods::runs_function;
use crate::state::admission::Slot;
use crate::state::quota::Quota;
use crate::state::server::ServerState;
use axum::http::StatusCode;
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

pub(super) struct App {
    pub server: Arc<ServerState>,
    pub auth: Auth,
    pub gate: Gate,
    pub sessions: Sessions,
    pub is_stateless: bool,
    /// The bytes of large requests that are arriving or unanswered, and of large replies that have not been read yet.
    pub buffers: Arc<Quota>,
    /// Fires on SIGTERM.
    pub draining: CancellationToken,
    /// Fires once running calls have finished, and ends the streams that would otherwise stay open.
    pub ending: CancellationToken,
}

impl App {
    /// Refuses a call that lacks OAuth scopes, or for which there is no room. Other requests need no slot.
    pub fn admit(&self, caller: &Identity, call: &Call) -> Result<Option<Arc<Slot>>, Box<Refusal>> {
        if !runs_function(&call.method) {
            return Ok(None);
        }
        let busy = |why| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why);
        self.check_scopes(caller, call)?;
        if !self.buffers.has_room(&caller.owner, 1) {
            return Err(busy("too many of your large messages are unanswered or unread"));
        }
        let slot = self.server.admission.try_admit(&caller.owner);
        slot.map(Some).ok_or_else(|| busy("too many calls in flight (--max-calls)"))
    }

    fn check_scopes(&self, caller: &Identity, call: &Call) -> Result<(), Box<Refusal>> {
        if self.auth.oauth.is_none() {
            return Ok(());
        }
        let check = |entry: &Common| self.auth.check_scopes(caller, entry);
        let text = |key| call.params.text(key).unwrap_or_default();
        let checked = match call.method.as_str() {
            "tools/call" => {
                search::target(&self.server, text("name"), &call.params.arguments).map(|tool| check(&tool.spec.common))
            }
            "prompts/get" => self.server.catalog().prompts.get(text("name")).map(|prompt| check(&prompt.spec.common)),
            "resources/read" => {
                resources::find(&self.server, text("uri")).ok().map(|(found, _)| check(&found.spec.common))
            }
            _ => None,
        };
        checked.unwrap_or(Ok(()))
    }
}
