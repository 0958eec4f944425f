//! `publish`: runs every check, and uploads only if all of them pass.

mod archive;
mod examples;
mod server_json;
mod try_out;
mod version;

use crate::lint::check;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::sync;
use crate::package::project::Project;
use crate::registry::Registry;
use crate::registry::mcp_registry;
use crate::util::error::Result;
use crate::util::progress::Progress;
use crate::util::{archive::unpack_package, files};
use archive::Packer;

pub struct PublishOptions {
    pub dry_run: bool,
    pub allow_dirty: bool,
    pub registry: Option<String>,
    /// The MCP Registry's URL, if the server is to be listed there.
    pub mcp_registry: Option<String>,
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
        list.step("compare the derived tools with the code", || {
            sync::require_current(&package, &Default::default(), progress)
        })?;
    }
    let registry = Registry::of(&package, options.registry.as_deref())?;
    let metadata = list.step("check the registry's metadata", || {
        let metadata = Metadata::of(&package)?;
        metadata.check(registry.is_crates_io())?;
        // The list of categories can go stale, so an upload leaves them to crates.io, which then refuses it whole.
        if registry.is_crates_io() && options.dry_run {
            metadata.check_categories()?;
        }
        if let Some(url) = &options.mcp_registry {
            server_json::check(&metadata)?;
            mcp_registry::check_login(url, &metadata.registry_name().unwrap_or_default(), options.dry_run)?;
        }
        Ok(metadata)
    })?;
    let (name, version) = (&metadata.name, &metadata.version);
    let is_published = list.step("compare with the last release", || {
        version::check(&package, &metadata, &registry, options.mcp_registry.is_some(), progress)
    })?;
    if is_published {
        progress.note(&format!("{name} v{version} is already published, so only its listing is left to do"));
    }

    let scratch = files::temporary_dir()?;
    let work_dir = metadata.cargo.as_ref().map_or(scratch.path().into(), |cargo| cargo.work_dir().join("publish"));
    let _lock = files::lock(&work_dir)?;
    let packer = Packer {
        package: &package,
        metadata: &metadata,
        registry: &registry,
        work_dir: &work_dir,
        allow_dirty: options.allow_dirty,
    };
    let (packed, unpacked) = list.step("pack every file that it needs, and no secret", || {
        let packed = packer.pack()?;
        let unpacked = unpack_package(&packed.bytes, &work_dir.join("unpacked"))?;
        archive::check_files(&package, &unpacked, progress)?;
        Ok((packed, unpacked))
    })?;
    list.step("build the unpacked archive, start it and run its examples", || {
        try_out::run(&packer, &packed, &unpacked, progress)
    })?;
    let listing = options.mcp_registry.as_ref().map(|url| {
        list.step("write server.json", || {
            let listing = server_json::write(&package, &metadata, progress)?;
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

    if !is_published {
        list.step("upload the package", || packer.upload(&packed, progress))?;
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
