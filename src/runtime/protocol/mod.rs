//! MCP's messages and methods, whichever transport carries them. Every request takes this one path.

mod changes;
mod lists;
pub(crate) mod message;
pub(crate) mod methods;
pub(crate) mod session;
