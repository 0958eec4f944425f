use crate::lint::subject::{Root, Subschema};
use crate::lint::{Client, Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Node;
use serde_json::Value;
use std::collections::HashSet;

pub const RULE: Rule =
    Rule { name: "openai-strict", level: Level::Allow, clients: &[Client::OpenaiStrict], docs: DOCS, check };

const DOCS: &str = "\
An input schema does not fit OpenAI's strict mode.

There every property is required, every object is closed, nothing stands beside a `$ref`, and `oneOf`, `allOf`,
`not`, `if`, `uniqueItems`, `contains` and the keywords about an object's keys are refused, as are most formats. A
schema may have 10 levels of nesting, 5,000 properties, 1,000 `enum` values, and 120,000 characters of names and listed
values. An `enum` of more than 250 values may have 15,000 characters.";

const REFUSED_KEYWORDS: &str = "oneOf allOf not if dependencies dependentRequired dependentSchemas propertyNames \
    patternProperties unevaluatedProperties minProperties maxProperties uniqueItems contains unevaluatedItems";

const FORMATS: [&str; 9] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes() {
        let mut refused = |pointer, what: &str| {
            report.at(pointer, format!("OpenAI's strict mode refuses {what}"));
        };
        for keyword in REFUSED_KEYWORDS.split(' ').filter(|keyword| node.has(keyword)) {
            refused(node.at(keyword), &format!("`{keyword}`"));
        }
        for name in optional_properties(&node.schema) {
            refused(
                crate::document::child_pointer(&node.at("properties"), name),
                &format!("the optional property `{name}`"),
            );
        }
        if node.has_type("object") && node.value["additionalProperties"] != false {
            refused(node.pointer.clone(), "an object without `additionalProperties: false`");
        }
        if node.has("$ref") && node.value.as_object().is_some_and(|keywords| keywords.len() > 1) {
            refused(node.at("$ref"), "keywords beside `$ref`");
        }
        if node.has_type("string") && node.value["format"].as_str().is_some_and(|format| !FORMATS.contains(&format)) {
            refused(node.at("format"), "this `format`");
        }
        if node.depth == 11 && node.property.is_some() {
            refused(node.pointer.clone(), "nesting past 10 levels");
        }
        if enum_values(node).len() > 250 && characters(enum_values(node).iter().filter_map(Value::as_str)) > 15_000 {
            refused(node.at("enum"), "more than 15000 characters in an `enum` of more than 250 values");
        }
    }
    for root in subject.inputs() {
        check_totals(root, report);
    }
}

fn check_totals(root: &Root, report: &mut Report) {
    let properties = root.nodes.iter().filter(|node| node.property.is_some()).count();
    let listed: Vec<_> = root.nodes.iter().flat_map(enum_values).collect();
    let maps = root.nodes.iter().flat_map(|node| ["properties", "$defs", "definitions"].map(|key| &node.value[key]));
    let names = maps.filter_map(Value::as_object).flatten().map(|(name, _)| name.as_str());
    let constants = root.nodes.iter().map(|node| &node.value["const"]);
    let texts = listed.iter().copied().chain(constants).filter_map(Value::as_str);
    for (count, limit, what) in [
        (properties, 5000, "properties"),
        (listed.len(), 1000, "`enum` values"),
        (characters(names.chain(texts)), 120_000, "characters of names and listed values"),
    ] {
        if count > limit {
            let message = format!("OpenAI's strict mode refuses more than {limit} {what}, and there are {count}");
            report.at(&root.pointer, message);
        }
    }
}

fn enum_values<'a>(node: &Subschema<'a>) -> &'a [Value] {
    node.value["enum"].as_array().map_or(&[], Vec::as_slice)
}

fn characters<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.chars().count()).sum()
}

pub(super) fn optional_properties<'a>(schema: &Node<'a>) -> impl Iterator<Item = &'a str> {
    let required: HashSet<_> = schema.required().collect();
    schema.property_names().filter(move |name| !required.contains(name))
}
