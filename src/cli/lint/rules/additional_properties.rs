use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "additional-properties", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The root of an input schema does not say `additionalProperties: false`.

Without it, a misspelt argument is ignored where it should be refused. `--fix` adds the key where it is absent and
the root names all its properties itself.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs().filter(|root| root.value["additionalProperties"] != false) {
        let node = &root.nodes[0];
        let found = report.at(
            node.at("additionalProperties"),
            format!("`{}` accepts arguments that it does not describe", root.tool.name()),
        );
        found.help("say `additionalProperties: false` at the root of its input schema");
        if super::open_nested_object::can_be_closed(node) {
            found.insert(&root.pointer, "additionalProperties", false.into());
        }
    }
}
