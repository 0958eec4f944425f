//! Writes YAML as people do: what fits on a line is in braces, and text is quoted only where it must be.

use super::yaml::{scalar, to_flow};
use crate::util::regex;
use serde_json::Value;

/// What is left of a line of 120 characters, once it is indented under `tools`.
const WIDTH: usize = 116;

/// A mapping as a block, without a final line end.
pub fn mapping(value: &Value) -> String {
    let mut text = String::new();
    write_block(value, 0, &mut text);
    text
}

/// Mappings as the items of a list, with an empty line between them.
pub fn list(items: &[Value]) -> String {
    let item = |value| {
        let mut text = String::from("- ");
        write_block(value, 2, &mut text);
        text
    };
    items.iter().map(item).collect::<Vec<_>>().join("\n\n")
}

/// Its first line continues the one that `text` ends in.
fn write_block(value: &Value, indent: usize, text: &mut String) {
    let new_line = |indent: usize, text: &mut String| {
        text.push('\n');
        text.extend(std::iter::repeat_n(' ', indent));
    };
    let entries = value.as_object().into_iter().flatten().map(|(key, child)| (Some(scalar(key)), child));
    let items = value.as_array().into_iter().flatten().map(|item| (None, item));
    for (index, (key, child)) in entries.chain(items).enumerate() {
        if index > 0 {
            new_line(indent, text);
        }
        let lead = key.as_ref().map_or("-".into(), |key| format!("{key}:"));
        *text += &lead;
        match on_one_line(child, WIDTH.saturating_sub(indent + lead.len() + 1)) {
            Some(line) => text.extend([" ", &line]),
            None => {
                if key.is_some() {
                    new_line(indent + 2, text)
                } else {
                    text.push(' ')
                }
                write_block(child, indent + 2, text);
            }
        }
    }
}

fn on_one_line(value: &Value, room: usize) -> Option<String> {
    let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
    match value {
        Value::String(text) if is_plain_in_block(text) => Some(text.clone()),
        Value::Array(items) if items.iter().all(is_scalar) => Some(to_flow(value)),
        Value::Object(map) if map.is_empty() => Some(to_flow(value)),
        Value::Object(map) => {
            let is_flat =
                |value: &Value| is_scalar(value) || value.as_array().is_some_and(|it| it.iter().all(is_scalar));
            map.values().all(is_flat).then(|| to_flow(value)).filter(|line| line.len() <= room)
        }
        Value::Array(_) => None,
        _ => Some(to_flow(value)),
    }
}

/// Several words that start with a letter can be nothing but text.
fn is_plain_in_block(text: &str) -> bool {
    regex!(r"^[A-Za-z][ -~]* [!-~]*[!-9;-~]$").is_match(text) && !text.contains(": ") && !text.contains(" #")
}
