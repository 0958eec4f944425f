//! Splits YAML text into tokens, for code that needs to know how the text is written. It need not be valid YAML.

use crate::util::regex;

pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// A scalar without quotes, as opposed to space, a comment, punctuation, or a quoted or block scalar.
    pub is_plain: bool,
    /// How many flow collections (`[...]` or `{...}`) are open after this token.
    pub depth: usize,
}

/// Every character of `yaml` is in exactly one token.
pub fn split(yaml: &str) -> impl Iterator<Item = Token<'_>> {
    let syntax = regex!(r#"^(?:\s+|#.*|"(?s:\\.|[^"\\])*"|'(?:[^']|'{2})*'|[-?:]\s|[&*!][^\s,\]}]*|[\[\]{},|>])"#);
    let plain_in_block = regex!(r"^(?:[^\s:]|:\S|[ \t]+[^\s:#])+");
    let plain_in_flow = regex!(r"^(?:[^\s:,\[\]{}]|:[^\s,\[\]{}]|[ \t]+[^\s:#,\[\]{}])+");
    let mut start = 0;
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        let (before, rest) = yaml.split_at(start);
        let first = rest.chars().next()?;
        let syntax_length = match first {
            '|' | '>' if depth == 0 => Some(block_scalar_length(before, rest)),
            // As in JSON, the colon after a quoted key needs no space: `{"a":"b"}`.
            ':' if depth > 0 && before.trim_end().ends_with(['"', '\'']) => Some(1),
            _ => syntax.find(rest).map(|found| found.end()),
        };
        let plain = if depth > 0 { plain_in_flow } else { plain_in_block };
        let length = syntax_length.or_else(|| plain.find(rest).map(|found| found.end())).unwrap_or(first.len_utf8());
        match first {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let token = Token { text: &rest[..length], start, is_plain: syntax_length.is_none(), depth };
        start += length;
        Some(token)
    })
}

/// A block scalar runs from its `|` or `>` to the last line that is indented further than its key.
fn block_scalar_length(before: &str, rest: &str) -> usize {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let key_column = line.find(|character| !matches!(character, ' ' | '-')).or(line.rfind('-')).unwrap_or(0);
    let is_inside = |line: &str| line.trim().is_empty() || line.len() - line.trim_start().len() > key_column;
    let lines = rest.split_inclusive('\n').enumerate().take_while(|(index, line)| *index == 0 || is_inside(line));
    lines.map(|(_, line)| line.len()).sum()
}
