//! The way back to a client while its request runs.

use crate::lock::lock;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::oneshot;

/// Where a transport takes messages for its client. Sending never waits, so a slow reader holds up no function.
pub(crate) trait Outlet: Send + Sync {
    fn send(&self, message: &Value);

    /// Whether so much is unread that progress and log messages should be dropped.
    fn is_behind(&self) -> bool;

    fn notify(&self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }
}

pub(crate) struct Peer {
    pub outlet: Arc<dyn Outlet>,
    /// Absent where the client has no way to send an answer.
    pub questions: Option<Arc<Questions>>,
}

type Answer = Result<Value, String>;

/// The requests that the server has sent to one client, which wait for their responses.
#[derive(Default)]
pub(crate) struct Questions(Mutex<Open>);

#[derive(Default)]
struct Open {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Answer>>,
    is_closed: bool,
}

/// Withdraws a question when nobody waits for it any more, so that the client can close its form.
struct Withdrawal<'a> {
    questions: &'a Questions,
    outlet: &'a dyn Outlet,
    id: u64,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let was_open = lock(&self.questions.0).waiting.remove(&self.id).is_some();
        if was_open {
            self.outlet.notify("notifications/cancelled", json!({ "requestId": self.id }));
        }
    }
}

impl Questions {
    /// Sends `question`, a method with its parameters, and waits for the result.
    pub async fn ask(&self, outlet: &dyn Outlet, question: &Value) -> Answer {
        const CLOSED: &str = "its input has ended";
        let (sender, answer) = oneshot::channel();
        let id = {
            let open = &mut *lock(&self.0);
            if open.is_closed {
                return Err(CLOSED.into());
            }
            open.last_id += 1;
            open.waiting.insert(open.last_id, sender);
            open.last_id
        };
        let _withdrawal = Withdrawal { questions: self, outlet, id };
        let mut request = json!({ "jsonrpc": "2.0", "id": id, "method": question["method"] });
        if let Some(params) = question.get("params") {
            request["params"] = params.clone();
        }
        outlet.send(&request);
        answer.await.unwrap_or_else(|_| Err(CLOSED.into()))
    }

    pub fn answer(&self, id: &Value, answer: Answer) {
        if let Some(waiting) = id.as_u64().and_then(|id| lock(&self.0).waiting.remove(&id)) {
            let _ = waiting.send(answer);
        }
    }

    pub fn any_open(&self) -> bool {
        !lock(&self.0).waiting.is_empty()
    }

    /// Fails the open questions and all later ones.
    pub fn close(&self) {
        *lock(&self.0) = Open { is_closed: true, ..Open::default() };
    }
}
