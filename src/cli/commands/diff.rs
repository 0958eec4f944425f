use super::flags::Format;
use super::members::{self, Packages, Tally};
use super::shell;
use crate::ops::compare::{Comparison, Request, WorkspaceDiff};
use crate::package::members::{Chosen, Member};
use crate::util::error::Result;
use clap::Args;
use serde_json::{Value, json};

#[derive(Args)]
pub struct Diff {
    /// A git revision, folder, manifest, tools/list result or published version [default: the last release tag]
    old: Option<String>,
    /// The same [default: the package as it is now]
    new: Option<String>,
    #[command(flatten)]
    packages: Packages,
    /// Fail only if the new version number is not raised enough for a breaking change
    #[arg(long)]
    check_version: bool,
    /// Where published versions are: a cargo registry's name, or an npm registry's URL
    #[arg(long)]
    registry: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Diff {
    pub fn execute(self) -> Result {
        let Self { old, new, packages, check_version, registry, format } = self;
        let request = Request { old, new, check_version, registry };
        if request.stands_alone() {
            return show(&request.compare_package(|| packages.choose_one())?, format);
        }
        let project = match packages.choose() {
            Ok(Chosen::Members(chosen)) => {
                return compare_members(&request, &chosen, !packages.names_members(), format);
            }
            Ok(Chosen::Package(project)) => Ok(*project),
            // A mistake in OLD or NEW is named before the lack of a package.
            Err(error) => Err(error),
        };
        show(&request.compare_package(|| project)?, format)
    }
}

fn show(comparison: &Comparison, format: Format) -> Result {
    match format {
        Format::Json => shell::json(&as_json(comparison))?,
        Format::Human => list_changes("", comparison)?,
    }
    shell::status("Compared", comparison.conclude()?);
    Ok(())
}

fn compare_members(request: &Request, chosen: &[Member], with_removed: bool, format: Format) -> Result {
    let diff = WorkspaceDiff::new(request, chosen)?;
    let compared = members::in_parallel(chosen, |member| diff.compare(member));
    diff.require_baseline(&compared)?;
    let mut rows: Vec<_> =
        chosen.iter().zip(compared).map(|(member, outcome)| (member.name.clone(), member.folder(), outcome)).collect();
    match with_removed.then(|| diff.removed()).transpose() {
        Ok(removed) => rows.extend(removed.into_iter().flatten().map(|it| (it.name, it.folder, Ok(it.comparison)))),
        Err(error) => shell::warn(format_args!("cannot tell whether a member was removed: {}", error.message)),
    }
    let (mut tally, mut packages) = (Tally::default(), Vec::new());
    for (name, folder, outcome) in rows {
        let mut package = match &outcome {
            Ok(comparison) => as_json(comparison),
            Err(error) => json!({ "error": error.message }),
        };
        if let Ok(comparison) = &outcome
            && format == Format::Human
        {
            list_changes(&format!("{name}: "), comparison)?;
        }
        let summary = tally.record_named(&name, outcome.and_then(|comparison| comparison.conclude()));
        if let Some(summary) = &summary {
            shell::status("Compared", format_args!("{name}: {summary}"));
        }
        (package["name"], package["path"], package["passed"]) = (name.into(), folder.into(), summary.is_some().into());
        packages.push(package);
    }
    if format == Format::Json {
        let is_breaking = packages.iter().any(|package| package["breaking"] == true);
        shell::json(&json!({ "packages": packages, "breaking": is_breaking }))?;
    }
    tally.conclude()
}

fn as_json(comparison: &Comparison) -> Value {
    let Comparison { changes, bump, next, baseline, .. } = comparison;
    let is_breaking = comparison.breaking() > 0;
    json!({ "changes": changes, "breaking": is_breaking, "bump": bump, "version": next, "baseline": baseline })
}

fn list_changes(prefix: &str, comparison: &Comparison) -> Result {
    let lines: Vec<_> = comparison.changes.iter().map(|change| format!("{prefix}{change}")).collect();
    if lines.is_empty() { Ok(()) } else { shell::data(lines.join("\n")) }
}
