use crate::lint::Fix;
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "stale-types", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The generated `src/mcp.rs` or `mcp.d.ts` does not match the manifest.

`cargo test` and editors would see other types than the server has. Commands that build refresh the file, and so
does `--fix`. `publish` denies this rule.";

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project.filter(|_| subject.schemas.iter().all(|root| root.compiled().is_ok())) else {
        return;
    };
    if let Some((path, _)) = project.manifest().and_then(|manifest| crate::codegen::update(project, &manifest)) {
        let found = report.at("/tools", format!("{} is out of date", crate::util::files::shown(&path)));
        found.help("run `cargo mcp validate --fix`, and commit the file").fix = Some(Fix::RegenerateTypes);
    }
}
