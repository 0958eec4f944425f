//! Which registries a release goes to.

use super::options::PublishOptions;
use crate::ops::shipping::metadata::Metadata;
use crate::package::project::Project;
use crate::registry::Registry;
use crate::util::error::Result;

pub(super) struct Destinations {
    /// The registry of the package's own language.
    pub own: Registry,
    /// Whether the crate or the plain npm package is uploaded there.
    pub takes_archive: bool,
    /// The registry of the packages for `npx`.
    pub npm: Registry,
}

impl Destinations {
    /// With `npx`, the launcher takes a JavaScript package's place, and a crate goes along only to a cargo registry
    /// that is named.
    pub fn of(project: &Project, metadata: &Metadata, options: &PublishOptions) -> Result<Self> {
        let named = &options.registries;
        let own = named.of(project)?;
        let npm = if project.is_rust() {
            Registry::npm(named.npm.as_deref(), metadata.npm_name(), &project.root)
        } else {
            own.clone()
        };
        Ok(Self { own, takes_archive: !options.npx || (project.is_rust() && named.cargo.is_some()), npm })
    }
}
