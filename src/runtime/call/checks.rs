//! The steps that every call passes before its function runs.

use super::error::CallError;
use super::record::CallRecord;
use super::request::Request;
use crate::model::manifest::Common;
use crate::state::server::ServerState;
use crate::worker::Failure;

/// Runs a client's call within the limit on calls in flight, and records it.
pub(super) async fn admitted<T>(
    server: &ServerState,
    request: &Request,
    (kind, name): (&'static str, &str),
    call: impl AsyncFnOnce() -> Result<T, CallError>,
) -> Result<T, CallError> {
    let _permit = server.call_permits.acquire().await;
    let mut record = CallRecord::start(server, request, kind, name);
    request.warn_if_stale(server).await;
    let result = call().await;
    record.outcome = match &result {
        Ok(_) => "ok",
        Err(CallError::Denied(_)) => "denied",
        Err(CallError::Refused(_)) => "refused",
        Err(CallError::Failed(failure)) if failure.crashed => "crashed",
        Err(CallError::Failed(_)) => "error",
        Err(CallError::TimedOut(_)) => "timeout",
        Err(CallError::NeedsInput) => "input_required",
    };
    result
}

pub(super) fn check_permissions(request: &Request, entry: &Common) -> Result<(), CallError> {
    let missing = request.caller.lacks(entry);
    if missing.is_empty() {
        return Ok(());
    }
    Err(CallError::Denied(format!(
        "permission denied: `{}` needs {}; it is granted by `--grant`, or over HTTP by the token",
        entry.name,
        missing.join(", ")
    )))
}

pub(super) fn check_environment(server: &ServerState, entry: &Common) -> Result<(), CallError> {
    let unset =
        entry.environment.iter().filter(|variable| variable.required && server.variable(&variable.name).is_none());
    let unset: Vec<_> = unset.map(|variable| variable.name.as_str()).collect();
    if unset.is_empty() {
        return Ok(());
    }
    let (name, unset) = (&entry.name, unset.join(", "));
    Err(CallError::Failed(Failure::new(format!(
        "`{name}` needs these environment variables set for the server: {unset}"
    ))))
}
