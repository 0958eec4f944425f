//! The notes, in memory. One process serves every call, so they last until the server stops.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

static NOTES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

pub fn notes() -> MutexGuard<'static, BTreeMap<String, String>> {
    NOTES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn text(title: &str) -> Result<String> {
    notes()
        .get(title)
        .cloned()
        .with_context(|| format!("there is no note titled `{title}`"))
}

pub fn uri(title: &str) -> String {
    let encode = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    format!(
        "notes://note/{}",
        title.bytes().map(encode).collect::<String>()
    )
}
