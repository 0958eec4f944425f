//! `new`: creates a package from a template.

use super::membership::Membership;
use super::parts::{cargo_workspace, package_name, port};
use super::template::answers::{self, Questions};
use super::template::load::Template;
use super::template::record::Record;
use super::template::source::Source;
use super::template::{names, render, secrets};
use crate::codegen;
use crate::codegen::typescript::{self, location};
use crate::document::Document;
use crate::package::project::{Language, MANIFEST, RECORD_FILE, SCHEMA_FILE, TYPES_FILE, schema_text};
use crate::package::rust_source::declares_module;
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Kind, Result};
use crate::util::files::{self, Changes, Files};
use crate::util::git::{self, Selection};
use crate::util::programs;
use crate::util::progress::Progress;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct NewOptions {
    /// The package's name, if it is not the folder's.
    pub name: Option<String>,
    pub template: Option<String>,
    pub selection: Selection,
    pub defined: Vec<(String, String)>,
    /// A `tools/list` result to start from.
    pub from: Option<PathBuf>,
    /// `None` takes the defaults without asking.
    pub questions: Option<Box<dyn Questions>>,
}

pub struct Created {
    pub name: String,
    pub root: PathBuf,
    pub template: Source,
    /// The workspace's files in which the package was listed.
    pub workspace: Vec<PathBuf>,
    /// The new files that the workspace's members share, such as its workflows.
    pub shared: Vec<PathBuf>,
    /// Why `git init` failed. The package is usable without it.
    pub git_error: Option<Error>,
}

/// Checks a new package's folder and name, as far as that is possible before the template is known.
pub fn check_folder(folder: &Path, options: &NewOptions) -> Result {
    if folder.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("{} already exists", folder.display()))
            .help("choose another name, or run `cargo mcp init` inside it"));
    }
    package_name::check(&chosen_name(folder, options), Language::JavaScript)
}

pub(super) fn chosen_name(folder: &Path, options: &NewOptions) -> String {
    options.name.clone().unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into())
}

pub fn new(folder: &Path, options: &NewOptions, progress: &dyn Progress) -> Result<Created> {
    create(&root_for(folder, options)?, options, progress)
}

/// The absolute path of a new package's folder.
pub(super) fn root_for(folder: &Path, options: &NewOptions) -> Result<PathBuf> {
    check_folder(folder, options)?;
    let existing = folder.ancestors().find(|above| above.is_dir()).unwrap_or(Path::new(""));
    let missing = folder.strip_prefix(existing).ok().and_then(files::normalized).filter(|missing| !missing.is_empty());
    let missing =
        missing.ok_or_else(|| Error::usage(format!("`{}` cannot be a package's folder", folder.display())))?;
    Ok(files::canonical(&Path::new(".").join(existing))?.join(missing))
}

/// Writes a package into `root`, an absolute path that has none of its files yet.
pub(super) fn create(root: &Path, options: &NewOptions, progress: &dyn Progress) -> Result<Created> {
    let existing = root.ancestors().find(|above| above.is_dir()).unwrap_or(root);
    let name = chosen_name(root, options);
    package_name::check(&name, Language::JavaScript)?;
    let source = choose_template(root, options)?;
    let template = Template::load(&source, progress)?;
    package_name::check(&name, template.language())?;
    let built_in = answers::built_in(&template, &name, root.exists(), cargo_workspace::enclosing(root)?.is_some());
    let answers = answers::complete(&template, built_in, &options.defined, options.questions.as_deref())?;
    let mut package = render::render(&template, &answers)?;
    if !source.is_built_in() {
        secrets::withhold(&template, &answers, &mut package, progress)?;
    }
    let _locks = lock_surroundings(existing)?;
    let membership = Membership::of_new(root, &package)?;
    let workflows = membership.as_ref().map(|membership| membership.adapt(&mut package, None, progress));
    if !source.is_built_in() {
        let record = Record::new(&source, template.revision.clone(), answers.clone(), &package, root);
        package.insert(RECORD_FILE.into(), record.to_text()?.into());
    }
    if let Some(tools) = &options.from {
        let (manifest, functions) =
            port::port(tools, &name, answers["description"].as_str(), "./src/tools.rs", progress)?;
        package.extend([(MANIFEST.into(), manifest.into()), ("src/tools.rs".into(), functions.into())]);
    }
    add_generated(&mut package).map_err(|error| error.help(format!("the template is {source}")))?;
    package_name::check_against_dependencies(&name, &package)?;
    // A repository just created on a git host often has these files, so they are kept and are no error.
    package.retain(|path, _| {
        let is_kept = crate::util::regex!(r"^(?:README\.md|\.gitignore|LICENSE[^/]*)$").is_match(path)
            && root.join(path).symlink_metadata().is_ok();
        if is_kept {
            progress.warn(&format!("{path} exists, and is kept in place of the template's"));
        }
        !is_kept
    });
    if let Some(taken) = package.keys().find(|path| root.join(path).symlink_metadata().is_ok()) {
        return Err(Error::usage(format!("{} already exists, and is never overwritten", root.join(taken).display()))
            .help("move it away first"));
    }

    let mut changes = Changes::default();
    for (path, file) in package {
        changes.write_file(root.join(path), file.bytes, file.is_executable);
    }
    let (mut workspace, mut shared) = (Vec::new(), Vec::new());
    if let Some((membership, workflows)) = membership.as_ref().zip(workflows) {
        workspace = membership.join(&mut changes);
        shared = membership.share_workflows(&workflows, &mut changes, progress)?;
    }
    changes.apply()?;
    let top = membership.as_ref().map_or(root, |membership| &membership.root);
    let git_error = match git::top_level(root) {
        Some(_) => None,
        None => programs::output(programs::git(top).args(["init", "--quiet"]), Kind::Environment).err(),
    };
    Ok(Created { name, root: root.into(), template: source, workspace, shared, git_error })
}

