//! Works on JSON as text, so that its numbers keep their digits and a small reply is never built as a value.

use serde::de::IgnoredAny;

/// Clients' parsers refuse messages that are nested much deeper.
const MAX_DEPTH: usize = 100;

/// `text` on one line and without spaces, or `None` if it is not JSON that a message can hold.
pub(super) fn compact(text: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let (bytes, mut compacted) = (text.as_bytes(), String::with_capacity(text.len()));
    let (mut at, mut copied, mut depth) = (0, 0, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = closing_quote(bytes, at),
            b'[' | b'{' if depth == MAX_DEPTH => return None,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b' ' | b'\t' | b'\r' | b'\n' => {
                compacted += &text[copied..at];
                copied = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    Some(without_lone_surrogates(compacted + &text[copied..]))
}

fn closing_quote(json: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', &json[at..]).expect("the JSON is valid");
        if json[at] == b'"' {
            return at;
        }
        at += 2;
    }
}

/// An API that cuts text in the middle of an emoji leaves half of a pair, for which many clients refuse a message.
fn without_lone_surrogates(mut json: String) -> String {
    let unit = |json: &str, at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(found) = memchr::memchr(b'\\', &json.as_bytes()[at..]) {
        at += found;
        match unit(&json, at) {
            Some(0xD800..0xDC00) if matches!(unit(&json, at + 6), Some(0xDC00..0xE000)) => at += 6,
            Some(0xD800..0xE000) => json.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    json
}

/// An item of a list, or a member of an object.
pub(super) struct Child<'a> {
    /// A member's key with its quotes and its colon. An item has none.
    pub label: &'a str,
    pub json: &'a str,
}

impl Child<'_> {
    pub fn key(&self) -> Option<String> {
        serde_json::from_str(self.label.strip_suffix(':')?).ok()
    }
}

/// What is directly inside `json`, which must be compact. A scalar has nothing.
pub(super) fn children(json: &str) -> Vec<Child<'_>> {
    let (bytes, mut children) = (json.as_bytes(), Vec::new());
    if !json.starts_with(['[', '{']) || json.len() == 2 {
        return children;
    }
    let (mut at, mut start, mut value_start, mut depth) = (1, 1, 1, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = closing_quote(bytes, at),
            b':' if depth == 0 => value_start = at + 1,
            b',' | b']' | b'}' if depth == 0 => {
                children.push(Child { label: &json[start..value_start], json: &json[value_start..at] });
                (start, value_start) = (at + 1, at + 1);
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    children
}

/// The brackets of the list or object `json`, around other contents.
pub(super) fn refill(json: &str, children: &[String]) -> String {
    format!("{}{}{}", &json[..1], children.join(","), &json[json.len() - 1..])
}

/// The part of compact `json` at a JSON pointer.
pub(super) fn select<'a>(json: &'a str, pointer: &str) -> Option<&'a str> {
    pointer.split('/').skip(1).try_fold(json, |json, step| {
        let (children, key) = (children(json), step.replace("~1", "/").replace("~0", "~"));
        let found = if json.starts_with('[') {
            children.get(step.parse::<usize>().ok()?)
        } else {
            children.iter().rfind(|child| child.key().as_ref() == Some(&key))
        };
        found.map(|child| child.json)
    })
}
