//! One log line and one count for each call. Neither holds arguments or results.

use crate::call::Request;
use crate::model::settings::LogFormat;
use crate::state::server::Server;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::Registry;
use std::borrow::Cow;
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

type Labels<const N: usize> = [(&'static str, Cow<'static, str>); N];

pub(crate) struct Metrics {
    registry: Registry,
    calls: Family<Labels<3>, Counter>,
    seconds: Family<Labels<2>, Histogram, fn() -> Histogram>,
    in_flight: Gauge,
    pub refusals: Family<Labels<1>, Counter>,
    pub sessions: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new([0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0]);
        let (calls, refusals, in_flight, sessions) = Default::default();
        let seconds = Family::new_with_constructor(histogram);
        let mut metrics =
            Self { registry: Registry::with_prefix("mcp"), calls, seconds, in_flight, refusals, sessions };
        let registry = &mut metrics.registry;
        registry.register("calls", "Calls by kind, name and outcome", metrics.calls.clone());
        registry.register("call_duration_seconds", "How long calls took", metrics.seconds.clone());
        registry.register("calls_in_flight", "Calls running now", metrics.in_flight.clone());
        registry.register("http_refusals", "Requests refused, by status", metrics.refusals.clone());
        registry.register("sessions", "Open sessions and listening streams", metrics.sessions.clone());
        metrics
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}

/// Records a call when dropped, so that a cancelled one counts too.
pub(crate) struct CallRecord<'a> {
    server: &'a Server,
    request: &'a Request,
    kind: &'static str,
    name: &'a str,
    start: Instant,
    pub outcome: &'static str,
}

impl<'a> CallRecord<'a> {
    pub fn start(server: &'a Server, request: &'a Request, kind: &'static str, name: &'a str) -> Self {
        server.metrics.get().map(|metrics| metrics.in_flight.inc());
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
            let labels = [("kind", kind.into()), ("name", name.to_owned().into())];
            metrics.in_flight.dec();
            metrics.seconds.get_or_create(&labels).observe(elapsed.as_secs_f64());
            let [kind, name] = labels;
            metrics.calls.get_or_create(&[kind, name, ("outcome", outcome.into())]).inc();
        }
    }
}
