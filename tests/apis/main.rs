//! Tools that are HTTP requests, tried against APIs on loopback that record what they are sent.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod bodies;
mod credentials;
mod examples;
mod failures;
mod mixed;
mod package;
mod parameters;
mod replies;
