//! The names that a repository or a user gives to templates, and what `--template` resolves to.

use super::load::{self, Template};
use super::source::{Source, is_built_in};
use crate::package::workspace::Workspace;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use crate::util::git::{self, Selection};
use crate::util::progress::Progress;
use mcp_tools_runtime::suggest;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, TableLike};

const DEFAULT: &str = "basic";

/// The user's `templates.toml`, and a workspace's settings.
#[derive(Default, Deserialize)]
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
    let Some(workspace) = Workspace::enclosing(folder)? else { return Ok(Names::default()) };
    let mut names = Names::default();
    for (file, settings) in workspace.settings() {
        let mut settings = settings.clone();
        if let Some(table) = settings.as_object_mut() {
            // Other keys are for `validate` to judge, but a misspelling of ours would pick the wrong template.
            table.retain(|key, _| suggest::closest(key, ["templates", "default-template"]).is_some());
        }
        let found = Names::deserialize(settings).map_err(|error| {
            Error::package(format!("the `mcp` settings in {} are not valid: {error}", file.display()))
        })?;
        names.default_template = names.default_template.or(found.default_template);
        names.templates.extend(found.templates);
    }
    let root = workspace.root;
    let resolve_default = |default: String| {
        let is_folder = !names.templates.contains_key(&default) && default.contains('/');
        if is_folder { Source::new(&default).resolved_from(&root).source } else { default }
    };
    Ok(Names {
        default_template: names.default_template.map(resolve_default),
        templates: names.templates.into_iter().map(|(name, source)| (name, source.resolved_from(&root))).collect(),
    })
}

pub struct NamedTemplate {
    pub name: String,
    /// `repository`, `user` or `built-in`.
    pub scope: &'static str,
    pub source: Source,
    pub about: String,
}

/// Every name that `--template` takes for a package in `folder`. If a name is listed twice, the first one is used.
pub fn list(folder: &Path) -> Result<Vec<NamedTemplate>> {
    let listed = |scope, names: Names| {
        names.templates.into_iter().map(move |(name, source)| NamedTemplate {
            name,
            scope,
            about: source.to_string(),
            source,
        })
    };
    let built_in = load::list_built_in().into_iter().map(|(name, about)| NamedTemplate {
        source: Source::new(&name),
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
    let mut known = list(folder)?;
    if let Some(place) = known.iter().position(|named| named.name == wanted) {
        let Source { source, selection: registered } = known.swap_remove(place).source;
        return Ok(Source { source, selection: selection.or(registered) });
    }
    if !git::is_url(wanted) && !Path::new(wanted).is_dir() {
        let hint = suggest::hint(wanted, known.iter().map(|named| named.name.as_str()));
        return Err(Error::usage(format!("`{wanted}` is no template's name, folder or git URL")).help(hint));
    }
    Ok(Source { source: wanted.into(), selection }.resolved_from(&files::current_dir()?))
}

pub fn add(name: &str, wanted: &str, selection: Selection, progress: &dyn Progress) -> Result<Source> {
    if !crate::util::regex!("^[A-Za-z0-9][A-Za-z0-9_-]*$").is_match(name) || is_built_in(name) {
        return Err(Error::usage(format!("`{name}` cannot name a template"))
            .help("use letters, digits, `-` and `_`, and no built-in template's name"));
    }
    let source = resolve(wanted, selection, &files::current_dir()?)?;
    Template::load(&source, progress)?;
    let _lock = files::lock_file_for_edit(&user_file()?)?;
    if let Some(old) = user_names()?.templates.get(name) {
        if *old == source {
            return Ok(source);
        }
        return Err(Error::usage(format!("`{name}` already names {old}"))
            .help(format!("run `cargo mcp template remove {name}` first")));
    }
    let entry = toml_edit::ser::to_document(&source).cannot("write the list of templates")?;
    edit_user_file(|document| {
        let mut section = toml_edit::Table::new();
        section.set_implicit(true);
        if let Some(templates) = document.entry("templates").or_insert(section.into()).as_table_like_mut() {
            templates
                .insert(name, toml_edit::Table::from_iter(entry.iter().map(|(key, item)| (key, item.clone()))).into());
        }
    })?;
    Ok(source)
}

pub fn remove(name: &str) -> Result {
    let _lock = files::lock_file_for_edit(&user_file()?)?;
    let names = user_names()?;
    if !names.templates.contains_key(name) {
        let hint = suggest::hint(name, names.templates.keys().map(String::as_str));
        return Err(Error::usage(format!("you have added no template named `{name}`")).help(hint));
    }
    edit_user_file(|document| {
        let templates = document.get_mut("templates").and_then(Item::as_table_like_mut);
        let mut comments = templates.map(|templates| take_out(templates, name)).unwrap_or_default();
        if names.default_template.as_deref() == Some(name) {
            comments += &take_out(document.as_table_mut(), "default-template");
        }
        document.set_trailing(comments + document.trailing().as_str().unwrap_or_default());
    })
}

/// Removes `key`, and returns the comments above it, which may be about something else.
fn take_out(table: &mut dyn TableLike, key: &str) -> String {
    let header = table.get(key).and_then(Item::as_table).map(toml_edit::Table::decor);
    let decor = header.or_else(|| Some(table.key(key)?.leaf_decor()));
    let comments = decor.and_then(|decor| decor.prefix()?.as_str()).filter(|above| above.contains('#'));
    let comments = comments.unwrap_or_default().to_owned();
    table.remove(key);
    comments
}

/// Only the user can read the file, because a URL in it may contain a token.
fn edit_user_file(edit: impl FnOnce(&mut DocumentMut)) -> Result {
    let path = user_file()?;
    let old = files::read_if_present(&path)?.unwrap_or_default();
    let mut document = old.parse::<DocumentMut>().cannot(format_args!("read {}", path.display()))?;
    edit(&mut document);
    files::write_with_mode(&path, files::with_line_ends_of(&old, &document.to_string()).as_bytes(), 0o600)
}
