//! Keeps a value text wherever a template puts it.
//!
//! Handlebars marks each value as it renders. A second pass looks at what stands around the marks, and escapes the
//! value for that place: a string, a comment or a bare YAML scalar. `{{{triple braces}}}` insert a value unmarked.

use crate::document::yaml;

/// Unicode sets these aside for a program's internal use.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Toml,
    Yaml,
    Rust,
    Script,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Bare,
    Quoted(char),
    Comment,
}

pub fn mark(value: &str) -> String {
    format!("{OPEN}{}{CLOSE}", value.replace([OPEN, CLOSE], ""))
}

/// Replaces the marked values in the text of a file with this extension.
pub fn resolve(marked: &str, extension: &str) -> String {
    let language = match extension {
        "toml" => Language::Toml,
        "yaml" | "yml" => Language::Yaml,
        "rs" => Language::Rust,
        "json" | "js" | "cjs" | "mjs" | "ts" => Language::Script,
        _ => return marked.replace([OPEN, CLOSE], ""),
    };
    let (mut text, mut rest) = (String::new(), marked);
    // The template's own text on the current line; a value in it must not be taken for syntax.
    let mut line = String::new();
    while let Some((before, (value, after))) =
        rest.split_once(OPEN).and_then(|(before, after)| Some((before, after.split_once(CLOSE)?)))
    {
        text += before;
        line += before;
        line.drain(..line.rfind('\n').map_or(0, |end| end + 1));
        let one_line = || value.replace(char::is_control, " ");
        text += &match (place(&line, language), language) {
            (Place::Quoted('"'), Language::Rust) => value.escape_debug().to_string().replace("\\'", "'"),
            (Place::Quoted('"'), _) => yaml::escaped(value),
            (Place::Quoted('`'), _) => yaml::escaped(value).replace('`', "\\`").replace("${", "\\${"),
            (Place::Quoted(_), Language::Script) => yaml::escaped(value).replace('\'', "\\'"),
            (Place::Quoted(_), Language::Yaml) => one_line().replace('\'', "''"),
            (Place::Quoted(_) | Place::Comment, _) => one_line().replace("*/", "* /").trim_end().into(),
            (Place::Bare, Language::Yaml)
                if is_whole_scalar(&line, after) && !crate::regex!(r"^(?:true|false|\d+)$").is_match(value) =>
            {
                yaml::scalar(value)
            }
            (Place::Bare, Language::Yaml) => one_line(),
            (Place::Bare, _) => value.into(),
        };
        line.push('x');
        rest = after;
    }
    text + rest
}

fn is_whole_scalar(line: &str, after: &str) -> bool {
    let rest_of_line = after.lines().next().unwrap_or_default();
    crate::regex!(r"^\s*(?:- +|(?:- +)?[\w.$-]+: +)$").is_match(line)
        && (rest_of_line.trim().is_empty() || rest_of_line.trim_start().starts_with('#'))
}

/// Where the end of `line` is.
fn place(line: &str, language: Language) -> Place {
    let (mut place, mut before, mut is_escaped) = (Place::Bare, ' ', false);
    if language != Language::Yaml && line.trim_start().starts_with("* ") {
        return Place::Comment;
    }
    for character in line.chars() {
        let starts_word = !before.is_alphanumeric();
        place = match (place, character) {
            (Place::Quoted(quote), _) if character == quote && !is_escaped => Place::Bare,
            (Place::Bare, '"') if starts_word || language != Language::Yaml => Place::Quoted('"'),
            (Place::Bare, '\'') if starts_word && language != Language::Rust => Place::Quoted('\''),
            (Place::Bare, '`') if language == Language::Script => Place::Quoted('`'),
            (Place::Bare, '#') if starts_word && matches!(language, Language::Toml | Language::Yaml) => {
                return Place::Comment;
            }
            (Place::Bare, '/' | '*') if before == '/' && matches!(language, Language::Rust | Language::Script) => {
                return Place::Comment;
            }
            _ => place,
        };
        (before, is_escaped) = (character, character == '\\' && !is_escaped);
    }
    place
}
