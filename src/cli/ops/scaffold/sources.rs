//! Where a template comes from, and the names that a repository or a user gives to templates.

use super::{template, workspace};
use crate::util::error::{Cannot, Error, Result};
use crate::util::git::{self, Selection};
use crate::util::{files, programs};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const DEFAULT: &str = "basic";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "SourceForm")]
pub struct Source {
    /// A built-in template's name, a folder or a git URL.
    pub source: String,
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "a template is a name, folder or URL, or a table of `git` or `path` with `branch`, `tag`, `rev` or `subfolder`"
)]
enum SourceForm {
    Short(String),
    Long {
        #[serde(alias = "git", alias = "path")]
        source: String,
        branch: Option<String>,
        tag: Option<String>,
        rev: Option<String>,
        subfolder: Option<String>,
    },
}

impl From<SourceForm> for Source {
    fn from(form: SourceForm) -> Self {
        match form {
            SourceForm::Short(source) => Self { source, selection: Selection::default() },
            SourceForm::Long { source, branch, tag, rev, subfolder } => {
                Self { source, selection: Selection { branch, tag, rev, subfolder } }
            }
        }
    }
}

impl Source {
    pub fn built_in(name: &str) -> Self {
        SourceForm::Short(name.into()).into()
    }

    pub fn is_built_in(&self) -> bool {
        template::is_built_in(&self.source)
    }

    /// With a folder's path made absolute, from `base`.
    pub fn anchored(self, base: &Path) -> Self {
        if self.is_built_in() || git::is_url(&self.source) {
            return self;
        }
        let folder = base.join(&self.source);
        Self { source: files::canonical(&folder).unwrap_or(folder).display().to_string(), ..self }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Selection { branch, tag, rev, subfolder } = &self.selection;
        let details: Vec<_> = [branch, tag, rev, subfolder].into_iter().flatten().map(String::as_str).collect();
        let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
        write!(formatter, "{}{details}", programs::without_passwords(&self.source))
    }
}

/// The user's `templates.toml`, and a repository's `[workspace.metadata.mcp]`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Names {
    default_template: Option<String>,
    templates: BTreeMap<String, Source>,
}

fn user_file() -> Result<PathBuf> {
    Ok(files::data_dir()?.join("templates.toml"))
}

fn user_names() -> Result<Names> {
    let path = user_file()?;
    toml_edit::de::from_str(&files::read_if_present(&path)?.unwrap_or_default())
        .cannot(format_args!("read {}", path.display()))
}

fn repository_names(folder: &Path) -> Result<Names> {
    let Some((root, manifest)) = workspace::enclosing(folder)? else { return Ok(Names::default()) };
    let invalid = |error: &dyn std::fmt::Display| {
        Error::package(format!("[workspace.metadata.mcp] in {} is not valid: {error}", root.display()))
    };
    let manifest: serde_json::Value = toml_edit::de::from_document(manifest).map_err(|error| invalid(&error))?;
    let names = Option::<Names>::deserialize(&manifest["workspace"]["metadata"]["mcp"])
        .map_err(|error| invalid(&error))?
        .unwrap_or_default();
    let anchored = |default: String| {
        let is_folder = !names.templates.contains_key(&default) && default.contains('/');
        if is_folder { Source::from(SourceForm::Short(default)).anchored(&root).source } else { default }
    };
    Ok(Names {
        default_template: names.default_template.map(anchored),
        templates: names.templates.into_iter().map(|(name, source)| (name, source.anchored(&root))).collect(),
    })
}

pub struct Named {
    pub name: String,
    /// `repository`, `user` or `built-in`.
    pub scope: &'static str,
    pub source: Source,
    pub about: String,
}

/// Every name that `--template` takes for a package in `folder`. The first of a name wins.
pub fn named(folder: &Path) -> Result<Vec<Named>> {
    let listed = |scope, names: Names| {
        names.templates.into_iter().map(move |(name, source)| Named { name, scope, about: source.to_string(), source })
    };
    let built_in = template::built_in().into_iter().map(|(name, about)| Named {
        source: Source::built_in(&name),
        name,
        scope: "built-in",
        about,
    });
    Ok(listed("repository", repository_names(folder)?).chain(listed("user", user_names()?)).chain(built_in).collect())
}

pub fn default_name(folder: &Path) -> Result<String> {
    Ok(repository_names(folder)?.default_template.or(user_names()?.default_template).unwrap_or_else(|| DEFAULT.into()))
}

/// What `--template` means for a package in `folder`.
pub fn resolve(wanted: &str, selection: Selection, folder: &Path) -> Result<Source> {
    let mut known = named(folder)?;
    if let Some(place) = known.iter().position(|named| named.name == wanted) {
        let Source { source, selection: usual } = known.swap_remove(place).source;
        return Ok(Source { source, selection: selection.or(usual) });
    }
    if !git::is_url(wanted) && !Path::new(wanted).is_dir() {
        let hint = mcp_tools_runtime::suggest::hint(wanted, known.iter().map(|named| named.name.as_str()));
        return Err(Error::usage(format!("`{wanted}` is no template's name, folder or git URL")).help(hint));
    }
    Ok(Source { source: wanted.into(), selection }.anchored(&files::current_dir()?))
}

pub fn add(name: &str, wanted: &str, selection: Selection) -> Result<Source> {
    if !crate::util::regex!("^[A-Za-z0-9][A-Za-z0-9_-]*$").is_match(name) || template::is_built_in(name) {
        return Err(Error::usage(format!("`{name}` cannot name a template"))
            .help("use letters, digits, `-` and `_`, and no built-in template's name"));
    }
    let (source, mut names) = (resolve(wanted, selection, &files::current_dir()?)?, user_names()?);
    if let Some(old) = names.templates.get(name).filter(|&old| *old != source) {
        return Err(Error::usage(format!("`{name}` already names {old}"))
            .help(format!("run `cargo mcp template remove {name}` first")));
    }
    template::Template::load(&source)?;
    names.templates.insert(name.into(), source.clone());
    save(&names).map(|()| source)
}

pub fn remove(name: &str) -> Result {
    let mut names = user_names()?;
    if names.templates.remove(name).is_none() {
        let hint = mcp_tools_runtime::suggest::hint(name, names.templates.keys().map(String::as_str));
        return Err(Error::usage(format!("you have added no template named `{name}`")).help(hint));
    }
    names.default_template.take_if(|default| default == name);
    save(&names)
}

/// Private, since a URL may hold a token.
fn save(names: &Names) -> Result {
    files::write_with_mode(
        &user_file()?,
        toml_edit::ser::to_string_pretty(names).cannot("write the list of templates")?.as_bytes(),
        0o600,
    )
}
