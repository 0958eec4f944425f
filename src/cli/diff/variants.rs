//! The sets of schemas that the server may apply to a list or an object: one for each choice of unions' branches.

use super::conjunction::{forbids_required, listed_values, parts};
use super::sameness::is_same_value;
use mcp_tools_runtime::schema::{Node, Schema, Types};
use serde_json::{Value, json};

/// Unions side by side multiply.
const MAX_VARIANTS: usize = 512;

/// Schemas that all apply to one value, in the order in which the server looks for defaults in them.
pub(super) type Variant<'a> = Vec<Node<'a>>;

/// The variants of `scope` for a value of type `kind`, or `None` if there are too many.
pub(super) fn variants<'a>(scope: &[Node<'a>], kind: Types) -> Option<Vec<Variant<'a>>> {
    let (mut finished, mut unfinished) = (Vec::new(), vec![(scope.to_vec(), 0)]);
    while let Some((variant, next)) = unfinished.pop() {
        let Some(node) = variant.get(next).cloned() else {
            finished.push(variant);
            continue;
        };
        let mut choices = vec![extended(variant, node.target().into_iter().chain(node.list("allOf")))];
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|&keyword| node[keyword].is_array()) {
            let mut branches = node.list(keyword);
            branches.retain(|branch| branch.allowed_types().has(kind));
            let with_each_branch = |chosen: &Variant<'a>| -> Vec<_> {
                branches.iter().map(|branch| extended(chosen.clone(), [branch.clone()])).collect()
            };
            choices = choices.iter().flat_map(with_each_branch).collect();
        }
        unfinished.extend(choices.into_iter().rev().map(|choice| (choice, next + 1)));
        if finished.len() + unfinished.len() > MAX_VARIANTS {
            return None;
        }
    }
    Some(finished)
}

fn extended<'a>(mut variant: Variant<'a>, more: impl IntoIterator<Item = Node<'a>>) -> Variant<'a> {
    for node in more {
        if !variant.iter().any(|known| known.pointer == node.pointer) {
            variant.push(node);
        }
    }
    variant
}

pub(super) fn allowed_types(scope: &[Node]) -> Types {
    scope.iter().fold(Types::ANY, |types, node| types & node.allowed_types())
}

pub(super) fn requires(variant: &[Node], name: &str) -> bool {
    variant.iter().any(|part| part.requires(name))
}

/// The schemas of the member called `name`.
pub(super) fn member<'a>(variant: &[Node<'a>], name: &str) -> Vec<Node<'a>> {
    let matches = |pattern: &str| {
        Schema::new(&json!({ "pattern": pattern })).is_ok_and(|schema| schema.problems(&name.into()).is_empty())
    };
    members(variant, Some(name), &matches)
}

/// The schemas of a member that has this name, or none of those in `properties`, and matches these patterns.
pub(super) fn members<'a>(variant: &[Node<'a>], name: Option<&str>, matches: &dyn Fn(&str) -> bool) -> Vec<Node<'a>> {
    let of_part = |part: &Node<'a>| {
        let patterned = part.named("patternProperties").into_iter().filter(|(pattern, _)| matches(pattern));
        let named = name.and_then(|name| part.property(name));
        let declared: Vec<_> = named.into_iter().chain(patterned.map(|(_, schema)| schema)).collect();
        if declared.is_empty() { part.child("additionalProperties").into_iter().collect() } else { declared }
    };
    variant.iter().flat_map(of_part).collect()
}

/// Whether no object can fit both, even once it is repaired.
pub(super) fn exclude_each_other<'a>(one: &[Node<'a>], other: &[Node<'a>]) -> bool {
    have_different_tags(one, other)
        || one.iter().any(|a| other.iter().any(|b| forbids_required(a, b) || forbids_required(b, a)))
}

/// Whether a property that callers must send has different constants in the two.
pub(super) fn have_different_tags<'a>(one: &[Node<'a>], other: &[Node<'a>]) -> bool {
    let properties =
        |variant: &[Node<'a>], name: &str| parts(variant.iter().filter_map(|it| it.property(name)).collect());
    one.iter().chain(other).flat_map(Node::required).any(|name| {
        let (own, others) = (properties(one, name), properties(other, name));
        let [Some(own_tags), Some(other_tags)] = [&own, &others].map(|tag| tag.iter().find_map(listed_values)) else {
            return false;
        };
        own.iter().all(|part| part.get("default").is_none())
            && own_tags.iter().all(|a| other_tags.iter().all(|b| differ_after_coercion(a, b)))
    })
}

fn differ_after_coercion(one: &Value, other: &Value) -> bool {
    if one.is_string() && other.is_string() {
        return one != other;
    }
    let [one, other] = [one, other]
        .map(|value| value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone()));
    let is_scalar = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
    is_scalar(&one) && is_scalar(&other) && !is_same_value(&one, &other)
}
