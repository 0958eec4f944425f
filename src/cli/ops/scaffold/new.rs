//! `new`: a package from a template.

use super::record::{self, Record};
use super::sources::{self, Source};
use super::template::Template;
use super::{Files, LOCAL_SCHEMA, TYPES_FILE, answers, name, port, render, workspace};
use crate::codegen;
use crate::document::Document;
use crate::package::project::{Language, MANIFEST, MANIFEST_SCHEMA};
use crate::util::error::{Error, Kind, Result};
use crate::util::files::{self, Changes};
use crate::util::git::{self, Selection};
use crate::util::{programs, shell};
use serde::Deserialize;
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
    pub may_ask: bool,
}

/// What can be said against a new package's folder before its template is known.
pub fn check_folder(folder: &Path, options: &NewOptions) -> Result {
    if folder.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("{} already exists", folder.display()))
            .help("choose another name, or run `cargo mcp init` inside it"));
    }
    name::check(&package_name(folder, options), Language::JavaScript)
}

fn package_name(folder: &Path, options: &NewOptions) -> String {
    options.name.clone().unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into())
}

pub fn new(folder: &Path, options: &NewOptions) -> Result {
    check_folder(folder, options)?;
    let existing = folder.ancestors().find(|above| above.is_dir()).unwrap_or(Path::new(""));
    let missing = folder.strip_prefix(existing).ok().and_then(files::normalized).filter(|missing| !missing.is_empty());
    let missing =
        missing.ok_or_else(|| Error::usage(format!("`{}` cannot be a package's folder", folder.display())))?;
    create(&files::canonical(&Path::new(".").join(existing))?.join(missing), options)
}

/// Writes a package into `root`, an absolute path that has none of its files yet.
pub(super) fn create(root: &Path, options: &NewOptions) -> Result {
    let name = package_name(root, options);
    name::check(&name, Language::JavaScript)?;
    let source = choose_template(root, options)?;
    let template = Template::load(&source)?;
    name::check(&name, template.language())?;
    let built_in = answers::built_in(&template, &name, root.exists(), workspace::enclosing(root)?.is_some());
    let answers = answers::complete(&template, built_in, &options.defined, options.may_ask)?;
    let mut package = render::render(&template, &answers)?;
    if !source.is_built_in() {
        let record = Record::new(&source, template.revision.clone(), answers.clone(), &package, root);
        package.insert(record::FILE.into(), record.to_text()?.into());
    }
    if let Some(tools) = &options.from {
        let (manifest, functions) = port::port(tools, &name, answers["description"].as_str(), "./src/tools.rs")?;
        package.extend([(MANIFEST.into(), manifest.into()), ("src/tools.rs".into(), functions.into())]);
    }
    add_generated(&mut package).map_err(|error| error.help(format!("the template is {source}")))?;
    name::check_against_dependencies(&name, &package)?;
    // A repository fresh from a forge has these, and they are no reason to stop.
    package.retain(|path, _| {
        let is_kept = crate::util::regex!(r"^(?:README\.md|\.gitignore|LICENSE[^/]*)$").is_match(path)
            && root.join(path).symlink_metadata().is_ok();
        if is_kept {
            shell::warn(format_args!("{path} exists, and is kept in place of the template's"));
        }
        !is_kept
    });
    if let Some(taken) = package.keys().find(|path| root.join(path).symlink_metadata().is_ok()) {
        return Err(Error::usage(format!("{} already exists, and is never overwritten", root.join(taken).display()))
            .help("move it away first"));
    }

    let is_own_workspace = package
        .get("Cargo.toml")
        .is_none_or(|file| String::from_utf8_lossy(&file.bytes).lines().any(|line| line.trim() == "[workspace]"));
    let joined = if is_own_workspace { None } else { workspace::joined(root)? };
    let mut changes = Changes::default();
    package.into_iter().for_each(|(path, file)| changes.write_file(root.join(path), file.bytes, file.is_executable));
    joined.iter().for_each(|(path, text)| changes.write(path.clone(), text.as_str()));
    changes.apply()?;
    shell::status("Created", format_args!("`{name}` in {}, from the template {source}", files::shown(root)));
    joined
        .iter()
        .for_each(|(path, _)| shell::status("Added", format_args!("`{name}` to the workspace in {}", path.display())));
    if git::top_level(root).is_none()
        && let Err(error) = programs::output(programs::git(root).args(["init", "--quiet"]), Kind::Environment)
    {
        shell::warn(format_args!("the package has no git repository: {}", error.message));
    }
    if source.is_built_in() {
        shell::note("its README.md says what to try first");
    }
    Ok(())
}

fn choose_template(root: &Path, options: &NewOptions) -> Result<Source> {
    let wanted = match &options.template {
        _ if options.from.is_some() => {
            return Ok(Source { selection: options.selection.clone(), ..Source::built_in("ported") });
        }
        Some(wanted) => wanted.clone(),
        None if options.may_ask => {
            let (known, default) = (sources::named(root)?, sources::default_name(root)?);
            let mut known: Vec<_> = known.into_iter().map(|named| (named.name, named.about)).collect();
            let first = known.iter().position(|(name, _)| *name == default).unwrap_or_else(|| {
                known.insert(0, (default, "The default".into()));
                0
            });
            let lines = known.iter().map(|(name, about)| format!("{name:<12} {about}"));
            let menu = dialoguer::Select::new().with_prompt("Template").items(lines).default(first);
            known.swap_remove(shell::ask(|| menu.interact())?).0
        }
        None => sources::default_name(root)?,
    };
    sources::resolve(&wanted, options.selection.clone(), root)
}

/// Adds what follows from the manifest, and so is in no template: the types, and the schema for editors.
fn add_generated(package: &mut Files) -> Result {
    let text = |path: &str| package.get(path).map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
    let manifest =
        text(MANIFEST).ok_or_else(|| Error::package(format!("the template has no {MANIFEST} or {MANIFEST}.hbs")))?;
    let declares_types = text("src/lib.rs")
        .is_some_and(|source| crate::util::regex!(r"(?m)^\s*(?:pub(?:\(\w+\))? )?mod mcp;").is_match(&source));
    if declares_types && !package.contains_key(TYPES_FILE) {
        let parsed = Deserialize::deserialize(Document::parse(MANIFEST.as_ref(), &manifest).value);
        let parsed =
            parsed.map_err(|error| Error::package(format!("the template's {MANIFEST} is not valid: {error}")))?;
        package.insert(TYPES_FILE.into(), codegen::generate(&parsed).source.into());
    }
    if manifest.contains(LOCAL_SCHEMA) {
        package.insert(LOCAL_SCHEMA.into(), MANIFEST_SCHEMA.to_owned().into());
    }
    Ok(())
}
