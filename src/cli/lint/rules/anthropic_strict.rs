use super::pattern_lookaround::{escapes_and_classes, looks_around};
use crate::lint::subject::Subschema;
use crate::lint::{Client, Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::{Node, Types};
use std::collections::HashSet;

pub const RULE: Rule =
    Rule { name: "anthropic-strict", level: Level::Allow, clients: &[Client::AnthropicStrict], docs: DOCS, check };

const DOCS: &str = "\
The tools do not fit Anthropic's strict mode.

It refuses open objects, recursion, `oneOf`, `not`, bounds on numbers and lengths, limits on arrays other than a
`minItems` of 0 or 1, lists and objects in an `enum`, most formats, and patterns with look-around, backreferences or
`\\b`. `anyOf` may not stand beside `type` or `properties`, and an `allOf` of several schemas may not hold `$ref`,
`anyOf` or `allOf`. A request takes at most 20 strict tools, 24 optional parameters and 16 parameters of a union type.";

const REFUSED_KEYWORDS: &str = "oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
    maxLength maxItems uniqueItems contains";
const FORMATS: [&str; 10] =
    ["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];

fn check(subject: &Subject, report: &mut Report) {
    let mut refused = |pointer, what: &str| {
        report.at(pointer, format!("Anthropic's strict mode refuses {what}"));
    };
    for node in subject.input_nodes() {
        for keyword in REFUSED_KEYWORDS.split(' ').filter(|keyword| node.has(keyword)) {
            refused(node.at(keyword), &format!("`{keyword}`"));
        }
        for (keyword, what) in refused_uses(node) {
            refused(node.at(keyword), what);
        }
        if node.has_type("object") && node.value["additionalProperties"] != false {
            refused(node.pointer.clone(), "an object without `additionalProperties: false`");
        }
    }
    let optional =
        subject.input_nodes().flat_map(|node| super::openai_strict::optional_properties(&node.schema)).count();
    let is_union = |node: &&Subschema| node.property.is_some() && (node.has("anyOf") || node.value["type"].is_array());
    let unions = subject.input_nodes().filter(is_union).count();
    for (count, limit, what) in [
        (subject.tools.len(), 20, "tools"),
        (optional, 24, "optional parameters"),
        (unions, 16, "parameters of a union type"),
    ] {
        if count > limit {
            refused(
                crate::document::tools_pointer(subject.value).into(),
                &format!("more than {limit} {what}, and there are {count}"),
            );
        }
    }
}

/// The keywords that are supported, but not as `node` uses them, each with what is wrong.
fn refused_uses(node: &Subschema) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let schema = &node.schema;
    let parts = schema.list("allOf");
    let is_composed = |part: &Node| ["$ref", "anyOf", "allOf"].iter().any(|keyword| part.get(keyword).is_some());
    let shared_types = parts.iter().fold(Types::ANY, |types, part| types & part.declared_types());
    let mut listed = schema["enum"].as_array().into_iter().flatten();
    let is_complex = |value: &serde_json::Value| value.is_array() || value.is_object();
    let has_other_format = schema["format"].as_str().is_some_and(|format| !FORMATS.contains(&format));
    let has_own_shape = ["type", "properties", "items", "required"].iter().any(|keyword| node.has(keyword));
    let pattern = schema["pattern"].as_str().unwrap_or_default();
    let uses = [
        (schema["minItems"].as_u64() > Some(1), "minItems", "a `minItems` above 1"),
        (node.has_type("string") && has_other_format, "format", "this `format`"),
        (listed.any(is_complex), "enum", "lists and objects in an `enum`"),
        (is_complex(&schema["const"]), "const", "a list or an object as a `const`"),
        (node.has("anyOf") && has_own_shape, "anyOf", "`anyOf` beside keywords such as `type` and `properties`"),
        (parts.len() > 1 && parts.iter().any(is_composed), "allOf", "`$ref`, `anyOf` or `allOf` in this `allOf`"),
        (shared_types == Types::NONE, "allOf", "an `allOf` whose types conflict"),
        (looks_around(pattern), "pattern", "look-around in a pattern"),
        (has_boundary_or_backreference(pattern), "pattern", "word boundaries and backreferences in a pattern"),
        (schema["$ref"].as_str().is_some_and(|to| !to.starts_with('#')), "$ref", "an external reference"),
        (is_recursive(schema), "$ref", "a recursive schema"),
    ];
    uses.into_iter().filter(|(is_refused, ..)| *is_refused).map(|(_, keyword, what)| (keyword, what))
}

fn has_boundary_or_backreference(pattern: &str) -> bool {
    let mut escapes = escapes_and_classes().find_iter(pattern);
    escapes.any(|escape| matches!(escape.as_str().as_bytes(), [b'\\', b'b' | b'B' | b'k' | b'1'..=b'9']))
}

/// Whether its `$ref` leads back to it.
fn is_recursive(schema: &Node) -> bool {
    let (mut unvisited, mut seen) = (Vec::from_iter(schema.target()), HashSet::new());
    while let Some(node) = unvisited.pop() {
        if seen.insert(node.pointer.clone()) {
            unvisited.extend(node.children().into_iter().map(|child| child.node).chain(node.target()));
        }
    }
    seen.contains(&schema.pointer)
}
