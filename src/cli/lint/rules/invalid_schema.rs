use crate::lint::{Level, Report, Rule, Subject};
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule { name: "invalid-schema", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A schema is not valid JSON Schema, or an input schema's root is not an object.

The dialect is 2020-12 unless `$schema` names another draft. Clients refuse the whole list of tools when one input
schema lacks `type: object`.";

fn check(subject: &Subject, report: &mut Report) {
    for root in &subject.schemas {
        if root.is_input && root.value["type"] != "object" {
            let found =
                report.at(format!("{}/type", root.pointer), "the root of an input schema must have `type: object`");
            if root.value.get("type").is_none() {
                found.insert(&root.pointer, "type", "object".into());
            }
        }
        let Err(first) = root.compiled() else { continue };
        let mut problems = BTreeMap::new();
        for error in jsonschema::meta::validator_for(root.value).iter().flat_map(|meta| meta.iter_errors(root.value)) {
            problems.entry(error.instance_path().to_string()).or_insert_with(|| describe(&error));
        }
        let has_own_rule = root.nodes.iter().any(|node| {
            super::unresolved_ref::problem(root, node).is_some() || super::bad_pattern::stops_compiling(node)
        });
        if problems.is_empty() && !has_own_rule {
            problems.insert(first.instance_path().to_string(), first.to_string());
        }
        for (path, why) in problems {
            let found = report.at(format!("{}{path}", root.pointer), format!("invalid JSON Schema: {why}"));
            found.help = root.value.pointer(&path).and_then(|value| help(&path, value)).map(Into::into);
        }
    }
}

fn help(path: &str, value: &Value) -> Option<&'static str> {
    let (holder, keyword) = path.rsplit_once('/')?;
    Some(match (keyword, value) {
        ("required", Value::Array(_)) if holder.ends_with("/properties") => {
            "indent it less, to stand beside `properties`"
        }
        ("required", _) => "`required` is a list of distinct names, beside `properties`",
        ("type", Value::Array(names)) if names.contains(&Value::Null) => "write the type \"null\" in quotes",
        ("type", Value::Null) => "name a type; \"null\" needs its quotes",
        ("$ref", Value::Null) => "quote the reference, because `#` starts a comment",
        ("items", Value::Array(_)) => "a tuple is written with `prefixItems`",
        ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => "give the bound itself, as a number",
        (_, Value::Null) => "the key has no value; write `{}` for an empty mapping",
        (_, Value::String(_)) if holder.ends_with("/properties") => {
            "a property is a schema, such as `{ type: string }`"
        }
        ("additionalProperties" | "uniqueItems", Value::String(_)) => "write `true` or `false`, without quotes",
        _ => return None,
    })
}

fn describe(error: &jsonschema::ValidationError) -> String {
    match error.kind() {
        Kind::AnyOf { .. } if error.instance_path().as_str().ends_with("/type") => {
            format!(
                "the type {} is none of string, number, integer, boolean, array, object and \"null\"",
                error.instance()
            )
        }
        _ => format!("{error:.300}"),
    }
}
