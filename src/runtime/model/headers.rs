//! The HTTP headers in which a modern request repeats parts of its body, so that proxies need not read it.

use super::schema::escape_pointer;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::borrow::Cow;

/// The key of `params` whose value the `Mcp-Name` header repeats for `method`.
pub fn name_key(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" | "resources/subscribe" | "resources/unsubscribe" => Some("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => Some("taskId"),
        _ => None,
    }
}

/// An argument that `x-mcp-header` marks.
pub struct HeaderArgument {
    /// The header's whole name, such as `Mcp-Param-Region`.
    pub header: String,
    pointer: String,
}

impl HeaderArgument {
    /// Those of a tool's input schema. Only `properties` may lead to one.
    pub fn all_of(input_schema: &Value) -> Vec<Self> {
        let mut found = Vec::new();
        for (key, property) in input_schema["properties"].as_object().into_iter().flatten() {
            let own = property["x-mcp-header"].as_str().filter(|name| !name.is_empty());
            let own = own.map(|name| Self { header: format!("Mcp-Param-{name}"), pointer: String::new() });
            let inside = own.into_iter().chain(Self::all_of(property));
            found.extend(inside.map(|it| Self { pointer: format!("/{}{}", escape_pointer(key), it.pointer), ..it }));
        }
        found
    }

    /// What its header must say for a call with these arguments, or `None` if there must be no such header.
    pub fn text_in(&self, arguments: &Value) -> Option<String> {
        match arguments.pointer(&self.pointer)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) if number.is_f64() => number.as_f64().map(|float| float.to_string()),
            value @ (Value::Bool(_) | Value::Number(_)) => Some(value.to_string()),
            _ => None,
        }
    }
}

fn encoded_part(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

/// `text` as a header's value.
pub fn encode(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic()) && encoded_part(text).is_none();
    if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)).into() }
}

pub(crate) fn decode(value: &str) -> Option<Cow<'_, str>> {
    let Some(encoded) = encoded_part(value) else { return Some(value.into()) };
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Into::into)
}
