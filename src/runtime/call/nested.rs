//! One function calling another tool, as the same caller and with the same checks.
//!
//! When a later question makes a modern client call again, the outer function runs again from its start. The nested
//! calls that had finished are then answered from the request state, so that none of them runs twice.

use super::answers::{FinishedCall, digest};
use super::checks::recorded;
use super::error::CallError;
use super::frame::CallFrame;
use super::reply::Output;
use super::tools;
use crate::lock::lock;
use crate::model::manifest::Tool;
use crate::model::numbers::parse_exactly;
use serde_json::{Value, json};

const MAX_NESTING: usize = 8;

pub(super) async fn call(outer: &CallFrame, name: &str, arguments: Value) -> Result<Value, CallError> {
    let CallFrame { server, request, .. } = outer;
    if outer.depth == MAX_NESTING {
        return Err(CallError::failed(format!("tool calls are nested past the depth limit of {MAX_NESTING}")));
    }
    let tool = tools::find(server, request, name).map_err(CallError::failed)?;
    let arguments = if arguments.is_null() { json!({}) } else { arguments };
    let path = format!("{}{name}", outer.key_prefix);
    let digest: String = digest(&arguments)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    if let Some(outcome) = replay(outer, &tool.spec, &path, &digest) {
        return outcome.map_err(CallError::failed);
    }
    let _turn = outer.nested_turns.acquire().await;
    let frame = outer.nested(format!("{path}.{digest}."), &tool.spec.common);
    let outcome = match recorded(server, request, ("tool", name), tools::run(&frame, &tool, arguments)).await {
        Err(CallError::NeedsInput) => return Err(CallError::NeedsInput),
        Err(error) => Err(error.message(server)),
        Ok(Output::Json { json, .. }) => {
            parse_exactly(&json).map_err(|why| format!("the result of `{name}` cannot be passed on: {why}"))
        }
        Ok(Output::Content(blocks)) => Ok(blocks.into()),
        Ok(Output::Error { message, .. }) => Err(message),
    };
    let mut inputs = lock(&request.inputs);
    if inputs.binding.is_some() {
        inputs.finished.push(FinishedCall { path, digest, outcome: outcome.clone(), is_claimed: true });
    }
    outcome.map_err(CallError::failed)
}

/// What this call gave in an earlier run of the outer function, if it was made there.
fn replay(outer: &CallFrame, tool: &Tool, path: &str, digest: &str) -> Option<Result<Value, String>> {
    let mut inputs = lock(&outer.request.inputs);
    let mut earlier: Vec<_> = inputs.finished.iter_mut().filter(|call| !call.is_claimed && call.path == path).collect();
    if let Some(same) = earlier.iter_mut().find(|call| call.digest == digest) {
        same.is_claimed = true;
        return Some(same.outcome.clone());
    }
    // Arguments that differ from run to run, such as the time, must not make a payment twice.
    (!earlier.is_empty() && !tool.is_read_only()).then(|| {
        Err(format!(
            "`{}` has already run with other arguments, before the client was asked a question, and is not run \
             again; ask first, or give it the same arguments on every run",
            tool.common.name
        ))
    })
}
