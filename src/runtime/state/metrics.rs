//! The counts that `/metrics` shows.

use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::Registry;
use std::borrow::Cow;
use std::time::Duration;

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
        let mut metrics = Self {
            registry: Registry::with_prefix("mcp"),
            calls: Family::default(),
            seconds: Family::new_with_constructor(histogram),
            in_flight: Gauge::default(),
            refusals: Family::default(),
            sessions: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("calls", "Calls by kind, name and outcome", metrics.calls.clone());
        registry.register("call_duration_seconds", "How long calls took", metrics.seconds.clone());
        registry.register("calls_in_flight", "Calls running now", metrics.in_flight.clone());
        registry.register("http_refusals", "Requests refused, by status", metrics.refusals.clone());
        registry.register("sessions", "Open sessions and listening streams", metrics.sessions.clone());
        metrics
    }

    pub fn call_started(&self) {
        self.in_flight.inc();
    }

    pub fn call_ended(&self, kind: &'static str, name: &str, outcome: &'static str, elapsed: Duration) {
        let labels = [("kind", kind.into()), ("name", name.to_owned().into())];
        self.in_flight.dec();
        self.seconds.get_or_create(&labels).observe(elapsed.as_secs_f64());
        let [kind, name] = labels;
        self.calls.get_or_create(&[kind, name, ("outcome", outcome.into())]).inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
