//! What a package remembers of its template, for `template update`.
//!
//! It holds the rendered files as well as their source and the answers. A folder has no history, and a built-in base
//! changes with this program, so the source alone could not give back the common ancestor of a merge.

use super::Files;
use super::answers::Answers;
use super::sources::Source;
use crate::util::error::{Cannot, Error, Result};
use crate::util::{files, git, programs};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

pub const FILE: &str = ".mcp-template.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u64,
    pub template: Source,
    pub revision: Option<String>,
    pub answers: Answers,
    pub files: BTreeMap<String, Ancestor>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ancestor {
    Text(String),
    /// Of a binary file, which cannot be merged anyway.
    Sha256(String),
}

impl Ancestor {
    /// Line ends are left out of it, since git may change them on checkout.
    pub fn of(bytes: &[u8]) -> Self {
        match std::str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Self::Text(text.replace("\r\n", "\n")),
            _ => Self::Sha256(files::sha256(bytes)),
        }
    }
}

impl Record {
    pub fn new(source: &Source, revision: Option<String>, answers: Answers, rendered: &Files, package: &Path) -> Self {
        let portable = from_package(source.source.as_ref(), package)
            .unwrap_or_else(|| programs::without_passwords(&source.source));
        let files = rendered.iter().map(|(path, file)| (path.clone(), Ancestor::of(&file.bytes))).collect();
        Self {
            version: FORMAT_VERSION,
            template: Source { source: portable, ..source.clone() },
            revision,
            answers,
            files,
        }
    }

    pub fn read(package: &Path) -> Result<Self> {
        let text = files::read_if_present(&package.join(FILE))?;
        let text = text.ok_or_else(|| {
            Error::usage(format!("this package has no {FILE}"))
                .help("only a package made from a team template can be updated")
        })?;
        let damaged = |error| Error::package(format!("{FILE} is damaged: {error}")).help("restore it from git");
        let record: serde_json::Value = serde_json::from_str(files::without_bom(&text)).map_err(damaged)?;
        // First, since another format may have other keys.
        if let Some(version) = record["version"].as_u64().filter(|&version| version != FORMAT_VERSION) {
            return Err(Error::environment(format!("{FILE} is of format {version}")).help("upgrade cargo-mcp-tools"));
        }
        Self::deserialize(record).map_err(damaged)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).cannot("write the template's record")? + "\n")
    }
}

/// The way from a package to a template in the same repository, which holds in every clone of it.
fn from_package(template: &Path, package: &Path) -> Option<String> {
    let top = git::top_level(Some(template).filter(|template| template.is_dir())?)?;
    let up = "../".repeat(package.strip_prefix(&top).ok()?.components().count());
    Some(format!("./{up}{}", files::normalized(template.strip_prefix(top).ok()?)?))
}
