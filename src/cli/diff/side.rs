//! One of the two schemas being compared, and the nodes in it.

use crate::document::child_pointer;
use mcp_tools_runtime::schema::{Schema, Types, resolve};
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::HashSet;

pub(super) struct Side<'a> {
    pub root: &'a Value,
    /// Before 2019-09, a `$ref` hides its siblings, and tuples are spelt differently.
    pub is_old_draft: bool,
    compiled: OnceCell<Option<Schema>>,
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    pub pointer: String,
    pub value: &'a Value,
}

impl<'a> Node<'a> {
    pub fn get(&self, key: &str) -> Option<Self> {
        Some(Self { pointer: child_pointer(&self.pointer, key), value: self.value.get(key)? })
    }

    pub fn list(&self, key: &str) -> Vec<Self> {
        let items = self.value[key].as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| Self { pointer: format!("{}/{key}/{index}", self.pointer), value }).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    pub fn property(&self, name: &str) -> Option<Self> {
        self.get("properties")?.get(name)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.value["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name))
    }

    pub fn values(&self) -> Option<&'a [Value]> {
        self.value.get("const").map(std::slice::from_ref).or(self.value["enum"].as_array().map(Vec::as_slice))
    }
}

impl<'a> Side<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self {
            root,
            is_old_draft: root["$schema"].as_str().is_some_and(|dialect| dialect.contains("draft-0")),
            compiled: OnceCell::new(),
        }
    }

    pub fn top(&self) -> Node<'a> {
        Node { pointer: String::new(), value: self.root }
    }

    /// The schemas that all hold where `nodes` do: they, their `$ref`s' targets, and their `allOf`s.
    pub fn parts(&self, mut nodes: Vec<Node<'a>>) -> Vec<Node<'a>> {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        while let Some(node) = nodes.pop() {
            let target = resolve(self.root, node.value).map(|(pointer, value)| Node { pointer, value });
            if !seen.insert(node.pointer.clone()) {
                continue;
            }
            if target.is_none() || !self.is_old_draft {
                nodes.extend(node.list("allOf"));
                parts.push(node);
            }
            nodes.extend(target);
        }
        parts
    }

    pub fn validator(&self, node: &Node) -> Option<jsonschema::Validator> {
        self.compiled.get_or_init(|| Schema::new(self.root).ok()).as_ref()?.part(&node.pointer)
    }

    /// The schemas of the leading items, and of the rest.
    pub fn items(&self, node: &Node<'a>) -> (Vec<Node<'a>>, Option<Node<'a>>) {
        match node.value["items"].is_array() {
            true => (node.list("items"), node.get("additionalItems")),
            false if self.is_old_draft => (Vec::new(), node.get("items")),
            false => (node.list("prefixItems"), node.get("items")),
        }
    }

    /// Whether no value can fit both, as their types, their enums or their properties show.
    pub fn are_disjoint(&self, one: &Node<'a>, other: &Node<'a>, may_descend: bool) -> bool {
        let [one, other] = [one, other].map(|node| self.parts(vec![node.clone()]));
        let shared = one.iter().chain(&other).fold(Types::ANY, |types, part| types & Types::declared(part.value));
        let pairs = || one.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
        let differ = |a: &Value, b: &Value| a != b && (a.is_string() || a.is_boolean() || a.as_f64() != b.as_f64());
        let by_values = |(a, b): (&Node, &Node)| {
            a.values().zip(b.values()).is_some_and(|(a, b)| a.iter().all(|a| b.iter().all(|b| differ(a, b))))
        };
        let by_property = |(a, b): (&Node<'a>, &Node<'a>)| {
            let mut candidates = a.names().filter(|name| a.requires(name) || b.requires(name));
            candidates.any(|name| {
                a.property(name).zip(b.property(name)).is_some_and(|(a, b)| self.are_disjoint(&a, &b, false))
            })
        };
        let forbids_required = |(a, b): (&Node<'a>, &Node<'a>)| {
            let is_closed = b.value["additionalProperties"] == false && b.value.get("patternProperties").is_none();
            let mut required = a.value["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            is_closed && required.any(|name| b.property(name).is_none())
        };
        let by_keys = |(a, b)| by_property((a, b)) || forbids_required((a, b)) || forbids_required((b, a));
        shared == Types::NONE
            || pairs().any(by_values)
            || (may_descend && shared == Types::OBJECT && pairs().any(by_keys))
    }
}
