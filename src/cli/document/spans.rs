//! What the parsers give besides the value: where each node is in the text, by its JSON pointer, or an error.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Spans {
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
}

#[derive(Clone, Default)]
pub(super) struct SpanMap {
    by_pointer: HashMap<String, Spans>,
    pointer_bytes: usize,
}

impl SpanMap {
    /// A key is repeated in the pointer of everything under it, so a small file could fill the memory.
    const MAX_POINTER_BYTES: usize = 256 << 20;

    pub fn get(&self, pointer: &str) -> Option<&Spans> {
        self.by_pointer.get(pointer)
    }

    pub fn insert(&mut self, pointer: String, spans: Spans) -> Result<(), SyntaxError> {
        self.pointer_bytes += pointer.len();
        if self.pointer_bytes > Self::MAX_POINTER_BYTES {
            let limit = Self::MAX_POINTER_BYTES >> 20;
            let message = format!("the paths to the file's values add up to more than the limit of {limit} MiB");
            return Err(SyntaxError { message, help: Some("shorten the keys above this"), offset: spans.value.start });
        }
        self.by_pointer.insert(pointer, spans);
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub help: Option<&'static str>,
    pub offset: usize,
}

pub fn child_pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", mcp_tools_runtime::schema::escape_pointer(key))
}
