//! Small tools that know nothing of MCP.

pub mod loopback;
pub(crate) mod outbox;
pub mod stderr;
pub mod suggest;
