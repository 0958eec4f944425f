//! Which registries a release goes to.

use crate::package::project::Project;
use crate::registry::{self, Registry};
use crate::util::error::Result;

pub(super) struct Destinations<'a> {
    /// The registry of the package's own language.
    pub own: Registry,
    /// Whether the crate or the plain npm package is uploaded there.
    pub takes_archive: bool,
    npm_url: Option<&'a str>,
}

impl<'a> Destinations<'a> {
    /// With `npx`, the launcher takes a JavaScript package's place, and a crate goes along only to a cargo registry
    /// that is `named`.
    pub fn of(project: &Project, named: Option<&'a str>, npx: bool) -> Result<Self> {
        if !npx || !project.is_rust() {
            return Ok(Self { own: Registry::of(project, named)?, takes_archive: !npx, npm_url: named });
        }
        let (npm_url, cargo_name) = if named.is_some_and(registry::is_url) { (named, None) } else { (None, named) };
        Ok(Self { own: Registry::of(project, cargo_name)?, takes_archive: cargo_name.is_some(), npm_url })
    }

    /// The registry of the packages for `npx`, whose launcher is called `name`.
    pub fn npm(&self, project: &Project, name: &str) -> Result<Registry> {
        if project.is_rust() {
            Ok(Registry::npm(self.npm_url, name, &project.root))
        } else {
            Registry::of(project, self.npm_url)
        }
    }

    pub fn uploads_to_crates_io(&self) -> bool {
        self.takes_archive && self.own.is_crates_io()
    }
}
