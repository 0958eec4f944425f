//! What the command line asks of a release.

use crate::package::project::Project;
use crate::registry::{self, Registry};
use crate::util::error::{Error, Result};
use std::path::PathBuf;

pub struct PublishOptions {
    pub dry_run: bool,
    pub allow_dirty: bool,
    pub registries: NamedRegistries,
    /// The MCP Registry's URL, if the server is to be listed there.
    pub mcp_registry: Option<String>,
    /// Publish the npm packages that make `npx` start the server.
    pub npx: bool,
    /// In place of the package's usual folder for bundles.
    pub bundles: Option<PathBuf>,
}

/// Where one is not named, cargo's or npm's own settings decide.
pub struct NamedRegistries {
    pub cargo: Option<String>,
    pub npm: Option<String>,
}

impl NamedRegistries {
    pub fn parse(named: Vec<String>) -> Result<Self> {
        let (mut urls, mut names): (Vec<_>, Vec<_>) = named.into_iter().partition(|it| registry::is_url(it));
        if urls.len() > 1 || names.len() > 1 {
            return Err(Error::usage("--registry takes one cargo registry's name and one npm registry's URL, at most"));
        }
        Ok(Self { cargo: names.pop(), npm: urls.pop() })
    }

    /// The registry of the package's own language.
    pub(super) fn of(&self, project: &Project) -> Result<Registry> {
        Registry::of(project, if project.is_rust() { &self.cargo } else { &self.npm }.as_deref())
    }

    /// Fails if a registry is named and nothing would go there, since it would all go to a public one instead.
    pub(super) fn check_used(&self, has_crates: bool, uses_npm: bool) -> Result {
        match (&self.cargo, &self.npm) {
            (Some(name), None) if !has_crates => {
                Err(Error::usage(format!("`{name}` names a cargo registry, and there is no crate to publish"))
                    .help("give --registry the URL of an npm registry"))
            }
            (None, Some(_)) if !uses_npm => Err(Error::usage("a URL names an npm registry, and nothing goes to npm")
                .help("give --registry the name of a cargo registry, or pass --npx")),
            _ => Ok(()),
        }
    }
}
