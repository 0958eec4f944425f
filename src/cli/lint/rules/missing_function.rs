use crate::lint::subject::Entry;
use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::{Language, Project};
use crate::package::rust_source::{Fault, Problem};
use mcp_tools_runtime::suggest;
use serde_json::Value;

pub const RULE: Rule = Rule { name: "missing-function", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A Rust function does not exist, or cannot be reached from outside its crate.

`function` is a name that the `implementation` file defines or imports, or a path from there, such as `Store::get`.
Another crate must be able to reach it, through `pub mod` or `pub use`. A function behind `#[cfg(feature = ...)]`
needs that feature among the crate's defaults or the manifest's `features`, each of which Cargo.toml must have.";

fn check(subject: &Subject, report: &mut Report) {
    check_features(subject, report);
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

fn check_features(subject: &Subject, report: &mut Report) {
    let Some(cargo) = subject.project.filter(|project| project.is_rust()).and_then(Project::package_file) else {
        return;
    };
    let platforms = cargo["target"].as_object().into_iter().flat_map(|platforms| platforms.values());
    let tables = platforms.chain([cargo]).flat_map(|owner| [&owner["dependencies"], &owner["build-dependencies"]]);
    let optional = tables.filter_map(Value::as_object).flatten().filter(|(_, it)| it["optional"] == true);
    let declared = cargo["features"].as_object().into_iter().flatten();
    let known: Vec<_> = declared.chain(optional).map(|(name, _)| name.as_str()).collect();
    for (index, feature) in subject.value["features"].as_array().into_iter().flatten().enumerate() {
        if let Some(name) = feature.as_str().filter(|name| !known.contains(name)) {
            report
                .at(format!("/features/{index}"), format!("Cargo.toml has no feature `{name}`"))
                .help(suggest::hint(name, known.iter().copied()));
        }
    }
}

pub(super) fn problems<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Entry<'a>, Problem)> {
    let in_rust = subject.functions_and_start().filter(|(_, file, _)| Language::of_file(file) == Some(Language::Rust));
    in_rust.filter_map(|(entry, file, function)| {
        let project = subject.project?;
        let problem = match entry.pointer.as_str() {
            "/start" => project.library().start()?.err()?,
            _ => project.library().callable(&project.root.join(file), function).err()?,
        };
        super::missing_file::problem(project, file).is_none().then_some((entry, problem))
    })
}
