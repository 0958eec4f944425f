//! `package`: the executable and an allow-list of other files, in the form that each kind of host takes.

mod archive;
mod contents;
mod docker;
pub mod mcpb;
mod neatcontext;
mod stamp;

use crate::client::connect;
use crate::host::{self, BuildOptions, Flavor, launch};
use crate::lint::check::{self, Checked};
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::secrets::Scanner;
use crate::ops::sync;
use crate::package::project::{MANIFEST, Project};
use crate::util::error::{Kind, Result};
use crate::util::files::{self, File, Files};
use crate::util::progress::Progress;
use crate::util::{self, programs};
use contents::{Bundle, Contents, Packing};
use stamp::{Profile, Stamp};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy)]
pub enum BundleFormat {
    Mcpb,
    Archive,
    Docker,
    Neatcontext,
}

#[derive(Default, Clone)]
pub struct BundleOptions {
    pub target: Option<String>,
    pub debug: bool,
    /// Permissions that the bundled server is started with.
    pub grant: Vec<String>,
}

/// Returns the path of each bundle that it wrote. No `targets` means this platform.
pub fn package(
    project: Project,
    formats: &[BundleFormat],
    targets: &[String],
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<Vec<PathBuf>> {
    host::require_rust(&project)?;
    let package = check::strict(sync::sync(project, &Default::default(), progress)?.project, progress)?;
    let metadata = Metadata::of(&package)?;
    let targets: Vec<_> = if targets.is_empty() { vec![None] } else { targets.iter().cloned().map(Some).collect() };
    let mut written = Vec::new();
    for target in targets {
        let options = BundleOptions { target, ..options.clone() };
        for &format in formats {
            written.push(make(&package, &metadata, format, &options, progress)?);
        }
    }
    Ok(written)
}

pub(super) fn make(
    package: &Checked,
    metadata: &Metadata,
    format: BundleFormat,
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let about = programs::output(programs::cargo(&package.root).arg("-vV"), Kind::Environment)?;
    let this_machine = about.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default();
    let target = options.target.as_deref().unwrap_or(this_machine);
    // A format's own demands are checked before the build, which is slow.
    let contents = || collect(package, metadata, target, options, progress);
    let bundle = match format {
        BundleFormat::Mcpb => {
            // Before the build, so that an edit during it makes the bundle stale.
            let profile = if options.debug { Profile::Debug } else { Profile::Release };
            let stamp = Stamp { source: stamp::source_hash(&package.root)?, profile };
            mcpb::bundle(&contents()?, &stamp)
        }
        BundleFormat::Archive => archive::bundle(&contents()?),
        BundleFormat::Docker => {
            docker::check_target(target)?;
            docker::bundle(&contents()?)
        }
        BundleFormat::Neatcontext => {
            neatcontext::check_tool_names(&package.manifest)?;
            neatcontext::bundle(&contents()?)
        }
    };

    // The bundle is unpacked and started before it is written to `dist`.
    let unpacked = files::temporary_dir()?;
    let packed = pack_and_unpack(&bundle, unpacked.path())?;
    if target.replace("musl", "gnu") == this_machine.replace("musl", "gnu") {
        connect::check_start(Command::new(unpacked.path().join(&bundle.program)), &package.manifest)?;
    } else {
        progress.warn(&format!("{} is for another platform, so it is not started", bundle.name));
    }
    let path = metadata.dist.join(&bundle.name);
    match packed {
        Some(bytes) => files::write(&path, bytes)?,
        None => {
            files::remove_dir(&path)?;
            write_folder(&path, &bundle.files)?;
        }
    }
    let listed: Vec<_> = bundle.files.into_keys().collect();
    progress.status("Packaged", &format!("{}: {}", bundle.name, listed.join(", ")));
    Ok(path)
}

/// Builds the executable and gathers the other files, refusing any that holds a secret.
fn collect<'a>(
    package: &'a Checked,
    metadata: &'a Metadata,
    target: &str,
    options: &BundleOptions,
    progress: &dyn Progress,
) -> Result<Contents<'a>> {
    let notices = notices(package, metadata)?;
    let mut scanner = Scanner::new(package)?;
    for (name, file) in &notices {
        scanner.scan(name, &file.bytes);
    }
    let sources = package.manifest.implementations();
    for path in package.manifest.files().chain([MANIFEST]).chain(sources.iter().map(String::as_str)) {
        scanner.scan(&files::normalized(path).unwrap_or_default(), &files::read(&package.root.join(path))?);
    }
    scanner.check()?;

    let build = BuildOptions { release: !options.debug, target: options.target.clone(), target_dir: None };
    let built = host::build(package, Flavor::Executable, &build, progress)?.program;
    let program_name = file_name(&built);
    let program = File { bytes: files::read(&built)?, is_executable: true };
    scanner.scan_for_values(&format!("the executable {program_name}"), &program.bytes);
    scanner.check()?;
    let arguments = launch::grant_flags(&options.grant);
    Ok(Contents { package, metadata, target: target.into(), program_name, program, arguments, notices })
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
    paths.iter().map(|path| Ok((file_name(path), File { bytes: files::read(path)?, is_executable: false }))).collect()
}

/// Puts the bundle's files in `folder` as its users will get them. Returns the archive, unless it is a folder.
fn pack_and_unpack(bundle: &Bundle, folder: &Path) -> Result<Option<Vec<u8>>> {
    use util::archive::{tar_gz, untar, unzip, zip};
    match bundle.packing {
        Packing::Zip => zip(&bundle.files).and_then(|bytes| unzip(&bytes, folder).map(|()| Some(bytes))),
        Packing::TarGz => tar_gz(&bundle.files).and_then(|bytes| untar(&bytes, folder).map(|()| Some(bytes))),
        Packing::Folder => write_folder(folder, &bundle.files).map(|()| None),
    }
}

fn write_folder(folder: &Path, contents: &Files) -> Result {
    let mut changes = files::Changes::default();
    for (name, file) in contents {
        changes.write_file(folder.join(name), file.bytes.clone(), file.is_executable);
    }
    changes.apply()
}
