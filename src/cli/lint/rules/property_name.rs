use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "property-name", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An argument's name has a character that model APIs refuse.

Anthropic and Bedrock refuse every request while a top-level key is outside `^[a-zA-Z0-9_.-]{1,64}$`.";

fn check(subject: &Subject, report: &mut Report) {
    let is_portable = |name: &str| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    for root in subject.inputs() {
        for (name, _) in
            root.value["properties"].as_object().into_iter().flatten().filter(|(name, _)| !is_portable(name))
        {
            let pointer = crate::document::child_pointer(&root.nodes[0].at("properties"), name);
            report
                .at(pointer, format!("the argument name `{name}` makes Anthropic and Bedrock refuse every request"))
                .at_key();
        }
    }
}
