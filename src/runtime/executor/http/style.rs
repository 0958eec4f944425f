//! Writes a value as text, in OpenAPI's parameter styles.

use crate::model::manifest::{HttpArgument, Style};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::Value;
use std::borrow::Cow;

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Keeps a name or a value from being read as a delimiter of the place that it goes to.
pub(super) type Escape = fn(&str) -> String;

pub(super) type Pairs = Vec<(String, String)>;

pub(super) fn encode(text: &str) -> String {
    encode_bytes(text.as_bytes())
}

pub(super) fn encode_bytes(bytes: &[u8]) -> String {
    percent_encode(bytes, ALL_BUT_UNRESERVED).to_string()
}

pub(super) fn join(pairs: &[(String, String)], separator: &str) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(separator)
}

/// A scalar as an API reads it. No style says how to write a list or an object inside another, so those are JSON.
pub(super) fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        // Unlike JSON's, this form has no exponent and no `.0`.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string().into(),
        other => other.to_string().into(),
    }
}

/// A list's items, an object's keys and values in turn, or a scalar alone.
fn flattened(value: &Value, escape: Escape) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(|item| escape(&plain(item))).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, item)| [escape(key), escape(&plain(item))]).collect(),
        scalar => vec![escape(&plain(scalar))],
    }
}

fn delimiter(style: Option<Style>, escape: Escape) -> String {
    match style {
        Some(Style::SpaceDelimited) => escape(" "),
        Some(Style::PipeDelimited) => escape("|"),
        Some(Style::TabDelimited) => escape("\t"),
        _ => ",".into(),
    }
}

/// A value for a path or a header.
pub(super) fn text(name: &str, value: &Value, how: &HttpArgument, escape: Escape) -> String {
    let explode = how.explode == Some(true);
    let parts = match value {
        Value::Object(members) if explode => {
            members.iter().map(|(key, item)| format!("{}={}", escape(key), escape(&plain(item)))).collect()
        }
        _ => flattened(value, escape),
    };
    match how.style {
        Some(Style::Json) => escape(&value.to_string()),
        Some(Style::Label) => format!(".{}", parts.join(if explode { "." } else { "," })),
        Some(Style::Matrix) if explode && value.is_object() => format!(";{}", parts.join(";")),
        Some(Style::Matrix) => {
            let start = format!(";{}=", escape(name));
            format!("{start}{}", parts.join(if explode { &start } else { "," }))
        }
        other => parts.join(&delimiter(other, escape)),
    }
}

/// The names and values that stand for a value in a query, a cookie or a form. A null has an empty value.
pub(super) fn pairs(name: &str, value: &Value, style: Style, explode: Option<bool>, escape: Escape) -> Pairs {
    let explode = explode.unwrap_or(style == Style::Form);
    let repeated = |name: &str, value: &Value| -> Pairs {
        items_of(value).iter().map(|item| (escape(name), escape(&plain(item)))).collect()
    };
    match (style, value) {
        (Style::Json, _) => vec![(escape(name), escape(&value.to_string()))],
        (Style::DeepObject, _) => bracketed(name, value, escape),
        (_, Value::Object(members)) if explode => members.iter().flat_map(|(key, item)| repeated(key, item)).collect(),
        _ if explode => repeated(name, value),
        _ if is_empty(value) => Vec::new(),
        _ => vec![(escape(name), flattened(value, escape).join(&delimiter(Some(style), escape)))],
    }
}

/// `name[key][0]=value`, to any depth. An empty list or object has an empty value, which is how such APIs clear one.
fn bracketed(name: &str, value: &Value, escape: Escape) -> Pairs {
    let below = |key: &str, item| bracketed(&format!("{name}[{key}]"), item, escape);
    match value {
        _ if is_empty(value) => vec![(escape(name), String::new())],
        Value::Object(members) => members.iter().flat_map(|(key, item)| below(key, item)).collect(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, item)| below(&at.to_string(), item)).collect(),
        scalar => vec![(escape(name), escape(&plain(scalar)))],
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(serde_json::Map::is_empty)
}

/// A list's items, or any other value alone.
pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
