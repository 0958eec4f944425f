//! Writes a draft as JSON Schema, leaving out what is wrong, and what tells a model nothing.

use super::merge::{Draft, OtherKeys};
use crate::lint::is_portable_pattern;
use crate::openapi::prose;
use crate::util::plain_text;
use mcp_tools_runtime::schema::Types;
use serde_json::{Map, Value, json};
use std::collections::{HashMap, HashSet};

const MAX_ARGUMENT_DESCRIPTION_BYTES: usize = 200;
const MAX_NESTED_DESCRIPTION_BYTES: usize = 120;
const MAX_PATTERN_BYTES: usize = 200;
const MAX_DEFAULT_BYTES: usize = 60;
const FORMATS: [&str; 10] =
    ["date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"];

/// Only JSON can carry a `null`. Elsewhere it stands for an argument that is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    Sent,
    Omitted,
}

/// Remembers its work on patterns and descriptions, which documents repeat many times.
#[derive(Default)]
pub struct Finisher<'a> {
    usable_patterns: HashMap<&'a str, bool>,
    descriptions: HashMap<(*const str, usize), String>,
}

impl<'a> Finisher<'a> {
    pub fn argument(&mut self, draft: &Draft<'a>, nulls: Nulls) -> Value {
        self.described(draft, nulls, MAX_ARGUMENT_DESCRIPTION_BYTES)
    }

    /// An argument that takes the content of a file, or of several.
    pub fn file_argument(&mut self, draft: &Draft<'a>) -> Value {
        let text = json!({ "type": "string" });
        let properties = json!({ "filename": text, "text": text, "base64": text, "contentType": text });
        let file =
            json!({ "anyOf": [text, { "type": "object", "properties": properties, "additionalProperties": false }] });
        let list = json!({ "type": "array", "items": file });
        let mut schema = if draft.has_type("array") {
            list
        } else if draft.branches.iter().any(|branch| branch.has_type("array")) {
            json!({ "anyOf": [file["anyOf"][0], file["anyOf"][1], list] })
        } else {
            file
        };
        let usage = "Give the content, not a path: text, or an object with `text` or `base64`.";
        schema["description"] = prose::joined(&self.description(draft, MAX_ARGUMENT_DESCRIPTION_BYTES), usage).into();
        schema
    }

    fn described(&mut self, draft: &Draft<'a>, nulls: Nulls, max_description_bytes: usize) -> Value {
        let mut schema = self.constraints(draft, nulls);
        if draft.is_nullable && nulls == Nulls::Sent {
            allow_null(&mut schema);
        }
        let description = self.description(draft, max_description_bytes);
        if !description.is_empty() {
            schema.insert("description".into(), description.into());
        }
        schema.into()
    }

    /// A `default` is only told of. As a keyword it would be filled in and sent, and a PATCH would reset the field.
    fn description(&mut self, draft: &Draft<'a>, limit: usize) -> String {
        let mut text = draft.description.map_or_else(String::new, |written| {
            self.descriptions.entry((written, limit)).or_insert_with(|| prose::shortened(written, limit)).clone()
        });
        if draft.is_deprecated && !text.to_lowercase().contains("deprecated") {
            text = prose::joined("Deprecated", &text);
        }
        if draft.format == Some("byte") && !text.to_lowercase().contains("base64") {
            text = prose::joined(&text, "In base64.");
        }
        let default = draft.default.filter(|it| it.is_boolean() || it.is_number() || it.is_string()).map(plain_text);
        match default.filter(|default| (1..=MAX_DEFAULT_BYTES).contains(&default.len())) {
            Some(default) if !text.to_lowercase().contains("default") => {
                prose::joined(&text, &format!("Default: {}", prose::printable(&default)))
            }
            _ => text,
        }
    }

    fn constraints(&mut self, draft: &Draft<'a>, nulls: Nulls) -> Map<String, Value> {
        let mut schema = Map::new();
        match draft.types.as_slice() {
            [] => {}
            [only] => schema.extend([("type".into(), json!(only))]),
            several => schema.extend([("type".into(), json!(several))]),
        }
        if let Some(values) = fitting_values(draft) {
            if draft.types.is_empty() && values.iter().all(Value::is_string) {
                schema.insert("type".into(), "string".into());
            }
            schema.insert("enum".into(), values.into());
            return schema;
        }
        let may_be = |name: &str| draft.types.is_empty() || draft.has_type(name);
        if may_be("string") {
            let format = draft.format.filter(|format| FORMATS.contains(format));
            schema.extend(format.map(|format| ("format".into(), format.into())));
            let pattern = draft.pattern.filter(|pattern| self.is_usable(pattern));
            schema.extend(pattern.map(|pattern| ("pattern".into(), pattern.into())));
        }
        schema.extend(draft.limits.clone());
        if draft.has_type("array") {
            let mut items = draft.items.as_deref().cloned().unwrap_or_default();
            // Documents put the items' `enum` on the array.
            items.values = items.values.or(draft.values.filter(|values| !values.iter().any(Value::is_array)));
            items.description = items.description.filter(|_| draft.description.is_none());
            schema.insert("items".into(), self.described(&items, nulls, MAX_NESTED_DESCRIPTION_BYTES));
        }
        if may_be("object") {
            self.add_properties(draft, nulls, &mut schema);
        }
        self.add_union(draft, nulls, &mut schema);
        schema
    }

