//! `publish`: runs every check, and uploads only if all of them pass.

mod archive;
mod destinations;
mod examples;
mod npm;
mod server_json;
mod try_out;
mod version;

use crate::lint::check;
use crate::ops::bundle;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::sync;
use crate::package::project::Project;
use crate::registry::mcp_registry;
use crate::util::error::Result;
use crate::util::progress::Progress;
use crate::util::{archive::unpack_package, files};
use archive::Packer;
use destinations::Destinations;
use std::path::PathBuf;

pub struct PublishOptions {
    pub dry_run: bool,
    pub allow_dirty: bool,
    pub registry: Option<String>,
    /// The MCP Registry's URL, if the server is to be listed there.
    pub mcp_registry: Option<String>,
    /// Publish the npm packages that make `npx` start the server.
    pub npx: bool,
    /// In place of the package's usual folder for bundles.
    pub bundles: Option<PathBuf>,
}

/// What was published, or in a dry run would have been.
pub struct Release {
    pub name: String,
    pub version: semver::Version,
}

/// Runs the steps, and reports each one's outcome.
struct Checklist<'a> {
    progress: &'a dyn Progress,
    /// Says what has been uploaded, for the message of a step that fails afterwards.
    uploaded: Option<String>,
}

impl Checklist<'_> {
    fn step<T>(&self, name: &str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = run();
        match (&result, &self.uploaded) {
            (Ok(_), _) => self.progress.status("[x]", name),
            (Err(_), None) => self.progress.failed("[ ]", &format!("{name}; nothing was uploaded")),
            (Err(_), Some(done)) => {
                self.progress.failed("[ ]", &format!("{name}; {done}, and the same command does only what is left"))
            }
        }
        result
    }
}

pub fn publish(project: Project, options: &PublishOptions, progress: &dyn Progress) -> Result<Release> {
    let mut list = Checklist { progress, uploaded: None };
    let package = list.step("validate the manifest", || check::strict(project, progress))?;
    if sync::has_derived_tools(&package) {
        list.step(&format!("compare the derived tools with {}", sync::origin(&package)), || {
            sync::require_current(&package, &Default::default(), progress)
        })?;
    }
    let destinations = Destinations::of(&package, options.registry.as_deref(), options.npx)?;
    let (registry, uploads_archive) = (&destinations.own, destinations.takes_archive);
    let metadata = list.step("check the registry's metadata", || {
        let metadata = Metadata::of(&package)?.with_dist(options.bundles.as_deref())?;
        metadata.check(destinations.uploads_to_crates_io())?;
        // The list of categories can go stale, so an upload leaves them to crates.io, which then refuses it whole.
        if destinations.uploads_to_crates_io() && options.dry_run {
            metadata.check_categories()?;
        }
        if let Some(url) = &options.mcp_registry {
            server_json::check(&metadata, options.npx)?;
            mcp_registry::check_login(url, &metadata.registry_name().unwrap_or_default(), options.dry_run)?;
        }
        Ok(metadata)
    })?;
    let (name, version) = (&metadata.name, &metadata.version);
    let npm_registry = &destinations.npm(&package, metadata.npm_name())?;
    let is_published = list.step("compare with the last release", || {
        let (registry, name) =
            if uploads_archive { (registry, name.as_str()) } else { (npm_registry, metadata.npm_name()) };
        let has_later_steps = options.mcp_registry.is_some() || (options.npx && uploads_archive);
        version::check(&package, name, version, registry, has_later_steps, progress)
    })?;
    if is_published {
        let left = if options.npx && uploads_archive { "what follows its upload" } else { "its listing" };
        progress.note(&format!("{name} v{version} is already published, so only {left} is left to do"));
    }

    let scratch = files::temporary_dir()?;
    let work_dir = metadata.cargo.as_ref().map_or(scratch.path().into(), |cargo| cargo.work_dir().join("publish"));
    let _lock = files::lock(&work_dir)?;
    let packer = Packer {
        package: &package,
        metadata: &metadata,
        registry,
        work_dir: &work_dir,
        allow_dirty: options.allow_dirty,
    };
    let (packed, unpacked) = list.step("pack every file that it needs, and no secret", || {
        let packed = packer.pack()?;
        let unpacked = unpack_package(&packed.bytes, &work_dir.join("unpacked"))?;
        archive::check_files(&package, &unpacked, progress)?;
        if !package.is_rust() && (!options.npx || bundle::npm::is_library(&package)) {
            archive::check_local_dependencies(&package, &unpacked)?;
        }
        Ok((packed, unpacked))
    })?;
    list.step("build the unpacked archive, start it and run its examples", || {
        try_out::run(&packer, &packed, &unpacked, options.npx, progress)
    })?;
    let for_npx = (options.npx && (uploads_archive || !is_published)).then(|| {
        list.step("check the packages for npx", || {
            npm::not_yet_published(npm::for_npx(&package, &metadata, progress)?, npm_registry)
        })
    });
    let for_npx = for_npx.transpose()?.unwrap_or_default();
    let listing = options.mcp_registry.as_ref().map(|url| {
        list.step("write server.json", || {
            let listing = server_json::write(&package, &metadata, options.npx, progress)?;
            if !options.dry_run {
                mcp_registry::check_downloads(url, &listing)?;
            }
            Ok((url, listing))
        })
    });
    let listing = listing.transpose()?;
    let release = Release { name: name.clone(), version: version.clone() };
    if options.dry_run {
        return Ok(release);
    }

    if uploads_archive {
        if !is_published {
            list.step("upload the package", || packer.upload(&packed, progress))?;
        }
        list.uploaded = Some(format!("{name} v{version} is already published"));
    }
    for tarball in &for_npx {
        let name = tarball.name();
        list.step(&format!("upload {name} to npm"), || npm::upload(tarball, &metadata, npm_registry, progress))?;
        list.uploaded = Some(format!("{name} v{version} is already published"));
    }
    list.uploaded = Some(format!("{name} v{version} is already published"));
    if !is_published && let Err(error) = packer.after_upload() {
        progress.warn(&format!("{name} v{version} is published, but {error}"));
    }
    if let Some((url, listing)) = listing {
        list.step("list it in the MCP Registry", || mcp_registry::post(url, &listing))?;
    }
    Ok(release)
}
