//! Keeps secret values out of what a server says.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

const MASK: &str = "[secret]";
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The values that one server masks. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, so that a secret which contains another is masked whole.
    forms: Arc<RwLock<Vec<String>>>,
}

impl Secrets {
    /// Masking anything shorter would mangle ordinary words.
    pub const MIN_LENGTH: usize = 8;

    /// From now on, masks `secret`, also as it is spelt inside JSON, a URL or `{:?}`.
    pub(crate) fn add(&self, secret: &str) {
        if secret.chars().count() < Self::MIN_LENGTH {
            return;
        }
        let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
        let mut forms = self.forms.write().unwrap_or_else(PoisonError::into_inner);
        forms.extend([
            secret.to_owned(),
            unquoted(Value::from(secret).to_string()),
            unquoted(format!("{secret:?}")),
            utf8_percent_encode(secret, URL_ESCAPED).to_string(),
        ]);
        // A value read from a file often ends in a line break that the function trims.
        forms.extend(Some(secret.trim().to_owned()).filter(|trimmed| trimmed.len() >= Self::MIN_LENGTH));
        forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        forms.dedup();
    }

    fn forms(&self) -> RwLockReadGuard<'_, Vec<String>> {
        self.forms.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// `text` with `[secret]` in place of each secret.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for form in self.forms().iter() {
            if text.contains(form) {
                text = text.replace(form, MASK).into();
            }
        }
        text
    }

    pub(crate) fn mask_value(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.mask(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.mask_value(item)).collect(),
            Value::Object(map) => {
                map.into_iter().map(|(key, item)| (self.mask(&key).into_owned(), self.mask_value(item))).collect()
            }
            other => other,
        }
    }

    /// How many bytes at the end of `text` may be the start of a secret whose rest has yet to arrive.
    pub(crate) fn unfinished_length(&self, text: &str) -> usize {
        let started =
            |form: &String| form.char_indices().rev().map(|(at, _)| at).find(|&at| text.ends_with(&form[..at]));
        self.forms().iter().filter_map(started).max().unwrap_or(0)
    }
}
