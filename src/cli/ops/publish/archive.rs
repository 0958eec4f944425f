//! Packs the crate or npm tarball, checks its files, and uploads it.

use crate::lint::check::Checked;
use crate::ops::bundle::npm::Tarball;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::secrets::Scanner;
use crate::package::project::{MANIFEST, Project};
use crate::registry::{self, Registry};
use crate::util::archive::unpack_package;
use crate::util::error::{Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, git, programs};
use semver::Version;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const CRATES_IO_MAX_BYTES: usize = 10 << 20;

pub(super) struct Archive {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub unpacked: PathBuf,
    pub files: Vec<String>,
}

/// A member of the workspace that a package needs, and that the registry does not have yet.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sibling {
    pub name: String,
    pub version: Version,
    /// Only for npm. Cargo packs a crate's siblings again, along with it.
    pub tarball: Option<PathBuf>,
}

pub(super) struct Packer {
    pub name: String,
    pub version: Version,
    pub registry: Registry,
    pub siblings: Vec<Sibling>,
    root: PathBuf,
    is_rust: bool,
    /// The `scripts` of `package.json`.
    scripts: Value,
    allow_dirty: bool,
    work_dir: PathBuf,
    _lock: std::fs::File,
    _scratch: tempfile::TempDir,
}

impl Packer {
    pub fn new(
        package: &Project,
        metadata: &Metadata,
        registry: Registry,
        siblings: Vec<Sibling>,
        allow_dirty: bool,
    ) -> Result<Self> {
        let scratch = files::temporary_dir()?;
        let work_dir = metadata.cargo.as_ref().map_or(scratch.path().into(), |cargo| cargo.work_dir().join("publish"));
        Ok(Self {
            name: metadata.name.clone(),
            version: metadata.version.clone(),
            registry,
            siblings,
            root: package.root.clone(),
            is_rust: package.is_rust(),
            scripts: package.package_file().map(|file| file["scripts"].clone()).unwrap_or_default(),
            allow_dirty,
            _lock: files::lock(&work_dir)?,
            work_dir,
            _scratch: scratch,
        })
    }

    /// Fails if the archive holds a secret.
    pub fn pack_and_scan(&self, mut scanner: Scanner) -> Result<Archive> {
        let (path, bytes) = if self.is_rust { self.pack_crate() } else { self.pack_for_npm() }?;
        let unpacked = unpack_package(&bytes, &self.work_dir.join("unpacked"))?;
        let files = files::below(&unpacked)?;
        for path in &files {
            scanner.scan(path, &files::read(&unpacked.join(path))?);
        }
        scanner.check()?;
        Ok(Archive { path, bytes, unpacked, files })
    }

    pub fn as_sibling(&self, archive: &Archive) -> Sibling {
        let tarball = (!self.is_rust).then(|| archive.path.clone());
        Sibling { name: self.name.clone(), version: self.version.clone(), tarball }
    }

    /// Makes the `unpacked` crate build with its siblings' archives, as it will once they are in the registry.
    pub fn patch_in_siblings(&self, unpacked: &Path) -> Result {
        let mut manifest = files::read_toml(&unpacked.join("Cargo.toml"))?;
        let source = self.registry.index().unwrap_or("crates-io".into());
        for Sibling { name, version, .. } in &self.siblings {
            let bytes = files::read(&self.crate_file(name, version))?;
            let folder = unpack_package(&bytes, &self.work_dir.join("siblings").join(name))?;
            manifest["patch"][&source][name]["path"] = toml_edit::value(folder.display().to_string());
        }
        files::write(&unpacked.join("Cargo.toml"), manifest.to_string())
    }

    pub fn upload(&self, checked: &Archive, progress: &dyn Progress) -> Result {
        if self.is_rust { self.upload_crate(checked) } else { self.upload_to_npm(checked, progress) }
    }

    pub fn after_upload(&self) -> Result {
        self.run_script("publish")?;
        self.run_script("postpublish")
    }

