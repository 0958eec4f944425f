//! A template in memory: its files and its `template.toml`, laid over those of the template that it extends.

use super::sources::Source;
use super::{File, Files};
use crate::codegen;
use crate::package::project::Language;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files::all_files;
use crate::util::git::Selection;
use crate::util::{files, git};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::Path;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
const CONFIG: &str = "template.toml";
const DEEPEST_EXTENSION: usize = 8;
pub const RENDERED_SUFFIX: &str = ".hbs";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    description: Option<String>,
    extends: Option<Source>,
    /// Globs of files that never reach a package.
    exclude: Vec<String>,
    /// A map keeps the order in which they are asked for.
    variables: Map<String, Value>,
    conditional: Vec<Conditional>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conditional {
    /// `name`, `!name`, `name == value` or `name != value`.
    pub when: String,
    pub files: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variable {
    #[serde(skip)]
    pub name: String,
    #[serde(rename = "type")]
    pub kind: VariableKind,
    pub prompt: Option<String>,
    pub default: Option<Value>,
    #[serde(alias = "regex")]
    pub pattern: Option<String>,
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VariableKind {
    #[default]
    String,
    Bool,
    Choice,
}

#[derive(Default)]
pub struct Template {
    /// By their paths in the template, suffix and all.
    pub files: Files,
    pub variables: Vec<Variable>,
    pub conditionals: Vec<Conditional>,
    /// The commit, if it came from git.
    pub revision: Option<String>,
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.dirs().any(|folder| folder.path().as_os_str() == name)
}

/// Names and descriptions. Those without a description are only there to be extended.
pub fn built_in() -> Vec<(String, String)> {
    let described = |folder: &Dir| {
        let config: Config = toml_edit::de::from_slice(folder.get_file(folder.path().join(CONFIG))?.contents()).ok()?;
        Some((folder.path().display().to_string(), config.description?))
    };
    let mut all: Vec<_> = BUILT_IN.dirs().filter_map(described).collect();
    all.sort();
    all
}

/// A path as it will be in the package, before its variables are filled in.
pub fn target_path(path: &str) -> &str {
    path.strip_suffix(RENDERED_SUFFIX).unwrap_or(path)
}

/// A glob matches a file by either of its names, or by a folder above it.
pub fn matcher(globs: &[String]) -> Result<impl Fn(&str) -> bool + use<>> {
    let compile = |glob: &String| {
        globset::Glob::new(glob.trim_start_matches("./").trim_end_matches('/')).map(|glob| glob.compile_matcher())
    };
    let globs = globs
        .iter()
        .map(compile)
        .collect::<std::result::Result<Vec<_>, _>>()
        .map_err(|error| Error::package(format!("{CONFIG}: {error}")))?;
    Ok(move |path: &str| {
        globs.iter().any(|glob| {
            glob.is_match(path) || Path::new(target_path(path)).ancestors().any(|above| glob.is_match(above))
        })
    })
}

impl Template {
    pub fn load(source: &Source) -> Result<Self> {
        Self::load_within(source, None, 0)
    }

    pub fn language(&self) -> Language {
        if self.files.keys().any(|path| target_path(path) == "Cargo.toml") {
            Language::Rust
        } else {
            Language::JavaScript
        }
    }

    /// A template from a repository reaches no folder outside its `checkout`.
    fn load_within(source: &Source, checkout: Option<&Path>, depth: usize) -> Result<Self> {
        if depth > DEEPEST_EXTENSION {
            return Err(Error::package(format!(
                "the template {source} extends itself, or a chain of over {DEEPEST_EXTENSION} others"
            )));
        }
        if source.is_built_in() {
            if source.selection != Selection::default() {
                return Err(Error::usage(format!(
                    "the template `{}` is built in, and has no branches or sub-folders",
                    source.source
                ))
                .help("name a git URL with --template"));
            }
            let files = BUILT_IN.get_dir(&source.source).into_iter().flat_map(all_files).filter_map(|file| {
                let path = files::normalized(file.path().strip_prefix(&source.source).ok()?)?;
                Some((path, File { bytes: file.contents().into(), is_executable: false }))
            });
            return Self::layered(files.collect(), |base| Self::load_within(&base, None, depth + 1));
        }
        let is_remote = git::is_url(&source.source);
        if !is_remote && !Path::new(&source.source).is_dir() {
            let help = match depth {
                0 => "`template update --template DIR` follows a template that has moved",
                _ => "correct `extends`; `cargo mcp template list` names the built-in templates",
            };
            return Err(Error::package(format!("the template {source} is neither built in nor a folder")).help(help));
        }
        if !is_remote && checkout.is_some_and(|checkout| !Path::new(&source.source).starts_with(checkout)) {
            return Err(Error::package(format!(
                "a template from git cannot extend {source}, which is outside its repository"
            )));
        }
        let clone = (is_remote || source.selection.names_commit()).then(files::temporary_dir).transpose()?;
        let revision = clone
            .as_ref()
            .map(|clone| git::clone(&source.source, &source.selection, clone.path(), &crate::util::shell::Stderr))
            .transpose()?;
        let top = files::canonical(clone.as_ref().map_or(source.source.as_ref(), |clone| clone.path()))?;
        let (folder, checkout) =
            (source.selection.folder_in(&top)?, if clone.is_some() { Some(top.as_path()) } else { checkout });
        let template = Self::layered(read_folder(&folder)?, |base| {
            Self::load_within(&base.anchored(&folder), checkout, depth + 1)
        })?;
        Ok(Self { revision, ..template })
    }

    fn layered(mut own: Files, load_base: impl FnOnce(Source) -> Result<Self>) -> Result<Self> {
        let invalid = |error: &dyn std::fmt::Display| Error::package(format!("{CONFIG} is not valid: {error}"));
        let config = own.remove(CONFIG).map(|file| toml_edit::de::from_slice::<Config>(&file.bytes));
        let config = config.transpose().map_err(|error| invalid(&error))?.unwrap_or_default();
        let mut template = config.extends.map(load_base).transpose()?.unwrap_or_default();
        template.files.retain(|path, _| {
            !own.contains_key(target_path(path)) && !own.contains_key(&format!("{path}{RENDERED_SUFFIX}"))
        });
        template.files.extend(own);
        let is_excluded = matcher(&config.exclude)?;
        template.files.retain(|path, _| !is_excluded(path));
        for (name, variable) in config.variables {
            let variable =
                Variable::deserialize(variable).map_err(|error| invalid(&format!("variable `{name}`: {error}")))?;
            if variable.kind == VariableKind::Choice && variable.choices.is_empty() {
                return Err(invalid(&format!("the choice `{name}` has no `choices`")));
            }
            if let Some(Err(error)) = variable.pattern.as_deref().map(regex::Regex::new) {
                return Err(invalid(&format!("the pattern of `{name}`: {error}")));
            }
            // In the base's place, since the base's later defaults may use it.
            let variable = Variable { name, ..variable };
            match template.variables.iter_mut().find(|inherited| inherited.name == variable.name) {
                Some(inherited) => *inherited = variable,
                None => template.variables.push(variable),
            }
        }
        template.conditionals.extend(config.conditional);
        Ok(template)
    }
}

/// Leaves out what working on the template in place leaves behind, and above all the secrets of a `.env`.
fn read_folder(folder: &Path) -> Result<Files> {
    let is_left_out = |entry: &walkdir::DirEntry| match entry.file_name().to_str() {
        Some(".git" | "node_modules" | ".env") => true,
        Some("target") => entry.depth() == 1 || entry.path().join("CACHEDIR.TAG").exists(),
        Some(super::record::FILE | super::LOCAL_SCHEMA) => entry.depth() == 1,
        _ => false,
    };
    let mut found = Files::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| !is_left_out(entry)) {
        let entry = entry.cannot(format_args!("list {}", folder.display()))?;
        if entry.file_type().is_dir() {
            continue;
        }
        let relative = |path: &Path| files::normalized(path.strip_prefix(folder).ok()?);
        let path = relative(entry.path())
            .ok_or_else(|| Error::package(format!("the name of {} is not UTF-8", entry.path().display())))?;
        let is_own = |real: &str| !real.split('/').any(|step| step == ".git");
        let real = files::canonical(entry.path()).ok();
        let real = real.filter(|real| real.is_file() && relative(real).is_some_and(|real| is_own(&real))).ok_or_else(
            || Error::package(format!("the template's `{path}` is a link that leads outside it, or to no file")),
        )?;
        let bytes = files::read(&real)?;
        // The package gets types of its own, which are never merged.
        if path != super::TYPES_FILE || !codegen::is_generated(&bytes) {
            found.insert(path, File { bytes, is_executable: files::is_executable(&real) });
        }
    }
    Ok(found)
}
