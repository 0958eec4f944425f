use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "root-combinator", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An input schema has a combinator or a condition at its root.

Anthropic, Bedrock and OpenAI refuse every request for a root `anyOf`, `oneOf` or `allOf`, and OpenAI also for
`enum` and `not`. Claude Code drops or flattens the tool, and VS Code deletes a root `if`. Check such a rule in the
function, and state it in the description.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        for keyword in
            ["anyOf", "oneOf", "allOf", "enum", "not", "if"].into_iter().filter(|keyword| root.nodes[0].has(keyword))
        {
            let effect = match keyword {
                "if" => "Claude Code drop or flatten the tool, and VS Code delete the keyword",
                "enum" | "not" => "OpenAI refuse every request",
                _ => "Anthropic, Bedrock and OpenAI refuse every request",
            };
            report
                .at(root.nodes[0].at(keyword), format!("`{keyword}` at the root of an input schema makes {effect}"))
                .at_key();
        }
    }
}
