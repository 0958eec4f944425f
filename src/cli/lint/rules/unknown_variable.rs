use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "unknown-variable", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`reveals` names a variable that no `environment` lists.

The variable that was meant would stay masked in the entry's results.";

fn check(subject: &Subject, report: &mut Report) {
    let declared: Vec<_> =
        subject.variables().map(|variable| variable.value.as_str().unwrap_or(variable.name())).collect();
    for revealed in subject.entries().flat_map(|entry| entry.items("reveals")).filter(|_| subject.project.is_some()) {
        if let Some(name) = revealed.value.as_str().filter(|name| !declared.contains(name)) {
            report
                .at(&revealed.pointer, format!("`{name}` is not listed under any `environment`"))
                .help(suggest::hint(name, declared.iter().copied()));
        }
    }
}
