//! Small edits to a YAML document's text that keep its comments, layout and line ends.
//!
//! The result is parsed again, and is refused unless it holds exactly the value that was meant.

use super::{Document, child_pointer, compact, yaml, yaml_tokens};
use serde_json::Value;
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Edit {
    /// Adds a key to the mapping at `pointer`.
    Insert { pointer: String, key: String, value: Value },
    /// Renames a key of the mapping at `pointer`.
    Rename { pointer: String, key: String, to: String },
    /// Gives a key of the mapping at `pointer` another value, or with `None` removes it. Its comments are kept.
    Replace { pointer: String, key: String, value: Option<Value> },
    /// Adds an item to the list at `pointer`.
    Append { pointer: String, value: Value },
    /// Adds many mappings to the list at `pointer`.
    Extend { pointer: String, values: Vec<Value> },
    /// Removes an item of the block list at `pointer`, with the comments inside it. List the later of two first.
    Remove { pointer: String, index: usize },
}

impl Edit {
    /// The smallest edits that turn the value of `key` in the mapping at `pointer` from `old` into `new`.
    pub fn between(pointer: &str, key: &str, old: Option<&Value>, new: Option<&Value>) -> Vec<Self> {
        match (old, new) {
            _ if old == new => Vec::new(),
            (None, Some(new)) => vec![Self::Insert { pointer: pointer.into(), key: key.into(), value: new.clone() }],
            (Some(Value::Object(old)), Some(Value::Object(new))) if old.keys().any(|key| new.contains_key(key)) => {
                let pointer = child_pointer(pointer, key);
                let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
                keys.flat_map(|key| Self::between(&pointer, key, old.get(key), new.get(key))).collect()
            }
            _ => vec![Self::Replace { pointer: pointer.into(), key: key.into(), value: new.cloned() }],
        }
    }

    fn apply_to(&self, root: &mut Value) -> Option<()> {
        match self {
            Self::Insert { pointer, key, value } => {
                root.pointer_mut(pointer)?.as_object_mut()?.insert(key.clone(), value.clone());
            }
            Self::Rename { pointer, key, to } => {
                let map = root.pointer_mut(pointer)?.as_object_mut()?;
                let value = map.shift_remove(key)?;
                map.insert(to.clone(), value);
            }
            Self::Replace { pointer, key, value } => {
                let map = root.pointer_mut(pointer)?.as_object_mut()?;
                match value {
                    Some(value) => *map.get_mut(key)? = value.clone(),
                    None => _ = map.shift_remove(key)?,
                }
            }
            Self::Append { pointer, value } => root.pointer_mut(pointer)?.as_array_mut()?.push(value.clone()),
            Self::Extend { pointer, values } => root.pointer_mut(pointer)?.as_array_mut()?.extend(values.clone()),
            Self::Remove { pointer, index } => {
                root.pointer_mut(pointer)?.as_array_mut().filter(|items| *index < items.len())?.remove(*index);
            }
        }
        Some(())
    }
}

impl Document {
    /// The document with all of `edits` made, or `None` if that cannot be done safely.
    pub fn edited(&self, edits: &[Edit]) -> Option<Self> {
        let mut expected = self.value.clone();
        edits.iter().try_for_each(|edit| edit.apply_to(&mut expected))?;
        let mut replacements = edits.iter().map(|edit| self.replacement(edit)).collect::<Option<Vec<_>>>()?;
        // Where mappings end on one line, the innermost, which is indented furthest, gets its key first.
        let indent = |text: &str| text.len() - text.trim_start().len();
        replacements.sort_by_key(|(range, text)| (range.start, range.end, std::cmp::Reverse(indent(text))));
        let mut seen = std::collections::HashSet::new();
        // An anchor that several entries share is edited once.
        replacements.retain(|replacement| seen.insert(replacement.clone()));
        let (mut text, mut done) = (String::new(), 0);
        for (range, replacement) in replacements {
            text += self.text.get(done..range.start)?;
            text += &if self.line(0).1.end < self.text.len() && self.text[self.line(0).1.end..].starts_with('\r') {
                replacement.replace('\n', "\r\n")
            } else {
                replacement
            };
            done = range.end;
        }
        let edited = Self { has_bom: self.has_bom, ..Self::parse(&self.path, &(text + &self.text[done..])) };
        (edited.value == expected).then_some(edited)
    }

    /// Where the edit goes. Edits with the same place and text are one edit of a shared anchor.
    pub fn replacement(&self, edit: &Edit) -> Option<(Range<usize>, String)> {
        match edit {
            Edit::Rename { pointer, key, to } => {
                Some((self.spans.get(&child_pointer(pointer, key))?.key.clone()?, yaml::scalar(to)))
            }
            Edit::Insert { pointer, key, value } => {
                let entry = Value::from_iter([(key.clone(), value.clone())]);
                let flow = format!("{}: {}", yaml::scalar(key), yaml::to_flow(value));
                self.extension(
                    pointer,
                    self.value.pointer(pointer)?.as_object()?.is_empty(),
                    &flow,
                    &yaml::to_block(&entry),
                )
            }
            Edit::Replace { pointer, key, value } => self.substitution(pointer, key, value.as_ref()),
            Edit::Append { pointer, value } => {
                let is_empty = self.value.pointer(pointer)?.as_array()?.is_empty();
                let item = yaml::to_block(&Value::Array(vec![value.clone()]));
                self.extension(
                    pointer,
                    is_empty,
                    &yaml::to_flow(value),
                    &format!("{}{item}", if value.is_object() { "\n" } else { "" }),
                )
            }
            Edit::Extend { pointer, values } => {
                let is_empty = self.value.pointer(pointer)?.as_array()?.is_empty();
                let flow: Vec<_> = values.iter().map(yaml::to_flow).collect();
                self.extension(pointer, is_empty, &flow.join(", "), &format!("\n{}", compact::list(values)))
            }
            Edit::Remove { pointer, index } => Some((self.item_lines(&format!("{pointer}/{index}"))?, String::new())),
        }
    }

