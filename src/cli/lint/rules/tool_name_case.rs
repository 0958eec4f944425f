use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "tool-name-case", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A tool's name is not snake_case.

Names that match `^[a-z_][a-z0-9_]*$` work in every client. `--fix` never renames a tool, because that breaks its
callers.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in subject
        .tools
        .iter()
        .filter(|tool| !tool.name().is_empty() && !crate::codegen::names::is_snake_case(tool.name()))
    {
        let better = crate::codegen::names::snake_case(tool.name());
        report
            .at(tool.at("name"), format!("the tool name `{}` is not snake_case", tool.name()))
            .help(format!("rename it to `{better}`"));
    }
}
