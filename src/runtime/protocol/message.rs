//! Reads any message, or words the error reply for one that cannot be read.

use crate::model::settings::Limits;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;

pub(crate) fn error_reply(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

pub(crate) fn too_large(start: &[u8], limits: &Limits) -> Value {
    let message = format!("the message is over the limit of {} bytes (--max-message-bytes)", limits.max_message_bytes);
    error_reply(&find_id(start), INVALID_REQUEST, &message)
}

pub(crate) fn check_depth(bytes: &[u8], limits: &Limits) -> Result<(), Value> {
    let limit = usize::from(limits.max_depth);
    if memchr::memchr2_iter(b'[', b'{', bytes).nth(limit - 1).is_none() {
        return Ok(());
    }
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for &byte in bytes {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == limit {
            let message = format!("the message is nested {limit} levels deep or more (--max-depth)");
            return Err(error_reply(&find_id(bytes), INVALID_REQUEST, &message));
        }
    }
    Ok(())
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Value, Value> {
    serde_json::from_slice(bytes).map_err(|error| {
        // Half a surrogate pair, or `1e999`, is well-formed but has no value. Its sender waits for a reply by id.
        let is_well_formed = str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
        let id = if is_well_formed { find_id(bytes) } else { Value::Null };
        error_reply(&id, PARSE_ERROR, &format!("the message cannot be read as JSON: {error}"))
    })
}

/// Removes `"arguments": null`, which clients send and rmcp refuses. Returns whether it was there.
pub(crate) fn drop_null_arguments(message: &mut Value) -> bool {
    let params = message.get_mut("params").and_then(Value::as_object_mut);
    params.is_some_and(|params| {
        params.get("arguments") == Some(&Value::Null) && params.shift_remove("arguments").is_some()
    })
}

/// The id of a message that is refused unread, so that its sender need not wait for a time-out.
fn find_id(bytes: &[u8]) -> Value {
    struct Finder<'a>(&'a mut Value);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a message")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(key) = members.next_key::<&str>()? {
                if key == "id" {
                    *self.0 = json!(members.next_value::<rmcp::model::RequestId>()?);
                    break;
                }
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = Value::Null;
    // It always fails, since it stops early.
    let _ = serde_json::Deserializer::from_slice(bytes).deserialize_map(Finder(&mut id));
    id
}
