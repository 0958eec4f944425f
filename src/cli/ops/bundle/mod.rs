//! `package`: the server and an allow-list of other files, in the form that each kind of host takes.

mod archive;
mod contents;
mod docker;
pub mod mcpb;
mod neatcontext;
pub mod npm;
pub mod own_release;
pub mod stamp;

use crate::host::BuildOptions;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::{self, Checked};
use crate::ops::shipping::metadata::{Metadata, way_to_a_version};
use crate::ops::shipping::secrets::Scanner;
use crate::ops::shipping::{server, trial};
use crate::ops::sync;
use crate::package::project::Project;
use crate::package::workspace::Workspace;
use crate::util;
use crate::util::error::{Error, Result};
use crate::util::files::{self, File, Files};
use crate::util::progress::Progress;
use contents::{Bundle, Contents, Packing};
use stamp::{Profile, Stamp};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum BundleFormat {
    Mcpb,
    Archive,
    Docker,
    Neatcontext,
    Npm,
}

#[derive(Default, Clone)]
pub struct BundleOptions {
    pub target: Option<String>,
    pub debug: bool,
    /// Permissions that the bundled server is started with.
    pub grant: Vec<String>,
    /// In place of the package's usual folder for bundles.
    pub out_dir: Option<PathBuf>,
}

