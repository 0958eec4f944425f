//! What a call needs to know of each subschema, worked out once so that a call need not walk the schema.

use super::node::Node;
use super::types::Types;
use super::union::{Tag, Union};
use super::validator::options;
use jsonschema::{Draft, Validator};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::OnceLock;

/// A position in the list that [`plans`] returns.
pub(super) type PlanId = usize;
pub(super) const ROOT: PlanId = 0;

/// The keywords that constrain a value without applying a subschema.
const ASSERTIONS: &str = "type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength \
    minLength pattern contentEncoding contentMediaType maxItems minItems uniqueItems maxProperties minProperties \
    required dependentRequired";

pub(super) struct Property {
    pub name: String,
    pub plan: PlanId,
    pub required: bool,
    pub default: Option<Value>,
    /// Whether the default fits the property's own schema.
    pub default_fits: OnceLock<bool>,
}

/// `if`, `then` and `else`.
pub(super) struct Condition {
    pub test: PlanId,
    pub then: Option<PlanId>,
    pub otherwise: Option<PlanId>,
}

/// `contains`, with how many items must fit it.
pub(super) struct Contains {
    pub plan: PlanId,
    pub min: u64,
    pub max: Option<u64>,
}

/// One subschema, with those that it applies.
pub(super) struct Plan {
    pub pointer: String,
    pub types: Types,
    /// A schema of only its [`ASSERTIONS`].
    pub assertions: Value,
    dialect: Draft,
    compiled_assertions: OnceLock<Option<Validator>>,
    pub properties: Vec<Property>,
    /// `patternProperties`. A validator matches the keys, so that patterns mean here what they mean in validation.
    patterned: Vec<(Validator, PlanId)>,
    additional: Option<PlanId>,
    pub names: Option<PlanId>,
    pub unevaluated_properties: Option<PlanId>,
    leading_items: Vec<PlanId>,
    other_items: Option<PlanId>,
    pub contains: Option<Contains>,
    pub unevaluated_items: Option<PlanId>,
    /// References and `allOf`.
    pub parts: Vec<PlanId>,
    pub unions: Vec<Union>,
    pub condition: Option<Condition>,
    /// The schemas that apply when a property is present.
    pub dependents: Vec<(String, PlanId)>,
    pub not: Option<PlanId>,
}

/// A plan for each subschema that a value can reach.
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
        let is_known = |keyword: &str| node.dialect().is_known_keyword(keyword);
        let child = |keyword: &str| node.child(keyword).filter(|_| is_known(keyword));
        let count = |keyword: &str| node[keyword].as_u64().filter(|_| is_known(keyword));
        let properties = node.named("properties").into_iter().map(|(name, child)| Property {
            name: name.to_owned(),
            required: node.requires(name),
            default: child.default_value().cloned(),
            default_fits: OnceLock::new(),
            plan: id_of(child),
        });
        let properties = properties.collect();
        let patterned = node
            .named("patternProperties")
            .into_iter()
            .filter_map(|(pattern, child)| Some((options().build(&json!({ "pattern": pattern })).ok()?, id_of(child))));
        let patterned = patterned.collect();
        let unions = ["anyOf", "oneOf"].into_iter().filter(|&keyword| node[keyword].is_array()).map(|keyword| {
            let branches = node.list(keyword);
            let tag = Tag::find(&branches);
            let branches = branches.into_iter().map(|branch| (branch.allowed_types(), id_of(branch)));
            Union { keyword, tag, branches: branches.collect() }
        });
        let unions = unions.collect();
        let dependents = ["dependencies", "dependentSchemas"]
            .into_iter()
            .filter(|&keyword| keyword == "dependencies" || is_known(keyword))
            .flat_map(|keyword| node.named(keyword))
            .filter(|(_, child)| !child.value.is_array());
        let (leading_items, other_items) = node.items();
        let parts = node.target().into_iter().chain(node.dynamic_target()).chain(node.list("allOf"));
        Self {
            pointer: node.pointer.clone(),
            types: node.allowed_types(),
            assertions: assertions(&node),
            dialect: node.dialect(),
            compiled_assertions: OnceLock::new(),
            properties,
            patterned,
            additional: node.child("additionalProperties").map(&mut id_of),
            names: child("propertyNames").map(&mut id_of),
            unevaluated_properties: child("unevaluatedProperties").map(&mut id_of),
            leading_items: leading_items.into_iter().map(&mut id_of).collect(),
            other_items: other_items.map(&mut id_of),
            contains: child("contains").map(|contains| Contains {
                plan: id_of(contains),
                min: count("minContains").unwrap_or(1),
                max: count("maxContains"),
            }),
            unevaluated_items: child("unevaluatedItems").map(&mut id_of),
            parts: parts.map(&mut id_of).collect(),
            unions,
            condition: child("if").map(|test| Condition {
                test: id_of(test),
                then: node.child("then").map(&mut id_of),
                otherwise: node.child("else").map(&mut id_of),
            }),
            dependents: dependents.map(|(name, child)| (name.to_owned(), id_of(child))).collect(),
            not: node.child("not").map(&mut id_of),
        }
    }

    /// The validator of [`Self::assertions`]. It looks at no subschema, so its errors are few.
    pub fn validator(&self) -> Option<&Validator> {
        let compile = || options().with_draft(self.dialect).build(&self.assertions).ok();
        self.compiled_assertions.get_or_init(compile).as_ref()
    }

    /// Whether this is the schema `false`.
    pub fn forbids_all(&self) -> bool {
        self.assertions == false
    }

    /// Whether a member that fails this says that its object is of another kind, rather than that it has a mistake.
    pub fn is_constant_or_false(&self) -> bool {
        self.forbids_all() || self.assertions.get("const").is_some()
    }

    pub fn has_conditions(&self) -> bool {
        self.condition.is_some() || !self.dependents.is_empty()
    }

    /// The plans that apply to `value` because of the properties that it has.
    pub fn dependents_of(&self, value: &Value) -> impl Iterator<Item = PlanId> {
        self.dependents.iter().filter(|(name, _)| value.get(name).is_some()).map(|&(_, part)| part)
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// The plans for an object's member called `key`.
    pub fn member(&self, key: &str) -> impl Iterator<Item = PlanId> {
        let by_name = self.property(key).map(|property| property.plan);
        let matching = self.patterned.iter().filter(move |(pattern, _)| pattern.is_valid(&Value::from(key)));
        let mut declared = by_name.into_iter().chain(matching.map(|&(_, id)| id));
        declared.next().or(self.additional).into_iter().chain(declared)
    }

    /// The plan for an array's item at `index`.
    pub fn item(&self, index: usize) -> Option<PlanId> {
        self.leading_items.get(index).copied().or(self.other_items)
    }
}

fn assertions(node: &Node) -> Value {
    if node.value.is_boolean() {
        return node.value.clone();
    }
    let mut schema: Value =
        ASSERTIONS.split(' ').filter_map(|keyword| Some((keyword, node.get(keyword)?.clone()))).collect();
    for (name, required) in node.named("dependencies").into_iter().filter(|(_, child)| child.value.is_array()) {
        schema["dependencies"][name] = required.value.clone();
    }
    schema
}
