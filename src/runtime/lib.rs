//! The runtime behind `cargo mcp`: an MCP server around plain functions.
//!
//! With the `bridge` feature it is also a library for servers that register their tools in code. Their calls go
//! through the same pipeline as a package's: permissions, argument checks and defaults, required variables, the time
//! limit, the output check, and the masking of secrets in errors.
//!
//! ```no_run
//! # #[cfg(feature = "bridge")]
//! # async fn serve() -> std::io::Result<()> {
//! use mcp_tools_runtime::{Server, manifest::Tool};
//! use serde_json::{Value, json};
//!
//! let schema = json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] });
//! let server = Server::builder("greeter", "1.0.0")
//!     .tool(Tool::new("greet", "Greet someone by name", schema), async |args: Value, _context| {
//!         Ok::<_, String>(json!({ "greeted": args["name"] }))
//!     })
//!     .build()?;
//! server.serve_stdio().await
//! # }
//! ```
#![warn(missing_docs)]

pub mod worker;

#[cfg(feature = "bridge")]
pub use {
    builder::Builder,
    catalog::{Files, Functions, Package},
    context::{Caller, Context, ContextError, Elicited},
    executor::WorkerCommand,
    options::{HttpOptions, Limits, LogFormat, ServeOptions, Settings, Transport},
    server::{Hold, Server},
};

#[cfg(feature = "bridge")]
mod builder;
#[cfg(feature = "bridge")]
mod call;
#[cfg(feature = "bridge")]
mod catalog;
#[cfg(feature = "cli")]
pub mod client;
#[cfg(feature = "bridge")]
pub mod context;
#[cfg(feature = "bridge")]
pub mod environment;
#[cfg(feature = "bridge")]
pub mod executable;
#[cfg(feature = "bridge")]
mod executor;
#[cfg(feature = "bridge")]
mod handler;
#[cfg(feature = "bridge")]
mod http;
#[cfg(feature = "bridge")]
pub mod manifest;
#[cfg(feature = "bridge")]
mod options;
#[cfg(feature = "bridge")]
pub mod schema;
#[cfg(feature = "bridge")]
mod server;
#[cfg(feature = "bridge")]
pub mod stderr;
#[cfg(feature = "bridge")]
pub mod suggest;
#[cfg(feature = "bridge")]
mod telemetry;
#[cfg(feature = "bridge")]
mod transport;
#[cfg(feature = "bridge")]
pub mod uri_template;
