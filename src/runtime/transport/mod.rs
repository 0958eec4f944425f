//! Getting messages to and from clients.

mod connection;
mod framing;
pub(crate) mod http;
pub(crate) mod standard_streams;
pub(crate) mod stdio;
