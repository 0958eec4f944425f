//! Tagged unions: recognising one in a schema, and keeping its enum finite.

use super::model::{Body, Definition, Id, Type};
use mcp_tools_runtime::schema::{Node, Types};
use std::collections::HashSet;

/// How many references and wrappers are followed to an object or a constant. They can form cycles.
const MAX_HOPS: usize = 8;
/// How many definitions deep a union may go. Past it, rustc would meet its recursion limit.
const MAX_HEIGHT: usize = 20;

/// A `oneOf` or `anyOf` of objects that all require the property `tag`, each with a string of its own.
pub struct Union<'a> {
    pub tag: &'a str,
    pub branches: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Union<'a> {
    pub fn of(schema: &Node<'a>) -> Option<Self> {
        let keyword = ["oneOf", "anyOf"].into_iter().find(|keyword| schema.get(keyword).is_some())?;
        let mut objects = schema.list(keyword);
        objects.retain(|branch| branch.allowed_types() != Types::NULL);
        let objects = objects.into_iter().map(|branch| follow(branch, |node| node.get("properties").is_some()));
        let objects: Vec<_> = objects.collect::<Option<_>>()?;
        let values_of = |tag: &'a str| {
            let value = |object: &Node<'a>| {
                let property = object.property(tag).filter(|_| object.requires(tag) || schema.requires(tag))?;
                constant(&follow(property, |node| constant(node).is_some())?)
            };
            let values: Vec<_> = objects.iter().map(value).collect::<Option<_>>()?;
            (values.iter().collect::<HashSet<_>>().len() == values.len()).then_some((tag, values))
        };
        let [first, _, ..] = &objects[..] else { return None };
        // The choice among several tags must not depend on the order of the schema.
        let (tag, values) = first.property_names().filter_map(values_of).min()?;
        Some(Self { tag, branches: values.into_iter().zip(objects).collect() })
    }
}

/// The first schema that `is_wanted`, from `start` through `$ref`s and `allOf`s of one schema.
fn follow<'a>(start: Node<'a>, is_wanted: impl Fn(&Node<'a>) -> bool) -> Option<Node<'a>> {
    let next = |node: &Node<'a>| match &node.list("allOf")[..] {
        [only] => Some(only.clone()),
        _ => node.target(),
    };
    std::iter::successors(Some(start), next).take(MAX_HOPS).find(is_wanted)
}

fn constant<'a>(schema: &Node<'a>) -> Option<&'a str> {
    let listed = || schema.get("enum")?.as_array().filter(|values| values.len() == 1)?.first();
    schema.get("const").filter(|_| schema.dialect().is_known_keyword("const")).or_else(listed)?.as_str()
}

/// Boxes each field through which a union holds itself, and makes a union that goes too deep plain JSON.
pub fn make_finite(definitions: &mut [Definition]) {
    let mut heights = vec![None; definitions.len()];
    for id in 0..definitions.len() {
        limit_height(definitions, id, &mut heights);
    }
    for id in 0..definitions.len() {
        if matches!(definitions[id].body, Body::Union { .. }) {
            let mut body = definitions[id].body.clone();
            for field in body.types_mut().into_iter().filter(|field| holds_inline(definitions, field, id)) {
                field.box_inline();
            }
            definitions[id].body = body;
        }
    }
}

fn limit_height(definitions: &mut [Definition], id: Id, heights: &mut [Option<usize>]) -> usize {
    if let Some(height) = heights[id] {
        return height;
    }
    // A reference back to this definition adds nothing.
    heights[id] = Some(0);
    let children: Vec<_> = definitions[id].body.types().into_iter().filter_map(Type::mentioned).collect();
    let mut height = 1 + children.into_iter().map(|child| limit_height(definitions, child, heights)).max().unwrap_or(0);
    if height > MAX_HEIGHT && matches!(definitions[id].body, Body::Union { .. }) {
        definitions[id].body = Body::Alias(Type::Any);
        height = 0;
    }
    heights[id] = Some(height);
    height
}

fn holds_inline(definitions: &[Definition], holder: &Type, held: Id) -> bool {
    let mut seen = HashSet::new();
    let mut unvisited = Vec::from_iter(holder.held_inline());
    while let Some(id) = unvisited.pop() {
        if seen.insert(id) {
            unvisited.extend(definitions[id].body.types().into_iter().filter_map(Type::held_inline));
        }
    }
    seen.contains(&held)
}
