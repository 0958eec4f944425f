use crate::lint::subject::Entry;
use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::Language;
use crate::package::rust_source::{Fault, Problem};

pub const RULE: Rule = Rule { name: "missing-function", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A Rust function does not exist, or cannot be reached from outside its crate.

`implementation` names the file, and so the module. The function stands at the top level of that file, and every
module on the way to it is declared with `pub mod`.";

fn check(subject: &Subject, report: &mut Report) {
    let mut reported = std::collections::HashSet::new();
    for (entry, Problem { fault, message, help }) in problems(subject) {
        match fault {
            Fault::Module if reported.insert(message.clone()) => {
                report.at(entry.at("implementation"), message).help(help);
            }
            Fault::Missing => {
                report.at(entry.at("function"), message).help(help);
            }
            _ => {}
        }
    }
}

pub(super) fn problems<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Entry<'a>, Problem)> {
    subject.functions().filter(|(_, file, _)| Language::of_file(file) == Some(Language::Rust)).filter_map(
        |(entry, file, function)| {
            let project = subject.project?;
            let problem = project.library().callable(&project.root.join(file), function).err()?;
            super::missing_file::problem(project, file).is_none().then_some((entry, problem))
        },
    )
}
