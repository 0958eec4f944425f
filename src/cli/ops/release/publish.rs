//! `publish`: a gate. Nothing is uploaded until every step before the upload has passed.

use super::metadata::Metadata;
use super::secrets::Scanner;
use super::server_json;
use crate::diff::{self, Bump, Kind as ChangeKind};
use crate::host::BuildOptions;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::{self, Checked};
use crate::ops::test;
use crate::package::project::{MANIFEST, Project};
use crate::registry::mcp_registry;
use crate::registry::{self, Registry};
use crate::util::archive;
use crate::util::error::{Error, Kind, Result};
use crate::util::{files, git, programs, shell};
use std::path::{Path, PathBuf};

const CRATES_IO_LARGEST: usize = 10 << 20;

pub struct PublishOptions {
    pub dry_run: bool,
    pub allow_dirty: bool,
    pub registry: Option<String>,
    /// The MCP Registry's URL, if the server is to be listed there.
    pub mcp_registry: Option<String>,
}

/// The steps that have passed, shown as they do.
#[derive(Default)]
struct Checklist {
    uploaded: Option<String>,
}

impl Checklist {
    fn step<T>(&self, name: &str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = run();
        match (&result, &self.uploaded) {
            (Ok(_), _) => shell::status("[x]", name),
            (Err(_), None) => shell::failed("[ ]", format_args!("{name}; nothing was uploaded")),
            (Err(_), Some(done)) => {
                shell::failed("[ ]", format_args!("{name}; {done}, and the same command does only what is left"))
            }
        }
        result
    }
}

pub fn publish(project: Project, options: &PublishOptions) -> Result {
    let mut list = Checklist::default();
    let package = list.step("validate the manifest", || check::strict(project, &shell::Stderr))?;
    let registry = Registry::of(&package, options.registry.as_deref());
    let metadata = list.step("check the registry's metadata", || {
        let metadata = Metadata::of(&package)?;
        metadata.check(registry.is_crates_io())?;
        options.mcp_registry.iter().try_for_each(|url| {
            server_json::check(&metadata).and_then(|()| mcp_registry::check_login(url, options.dry_run))
        })?;
        Ok(metadata)
    })?;
    let (name, version) = (&metadata.name, &metadata.version);
    let is_published = list.step("compare with the last release", || {
        compare(&package, &metadata, &registry, options.mcp_registry.is_some())
    })?;
    if is_published {
        shell::note(format_args!("{name} v{version} is already published, so only its listing is left to do"));
    }

    let scratch = files::temporary_dir()?;
    let work_dir = metadata.cargo.as_ref().map_or(scratch.path().into(), |cargo| cargo.work_dir().join("publish"));
    let _lock = files::lock(&work_dir)?;
    let pack = || pack(&package, &metadata, &registry, &work_dir, options.allow_dirty);
    let (archive_path, packed, unpacked) = list.step("pack every file that it needs, and no secret", || {
        let (path, packed) = pack()?;
        let unpacked = archive::unpack_package(&packed, &work_dir.join("unpacked"))?;
        check_files(&package, &unpacked).map(|()| (path, packed, unpacked))
    })?;
    list.step("build the unpacked archive, start it and run its examples", || try_out(&package, &metadata, &unpacked))?;
    let listing = options.mcp_registry.as_ref().map(|url| {
        list.step("write server.json", || {
            let listing = server_json::write(&package, &metadata)?;
            if !options.dry_run {
                mcp_registry::check_downloads(url, &listing)?;
            }
            Ok((url, listing))
        })
    });
    let listing = listing.transpose()?;
    if options.dry_run {
        shell::status("Ready", format_args!("{name} v{version} passes every check; this dry run uploads nothing"));
        return Ok(());
    }

    if !is_published {
        list.step("upload the package", || {
            let mut command = registry.command("publish");
            if metadata.cargo.is_none() {
                command
                    .arg(&archive_path)
                    .args(npm_tag(&package, &metadata, &registry)?.map(|tag| format!("--tag={tag}")));
            } else if pack()?.1 == packed {
                // Cargo packs once more for the upload, so it must be packing what was checked.
                command.args(cargo_flags(&package, &work_dir, options.allow_dirty));
            } else {
                return Err(Error::package("the package's files changed while they were being checked")
                    .help("does an example write into the package?"));
            }
            // On the terminal itself, because npm may ask for a one-time password.
            if metadata.cargo.is_none() && shell::is_interactive() {
                let status = command
                    .stdin(std::process::Stdio::inherit())
                    .status()
                    .map_err(|error| programs::not_started(&command, error))?;
                return if status.success() { Ok(()) } else { Err(programs::failure(&command, "", Kind::Environment)) };
            }
            programs::output(&mut command, Kind::Environment).map(drop)
        })?;
    }
    list.uploaded = Some(format!("{name} v{version} is already published"));
    listing
        .iter()
        .try_for_each(|(url, listing)| list.step("list it in the MCP Registry", || mcp_registry::post(url, listing)))?;
    shell::status("Published", format_args!("{name} v{version}"));
    Ok(())
}

