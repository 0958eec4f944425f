//! A small blocking MCP client. It keeps replies as plain JSON, so that the linter sees what was sent.

mod channel;
pub mod connect;
mod error;
mod events;
mod exchange;
mod handshake;
mod http;
mod incoming;
mod local_server;
mod pipes;
mod session;
mod tasks;

pub use error::Error;
pub use exchange::Listener;
pub use handshake::Options;
pub use session::Client;
