//! One log line and one count for each call. Neither holds arguments or results.

use super::request::Request;
use crate::model::settings::LogFormat;
use crate::state::server::ServerState;
use crate::support::stderr;
use serde_json::json;
use std::time::{Duration, Instant, SystemTime};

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

    fn log(&self, format: LogFormat, elapsed: Duration) {
        let Self { request, kind, name, outcome, .. } = *self;
        let (time, caller) = (humantime::format_rfc3339_micros(SystemTime::now()), &request.caller.name);
        let (micros, trace_id) = (elapsed.as_micros() as u64, request.trace_id());
        if format == LogFormat::Json {
            return stderr::line(json!({
                "timestamp": time.to_string(), "level": "INFO", "message": "call", "caller": caller, kind: name,
                "ms": micros as f64 / 1000.0, "outcome": outcome, "trace_id": trace_id,
            }));
        }
        stderr::write(&format!(
            "{time}  INFO call caller={caller:?} {kind}={name:?} ms={}.{:03} outcome=\"{outcome}\" \
             trace_id=\"{trace_id}\"\n",
            micros / 1000,
            micros % 1000,
        ));
    }
}

impl Drop for CallRecord<'_> {
    fn drop(&mut self) {
        let elapsed = self.start.elapsed();
        if let Some(&format) = self.server.log_format.get().filter(|&&format| format != LogFormat::Off) {
            self.log(format, elapsed);
        }
        if let Some(metrics) = self.server.metrics.get() {
            metrics.call_ended(self.kind, self.name, self.outcome, elapsed);
        }
    }
}
