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

/// Takes the files that exist to hold secrets out of `package`, and returns their paths.
///
/// A secret in any other file is an error, because the package may not work without that file.
pub fn withhold(
    template: &Template,
    answers: &Answers,
    package: &mut Files,
    progress: &dyn Progress,
) -> Result<Vec<String>> {
    let rule = SecretRule::new(declared_secrets(package), template.dotenv.clone());
    let (mut withheld, mut refused) = (Vec::new(), Vec::new());
    for (path, file) in package.iter() {
        let mut finding = rule.find(path, &file.bytes);
        if finding == Some(Finding::FileName) {
            withheld.push(path.clone());
            // A secret in a rendered file may be an answer, which the record would keep.
            let is_rendered = template.files.contains_key(&format!("{path}{RENDERED_SUFFIX}"));
            finding = is_rendered.then(|| rule.find("", &file.bytes)).flatten();
        }
        refused.extend(finding.map(|finding| format!("{path} {finding}")));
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
        progress.warn(&format!("{path} is a file for secrets, and is not copied from the template"));
    }
    Ok(withheld)
}

/// Reads each variable by itself, so that a mistake elsewhere in the manifest hides none.
fn declared_secrets(package: &Files) -> Vec<String> {
    let text = package.get(MANIFEST).map(|file| String::from_utf8_lossy(&file.bytes)).unwrap_or_default();
    let manifest = Document::parse(MANIFEST.as_ref(), &text).value;
    let entries = ["tools", "resources", "prompts"].into_iter().filter_map(|key| manifest[key].as_array()).flatten();
    let listed = entries.chain([&manifest]).filter_map(|entry| entry["environment"].as_array()).flatten();
    let variables = listed.filter_map(|variable| Variable::deserialize(variable).ok());
    variables.filter(|variable| variable.secret).map(|variable| variable.name).collect()
}
