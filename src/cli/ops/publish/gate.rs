//! The checks of one package, and its upload once they have passed.

use super::archive::{self, Archive, Packer, Sibling};
use super::checklist::Checklist;
use super::destinations::Destinations;
use super::options::PublishOptions;
use super::version::{self, Standing};
use super::{npm, server_json, try_out};
use crate::lint::check::{self, Checked};
use crate::ops::bundle::{self, npm::Tarball};
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::secrets::Scanner;
use crate::ops::sync;
use crate::package::project::Project;
use crate::registry::{Registry, mcp_registry};
use crate::util::error::{Error, Result};
use serde_json::Value;

/// What was published, or in a dry run would have been.
pub struct Release {
    pub name: String,
    pub version: semver::Version,
}

/// What becomes of a version that is out already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfPublished {
    /// Its author meant to release something, unless they are finishing a release that failed midway.
    Refuse,
    /// Other members of its workspace are being released.
    Skip,
}

/// The parts of a release that are still to be uploaded.
#[derive(Default, PartialEq)]
struct Remaining {
    /// This version is not in its first registry.
    is_new: bool,
    npx: bool,
    /// The MCP Registry's URL.
    listing: Option<String>,
}

/// A package that has passed the checks which need no archive.
pub(super) struct Candidate {
    pub package: Checked,
    pub metadata: Metadata,
    pub destinations: Destinations,
    remaining: Remaining,
}

impl Candidate {
    pub fn inspect(
        project: Project,
        if_published: IfPublished,
        options: &PublishOptions,
        list: &Checklist,
    ) -> Result<Self> {
        let progress = list.progress;
        let package = list.step("validate the manifest", || check::strict(project, progress))?;
        if sync::has_derived_tools(&package) {
            list.step(&format!("compare the derived tools with {}", sync::origin(&package)), || {
                sync::require_current(&package, &Default::default(), progress)
            })?;
        }
        let (metadata, destinations) = list.step("check the registry's metadata", || {
            // After a typo, a release would go out for this platform alone, and could not be replaced.
            if let Some(folder) = options.bundles.as_deref().filter(|folder| !folder.is_dir()) {
                return Err(Error::usage(format!("there is no folder {}", folder.display()))
                    .help("give --bundles the folder that `package --out-dir` wrote to"));
            }
            let metadata = Metadata::of(&package)?.with_dist(options.bundles.as_deref(), &package)?;
            let destinations = Destinations::of(&package, &metadata, options)?;
            check_metadata(&metadata, destinations.takes_archive && destinations.own.is_crates_io(), options)?;
            if let Some(url) = &options.mcp_registry {
                server_json::check(&metadata, options.npx)?;
                mcp_registry::check_login(url, &metadata.registry_name().unwrap_or_default(), options.dry_run)?;
            }
            Ok((metadata, destinations))
        })?;
        let candidate = Self { package, metadata, destinations, remaining: Remaining::default() };
        let remaining =
            list.step("compare with the last release", || candidate.compare(if_published, options, list))?;
        Ok(Self { remaining, ..candidate })
    }

    fn compare(&self, if_published: IfPublished, options: &PublishOptions, list: &Checklist) -> Result<Remaining> {
        let Self { package, metadata, destinations, .. } = self;
        let Metadata { name, version, .. } = metadata;
        let (registry, published_name) = if destinations.takes_archive {
            (&destinations.own, name.as_str())
        } else {
            (&destinations.npm, metadata.npm_name())
        };
        let mut remaining = Remaining { is_new: true, npx: options.npx, listing: options.mcp_registry.clone() };
        let refusal = match version::check(package, published_name, version, registry, list.progress)? {
            Standing::New => return Ok(remaining),
            Standing::Published(refusal) => refusal,
            Standing::ChangedSincePublished(refusal) if if_published == IfPublished::Refuse => return Err(refusal),
            Standing::ChangedSincePublished(refusal) => {
                list.progress.warn(&format!("these changes are not released, because {refusal}"));
                return Ok(Remaining::default());
            }
        };
        remaining.is_new = false;
        remaining.npx &= destinations.takes_archive;
        if if_published == IfPublished::Skip {
            // The launcher is the last of its packages to be uploaded.
            let launcher = format!("{}@{}", metadata.npm_name(), metadata.npm_version());
            remaining.npx = remaining.npx && destinations.npm.view(&launcher, "version")?.is_none();
            if let Some(url) = &remaining.listing
                && mcp_registry::is_listed(url, &metadata.registry_name().unwrap_or_default(), &version.to_string())?
            {
                remaining.listing = None;
            }
        }
        if remaining != Remaining::default() {
            let left = if remaining.npx { "what follows its upload" } else { "its listing" };
            list.progress.note(&format!("{name} v{version} is already published, so only {left} is left to do"));
        } else if if_published == IfPublished::Refuse {
            return Err(refusal);
        }
        Ok(remaining)
    }

