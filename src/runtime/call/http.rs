//! Runs a tool that is an HTTP request under its time limit, and makes a result of the reply.

use super::error::CallError;
use super::frame::CallFrame;
use super::reply::Output;
use super::results::{check_output, content_block, too_large};
use crate::executor::http::{Content, HttpError, HttpTool, Received, shorten_json, shorten_text};
use crate::model::manifest::{Common, FIELDS_ARGUMENT, Tool};
use crate::model::schema::Schema;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tokio::time::Instant;

const NOT_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');

pub(super) async fn run(
    frame: &CallFrame,
    tool: &Tool,
    http: &Result<HttpTool, String>,
    output_schema: Option<&Schema>,
    arguments: Value,
) -> Result<Output, CallError> {
    let entry = &tool.common;
    let http = http.as_ref().map_err(|why| unusable(entry, why))?;
    let Received { status, content, mut notes } = send(frame, tool, http, arguments).await?;
    let size_limit = frame.server.settings.limits.max_message_bytes;
    // A function needs all of the data, and has no context to fill.
    let is_for_function = frame.depth > 0;
    let max_bytes = if is_for_function { usize::MAX } else { http.max_bytes.min(size_limit) };
    // Each is masked before it is cut, or half of a secret could be left.
    let (whole, shortened) = match content {
        Content::Json(json) => {
            check_output(frame, entry, output_schema, &json)?;
            let json = frame.mask().json(json);
            let shortened = shorten_json(&json, max_bytes).map(|cut| (cut.text, cut.note));
            (json, shortened)
        }
        Content::Text(text) => {
            if output_schema.is_some() {
                check_output(frame, entry, output_schema, &json!(text).to_string())?;
            }
            let text = frame.mask().text(&text);
            let shortened = shorten_text(&text, max_bytes).map(|cut| (json!(cut.text).to_string(), cut.note));
            (json!(text).to_string(), shortened)
        }
        Content::Empty if is_for_function || output_schema.is_some() => {
            check_output(frame, entry, output_schema, "null")?;
            ("null".into(), None)
        }
        Content::Empty => (json!(status.to_string()).to_string(), None),
        Content::Bytes { media_type, .. } if output_schema.is_some() => {
            let name = &entry.name;
            return Err(CallError::unfit(format!("`{name}` has an outputSchema, but the API gave {media_type}")));
        }
        Content::Bytes { media_type, bytes } => {
            if bytes.len() / 3 * 4 > size_limit && (is_for_function || is_media(&media_type)) {
                return Err(too_large(entry, size_limit));
            }
            let first = content_block(frame, bytes_block(entry, &media_type, &bytes, max_bytes))?;
            let second = note(frame, &notes).map(|text| json!({ "type": "text", "text": text }));
            return Ok(Output::Content([first].into_iter().chain(second).collect()));
        }
    };
    // Clients refuse a result that breaks its schema, so a long one is better than such a cut.
    let json = match shortened.filter(|(json, _)| check_output(frame, entry, output_schema, json).is_ok()) {
        Some((json, what_was_cut)) => {
            let way = if http.offers_fields { format!(", or pick fields with `{FIELDS_ARGUMENT}`") } else { "".into() };
            notes.insert(0, format!("{what_was_cut} Ask for less at a time{way}."));
            json
        }
        None if whole.len() > size_limit => return Err(too_large(entry, size_limit)),
        None => whole,
    };
    Ok(Output::Json { json, has_schema: output_schema.is_some(), note: note(frame, &notes) })
}

async fn send(frame: &CallFrame, tool: &Tool, http: &HttpTool, arguments: Value) -> Result<Received, CallError> {
    let (entry, limit) = (&tool.common, tool.time_limit());
    let Value::Object(arguments) = arguments else { return Err(CallError::failed("the arguments must be an object")) };
    let call = http.call(arguments, &frame.server.hooks, limit.map(|limit| Instant::now() + limit));
    let outcome = match limit {
        Some(limit) => tokio::time::timeout(limit, call).await.map_err(|_| {
            let limit = humantime::format_duration(limit);
            CallError::TimedOut(format!("`{}` timed out after {limit} {}", entry.name, http.fate_on_timeout()))
        })?,
        None => call.await,
    };
    outcome.map_err(|error| match error {
        HttpError::Arguments(problem) => CallError::invalid_arguments(&entry.name, &[problem]),
        HttpError::Setup(why) => unusable(entry, &why),
        HttpError::Failed(why) => CallError::failed(why),
    })
}

fn unusable(entry: &Common, why: &str) -> CallError {
    CallError::unfit(format!("`{}` cannot be used: {why}", entry.name))
}

fn note(frame: &CallFrame, lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| frame.mask().text(&lines.join("\n")).into())
}

/// A model takes in images and audio as such, so their bytes do not fill its context.
fn is_media(media_type: &str) -> bool {
    media_type.starts_with("image/") || media_type.starts_with("audio/")
}

fn bytes_block(entry: &Common, media_type: &str, bytes: &[u8], max_bytes: usize) -> Value {
    if is_media(media_type) {
        let kind = media_type.split('/').next();
        json!({ "type": kind, "data": BASE64_STANDARD.encode(bytes), "mimeType": media_type })
    } else if bytes.len() <= max_bytes {
        let uri = format!("reply:{}", utf8_percent_encode(&entry.name, NOT_IN_NAMES));
        let resource = json!({ "uri": uri, "mimeType": media_type, "blob": BASE64_STANDARD.encode(bytes) });
        json!({ "type": "resource", "resource": resource })
    } else {
        let size = bytes.len();
        let text = format!(
            "The request succeeded. Its reply, {size} bytes of {media_type}, is left out: it is over the limit of \
             {max_bytes} bytes, which the tool's `reply.maxBytes` sets."
        );
        json!({ "type": "text", "text": text })
    }
}
