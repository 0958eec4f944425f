use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "array-items", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An array in an input schema has no `items`.

OpenAI, Gemini and VS Code refuse every request for it. VS Code does not count `prefixItems`.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes().filter(|node| node.has_type("array") && !node.has("items") && !node.is_fragment) {
        report
            .at(&node.pointer, "an array without `items` makes OpenAI, Gemini and VS Code refuse every request")
            .help("say what it holds");
    }
}
