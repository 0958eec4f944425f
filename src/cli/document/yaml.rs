//! The one module that knows the YAML library. It is serde-saphyr because serde_yaml is archived and keeps no spans.

use super::spans::{SpanMap, Spans, SyntaxError, child_pointer};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};
use std::ops::Range;

/// With aliases expanded.
const MAX_NODES: usize = 2_000_000;
/// About one for each node that aliases add. Low enough for an alias bomb to be refused at once.
const MAX_REPLAYED_EVENTS: usize = 250_000;

/// Advice for common mistakes, each found by a part of the parser's message.
const HELPS: [(&str, &str); 8] = [
    ("mapping values are not allowed", "check the indentation here, and quote any text that holds `: `"),
    ("unexpected character", "quote text that starts with this character"),
    ("unknown escape character", "in single quotes a backslash is an ordinary character"),
    ("expected string scalar", "quote text that starts with `{`"),
    ("duplicate mapping key", "remove one of the two, or start a new list item with `- `"),
    ("not a finite number", "JSON has no such number; leave the key out, or quote the text"),
    ("tag", "tags are not expanded; quote text that starts with `!`"),
    ("unknown value", "an alias needs an `&anchor` above it; quote text that starts with `*`"),
];

enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Spanned<Node>)>),
}

pub(super) fn parse(text: &str) -> Result<(Value, SpanMap), SyntaxError> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        null_as_string: true,
        reject_unsupported_tags: true,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_REPLAYED_EVENTS },
        budget: serde_saphyr::budget! {
            max_nodes: MAX_NODES,
            max_events: 2 * MAX_NODES,
            max_depth: 100,
            enforce_alias_anchor_ratio: false,
        },
    };
    let root: Spanned<Node> =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(text, &error))?;
    let mut spans = SpanMap::default();
    Ok((into_value(root, String::new(), None, &mut spans)?, spans))
}

/// For a file of someone else's making, in which no positions are needed. Of two equal keys, the later one counts.
pub fn parse_leniently(text: &str) -> Result<Value, SyntaxError> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        null_as_string: true,
        with_snippet: false,
        emit_comments: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 4 * MAX_REPLAYED_EVENTS },
        budget: serde_saphyr::budget! {
            max_nodes: 2 * MAX_NODES,
            max_events: 4 * MAX_NODES,
            max_depth: 128,
            enforce_alias_anchor_ratio: false,
        },
    };
    // Text that was once decoded wrongly leaves such characters behind. Spaces of the same length keep the offsets.
    let controls = crate::util::regex!(r"[\x7f-\x84\x86-\x9f]");
    let text = &*controls.replace_all(text, |found: &regex::Captures| " ".repeat(found[0].len()));
    let root: Unspanned = serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(text, &error))?;
    Ok(root.0)
}

fn range(location: &Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

fn explain(text: &str, error: &serde_saphyr::Error) -> SyntaxError {
    // The scanner's errors have a line and a column, but no offset in bytes.
    let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let line = text[start..].lines().next().unwrap_or_default();
    let offset = start + line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = cause.lines().next().unwrap_or_default();
    let cause = cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause);
    let invalid = format!("the file is not valid YAML: {cause}");
    // The parser may report these mistakes some lines after where they are.
    let first = |pattern: &regex::Regex| pattern.captures(text).and_then(|found| found.get(1)).map(|at| at.start());
    let (message, help, offset) = if cause.contains("too large or too complex") {
        let message = "the file is too large or too deeply nested once its aliases are expanded";
        (message.into(), Some("use fewer nested aliases"), offset)
    } else if let Some(tab) = first(crate::util::regex!(r"(?m)^ *(\t)[ \t]*[^\s#]")).filter(|_| cause.contains("tab")) {
        ("a tab is used for indentation".into(), Some("YAML is indented with spaces"), tab)
    } else if let Some(marker) = first(crate::util::regex!(r"(?m)^(<{7}) ")) {
        ("the file has a merge conflict".into(), Some("resolve it, and remove the markers"), marker)
    } else if let Some(fence) = first(crate::util::regex!(r"(?m)^(```)")) {
        ("the file holds a Markdown code fence".into(), Some("remove the lines of backticks"), fence)
    } else if let Some(space) = first(crate::util::regex!(r"(?m)^[ -]*(?:[A-Za-z_$]+:)?([\xa0\u{3000}])")) {
        (invalid, Some("this is not an ordinary space, as happens in pasted text; type it again"), space)
    } else {
        (invalid, HELPS.iter().find(|(part, _)| cause.contains(part)).map(|(_, help)| *help), offset)
    };
    SyntaxError { message, help, offset }
}

fn into_value(
    node: Spanned<Node>,
    pointer: String,
    key: Option<Range<usize>>,
    spans: &mut SpanMap,
) -> Result<Value, SyntaxError> {
    let value = match node.value {
        Node::Scalar(value) => value,
        Node::List(items) => items
            .into_iter()
            .enumerate()
            .map(|(index, item)| into_value(item, format!("{pointer}/{index}"), None, spans))
            .collect::<Result<_, _>>()?,
        Node::Map(entries) => {
            let entries = entries.into_iter().map(|(key, child)| {
                let value = into_value(child, child_pointer(&pointer, &key.value), Some(range(&key.defined)), spans)?;
                Ok((key.value, value))
            });
            entries.collect::<Result<_, SyntaxError>>()?
        }
    };
    spans.insert(pointer, Spans { key, value: range(&node.defined) })?;
    Ok(value)
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

/// The methods of a visitor that makes each scalar with `$make`.
macro_rules! scalars {
    ($make:path) => {
        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a value that JSON can hold")
        }

        scalars!($make: visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

        // Integers beyond 64 bits become floats, as in serde_json.
        fn visit_i128<E>(self, value: i128) -> Result<Self::Value, E> {
            Ok($make((value as f64).into()))
        }

        fn visit_u128<E>(self, value: u128) -> Result<Self::Value, E> {
            Ok($make((value as f64).into()))
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok($make(Value::Null))
        }

        fn visit_none<E>(self) -> Result<Self::Value, E> {
            Ok($make(Value::Null))
        }
    };
    ($make:path: $($method:ident($type:ty)),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Self::Value, E> { Ok($make(value.into())) })*
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    scalars!(Node::Scalar);

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}

/// Unlike `Value` itself, it reads integers of any size.
struct Unspanned(Value);

impl<'de> Deserialize<'de> for Unspanned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UnspannedVisitor)
    }
}

struct UnspannedVisitor;

impl<'de> Visitor<'de> for UnspannedVisitor {
    type Value = Unspanned;

    scalars!(Unspanned);

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Unspanned, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.map(|item| item.map(|Unspanned(value)| value)).collect::<Result<_, _>>().map(Unspanned)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Unspanned, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry::<String, _>().transpose());
        entries.map(|entry| entry.map(|(key, Unspanned(value))| (key, value))).collect::<Result<_, _>>().map(Unspanned)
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
    let is_plain =
        crate::util::regex!(r"^(?:[A-Za-z_$]|\./)[A-Za-z0-9_ ./()-]*$").is_match(text) && !text.ends_with(' ');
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