/// Locks the workspaces around `folder`, whose members may change, and then `folder`. The outermost comes first.
pub(super) fn lock_surroundings(folder: &Path) -> Result<Vec<std::fs::File>> {
    let cargo = cargo_workspace::enclosing(folder)?.map(|(root, _)| root);
    let nearest = Workspace::enclosing(folder.parent().unwrap_or(folder))?.map(|workspace| workspace.root);
    let folders: BTreeSet<_> = cargo.into_iter().chain(nearest).chain([folder.into()]).collect();
    folders.iter().map(|folder| files::lock_for_edit(folder)).collect()
}

fn choose_template(root: &Path, options: &NewOptions) -> Result<Source> {
    if options.from.is_some() {
        return Ok(Source { source: "ported".into(), selection: options.selection.clone() });
    }
    let wanted = match (&options.template, &options.questions) {
        (Some(wanted), _) => wanted.clone(),
        (None, Some(questions)) => {
            let mut known: Vec<_> = names::list(root)?.into_iter().map(|named| (named.name, named.about)).collect();
            let default = names::default_name(root)?;
            let first = known.iter().position(|(name, _)| *name == default).unwrap_or_else(|| {
                known.insert(0, (default, "The default".into()));
                0
            });
            let lines: Vec<_> = known.iter().map(|(name, about)| format!("{name:<12} {about}")).collect();
            known.swap_remove(questions.choose("Template", &lines, first)?).0
        }
        (None, None) => names::default_name(root)?,
    };
    names::resolve(&wanted, options.selection.clone(), root)
}

/// Adds the files that no template holds: the types generated from the manifest, and the schema for editors.
fn add_generated(package: &mut Files) -> Result {
    let text = |path: &str| package.get(path).map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
    let manifest =
        text(MANIFEST).ok_or_else(|| Error::package(format!("the template has no {MANIFEST} or {MANIFEST}.hbs")))?;
    let declares_types = text("src/lib.rs").is_some_and(|source| declares_module(&source, "mcp"));
    let scripts = package.keys().filter(|path| Language::of_file(path) == Some(Language::JavaScript));
    let imported = scripts.filter_map(|path| location::imported_by(path, &text(path)?)).find(|file| {
        let module = Path::new(file).with_file_name("mcp");
        !package.keys().any(|path| path == file || Path::new(path).with_extension("") == module)
    });
    let parsed = || {
        Deserialize::deserialize(Document::parse(MANIFEST.as_ref(), &manifest).value)
            .map_err(|error| Error::package(format!("the template's {MANIFEST} is not valid: {error}")))
    };
    if declares_types && !package.contains_key(TYPES_FILE) {
        package.insert(TYPES_FILE.into(), codegen::generate(&parsed()?).source.into());
    } else if let Some(file) = imported {
        let source = typescript::generate(&parsed()?, &file).source;
        package.insert(file, source.into());
    }
    if manifest.contains(SCHEMA_FILE) {
        package.insert(SCHEMA_FILE.into(), schema_text().into());
    }
    Ok(())
}
