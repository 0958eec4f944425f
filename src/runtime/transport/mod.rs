//! Getting messages to and from a client whose connection is a stream.

pub(crate) mod connection;
mod framing;
pub(crate) mod message;
pub(crate) mod outbox;
pub(crate) mod plain_call;
pub(crate) mod stdio;

pub(crate) use framing::Framing;
