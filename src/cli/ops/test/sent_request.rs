//! Compares the request that an API got with the one that an example expects.

use super::compare::differences;
use crate::util::{plain_text, regex};
use axum::body::Bytes;
use axum::http::{HeaderMap, header};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

#[derive(PartialEq)]
pub(super) struct SentRequest {
    /// The method and the target, as in `GET /issues?page=2`.
    pub line: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

type Pairs = Vec<(String, String)>;

impl SentRequest {
    /// `query_keys` name the query parameters that are credentials, which `expected` need not repeat.
    pub fn mismatches(&self, expected: &Value, query_keys: &[String]) -> Vec<String> {
        let mut found = Vec::new();
        let mut differs = |part: &str, expected: &str, sent: &str| {
            found.push(format!("{part}:\n  expected: {expected}\n      sent: {sent}"));
        };
        if let Some(line) = expected["request"].as_str().filter(|line| !self.has_line(line, query_keys)) {
            differs("request", line, &self.line);
        }
        for (name, value) in expected["headers"].as_object().into_iter().flatten() {
            let (wanted, sent) = (plain_text(value), self.header(name));
            if sent.as_ref() != Some(&wanted) {
                differs(&format!("header {name}"), &wanted, sent.as_deref().unwrap_or("nothing"));
            }
        }
        if let Some(body) = expected.get("body") {
            let (wanted, sent) = self.comparable_bodies(body);
            differences(&wanted, sent.as_ref(), "body", &mut found);
        }
        found
    }

    fn header(&self, name: &str) -> Option<String> {
        let values: Vec<_> =
            self.headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    /// Neither percent-encoding nor the order of differently named parameters matters.
    fn has_line(&self, expected: &str, query_keys: &[String]) -> bool {
        let parse = |line: &str| {
            let (start, query) = line.split_once('?').unwrap_or((line, ""));
            let mut query = pairs(query);
            query.sort_by(|(one, _), (other, _)| one.cmp(other));
            (start.split('/').map(decoded).collect::<Vec<_>>(), query)
        };
        let (wanted, mut sent) = (parse(expected), parse(&self.line));
        sent.1.retain(|(name, _)| !query_keys.contains(name) || wanted.1.iter().any(|(other, _)| other == name));
        wanted == sent
    }

    /// The expected body and the sent one, in the same form.
    fn comparable_bodies(&self, expected: &Value) -> (Value, Option<Value>) {
        let text = String::from_utf8_lossy(&self.body);
        let media_type = self.header(header::CONTENT_TYPE.as_str()).unwrap_or_default();
        let fields = if media_type.starts_with("application/x-www-form-urlencoded") {
            Some(pairs(&text))
        } else {
            regex!(r#"^multipart/.*boundary="?([^";]+)"#).captures(&media_type).map(|found| parts(&text, &found[1]))
        };
        if let Some((wanted, sent)) = expected.as_object().zip(fields) {
            let wanted = wanted.iter().flat_map(|(name, value)| {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                items.iter().map(|item| (name.clone(), plain_text(item)))
            });
            return (by_name(wanted.collect()), Some(by_name(sent)));
        }
        let parsed = serde_json::from_str::<Value>(&text).ok().filter(|_| !expected.is_string());
        (expected.clone(), parsed.or_else(|| (!text.is_empty() || expected == "").then(|| text.into())))
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

fn pairs(query: &str) -> Pairs {
    let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| (decoded(&name.replace('+', " ")), decoded(&value.replace('+', " ")))).collect()
}

/// The name and the content of each part of a multipart body.
fn parts(body: &str, boundary: &str) -> Pairs {
    let named = |part: &str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        Some((regex!(r#"; name="([^"]*)""#).captures(head)?[1].into(), content.strip_suffix("\r\n")?.into()))
    };
    body.split(&format!("--{boundary}")).filter_map(named).collect()
}

/// A field that is repeated becomes a list.
fn by_name(fields: Pairs) -> Value {
    let mut object = Map::new();
    for (name, text) in fields {
        match object.get_mut(&name) {
            Some(Value::Array(earlier)) => earlier.push(text.into()),
            Some(first) => *first = vec![first.take(), text.into()].into(),
            None => object.extend([(name, text.into())]),
        }
    }
    object.into()
}
