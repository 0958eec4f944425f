//! Why a call has no result, and what its client is told.

use crate::state::server::ServerState;
use crate::worker::Failure;

/// Why a call has no result.
pub(crate) enum CallError {
    Denied(String),
    /// Its arguments or the environment are not as the manifest demands.
    Refused(String),
    Failed(Failure),
    TimedOut(String),
    /// The function asked the client something, and runs again when the client calls back with the answer.
    NeedsInput,
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl CallError {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(Failure::new(message))
    }

    pub fn invalid_arguments(entry: &str, problems: &[String]) -> Self {
        Self::Refused(format!("invalid arguments for `{entry}`:\n- {}", problems.join("\n- ")))
    }

    pub fn unfit(message: String) -> Self {
        Self::Failed(Failure::unfit(message))
    }

    /// Names a failure that is a fault of the package, as opposed to an error that the function meant to give.
    pub fn fault(&self) -> Option<&'static str> {
        match self {
            Self::Failed(failure) if failure.crashed => Some("crashed"),
            Self::Failed(failure) if failure.unfit => Some("unfit"),
            Self::TimedOut(_) => Some("timeout"),
            _ => None,
        }
    }

    /// What the client is told, with secrets masked.
    pub fn message(&self, server: &ServerState) -> String {
        match self {
            Self::Failed(Failure { message, stack: Some(stack), .. }) if server.settings.debug => {
                server.secrets.mask(&format!("{message}\n\n{stack}")).into()
            }
            Self::Denied(message)
            | Self::Refused(message)
            | Self::TimedOut(message)
            | Self::Failed(Failure { message, .. }) => server.secrets.mask(message).into(),
            Self::NeedsInput => "the client's input is needed".into(),
        }
    }
}
