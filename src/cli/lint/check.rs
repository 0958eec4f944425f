//! Decides from the linter's findings whether a package may run or ship. Only this module makes a `Checked`.

use super::{Diagnostic, Level, Levels, check_project, derived, output};
use crate::document::Document;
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
    fn new(project: Project) -> Result<Self> {
        let manifest = Manifest::deserialize(&project.document.value)
            .map_err(|error| Error::package(format!("cannot read {}: {error}", project.document.path.display())))?;
        Ok(Self { project, manifest })
    }

    #[cfg(test)]
    pub fn unchecked(project: Project) -> Self {
        Self::new(project).expect("the manifest can be read")
    }
}

/// For running a package: errors stop it, denied lints are only reported, and warnings are left out.
pub fn runnable(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let findings = check_project(&project, &Levels { skip_warnings: true, ..Levels::default() });
    let denied = refuse_errors(&project.document, findings, cannot_run, progress)?;
    if !denied.is_empty() {
        show(&project.document, &denied, progress);
        progress.note("the package runs all the same, but `validate` and `publish` will refuse it");
    }
    Checked::new(project)
}

/// For asking a package's code about its derived keys, which may be missing or wrong until then.
pub fn before_sync(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let mut findings = check_project(&project, &Levels { skip_warnings: true, ..Levels::default() });
    findings.retain(|finding| derived::key_at(&project.document.value, &finding.pointer).is_none());
    refuse_errors(&project.document, findings, cannot_run, progress)?;
    Checked::new(project)
}

fn cannot_run(errors: usize) -> String {
    format!("the package cannot run, because of {}", count(errors, "error"))
}

/// For shipping a package: every finding is reported, and errors, denied lints and stale types stop it.
pub fn strict(project: Project, progress: &dyn Progress) -> Result<Checked> {
    let levels = Levels { overrides: [("stale-types", Level::Deny)].into(), ..Levels::default() };
    let findings = check_project(&project, &levels);
    show(&project.document, &findings, progress);
    match findings.iter().filter(|finding| finding.is_error()).count() {
        0 => Checked::new(project),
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
