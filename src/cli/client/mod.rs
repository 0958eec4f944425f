//! A small blocking MCP client. It keeps replies as plain JSON, so that the linter sees what was sent.

mod channel;
pub mod connect;
mod local_server;
mod session;

pub use session::{Client, Error, Listener};
