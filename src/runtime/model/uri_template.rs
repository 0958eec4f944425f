//! Matches URIs against those of resources and against their RFC 6570 templates, however they are percent-encoded.

use percent_encoding::percent_decode;
use regex::bytes::Regex;
use serde_json::{Map, Value};

/// These divide a URI, so they mean something else when they are percent-encoded.
const DELIMITERS: &[u8] = b"/?#&=";

/// Each byte that `uri` stands for, and whether it is percent-encoded there.
fn decoded_bytes(uri: &str) -> impl Iterator<Item = (u8, bool)> {
    let mut rest = uri.as_bytes();
    std::iter::from_fn(move || {
        let is_encoded = matches!(rest, [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        let spelling = rest.split_off(..if is_encoded { 3 } else { 1 })?;
        Some((percent_decode(spelling).next()?, is_encoded))
    })
}

/// A URI in a form that is equal for all the ways to percent-encode it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct UriKey(Vec<(u8, bool)>);

impl UriKey {
    pub fn new(uri: &str) -> Self {
        Self(Self::parts(uri).collect())
    }

    pub fn matches(&self, uri: &str) -> bool {
        Self::parts(uri).eq(self.0.iter().copied())
    }

    fn parts(uri: &str) -> impl Iterator<Item = (u8, bool)> {
        decoded_bytes(uri).map(|(byte, is_encoded)| (byte, is_encoded && DELIMITERS.contains(&byte)))
    }
}

/// The pattern for a literal part of a template. Between two variables, punctuation must be as the template has it,
/// because encoding it is how a value holds that character.
fn literal_pattern(literal: &str, is_between_variables: bool) -> String {
    let byte_pattern = |(byte, is_encoded): (u8, bool)| {
        let (plain, encoded) = (format!(r"\x{byte:02x}"), format!("%(?i:{byte:02x})"));
        let divides = DELIMITERS.contains(&byte) || (is_between_variables && b":@!$'()*+,;-._~".contains(&byte));
        match (divides, is_encoded) {
            (true, true) => encoded,
            (true, false) => plain,
            (false, _) => format!("(?:{encoded}|{plain})"),
        }
    };
    format!("(?-u:{})", decoded_bytes(literal).map(byte_pattern).collect::<String>())
}

/// A template made of `{name}`, `{+name}` (which may hold slashes) and a closing `{?name,name}`.
pub struct UriTemplate {
    pattern: Regex,
    /// The variables that every matching URI has.
    pub path_variables: Vec<String>,
    /// The optional variables of the query.
    pub query_variables: Vec<String>,
}

impl UriTemplate {
    /// Parses `template`, or says what is wrong with it.
    pub fn new(template: &str) -> Result<Self, String> {
        let (mut pattern, mut path_variables, mut query_variables) = ("^".to_owned(), Vec::new(), Vec::new());
        let mut rest = template;
        while let Some((literal, after)) = rest.split_once('{') {
            let (expression, after) = after.split_once('}').ok_or("a `{` is never closed")?;
            pattern += &literal_pattern(literal, !path_variables.is_empty() && !expression.starts_with('?'));
            if let Some(names) = expression.strip_prefix('?').filter(|_| after.is_empty()) {
                query_variables.extend(names.split(',').map(str::to_owned));
                pattern += r"(?:\?([^#]*))?";
            } else {
                pattern += if expression.starts_with('+') { "([^?#]+)" } else { "([^/?#]+)" };
                path_variables.push(expression.strip_prefix('+').unwrap_or(expression).to_owned());
            }
            rest = after;
        }
        let is_name = |name: &&String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if let Some(name) = path_variables.iter().chain(&query_variables).find(|name| !is_name(name)) {
            return Err(format!("`{{{name}}}` is none of `{{name}}`, `{{+name}}` and a closing `{{?name,name}}`"));
        }
        pattern += &literal_pattern(rest, false);
        let pattern = Regex::new(&format!("{pattern}$")).map_err(|error| error.to_string())?;
        Ok(Self { pattern, path_variables, query_variables })
    }

    /// The decoded variables of `uri`, if it matches.
    pub fn matches(&self, uri: &str) -> Option<Map<String, Value>> {
        let found = self.pattern.captures(uri.as_bytes())?;
        let path = self.path_variables.iter().enumerate().map(|(index, name)| (name.as_str(), &found[index + 1]));
        let query = found.get(self.path_variables.len() + 1).map_or("", |query| &uri[query.range()]);
        let query = query.split('&').filter_map(|pair| pair.split_once('='));
        let query = query.filter(|(name, _)| self.query_variables.iter().any(|known| known == name));
        path.chain(query.map(|(name, text)| (name, text.as_bytes())))
            .map(|(name, text)| Some((name.into(), percent_decode(text).decode_utf8().ok()?.into())))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn literal_parts_match_in_any_encoding() {
        for (template, uri, expected) in [
            ("a://größe/{x}", "a://gr%C3%b6%C3%9Fe/%C3%A4", json!({ "x": "ä" })),
            ("a://gr%C3%B6%C3%9Fe/{x}/my%20file", "a://größe/ä/my file", json!({ "x": "ä" })),
            ("a://100%/{x} ö {y}{?z}", "a://100%25/1%20%C3%B6%202?z=%26", json!({ "x": "1", "y": "2", "z": "&" })),
            ("a://{x},{y}", "a://1,2%2C3", json!({ "x": "1", "y": "2,3" })),
            ("a://b/{x}", "a://b%2F1", Value::Null),
            ("a://b/{x}", "a://b/%FF", Value::Null),
        ] {
            assert_eq!(json!(UriTemplate::new(template).unwrap().matches(uri)), expected, "{template} {uri}");
        }
    }

    #[test]
    fn only_delimiters_differ_from_their_encodings() {
        assert!(UriKey::new("a://ö [1],100%").matches("a://%c3%B6%20%5B1%5D%2C100%25"));
        assert!(!UriKey::new("a://b/c").matches("a://b%2Fc"));
        assert!(!UriKey::new("a://b%20c").matches("a://b%2520c"));
    }
}
