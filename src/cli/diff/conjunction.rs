//! Schemas that all apply to one value, and whether any value can satisfy them together.

use mcp_tools_runtime::schema::{Node, Types};
use serde_json::Value;
use std::collections::HashSet;

/// The schemas that apply wherever `nodes` do: they themselves, the targets of their `$ref`s, and their `allOf`s.
pub(super) fn parts(mut nodes: Vec<Node>) -> Vec<Node> {
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    while let Some(node) = nodes.pop() {
        if !seen.insert(node.pointer.clone()) {
            continue;
        }
        let target = node.target();
        if target.is_none() || !node.is_only_reference() {
            nodes.extend(node.list("allOf"));
            parts.push(node);
        }
        nodes.extend(target);
    }
    parts
}

/// The values of a schema's `const` or `enum`.
pub(super) fn listed_values<'a>(node: &Node<'a>) -> Option<&'a [Value]> {
    node.get("const").map(std::slice::from_ref).or_else(|| Some(node.get("enum")?.as_array()?.as_slice()))
}

/// Whether no value can fit both, as their types, their listed values or their properties show.
pub(super) fn are_disjoint<'a>(one: &Node<'a>, other: &Node<'a>, compare_properties: bool) -> bool {
    let [one, other] = [one, other].map(|node| parts(vec![node.clone()]));
    let shared = one.iter().chain(&other).fold(Types::ANY, |types, part| types & part.declared_types());
    let pairs = || one.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
    let by_keys = |(a, b)| disagree_on_property(a, b) || forbids_required(a, b) || forbids_required(b, a);
    shared == Types::NONE
        || pairs().any(|(a, b)| list_different_values(a, b))
        || (compare_properties && shared == Types::OBJECT && pairs().any(by_keys))
}

fn list_different_values(one: &Node, other: &Node) -> bool {
    // `1` and `1.0` are the same value. Lists and objects could hold such a pair, so they never count as different.
    let differ = |a: &Value, b: &Value| a != b && (a.is_string() || a.is_boolean() || a.as_f64() != b.as_f64());
    let (Some(one), Some(other)) = (listed_values(one), listed_values(other)) else { return false };
    one.iter().all(|a| other.iter().all(|b| differ(a, b)))
}

fn disagree_on_property<'a>(one: &Node<'a>, other: &Node<'a>) -> bool {
    let mut required = one.property_names().filter(|name| one.requires(name) || other.requires(name));
    required.any(|name| one.property(name).zip(other.property(name)).is_some_and(|(a, b)| are_disjoint(&a, &b, false)))
}

pub(super) fn forbids_required(forbidding: &Node, requiring: &Node) -> bool {
    let is_closed = forbidding["additionalProperties"] == false && forbidding.get("patternProperties").is_none();
    is_closed && requiring.required().any(|name| forbidding.property(name).is_none())
}

/// `nodes`, and every schema that they apply to a value or to a part of it.
pub(super) fn reachable<'a>(nodes: &[Node<'a>]) -> Vec<Node<'a>> {
    let (mut unvisited, mut found, mut seen) = (nodes.to_vec(), Vec::new(), HashSet::new());
    while let Some(node) = unvisited.pop() {
        if seen.insert(node.pointer.clone()) {
            let applied = node.children().into_iter().filter(|child| !matches!(child.keyword, "$defs" | "definitions"));
            unvisited.extend(applied.map(|child| child.node).chain(node.target()));
            found.push(node);
        }
    }
    found
}
