use crate::lint::subject::{Root, Subschema};
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "unresolved-ref", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A `$ref` leads nowhere, or out of its schema.

References are never fetched, by this tool or by clients. Put the definition under the same schema's `$defs`.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes() {
        if let Some(why) = problem(root, node) {
            report
                .at(node.at("$ref"), why)
                .help("define it under this schema's `$defs`, and refer to it as `#/$defs/NAME`");
        }
    }
}

pub(super) fn problem(root: &Root, node: &Subschema) -> Option<String> {
    let reference = node.value["$ref"].as_str()?;
    // In a schema with an `$id`, trust the validator: it also knows the meta-schemas, and skips unused definitions.
    if node.schema.target().is_some() || (root.compiled().is_ok() && root.nodes.iter().any(|other| other.has("$id"))) {
        return None;
    }
    Some(format!(
        "`{reference}` {}",
        if reference.starts_with('#') { "names nothing in this schema" } else { "is a remote reference" }
    ))
}
