//! A member of a workspace that has no manifest, and is published because a server depends on it.

use super::archive::{self, Packer, Sibling};
use super::checklist::Checklist;
use super::gate::{self, Gated};
use super::options::PublishOptions;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::secrets::Scanner;
use crate::package::project::Project;
use crate::registry::{self, Registry};
use crate::util::error::Result;

pub(super) fn is_published(metadata: &Metadata, registry: &Registry) -> Result<bool> {
    let exact = registry::requirement(&metadata.npm_version()).expect("it is a version");
    Ok(registry.download(&metadata.name, &exact)?.is_some())
}

/// It has nothing to start, so it is built and tried as a part of the servers that need it.
pub(super) fn gate(
    library: &Project,
    metadata: &Metadata,
    registry: Registry,
    siblings: Vec<Sibling>,
    options: &PublishOptions,
    list: &Checklist,
) -> Result<Gated> {
    list.step("check the registry's metadata", || gate::check_metadata(metadata, registry.is_crates_io(), options))?;
    let packer = Packer::new(library, metadata, registry, siblings, options.allow_dirty)?;
    let archive = list.step("pack it, with no secret", || {
        let archive = packer.pack_and_scan(Scanner::for_library(library)?)?;
        list.progress.status("Packed", &archive.files.join(", "));
        if !library.is_rust() {
            archive::check_local_dependencies(library, &archive.unpacked)?;
        }
        Ok(archive)
    })?;
    Ok(Gated { packer, archive, is_new: true, takes_archive: true, for_npx: Vec::new(), listing: None })
}
