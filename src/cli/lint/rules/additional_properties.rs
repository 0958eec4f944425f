use crate::lint::subject::{Root, Subschema};
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "additional-properties", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The root of an input schema does not say `additionalProperties: false`.

Without it, a misspelt argument is ignored where it should be refused. `--fix` adds the key where it is absent and
the root names all its properties itself. A schema that names none is left to you: it may be a map.";

/// Any other key may bring in more properties, or be a property or a keyword that is misplaced or misspelt.
const PLAIN_KEYWORDS: &str = "type properties required title description $schema $id $comment $defs definitions";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs().filter(|root| root.value["additionalProperties"] != false) {
        let node = &root.nodes[0];
        let found = report.at(
            node.at("additionalProperties"),
            format!("`{}` accepts arguments that it does not describe", root.tool.name()),
        );
        found.help("say `additionalProperties: false` at the root of its input schema");
        if !node.has("additionalProperties") && names_every_key(root, node, None) {
            found.insert(&root.pointer, "additionalProperties", false.into());
        }
    }
}

/// Whether `properties` evidently has every key that is meant to be sent. `closing_key` is the key that would close it.
pub(super) fn names_every_key(root: &Root, node: &Subschema, closing_key: Option<&str>) -> bool {
    let is_plain = |key: &str| {
        PLAIN_KEYWORDS.split(' ').any(|plain| plain == key) || key.starts_with("x-") || Some(key) == closing_key
    };
    let is_listed = |name: &str| node.schema.property(name).is_some();
    // A schema that is referred to may be extended there.
    let mut targets = root.nodes.iter().filter_map(|other| other.schema.target());
    let examples =
        root.tool.items("examples").filter(|example| node.keyword.is_empty() && example.value["error"].is_null());
    let mut sent = examples.filter_map(|example| example.value["arguments"].as_object()).flatten();
    node.schema.property_names().next().is_some()
        && !node.is_fragment
        && node.value.as_object().is_some_and(|keywords| keywords.keys().all(|key| is_plain(key)))
        && node.schema.required().all(is_listed)
        && !targets.any(|target| target.pointer == node.schema.pointer)
        && sent.all(|(name, _)| is_listed(name))
}
