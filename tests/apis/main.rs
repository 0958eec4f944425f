//! Tools that are HTTP requests, tried against APIs on loopback that record what they are sent.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod bodies;
mod credentials;
mod document;
mod examples;
mod failures;
mod import_bent;
mod import_commands;
mod import_requests;
mod import_schemas;
mod import_security;
mod import_sync;
mod mixed;
mod package;
mod parameters;
mod replies;
