//! Packs the crate or npm tarball, checks its files, and uploads it.

use crate::lint::check::Checked;
use crate::ops::bundle::npm::Tarball;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::secrets::Scanner;
use crate::package::project::MANIFEST;
use crate::registry::{self, Registry};
use crate::util::error::{Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, git, programs};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const CRATES_IO_MAX_BYTES: usize = 10 << 20;

pub(super) struct Archive {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub(super) struct Packer<'a> {
    pub package: &'a Checked,
    pub metadata: &'a Metadata,
    pub registry: &'a Registry,
    pub work_dir: &'a Path,
    pub allow_dirty: bool,
}

impl Packer<'_> {
    pub fn pack(&self) -> Result<Archive> {
        if self.package.is_rust() { self.pack_crate() } else { self.pack_for_npm() }
    }

    pub fn upload(&self, checked: &Archive, progress: &dyn Progress) -> Result {
        if self.package.is_rust() { self.upload_crate(checked) } else { self.upload_to_npm(checked, progress) }
    }

    pub fn after_upload(&self) -> Result {
        self.run_script("publish")?;
        self.run_script("postpublish")
    }

    /// Runs one of the scripts that npm runs when it publishes a folder, but not when it publishes a tarball.
    fn run_script(&self, event: &str) -> Result {
        let has_script = self.package.package_file().is_some_and(|file| file["scripts"][event].is_string());
        // The script may itself be what runs `cargo mcp publish`.
        if !has_script || std::env::var("npm_lifecycle_event").is_ok_and(|running| running == event) {
            return Ok(());
        }
        let ignores_scripts =
            programs::answer(programs::npm(&self.package.root).args(["config", "get", "ignore-scripts"]));
        if ignores_scripts.as_deref() == Some("true") {
            return Ok(());
        }
        let mut command = self.registry.command("run");
        let output = programs::attempt(command.arg(event))?;
        if output.status.success() {
            return Ok(());
        }
        // Compilers and test runners report on stdout.
        let printed = [output.stdout, output.stderr].concat();
        Err(programs::failure(&command, &String::from_utf8_lossy(&printed), Kind::Package))
    }

    fn cargo(&self, verb: &str) -> Command {
        let mut command = self.registry.command(verb);
        // Cargo's verification is skipped, because `publish` builds the unpacked archive itself.
        command.args(["--no-verify", "--manifest-path"]).arg(self.package.root.join("Cargo.toml"));
        command.arg("--target-dir").arg(self.work_dir).arg(format!("--package={}", self.metadata.name));
        command.args(self.allow_dirty.then_some("--allow-dirty"));
        command
    }

    fn pack_crate(&self) -> Result<Archive> {
        if let Err(error) = programs::output(&mut self.cargo("package"), Kind::Package) {
            let dirty = crate::util::regex!(r"(?s)not yet committed into git:\s*(.*?)\s*to proceed");
            return Err(dirty.captures(&error.message).map(|found| uncommitted(&found[1])).unwrap_or(error));
        }
        let path = self.work_dir.join(format!("package/{}-{}.crate", self.metadata.name, self.metadata.version));
        let bytes = files::read(&path)?;
        if self.registry.is_crates_io() && bytes.len() > CRATES_IO_MAX_BYTES {
            return Err(Error::package(format!("the crate has {} bytes, and crates.io takes 10 MiB", bytes.len()))
                .help("leave files out with `exclude`"));
        }
        Ok(Archive { path, bytes })
    }

    fn upload_crate(&self, checked: &Archive) -> Result {
        // Cargo packs again for the upload, so make sure that the files have not changed since they were checked.
        if self.pack_crate()?.bytes != checked.bytes {
            return Err(Error::package("the package's files changed while they were being checked")
                .help("does an example write into the package?"));
        }
        programs::output(&mut self.cargo("publish"), Kind::Environment).map(drop)
    }

    fn pack_for_npm(&self) -> Result<Archive> {
        let dirty = git::uncommitted(&self.package.root).unwrap_or_default();
        if !dirty.is_empty() && !self.allow_dirty {
            return Err(uncommitted(&dirty.join("\n")));
        }
        self.run_script("prepublishOnly")?;
        let folder = self.work_dir.join("packed");
        files::create_dir(&folder)?;
        let (path, bytes) = registry::pack(&mut self.registry.command("pack"), &folder, Kind::Package)?;
        Ok(Archive { path, bytes })
    }

    fn upload_to_npm(&self, checked: &Archive, progress: &dyn Progress) -> Result {
        super::npm::upload(&Tarball::open(checked.path.clone())?, self.metadata, self.registry, progress)
    }
}

fn uncommitted(files: &str) -> Error {
    Error::package(format!("these files are not committed:\n{files}")).help("commit them, or pass --allow-dirty")
}

/// Fails if the unpacked archive holds a secret, or lacks a file that the manifest names.
pub(super) fn check_files(package: &Checked, unpacked: &Path, progress: &dyn Progress) -> Result {
    let (shipped, mut scanner) = (files::below(unpacked)?, Scanner::new(package)?);
    for path in &shipped {
        scanner.scan(path, &files::read(&unpacked.join(path))?);
    }
    scanner.check()?;
    let functions = package.manifest.implementations().into_iter();
    let named = functions.chain(package.manifest.files().map(Into::into)).chain([MANIFEST.into()]);
    let missing: BTreeSet<_> =
        named.filter_map(files::normalized).filter(|path| !unpacked.join(path).is_file()).collect();
    if !missing.is_empty() {
        let list = if package.is_rust() { "`include` and `exclude` in Cargo.toml" } else { "`files` in package.json" };
        return Err(Error::package(format!("the archive lacks {}", Vec::from_iter(missing).join(", ")))
            .help(format!("check {list}, and .gitignore")));
    }
    progress.status("Packed", &shipped.join(", "));
    Ok(())
}

/// A dependency on a path can install on the author's machine and on no other, so trying it out proves nothing.
pub(super) fn check_local_dependencies(package: &Checked, unpacked: &Path) -> Result {
    let Some(file) = package.package_file() else { return Ok(()) };
    let local = crate::util::regex!(r"^(?:file:|git\+file:|link:|portal:|workspace:|[./\\]|~/|[A-Za-z]:[/\\])");
    let lists = ["dependencies", "optionalDependencies", "peerDependencies"];
    for (name, wanted) in lists.iter().filter_map(|list| file[list].as_object()).flatten() {
        let Some(wanted) = wanted.as_str().filter(|wanted| local.is_match(wanted)) else { continue };
        let path = files::normalized(wanted.strip_prefix("file:").unwrap_or(wanted));
        let is_shipped = path.is_some_and(|path| unpacked.join(path).exists());
        if !is_shipped && !unpacked.join("node_modules").join(name).exists() {
            return Err(Error::package(format!("the dependency `{name}` is `{wanted}`, which users will not have"))
                .help("depend on a published version, or list it in `bundleDependencies`"));
        }
    }
    Ok(())
}
