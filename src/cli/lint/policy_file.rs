//! Reads a team's policy from the root of its workspace, and reports a mistake in it at its line.

use super::RULES;
use super::policy::{Policy, TeamLevel, TeamRule};
use super::rule::Level;
use super::rules::unknown_keyword;
use crate::document::{Document, child_pointer};
use crate::package::project::{Language, Project};
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::{files, plain_text};
use mcp_tools_runtime::suggest;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::fmt::Display;
use std::path::{Path, PathBuf};

const POLICY_KEYS: [&str; 3] = ["lints", "rules", "token-budget"];
const OTHER_ROOT_KEYS: [&str; 4] = ["members", "exclude", "templates", "default-template"];
/// In a `package.json`, the root package's own settings share the `"mcp"` object with the workspace's.
const PACKAGE_KEYS: [&str; 4] = ["registry-name", "image", "remote", "npm-name"];

/// Whether this key of the `mcp` settings is a workspace's, and not a package's.
pub fn is_workspace_key(key: &str) -> bool {
    POLICY_KEYS.contains(&key) || OTHER_ROOT_KEYS.contains(&key)
}

/// A policy as its file states it, which may hold any mistake.
#[derive(PartialEq)]
pub(super) struct Stated {
    file: PathBuf,
    settings: Value,
}

/// The workspace's policy, if it has one.
pub(super) fn find(workspace: &Workspace) -> Result<Option<Stated>> {
    let mut found: Option<Stated> = None;
    for (file, settings) in workspace.settings() {
        let stated = Stated { file, settings: settings.clone() };
        let of_package: &[&str] = if stated.is_toml() { &[] } else { &PACKAGE_KEYS };
        stated.check_keys(&[], &[&POLICY_KEYS[..], &OTHER_ROOT_KEYS, of_package].concat())?;
        let Some(key) = POLICY_KEYS.into_iter().find(|key| settings.get(key).is_some()) else { continue };
        if let Some(other) = &found {
            let why = format!("{} states a policy too", files::shown(&other.file));
            return Err(stated.mistake(&[key], why).help("keep one, which then binds the members of both languages"));
        }
        found = Some(stated);
    }
    Ok(found)
}

/// Fails if the package's own settings hold a policy, where it would bind nothing.
pub(super) fn refuse_misplaced(project: &Project) -> Result {
    let Some((language, file)) = project.language().zip(project.package_file()) else { return Ok(()) };
    let settings = match language {
        Language::Rust => &file["package"]["metadata"]["mcp"],
        Language::JavaScript => &file["mcp"],
    };
    let Some(key) = POLICY_KEYS.into_iter().find(|key| settings.get(key).is_some()) else { return Ok(()) };
    let path = project.root.join(language.package_file());
    let is_read_as_policy = |workspace: &Workspace| workspace.settings().any(|(file, _)| file == path);
    if language == Language::JavaScript && project.workspace()?.is_some_and(is_read_as_policy) {
        return Ok(());
    }
    Err(Error::package(format!("`{key}` has no effect among the package's `mcp` settings in {}", files::shown(&path)))
        .help(
            "a policy belongs at a workspace's root, in `[workspace.metadata.mcp]` or beside `workspaces` in \
             package.json; one package sets its levels with `lints:` in its manifest",
        ))
}

pub(super) fn unknown_rule(name: &str, policy: &Policy) -> Error {
    let known = RULES.iter().map(|rule| rule.name).chain(policy.rules.iter().map(|rule| rule.name.as_str()));
    let close = suggest::closest(name, known);
    let help = close.map_or("`cargo mcp explain` lists the rules".into(), |close| format!("did you mean `{close}`?"));
    Error::usage(format!("there is no rule named `{name}`")).help(help)
}

/// Fails unless `name` is a rule that may be given a level.
pub(super) fn check_adjustable(name: &str, policy: &Policy) -> Result {
    match RULES.iter().find(|rule| rule.name == name) {
        Some(rule) if rule.level == Level::Error => {
            Err(Error::usage(format!("`{name}` is always an error, because the package cannot run with it")))
        }
        None if policy.rules.iter().all(|rule| rule.name != name) => Err(unknown_rule(name, policy)),
        _ => Ok(()),
    }
}

impl Stated {
    pub fn compile(&self) -> Result<Policy> {
        let mut policy = Policy { file: self.file.clone(), token_budget: self.token_budget()?, ..Policy::default() };
        for name in self.table(&["rules"])?.into_iter().flat_map(Map::keys) {
            policy.rules.push(self.rule(name)?);
        }
        for (name, level) in self.table(&["lints"])?.into_iter().flatten() {
            let keys = ["lints", name];
            check_adjustable(name, &policy)
                .map_err(|error| Error { help: error.help, ..self.mistake(&keys, error.message) })?;
            let level = TeamLevel::deserialize(level).map_err(|_| {
                self.mistake(&keys, format!("`{}` is not a level", plain_text(level)))
                    .help("write \"allow\", \"warn\", \"deny\" or \"forbid\"")
            })?;
            policy.levels.insert(name.clone(), level);
        }
        Ok(policy)
    }

