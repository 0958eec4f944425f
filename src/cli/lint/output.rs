//! The same diagnostics for people, scripts, code scanning and GitHub's annotations.

use super::{Diagnostic, RULES};
use crate::document::Document;
use crate::{credentials, files, shell};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;
use serde_json::{Value, json};
use std::ops::Range;

/// How much of a long line, such as minified JSON, is quoted on each side of a finding.
const CONTEXT_BYTES: usize = 200;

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

/// The line that holds `span`, unless it has a credential in it.
fn snippet<'a>(
    document: &'a Document,
    path: &'a str,
    span: Range<usize>,
    label: Option<&'a str>,
) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
    let (text, (number, line)) = (&document.text, document.line(span.start));
    let start = span.start.min(line.end);
    let end = text.floor_char_boundary(span.end.clamp(start, line.end).min(start + CONTEXT_BYTES));
    let from = text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES)).max(line.start);
    let quoted = &text[from..text.floor_char_boundary(end + CONTEXT_BYTES).min(line.end)];
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let annotation = kind.span(start - from..end - from).label(label);
    let is_whole_start = from == line.start;
    let snippet =
        Snippet::source(quoted).line_start(number).path(is_whole_start.then_some(path)).annotation(annotation);
    (!quoted.is_empty() && credentials::find(quoted.as_bytes()).is_none()).then_some(snippet)
}

pub fn human(document: &Document, diagnostics: &[Diagnostic]) -> String {
    let renderer = if shell::has_color() { Renderer::styled() } else { Renderer::plain() };
    let path = files::shown(&document.path);
    let render = |diagnostic: &Diagnostic| {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule.name));
        let span = span(document, diagnostic);
        let (line, column) = document.position(span.start);
        let is_cut = span.start - document.line(span.start).1.start > CONTEXT_BYTES;
        let quoted = snippet(document, &path, span, None).filter(|_| !diagnostic.is_sensitive);
        if quoted.is_none() || is_cut {
            group = group.element(Origin::path(&path).line(line).char_column(column));
        }
        let related = diagnostic
            .related
            .iter()
            .filter_map(|(pointer, label)| snippet(document, &path, place(document, pointer, false), Some(label)));
        group = group.elements(quoted.into_iter().chain(related));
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
        Located { rule: rule.name, level, message, file: file.into(), line, column, pointer, help: help.as_deref() }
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
    let rules = RULES.iter().map(|rule| {
        json!({ "id": rule.name, "shortDescription": { "text": super::reference::summary(rule) }, "fullDescription": { "text": rule.docs } })
    });
    let results = diagnostics.iter().map(|found| {
        let uri = percent_encoding::utf8_percent_encode(&found.file, IN_PATH).to_string();
        let location = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": found.line, "startColumn": found.column } });
        json!({ "ruleId": found.rule, "level": found.level, "message": { "text": found.text() }, "locations": [{ "physicalLocation": location }] })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cargo-mcp", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}
