//! Serving over HTTP, and the official clients and conformance suite.

#[path = "../support/mod.rs"]
mod support;

mod client;
mod conformance;
#[cfg(unix)]
mod drain;
mod interop;
mod issuer;
mod limits;
#[cfg(target_os = "linux")]
mod load;
mod oauth;
mod protocol;
mod refusals;
#[cfg(unix)]
mod replicas;
mod server;
mod startup;
mod telemetry;
