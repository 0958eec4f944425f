//! The steps that every call passes before its function runs.

use super::error::CallError;
use super::record::CallRecord;
use super::request::Request;
use crate::lock::lock;
use crate::model::manifest::Common;
use crate::state::server::ServerState;
use crate::worker::Failure;

/// While this lives, the request has its slot. A function that outlives the request keeps the slot for itself.
pub(super) struct Admitted<'a>(&'a Request);

impl<'a> Admitted<'a> {
    pub async fn wait(server: &ServerState, request: &'a Request) -> Self {
        if lock(&request.slot).is_none() {
            let slot = server.admission.admit(&request.caller.owner).await;
            *lock(&request.slot) = Some(slot);
        }
        Self(request)
    }
}

impl Drop for Admitted<'_> {
    fn drop(&mut self) {
        lock(&self.0.slot).take();
    }
}

/// Runs a client's call within the limit on calls in flight, and records it.
pub(super) async fn admitted<T>(
    server: &ServerState,
    request: &Request,
    entry: (&'static str, &str),
    call: impl Future<Output = Result<T, CallError>>,
) -> Result<T, CallError> {
    let _admitted = Admitted::wait(server, request).await;
    request.warn_if_stale(server);
    recorded(server, request, entry, call).await
}

/// Runs a call, with its log line and its metrics.
pub(super) async fn recorded<T>(
    server: &ServerState,
    request: &Request,
    (kind, name): (&'static str, &str),
    call: impl Future<Output = Result<T, CallError>>,
) -> Result<T, CallError> {
    let mut record = CallRecord::start(server, request, kind, name);
    let result = call.await;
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
    if entry.environment.is_empty() {
        return Ok(());
    }
    let unset: Vec<_> = server.catalog().environment.missing(&entry.environment).collect();
    if unset.is_empty() {
        return Ok(());
    }
    let (name, unset) = (&entry.name, unset.join(", "));
    Err(CallError::Failed(Failure::unfit(format!(
        "`{name}` needs these environment variables set for the server: {unset}; set them in the client's entry or \
         the shell, or in the package's .env while you develop it"
    ))))
}
