//! A package as it was at a commit, wherever it was then.

use super::history::History;
use crate::document::Document;
use crate::package::project::{Language, MANIFEST, Project, declared_version};
use crate::package::workspace::inherited_version;
use crate::util::error::Result;
use semver::Version;
use serde_json::Value;
use std::path::PathBuf;

pub(super) struct Past<'a> {
    history: &'a History,
    commit: &'a str,
    /// How the paths of its files started.
    prefix: String,
    pub document: Document,
}

impl<'a> Past<'a> {
    /// `None` if the package did not exist. `label` names the commit in messages.
    pub fn find(project: &Project, history: &'a History, commit: &'a str, label: &str) -> Result<Option<Self>> {
        let read = |prefix: &str| history.file(commit, &format!("{prefix}{MANIFEST}"));
        let parse = |prefix: String, text: String| {
            let path = PathBuf::from(format!("{label}:{MANIFEST}"));
            // Parsing takes most of the time, and most members of a workspace have not changed.
            let mut document =
                if text == project.document.text { project.document.clone() } else { Document::parse(&path, &text) };
            document.path = path;
            Self { history, commit, prefix, document }
        };
        let (here, name) = (history.prefix(&project.root)?, &project.document.value["name"]);
        let in_place = read(&here)?.map(|text| parse(here.clone(), text));
        if in_place.as_ref().is_some_and(|past| past.document.value["name"] == *name) {
            return Ok(in_place);
        }
        // It may have moved, perhaps into another's folder. Most moves keep the folder's own name.
        let mut elsewhere = history.packages(commit)?;
        elsewhere.sort_by_key(|prefix| prefix.rsplit('/').nth(1) != here.rsplit('/').nth(1));
        for prefix in &elsewhere {
            let text = read(prefix)?.filter(|text| name.as_str().is_some_and(|name| text.contains(name)));
            let past = text.map(|text| parse(prefix.clone(), text));
            if past.as_ref().is_some_and(|past| past.document.value["name"] == *name) {
                return Ok(past);
            }
        }
        Ok(in_place)
    }

    /// The version that its package file states or inherits.
    pub fn version(&self, language: Language) -> Option<Version> {
        let package_file = |prefix: &str| -> Option<Value> {
            let text = self.history.file(self.commit, &format!("{prefix}{}", language.package_file())).ok()??;
            language.parse_package_file(&text)
        };
        let own = package_file(&self.prefix)?;
        if !own["package"]["version"].is_object() {
            return declared_version(&own);
        }
        let above = self.prefix.rmatch_indices('/').map(|(at, _)| &self.prefix[..=at]).chain([""]);
        inherited_version(&above.filter_map(package_file).find(|file| file["workspace"].is_object())?)
    }
}
