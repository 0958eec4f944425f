//! The one way to walk a schema: its children, its references and its dialect.

use super::keywords::Holds;
use super::references::{References, escape_pointer};
use super::types::Types;
use jsonschema::Draft;
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::Arc;

/// How many schemas [`Node::allowed_types`] looks at. References can form cycles.
const MAX_TYPE_STEPS: u32 = 256;

/// A schema or one of its subschemas. It may hold any mistake.
///
/// Up to draft 7, the keywords beside a `$ref` have no effect. Indexing and every method but [`Node::children`] leave
/// them out, except for `default` and `description`, which constrain nothing.
#[derive(Clone)]
pub struct Node<'a> {
    /// The JSON pointer from the root schema.
    pub pointer: String,
    /// The subschema as it is written.
    pub value: &'a Value,
    dialect: Draft,
    root: &'a Value,
    /// Shared by all nodes of a schema.
    references: Arc<References>,
}

/// A subschema directly below another.
pub struct Child<'a> {
    /// The keyword that holds it.
    pub keyword: &'a str,
    /// Its key, where the keyword holds schemas by name.
    pub name: Option<&'a str>,
    /// The subschema itself.
    pub node: Node<'a>,
}

impl<'a> Node<'a> {
    /// The node of a whole schema.
    pub fn root(value: &'a Value) -> Self {
        let dialect = Draft::default().detect(value);
        Self { pointer: String::new(), value, dialect, root: value, references: Arc::default() }
    }

    fn below(&self, steps: &str, value: &'a Value) -> Self {
        self.at([&self.pointer, "/", steps].concat(), value, self.dialect.detect(value))
    }

    fn at(&self, pointer: String, value: &'a Value, dialect: Draft) -> Self {
        Self { pointer, value, dialect, root: self.root, references: self.references.clone() }
    }

    /// The draft that the nearest `$schema` names, or else 2020-12.
    pub fn dialect(&self) -> Draft {
        self.dialect
    }

    /// Whether it has a `$ref` that cancels the keywords beside it.
    pub fn is_only_reference(&self) -> bool {
        self.dialect <= Draft::Draft7 && self.value["$ref"].is_string()
    }

