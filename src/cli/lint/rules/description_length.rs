use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "description-length", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A tool's description is missing or under 10 characters.

The description is all that a model has to choose a tool by, and Bedrock refuses every request while one is empty.
Characters are counted after trimming.";

pub const MIN_LENGTH: usize = 10;

pub fn length(description: &str) -> usize {
    description.trim().chars().count()
}

fn check(subject: &Subject, report: &mut Report) {
    for tool in &subject.tools {
        let length = tool.value["description"].as_str().map_or(0, length);
        if length < MIN_LENGTH {
            let message = format!(
                "the description of `{}` has {}, and needs {MIN_LENGTH}",
                tool.name(),
                crate::util::count(length, "character")
            );
            report.at(tool.at("description"), message).help("say what the tool does, and when to use it");
        }
    }
}
