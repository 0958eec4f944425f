use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "tool-name-portability", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A tool's name is too long for model APIs, or holds a character that they refuse.

Anthropic, OpenAI and Bedrock refuse every request while a name has a character outside `[a-zA-Z0-9_-]`, Gemini
while one does not start with a letter or `_`, and OpenAI, Bedrock and Claude Desktop while one is over 64
characters.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in subject.tools.iter().filter(|tool| !tool.name().is_empty()) {
        let name = tool.name();
        let why = if let Some(odd) = name.chars().find(|&c| !c.is_ascii_alphanumeric() && c != '_' && c != '-') {
            format!("holds `{odd}`, so Anthropic, OpenAI and Bedrock refuse every request")
        } else if name.len() > 64 {
            "is over 64 characters, so OpenAI, Bedrock and Claude Desktop refuse every request".into()
        } else if name.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            "does not start with a letter or `_`, so Gemini refuses every request".into()
        } else {
            continue;
        };
        report.at(tool.at("name"), format!("the name `{name}` {why}"));
    }
}
