//! The record that a package keeps of its template, for `template update`.
//!
//! It stores the rendered files, because they are the common ancestor in a merge. They could not be rendered again
//! later: a folder has no history, and a built-in base template changes with this program.

use super::engine::Answers;
use super::source::Source;
use crate::package::project::RECORD_FILE;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files::Files;
use crate::util::{files, git, programs};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub template: Source,
    pub revision: Option<String>,
    pub answers: Answers,
    /// Those of `files` that the template has as executable. Older records do not say.
    pub executable: Option<BTreeSet<String>>,
    pub files: BTreeMap<String, Ancestor>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ancestor {
    Text(String),
    /// A binary file cannot be merged, so only its hash is kept.
    Sha256(String),
}

impl Ancestor {
    /// Line ends are normalized, because git may change them on checkout.
    pub fn of(bytes: &[u8]) -> Self {
        match std::str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Self::Text(text.replace("\r\n", "\n")),
            _ => Self::Sha256(files::sha256(bytes)),
        }
    }
}

impl Record {
    pub fn new(source: &Source, revision: Option<String>, answers: Answers, rendered: &Files, package: &Path) -> Self {
        let portable = relative_path(source.source.as_ref(), package)
            .unwrap_or_else(|| programs::without_passwords(&source.source));
        let files = rendered.iter().map(|(path, file)| (path.clone(), Ancestor::of(&file.bytes))).collect();
        let executable = rendered.iter().filter(|(_, file)| file.is_executable).map(|(path, _)| path.clone()).collect();
        Self {
            version: FORMAT_VERSION,
            template: Source { source: portable, ..source.clone() },
            revision,
            answers,
            executable: Some(executable),
            files,
        }
    }

    pub fn read(package: &Path) -> Result<Self> {
        let text = files::read_if_present(&package.join(RECORD_FILE))?;
        let text = text.ok_or_else(|| {
            Error::usage(format!("this package has no {RECORD_FILE}"))
                .help("`cargo mcp init --template TEMPLATE` adopts a team template, which updates then follow")
        })?;
        let damaged = |error| Error::package(format!("{RECORD_FILE} is damaged: {error}")).help("restore it from git");
        let record: serde_json::Value = serde_json::from_str(files::without_bom(&text)).map_err(damaged)?;
        // The version is checked first, because another format may have other keys.
        if let Some(version) = record["version"].as_u64().filter(|&version| version != FORMAT_VERSION) {
            return Err(
                Error::environment(format!("{RECORD_FILE} is of format {version}")).help("upgrade cargo-mcp-tools")
            );
        }
        Self::deserialize(record).map_err(damaged)
    }

    /// The template's source, with a folder's path made absolute.
    pub fn source_of(&self, package: &Path) -> Source {
        let source = self.template.clone().resolved_from(package);
        let Some(relative) = self.template.source.strip_prefix("./") else { return source };
        if Path::new(&source.source).is_dir() {
            return source;
        }
        // The path climbs to the top of the repository, which is at another distance if the package has moved.
        let Some(top) = git::top_level(package) else { return source };
        Source { source: format!("./{}", relative.trim_start_matches("../")), ..source }.resolved_from(&top)
    }

    pub fn text_of(&self, path: &str) -> Option<&str> {
        match self.files.get(path)? {
            Ancestor::Text(text) => Some(text),
            Ancestor::Sha256(_) => None,
        }
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).cannot("write the template's record")? + "\n")
    }
}

/// The relative path from a package to a template in the same repository. It is valid in every clone.
fn relative_path(template: &Path, package: &Path) -> Option<String> {
    let top = git::top_level(Some(template).filter(|template| template.is_dir())?)?;
    let up = "../".repeat(package.strip_prefix(&top).ok()?.components().count());
    Some(format!("./{up}{}", files::normalized(template.strip_prefix(top).ok()?)?))
}
