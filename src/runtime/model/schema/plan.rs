//! What defaults and coercion need to know of each subschema, worked out once so that a call need not walk the schema.

use super::node::Node;
use super::types::Types;
use super::validator::options;
use jsonschema::Validator;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::OnceLock;

/// A position in the list that [`plans`] returns.
pub(super) type PlanId = usize;
pub(super) const ROOT: PlanId = 0;

pub(super) struct Property {
    pub plan: PlanId,
    pub required: bool,
    pub default: Option<Value>,
}

/// How to prepare the values of one subschema.
pub(super) struct Plan {
    pub pointer: String,
    pub types: Types,
    pub properties: Vec<(String, Property)>,
    /// `patternProperties`. A validator matches the keys, so that patterns mean here what they mean in validation.
    patterned: Vec<(Validator, PlanId)>,
    additional: Option<PlanId>,
    leading_items: Vec<PlanId>,
    other_items: Option<PlanId>,
    /// `$ref` and `allOf`.
    pub parts: Vec<PlanId>,
    /// `anyOf` and `oneOf`.
    pub unions: Vec<Vec<PlanId>>,
    pub validator: OnceLock<Option<Validator>>,
}

/// A plan for each subschema that preparing a value can reach.
pub(super) fn plans(root: &Value) -> Vec<Plan> {
    let mut queue = vec![Node::root(root)];
    let mut ids = HashMap::from([(String::new(), ROOT)]);
    let mut plans = Vec::new();
    while let Some(node) = queue.get(plans.len()).cloned() {
        plans.push(Plan::new(node, |child| {
            *ids.entry(child.pointer.clone()).or_insert_with(|| {
                queue.push(child);
                queue.len() - 1
            })
        }));
    }
    plans
}

impl Plan {
    fn new<'a>(node: Node<'a>, mut id_of: impl FnMut(Node<'a>) -> PlanId) -> Self {
        let properties = node.named("properties").into_iter().map(|(name, child)| {
            let default = child.default_value().cloned();
            (name.to_owned(), Property { plan: id_of(child), required: node.requires(name), default })
        });
        let properties = properties.collect();
        let patterned = node
            .named("patternProperties")
            .into_iter()
            .filter_map(|(pattern, child)| Some((options().build(&json!({ "pattern": pattern })).ok()?, id_of(child))));
        let patterned = patterned.collect();
        let unions = [node.list("anyOf"), node.list("oneOf")].into_iter().filter(|branches| !branches.is_empty());
        let (leading_items, other_items) = node.items();
        Self {
            types: node.allowed_types(),
            properties,
            patterned,
            additional: node.child("additionalProperties").filter(|child| child.value.is_object()).map(&mut id_of),
            leading_items: leading_items.into_iter().map(&mut id_of).collect(),
            other_items: other_items.filter(|child| child.value.is_object()).map(&mut id_of),
            parts: node.target().into_iter().chain(node.list("allOf")).map(&mut id_of).collect(),
            unions: unions.map(|branches| branches.into_iter().map(&mut id_of).collect()).collect(),
            validator: OnceLock::new(),
            pointer: node.pointer,
        }
    }

    /// The plan for an object's member called `key`.
    pub fn member(&self, key: &str) -> Option<PlanId> {
        let by_name = self.properties.iter().find(|(name, _)| name == key).map(|(_, property)| property.plan);
        let by_pattern = || self.patterned.iter().find(|(pattern, _)| pattern.is_valid(&Value::from(key)));
        by_name.or_else(|| by_pattern().map(|&(_, id)| id)).or(self.additional)
    }

    /// The plan for an array's item at `index`.
    pub fn item(&self, index: usize) -> Option<PlanId> {
        self.leading_items.get(index).copied().or(self.other_items)
    }
}
