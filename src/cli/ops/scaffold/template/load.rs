//! Loads a template's files and `template.toml`, and merges them with those of the template that it extends.

use super::clones::Clones;
use super::source::{BUILT_IN, Source};
use crate::codegen;
use crate::ops::scaffold::parts::ignored::IgnoreRules;
use crate::package::dotenv;
use crate::package::project::{Language, RECORD_FILE, SCHEMA_FILE, TYPES_FILE};
use crate::util::error::{Cannot, Error, Result};
use crate::util::files::{File, Files, all_files};
use crate::util::git::Selection;
use crate::util::progress::Progress;
use crate::util::{files, git};
use include_dir::Dir;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::path::Path;

const CONFIG: &str = "template.toml";
const MAX_EXTENDS_DEPTH: usize = 8;
pub const RENDERED_SUFFIX: &str = ".hbs";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    description: Option<String>,
    extends: Option<Source>,
    /// Globs of files to leave out of the package.
    exclude: Vec<String>,
    /// `Map` keeps the file's order, which is the order of the questions.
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
    /// Keyed by path in the template, including any `.hbs` suffix.
    pub files: Files,
    pub variables: Vec<Variable>,
    pub conditionals: Vec<Conditional>,
    /// The files in its folder that git ignores, which are never copied.
    pub ignored: HashSet<String>,
    /// What the `.env` in its folder sets, so that a secret from there is known in other files.
    pub dotenv: Vec<(String, String)>,
    /// The commit, if it came from git.
    pub revision: Option<String>,
}

impl Variable {
    /// Checks an answer as it was typed, and converts it to the variable's type.
    pub fn parse(&self, text: &str) -> std::result::Result<Value, String> {
        if self.kind == VariableKind::Bool {
            return text.parse::<bool>().map(Into::into).map_err(|_| format!("`{text}` is neither true nor false"));
        }
        if !self.choices.is_empty() && !self.choices.iter().any(|choice| choice == text) {
            return Err(format!("`{text}` is not one of {}", self.choices.join(", ")));
        }
        if let Some(pattern) = &self.pattern
            && !regex::Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string())?.is_match(text)
        {
            return Err(format!("`{text}` does not match {pattern}"));
        }
        Ok(text.into())
    }
}

/// The name and description of each built-in template. One without a description is only a base, and is left out.
pub fn list_built_in() -> Vec<(String, String)> {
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

/// A glob may match a file's path with or without `.hbs`, or any folder above the file.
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
    pub fn load(source: &Source, progress: &dyn Progress) -> Result<Self> {
        Self::load_sharing(source, &Clones::default(), progress)
    }

    /// Fetches only the repositories that are not among `clones` yet.
    pub fn load_sharing(source: &Source, clones: &Clones, progress: &dyn Progress) -> Result<Self> {
        Self::load_within(source, None, 0, clones, progress)
    }

    pub fn language(&self) -> Language {
        if self.files.keys().any(|path| target_path(path) == "Cargo.toml") {
            Language::Rust
        } else {
            Language::JavaScript
        }
    }

    /// `checkout` is the enclosing git clone, if any. A template from git may not extend a folder outside it.
    fn load_within(
        source: &Source,
        checkout: Option<&Path>,
        depth: usize,
        clones: &Clones,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if depth > MAX_EXTENDS_DEPTH {
            return Err(Error::package(format!(
                "the template {source} extends itself, or a chain of over {MAX_EXTENDS_DEPTH} others"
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
            return Self::merge_with_base(files.collect(), |base| {
                Self::load_within(&base, None, depth + 1, clones, progress)
            });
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
        let clone = (is_remote || source.selection.names_commit()).then(|| clones.of(source, progress)).transpose()?;
        let revision = clone.as_ref().map(|clone| clone.commit.clone());
        let top = files::canonical(clone.as_ref().map_or(source.source.as_ref(), |clone| clone.folder.path()))?;
        let folder = source.selection.folder_in(&top)?;
        let checkout = if clone.is_some() { Some(top.as_path()) } else { checkout };
        let ignored = ignored_files(&folder)?;
        let mut template = Self::merge_with_base(read_folder(&folder, &ignored)?, |base| {
            Self::load_within(&base.resolved_from(&folder), checkout, depth + 1, clones, progress)
        })?;
        template.ignored.extend(ignored);
        template.dotenv.extend(dotenv::read(&folder.join(".env")).unwrap_or_default());
        Ok(Self { revision, ..template })
    }

    fn merge_with_base(mut own: Files, load_base: impl FnOnce(Source) -> Result<Self>) -> Result<Self> {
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
            // An overriding variable keeps its position in the base, because later defaults there may refer to it.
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

/// Git is needed only for a folder that has a `.gitignore`.
fn ignored_files(folder: &Path) -> Result<HashSet<String>> {
    match IgnoreRules::of(folder) {
        Err(_) if !folder.join(".gitignore").exists() => Ok(HashSet::new()),
        rules => rules?.files(),
    }
}

/// Skips the `ignored` files, build output and whatever else was left by work in the template's folder.
fn read_folder(folder: &Path, ignored: &HashSet<String>) -> Result<Files> {
    let relative = |path: &Path| files::normalized(path.strip_prefix(folder).ok()?);
    let is_ignored = |path: &Path| path.ancestors().filter_map(relative).any(|path| ignored.contains(&path));
    let is_left_out = |entry: &walkdir::DirEntry| match entry.file_name().to_str() {
        Some(".git" | "node_modules" | ".env") => true,
        Some("target") => entry.depth() == 1 || entry.path().join("CACHEDIR.TAG").exists(),
        Some(RECORD_FILE | SCHEMA_FILE) => entry.depth() == 1,
        _ => false,
    };
    let mut found = Files::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| !is_left_out(entry)) {
        let entry = entry.cannot(format_args!("list {}", folder.display()))?;
        if entry.file_type().is_dir() || is_ignored(entry.path()) {
            continue;
        }
        let path = relative(entry.path())
            .ok_or_else(|| Error::package(format!("the name of {} is not UTF-8", entry.path().display())))?;
        let is_outside_git = |real: &str| !real.split('/').any(|step| step == ".git");
        let real = files::canonical(entry.path()).ok();
        let real =
            real.filter(|real| real.is_file() && relative(real).is_some_and(|real| is_outside_git(&real))).ok_or_else(
                || Error::package(format!("the template's `{path}` is a link that leads outside it, or to no file")),
            )?;
        if is_ignored(&real) || real.ends_with(".env") {
            continue;
        }
        let bytes = files::read(&real)?;
        // Generated types are skipped: each package generates its own, and an update never merges them.
        let is_types_file = path == TYPES_FILE || path.ends_with(codegen::typescript::location::FILE_NAME);
        if !is_types_file || !codegen::is_generated(&bytes) {
            found.insert(path, File { bytes, is_executable: files::is_executable(&real) });
        }
    }
    Ok(found)
}
