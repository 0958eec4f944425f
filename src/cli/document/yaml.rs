//! The one module that knows the YAML library. It is serde-saphyr because serde_yaml is archived and keeps no spans.

use super::{SpanMap, Spans, SyntaxError, child_pointer};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};
use std::ops::Range;

/// With aliases expanded.
const MOST_NODES: usize = 2_000_000;

enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Spanned<Node>)>),
}

pub(super) fn parse(text: &str) -> Result<(Value, SpanMap), SyntaxError> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MOST_NODES,
            max_events: 2 * MOST_NODES,
            max_depth: 100,
            enforce_alias_anchor_ratio: false,
        },
    };
    let root: Spanned<Node> =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(text, &error))?;
    let mut spans = SpanMap::new();
    Ok((into_value(root, String::new(), None, &mut spans), spans))
}

fn range(location: &Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

fn explain(text: &str, error: &serde_saphyr::Error) -> SyntaxError {
    let offset = text.floor_char_boundary(error.location().map_or(0, |location| range(&location).start));
    let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = cause.lines().next().unwrap_or_default();
    let cause = cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause);
    let line = text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..].trim_start_matches(' ');
    let lowercase = format!("{error:?}").to_lowercase();
    let (message, help) = if line.starts_with('\t') {
        ("a tab is used for indentation".into(), Some("YAML is indented with spaces"))
    } else if ["budget", "aliasreplay", "aliasexpansion"].iter().any(|word| lowercase.contains(word)) {
        (
            "the file is too large or too deeply nested once its aliases are expanded".into(),
            Some("use fewer nested aliases"),
        )
    } else {
        (format!("the file is not valid YAML: {cause}"), None)
    };
    SyntaxError { message, help, offset }
}

fn into_value(node: Spanned<Node>, pointer: String, key: Option<Range<usize>>, spans: &mut SpanMap) -> Value {
    let value = match node.value {
        Node::Scalar(value) => value,
        Node::List(items) => items
            .into_iter()
            .enumerate()
            .map(|(index, item)| into_value(item, format!("{pointer}/{index}"), None, spans))
            .collect(),
        Node::Map(entries) => {
            let entries = entries.into_iter().map(|(key, child)| {
                let value = into_value(child, child_pointer(&pointer, &key.value), Some(range(&key.defined)), spans);
                (key.value, value)
            });
            entries.collect()
        }
    };
    spans.insert(pointer, Spans { key, value: range(&node.defined) });
    value
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident($type:ty)),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Node, E> { Ok(Node::Scalar(value.into())) })*
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}

/// `value` as YAML in the style of our templates, without a final line end.
pub fn to_block(value: &Value) -> String {
    let is_nested =
        |value: &Value| value.as_object().is_some_and(|map| !map.is_empty()) || value.is_array() && !is_flat(value);
    let indented = |value: &Value| to_block(value).replace('\n', "\n  ");
    let lines: Vec<_> = match value {
        Value::Object(map) if !map.is_empty() => {
            let entry = |(key, child): (&String, &Value)| {
                format!("{}:{}{}", scalar(key), if is_nested(child) { "\n  " } else { " " }, indented(child))
            };
            map.iter().map(entry).collect()
        }
        Value::Array(items) if !is_flat(value) => items.iter().map(|item| format!("- {}", indented(item))).collect(),
        _ => return to_flow(value),
    };
    lines.join("\n")
}

fn is_flat(list: &Value) -> bool {
    list.as_array().is_some_and(|items| items.iter().all(|item| !item.is_object() && !item.is_array()))
}

/// `value` as YAML on one line.
pub fn to_flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(to_flow).collect::<Vec<_>>().join(", ")),
        Value::Object(map) if !map.is_empty() => {
            format!(
                "{{ {} }}",
                map.iter()
                    .map(|(key, child)| format!("{}: {}", scalar(key), to_flow(child)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        other => other.to_string(),
    }
}

/// Plain only where no YAML reader, in any position, could take it for something else.
pub fn scalar(text: &str) -> String {
    const SPECIAL: [&str; 12] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let is_plain = crate::regex!(r"^(?:[A-Za-z_$]|\./)[A-Za-z0-9_ ./()-]*$").is_match(text) && !text.ends_with(' ');
    if is_plain && !SPECIAL.contains(&text.to_lowercase().as_str()) {
        text.into()
    } else {
        format!("\"{}\"", escaped(text))
    }
}

/// `text` for the inside of a double-quoted string. The result is as valid in JSON and TOML.
pub fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' | '\0'..='\x1f' | '\x7f'..='\u{9f}' => {
            format!("\\u{:04x}", character as u32)
        }
        _ => character.into(),
    };
    text.chars().map(escape).collect()
}
