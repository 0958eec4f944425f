//! Masks content blocks, prompt messages, resource contents and questions, and leaves them as MCP defines them.

use crate::support::secrets::Mask;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::borrow::Cow;

/// Their text is MCP's own vocabulary, or names a key. A short password such as `user` must not change it.
const VOCABULARY: [&str; 8] = ["type", "role", "mimeType", "audience", "method", "mode", "format", "required"];
/// They hold any JSON, so their keys and numbers are masked as well.
const FREE_FORM: [&str; 4] = ["_meta", "metadata", "input", "structuredContent"];

pub(super) fn mask_message(mask: Mask, value: &mut Value) {
    if mask.hides_nothing() {
        return;
    }
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask.text(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_message(mask, item)),
        Value::Object(members) => {
            for (key, member) in members {
                match key.as_str() {
                    key if VOCABULARY.contains(&key) && !member.is_object() => {}
                    key if FREE_FORM.contains(&key) => mask.value(member),
                    "data" | "blob" => mask_base64(mask, member),
                    _ => mask_message(mask, member),
                }
            }
        }
        _ => {}
    }
}

/// Masks the bytes, because a mask in the base64 itself could not be decoded.
fn mask_base64(mask: Mask, value: &mut Value) {
    let Some(bytes) = decoded(value) else { return mask_message(mask, value) };
    if let Some(masked) = mask.pieces(&[bytes]) {
        *value = BASE64_STANDARD.encode(masked.concat()).into();
    }
}

fn decoded(value: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.as_str()?).ok()
}

/// Masks the parts of a resource. A function that emits it in chunks can cut a secret in two.
pub(super) fn mask_parts(mask: Mask, parts: &mut [Value]) {
    parts.iter_mut().for_each(|part| mask_message(mask, part));
    if parts.len() < 2 || mask.hides_nothing() {
        return;
    }
    let contents = |part: &Value| part["text"].as_str().map(Vec::from).or_else(|| decoded(&part["blob"]));
    let pieces: Vec<_> = parts.iter().map(|part| contents(part).unwrap_or_default()).collect();
    for (part, masked) in parts.iter_mut().zip(mask.pieces(&pieces).unwrap_or_default()) {
        if part["text"].is_string() {
            part["text"] = String::from_utf8_lossy(&masked).into();
        } else if !masked.is_empty() {
            part["blob"] = BASE64_STANDARD.encode(masked).into();
        }
    }
}