    fn token_budget(&self) -> Result<Option<usize>> {
        let Some(budget) = self.settings.get("token-budget") else { return Ok(None) };
        let tokens = usize::deserialize(budget).ok().filter(|&tokens| tokens > 0);
        tokens.map(Some).ok_or_else(|| self.mistake(&["token-budget"], "`token-budget` must be a whole number above 0"))
    }

    fn rule(&self, name: &str) -> Result<TeamRule> {
        let keys = ["rules", name];
        if !crate::util::regex!("^[A-Za-z0-9][A-Za-z0-9_-]*$").is_match(name) {
            return Err(self
                .mistake(&keys, format!("`{name}` cannot name a rule"))
                .help("use letters, digits and `-`"));
        }
        if RULES.iter().any(|rule| rule.name == name) {
            return Err(self.mistake(&keys, format!("`{name}` is a built-in rule")).help("choose another name"));
        }
        self.check_keys(&keys, &["schema", "help"])?;
        let text = |key: &str| {
            Option::<String>::deserialize(&self.settings["rules"][name][key])
                .map_err(|_| self.mistake(&["rules", name, key], format!("`{key}` must be a string")))
        };
        let path = text("schema")?.ok_or_else(|| {
            self.mistake(&keys, format!("the rule `{name}` lacks the key `schema`"))
                .help("give the path of a JSON Schema, from the workspace's root")
        })?;
        let (schema, validator) = read_schema(&self.file.with_file_name(&path)).map_err(|why| {
            self.mistake(&["rules", name, "schema"], format!("the rule `{name}` has no schema: {why}"))
        })?;
        let help = text("help")?;
        let summary = schema["description"].as_str().or(help.as_deref()).unwrap_or("A rule of the team.");
        let mut docs = format!("{summary}\n\nThis is the team's own rule: each tool's entry must satisfy {path}.");
        if let Some(help) = help.as_deref().filter(|&help| help != summary) {
            docs += &format!("\n\nHelp: {help}");
        }
        Ok(TeamRule { name: name.into(), help, docs, validator })
    }

    /// The table that `keys` lead to, if it is there.
    fn table(&self, keys: &[&str]) -> Result<Option<&Map<String, Value>>> {
        match keys.iter().try_fold(&self.settings, |value, key| value.get(key)) {
            None => Ok(None),
            Some(Value::Object(table)) => Ok(Some(table)),
            Some(_) => {
                let kind = if self.is_toml() { "a table" } else { "an object" };
                Err(self.mistake(keys, format!("`{}` must be {kind}", keys.last().unwrap_or(&"mcp"))))
            }
        }
    }

    fn check_keys(&self, table: &[&str], known: &[&str]) -> Result {
        let mut keys = self.table(table)?.into_iter().flat_map(Map::keys);
        let Some(key) = keys.find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
        let hint = suggest::hint(key, known.iter().copied());
        Err(self.mistake(&[table, &[key]].concat(), format!("unknown key `{key}`")).help(hint))
    }

    fn is_toml(&self) -> bool {
        self.file.ends_with("Cargo.toml")
    }

    /// `keys` lead from the policy's top to the mistake.
    fn mistake(&self, keys: &[&str], what: impl Display) -> Error {
        let line = self.line(keys).map_or(String::new(), |line| format!(":{line}"));
        Error::package(format!("{}{line}: the team's policy is not valid: {what}", files::shown(&self.file)))
    }

    fn line(&self, keys: &[&str]) -> Option<usize> {
        let text = files::read_text(&self.file).ok()?;
        let text = files::without_bom(&text);
        let offset = if self.is_toml() {
            let parsed = toml_edit::Document::parse(text).ok()?;
            let mut path = ["workspace", "metadata", "mcp"].iter().chain(keys);
            path.try_fold(parsed.as_item(), |item, key| item.get(*key))?.span()?.start
        } else {
            let pointer = keys.iter().fold("/mcp".to_owned(), |pointer, key| child_pointer(&pointer, key));
            Document::parse(&self.file, text).spans(&pointer).value.start
        };
        Some(text[..offset].matches('\n').count() + 1)
    }
}

/// A JSON Schema in JSON or YAML. No `$ref` to another file is followed.
fn read_schema(path: &Path) -> std::result::Result<(Value, jsonschema::Validator), String> {
    let (document, shown) = (Document::read(path).map_err(|error| error.message)?, files::shown(path));
    if let Some(error) = &document.syntax_error {
        return Err(format!("cannot read {shown}:{}: {}", document.line(error.offset).0, error.message));
    }
    let validator = jsonschema::validator_for(&document.value).map_err(|error| {
        let line = document.line(document.spans(error.instance_path().as_str()).value.start).0;
        format!("{shown}:{line} is not valid JSON Schema: {error}")
    })?;
    // A validator ignores such a key, so the rule would pass every tool.
    if let Some((pointer, key, meant)) = unknown_keyword::first_misspelt(&document.value) {
        let line = document.line(document.spans(&pointer).value.start).0;
        return Err(format!("{shown}:{line} has `{key}`, which is no JSON Schema keyword; did you mean `{meant}`?"));
    }
    Ok((document.value, validator))
}