/// Returns the path of each bundle that it wrote. No `targets` means this platform.
pub fn package(
    project: Project,
    formats: &[BundleFormat],
    targets: &[String],
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<Vec<PathBuf>> {
    // The worker that `sync` builds is then the one to ship.
    let build = BuildOptions { release: !options.debug, ..BuildOptions::default() };
    let launch = LaunchOptions { build, ..LaunchOptions::default() };
    let package = check::strict(sync::sync(project, &launch, progress)?.project, progress)?;
    let metadata = Metadata::for_bundle(&package)?.with_dist(options.out_dir.as_deref(), &package)?;
    if package.language().is_none() {
        progress.note(&format!("the bundle has the version 0.0.0; for another, {}", way_to_a_version(&package)));
    }
    let targets: Vec<_> = if targets.is_empty() { vec![None] } else { targets.iter().cloned().map(Some).collect() };
    let mut written = Vec::new();
    for target in targets {
        let options = BundleOptions { target, ..options.clone() };
        for &format in formats {
            written.push(make(&package, &metadata, format, &options, progress)?);
        }
    }
    if formats.contains(&BundleFormat::Npm) {
        written.push(make_launcher(&package, &metadata, progress)?);
    }
    Ok(written)
}

/// The npm package that starts whichever of the platforms' packages suits the user's machine.
pub(super) fn make_launcher(package: &Checked, metadata: &Metadata, progress: &dyn Progress) -> Result<PathBuf> {
    let bundle = npm::launcher(package, metadata, notices(package, metadata)?)?;
    progress.status("Packaged", &format!("{}: {}", bundle.name, summary(&bundle.files)));
    bundle.save(&metadata.dist)
}

pub(super) fn make(
    package: &Checked,
    metadata: &Metadata,
    format: BundleFormat,
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let this_machine = server::this_target();
    let target = options.target.as_deref().unwrap_or(&this_machine);
    // A format's own demands are checked before the build, which is slow.
    let contents = || collect(package, metadata, format, target, options, progress);
    // A stamp is made before the build, so that an edit during it makes the bundle stale.
    let stamp = || Stamp::of(package, if options.debug { Profile::Debug } else { Profile::Release });
    let bundle = match format {
        BundleFormat::Mcpb => {
            let stamp = stamp()?;
            mcpb::bundle(&contents()?, &stamp)
        }
        BundleFormat::Npm => {
            let (family, platform, stamp) = (npm::family(package, metadata)?, npm::Platform::of(target)?, stamp()?);
            npm::platform_package(&contents()?, &family, &platform, &stamp)
        }
        BundleFormat::Archive => archive::bundle(&contents()?),
        BundleFormat::Docker => {
            docker::check_target(target)?;
            docker::bundle(&contents()?)?
        }
        BundleFormat::Neatcontext => {
            neatcontext::check_tool_names(&package.manifest)?;
            neatcontext::bundle(&contents()?)
        }
    };

    // The bundle is unpacked and started before it is written to `dist`.
    let scratch = files::temporary_dir()?;
    // Node treats files under node_modules differently: for one, it strips no types there.
    let unpacked = scratch.path().join(if format == BundleFormat::Npm { "node_modules" } else { "unpacked" });
    let packed = bundle.pack()?;
    unpack(&bundle, packed.as_deref(), &unpacked)?;
    if target.replace("musl", "gnu") == this_machine.replace("musl", "gnu") {
        trial::check(&unpacked.join(&bundle.program), &trial::node_flags(package, None)?, package, progress)?;
    } else {
        progress.warn(&format!("{} is for another platform, so it is not started", bundle.name));
    }
    metadata.hide_dist()?;
    let path = bundle.save_packed(packed, &metadata.dist)?;
    progress.status("Packaged", &format!("{}: {}", bundle.name, summary(&bundle.files)));
    Ok(path)
}

/// The files' paths, with each `node_modules` folder and the Node worker's folder as one.
fn summary(contents: &Files) -> String {
    let folder = util::regex!(r"^.*?/(?:node_modules|files-\w+/node)/");
    let shortened = contents.keys().map(|path| folder.find(path).map_or(path.as_str(), |found| found.as_str()));
    Vec::from_iter(shortened.collect::<BTreeSet<_>>()).join(", ")
}

/// Builds the server and gathers the other files, refusing any that holds a secret.
fn collect<'a>(
    package: &'a Checked,
    metadata: &'a Metadata,
    format: BundleFormat,
    target: &str,
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<Contents<'a>> {
    let notices = notices(package, metadata)?;
    let mut scanner = Scanner::new(package)?;
    for (name, file) in &notices {
        scanner.scan(name, &file.bytes);
    }
    let build = BuildOptions { release: !options.debug, target: options.target.clone(), target_dir: None };
    let is_this_machine = target == server::this_target();
    // One file is simpler to deploy, and calls are faster in one process.
    let prefers_linked =
        matches!(format, BundleFormat::Archive | BundleFormat::Docker) && !package.manifest.functions().is_empty();
    let server = if package.is_rust() && (prefers_linked || !is_this_machine) {
        server::linked(package, &build, &mut scanner, progress)?
    } else if is_this_machine {
        let build = BuildOptions { target: None, ..build };
        server::with_bridge(package, metadata.program_name(), &build, &mut scanner, progress)?
    } else {
        return Err(Error::usage(format!("only a Rust package can be bundled for another platform, such as {target}"))
            .help("run `cargo mcp package` on that platform, since it ships that machine's bridge and native addons"));
    };
    let arguments = launch::grant_flags(&options.grant);
    Ok(Contents { package, metadata, target: target.into(), server, arguments, notices })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The package's licence files, or else its workspace's, and the licence file and README that `Cargo.toml` names.
fn notices(package: &Checked, metadata: &Metadata) -> Result<Files> {
    let licenses_in = |folder: &Path| -> Vec<PathBuf> {
        let license = util::regex!("^(?i:LICEN[CS]E|COPYING|NOTICE)(?:[.-]|$)");
        let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.is_file() && license.is_match(&file_name(path))).collect()
    };
    let mut paths = licenses_in(&package.root);
    if let Some(cargo) = &metadata.cargo {
        if paths.is_empty() {
            paths = licenses_in(&cargo.workspace_root);
        }
        paths.extend([cargo.package.license_file(), cargo.package.readme()].into_iter().flatten().map(PathBuf::from));
    }
    if metadata.cargo.is_none() {
        if paths.is_empty()
            && let Some(workspace) = Workspace::of(&package.root)?
        {
            paths = licenses_in(&workspace.root);
        }
        paths.extend(Some(package.root.join("README.md")).filter(|readme| readme.is_file()));
    }
    paths.iter().map(|path| Ok((file_name(path), File { bytes: files::read(path)?, is_executable: false }))).collect()
}

/// Puts the bundle's files in `folder` as its users will get them.
fn unpack(bundle: &Bundle, packed: Option<&[u8]>, folder: &Path) -> Result {
    match (packed, &bundle.packing) {
        (Some(bytes), Packing::Zip) => util::archive::unzip(bytes, folder),
        (Some(bytes), _) => util::archive::untar(bytes, folder),
        (None, _) => files::write_folder(folder, &bundle.files),
    }
}
