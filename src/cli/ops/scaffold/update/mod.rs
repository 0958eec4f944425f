//! `template update`: a three-way merge of a template's later changes into a package. No edit is ever lost.

mod merge;
mod renames;
mod steps;

use super::membership::Membership;
use super::template::answers::{self, Questions};
use super::template::clones::Clones;
use super::template::load::Template;
use super::template::record::Record;
use super::template::source::Source;
use super::template::{names, render, secrets};
use super::workflows;
use crate::codegen;
use crate::package::project::{Project, RECORD_FILE};
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes};
use crate::util::git::{self, Selection};
use crate::util::interrupts;
use crate::util::progress::Progress;
use std::collections::BTreeSet;
use std::path::Path;
use steps::Sides;
pub(super) use steps::path_inside;
pub use steps::{ChangeKind, FileChange};

pub struct UpdateOptions {
    /// Replaces the recorded source, for example after the template has moved.
    pub template: Option<String>,
    pub selection: Selection,
    pub defined: Vec<(String, String)>,
    /// The plan will not be applied, so uncommitted work is allowed.
    pub dry_run: bool,
    pub questions: Option<Box<dyn Questions>>,
}

/// An update that has been worked out, but not yet written.
pub struct Plan {
    pub template: Source,
    pub files: Vec<FileChange>,
    changes: Changes,
    /// Keeps other edits out of the package until the plan is applied or dropped.
    _lock: std::fs::File,
}

/// Fails unless the packages follow one template. `--template` or `--subfolder` would otherwise replace the others.
pub fn require_one_template<'a>(roots: impl IntoIterator<Item = &'a Path>) -> Result {
    let mut templates = BTreeSet::new();
    for root in roots {
        // A record that cannot be read is reported for its own package.
        let Ok(record) = Record::read(root) else { continue };
        let Source { source, selection } = record.source_of(root);
        let selection = Selection { subfolder: selection.subfolder, ..Selection::default() };
        templates.insert(Source { source, selection }.to_string());
    }
    if templates.len() < 2 {
        return Ok(());
    }
    let templates = Vec::from_iter(templates).join(", ");
    Err(Error::usage(format!("this would move members that follow different templates: {templates}"))
        .help("choose the members of one of them, with -p or --exclude"))
}

pub fn plan(root: &Path, options: &UpdateOptions, clones: &Clones, progress: &dyn Progress) -> Result<Plan> {
    let lock = files::lock_for_edit(root)?;
    let mut old = Record::read(root)?;
    if !options.dry_run {
        let uncommitted = git::uncommitted(root).ok_or_else(|| {
            Error::package("the package is not in a git repository").help("commit it, so that the update can be undone")
        })?;
        if let Some(first) = uncommitted.first() {
            return Err(Error::package(format!("there is uncommitted work, such as {first}"))
                .help("commit or stash it, so that the update can be undone"));
        }
    }
    let source = match &options.template {
        Some(wanted) => names::resolve(wanted, options.selection.clone(), root)?,
        None => {
            let recorded = old.source_of(root);
            Source { selection: options.selection.clone().or(recorded.selection), ..recorded }
        }
    };
    let template = Template::load_sharing(&source, clones, progress)?;
    let mut known = old.answers.clone();
    // The author is only looked up, and recorded, once a template uses it.
    for (name, value) in answers::built_in(&template, "", false, false) {
        if known.get(&name).is_none_or(|recorded| recorded == "") {
            known.insert(name, value);
        }
    }
    let answers = answers::complete(&template, known, &options.defined, options.questions.as_deref())?;
    let mut new = render::render(&template, &answers)?;
    let withheld = secrets::withhold(&template, &answers, &mut new, progress)?;
    let membership = Membership::of_existing(root)?;
    let shares_workflows = membership.as_ref().is_some_and(|membership| membership.repository.is_some());
    if let Some(membership) = &membership {
        membership.adapt(&mut new, old.text_of("Cargo.toml"), progress);
    }
    // An older record may list a file that is no longer copied. The package's own is not the template's to remove.
    old.files.retain(|name, _| {
        let is_left_out = withheld.contains(name) || template.ignored.contains(name);
        new.contains_key(name) || !(is_left_out || shares_workflows && workflows::is_workflow_file(name))
    });

    let mut changes = Changes::default();
    let changed_files = Sides { root, old: &old, new: &new }.work_out(&mut changes)?;
    let mut record = Record::new(&source, template.revision, answers, &new, root);
    // Windows cannot see which files are executable, and must not make the record forget it.
    if !cfg!(unix) {
        record.executable = old.executable;
    }
    let path = root.join(RECORD_FILE);
    let text = files::with_line_ends_of(&files::read_text(&path)?, &record.to_text()?);
    changes.write(path, text);
    Ok(Plan { template: source, files: changed_files, changes, _lock: lock })
}

/// Writes the plan, conflicts included, and generates the types again.
pub fn apply(root: &Path, plan: Plan) -> Result {
    interrupts::deferred(|| {
        plan.changes.apply()?;
        for change in &plan.files {
            let old_path = root.join(change.renamed_from.as_ref().unwrap_or(&change.path));
            for folder in old_path.ancestors().skip(1).take_while(|folder| *folder != root) {
                // This fails for any folder but one that the update has left empty.
                let _ = std::fs::remove_dir(folder);
            }
        }
        let project = Project::at(root)?;
        if let Some((path, types)) = project.manifest().and_then(|manifest| codegen::update(&project, &manifest)) {
            files::write(&path, types)?;
        }
        Ok(())
    })
}
