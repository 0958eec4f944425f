use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "package-name", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest's name differs from the package's.

People install the package by one name and would then see the server under another.";

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project else { return };
    if let (Some(own), Some(package)) = (subject.value["name"].as_str(), project.package_name())
        && let Some(language) = project.language()
        && own != package
    {
        report.at("/name", format!("the manifest is named `{own}`, but {} says `{package}`", language.package_file()));
    }
}
