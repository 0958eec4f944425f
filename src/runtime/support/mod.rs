//! Small tools that know nothing of MCP.

pub mod loopback;
pub(crate) mod outbox;
pub mod outgoing;
pub(crate) mod secrets;
pub mod stderr;
pub mod suggest;

use std::io;

/// 128 unguessable bits as hex.
pub(crate) fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}

/// The error for a flag, variable or registration that is wrong.
pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}
