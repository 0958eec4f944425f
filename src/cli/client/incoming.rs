//! What arrives from a server, and how its bytes are read.

use crate::util::{files, regex};
use serde_json::Value;
use std::io;

/// Far above what a server sends on purpose, and below what would exhaust the memory.
pub(super) const MAX_MESSAGE_BYTES: usize = 512 << 20;

pub(super) enum Incoming {
    Message(Value),
    /// The request with this id will get no reply. Without an id, none will.
    Failure(Option<u64>, io::Error),
}

pub(super) fn closed() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the server closed the connection without answering")
}

pub(super) fn too_large() -> io::Error {
    io::Error::other(format!("the server sent a message of more than {} MiB", MAX_MESSAGE_BYTES >> 20))
}

/// The messages in a line, an event or a body. Other text, such as a server's stray printing, has none.
pub(super) fn messages(bytes: &[u8]) -> io::Result<Vec<Value>> {
    let text = String::from_utf8_lossy(bytes);
    let text = files::without_bom(&text).trim();
    let mut messages = match serde_json::from_str(text).or_else(|_| serde_json::from_str(&with_whole_characters(text)))
    {
        Ok(Value::Array(batch)) => batch,
        Ok(message) => vec![message],
        // It may be the reply, which it is no use waiting for.
        Err(error) if text.starts_with('{') && text.contains("\"jsonrpc\"") => {
            return Err(io::Error::other(format!("the server sent a message that cannot be read: {error}")));
        }
        Err(_) => Vec::new(),
    };
    messages.retain(|message| message["method"].is_string() || is_reply(message));
    Ok(messages)
}

pub(super) fn is_reply(message: &Value) -> bool {
    let has_outcome = message.get("result").is_some() || message.get("error").is_some();
    has_outcome && message.get("method").is_none() && (message.get("id").is_some() || message["jsonrpc"] == "2.0")
}

/// Replaces each half of a surrogate pair that stands alone, as JavaScript writes one when it cuts a string.
fn with_whole_characters(json: &str) -> std::borrow::Cow<'_, str> {
    let escape = regex!(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.");
    escape.replace_all(json, |found: &::regex::Captures| match found.get(1) {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    })
}