    /// The lines of a block list's item, from its `-`, with the empty lines that follow it.
    fn item_lines(&self, pointer: &str) -> Option<Range<usize>> {
        let dash = self.text[..self.spans.get(pointer)?.value.start].rfind('-')?;
        let start = self.line(dash).1.start;
        let (mut end, mut next) = (start, start);
        for (index, line) in self.text[start..].split_inclusive('\n').enumerate() {
            let content = line.trim_start();
            let is_inside = index == 0 || (!content.is_empty() && line.len() - content.len() > dash - start);
            if is_inside || (content.is_empty() && end == next) {
                end = next + line.len();
            } else if !content.is_empty() && !content.starts_with('#') {
                break;
            }
            next += line.len();
        }
        Some(start..end)
    }

    /// Replaces or removes a key with its value. The comments inside it move above it.
    fn substitution(&self, pointer: &str, key: &str, value: Option<&Value>) -> Option<(Range<usize>, String)> {
        let start = self.spans.get(&child_pointer(pointer, key))?.key.as_ref()?.start;
        let mapping = self.spans.get(pointer)?.value.start;
        if self.text[mapping..].starts_with('{') {
            let mut later = yaml_tokens::split(&self.text[mapping..]).filter(|token| mapping + token.start > start);
            let last = later.find(|token| token.depth == 0 || (token.depth == 1 && token.text == ","))?;
            let end = start + self.text[start..mapping + last.start].trim_end().len();
            return Some(match value {
                Some(value) => (start..end, format!("{}: {}", yaml::scalar(key), yaml::to_flow(value))),
                None => (start..if last.depth == 0 { end } else { mapping + last.start + 1 }, String::new()),
            });
        }
        let line = self.line(start).1;
        let column = start - line.start;
        let (mut end, mut comments, mut later_comments) = (start, Vec::new(), Vec::new());
        for token in yaml_tokens::split(&self.text[line.start..]).filter(|token| token.start >= column) {
            let (at, written) = (line.start + token.start, token.text.trim_end());
            let own_line = self.line(at).1.start;
            if written.starts_with('#') {
                later_comments.push(written);
            } else if !written.is_empty() {
                let indent =
                    Some(at - own_line).filter(|_| own_line > line.start && self.text[own_line..at].trim().is_empty());
                if indent.is_some_and(|indent| indent < column || (indent == column && written != "-"))
                    && !written.starts_with(['}', ']'])
                {
                    break;
                }
                end = at + written.len();
                comments.append(&mut later_comments);
            }
        }
        let entry = value.map(|value| yaml::to_block(&Value::from_iter([(key, value.clone())])));
        let lines: Vec<_> = comments.into_iter().chain(entry.iter().flat_map(|entry| entry.split('\n'))).collect();
        if lines.is_empty() && self.text[line.start..start].trim().is_empty() && end == self.line(end).1.end {
            return Some((self.line(line.start.checked_sub(1)?).1.end..end, String::new()));
        }
        Some((start..end, lines.join(&format!("\n{:column$}", ""))))
    }

    /// Adds to the end of the collection at `pointer`, in whichever style it is written.
    fn extension(&self, pointer: &str, is_empty: bool, flow: &str, block: &str) -> Option<(Range<usize>, String)> {
        let start = self.spans.get(pointer)?.value.start;
        if self.text[start..].starts_with(['{', '[']) {
            let end = self.end_of_flow(start)?;
            let separator = if is_empty || self.text[..end].ends_with(',') { "" } else { "," };
            return Some((end..end, format!("{separator} {flow}{}", if is_empty { " " } else { "" })));
        }
        let (_, first) = self.line(start);
        let is_list = self.value.pointer(pointer)?.is_array();
        let column = if is_list { self.text[first.clone()].find('-')? } else { start - first.start };
        let (mut end, mut next) = (first.end, first.start);
        for (index, line) in self.text[first.start..].split_inclusive('\n').enumerate() {
            let content = line.trim_start();
            let indent = line.len() - content.len();
            let is_inside = indent > column || indent == column && (!is_list || content.starts_with('-'));
            let is_marker = indent == 0 && (content.starts_with("...") || content.starts_with("---"));
            if index > 0 && !content.is_empty() {
                match (is_inside && !is_marker, content.starts_with('#')) {
                    (true, _) => end = next + line.trim_end_matches(['\r', '\n']).len(),
                    (false, true) => {}
                    (false, false) => break,
                }
            }
            next += line.len();
        }
        let indented =
            block.split('\n').map(|line| if line.is_empty() { "\n".into() } else { format!("\n{:column$}{line}", "") });
        Some((end..end, indented.collect()))
    }

    /// The end of the last thing written inside the flow collection that opens at `start`.
    fn end_of_flow(&self, start: usize) -> Option<usize> {
        let mut end = start;
        for token in yaml_tokens::split(&self.text[start..]) {
            if token.depth == 0 {
                return Some(end);
            }
            let written = token.text.trim_end();
            if !written.is_empty() && !written.starts_with('#') {
                end = start + token.start + written.len();
            }
        }
        None
    }
}
