//! JSON with spans.

use super::spans::{SpanMap, Spans, SyntaxError, child_pointer};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;
use std::ops::Range;

pub(super) fn parse(text: &str) -> Result<(Value, SpanMap), SyntaxError> {
    // serde_json decides what is JSON, and bounds the depth; jsonc-parser only supplies the positions.
    let value = serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let help = match text[offset..].chars().next() {
            _ if text.trim().is_empty() => Some("the file is empty"),
            Some('/' | '#') => Some("JSON has no comments"),
            Some('`') => Some("remove the Markdown code fence"),
            _ if error.to_string().starts_with("trailing characters") => Some("keep only the reply to `tools/list`"),
            _ => None,
        };
        SyntaxError { message: format!("the file is not valid JSON: {error}"), help, offset }
    })?;
    let mut spans = SpanMap::default();
    if let Some(root) =
        jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok().and_then(|parsed| parsed.value)
    {
        record(&root, String::new(), None, &mut spans)?;
    }
    Ok((value, spans))
}

fn record(
    node: &ast::Value,
    pointer: String,
    key: Option<Range<usize>>,
    spans: &mut SpanMap,
) -> Result<(), SyntaxError> {
    match node {
        ast::Value::Object(object) => {
            for ast::ObjectProp { name, value, .. } in &object.properties {
                record(value, child_pointer(&pointer, name.as_str()), Some(name.start()..name.end()), spans)?;
            }
        }
        ast::Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                record(item, format!("{pointer}/{index}"), None, spans)?;
            }
        }
        _ => {}
    }
    spans.insert(pointer, Spans { key, value: node.start()..node.end() })
}
