//! The same diagnostics for people, scripts, code scanning and GitHub's annotations.

use super::{Diagnostic, RULES, Rule};
use crate::document::Document;
use crate::util::{credentials, files};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::ops::Range;

/// How many bytes of a long line, such as minified JSON, are quoted.
const MAX_QUOTE_BYTES: usize = 400;

pub(super) fn span(document: &Document, diagnostic: &Diagnostic) -> Range<usize> {
    match &document.syntax_error {
        Some(error) => error.offset..error.offset,
        None => place(document, &diagnostic.pointer, diagnostic.at_key),
    }
}

/// A mapping or a list is pointed at by its key, and so is a value that is missing.
fn place(document: &Document, pointer: &str, at_key: bool) -> Range<usize> {
    let spans = document.spans(pointer);
    let is_scalar = document
        .value
        .pointer(pointer)
        .is_some_and(|value| !value.is_object() && !value.is_array() && !value.is_null());
    spans.key.filter(|_| at_key || !is_scalar).unwrap_or(spans.value)
}

/// The line that holds `span`, unless it has a credential in it, or `span` lies far into it.
fn snippet<'a>(
    document: &'a Document,
    path: &'a str,
    span: Range<usize>,
    label: Option<&'a str>,
) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
    let (number, line) = document.line(span.start);
    let (start, end, line) = (span.start - line.start, span.end - line.start, &document.text[line]);
    let quoted = &line[..line.floor_char_boundary(MAX_QUOTE_BYTES)];
    if quoted.is_empty() || start > quoted.len() {
        return None;
    }
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let annotation = kind.span(start..end.min(quoted.len())).label(label);
    // Search past the end of the quote, so that a credential which it cuts short is still recognised.
    let has_credential = credentials::suspect(&line[..line.floor_char_boundary(2 * MAX_QUOTE_BYTES)]).is_some();
    (!has_credential).then(|| Snippet::source(quoted).line_start(number).path(path).annotation(annotation))
}

/// The name of the tool that `pointer` leads into.
fn tool_name<'a>(document: &'a Document, pointer: &str) -> Option<&'a str> {
    let tools = crate::document::tools_pointer(&document.value);
    let index: usize = pointer.strip_prefix(tools)?.split('/').nth(1)?.parse().ok()?;
    document.value.pointer(tools)?[index]["name"].as_str()
}

pub fn human(document: &Document, diagnostics: &[Diagnostic], has_color: bool) -> String {
    let renderer = if has_color { Renderer::styled() } else { Renderer::plain() };
    let path = files::shown(&document.path);
    let line_of = |diagnostic: &Diagnostic| document.line(span(document, diagnostic).start).0;
    let sensitive_lines: HashSet<_> = diagnostics.iter().filter(|found| found.is_sensitive).map(line_of).collect();
    let render = |diagnostic: &Diagnostic| {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule.name));
        let span = span(document, diagnostic);
        let (line, column) = document.position(span.start);
        group = match snippet(document, &path, span, None).filter(|_| !sensitive_lines.contains(&line)) {
            Some(quoted) => {
                group.element(quoted).elements(diagnostic.related.iter().filter_map(|(pointer, label)| {
                    snippet(document, &path, place(document, pointer, false), Some(label))
                }))
            }
            None => group.element(Origin::path(&path).line(line).char_column(column)),
        };
        let tool = tool_name(document, &diagnostic.pointer).map(|name| format!("`{name}`"));
        let unmentioned = tool.filter(|name| !diagnostic.message.contains(name));
        group =
            group.elements(unmentioned.map(|name| Level::NOTE.message(format!("in the tool {}", name.escape_debug()))));
        group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        format!("{}\n\n", renderer.render(&[group]))
    };
    diagnostics.iter().map(render).collect()
}

/// The stable form of `--format json`.
#[derive(Serialize)]
pub struct Located<'a> {
    rule: &'a str,
    level: &'a str,
    message: &'a str,
    file: String,
    line: usize,
    column: usize,
    pointer: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    #[serde(skip)]
    definition: &'static Rule,
}

impl Located<'_> {
    fn text(&self) -> String {
        self.help.map_or(self.message.into(), |help| format!("{}\nhelp: {help}", self.message))
    }
}

pub fn locate<'a>(document: &Document, diagnostics: &'a [Diagnostic], file: &str) -> Vec<Located<'a>> {
    let locate = |diagnostic: &'a Diagnostic| {
        let (line, column) = document.position(span(document, diagnostic).start);
        let Diagnostic { rule, message, pointer, help, .. } = diagnostic;
        let level = if diagnostic.is_error() { "error" } else { "warning" };
        Located {
            rule: rule.name,
            level,
            message,
            file: file.into(),
            line,
            column,
            pointer,
            help: help.as_deref(),
            definition: rule,
        }
    };
    diagnostics.iter().map(locate).collect()
}

pub fn github(diagnostics: &[Located]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let command = |found: &Located| {
        let (Located { level, line, column, rule, .. }, file) =
            (found, data(&found.file).replace(':', "%3A").replace(',', "%2C"));
        format!("::{level} file={file},line={line},col={column},title={rule}::{}", data(&found.text()))
    };
    diagnostics.iter().map(command).collect::<Vec<_>>().join("\n")
}

pub fn sarif(diagnostics: &[Located]) -> Value {
    const IN_PATH: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    // A team's own rules are known only from their findings.
    let mut known = HashSet::new();
    let rules = RULES.iter().copied().chain(diagnostics.iter().map(|found| found.definition));
    let rules = rules.filter(|rule| known.insert(rule.name)).map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": super::reference::summary(rule) },
            "fullDescription": { "text": rule.docs },
        })
    });
    let results = diagnostics.iter().map(|found| {
        let uri = percent_encoding::utf8_percent_encode(&found.file, IN_PATH).to_string();
        let location = json!({
            "artifactLocation": { "uri": uri },
            "region": { "startLine": found.line, "startColumn": found.column },
        });
        json!({
            "ruleId": found.rule,
            "level": found.level,
            "message": { "text": found.text() },
            "locations": [{ "physicalLocation": location }],
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {
                    "name": "cargo-mcp",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.collect::<Value>(),
                },
            },
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}
