//! One call, on every transport and executor:
//! permissions, arguments, required environment, the function under its time limit, the output check, the reply.

mod context;
pub(crate) mod input;
pub(crate) mod prompts;
mod request;
pub(crate) mod resources;
mod run;
pub(crate) mod tasks;
pub(crate) mod tools;

pub(crate) use request::{Identity, Request, Revision, log_rank};

use crate::model::environment::{self, mask};
use crate::model::manifest::Common;
use crate::state::metrics::CallRecord;
use crate::state::server::Server;
use crate::worker::Failure;
use rmcp::ErrorData;
use rmcp::model::InputRequiredResult;

/// Why a call has no result.
pub(crate) enum Stop {
    Denied(String),
    /// Its arguments or the environment are not as the manifest demands.
    Refused(String),
    Failed(Failure),
    TimedOut(String),
    /// The function asked the client something, and runs again when the client calls back with the answer.
    NeedsInput,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Stop {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(Failure::new(message))
    }

    /// What the client is told, with secrets masked.
    pub fn message(&self, server: &Server) -> String {
        match self {
            Self::Failed(Failure { message, stack: Some(stack), .. }) if server.settings.debug => {
                mask(&format!("{message}\n\n{stack}")).into()
            }
            Self::Denied(message)
            | Self::Refused(message)
            | Self::TimedOut(message)
            | Self::Failed(Failure { message, .. }) => mask(message).into(),
            Self::NeedsInput => "the client's input is needed".into(),
        }
    }

    /// The protocol's own way to say this, for the two cases in which it has one.
    fn as_protocol(&self, server: &Server, request: &Request) -> Option<Result<InputRequiredResult, ErrorData>> {
        match self {
            Self::NeedsInput => Some(input::required(server, request)),
            Self::Failed(_) => input::missing_capability(request).map(Err),
            _ => None,
        }
    }

    /// For resources and prompts, which have no `isError`.
    pub fn into_reply(self, server: &Server, request: &Request) -> Result<InputRequiredResult, ErrorData> {
        self.as_protocol(server, request).unwrap_or_else(|| match self {
            Self::Denied(_) | Self::Refused(_) => Err(ErrorData::invalid_params(self.message(server), None)),
            _ => Err(ErrorData::internal_error(self.message(server), None)),
        })
    }
}

/// Runs a client's call within the limit on calls in flight, and records it.
async fn admitted<T>(
    server: &Server,
    request: &Request,
    (kind, name): (&'static str, &str),
    call: impl AsyncFnOnce() -> Result<T, Stop>,
) -> Result<T, Stop> {
    let _permit = server.call_permits.acquire().await;
    let mut record = CallRecord::start(server, request, kind, name);
    request.warn_if_stale(server).await;
    let result = call().await;
    record.outcome = match &result {
        Ok(_) => "ok",
        Err(Stop::Denied(_)) => "denied",
        Err(Stop::Refused(_)) => "refused",
        Err(Stop::Failed(failure)) if failure.crashed => "crashed",
        Err(Stop::Failed(_)) => "error",
        Err(Stop::TimedOut(_)) => "timeout",
        Err(Stop::NeedsInput) => "input_required",
    };
    result
}

fn check_permissions(request: &Request, entry: &Common) -> Result<(), Stop> {
    let missing = request.caller.lacks(entry);
    if missing.is_empty() {
        return Ok(());
    }
    Err(Stop::Denied(format!(
        "permission denied: `{}` needs {}; it is granted by `--grant`, or over HTTP by the token",
        entry.name,
        missing.join(", ")
    )))
}

fn check_environment(entry: &Common) -> Result<(), Stop> {
    let unset = entry
        .environment
        .iter()
        .filter(|variable| variable.required && environment::value_of(&variable.name).is_none());
    let unset: Vec<_> = unset.map(|variable| variable.name.as_str()).collect();
    if unset.is_empty() {
        return Ok(());
    }
    let (name, unset) = (&entry.name, unset.join(", "));
    Err(Stop::Failed(Failure::new(format!("`{name}` needs these environment variables set for the server: {unset}"))))
}

/// 128 unguessable bits as hex.
pub(crate) fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    format!("{:032x}", u128::from_ne_bytes(bytes))
}
