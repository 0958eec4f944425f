//! What running functions need from their server.

use crate::support::secrets::Secrets;
use crate::worker::channel::Event;
use crate::worker::scheduler::Job;
use std::sync::OnceLock;
use tokio::sync::mpsc::UnboundedSender;

pub(crate) struct Hooks {
    pub resource_changed: Box<dyn Fn(&str) + Send + Sync>,
    /// Masked in what a worker prints.
    pub secrets: Secrets,
    /// Where quick functions go, if the protocol's thread takes them.
    pub quick_jobs: OnceLock<UnboundedSender<Job>>,
}

impl Hooks {
    /// Passes an event to its call. A context that outlives its call can still announce a changed resource.
    pub(super) fn deliver(&self, call: Option<&UnboundedSender<Event>>, event: Event) {
        match (&event, call) {
            (Event::Ask { method, params, .. }, _) if method == "resource_changed" => {
                if let Some(uri) = params["uri"].as_str() {
                    (self.resource_changed)(uri);
                }
            }
            (_, Some(call)) => {
                let _ = call.send(event);
            }
            (_, None) => {}
        }
    }
}
