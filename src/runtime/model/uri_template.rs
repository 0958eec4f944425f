//! Matches URIs against the RFC 6570 templates of resources.

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value};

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
            pattern += &regex::escape(literal);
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
        let pattern = Regex::new(&format!("{pattern}{}$", regex::escape(rest))).map_err(|error| error.to_string())?;
        Ok(Self { pattern, path_variables, query_variables })
    }

    /// The decoded variables of `uri`, if it matches.
    pub fn matches(&self, uri: &str) -> Option<Map<String, Value>> {
        let found = self.pattern.captures(uri)?;
        let path = self.path_variables.iter().enumerate().map(|(index, name)| (name.as_str(), &found[index + 1]));
        let query = found.get(self.path_variables.len() + 1).map_or("", |query| query.as_str());
        let query = query.split('&').filter_map(|pair| pair.split_once('='));
        let query = query.filter(|(name, _)| self.query_variables.iter().any(|known| known == name));
        path.chain(query)
            .map(|(name, text)| Some((name.into(), percent_decode_str(text).decode_utf8().ok()?.into())))
            .collect()
    }
}
