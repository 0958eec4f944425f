//! `template update`: a three-way merge of a template's later changes into a package. No edit is ever lost.

use super::template::answers::{self, Questions};
use super::template::load::Template;
use super::template::record::{Ancestor, Record};
use super::template::source::Source;
use super::template::{names, render, secrets};
use crate::codegen;
use crate::package::project::{Project, RECORD_FILE};
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes, File};
use crate::util::git::{self, Selection};
use crate::util::interrupts;
use crate::util::progress::Progress;
use diffy::{ConflictStyle, MergeOptions};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct UpdateOptions {
    /// Replaces the recorded source, for example after the template has moved.
    pub template: Option<String>,
    pub selection: Selection,
    pub defined: Vec<(String, String)>,
    /// The plan will not be applied, so uncommitted work is allowed.
    pub dry_run: bool,
    pub questions: Option<Box<dyn Questions>>,
}

pub enum FileChange {
    Added,
    Updated,
    Removed,
    /// Says what the user has to decide.
    Conflict(&'static str),
}

/// An update that has been worked out, but not yet written.
pub struct Plan {
    pub template: Source,
    pub files: Vec<(String, FileChange)>,
    changes: Changes,
    /// Keeps other edits out of the package until the plan is applied or dropped.
    _lock: std::fs::File,
}

enum Step {
    Write(Vec<u8>),
    Remove,
    /// What to write, if anything, and what a person has to decide.
    Conflict(Option<Vec<u8>>, &'static str),
}

pub fn plan(root: &Path, options: &UpdateOptions, progress: &dyn Progress) -> Result<Plan> {
    let lock = files::lock_for_edit(root)?;
    let old = Record::read(root)?;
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
            Source { selection: options.selection.clone().or(old.template.selection.clone()), ..old.template.clone() }
                .resolved_from(root)
        }
    };
    let template = Template::load(&source, progress)?;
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

    let mut changes = Changes::default();
    let mut changed_files = Vec::new();
    for name in old.files.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        // An older record may list a file that is no longer copied. The package's own is not the template's to remove.
        if (withheld.contains(name) || template.ignored.contains(name)) && !new.contains_key(name) {
            continue;
        }
        let path = path_inside(root, name)?;
        let ours = path.is_file().then(|| files::read(&path)).transpose()?;
        let step = match merge(old.files.get(name), ours.as_deref(), new.get(name)) {
            Some(Step::Write(_)) if path.is_dir() => {
                Step::Conflict(None, "the template has a file where you have a folder, which is kept")
            }
            Some(step) => step,
            None => continue,
        };
        let is_executable = new.get(name).is_some_and(|file| file.is_executable);
        let change = match step {
            Step::Remove => {
                changes.remove(path);
                FileChange::Removed
            }
            Step::Write(bytes) => {
                changes.write_file(path, bytes, is_executable);
                if ours.is_some() { FileChange::Updated } else { FileChange::Added }
            }
            Step::Conflict(bytes, why) => {
                if let Some(bytes) = bytes {
                    changes.write_file(path, bytes, is_executable);
                }
                FileChange::Conflict(why)
            }
        };
        changed_files.push((name.clone(), change));
    }
    changes.write(root.join(RECORD_FILE), Record::new(&source, template.revision, answers, &new, root).to_text()?);
    Ok(Plan { template: source, files: changed_files, changes, _lock: lock })
}

/// Writes the plan, conflicts included, and generates the types again.
pub fn apply(root: &Path, plan: Plan) -> Result {
    interrupts::deferred(|| {
        plan.changes.apply()?;
        let project = Project::at(root)?;
        if let Some((path, types)) = project.manifest().and_then(|manifest| codegen::update(&project, &manifest)) {
            files::write(&path, types)?;
        }
        Ok(())
    })
}

/// Joins `name` to `root`, and refuses it if a symbolic link would lead outside the package.
fn path_inside(root: &Path, name: &str) -> Result<PathBuf> {
    let path = root.join(render::safe_path(name, name)?);
    let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(root);
    if files::canonical(existing).is_ok_and(|real| real.starts_with(root)) {
        return Ok(path);
    }
    Err(Error::package(format!("{name} is behind a link that leads outside the package")))
}

/// Decides what happens to one file. `ours` is the package's version, and `theirs` is the template's new version.
fn merge(ancestor: Option<&Ancestor>, ours: Option<&[u8]>, theirs: Option<&File>) -> Option<Step> {
    let (our_form, their_form) = (ours.map(Ancestor::of), theirs.map(|file| Ancestor::of(&file.bytes)));
    if their_form.as_ref() == ancestor || their_form == our_form {
        return None;
    }
    let is_unedited = our_form.as_ref() == ancestor;
    Some(match (&our_form, &their_form, theirs) {
        (_, _, None) if is_unedited => Step::Remove,
        (_, _, None) => Step::Conflict(None, "the template removed it, and your edited file is kept"),
        (Some(Ancestor::Text(our_text)), Some(Ancestor::Text(their_text)), _) => {
            let base = if let Some(Ancestor::Text(text)) = ancestor { text.as_str() } else { "" };
            let bytes = |text: String| {
                files::with_line_ends_of(&String::from_utf8_lossy(ours.unwrap_or_default()), &text).into()
            };
            match merge_text(base, our_text, their_text) {
                Ok(merged) => Step::Write(bytes(merged)),
                Err(marked) => Step::Conflict(Some(bytes(marked)), "both changed it; see the conflict markers"),
            }
        }
        (_, _, Some(file)) if is_unedited => Step::Write(file.bytes.clone()),
        (None, ..) => Step::Conflict(None, "the template changed it, and it stays removed"),
        _ => Step::Conflict(None, "both changed this binary file, and yours is kept"),
    })
}

fn merge_text(base: &str, ours: &str, theirs: &str) -> std::result::Result<String, String> {
    let merge = |[base, ours, theirs]: [&str; 3]| {
        MergeOptions::new().set_conflict_style(ConflictStyle::Merge).merge(base, ours, theirs)
    };
    // diffy would put a marker on the same line as a last line that has no newline.
    let ended = |text: &str| if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") };
    merge([base, ours, theirs]).or_else(|_| merge([&ended(base), &ended(ours), &ended(theirs)]))
}
