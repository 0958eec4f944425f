//! `init --template` in a package that exists: it gains the template's files that it lacks, and a record for updates.

use super::membership::Membership;
use super::new::NewOptions;
use super::parts::cargo_workspace;
use super::template::load::{Template, target_path};
use super::template::record::{Ancestor, Record};
use super::template::source::Source;
use super::template::{answers, names, render, secrets};
use super::update::path_inside;
use crate::document::Document;
use crate::package::project::{Language, MANIFEST, Project, RECORD_FILE, SCHEMA_FILE, schema_text};
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes, Files};
use crate::util::progress::Progress;
use std::path::{Path, PathBuf};

pub struct Adopted {
    pub template: Source,
    pub added: Vec<PathBuf>,
    /// The package's own files that differ from the template's.
    pub kept: Vec<PathBuf>,
}

/// A template, rendered for the package that adopts it.
pub(super) struct Adoption {
    source: Source,
    files: Files,
    record: Record,
    /// The package's workspace, and the workflows that its own take the place of.
    membership: Option<(Membership, Files)>,
}

impl Adoption {
    pub fn prepare(project: &Project, wanted: &str, options: &NewOptions, progress: &dyn Progress) -> Result<Self> {
        let root = &project.root;
        if root.join(RECORD_FILE).symlink_metadata().is_ok() {
            return Err(Error::usage(format!("the package has a template already, which {RECORD_FILE} names"))
                .help("`cargo mcp template update --template TEMPLATE` moves it to another"));
        }
        let source = names::resolve(wanted, options.selection.clone(), root)?;
        let template = Template::load(&source, progress)?;
        check_language(project, &template)?;
        let manifest = &project.document.value;
        let name = options.name.as_deref().or(project.package_name()).or(manifest["name"].as_str());
        let name = name.ok_or_else(|| Error::package("the package has no name").help("pass --name"))?;
        let mut known = answers::built_in(&template, name, true, cargo_workspace::enclosing(root)?.is_some());
        let in_package_file =
            project.package_file().and_then(|file| file.get("package").unwrap_or(file)["description"].as_str());
        if let Some(description) = in_package_file.or(manifest["description"].as_str()) {
            known.insert("description".into(), description.into());
        }
        let answers = answers::complete(&template, known, &options.defined, options.questions.as_deref())?;
        let mut files = render::render(&template, &answers)?;
        secrets::withhold(&template, &answers, &mut files, progress)?;
        let membership = match project.language() {
            Some(_) => Membership::of_existing(root)?,
            None => Membership::of_new(root, &files)?,
        };
        let cargo_toml = files::read_if_present(&root.join("Cargo.toml"))?;
        let membership = membership.map(|membership| {
            let workflows = membership.adapt(&mut files, cargo_toml.as_deref(), progress);
            (membership, workflows)
        });
        let record = Record::new(&source, template.revision, answers, &files, root);
        let adoption = Self { source, files, record, membership };
        // The template's code would be built around a manifest that the package does not have.
        if project.language().is_none() && !adoption.has_manifest_for(root) {
            return Err(Error::usage("the template is for a package with functions, and this one is only a manifest")
                .help("choose a template without functions"));
        }
        Ok(adoption)
    }

    /// Whether the template's manifest works in any package. One with functions needs the template's own code.
    pub fn has_manifest_for(&self, root: &Path) -> bool {
        let document = self.record.text_of(MANIFEST).map(|text| Document::parse(MANIFEST.as_ref(), text));
        document.is_some_and(|document| Project::new(root.into(), document).implementations().next().is_none())
    }

    /// Adds to `changes` whatever neither they nor the package have.
    pub fn finish(self, root: &Path, changes: &mut Changes, progress: &dyn Progress) -> Result<Adopted> {
        let (mut added, mut kept) = (Vec::new(), Vec::new());
        let names_schema = self.record.text_of(MANIFEST).is_some_and(|text| text.contains(SCHEMA_FILE));
        if names_schema && !root.join(SCHEMA_FILE).exists() {
            changes.write(root.join(SCHEMA_FILE), schema_text());
        }
        for (name, file) in self.files {
            let path = root.join(&name);
            if path.symlink_metadata().is_ok() {
                if !files::read(&path).is_ok_and(|ours| Ancestor::of(&ours) == Ancestor::of(&file.bytes)) {
                    kept.push(path);
                }
            } else if !changes.touches(&path) {
                changes.write_file(path_inside(root, &name)?, file.bytes, file.is_executable);
                added.push(path);
            }
        }
        if let Some((membership, workflows)) = &self.membership {
            membership.join(changes);
            added.extend(membership.share_workflows(workflows, changes, progress)?);
        }
        changes.write(root.join(RECORD_FILE), self.record.to_text()?);
        Ok(Adopted { template: self.source, added, kept })
    }
}

fn check_language(project: &Project, template: &Template) -> Result {
    let is_for = |language: Language| template.files.keys().any(|path| target_path(path) == language.package_file());
    let Some(own) = project.language().filter(|own| !is_for(*own)) else { return Ok(()) };
    match [Language::Rust, Language::JavaScript].into_iter().find(|other| is_for(*other)) {
        Some(other) => Err(Error::usage(format!("the template is for {other:?}, and the package is in {own:?}"))
            .help("`cargo mcp template list` names the others")),
        None => Ok(()),
    }
}
