//! The checks on a result, whether a function or an API gave it.

use super::error::CallError;
use super::frame::CallFrame;
use super::masking::mask_message;
use crate::model::manifest::Common;
use crate::model::revision::Revision;
use crate::model::schema::Schema;
use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) fn check_output(
    frame: &CallFrame,
    entry: &Common,
    schema: Option<&Schema>,
    json: &str,
) -> Result<(), CallError> {
    let Some(schema) = schema else { return Ok(()) };
    let value = serde_json::from_str(json)
        .map_err(|error| CallError::unfit(format!("the result cannot be sent as JSON: {error}")))?;
    let problems = schema.problems_masking(&value, &|text| frame.server.secrets.mask(text));
    if problems.is_empty() {
        return Ok(());
    }
    let (name, problems) = (&entry.name, problems.join("\n- "));
    Err(CallError::unfit(format!("the result of `{name}` does not match its outputSchema:\n- {problems}")))
}

/// Checks and masks a block, and puts text in the place of a kind that the client's revision lacks.
pub(super) fn content_block(frame: &CallFrame, mut block: Value) -> Result<Value, CallError> {
    ContentBlock::deserialize(&block).map_err(|error| {
        CallError::unfit(format!("with `returns: content`, the result must be MCP content blocks: {error}"))
    })?;
    mask_message(frame.mask(), &mut block);
    let revision = frame.request.revision;
    let text = |key: &str| block[key].as_str().unwrap_or_default();
    let stand_in = match text("type") {
        "audio" if revision < Revision::V2025_03_26 => {
            format!("[{} audio, which this client cannot receive]", text("mimeType"))
        }
        "resource_link" if revision < Revision::V2025_06_18 => format!("{}: {}", text("name"), text("uri")),
        _ => return Ok(block),
    };
    Ok(json!({ "type": "text", "text": stand_in }))
}

pub(super) fn too_large(entry: &Common, limit: usize) -> CallError {
    CallError::failed(format!(
        "the result of `{}` is over the limit of {limit} bytes; ask for less, or raise --max-message-bytes",
        entry.name
    ))
}
