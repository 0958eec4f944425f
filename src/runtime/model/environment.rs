//! What functions see of the environment, and the masking of secrets.

use crate::model::manifest::Variable;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard};

/// The bridge's own credentials, which functions never see.
pub const CREDENTIALS: [&str; 3] = ["MCP_TOKEN", "MCP_SSE_TOKEN", "MCP_STATE_KEY"];
/// Masking anything shorter would mangle ordinary words.
pub const SHORTEST_SECRET: usize = 8;
const MASK: &str = "[secret]";
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Longest first, so that a secret which contains another is masked whole.
static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());
static HIDDEN_CREDENTIALS: OnceLock<Vec<(&str, String)>> = OnceLock::new();

/// A variable's value. Empty, or a `${...}` that a client left unexpanded, counts as unset.
pub fn value_of(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty() && !is_placeholder(value))
}

/// One of the bridge's own credentials, also after it has been hidden from functions.
pub(crate) fn credential(name: &str) -> Option<String> {
    let hidden = HIDDEN_CREDENTIALS.get().into_iter().flatten().find(|(hidden, _)| *hidden == name);
    hidden.map(|(_, value)| value.clone()).or_else(|| value_of(name)).inspect(|value| protect(value))
}

/// Gives functions that run in this process the environment that a worker would have.
///
/// # Safety
/// No other thread may be running.
pub(crate) unsafe fn hide_from_this_process(declared: &[Variable]) {
    HIDDEN_CREDENTIALS
        .get_or_init(|| CREDENTIALS.into_iter().filter_map(|name| Some((name, value_of(name)?))).collect());
    for name in hidden(declared) {
        // SAFETY: see above.
        unsafe { std::env::remove_var(name) };
    }
}

fn is_placeholder(value: &str) -> bool {
    value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).is_some_and(|inside| !inside.contains('}'))
}

/// The variables to take out of a function's environment.
pub(crate) fn hidden(declared: &[Variable]) -> Vec<String> {
    let is_hidden = |name: &str, value: &str| {
        // Windows ignores the case of a variable's name.
        CREDENTIALS
            .iter()
            .any(|&credential| credential == name || (cfg!(windows) && credential.eq_ignore_ascii_case(name)))
            || is_placeholder(value)
            || (value.is_empty() && declared.iter().any(|variable| variable.name == name))
    };
    let readable =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    readable.filter(|(name, value)| is_hidden(name, value)).map(|(name, _)| name).collect()
}

/// From now on, masks the values of those of `variables` that are secret.
pub(crate) fn protect_variables(variables: &[Variable]) {
    variables
        .iter()
        .filter(|variable| variable.secret)
        .filter_map(|variable| value_of(&variable.name))
        .for_each(|value| protect(&value));
}

/// From now on, masks `secret`, also as it is spelt inside JSON, a URL or `{:?}`.
pub(crate) fn protect(secret: &str) {
    if secret.chars().count() < SHORTEST_SECRET {
        return;
    }
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    secrets.extend([
        secret.to_owned(),
        unquoted(Value::from(secret).to_string()),
        unquoted(format!("{secret:?}")),
        utf8_percent_encode(secret, URL_ESCAPED).to_string(),
    ]);
    // A value read from a file often ends in a line break that the function trims.
    secrets.extend(Some(secret.trim().to_owned()).filter(|trimmed| trimmed.len() >= SHORTEST_SECRET));
    secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    secrets.dedup();
}

fn secrets() -> RwLockReadGuard<'static, Vec<String>> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner)
}

/// `text` without the values of the declared secrets.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mask_one = |text: Cow<'_, str>, secret: &String| text.contains(secret).then(|| text.replace(secret, MASK));
    secrets().iter().fold(text.into(), |text, secret| mask_one(Cow::Borrowed(&text), secret).map_or(text, Cow::Owned))
}

pub(crate) fn mask_value(value: Value) -> Value {
    match value {
        Value::String(text) => mask(&text).into(),
        Value::Array(items) => items.into_iter().map(mask_value).collect(),
        Value::Object(map) => map.into_iter().map(|(key, item)| (mask(&key).into_owned(), mask_value(item))).collect(),
        other => other,
    }
}

/// How many bytes at the end of `text` may be the start of a secret whose rest has yet to arrive.
pub(crate) fn unfinished_secret(text: &str) -> usize {
    let started =
        |secret: &String| secret.char_indices().rev().map(|(at, _)| at).find(|&at| text.ends_with(&secret[..at]));
    secrets().iter().filter_map(started).max().unwrap_or(0)
}
