//! Serving over HTTP, and the official clients and conformance suite.

#[path = "../support/mod.rs"]
mod support;

mod client;
mod conformance;
#[cfg(unix)]
mod drain;
mod fairness;
mod interop;
mod issuer;
mod limits;
#[cfg(target_os = "linux")]
mod load;
mod mixed;
mod oauth;
mod other_servers;
mod outgoing;
mod protocol;
mod refusals;
#[cfg(unix)]
mod replicas;
mod search;
mod server;
mod sessions;
mod shop;
mod startup;
#[cfg(unix)]
mod state;
mod telemetry;
mod true_results;
