//! A shortcut for schemas that use only the commonest keywords, as most tools' do.
//!
//! The validator compiles JSON Schema's meta-schema before the first schema, which doubles a server's start-up time.
//! A plain schema is known to be well formed, and to accept most values, without it. This never refuses a value: what
//! it does not accept goes to the validator.

use super::types::Types;
use serde_json::{Map, Value};
use std::collections::HashSet;

/// Up to this size, integers and floats compare exactly.
const EXACT: f64 = (1_u64 << 53) as f64;
const TYPE_NAMES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(super) struct Plain {
    types: Types,
    choices: Option<Vec<Value>>,
    numbers: Bounds,
    characters: Bounds,
    item_count: Bounds,
    items: Option<Box<Plain>>,
    properties: Vec<(String, Plain)>,
    required: Vec<String>,
    is_closed: bool,
    /// Whether it or any schema within it has a default.
    pub has_defaults: bool,
}

#[derive(Default)]
struct Bounds {
    least: Option<f64>,
    most: Option<f64>,
}

impl Bounds {
    fn hold(&self, measure: impl FnOnce() -> f64) -> bool {
        if self.least.is_none() && self.most.is_none() {
            return true;
        }
        let found = measure();
        found.abs() < EXACT
            && self.least.is_none_or(|least| found >= least)
            && self.most.is_none_or(|most| found <= most)
    }
}

impl Plain {
    /// `None` if `schema` has any other keyword, or one of these is not well formed.
    pub fn of(schema: &Value) -> Option<Self> {
        let mut plain = Self {
            types: Types::declared(schema),
            choices: None,
            numbers: Bounds::default(),
            characters: Bounds::default(),
            item_count: Bounds::default(),
            items: None,
            properties: Vec::new(),
            required: Vec::new(),
            is_closed: false,
            has_defaults: schema.get("default").is_some(),
        };
        for (keyword, value) in schema.as_object()? {
            let count = || value.as_u64().map(|count| count as f64);
            match (keyword.as_str(), value) {
                ("default", _) | ("title" | "description" | "format", Value::String(_)) => {}
                ("examples", Value::Array(_)) | ("deprecated" | "readOnly" | "writeOnly", Value::Bool(_)) => {}
                ("type", Value::String(name)) if TYPE_NAMES.contains(&name.as_str()) => {}
                ("type", Value::Array(names))
                    if !names.is_empty() && distinct_texts(names)?.iter().all(|name| TYPE_NAMES.contains(name)) => {}
                ("enum", Value::Array(choices)) => plain.choices = Some(choices.clone()),
                ("minimum", _) => plain.numbers.least = Some(value.as_f64()?),
                ("maximum", _) => plain.numbers.most = Some(value.as_f64()?),
                ("minLength", _) => plain.characters.least = Some(count()?),
                ("maxLength", _) => plain.characters.most = Some(count()?),
                ("minItems", _) => plain.item_count.least = Some(count()?),
                ("maxItems", _) => plain.item_count.most = Some(count()?),
                ("items", _) => plain.items = Some(Box::new(Self::of(value)?)),
                ("properties", Value::Object(properties)) => {
                    for (name, property) in properties {
                        plain.properties.push((name.clone(), Self::of(property)?));
                    }
                }
                ("required", Value::Array(names)) => {
                    plain.required = distinct_texts(names)?.into_iter().map(Into::into).collect();
                }
                ("additionalProperties", Value::Bool(is_open)) => plain.is_closed = !is_open,
                _ => return None,
            }
        }
        plain.properties.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        let mut inner = plain.properties.iter().map(|(_, property)| property).chain(plain.items.as_deref());
        plain.has_defaults |= inner.any(|schema| schema.has_defaults);
        Some(plain)
    }

    /// Whether `value` is surely valid, and has no number such as `30.0` where only an integer is allowed.
    pub fn accepts(&self, value: &Value) -> bool {
        let fits = match value {
            Value::Null => self.types.has(Types::NULL),
            Value::Bool(_) => self.types.has(Types::BOOLEAN),
            Value::Number(number) => {
                self.types.has(if number.is_f64() { Types::FRACTION } else { Types::INTEGER })
                    && self.numbers.hold(|| number.as_f64().unwrap_or(f64::NAN))
            }
            Value::String(text) => {
                self.types.has(Types::STRING) && self.characters.hold(|| text.chars().count() as f64)
            }
            Value::Array(items) => {
                self.types.has(Types::ARRAY)
                    && self.item_count.hold(|| items.len() as f64)
                    && self.items.as_ref().is_none_or(|schema| items.iter().all(|item| schema.accepts(item)))
            }
            Value::Object(members) => self.types.has(Types::OBJECT) && self.accepts_members(members),
        };
        fits && self.choices.as_ref().is_none_or(|choices| choices.contains(value))
    }

    fn accepts_members(&self, members: &Map<String, Value>) -> bool {
        self.required.iter().all(|name| members.contains_key(name))
            && members.iter().all(|(key, member)| match self.properties.binary_search_by(|(name, _)| name.cmp(key)) {
                Ok(position) => self.properties[position].1.accepts(member),
                Err(_) => !self.is_closed,
            })
    }
}

fn distinct_texts(values: &[Value]) -> Option<Vec<&str>> {
    let mut seen = HashSet::new();
    values.iter().map(|value| value.as_str().filter(|&text| seen.insert(text))).collect()
}
