//! One log line and one count for each call. Neither holds arguments or results.

use super::request::Request;
use crate::model::settings::LogFormat;
use crate::state::server::ServerState;
use std::time::Instant;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

const TARGET: &str = "mcp_tools_runtime::call";

pub(crate) fn log_calls(format: LogFormat) {
    let lines = fmt::layer().with_writer(|| crate::support::stderr::Writer).with_target(false);
    let lines = match format {
        LogFormat::Off => return,
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    // rmcp's own events can quote payloads. Failing means that an embedder has a subscriber already.
    let _ = tracing_subscriber::registry()
        .with(lines.with_filter(Targets::new().with_target(TARGET, tracing::Level::INFO)))
        .try_init();
}

/// Records a call when dropped, so that a cancelled one counts too.
pub(crate) struct CallRecord<'a> {
    server: &'a ServerState,
    request: &'a Request,
    kind: &'static str,
    name: &'a str,
    start: Instant,
    pub outcome: &'static str,
}

impl<'a> CallRecord<'a> {
    pub fn start(server: &'a ServerState, request: &'a Request, kind: &'static str, name: &'a str) -> Self {
        if let Some(metrics) = server.metrics.get() {
            metrics.call_started();
        }
        Self { server, request, kind, name, start: Instant::now(), outcome: "cancelled" }
    }
}

impl Drop for CallRecord<'_> {
    fn drop(&mut self) {
        let Self { request, kind, name, outcome, .. } = *self;
        let elapsed = self.start.elapsed();
        let named = |wanted| (kind == wanted).then_some(name);
        tracing::info!(
            target: TARGET,
            caller = request.caller.name,
            tool = named("tool"),
            resource = named("resource"),
            prompt = named("prompt"),
            ms = elapsed.as_micros() as f64 / 1000.0,
            outcome,
            trace_id = request.trace_id(),
            "call"
        );
        if let Some(metrics) = self.server.metrics.get() {
            metrics.call_ended(kind, name, outcome, elapsed);
        }
    }
}
