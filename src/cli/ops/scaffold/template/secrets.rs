//! Keeps secrets out of a package that is made from a template, and out of its record.

use super::engine::Answers;
use super::load::{RENDERED_SUFFIX, Template};
use crate::document::Document;
use crate::package::project::{MANIFEST, RECORD_FILE};
use crate::util::error::{Error, Result};
use crate::util::files::Files;
use crate::util::progress::Progress;
use crate::util::secret_rule::{Finding, SecretRule};
use heck::ToShoutySnakeCase;
use mcp_tools_runtime::manifest::Variable;
use serde::Deserialize;

/// Takes the files that exist to hold secrets, and do hold one, out of `package`, and returns their paths.
///
/// A secret in any other file is an error, because the package may not work without that file.
pub fn withhold(
    template: &Template,
    answers: &Answers,
    package: &mut Files,
    progress: &dyn Progress,
) -> Result<Vec<String>> {
    let (secret, plain): (Vec<_>, Vec<_>) = declared_variables(package).into_iter().partition(|found| found.secret);
    let plain: Vec<_> = plain.into_iter().map(|variable| variable.name).collect();
    let rule = SecretRule::new(secret.into_iter().map(|variable| variable.name), template.dotenv.clone());
    let (mut withheld, mut refused) = (Vec::new(), Vec::new());
    for (path, file) in package.iter() {
        match rule.find(path, &file.bytes) {
            None => {}
            Some(Finding::FileName) if rule.is_harmless(path, &file.bytes, &plain) => {}
            Some(Finding::FileName) => {
                let answered = lines_with_answers(template, path, &file.bytes);
                if rule.is_harmless(path, answered.as_bytes(), &plain) {
                    withheld.push(path.clone());
                } else {
                    let finding = rule.find_in_contents(path, answered.as_bytes());
                    let name = match finding {
                        Some(Finding::Assignment { variable, .. } | Finding::KnownValue(variable)) => variable,
                        _ => "a secret".into(),
                    };
                    refused.push(format!("{path} gets {name} from an answer, and {RECORD_FILE} keeps every answer"));
                }
            }
            Some(finding) => refused.push(format!("{path} {finding}")),
        }
    }
    for (name, answer) in answers.iter().filter(|(_, answer)| answer.is_string()) {
        if rule.find("", format!("{}={answer}", name.to_shouty_snake_case()).as_bytes()).is_some() {
            refused.push(format!("the answer for `{name}` is a secret, and {RECORD_FILE} keeps every answer"));
        }
    }
    if !refused.is_empty() {
        return Err(Error::package(format!("the template would copy a secret:\n- {}", refused.join("\n- "))).help(
            "remove it, or leave the file out with .gitignore or `exclude` in template.toml; write a sample value as \
             `...`, and give a variable that is no secret `secret: false`",
        ));
    }
    for path in &withheld {
        package.remove(path);
        progress.warn(&format!("{path} holds a secret, and is not copied from the template"));
    }
    Ok(withheld)
}

/// The lines of a file that rendering has changed. A file that is only copied has none.
fn lines_with_answers(template: &Template, path: &str, rendered: &[u8]) -> String {
    let Some(source) = template.files.get(&format!("{path}{RENDERED_SUFFIX}")) else { return String::new() };
    let (source, rendered) = (String::from_utf8_lossy(&source.bytes), String::from_utf8_lossy(rendered));
    rendered.split_inclusive('\n').filter(|line| !source.contains(line)).collect()
}

/// Reads each variable by itself, so that a mistake elsewhere in the manifest hides none.
fn declared_variables(package: &Files) -> Vec<Variable> {
    let text = package.get(MANIFEST).map(|file| String::from_utf8_lossy(&file.bytes)).unwrap_or_default();
    let manifest = Document::parse(MANIFEST.as_ref(), &text).value;
    let entries = ["tools", "resources", "prompts"].into_iter().filter_map(|key| manifest[key].as_array()).flatten();
    let listed = entries.chain([&manifest]).filter_map(|entry| entry["environment"].as_array()).flatten();
    listed.filter_map(|variable| Variable::deserialize(variable).ok()).collect()
}
