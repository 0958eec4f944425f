//! Decides from the linter's findings whether a package may run or ship. Only this module makes a `Checked`.

use super::engine::check_project_with;
use super::policy::TeamLevel;
use super::{Diagnostic, Level, Levels, RuleSet, derived, output};
use crate::document::Document;
use crate::package::offered;
use crate::package::project::{MANIFEST, Project};
use crate::util::count;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use mcp_tools_runtime::manifest::Manifest;
use serde::Deserialize;

/// A project in which the linter found no errors, so that it can run.
pub struct Checked {
    project: Project,
    pub manifest: Manifest,
}

impl std::ops::Deref for Checked {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Checked {
    fn new(project: Project, rules: &RuleSet) -> Result<Self> {
        let mut manifest = Manifest::deserialize(&project.document.value)
            .map_err(|error| Error::package(format!("cannot read {}: {error}", project.document.path.display())))?;
        if let Some(&level) = rules.policy.levels.get(offered::LINT) {
            apply_to_dropped_arguments(level, &mut manifest);
        }
        Ok(Self { project, manifest })
    }

    #[cfg(test)]
    pub fn unchecked(project: Project) -> Self {
        Self::new(project, RuleSet::built_in()).expect("the manifest can be read")
    }
}

/// The level of `ignored-argument` also decides what the built package refuses, which is read from the manifest.
fn apply_to_dropped_arguments(level: TeamLevel, manifest: &mut Manifest) {
    match level {
        TeamLevel::Allow | TeamLevel::Warn if manifest.lints[offered::LINT].is_null() => {
            manifest.lints[offered::LINT] = "allow".into();
        }
        TeamLevel::Forbid => {
            let tools = manifest.tools.iter_mut().map(|tool| &mut tool.common);
            let resources = manifest.resources.iter_mut().map(|resource| &mut resource.common);
            for entry in tools.chain(resources).chain(manifest.prompts.iter_mut().map(|prompt| &mut prompt.common)) {
                entry.lints[offered::LINT] = "deny".into();
            }
        }
        _ => {}
    }
}

fn without_warnings() -> Levels {
    Levels { skip_warnings: true, ..Levels::default() }
}

/// For running a package: errors stop it, denied lints are only reported, and warnings are left out.
pub fn runnable(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let rules = RuleSet::of(&project)?;
    let findings = check_project_with(&project, rules, &without_warnings());
    let denied = refuse_errors(&project.document, findings, cannot_run, progress)?;
    if !denied.is_empty() {
        show(&project.document, &denied, progress);
        progress.note("the package runs all the same, but `validate` and `publish` will refuse it");
    }
    Checked::new(project, rules)
}

/// For running a package as its users get it. Only errors matter, since its lints were judged before its release,
/// perhaps by a team's policy that does not travel with it.
pub fn published(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let mut findings = check_project_with(&project, RuleSet::built_in(), &without_warnings());
    findings.retain(|finding| finding.rule.name != "unknown-lint");
    refuse_errors(&project.document, findings, cannot_run, progress)?;
    Checked::new(project, RuleSet::built_in())
}

/// For trying the packed `copy` of a package. What its team forbids stays forbidden there. What the team allows is
/// not carried over, since the package's users will not have that.
pub fn packed(copy: Project, original: &Checked, progress: &dyn Progress) -> Result<Checked> {
    let mut copy = published(copy, progress)?;
    if RuleSet::of(original)?.policy.forbids(offered::LINT) {
        apply_to_dropped_arguments(TeamLevel::Forbid, &mut copy.manifest);
    }
    Ok(copy)
}

/// For asking a package's code about its derived keys, which may be missing or wrong until then.
pub fn before_sync(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let rules = RuleSet::of(&project)?;
    let mut findings = check_project_with(&project, rules, &without_warnings());
    findings.retain(|finding| derived::key_at(&project.document.value, &finding.pointer).is_none());
    refuse_errors(&project.document, findings, cannot_run, progress)?;
    Checked::new(project, rules)
}

fn cannot_run(errors: usize) -> String {
    format!("the package cannot run, because of {}", count(errors, "error"))
}

/// For shipping a package: every finding is reported, and errors, denied lints and stale types stop it.
pub fn strict(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let levels = Levels { overrides: [("stale-types".into(), Level::Deny)].into(), ..Levels::default() };
    let rules = RuleSet::of(&project)?;
    let findings = check_project_with(&project, rules, &levels);
    show(&project.document, &findings, progress);
    match findings.iter().filter(|finding| finding.is_error()).count() {
        0 => Checked::new(project, rules),
        errors => Err(Error::package(format!("{MANIFEST} has {}", count(errors, "error")))),
    }
}

/// Fails if any of `findings` stops a server from running, and otherwise returns them.
///
/// The error quotes those findings, under a `summary` that is given their number.
pub fn refuse_errors(
    document: &Document,
    findings: Vec<Diagnostic>,
    summary: impl FnOnce(usize) -> String,
    progress: &dyn Progress,
) -> Result<Vec<Diagnostic>> {
    let (errors, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(Diagnostic::stops_running);
    if errors.is_empty() {
        return Ok(others);
    }
    let quoted = output::human(document, &errors, progress.has_color());
    Err(Error::package(format!("{}\n\n{}", summary(errors.len()), quoted.trim_end())))
}

pub fn show(document: &Document, findings: &[Diagnostic], progress: &dyn Progress) {
    progress.diagnostics(&output::human(document, findings, progress.has_color()));
}
