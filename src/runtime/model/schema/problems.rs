//! The list of problems in a refusal. However large the value, the list and each line of it stay short.

use super::references::escape_pointer;
use serde_json::Value;
use std::borrow::Cow;
use std::io::Write;

pub(super) const MAX_PROBLEMS: usize = 50;
const MAX_QUOTE_BYTES: usize = 80;
const MAX_PATH_BYTES: usize = 1000;
const MAX_MESSAGE_BYTES: usize = 1000;
/// How much of a text is searched for secrets before its start is quoted. One cut short would not be recognised.
const MAX_MASKED_BYTES: usize = 64 * 1024;

/// Hides the secrets in a text that a message is about to quote.
pub type Mask<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;

/// Where a value is. It becomes text only if there is a problem there.
#[derive(Clone, Copy)]
pub(crate) enum Path<'a> {
    Root,
    Member(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

/// Up to 50 problems, and then a line that says that there are more.
pub(crate) struct Problems<'a> {
    lines: Vec<String>,
    mask: Mask<'a>,
}

impl<'a> Problems<'a> {
    pub fn new(mask: Mask<'a>) -> Self {
        Self { lines: Vec::new(), mask }
    }

    /// The lines that `find` adds.
    pub fn collect(mask: Mask<'a>, find: impl FnOnce(&mut Self)) -> Vec<String> {
        let mut problems = Self::new(mask);
        find(&mut problems);
        problems.lines
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Whether looking for more problems is pointless.
    pub fn is_full(&self) -> bool {
        self.lines.len() > MAX_PROBLEMS
    }

    pub fn add(&mut self, path: &Path, message: &str) {
        if self.is_full() {
            return;
        }
        let pointer = self.pointer(path);
        let pointer = if pointer.is_empty() { "/" } else { &pointer };
        let line = format!("{}: {}", shorten(pointer, MAX_PATH_BYTES), shorten(message, MAX_MESSAGE_BYTES));
        if !self.lines.contains(&line) {
            self.lines.push(if self.lines.len() == MAX_PROBLEMS { "and more".into() } else { line });
        }
    }

    /// The start of a value's JSON, without secrets.
    pub fn quote(&self, value: &Value) -> String {
        let mut start = Start(Vec::new());
        // The writer fails once it has enough, which spares serializing the rest.
        let _ = serde_json::to_writer(&mut start, value);
        self.excerpt(&String::from_utf8_lossy(&start.0))
    }

    fn excerpt(&self, text: &str) -> String {
        let masked = (self.mask)(&text[..text.floor_char_boundary(MAX_MASKED_BYTES)]);
        shorten(&masked, MAX_QUOTE_BYTES).into_owned()
    }

    fn pointer(&self, path: &Path) -> String {
        match path {
            Path::Root => String::new(),
            Path::Member(parent, key) => self.pointer(parent) + "/" + &escape_pointer(&self.excerpt(key)),
            Path::Item(parent, index) => self.pointer(parent) + "/" + &index.to_string(),
        }
    }
}

fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit { text.into() } else { format!("{}...", &text[..text.floor_char_boundary(limit)]).into() }
}

/// Keeps the first bytes that are written to it.
struct Start(Vec<u8>);

impl Write for Start {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_MASKED_BYTES - self.0.len())])
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
