//! Sets of JSON types.

use serde_json::Value;
use std::ops::{BitAnd, BitOr};

/// A set of JSON types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Types(u8);

#[allow(missing_docs, reason = "each is the JSON type of its name")]
impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    /// Numbers that are not whole.
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(4 | 8);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ANY: Self = Self(127);

    /// The type of a value.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() != 0.0) => Self::FRACTION,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// The types that a schema's own `type`, `enum` and `const` allow.
    pub fn declared(schema: &Value) -> Self {
        let named = |name: &Value| match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::ANY,
        };
        let by_type = match &schema["type"] {
            Value::Array(names) => names.iter().map(named).fold(Self::NONE, BitOr::bitor),
            name => named(name),
        };
        let by_enum =
            schema["enum"].as_array().map_or(Self::ANY, |all| all.iter().map(Self::of).fold(Self::NONE, BitOr::bitor));
        if *schema == false { Self::NONE } else { by_type & by_enum & schema.get("const").map_or(Self::ANY, Self::of) }
    }

    /// The names of the types, as in `"string" or "null"`.
    pub(super) fn describe(self) -> String {
        let number = if self.has(Self::FRACTION) { "number" } else { "integer" };
        let all = [
            (Self::OBJECT, "object"),
            (Self::ARRAY, "array"),
            (Self::STRING, "string"),
            (Self::NUMBER, number),
            (Self::BOOLEAN, "boolean"),
            (Self::NULL, "null"),
        ];
        let names = all.iter().filter(|(types, _)| self.has(*types)).map(|(_, name)| format!("\"{name}\""));
        names.collect::<Vec<_>>().join(" or ")
    }

    /// Whether the two sets share a type.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// This set without the types in `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Types {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
