//! Where a template comes from.

use crate::util::git::{self, Selection};
use crate::util::{files, programs};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.dirs().any(|folder| folder.path().as_os_str() == name)
}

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
            SourceForm::Short(source) => Self::new(&source),
            SourceForm::Long { source, branch, tag, rev, subfolder } => {
                Self { source, selection: Selection { branch, tag, rev, subfolder } }
            }
        }
    }
}

impl Source {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), selection: Selection::default() }
    }

    pub fn is_built_in(&self) -> bool {
        is_built_in(&self.source)
    }

    /// Makes a folder's path absolute, taking it as relative to `base`. Other sources are unchanged.
    pub fn resolved_from(self, base: &Path) -> Self {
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
