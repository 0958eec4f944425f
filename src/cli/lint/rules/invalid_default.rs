use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "invalid-default", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A `default` fails its own schema.

The bridge does not apply such a default, and a model that copies it is refused. `default: null` is taken to mean
that there is none.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes().filter(|(_, node)| !node.value["default"].is_null()) {
        for (_, why) in root.refusals(node, [&node.value["default"]]) {
            report.at(node.at("default"), format!("the default fails its own schema: {why:.200}"));
        }
    }
}
