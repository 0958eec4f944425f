//! The bridge over stdio, tried against every way of running functions.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

#[macro_use]
mod runner;

mod arguments;
mod coercion_properties;
mod context;
mod embedding;
mod environment;
mod framing;
mod handshake;
mod http_path;
mod isolation;
mod javascript;
mod library;
mod lifetime;
mod load;
mod questions;
mod reloading;
mod results;
mod revisions;
mod schema_forms;
mod search;
mod secrets;
mod starting;
mod state;
mod survival;
