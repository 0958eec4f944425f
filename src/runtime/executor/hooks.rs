//! What running functions need from their server.

use crate::support::secrets::Secrets;
use crate::worker::scheduler::Job;
use serde_json::Value;
use std::sync::OnceLock;
use tokio::sync::mpsc::UnboundedSender;

pub(crate) struct Hooks {
    pub resource_changed: Box<dyn Fn(&str) + Send + Sync>,
    /// Masked in what a worker prints.
    pub secrets: Secrets,
    /// The most bytes that one result, error or use of the context may have.
    pub size_limit: usize,
    /// Where quick functions go, if the protocol's thread takes them.
    pub quick_jobs: OnceLock<UnboundedSender<Job>>,
}

impl Hooks {
    /// Acts on what a context can ask even after its call has ended, and returns whether this was such a request.
    pub(super) fn serves(&self, method: &str, params: &Value) -> bool {
        let changed = params["uri"].as_str().filter(|_| method == "resource_changed");
        if let Some(uri) = changed {
            (self.resource_changed)(uri);
        }
        method == "resource_changed"
    }
}
