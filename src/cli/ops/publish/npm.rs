//! Uploads tarballs to npm: a JavaScript package as it is, or the packages that `npx` starts.

use crate::lint::check::Checked;
use crate::ops::bundle::npm::{self, KEY, Tarball};
use crate::ops::bundle::{self, BundleFormat, BundleOptions, stamp};
use crate::ops::shipping::metadata::Metadata;
use crate::registry::Registry;
use crate::util::error::{Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, programs};
use base64::Engine;
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha512};
use std::process::Stdio;

/// The platforms' packages and then the launcher, which must never be published before what it depends on.
/// This platform's package is made if none has been.
pub(super) fn for_npx(package: &Checked, metadata: &Metadata, progress: &dyn Progress) -> Result<Vec<Tarball>> {
    let family = npm::family(package, metadata)?;
    if family.platforms_in(&metadata.dist)?.is_empty() {
        bundle::make(package, metadata, BundleFormat::Npm, &BundleOptions::default(), progress)?;
    }
    let mut tarballs = family.platforms_in(&metadata.dist)?;
    for Tarball { path, package_file } in &tarballs {
        stamp::check_current(path, Deserialize::deserialize(&package_file[KEY]["stamp"]).ok(), package)?;
    }
    tarballs.push(Tarball::open(bundle::make_launcher(package, metadata, progress)?)?);
    Ok(tarballs)
}

/// Those of `tarballs` that an earlier attempt has not uploaded.
pub(super) fn not_yet_published(tarballs: Vec<Tarball>, registry: &Registry) -> Result<Vec<Tarball>> {
    let mut left = Vec::new();
    for tarball in tarballs {
        let release = format!("{}@{}", tarball.name(), tarball.package_file["version"].as_str().unwrap_or_default());
        let digest = base64::engine::general_purpose::STANDARD.encode(Sha512::digest(files::read(&tarball.path)?));
        match registry.view(&release, "dist.integrity")? {
            None => left.push(tarball),
            Some(integrity) if integrity.contains(&digest) => {}
            // The launcher would make users run whatever is there.
            Some(_) => {
                return Err(Error::package(format!("{release} is already published, with other contents"))
                    .help("raise the version, and check that the name is yours"));
            }
        }
    }
    Ok(left)
}

pub(super) fn upload(tarball: &Tarball, version: &Version, registry: &Registry, progress: &dyn Progress) -> Result {
    let mut command = registry.command("publish");
    command.arg(&tarball.path).args(tag(tarball, version, registry)?.map(|tag| format!("--tag={tag}")));
    if !progress.is_interactive() {
        return programs::output(&mut command, Kind::Environment).map(drop);
    }
    // npm gets the terminal, because it may ask for a one-time password.
    let status = command.stdin(Stdio::inherit()).status().map_err(|error| programs::not_started(&command, error))?;
    if status.success() { Ok(()) } else { Err(programs::failure(&command, "", Kind::Environment)) }
}

/// Keeps a pre-release, or a fix to an older line, from becoming what `npm install` takes.
fn tag(tarball: &Tarball, version: &Version, registry: &Registry) -> Result<Option<String>> {
    if let Some(tag) = tarball.package_file["publishConfig"]["tag"].as_str() {
        return Ok(Some(tag.into()));
    }
    if !version.pre.is_empty() {
        return Ok(Some("next".into()));
    }
    let published = registry.versions_on_npm(tarball.name())?;
    let is_older = published.iter().any(|other| other.pre.is_empty() && other > version);
    Ok(is_older.then(|| format!("release-{}.{}", version.major, version.minor)))
}
