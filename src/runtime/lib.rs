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

mod lock;
pub mod worker;

#[cfg(feature = "bridge")]
mod api;
#[cfg(feature = "bridge")]
mod call;
#[cfg(feature = "bridge")]
mod executor;
#[cfg(feature = "bridge")]
mod model;
#[cfg(feature = "bridge")]
mod protocol;
#[cfg(feature = "bridge")]
mod state;
#[cfg(feature = "bridge")]
mod support;
#[cfg(feature = "bridge")]
mod transport;

#[cfg(feature = "bridge")]
pub use {
    api::builder::Builder,
    api::context::{self, Caller, Context, ContextError, Elicited},
    api::executable,
    api::server::{Hold, Server},
    api::shipped,
    executor::WorkerCommand,
    model::choice::ToolChoice,
    model::numbers::parse_exactly,
    model::revision::Revision,
    model::settings::{HttpOptions, Limits, LogFormat, ServeOptions, Settings, Transport},
    model::{environment, headers, manifest, schema, uri_template},
    state::package::{Files, Functions, Package},
    support::secrets::Secrets,
    support::{loopback, outgoing, stderr, suggest},
};
