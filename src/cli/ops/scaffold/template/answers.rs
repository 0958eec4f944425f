//! The values of a template's variables: from `--define`, from a person, or by default.

use super::engine::{self, Answers};
use super::load::{RENDERED_SUFFIX, Template, Variable, VariableKind};
use crate::util::error::{Error, Result};
use crate::util::plain_text;
use crate::util::programs;
use serde_json::Value;
use std::path::Path;

/// Asks the user for what the command line left out.
pub trait Questions {
    fn confirm(&self, prompt: &str, default: bool) -> Result<bool>;

    /// Returns the index of the chosen item.
    fn choose(&self, prompt: &str, items: &[String], default: usize) -> Result<usize>;

    /// Asks again for as long as `find_problem` returns a message.
    fn text(
        &self,
        prompt: &str,
        default: Option<String>,
        find_problem: &dyn Fn(&str) -> Option<String>,
    ) -> Result<String>;
}

/// The variables that every template has, under cargo-generate's names.
pub fn built_in(template: &Template, name: &str, is_init: bool, within_cargo_project: bool) -> Answers {
    let wants_author = template.files.values().any(|file| {
        ["authors", "username"].iter().any(|word| memchr::memmem::find(&file.bytes, word.as_bytes()).is_some())
    });
    let setting =
        |key| wants_author.then(|| programs::answer(programs::git(Path::new(".")).args(["config", key]))).flatten();
    let username = setting("user.name").unwrap_or_default();
    let authors = setting("user.email").map_or(username.clone(), |email| format!("{username} <{email}>"));
    Answers::from_iter([
        ("project-name".into(), name.into()),
        ("crate_name".into(), name.replace('-', "_").into()),
        ("crate_type".into(), "lib".into()),
        ("authors".into(), authors.into()),
        ("username".into(), username.into()),
        ("is_init".into(), is_init.into()),
        ("within_cargo_project".into(), within_cargo_project.into()),
    ])
}

/// Adds the `--define` values to `answers`, and then asks for the rest. Without `questions`, it takes their defaults.
pub fn complete(
    template: &Template,
    mut answers: Answers,
    defined: &[(String, String)],
    questions: Option<&dyn Questions>,
) -> Result<Answers> {
    let mut variables = template.variables.clone();
    if !variables.iter().any(|variable| variable.name == "description") {
        let (prompt, default) = (Some("What is it for?".into()), Some("The MCP tools of {{project-name}}".into()));
        variables.insert(0, Variable { name: "description".into(), prompt, default, ..Variable::default() });
    }
    for (name, text) in defined {
        let value = match variables.iter().find(|variable| variable.name == *name) {
            Some(variable) => variable.parse(text).map_err(|why| Error::usage(format!("--define {name}: {why}")))?,
            None if ["project-name", "crate_name"].contains(&name.as_str()) => {
                return Err(
                    Error::usage(format!("`{name}` follows from the package's name")).help("`new` takes it as --name")
                );
            }
            // A folder without a template.toml declares nothing, and may still use variables.
            None if is_used(template, name) || ["authors", "username"].contains(&name.as_str()) => text.clone().into(),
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
            // An update reuses recorded answers, and the changed template may no longer accept them.
            *given = variable.parse(&plain_text(given)).map_err(|why| {
                Error::usage(format!("the template no longer takes the answer for `{name}`: {why}"))
                    .help(format!("pass `--define {name}=VALUE`"))
            })?;
            continue;
        }
        let default = variable.default.as_ref().map(|default| match default {
            Value::String(text) => engine::render_unescaped(&format!("the default of `{name}`"), text, &answers),
            other => Ok(other.to_string()),
        });
        let text = match (questions, default.transpose()?) {
            (Some(questions), default) => ask(questions, variable, default)?,
            (None, Some(default)) => default,
            (None, None) => {
                return Err(Error::usage(format!("the template needs a value for `{name}`"))
                    .help(format!("pass `--define {name}=VALUE`")));
            }
        };
        let value = variable
            .parse(&text)
            .map_err(|why| Error::package(format!("the default of `{name}` is not valid: {why}")))?;
        answers.insert(name.clone(), value);
    }
    Ok(answers)
}

fn is_used(template: &Template, variable: &str) -> bool {
    let mentions =
        |source: &str| engine::variables(source).is_ok_and(|used| used.iter().any(|(name, _)| name == variable));
    template.files.iter().any(|(path, file)| {
        mentions(path) || path.ends_with(RENDERED_SUFFIX) && mentions(&String::from_utf8_lossy(&file.bytes))
    })
}

fn ask(questions: &dyn Questions, variable: &Variable, default: Option<String>) -> Result<String> {
    let prompt = variable.prompt.as_ref().unwrap_or(&variable.name);
    if variable.kind == VariableKind::Bool {
        return Ok(questions.confirm(prompt, default.as_deref() == Some("true"))?.to_string());
    }
    if variable.choices.is_empty() {
        return questions.text(prompt, default, &|text| variable.parse(text).err());
    }
    let default = variable.choices.iter().position(|choice| Some(choice) == default.as_ref()).unwrap_or(0);
    Ok(variable.choices[questions.choose(prompt, &variable.choices, default)?].clone())
}