    /// The value of a keyword.
    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        let is_ignored = self.is_only_reference() && !matches!(keyword, "$ref" | "default" | "description");
        if is_ignored { None } else { self.value.get(keyword) }
    }

    /// Where its `$ref` leads, if that is within the root schema.
    pub fn target(&self) -> Option<Self> {
        self.target_of(self.value)
    }

    /// As [`Node::target`], for any value that is borrowed from the same root schema.
    pub fn target_of(&self, value: &Value) -> Option<Self> {
        let (pointer, dialect) = self.references.locate(self.root, value)?;
        let target = self.root.pointer(&pointer)?;
        Some(self.at(pointer, target, dialect))
    }

    /// Where its `$dynamicRef` or `$recursiveRef` most likely leads: to the outermost schema with that anchor.
    pub(super) fn dynamic_target(&self) -> Option<Self> {
        let reference = |keyword| self[keyword].as_str().filter(|_| self.dialect.is_known_keyword(keyword));
        let (_, anchor) = reference("$dynamicRef").or(reference("$recursiveRef"))?.split_once('#')?;
        let root = self.at(String::new(), self.root, Draft::default().detect(self.root));
        let mut unvisited = VecDeque::from([root]);
        while let Some(node) = unvisited.pop_front() {
            if node.pointer == anchor || node["$dynamicAnchor"] == anchor || node["$anchor"] == anchor {
                return Some(node);
            }
            unvisited.extend(node.children().into_iter().map(|child| child.node));
        }
        None
    }

    /// The schema under a keyword such as `not`.
    pub fn child(&self, keyword: &str) -> Option<Self> {
        Some(self.below(keyword, self.get(keyword)?))
    }

    /// The schemas under a keyword such as `anyOf`.
    pub fn list(&self, keyword: &str) -> Vec<Self> {
        let items = self.get(keyword).and_then(Value::as_array).into_iter().flatten().enumerate();
        items.map(|(index, item)| self.below(&format!("{keyword}/{index}"), item)).collect()
    }

    /// The schemas under a keyword such as `properties`, with their names.
    pub fn named(&self, keyword: &str) -> Vec<(&'a str, Self)> {
        let entries = self.get(keyword).and_then(Value::as_object).into_iter().flatten();
        entries.map(|(name, value)| (name.as_str(), self.below_name(keyword, name, value))).collect()
    }

    fn below_name(&self, keyword: &str, name: &str, value: &'a Value) -> Self {
        self.below(&[keyword, "/", &escape_pointer(name)].concat(), value)
    }

    /// Every subschema directly below this one, in the order written, whether or not it has an effect.
    pub fn children(&self) -> Vec<Child<'a>> {
        let mut children = Vec::new();
        for (keyword, held) in self.value.as_object().into_iter().flatten() {
            let mut add = |name, node: Self| {
                if node.value.is_object() || node.value.is_boolean() {
                    children.push(Child { keyword, name, node });
                }
            };
            match (Holds::of(keyword), held) {
                (holds, Value::Array(items)) if holds == Holds::SchemaList || keyword == "items" => {
                    for (index, item) in items.iter().enumerate() {
                        add(None, self.below(&format!("{keyword}/{index}"), item));
                    }
                }
                (Holds::SchemasByName, Value::Object(named)) => {
                    for (name, value) in named {
                        add(Some(name.as_str()), self.below_name(keyword, name, value));
                    }
                }
                (Holds::Schema, _) => add(None, self.below(keyword, held)),
                _ => {}
            }
        }
        children
    }

    /// The schemas under `allOf`, `anyOf` and `oneOf`.
    pub fn branches(&self) -> Vec<Self> {
        ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| self.list(keyword)).collect()
    }

    /// The schema of the property called `name`.
    pub fn property(&self, name: &str) -> Option<Self> {
        Some(self.below_name("properties", name, self.get("properties")?.get(name)?))
    }

    /// The keys of `properties`.
    pub fn property_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get("properties").and_then(Value::as_object).into_iter().flatten().map(|(name, _)| name.as_str())
    }

    /// The names in `required`.
    pub fn required(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// Whether `required` lists `name`.
    pub fn requires(&self, name: &str) -> bool {
        self.required().any(|required| required == name)
    }

    /// The schemas of an array's leading items, and the schema of the rest.
    pub fn items(&self) -> (Vec<Self>, Option<Self>) {
        if self["items"].is_array() {
            (self.list("items"), self.child("additionalItems"))
        } else if self.dialect.is_known_keyword("prefixItems") {
            (self.list("prefixItems"), self.child("items"))
        } else {
            (Vec::new(), self.child("items"))
        }
    }

    /// Its own `default`, or else that of its `$ref`'s target.
    pub fn default_value(&self) -> Option<&'a Value> {
        self.get("default").or_else(|| self.target()?.get("default"))
    }

    /// The types that its own `type`, `enum` and `const` allow.
    pub fn declared_types(&self) -> Types {
        if self.is_only_reference() { Types::ANY } else { Types::declared(self.value) }
    }

    /// The types that it allows, following references and combinators.
    pub fn allowed_types(&self) -> Types {
        let mut steps_left = MAX_TYPE_STEPS;
        self.allowed_types_within(&mut steps_left)
    }

    fn allowed_types_within(&self, steps_left: &mut u32) -> Types {
        if *steps_left == 0 {
            return Types::ANY;
        }
        *steps_left -= 1;
        let mut types = self.declared_types();
        for part in self.target().into_iter().chain(self.list("allOf")) {
            types = types & part.allowed_types_within(steps_left);
        }
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|&keyword| self[keyword].is_array()) {
            let branches = self.list(keyword);
            types = types & branches.iter().fold(Types::NONE, |all, one| all | one.allowed_types_within(steps_left));
        }
        types
    }
}

impl std::ops::Index<&str> for Node<'_> {
    type Output = Value;

    /// The value of a keyword, or `null`.
    fn index(&self, keyword: &str) -> &Value {
        self.get(keyword).unwrap_or(&Value::Null)
    }
}
