use crate::document::child_pointer;
use crate::document::edit::Edit;
use crate::lint::Fix;
use crate::lint::subject::{Root, Subschema};
use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Node;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const RULE: Rule = Rule { name: "unknown-keyword", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A schema keyword is misspelt.

Validators ignore what they do not know, so the constraint does nothing. Reported are near misses of real keywords, a
property that stands outside `properties`, and the rest of a text that a comma cut short inside `{ }`. `--fix` mends
keywords that differ only in case, `_` or `-`.";

pub(super) const COMMA_HELP: &str = "inside `{ }` a comma ends the text before it; put that text in quotes";

const KEYWORDS: &str = "\
    $anchor $comment $defs $dynamicAnchor $dynamicRef $id $ref $schema $vocabulary additionalItems \
    additionalProperties allOf anyOf const contains contentEncoding contentMediaType contentSchema default \
    definitions dependencies dependentRequired dependentSchemas deprecated description else enum examples \
    exclusiveMaximum exclusiveMinimum format if items maxContains maxItems maxLength maxProperties maximum \
    minContains minItems minLength minProperties minimum multipleOf not oneOf pattern patternProperties prefixItems \
    properties propertyNames readOnly required then title type unevaluatedItems unevaluatedProperties uniqueItems \
    writeOnly";
/// From OpenAPI, older drafts and MCP's forms.
const OTHER_TOOLS_KEYWORDS: [&str; 5] = ["comment", "example", "enumNames", "note", "schema"];
const COMMON_MISTAKES: [(&str, &str); 6] = [
    ("min", "minimum"),
    ("max", "maximum"),
    ("minValue", "minimum"),
    ("maxValue", "maximum"),
    ("defaultValue", "default"),
    ("desc", "description"),
];

fn check(subject: &Subject, report: &mut Report) {
    let keywords: BTreeSet<_> = KEYWORDS.split_whitespace().collect();
    for (root, node) in subject.nodes() {
        let entries = node.value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
        for (key, value) in entries.filter(|(key, _)| is_unknown(key, &keywords)) {
            let meant = meant(key, &keywords);
            let help = match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if value.is_null() => COMMA_HELP.into(),
                None if node.has_type("object") && !node.has("properties") && value["type"].is_string() => {
                    "put it under `properties`".into()
                }
                None => continue,
            };
            let found =
                report.at(node.at(key), format!("`{key}` is not a JSON Schema keyword, and is ignored")).at_key();
            found.help(help);
            let is_same_word = |meant: &&str| key.replace(['_', '-'], "").eq_ignore_ascii_case(meant);
            if let Some(meant) = meant.filter(is_same_word).filter(|meant| can_be_renamed(root, node, key, meant)) {
                found.fix =
                    Some(Fix::Edit(Edit::Rename { pointer: node.pointer.clone(), key: key.into(), to: meant.into() }));
            }
        }
    }
}

/// The pointer to the first misspelt keyword in any schema, that key, and the keyword that it is close to.
pub fn first_misspelt(schema: &Value) -> Option<(String, &str, &'static str)> {
    let keywords: BTreeSet<_> = KEYWORDS.split_whitespace().collect();
    let mut unvisited = vec![Node::root(schema)];
    while let Some(node) = unvisited.pop() {
        let keys = node.value.as_object().into_iter().flat_map(|entries| entries.keys().map(String::as_str));
        let mut unknown = keys.filter(|key| is_unknown(key, &keywords));
        if let Some((key, meant)) = unknown.find_map(|key| Some((key, meant(key, &keywords)?))) {
            return Some((child_pointer(&node.pointer, key), key, meant));
        }
        unvisited.extend(node.children().into_iter().rev().map(|child| child.node));
    }
    None
}

fn is_unknown(key: &str, keywords: &BTreeSet<&str>) -> bool {
    !keywords.contains(key) && !key.starts_with("x-")
}

/// Whether `key` is evidently the keyword `meant`, and the tool will still work once that takes effect.
fn can_be_renamed(root: &Root, node: &Subschema, key: &str, meant: &str) -> bool {
    let value = &node.value[key];
    let is_safe = match meant {
        "additionalProperties" | "unevaluatedProperties" => {
            *value == true || super::additional_properties::names_every_key(root, node, Some(key))
        }
        "pattern" => value.as_str().is_some_and(super::bad_pattern::is_readable),
        // A property that stands outside `properties` may be named like a keyword.
        _ => !(node.has_type("object") && value["type"].is_string()),
    };
    is_safe && !node.has(meant) && !value.is_null() && jsonschema::meta::is_valid(&json!({ meant: value }))
}

/// Stricter than other suggestions, because schemas carry many keywords of other tools, such as `propertyOrder`.
fn meant(key: &str, keywords: &BTreeSet<&'static str>) -> Option<&'static str> {
    if let Some((_, keyword)) = COMMON_MISTAKES.iter().find(|(word, _)| *word == key) {
        return Some(keyword);
    }
    let closest = mcp_tools_runtime::suggest::closest(key, keywords.iter().copied())?;
    let distance = strsim::osa_distance(&key.replace(['_', '-'], "").to_lowercase(), &closest.to_lowercase());
    let allowed = match key.len() {
        ..3 => 0,
        3..8 => 1,
        _ => 2,
    };
    (distance <= allowed && !OTHER_TOOLS_KEYWORDS.contains(&key)).then_some(closest)
}