    /// Runs one of the scripts that npm runs when it publishes a folder, but not when it publishes a tarball.
    fn run_script(&self, event: &str) -> Result {
        let has_script = self.scripts[event].is_string();
        // The script may itself be what runs `cargo mcp publish`.
        if !has_script || std::env::var("npm_lifecycle_event").is_ok_and(|running| running == event) {
            return Ok(());
        }
        let ignores_scripts = programs::npm_setting(&self.root, "ignore-scripts");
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
        command.args(["--no-verify", "--manifest-path"]).arg(self.root.join("Cargo.toml"));
        command.arg("--target-dir").arg(&self.work_dir).arg(format!("--package={}", self.name));
        command.args(self.allow_dirty.then_some("--allow-dirty"));
        command
    }

    fn crate_file(&self, name: &str, version: &Version) -> PathBuf {
        self.work_dir.join(format!("package/{name}-{version}.crate"))
    }

    fn pack_crate(&self) -> Result<(PathBuf, Vec<u8>)> {
        let mut command = self.cargo("package");
        command.args(self.siblings.iter().map(|sibling| format!("--package={}", sibling.name)));
        if let Err(error) = programs::output(&mut command, Kind::Package) {
            let dirty = crate::util::regex!(r"(?s)not yet committed into git:\s*(.*?)\s*to proceed");
            return Err(dirty.captures(&error.message).map(|found| uncommitted(&found[1])).unwrap_or(error));
        }
        let path = self.crate_file(&self.name, &self.version);
        let bytes = files::read(&path)?;
        if self.registry.is_crates_io() && bytes.len() > CRATES_IO_MAX_BYTES {
            return Err(Error::package(format!("the crate has {} bytes, and crates.io takes 10 MiB", bytes.len()))
                .help("leave files out with `exclude`"));
        }
        Ok((path, bytes))
    }

    fn upload_crate(&self, checked: &Archive) -> Result {
        // Cargo packs again for the upload, so make sure that the files have not changed since they were checked.
        let (_, bytes) = self.pack_crate()?;
        if bytes != checked.bytes {
            return Err(Error::package("the package's files changed while they were being checked")
                .help("does an example write into the package?"));
        }
        programs::output(&mut self.cargo("publish"), Kind::Environment).map(drop)
    }

    fn pack_for_npm(&self) -> Result<(PathBuf, Vec<u8>)> {
        let dirty = git::uncommitted(&self.root).unwrap_or_default();
        if !dirty.is_empty() && !self.allow_dirty {
            return Err(uncommitted(&dirty.join("\n")));
        }
        self.run_script("prepublishOnly")?;
        let folder = self.work_dir.join("packed");
        files::create_dir(&folder)?;
        registry::pack(&mut self.registry.command("pack"), &folder, Kind::Package)
    }

    fn upload_to_npm(&self, checked: &Archive, progress: &dyn Progress) -> Result {
        super::npm::upload(&Tarball::open(checked.path.clone())?, &self.version, &self.registry, progress)
    }
}

fn uncommitted(files: &str) -> Error {
    Error::package(format!("these files are not committed:\n{files}")).help("commit them, or pass --allow-dirty")
}

/// Fails if the unpacked archive lacks a file that the manifest names.
pub(super) fn check_named_files(package: &Checked, unpacked: &Path) -> Result {
    let functions = package.manifest.implementations().into_iter();
    let named = functions.chain(package.manifest.files().map(Into::into)).chain([MANIFEST.into()]);
    let missing: BTreeSet<_> =
        named.filter_map(files::normalized).filter(|path| !unpacked.join(path).is_file()).collect();
    if !missing.is_empty() {
        let list = if package.is_rust() { "`include` and `exclude` in Cargo.toml" } else { "`files` in package.json" };
        return Err(Error::package(format!("the archive lacks {}", Vec::from_iter(missing).join(", ")))
            .help(format!("check {list}, and .gitignore")));
    }
    Ok(())
}

/// A dependency on a path can install on the author's machine and on no other, so trying it out proves nothing.
pub(super) fn check_local_dependencies(package: &Project, unpacked: &Path) -> Result {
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
