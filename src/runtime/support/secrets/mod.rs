//! Keeps secret values out of what a server says.

mod forms;
mod json;
mod search;
mod spelling;
#[cfg(test)]
mod tests;

pub use forms::is_credential_name;

use search::{CONTEXT_BYTES, Found, Index};
use serde_json::Value;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

/// The values that one server masks. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    secrets: Vec<Secret>,
    index: Index,
}

struct Secret {
    value: String,
    /// The variable that holds it, unless it is one of the bridge's own credentials.
    variable: Option<String>,
    is_masked_in_results: bool,
}

impl Secrets {
    /// A shorter value turns up inside other words by chance, so it is masked only as a whole word.
    pub const MIN_LENGTH: usize = forms::MIN_LENGTH;

    /// From now on, masks `value` in errors and logs.
    pub(crate) fn add(&self, value: &str) {
        self.insert(Secret { value: value.into(), variable: None, is_masked_in_results: false });
    }

    /// From now on, masks a variable's value in errors and logs, and in results if so told.
    pub(crate) fn add_variable(&self, name: &str, value: &str, is_masked_in_results: bool) {
        self.insert(Secret { value: value.into(), variable: Some(name.into()), is_masked_in_results });
    }

    /// Stops masking a value that is no longer in use, such as an old token.
    pub(crate) fn forget(&self, value: &str) {
        let Known { secrets, index } = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        secrets.retain(|secret| secret.value != value);
        *index = Index::default();
        for (number, secret) in secrets.iter().enumerate() {
            forms::forms_of(&secret.value).into_iter().for_each(|form| index.add(number, form));
        }
    }

    fn insert(&self, secret: Secret) {
        let Known { secrets, index } = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        let is_same = |known: &&mut Secret| known.value == secret.value && known.variable == secret.variable;
        if let Some(known) = secrets.iter_mut().find(is_same) {
            known.is_masked_in_results |= secret.is_masked_in_results;
            return;
        }
        let forms = forms::forms_of(&secret.value);
        if !forms.is_empty() {
            forms.into_iter().for_each(|form| index.add(secrets.len(), form));
            secrets.push(secret);
        }
    }

    /// `text` with `[secret]` in place of each secret.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.in_logs().text(text)
    }

    pub(crate) fn mask_value(&self, mut value: Value) -> Value {
        self.in_logs().value(&mut value);
        value
    }

    pub(crate) fn in_logs(&self) -> Mask<'_> {
        Mask { secrets: self, reveals: None }
    }

    /// The mask for the successful results of an entry that reveals these variables.
    pub(crate) fn in_results<'a>(&'a self, reveals: &'a [String]) -> Mask<'a> {
        Mask { secrets: self, reveals: Some(reveals) }
    }

    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The secrets that are hidden in one kind of output.
#[derive(Clone, Copy)]
pub(crate) struct Mask<'a> {
    secrets: &'a Secrets,
    /// `None` in errors and logs, where every secret is hidden.
    reveals: Option<&'a [String]>,
}

impl Mask<'_> {
    fn hides(&self, secret: &Secret) -> bool {
        self.reveals.is_none_or(|reveals| {
            secret.is_masked_in_results && !secret.variable.as_ref().is_some_and(|name| reveals.contains(name))
        })
    }

    pub fn hides_nothing(&self) -> bool {
        !self.secrets.known().secrets.iter().any(|secret| self.hides(secret))
    }

    fn find(&self, bytes: &[u8], start: usize) -> Found {
        if self.hides_nothing() {
            return Found::default();
        }
        let known = self.secrets.known();
        known.index.find(bytes, start, |secret| self.hides(&known.secrets[secret]))
    }

    /// A text that is a JSON object or array stays one.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let ranges = self.find(text.as_bytes(), 0).ranges;
        if ranges.is_empty() {
            text.into()
        } else if json::is_object_or_array(text) {
            self.replace_in_json(text, &ranges).into()
        } else {
            String::from_utf8_lossy(&search::replace(text.as_bytes(), 0..text.len(), &ranges)).into_owned().into()
        }
    }

    /// Masks any JSON text. A number that holds a secret becomes a string.
    pub fn json(&self, json: String) -> String {
        let ranges = self.find(json.as_bytes(), 0).ranges;
        if ranges.is_empty() { json } else { self.replace_in_json(&json, &ranges) }
    }

    fn replace_in_json(&self, json: &str, ranges: &[Range<usize>]) -> String {
        json::replace(json, ranges, |text| self.text(text).into_owned())
    }

    pub fn value(&self, value: &mut Value) {
        if !self.hides_nothing() {
            *value = serde_json::from_str(&self.json(value.to_string())).unwrap_or_else(|_| search::MASK.into());
        }
    }

    /// Masks the pieces of one whole, across which a secret may lie. Gives `None` if they hold no secret.
    pub fn pieces(&self, pieces: &[impl AsRef<[u8]>]) -> Option<Vec<Vec<u8>>> {
        let whole = pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>().concat();
        let (ranges, mut end) = (self.find(&whole, 0).ranges, 0);
        let masked = pieces.iter().map(|piece| {
            let start = end;
            end += piece.as_ref().len();
            search::replace(&whole, start..end, &ranges)
        });
        (!ranges.is_empty()).then(|| masked.collect())
    }
}

/// Masks printed text that arrives in reads, any of which can end in the middle of a secret.
#[derive(Default)]
pub(crate) struct MaskedStream {
    /// The last bytes that were passed on, and then those that are held back.
    bytes: Vec<u8>,
    passed_on: usize,
}

impl MaskedStream {
    /// Takes more text, and gives all that cannot be the start of a secret. The last read gives the rest.
    pub fn push(&mut self, secrets: &Secrets, text: &str, is_last: bool) -> String {
        self.bytes.extend_from_slice(text.as_bytes());
        let Found { ranges, undecided } = secrets.in_logs().find(&self.bytes, self.passed_on);
        let end = undecided.filter(|_| !is_last).unwrap_or(self.bytes.len());
        let end = ranges.iter().find(|range| range.contains(&end)).map_or(end, |range| range.start.max(self.passed_on));
        let masked = search::replace(&self.bytes, self.passed_on..end, &ranges);
        self.passed_on = end.min(CONTEXT_BYTES);
        self.bytes.drain(..end - self.passed_on);
        String::from_utf8_lossy(&masked).into_owned()
    }
}
