//! For each property that a schema offers, the smallest arguments that carry it.

use mcp_tools_runtime::schema::{Node, Types};
use serde_json::{Map, Value, json};

/// Bounds the work for a schema whose references multiply.
const MOST_SAMPLES: usize = 5000;
const MAX_DEPTH: usize = 24;

/// The property under test comes first in its object, so that it is read before any other value can be refused.
pub fn for_each_property(schema: &Value) -> Vec<Value> {
    samples(&Node::root(schema), &Map::new(), &mut Vec::new())
}

/// `around` is what the schemas around this one require of the same object. `open` has the schemas being sampled.
fn samples(schema: &Node, around: &Map<String, Value>, open: &mut Vec<*const Value>) -> Vec<Value> {
    if open.len() > MAX_DEPTH || open.contains(&std::ptr::from_ref(schema.value)) {
        return Vec::new();
    }
    open.push(schema.value);
    let mut found = Vec::new();
    let mut required = around.clone();
    required.extend(required_properties(schema, 0));
    for (name, property) in schema.named("properties").into_iter().filter(|(_, it)| *it.value != false) {
        for value in [smallest(&property, 0)].into_iter().chain(samples(&property, &Map::new(), open)) {
            let others = required.clone().into_iter().filter(|(other, _)| other != name);
            found.push([(name.to_owned(), value)].into_iter().chain(others).collect());
        }
    }
    let mut shared = around.clone();
    shared.extend(own_required(schema, 0));
    let conditional = ["then", "else"].into_iter().filter_map(|keyword| schema.child(keyword));
    for part in schema.branches().into_iter().chain(schema.target()).chain(conditional) {
        found.extend(samples(&part, &shared, open));
    }
    let (leading, rest) = schema.items();
    let mut before: Vec<Value> = Vec::new();
    for item in leading.iter().chain(&rest) {
        found.extend(samples(item, &Map::new(), open).into_iter().map(|it| [&before[..], &[it]].concat().into()));
        before.push(smallest(item, 0));
    }
    if let Some(values) = schema.child("additionalProperties") {
        found.extend(samples(&values, &Map::new(), open).into_iter().map(|value| json!({ "1": value })));
    }
    open.pop();
    found.truncate(MOST_SAMPLES);
    found
}

fn own_required(schema: &Node, depth: usize) -> Map<String, Value> {
    let is_needed = |(name, it): &(&str, Node)| schema.requires(name) || it.default_value().is_some();
    let needed = schema.named("properties").into_iter().filter(is_needed);
    needed.map(|(name, property)| (name.into(), smallest(&property, depth + 1))).collect()
}

/// The required properties of an object, with those of its parts and of its first alternative.
fn required_properties(schema: &Node, depth: usize) -> Map<String, Value> {
    let mut required = Map::new();
    for part in parts(schema) {
        if let Value::Object(more) = smallest(&part, depth + 1) {
            required.extend(more);
        }
    }
    required.extend(own_required(schema, depth));
    required
}

fn parts<'a>(schema: &Node<'a>) -> Vec<Node<'a>> {
    let first = ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema.list(keyword).into_iter().next());
    schema.target().into_iter().chain(schema.list("allOf")).chain(first).collect()
}

fn smallest(schema: &Node, depth: usize) -> Value {
    let given = schema.get("const").or(schema["enum"].get(0)).or(schema.default_value()).or(schema["examples"].get(0));
    let types = schema.declared_types();
    match given {
        Some(value) => value.clone(),
        None if depth > MAX_DEPTH / 2 => Value::Null,
        None if schema["type"] == "object" || schema.get("properties").is_some() => {
            required_properties(schema, depth).into()
        }
        None if schema.get("type").is_none() => parts(schema).first().map_or(Value::Null, |it| smallest(it, depth + 1)),
        None if types.has(Types::NULL) => Value::Null,
        None if types.has(Types::STRING) => text(schema["format"].as_str().unwrap_or_default()).into(),
        None if types.has(Types::BOOLEAN) => true.into(),
        None if types.has(Types::ARRAY) => {
            let (leading, rest) = schema.items();
            let length = leading.len().max(schema["minItems"].as_u64().unwrap_or(0).min(64) as usize);
            (0..length)
                .filter_map(|index| leading.get(index).or(rest.as_ref()))
                .map(|it| smallest(it, depth + 1))
                .collect()
        }
        None => schema["minimum"].as_i64().unwrap_or(1).max(1).into(),
    }
}

/// Text that the Rust types for this format accept.
fn text(format: &str) -> &'static str {
    match format {
        "uuid" => "00000000-0000-4000-8000-000000000000",
        "date-time" => "2020-01-01T00:00:00Z",
        "date" => "2020-01-01",
        "time" => "00:00:00",
        "uri" | "url" => "https://example.com/",
        "ip" | "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        _ => "1",
    }
}
