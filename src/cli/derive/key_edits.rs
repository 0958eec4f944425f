//! Gives keys of a manifest new values, and disturbs its text as little as it can.

use crate::document::Document;
use crate::document::edit::Edit;
use serde_json::Value;

#[derive(Default)]
pub struct KeyEdits {
    small: Vec<Edit>,
    whole_keys: Vec<Edit>,
}

impl KeyEdits {
    /// Sets or removes `key` in `written`, the mapping at `pointer`, and says whether that changes it.
    pub fn set(&mut self, pointer: &str, written: &Value, key: &str, new: Option<&Value>) -> bool {
        let old = written.get(key);
        if old == new {
            return false;
        }
        self.small.extend(Edit::between(pointer, key, old, new));
        self.whole_keys.extend(match old {
            Some(_) => vec![Edit::Replace { pointer: pointer.into(), key: key.into(), value: new.cloned() }],
            None => Edit::between(pointer, key, None, new),
        });
        true
    }

    pub fn apply(&self, document: &Document) -> Option<Document> {
        if self.small.is_empty() {
            return Some(document.clone());
        }
        // Small edits leave comments where they are, but cannot be made inside an alias.
        document.edited(&self.small).or_else(|| document.edited(&self.whole_keys))
    }
}
