//! The values of a template's variables: from `--define`, from a person, or by default.

use super::template::{Template, Variable, VariableKind};
use crate::util::error::{Error, Result};
use crate::util::{programs, shell};
use dialoguer::{Confirm, Input, Select};
use serde_json::{Map, Value};
use std::path::Path;

pub type Answers = Map<String, Value>;

/// The variables that every template has, under cargo-generate's names.
pub fn built_in(template: &Template, name: &str, is_init: bool, within_cargo_project: bool) -> Answers {
    let wants_author = template.files.values().any(|file| {
        ["authors", "username"].iter().any(|word| memchr::memmem::find(&file.bytes, word.as_bytes()).is_some())
    });
    let setting =
        |key| wants_author.then(|| programs::answer(programs::git(Path::new(".")).args(["config", key]))).flatten();
    let username = setting("user.name").unwrap_or_default();
    let authors = setting("user.email").map_or(username.clone(), |email| format!("{username} <{email}>"));
    let texts = [
        ("project-name", name.into()),
        ("crate_name", name.replace('-', "_")),
        ("crate_type", "lib".into()),
        ("authors", authors),
        ("username", username),
    ];
    let flags = [("is_init", is_init), ("within_cargo_project", within_cargo_project)];
    let texts = texts.into_iter().map(|(key, text): (_, String)| (key.into(), text.into()));
    texts.chain(flags.map(|(key, flag)| (key.into(), flag.into()))).collect()
}

/// Adds to `answers` what `defined` gives and what is still missing.
pub fn complete(
    template: &Template,
    mut answers: Answers,
    defined: &[(String, String)],
    may_ask: bool,
) -> Result<Answers> {
    let mut variables = template.variables.clone();
    if !variables.iter().any(|variable| variable.name == "description") {
        let (prompt, default) = (Some("What is it for?".into()), Some("The MCP tools of {{project-name}}".into()));
        variables.insert(0, Variable { name: "description".into(), prompt, default, ..Variable::default() });
    }
    for (name, text) in defined {
        let value = match variables.iter().find(|variable| variable.name == *name) {
            Some(variable) => variable.read(text).map_err(|why| Error::usage(format!("--define {name}: {why}")))?,
            None if ["project-name", "crate_name"].contains(&name.as_str()) => {
                return Err(
                    Error::usage(format!("`{name}` follows from the package's name")).help("`new` takes it as --name")
                );
            }
            // A folder without a template.toml declares nothing, and may still use variables.
            None if template.uses(name) || ["authors", "username"].contains(&name.as_str()) => text.clone().into(),
            None => {
                let hint =
                    mcp_tools_runtime::suggest::hint(name, variables.iter().map(|variable| variable.name.as_str()));
                return Err(Error::usage(format!("the template has no variable `{name}`")).help(hint));
            }
        };
        answers.insert(name.clone(), value);
    }
    for variable in &variables {
        let name = &variable.name;
        if let Some(given) = answers.get_mut(name) {
            // An update keeps old answers, which a template that has changed may no longer take.
            *given = variable.read(&plain(given)).map_err(|why| {
                Error::usage(format!("the template no longer takes the answer for `{name}`: {why}"))
                    .help(format!("pass `--define {name}=VALUE`"))
            })?;
            continue;
        }
        let default = variable.default.as_ref().map(|default| match default {
            Value::String(text) => super::render::text(&format!("the default of `{name}`"), text, &answers),
            other => Ok(other.to_string()),
        });
        let text = match default.transpose()? {
            default if may_ask => variable.ask(default)?,
            Some(default) => default,
            None => {
                return Err(Error::usage(format!("the template needs a value for `{name}`"))
                    .help(format!("pass `--define {name}=VALUE`")));
            }
        };
        let value = variable
            .read(&text)
            .map_err(|why| Error::package(format!("the default of `{name}` is not valid: {why}")))?;
        answers.insert(name.clone(), value);
    }
    Ok(answers)
}

/// An answer as it is typed.
pub fn plain(answer: &Value) -> String {
    answer.as_str().map_or_else(|| answer.to_string(), Into::into)
}

impl Template {
    fn uses(&self, variable: &str) -> bool {
        let rendered = self.files.iter().filter(|(path, _)| path.ends_with(super::template::RENDERED_SUFFIX));
        let mut sources =
            rendered.map(|(_, file)| String::from_utf8_lossy(&file.bytes)).chain(self.files.keys().map(Into::into));
        sources.any(|source| {
            super::render::variables(&source).is_ok_and(|used| used.iter().any(|(name, _)| name == variable))
        })
    }
}

impl Variable {
    pub(super) fn read(&self, text: &str) -> std::result::Result<Value, String> {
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

    fn ask(&self, default: Option<String>) -> Result<String> {
        let prompt = self.prompt.as_ref().unwrap_or(&self.name);
        shell::ask(|| {
            if self.kind == VariableKind::Bool {
                return Confirm::new()
                    .with_prompt(prompt)
                    .default(default.as_deref() == Some("true"))
                    .interact()
                    .map(|flag| flag.to_string());
            }
            if !self.choices.is_empty() {
                let first = self.choices.iter().position(|choice| Some(choice) == default.as_ref()).unwrap_or(0);
                return Select::new()
                    .with_prompt(prompt)
                    .items(&self.choices)
                    .default(first)
                    .interact()
                    .map(|index| self.choices[index].clone());
            }
            let input = Input::new().with_prompt(prompt).validate_with(|text: &String| self.read(text).map(drop));
            default.into_iter().fold(input, Input::default).interact_text()
        })
    }
}
