//! Getting messages to and from clients.

mod connection;
mod framing;
pub(crate) mod http;
#[cfg(test)]
mod parser_properties;
pub(crate) mod signals;
pub(crate) mod standard_streams;
pub(crate) mod stdio;