/// Returns whether this very version is published already, which is fine only if its listing remains to be done.
fn compare(
    package: &Checked,
    Metadata { name, version, .. }: &Metadata,
    registry: &Registry,
    may_be_published: bool,
) -> Result<bool> {
    // Not the newest of all, so that a fix to an older line is compared with that line.
    let up_to_this = format!("<={version}").parse().map_err(Error::package)?;
    let (last, old) = match diff::sources::published(registry, name, &up_to_this)? {
        None => return Ok(false),
        Some((last, Some(old))) => (last, old),
        Some((last, None)) => {
            shell::warn(format_args!(
                "`{name}` {last} is published without a {MANIFEST}, so it is no baseline; the name may be someone else's"
            ));
            return Ok(false);
        }
    };
    let changes = diff::compare(&old, &diff::sources::of_project(package)?);
    let bump = Bump::demanded(&changes, Some(&last));
    let listed: String = changes
        .iter()
        .filter(|change| change.kind != ChangeKind::Cosmetic)
        .map(|change| format!("\n{change}"))
        .collect();
    let is_same_version = last.cmp_precedence(version).is_eq();
    if is_same_version && !(may_be_published && changes.is_empty()) {
        let next = if bump == Bump::None { Bump::Patch } else { bump }.after(&last);
        return Err(Error::package(format!("{name} v{version} is already published{listed}"))
            .help(format!("raise the version to {next}")));
    }
    if !bump.is_met(&last, version) {
        let message =
            format!("the changes since {last} demand a {} version bump, and {version} is not one{listed}", bump.name());
        return Err(Error::package(message).help(format!("raise the version to {}", bump.after(&last))));
    }
    Ok(is_same_version)
}

/// Keeps a pre-release, or a fix to an older line, from becoming what `npm install` takes.
fn npm_tag(
    package: &Checked,
    Metadata { name, version, .. }: &Metadata,
    registry: &Registry,
) -> Result<Option<String>> {
    if let Some(tag) = package.package_file().and_then(|file| file["publishConfig"]["tag"].as_str()) {
        return Ok(Some(tag.into()));
    }
    if !version.pre.is_empty() {
        return Ok(Some("next".into()));
    }
    let is_older = registry.versions_on_npm(name)?.iter().any(|other| other.pre.is_empty() && other > version);
    Ok(is_older.then(|| format!("release-{}.{}", version.major, version.minor)))
}

