//! Why a request has no result.

pub(crate) enum HttpError {
    /// The call's arguments cannot be sent. Nothing was.
    Arguments(String),
    /// The manifest or the server's variables are at fault.
    Setup(String),
    /// The API could not be reached, or refused the request.
    Failed(String),
}

impl HttpError {
    pub(super) fn argument(name: &str, why: impl std::fmt::Display) -> Self {
        Self::Arguments(format!("{name:.200}: {why}"))
    }
}
