//! Fills a request's path, so that no value can lead to another endpoint.

use super::error::HttpError;
use super::style;
use crate::model::manifest::{Http, HttpArgument};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

/// What a URL cannot hold as it is. The manifest's text may already be encoded, so `%` stays.
const NOT_IN_URLS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'|');

/// An argument of a call, with what the manifest says about sending it.
pub(super) struct Given<'a> {
    pub argument: &'a str,
    pub wire_name: &'a str,
    pub value: &'a Value,
    pub how: &'a HttpArgument,
}

/// The path, and the query that the manifest wrote after it.
pub(super) fn fill(http: &Http, given: &[Given]) -> Result<(String, String), HttpError> {
    // Some documents tell operations on one path apart by a fragment, which is never sent.
    let template = http.path().split('#').next().unwrap_or_default();
    let (path, query) = template.split_once('?').unwrap_or((template, ""));
    let mut segments = Vec::new();
    for segment in path.split('/') {
        let (filled, last) = fill_part(segment, given)?;
        if let Some(argument) = last
            && filled.split('/').any(|segment| matches!(segment, "" | "." | ".."))
        {
            return Err(HttpError::argument(argument, "a segment of the path cannot be empty, `.` or `..`"));
        }
        segments.push(filled);
    }
    Ok((segments.join("/"), fill_part(query, given)?.0))
}

/// Also gives the last argument that it filled in.
fn fill_part<'a>(mut template: &str, given: &[Given<'a>]) -> Result<(String, Option<&'a str>), HttpError> {
    let (mut filled, mut last) = (String::new(), None);
    while let Some((before, rest)) = template.split_once('{')
        && let Some((name, after)) = rest.split_once('}')
    {
        let found = given.iter().find(|given| given.wire_name == name);
        let Given { argument, value, how, .. } =
            found.ok_or_else(|| HttpError::argument(name, "it is required, because the path holds it"))?;
        if *value == "" || style::is_empty(value) {
            return Err(HttpError::argument(argument, "it cannot be empty, because the path holds it"));
        }
        let escape = if how.allow_slashes { encode_segments } else { style::encode };
        filled.extend(utf8_percent_encode(before, NOT_IN_URLS));
        filled += &style::text(name, value, how, escape);
        (template, last) = (after, Some(*argument));
    }
    filled.extend(utf8_percent_encode(template, NOT_IN_URLS));
    Ok((filled, last))
}

fn encode_segments(text: &str) -> String {
    text.split('/').map(style::encode).collect::<Vec<_>>().join("/")
}
