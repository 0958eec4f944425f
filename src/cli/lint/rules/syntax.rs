use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "syntax", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The file cannot be read as YAML or JSON.

It must be UTF-8, at most 16 MiB, indented with spaces and without a repeated key. It may have 2,000,000 nodes,
nested 100 deep, of which aliases may add about 250,000.";

fn check(subject: &Subject, report: &mut Report) {
    if let Some(error) = &subject.document.syntax_error {
        report.at("", &error.message).help = error.help.map(Into::into);
    }
}