    pub fn is_released(&self) -> bool {
        self.remaining == Remaining::default()
    }

    /// Whether users get its dependencies from a registry. A package for `npx` holds its own.
    pub fn needs_published_dependencies(&self) -> bool {
        self.destinations.takes_archive || (!self.package.is_rust() && bundle::npm::is_library(&self.package))
    }

    /// `siblings` are the members of its workspace that it needs, and that the registry does not have yet.
    pub fn gate(self, siblings: Vec<Sibling>, options: &PublishOptions, list: &Checklist) -> Result<Gated> {
        let (Self { package, metadata, destinations, remaining }, progress) = (&self, list.progress);
        let packer = Packer::new(package, metadata, destinations.own.clone(), siblings, options.allow_dirty)?;
        let archive = list.step("pack every file that it needs, and no secret", || {
            let archive = packer.pack_and_scan(Scanner::new(package)?)?;
            archive::check_named_files(package, &archive.unpacked)?;
            progress.status("Packed", &archive.files.join(", "));
            if !package.is_rust() && self.needs_published_dependencies() {
                archive::check_local_dependencies(package, &archive.unpacked)?;
            }
            Ok(archive)
        })?;
        list.step("build the unpacked archive, start it and run its examples", || {
            try_out::run(package, metadata, &packer, &archive, options.npx, progress)
        })?;
        let for_npx = remaining.npx.then(|| {
            list.step("check the packages for npx", || {
                npm::not_yet_published(npm::for_npx(package, metadata, progress)?, &destinations.npm)
            })
        });
        let for_npx = for_npx.transpose()?.unwrap_or_default();
        let listing = remaining.listing.clone().map(|url| {
            list.step("write server.json", || {
                let listing = server_json::write(package, metadata, options.npx, progress)?;
                if !options.dry_run {
                    mcp_registry::check_downloads(&url, &listing)?;
                }
                Ok((url, listing))
            })
        });
        Ok(Gated {
            packer,
            archive,
            is_new: remaining.is_new,
            takes_archive: destinations.takes_archive,
            for_npx: for_npx.into_iter().map(|tarball| (tarball, destinations.npm.clone())).collect(),
            listing: listing.transpose()?,
        })
    }
}

pub(super) fn check_metadata(metadata: &Metadata, is_for_crates_io: bool, options: &PublishOptions) -> Result {
    metadata.check(is_for_crates_io)?;
    // The list of categories can go stale, so an upload leaves them to crates.io, which then refuses it whole.
    if is_for_crates_io && options.dry_run { metadata.check_categories() } else { Ok(()) }
}

/// A release that has passed every check.
pub(super) struct Gated {
    pub packer: Packer,
    pub archive: Archive,
    pub is_new: bool,
    pub takes_archive: bool,
    pub for_npx: Vec<(Tarball, Registry)>,
    /// The MCP Registry's URL, and the `server.json` for it.
    pub listing: Option<(String, Value)>,
}

impl Gated {
    pub fn release(&self) -> Release {
        Release { name: self.packer.name.clone(), version: self.packer.version.clone() }
    }

    pub fn upload(&self, list: &mut Checklist) -> Result {
        let (Packer { name, version, .. }, progress) = (&self.packer, list.progress);
        let published = |name: &str| Some(format!("{name} v{version} is already published"));
        if self.takes_archive {
            if self.is_new {
                list.step("upload the package", || self.packer.upload(&self.archive, progress))?;
            }
            list.uploaded = published(name);
        }
        for (tarball, registry) in &self.for_npx {
            list.step(&format!("upload {} to npm", tarball.name()), || {
                npm::upload(tarball, version, registry, progress)
            })?;
            list.uploaded = published(tarball.name());
        }
        list.uploaded = published(name);
        if self.is_new
            && let Err(error) = self.packer.after_upload()
        {
            progress.warn(&format!("{name} v{version} is published, but {error}"));
        }
        if let Some((url, listing)) = &self.listing {
            list.step("list it in the MCP Registry", || mcp_registry::post(url, listing))?;
        }
        Ok(())
    }
}
