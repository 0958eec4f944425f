//! A YAML or JSON file as a value, with the place in the text of every node.

pub mod compact;
pub mod edit;
mod json;
mod spans;
pub mod template_syntax;
pub mod yaml;
pub mod yaml_tokens;

pub use spans::{Spans, SyntaxError, child_pointer};

use crate::util::error::{Cannot, Result};
use mcp_tools_runtime::schema::filter_entries;
use serde_json::Value;
use spans::SpanMap;
use std::cell::OnceCell;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const LARGEST_FILE: u64 = 16 << 20;
/// Characters are counted ahead in blocks of this many bytes, so that a column is quick to find in minified JSON.
const BLOCK: usize = 256;

#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// Without a byte order mark.
    pub text: String,
    has_bom: bool,
    /// `null` if the text could not be parsed.
    pub value: Value,
    pub syntax_error: Option<SyntaxError>,
    spans: SpanMap,
    line_starts: OnceCell<Vec<usize>>,
    characters_before_block: OnceCell<Vec<usize>>,
}

impl Document {
    /// A file that cannot be parsed is still a document, with a `syntax_error`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        read.cannot(format_args!("read {}", path.display()))?;
        let unreadable = |message: String, help| Self {
            syntax_error: Some(SyntaxError { message, help: Some(help), offset: 0 }),
            ..Self::parse(path, "")
        };
        if bytes.len() as u64 > LARGEST_FILE {
            return Ok(unreadable(
                format!("the file is over the limit of {} MiB", LARGEST_FILE >> 20),
                "split the package",
            ));
        }
        Ok(match std::str::from_utf8(&bytes) {
            Ok(text) if !text.contains('\0') => Self::parse(path, text),
            _ => unreadable("the file is not UTF-8".into(), "save it again with the encoding UTF-8"),
        })
    }

    pub fn parse(path: &Path, whole_text: &str) -> Self {
        let text = crate::util::files::without_bom(whole_text);
        let is_json =
            path.extension().is_some_and(|extension| extension == "json") || text.trim_start().starts_with('{');
        let ((value, spans), syntax_error) =
            match if is_json && !is_named_yaml(path) { json::parse(text) } else { yaml::parse(text) } {
                Ok(parsed) => (parsed, None),
                Err(error) => ((Value::Null, SpanMap::default()), Some(error)),
            };
        let has_bom = text.len() < whole_text.len();
        Self {
            path: path.into(),
            text: text.into(),
            has_bom,
            value,
            syntax_error,
            spans,
            line_starts: OnceCell::new(),
            characters_before_block: OnceCell::new(),
        }
    }

    /// The text as it is saved.
    pub fn contents(&self) -> String {
        format!("{}{}", if self.has_bom { "\u{feff}" } else { "" }, self.text)
    }

    /// The spans of the node at `pointer`, or of its nearest ancestor that exists.
    pub fn spans(&self, pointer: &str) -> Spans {
        let mut ancestors = std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0));
        ancestors.find_map(|pointer| self.spans.get(pointer)).cloned().unwrap_or_default()
    }

    /// The number of the line that holds `offset`, from 1, and its range without the line end.
    pub fn line(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self
            .line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let number = starts.partition_point(|&start| start <= offset);
        let (start, end) = (starts[number - 1], starts.get(number).copied().unwrap_or(self.text.len()));
        (number, start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len())
    }

    /// The line and column of `offset`, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (number, line) = self.line(offset);
        (number, self.characters_before(offset.min(self.text.len())) - self.characters_before(line.start) + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let count = |range: Range<usize>| range.filter(|&at| self.text.is_char_boundary(at)).count();
        let totals = self.characters_before_block.get_or_init(|| {
            let mut totals = vec![0];
            for block in 0..self.text.len() / BLOCK {
                totals.push(totals[block] + count(block * BLOCK..(block + 1) * BLOCK));
            }
            totals
        });
        totals[offset / BLOCK] + count(offset - offset % BLOCK..offset)
    }
}

pub fn is_named_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
}

/// Where the list of tools is, in a manifest, a bare result or a JSON-RPC reply.
pub fn tools_pointer(value: &Value) -> &'static str {
    if value["result"].is_object() { "/result/tools" } else { "/tools" }
}

/// Drops the `null`s that many servers write for absent keys. Those in data, such as a `const` or an `enum`, stay.
pub fn without_nulls(value: &Value) -> Value {
    filter_entries(value, |keyword, value| !value.is_null() || keyword == Some("const"))
}
