//! A schema reduced to what defaults and coercion need: the types allowed at each place.

use jsonschema::Validator;
use serde_json::Value;
use std::collections::HashMap;
use std::ops::{BitAnd, BitOr};
use std::sync::OnceLock;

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

    /// The types that `schema` allows, following references within `root` and combinators.
    pub fn allowed(root: &Value, schema: &Value) -> Self {
        fn allowed(root: &Value, schema: &Value, fuel: &mut u32) -> Types {
            let Some(left) = fuel.checked_sub(1) else { return Types::ANY };
            *fuel = left;
            let mut types = Types::declared(schema);
            let parts = resolve(root, schema).map(|(_, target)| target).into_iter();
            for part in parts.chain(schema["allOf"].as_array().into_iter().flatten()) {
                types = types & allowed(root, part, fuel);
            }
            for branches in ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()) {
                types = types & branches.iter().fold(Types::NONE, |all, branch| all | allowed(root, branch, fuel));
            }
            types
        }
        allowed(root, schema, &mut 256)
    }

    /// Whether the two sets share a type.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// This set less `other`.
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

/// A key as a step of a JSON pointer.
pub fn escape_pointer(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The pointer and the target of `schema`'s `$ref`, if it leads to a place in `root`.
pub fn resolve<'a>(root: &'a Value, schema: &Value) -> Option<(String, &'a Value)> {
    fn anchored(value: &Value, name: &str) -> Option<String> {
        let below = |step: String, child| Some(format!("/{step}{}", anchored(child, name)?));
        match value {
            Value::Object(_) if value["$anchor"] == name => Some(String::new()),
            Value::Object(map) => map.iter().find_map(|(key, child)| below(escape_pointer(key), child)),
            Value::Array(items) => items.iter().enumerate().find_map(|(index, child)| below(index.to_string(), child)),
            _ => None,
        }
    }
    let fragment = schema["$ref"].as_str()?.strip_prefix('#')?;
    let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8().ok()?;
    let pointer =
        if fragment.is_empty() || fragment.starts_with('/') { fragment.into() } else { anchored(root, &fragment)? };
    root.pointer(&pointer).map(|target| (pointer, target))
}

pub(super) type ShapeId = usize;

pub(super) struct Property {
    pub shape: ShapeId,
    pub required: bool,
    pub default: Option<Value>,
}

pub(super) struct Shape {
    pub pointer: String,
    pub types: Types,
    pub properties: Vec<(String, Property)>,
    pub patterned: Vec<(regex::Regex, ShapeId)>,
    pub additional: Option<ShapeId>,
    pub prefix_items: Vec<ShapeId>,
    pub items: Option<ShapeId>,
    /// `$ref` and `allOf`.
    pub parts: Vec<ShapeId>,
    /// `anyOf` and `oneOf`.
    pub unions: Vec<Vec<ShapeId>>,
    pub validator: OnceLock<Option<Validator>>,
}

/// The root's shape comes first.
pub(super) struct Shapes(pub Vec<Shape>);

impl Shapes {
    pub fn new(root: &Value) -> Self {
        let mut queue = vec![(String::new(), root)];
        let mut ids = HashMap::from([(String::new(), 0)]);
        let mut shapes = Vec::new();
        while let Some((pointer, schema)) = queue.get(shapes.len()).cloned() {
            let mut id_of = |pointer: String, schema| {
                *ids.entry(pointer.clone()).or_insert_with(|| {
                    queue.push((pointer, schema));
                    queue.len() - 1
                })
            };
            let mut parts: Vec<_> =
                resolve(root, schema).map(|(target, part)| id_of(target, part)).into_iter().collect();
            let mut list = |keyword: &str| -> Vec<ShapeId> {
                let items = schema[keyword].as_array().into_iter().flatten().enumerate();
                items.map(|(index, item)| id_of(format!("{pointer}/{keyword}/{index}"), item)).collect()
            };
            parts.extend(list("allOf"));
            let unions = [list("anyOf"), list("oneOf")].into_iter().filter(|branches| !branches.is_empty()).collect();
            let prefix_items = [list("prefixItems"), list("items")].concat();
            let mut single = |keyword: &str| {
                let child = schema.get(keyword).filter(|child| child.is_object())?;
                Some(id_of(format!("{pointer}/{keyword}"), child))
            };
            let (additional, items) = (single("additionalProperties"), single("items"));
            let mut named = |keyword: &str| -> Vec<_> {
                let children = schema[keyword].as_object().into_iter().flatten();
                children
                    .map(|(key, child)| {
                        (key, child, id_of(format!("{pointer}/{keyword}/{}", escape_pointer(key)), child))
                    })
                    .collect()
            };
            let patterned = named("patternProperties").into_iter();
            let patterned =
                patterned.filter_map(|(pattern, _, id)| Some((regex::Regex::new(pattern).ok()?, id))).collect();
            let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
            let properties = named("properties").into_iter().map(|(name, child, shape)| {
                let default = child.get("default").or_else(|| resolve(root, child)?.1.get("default")).cloned();
                (name.clone(), Property { shape, required: required.iter().any(|other| other == name), default })
            });
            shapes.push(Shape {
                types: Types::allowed(root, schema),
                properties: properties.collect(),
                patterned,
                additional,
                prefix_items,
                items,
                parts,
                unions,
                validator: OnceLock::new(),
                pointer,
            });
        }
        Self(shapes)
    }
}

impl Shape {
    /// The shape of an object's member called `key`.
    pub fn member(&self, key: &str) -> Option<ShapeId> {
        let named = self.properties.iter().find(|(name, _)| name == key).map(|(_, property)| property.shape);
        named
            .or_else(|| self.patterned.iter().find(|(pattern, _)| pattern.is_match(key)).map(|&(_, id)| id))
            .or(self.additional)
    }

    /// The shape of an array's item at `index`.
    pub fn item(&self, index: usize) -> Option<ShapeId> {
        self.prefix_items.get(index).copied().or(self.items)
    }
}
