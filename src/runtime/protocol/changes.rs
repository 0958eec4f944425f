//! Tells a client of changed lists and resources.

use crate::call::peer::Outlet;
use crate::state::catalog::EntryKind;
use crate::state::server::Change;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::sync::broadcast::{Receiver, error::RecvError};

/// Sends each change that `as_wanted` gives back, for as long as the server lives. A changed resource is given back
/// with its URI as the client wrote it. `meta` goes into every notification.
pub(super) async fn pass_on(
    changes: &mut Receiver<Change>,
    outlet: &dyn Outlet,
    meta: Option<&Value>,
    as_wanted: impl Fn(Change) -> Option<Change>,
) {
    loop {
        while outlet.is_behind() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let changes = match changes.recv().await {
            Ok(change) => vec![change],
            // A listener that fell behind is told that every list changed, since it cannot know which did.
            Err(RecvError::Lagged(_)) => {
                [EntryKind::Tool, EntryKind::Resource, EntryKind::Prompt].map(Change::List).into()
            }
            Err(RecvError::Closed) => return,
        };
        for change in changes.into_iter().filter_map(&as_wanted) {
            let (method, mut params) = match change {
                Change::List(EntryKind::Tool) => ("notifications/tools/list_changed", json!({})),
                Change::List(EntryKind::Resource) => ("notifications/resources/list_changed", json!({})),
                Change::List(EntryKind::Prompt) => ("notifications/prompts/list_changed", json!({})),
                Change::Resource(uri) => ("notifications/resources/updated", json!({ "uri": uri })),
                Change::Problem(text) => ("notifications/message", json!({ "level": "error", "data": text })),
            };
            if let Some(meta) = meta {
                params["_meta"] = meta.clone();
            }
            outlet.notify(method, params);
        }
    }
}
