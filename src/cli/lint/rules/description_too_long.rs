use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "description-too-long", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A description or the instructions are longer than clients keep.

Claude Code cuts both at 2 KB. With `--client azure` the limit is 1,024 characters, past which Azure OpenAI has
refused every request.";

fn check(subject: &Subject, report: &mut Report) {
    let descriptions = subject.tools.iter().map(|tool| (tool.at("description"), &tool.value["description"]));
    for (pointer, text) in descriptions.chain([("/instructions".into(), &subject.value["instructions"])]) {
        let length = text.as_str().map_or(0, |text| text.chars().count());
        if length > 2048 {
            report.at(pointer, format!("this text has {length} characters, and Claude Code cuts it at 2,048"));
        } else if length > 1024 && subject.targets(Client::Azure) && pointer != "/instructions" {
            report.at(
                pointer,
                format!("this text has {length} characters, and past 1,024 Azure OpenAI refuses every request"),
            );
        }
    }
}
