//! What each keyword holds. This covers every draft at once, because a schema with mistakes may mix them.

use serde_json::Value;

/// What the value of a keyword is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    /// One schema, or for `items` in older drafts a list of them.
    Schema,
    SchemaList,
    /// A mapping whose keys are names that the author chose, not keywords.
    SchemasByName,
    /// As `SchemasByName`, with lists of names for values.
    ListsByName,
    /// Values of the kind that the schema describes. Nothing in them is a keyword.
    Data,
    Other,
}

impl Holds {
    pub fn of(keyword: &str) -> Self {
        match keyword {
            "additionalItems" | "items" | "contains" | "unevaluatedItems" => Self::Schema,
            "additionalProperties" | "propertyNames" | "unevaluatedProperties" => Self::Schema,
            "if" | "then" | "else" | "not" | "contentSchema" => Self::Schema,
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => Self::SchemaList,
            "$defs" | "definitions" | "dependencies" | "dependentSchemas" => Self::SchemasByName,
            "patternProperties" | "properties" => Self::SchemasByName,
            "dependentRequired" => Self::ListsByName,
            "const" | "default" | "enum" | "examples" => Self::Data,
            _ => Self::Other,
        }
    }
}

/// A copy of `schema` with only the entries that `keep` accepts, at any depth. Data such as a default is kept whole.
///
/// `keep` gets each entry's keyword and value. The keyword is `None` where the key is a name, such as a property's.
pub fn filter_entries(schema: &Value, keep: fn(Option<&str>, &Value) -> bool) -> Value {
    let copy = |keyword: &str, value: &Value| match (Holds::of(keyword), value) {
        (Holds::Data, _) => value.clone(),
        (Holds::SchemasByName | Holds::ListsByName, Value::Object(named)) => {
            let kept = named.iter().filter(|(_, child)| keep(None, child));
            kept.map(|(name, child)| (name.clone(), filter_entries(child, keep))).collect()
        }
        _ => filter_entries(value, keep),
    };
    match schema {
        Value::Array(items) => items.iter().map(|item| filter_entries(item, keep)).collect(),
        Value::Object(entries) => {
            let kept = entries.iter().filter(|(keyword, value)| keep(Some(keyword), value));
            kept.map(|(keyword, value)| (keyword.clone(), copy(keyword, value))).collect()
        }
        other => other.clone(),
    }
}
