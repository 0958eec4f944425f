use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::{Language, Project};
use crate::util::files;
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "missing-file", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An `implementation` or `file` does not exist, or is not the package's own.

Paths are relative to the manifest, and may not lead out of the package by `..` or by a link. All of a package's
functions are in Rust, beside a `Cargo.toml`, or all in JavaScript and TypeScript.";

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project else { return };
    let language = project.language();
    let mut problems_by_file = std::collections::HashMap::new();
    for (entry, file, _) in subject.functions_and_start() {
        let problem = problems_by_file.entry(file).or_insert_with(|| match Language::of_file(file) {
            None => Some((format!("`{file}` is not a .rs, .js, .cjs, .mjs, .ts, .cts or .mts file"), None)),
            Some(other) if Some(other) != language => {
                Some(("a package's functions must all be in one language".into(), None))
            }
            Some(_) => problem(project, file),
        });
        if let Some((message, help)) = problem {
            report.at(entry.at("implementation"), message.clone()).help = help.clone();
        }
    }
    for resource in &subject.resources {
        if let Some((message, help)) = resource.value["file"].as_str().and_then(|file| problem(project, file)) {
            report.at(resource.at("file"), message).help = help;
        }
    }
    if let Some((entry, ..)) =
        subject.functions().next().filter(|_| project.is_rust() && project.package_name().is_none())
    {
        report.at(
            entry.at("implementation"),
            "Rust functions need a valid Cargo.toml with a `[package]` beside the manifest",
        );
    }
    if language == Some(Language::JavaScript)
        && project.package_file().is_none()
        && let Ok(text) = std::fs::read_to_string(project.root.join("package.json"))
        && let Err(error) = serde_json::from_str::<serde_json::Value>(files::without_bom(&text))
    {
        report.at("/name", format!("the package.json beside the manifest is not valid JSON: {error}"));
    }
}

/// The message and the help, if `file` is not a file inside the package.
pub(super) fn problem(project: &Project, file: &str) -> Option<(String, Option<String>)> {
    if file.contains('\\') {
        return Some((
            format!("`{file}` has a backslash"),
            Some("write paths with `/`, which works everywhere".into()),
        ));
    }
    let path = project.root.join(file);
    let real = files::canonical(&path).ok();
    if files::normalized(file).is_none() || real.as_ref().is_some_and(|real| !real.starts_with(&project.root)) {
        return Some((format!("`{file}` leads outside the package"), Some("move the file into the package".into())));
    }
    if real.is_some_and(|real| real.is_file()) {
        return None;
    }
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let siblings: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let close = path.file_name().and_then(|name| suggest::closest(name.to_str()?, siblings.iter().map(String::as_str)));
    Some((format!("the file `{file}` does not exist"), close.map(|close| format!("did you mean `{close}`?"))))
}
