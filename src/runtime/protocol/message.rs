//! Reads a JSON-RPC message in one pass, or words the error reply for one that cannot be read.

use crate::model::numbers::{check_integers, has_huge_float};
use crate::model::settings::Limits;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;

pub(crate) fn error_reply(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

pub(crate) fn too_large(start: &[u8], limits: &Limits) -> Value {
    let message = format!("the message is over the limit of {} bytes (--max-message-bytes)", limits.max_message_bytes);
    error_reply(&find_id(start), INVALID_REQUEST, &message)
}

pub(crate) fn check_depth(bytes: &[u8], limits: &Limits) -> Result<(), Value> {
    let limit = usize::from(limits.max_depth.max(1));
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

pub(crate) enum Message {
    Request(Box<Call>),
    Notification {
        method: String,
        params: Box<Params>,
    },
    /// The client's answer to a request of the server.
    Response {
        id: Value,
        result: Result<Value, String>,
    },
}

/// A request, as it was sent.
pub(crate) struct Call {
    pub id: RequestId,
    pub method: String,
    pub params: Params,
    /// Why the parameters cannot be used, if they hold an integer that parsing has rounded.
    pub inexact: Option<String>,
}

/// The keys of a tool call have fields, which saves building a map for them.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(crate) struct Params {
    pub name: Value,
    pub arguments: Value,
    #[serde(rename = "_meta", deserialize_with = "or_default")]
    pub meta: Meta,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Deserialize, Default)]
pub(crate) struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    pub capabilities: Option<Value>,
    #[serde(rename = "io.modelcontextprotocol/logLevel")]
    pub log_level: Option<String>,
    #[serde(rename = "progressToken")]
    pub progress_token: Option<Value>,
    /// Any value, since a faulty trace must not fail its call.
    pub traceparent: Option<Value>,
}

impl Params {
    pub fn text(&self, key: &str) -> Option<&str> {
        if key == "name" { self.name.as_str() } else { self.others.get(key)?.as_str() }
    }

    pub fn take(&mut self, key: &str) -> Value {
        match key {
            "name" => self.name.take(),
            "arguments" => self.arguments.take(),
            _ => self.others.swap_remove(key).unwrap_or_default(),
        }
    }
}

#[derive(Deserialize)]
struct Envelope {
    jsonrpc: JsonRpc,
    /// `Some(Null)` is a wrong id, and `None` a notification.
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    params: Params,
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
    error: Option<Value>,
}

#[derive(Deserialize)]
enum JsonRpc {
    #[serde(rename = "2.0")]
    V2,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

/// The messages of a JSON-RPC batch, if `bytes` is one.
pub(crate) fn split_batch(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    bytes.trim_ascii_start().strip_prefix(b"[")?;
    let messages: Vec<&RawValue> = serde_json::from_slice(bytes).ok()?;
    Some(messages.into_iter().map(|message| message.get().as_bytes()).collect())
}

/// Reads one message, or gives the reply that refuses it. `None` is a faulty notification, which gets no reply.
pub(crate) fn parse(bytes: &[u8]) -> Result<Message, Option<Value>> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.trim_ascii_start().starts_with('{'));
    let parsed = text.and_then(|text| Some((text, serde_json::from_str::<Envelope>(text).ok()?)));
    let Some((text, Envelope { jsonrpc: JsonRpc::V2, id, method, params, result, error })) = parsed else {
        return Err(refusal(bytes));
    };
    let may_be_rounded = params.others.values().chain([&params.arguments]).chain(&result).any(has_huge_float);
    let inexact = may_be_rounded.then(|| check_integers(text).err()).flatten();
    match (id, method, result, error) {
        (None, Some(method), ..) => Ok(Message::Notification { method, params: Box::new(params) }),
        (Some(id), Some(method), ..) => {
            let id = RequestId::deserialize(id).map_err(|_| refusal(bytes))?;
            Ok(Message::Request(Box::new(Call { id, method, params, inexact })))
        }
        (id, None, Some(result), _) => Ok(Message::Response { id: id.into(), result: inexact.map_or(Ok(result), Err) }),
        (id, None, _, Some(error)) => {
            let why = error["message"].as_str().unwrap_or("it sent an error");
            Ok(Message::Response { id: id.into(), result: Err(why.into()) })
        }
        _ => Err(refusal(bytes)),
    }
}

fn refusal(bytes: &[u8]) -> Option<Value> {
    match serde_json::from_slice::<Value>(bytes) {
        Ok(message) if message["method"].is_string() && message.get("id").is_none() => None,
        Ok(_) => {
            let why = "a request needs `\"jsonrpc\": \"2.0\"`, a string or integer `id`, a `method`, and objects as `params` and `_meta`";
            Some(error_reply(&find_id(bytes), INVALID_REQUEST, why))
        }
        Err(error) => {
            // Half a surrogate pair, or `1e999`, is well-formed but has no value. Its sender waits for a reply by id.
            let is_well_formed =
                str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
            let id = if is_well_formed { find_id(bytes) } else { Value::Null };
            Some(error_reply(&id, PARSE_ERROR, &format!("the message cannot be read as JSON: {error}")))
        }
    }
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
                    *self.0 = json!(members.next_value::<RequestId>()?);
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
