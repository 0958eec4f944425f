//! Why a request has no result.

use crate::util::error;
use serde_json::Value;
use std::io;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
pub(super) const MISSING_CAPABILITY: i64 = -32021;
pub(super) const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Debug)]
pub enum Error {
    /// The server answered with a JSON-RPC error: its code and message.
    Refused(i64, String),
    /// The server could not be reached, or went away.
    Io(io::Error),
}

impl Error {
    pub(super) fn refusal(error: &Value) -> Self {
        let message = error["message"].as_str().map_or_else(|| error.to_string(), Into::into);
        Self::Refused(error["code"].as_i64().unwrap_or(0), message)
    }

    pub(super) fn other(why: String) -> Self {
        Self::Io(io::Error::other(why))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(_, message) => Self::package(message),
            Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => Self::package(error),
            Error::Io(error) if error.to_string().contains("connect error") => {
                Self::environment(format!("cannot talk to the server: {error}"))
                    .help("check that it is running with `--transport http`, and the host and port in --server")
            }
            Error::Io(error) => Self::environment(format!("cannot talk to the server: {error}")),
        }
    }
}
