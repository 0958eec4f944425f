//! MCP's messages and methods, whichever transport carries them.

pub(crate) mod handler;
pub(crate) mod message;
pub(crate) mod plain_call;