fn cargo_flags(package: &Checked, work_dir: &Path, allow_dirty: bool) -> Vec<std::ffi::OsString> {
    // Our own build of the unpacked archive is the verification.
    let flags = [
        "--no-verify".into(),
        "--manifest-path".into(),
        package.root.join("Cargo.toml"),
        "--target-dir".into(),
        work_dir.into(),
    ];
    let named = package.package_name().map(|name| format!("--package={name}").into());
    flags
        .map(PathBuf::into_os_string)
        .into_iter()
        .chain(named)
        .chain(allow_dirty.then(|| "--allow-dirty".into()))
        .collect()
}

fn pack(
    package: &Checked,
    metadata: &Metadata,
    registry: &Registry,
    work_dir: &Path,
    allow_dirty: bool,
) -> Result<(PathBuf, Vec<u8>)> {
    let dirty = |files: &str| {
        Error::package(format!("these files are not committed:\n{files}")).help("commit them, or pass --allow-dirty")
    };
    if metadata.cargo.is_none() {
        if let Some(files) = git::uncommitted(&package.root).filter(|files| !files.is_empty() && !allow_dirty) {
            return Err(dirty(&files.join("\n")));
        }
        files::create_dir(&work_dir.join("packed"))?;
        return registry::pack(&mut registry.command("pack"), &work_dir.join("packed"), Kind::Package);
    }
    programs::output(registry.command("package").args(cargo_flags(package, work_dir, allow_dirty)), Kind::Package)
        .map_err(|error| {
            match crate::util::regex!(r"(?s)not yet committed into git:\s*(.*?)\s*to proceed").captures(&error.message)
            {
                Some(found) => dirty(&found[1]),
                None => error,
            }
        })?;
    let path = work_dir.join(format!("package/{}-{}.crate", metadata.name, metadata.version));
    let packed = files::read(&path)?;
    if registry.is_crates_io() && packed.len() > CRATES_IO_LARGEST {
        return Err(Error::package(format!("the crate has {} bytes, and crates.io takes 10 MiB", packed.len()))
            .help("leave files out with `exclude`"));
    }
    Ok((path, packed))
}

fn check_files(package: &Checked, unpacked: &Path) -> Result {
    let (shipped, mut scanner) = (files::below(unpacked)?, Scanner::new(package)?);
    for path in &shipped {
        scanner.scan(path, &files::read(&unpacked.join(path))?);
    }
    scanner.verdict()?;
    let functions = package.manifest.functions().into_iter().map(|function| function.implementation);
    let named = functions
        .chain(package.manifest.resources.iter().filter_map(|resource| resource.file.clone()))
        .chain([MANIFEST.into()]);
    let missing: std::collections::BTreeSet<_> =
        named.filter_map(files::normalized).filter(|path| !unpacked.join(path).is_file()).collect();
    if !missing.is_empty() {
        let list = if package.package_file().is_some_and(|file| file.get("package").is_some()) {
            "`include` and `exclude` in Cargo.toml"
        } else {
            "`files` in package.json"
        };
        return Err(Error::package(format!("the archive lacks {}", Vec::from_iter(missing).join(", ")))
            .help(format!("check {list}, and .gitignore")));
    }
    shell::status("Packed", shipped.join(", "));
    Ok(())
}

fn try_out(package: &Checked, metadata: &Metadata, unpacked: &Path) -> Result {
    if metadata.cargo.is_some() {
        registry::isolate(unpacked)?;
    }
    let copy = Project::at(unpacked)?;
    registry::install_dependencies(&copy)?;
    let build = BuildOptions {
        target_dir: metadata.cargo.as_ref().map(|cargo| cargo.target_dir.clone()),
        ..BuildOptions::default()
    };
    let (copy, options) = (check::runnable(copy, &shell::Stderr)?, LaunchOptions { build, node: None });
    let mut prepared = launch::prepare(&copy, &options, &shell::Stderr)?;
    prepared.environment = package.environment()?;
    launch::check_loads(&copy, prepared.environment.clone(), &options, &shell::Stderr)?;
    shell::status("Tested", test::conclude(&test::run(prepared, &Default::default(), &shell::Stderr)?)?);
    Ok(())
}
