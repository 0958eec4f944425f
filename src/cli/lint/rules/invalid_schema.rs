use crate::lint::{Level, Report, Rule, Subject};
use jsonschema::error::ValidationErrorKind as Kind;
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
            super::unresolved_ref::problem(root, node).is_some() || !super::bad_pattern::problems(node).is_empty()
        });
        if problems.is_empty() && !has_own_rule {
            problems.insert(first.instance_path().to_string(), first.to_string());
        }
        for (path, why) in problems {
            let found = report.at(format!("{}{path}", root.pointer), format!("invalid JSON Schema: {why}"));
            if path.ends_with("/required") {
                found.help("`required` is a list of names, beside `properties`");
            }
        }
    }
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