    fn is_usable(&mut self, pattern: &'a str) -> bool {
        // A pattern between slashes was meant as JavaScript's literal, and as it stands refuses everything.
        let is_literal = crate::util::regex!(r"^/.*/[a-z]*$").is_match(pattern);
        let is_usable = || pattern.len() <= MAX_PATTERN_BYTES && !is_literal && is_portable_pattern(pattern);
        *self.usable_patterns.entry(pattern).or_insert_with(is_usable)
    }

    fn add_properties(&mut self, draft: &Draft<'a>, nulls: Nulls, schema: &mut Map<String, Value>) {
        let mut properties = Map::new();
        for (name, property) in draft.properties.iter().filter(|(_, property)| !property.is_read_only) {
            properties.insert((*name).into(), self.described(property, nulls, MAX_NESTED_DESCRIPTION_BYTES));
        }
        let is_required: HashSet<_> = draft.required.iter().copied().collect();
        let required: Vec<_> = properties.keys().filter(|name| is_required.contains(name.as_str())).cloned().collect();
        let has_properties = !properties.is_empty();
        if has_properties {
            schema.insert("properties".into(), properties.into());
        }
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        let others = match &draft.other_keys {
            // A branch may bring keys of its own.
            _ if !draft.branches.is_empty() => None,
            OtherKeys::Refused if has_properties => Some(false.into()),
            OtherKeys::Allowed(others) => Some(self.described(others, nulls, MAX_NESTED_DESCRIPTION_BYTES)),
            OtherKeys::Refused | OtherKeys::Unstated => None,
        };
        schema
            .extend(others.filter(|others| *others != json!({})).map(|others| ("additionalProperties".into(), others)));
    }

    fn add_union(&mut self, draft: &Draft<'a>, nulls: Nulls, schema: &mut Map<String, Value>) {
        let mut branches = Vec::new();
        for branch in &draft.branches {
            let mut branch = Draft { is_nullable: false, ..branch.clone() };
            if !draft.properties.is_empty() {
                // It would refuse the properties that are listed beside the union.
                branch.other_keys = OtherKeys::Unstated;
            }
            branches.push(self.described(&branch, nulls, MAX_NESTED_DESCRIPTION_BYTES));
        }
        set_union(schema, branches);
    }
}

/// Gives `schema` the simplest form of a union of `branches`. One that accepts anything is left out.
pub(super) fn set_union(schema: &mut Map<String, Value>, branches: Vec<Value>) {
    let mut distinct = Vec::new();
    let mut seen = HashSet::new();
    for branch in branches {
        let is_only_union = |key: &String| key == "anyOf" || key == "description";
        let nested = match (branch.as_object(), branch["anyOf"].as_array()) {
            (Some(keywords), Some(nested)) if keywords.keys().all(is_only_union) => nested.clone(),
            _ => vec![branch],
        };
        distinct.extend(nested.into_iter().filter(|branch| seen.insert(branch.to_string())));
    }
    let accepts_anything =
        |branch: &Value| branch.as_object().is_some_and(|it| it.keys().all(|key| key == "description"));
    schema.shift_remove("anyOf");
    if distinct.is_empty() || distinct.iter().any(accepts_anything) {
        return;
    }
    match distinct.as_mut_slice() {
        [Value::Object(only)] if schema.keys().all(|key| key == "description" || only.get(key) == schema.get(key)) => {
            for (keyword, value) in std::mem::take(only) {
                schema.entry(keyword).or_insert(value);
            }
        }
        _ => _ = schema.insert("anyOf".into(), distinct.into()),
    }
}

/// The values of its `enum`, as its type has them. `None` if it has none, or they cannot be right.
fn fitting_values(draft: &Draft) -> Option<Vec<Value>> {
    let fits = |value: &Value| {
        let name = match value {
            Value::String(_) => "string",
            Value::Bool(_) => "boolean",
            Value::Array(_) => "array",
            Value::Number(_) if Types::of(value) == Types::INTEGER && draft.has_type("integer") => "integer",
            Value::Number(_) => "number",
            _ => "object",
        };
        draft.types.is_empty() || draft.has_type(name)
    };
    let convert = |value: &Value| match value {
        _ if fits(value) => Some(value.clone()),
        Value::Number(_) | Value::Bool(_) if draft.has_type("string") => Some(value.to_string().into()),
        Value::String(text) => serde_json::from_str(text).ok().filter(fits),
        _ => None,
    };
    let written = draft.values?;
    let mut values = written.iter().filter(|value| !value.is_null()).map(convert).collect::<Option<Vec<_>>>()?;
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_string()));
    Some(values).filter(|values| !values.is_empty())
}

fn allow_null(schema: &mut Map<String, Value>) {
    match schema.get_mut("type") {
        Some(Value::Array(names)) if !names.contains(&"null".into()) => names.push("null".into()),
        Some(name @ Value::String(_)) if name != "null" => *name = json!([name, "null"]),
        _ => {}
    }
    for (keyword, null) in [("enum", Value::Null), ("anyOf", json!({ "type": "null" }))] {
        if let Some(Value::Array(allowed)) = schema.get_mut(keyword) {
            allowed.push(null);
        }
    }
}
