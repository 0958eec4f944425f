//! Finds a document's operations.

use super::prose;
use super::source::Source;
use crate::lint::description_length::{self, MIN_LENGTH};
use crate::util::{plain_text, regex};
use mcp_tools_runtime::manifest::Http;
use serde_json::{Value, json};

const MAX_DESCRIPTION_BYTES: usize = 300;
const MAX_TAGS: usize = 20;
/// Far more than any API has. A few kilobytes of references could otherwise ask for any amount.
const MAX_OPERATIONS: usize = 50_000;
const MAX_REFERRED_BYTES: usize = 64 << 20;

pub struct Operation<'a> {
    /// In capitals.
    pub method: String,
    /// The key under `paths`, as it is written.
    pub path: &'a str,
    pub path_item: &'a Value,
    /// What holds the `$ref` to `path_item`, and may have `parameters` and `servers` too. Null if there is none.
    pub path_reference: &'a Value,
    pub value: &'a Value,
}

/// An operation that gives no tool.
pub struct Skipped {
    /// Its method and path, or only its path if not even the methods could be read.
    pub request: String,
    pub reason: String,
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn entries(mapping: &Value) -> impl Iterator<Item = (&str, &Value)> {
    mapping.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Some documents quote their booleans.
pub fn is_true(value: &Value) -> bool {
    value == true || value == "true"
}

pub fn find_all(source: &Source) -> Result<(Vec<Operation<'_>>, Vec<Skipped>), String> {
    let (mut operations, mut skipped, mut referred_bytes) = (Vec::new(), Vec::new(), 0);
    let size_if_referred =
        |written, value: &Value| if std::ptr::eq(written, value) { 0 } else { value.to_string().len() };
    let paths = source.resolved(&source.root["paths"]).unwrap_or(&Value::Null);
    for (path, written) in entries(paths).filter(|(path, _)| !path.starts_with("x-")) {
        let path_item = source.resolved(written).unwrap_or_else(|reason| {
            skipped.push(Skipped { request: path.into(), reason });
            written
        });
        referred_bytes += size_if_referred(written, path_item);
        let path_reference = if std::ptr::eq(written, path_item) { &Value::Null } else { written };
        let beside_reference = entries(written).filter(|(key, _)| path_item.get(key).is_none());
        for (key, written) in entries(path_item).chain(beside_reference) {
            let method = key.to_uppercase();
            if !Http::METHODS.contains(&method.as_str()) {
                continue;
            }
            match source.resolved(written) {
                Ok(value) => {
                    referred_bytes += size_if_referred(written, value);
                    operations.push(Operation { method, path, path_item, path_reference, value });
                }
                Err(reason) => skipped.push(Skipped { request: format!("{method} {path}"), reason }),
            }
        }
        if operations.len() > MAX_OPERATIONS {
            return Err(format!("it has over {MAX_OPERATIONS} operations"));
        } else if referred_bytes > MAX_REFERRED_BYTES {
            return Err("its paths are huge once their references are written out".into());
        }
    }
    Ok((operations, skipped))
}

impl Operation<'_> {
    pub fn id(&self) -> Option<String> {
        Some(&self.value["operationId"]).filter(|id| id.is_string() || id.is_number()).map(plain_text)
    }

    pub fn request(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY")
    }

    /// A POST or PATCH may do anything, which is what clients assume of a tool that is not read-only.
    pub fn annotations(&self) -> Value {
        match self.method.as_str() {
            "PUT" | "DELETE" => json!({ "readOnlyHint": false, "destructiveHint": true, "idempotentHint": true }),
            _ => json!({ "readOnlyHint": self.is_read_only() }),
        }
    }

    /// Its own tags, or else the first step of its path that names a resource.
    pub fn tags(&self) -> Vec<String> {
        let own = &self.value["tags"];
        let own = items(own).take(MAX_TAGS).chain([own]).filter(|tag| tag.is_string() || tag.is_number());
        let mut tags: Vec<_> = own.map(|tag| prose::printable(plain_text(tag).trim())).collect();
        tags.retain(|tag| !tag.is_empty());
        tags.dedup();
        if tags.is_empty() {
            let is_resource = |step: &&str| {
                regex!(r"^[A-Za-z][A-Za-z0-9_-]*$").is_match(step)
                    && !regex!(r"^(?:apis?|rest|v[0-9].*)$").is_match(step)
            };
            tags.extend(self.path.split('/').find(is_resource).map(String::from));
        }
        tags
    }

    pub fn description(&self) -> String {
        let text = |key: &str, limit| {
            prose::shortened(self.value[key].as_str().or(self.path_item[key].as_str()).unwrap_or_default(), limit)
        };
        let summary = text("summary", MAX_DESCRIPTION_BYTES);
        let details = text("description", MAX_DESCRIPTION_BYTES - summary.len().min(MAX_DESCRIPTION_BYTES / 2));
        let first_sentence = details.split(". ").next().unwrap_or_default();
        let mut description = if prose::says_all_of(first_sentence, &summary) {
            details
        } else if prose::says_all_of(&summary, &details) {
            summary
        } else {
            prose::joined(&summary, &details)
        };
        if description_length::length(&description) < MIN_LENGTH {
            description = prose::joined(&description, &format!("Sends {}", prose::printable(&self.request())));
        }
        if is_true(&self.value["deprecated"]) { prose::joined("Deprecated", &description) } else { description }
    }
}
