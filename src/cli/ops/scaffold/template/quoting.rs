//! Escapes template variables for the output file's syntax (YAML, TOML, JSON, Rust, JavaScript).
//!
//! Handlebars marks each value as it renders. A second pass splits the template's own text into tokens, and escapes
//! each value for the token it is in: a string, a comment or a bare YAML scalar. `{{{triple braces}}}` are not marked.

use crate::document::{yaml, yaml_tokens};
use regex::Regex;

/// The marks around a value. Unicode reserves these characters for a program's internal use.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

pub fn mark(value: &str) -> String {
    format!("{OPEN}{}{CLOSE}", value.replace([OPEN, CLOSE], ""))
}

/// Replaces the marked values in the text of a file with this extension.
pub fn resolve(marked: &str, extension: &str) -> String {
    let pieces = marked.split([OPEN, CLOSE]);
    // The outline has one placeholder character for each value, so that no value is mistaken for syntax.
    let outline = pieces.clone().step_by(2).collect::<Vec<_>>().join(&OPEN.to_string());
    let mut values = Values(pieces.skip(1).step_by(2).collect::<Vec<_>>().into_iter());
    let (tokens, write): (_, fn(&mut Values, &str) -> String) = match extension {
        "toml" => {
            (crate::util::regex!(r#"#.*|"""(?s:\\.|.)*?"""|'''(?s:.)*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"#), toml_token)
        }
        "rs" => (
            crate::util::regex!(
                r###"//.*|/\*(?s:.)*?\*/|\br"[^"]*"|\br#"(?s:.)*?"#|\br##"(?s:.)*?"##|'\\?.'|"(?s:\\.|[^"\\])*""###
            ),
            rust_token,
        ),
        "json" | "jsonc" | "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" => (
            crate::util::regex!(r#"//.*|/\*(?s:.)*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?s:\\.|[^`\\])*`"#),
            script_token,
        ),
        "yaml" | "yml" => return values.in_yaml(&outline),
        _ => return values.unescaped(&outline),
    };
    values.in_tokens(&outline, tokens, write)
}

/// The values that have not been written yet, in order.
struct Values<'a>(std::vec::IntoIter<&'a str>);

impl Values<'_> {
    /// Replaces each placeholder in `outline` with the next value, as `write` escapes it.
    fn fill(&mut self, outline: &str, write: impl Fn(&str) -> String) -> String {
        let mut pieces = outline.split(OPEN);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| text + &write(self.0.next().unwrap_or_default()) + piece)
    }

    fn unescaped(&mut self, outline: &str) -> String {
        self.fill(outline, |value| value.into())
    }

    fn in_tokens(&mut self, outline: &str, tokens: &Regex, write: fn(&mut Values, &str) -> String) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for token in tokens.find_iter(outline).filter(|token| token.as_str().contains(OPEN)) {
            text += &self.unescaped(&outline[done..token.start()]);
            text += &write(self, token.as_str());
            done = token.end();
        }
        text + &self.unescaped(&outline[done..])
    }

    fn in_yaml(&mut self, outline: &str) -> String {
        let mut text = String::new();
        let mut key = "";
        for token in yaml_tokens::split(outline) {
            text += &match token.text.chars().next() {
                _ if !token.text.contains(OPEN) => token.text.into(),
                Some('"') => self.fill(token.text, yaml::escaped),
                Some('\'') => self.fill(token.text, |value| one_line(value).replace('\'', "''")),
                _ if !token.is_plain => self.fill(token.text, one_line),
                _ => plain_scalar(self.unescaped(token.text), token.text.chars().eq([OPEN]), key, token.depth > 0),
            };
            if token.is_plain {
                key = token.text;
            }
        }
        text
    }
}

/// Quotes a bare scalar where needed. `true` and `8080` keep their types, except under a key that always holds text.
fn plain_scalar(text: String, is_one_value: bool, key: &str, is_in_flow: bool) -> String {
    let is_typed = crate::util::regex!(r"^(?:true|false|-?[0-9]+)$").is_match(&text);
    let has_syntax = crate::util::regex!(r#"^[\s?:,\[\]{}#&*!|>'"%@`]|^-\s|:\s|\s#|[:\s]$|[\p{Cc}\p{Zl}\p{Zp}]"#);
    let is_unsafe = has_syntax.is_match(&text) || is_in_flow && text.contains([',', '[', ']', '{', '}']);
    let stays = if is_typed { !["description", "name", "title"].contains(&key) } else { !is_unsafe && !is_one_value };
    if stays { text } else { yaml::scalar(&text) }
}

fn one_line(value: &str) -> String {
    value.replace(|character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}'), " ")
}

fn comment(values: &mut Values, token: &str) -> String {
    values.fill(token, |value| one_line(value).replace("*/", "* /").replace("/*", "/ *").trim_end().into())
}

fn toml_token(values: &mut Values, token: &str) -> String {
    if token.starts_with('#') {
        return values.fill(token, one_line);
    }
    if token.starts_with('"') {
        return values.fill(token, yaml::escaped);
    }
    // A literal string has no escapes, so it becomes an ordinary one.
    let quotes = if token.starts_with("'''") { 3 } else { 1 };
    let inside = &token[quotes..token.len() - quotes];
    format!("\"{}\"", yaml::escaped(&values.unescaped(inside.strip_prefix('\n').unwrap_or(inside))))
}

fn rust_token(values: &mut Values, token: &str) -> String {
    let escaped =
        |value: &str| value.split('\'').map(|part| part.escape_debug().to_string()).collect::<Vec<_>>().join("'");
    match token.strip_prefix('r').map(|raw| raw.trim_matches('#')) {
        // A raw string has no escapes, so it becomes an ordinary one.
        Some(raw) => format!("\"{}\"", escaped(&values.unescaped(&raw[1..raw.len() - 1]))),
        None if token.starts_with('/') => comment(values, token),
        None => values.fill(token, escaped),
    }
}

fn script_token(values: &mut Values, token: &str) -> String {
    match &token[..1] {
        "/" => comment(values, token),
        "'" => values.fill(token, |value| yaml::escaped(value).replace('\'', "\\'")),
        "`" => values.fill(token, |value| yaml::escaped(value).replace('`', "\\`").replace("${", "\\${")),
        _ => values.fill(token, yaml::escaped),
    }
}
