//! The host crate: a small program, written under the target directory, that joins a package to the runtime.

mod cargo_toml;
mod compile;
mod lock_file;
pub mod runtime_source;
mod source;

use crate::codegen;
use crate::package::project::{Checked, Language, Project};
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::{files, programs, shell};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    /// Only the functions, to be run under the bridge inside this CLI.
    Worker,
    /// The functions and the bridge.
    Executable,
}

#[derive(Clone, Default)]
pub struct BuildOptions {
    pub release: bool,
    pub target: Option<String>,
    /// For a package that is not where its target directory should be, such as an unpacked archive.
    pub target_dir: Option<PathBuf>,
}

/// What cargo knows about a package.
#[derive(Clone)]
pub struct CargoPackage {
    pub package: cargo_metadata::Package,
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
}

impl CargoPackage {
    /// Cargo is asked again only once the package's `Cargo.toml` has changed, which shortens each reload of `dev`.
    pub fn of(root: &Path) -> Result<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<PathBuf, (Vec<u8>, CargoPackage)>> = RefCell::default());
        let text = std::fs::read(root.join("Cargo.toml")).unwrap_or_default();
        KNOWN.with_borrow_mut(|known| {
            if known.get(root).is_none_or(|(seen, _)| *seen != text) {
                known.insert(root.into(), (text, Self::ask_cargo(root)?));
            }
            Ok(known[root].1.clone())
        })
    }

    fn ask_cargo(root: &Path) -> Result<Self> {
        let mut command = programs::cargo(root);
        command
            .args(["metadata", "--no-deps", "--format-version", "1", "--manifest-path"])
            .arg(root.join("Cargo.toml"));
        let metadata = cargo_metadata::MetadataCommand::parse(programs::output(&mut command, Kind::Package)?)
            .cannot("read cargo's metadata")?;
        let is_ours =
            |package: &cargo_metadata::Package| package.manifest_path.parent().is_some_and(|folder| folder == root);
        let package = metadata.packages.into_iter().find(is_ours);
        let package =
            package.ok_or_else(|| Error::package(format!("{} has no [package]", root.join("Cargo.toml").display())))?;
        Ok(Self {
            package,
            workspace_root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
        })
    }

    /// Where all that we make for this package goes.
    ///
    /// Named by the package's path, because packages of one name can share a target directory.
    pub fn work_dir(&self) -> PathBuf {
        self.target_dir.join("mcp").join(format!("{}-{}", self.package.name, self.path_hash()))
    }

    fn path_hash(&self) -> String {
        files::short_hash(self.package.manifest_path.as_str())
    }
}

pub struct Built {
    pub program: PathBuf,
    pub cargo: CargoPackage,
}

/// Brings the package's generated types up to date.
pub fn refresh_types(package: &Checked) -> Result {
    let Some((path, source)) = codegen::update(package, &package.manifest) else { return Ok(()) };
    shell::status("Generating", files::shown(&path));
    files::write(&path, source)
}

pub fn refuse_javascript(project: &Project) -> Result {
    if project.language() == Language::Rust {
        return Ok(());
    }
    Err(Error::usage("only a Rust package can be built into an executable")
        .help("a JavaScript package ships through npm with `cargo mcp publish`, and starts with `cargo mcp run`"))
}

pub fn build(package: &Checked, flavor: Flavor, options: &BuildOptions) -> Result<Built> {
    refuse_javascript(package)?;
    let mut cargo = CargoPackage::of(&package.root)?;
    cargo.target_dir = options.target_dir.clone().unwrap_or(cargo.target_dir);
    let role = if flavor == Flavor::Worker { "worker" } else { "server" };
    let (folder, name) = (cargo.work_dir().join(role), format!("mcp-{role}-{}", cargo.path_hash()));
    let _lock = files::lock(&folder)?;
    let write = |uses_tokio| {
        let version = cargo.package.version.to_string();
        files::write(&folder.join("src/main.rs"), source::main_rs(package, flavor, &version, uses_tokio)?)?;
        files::write(&folder.join("Cargo.toml"), cargo_toml::write(&name, &cargo, flavor, uses_tokio)?)
    };
    let resolve = || write(false).and_then(|()| compile::resolve(&package.root, &folder));
    lock_file::update(&cargo.workspace_root, &folder, resolve)?;
    // Only a package that uses tokio pays for it. The build itself may find that a dependency has begun to.
    let uses_tokio = || lock_file::depends_on_tokio(&folder, &cargo.package.name);
    let compile =
        |uses_tokio| write(uses_tokio).and_then(|()| compile::compile(&package.root, &folder, &cargo, flavor, options));
    let used_tokio = uses_tokio();
    let mut artifact = compile(used_tokio)?;
    if !used_tokio && uses_tokio() {
        artifact = compile(true)?;
    }

    // A private copy, so that a later build cannot change a program that is running, or about to be restarted.
    let profile = options.target.iter().map(String::as_str).chain([if options.release { "release" } else { "debug" }]);
    let copies = folder.join(profile.collect::<PathBuf>());
    let program = private_copy(&artifact, &copies, &cargo.package.name, flavor)
        .cannot(format_args!("copy {}", artifact.display()))?;
    Ok(Built { program, cargo })
}

fn private_copy(artifact: &Path, folder: &Path, name: &str, flavor: Flavor) -> std::io::Result<PathBuf> {
    /// A server that was started from an older copy may need it again, to replace a crashed worker.
    const KEPT_COPIES: usize = 8;
    let built = artifact.metadata()?.modified()?;
    let stamp = built.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos();
    let stem = if flavor == Flavor::Worker { format!("{name}-{stamp}") } else { name.into() };
    let copy = folder.join(stem).with_extension(artifact.extension().unwrap_or_default());
    if copy.metadata().and_then(|copy| copy.modified()).is_ok_and(|copied| copied >= built) {
        return Ok(copy);
    }
    std::fs::create_dir_all(folder)?;
    let partial = folder.join(".partial");
    std::fs::copy(artifact, &partial)?;
    std::fs::rename(partial, &copy)?;
    let mut copies: Vec<_> =
        folder.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| *path != copy).collect();
    copies.sort();
    copies.iter().rev().skip(KEPT_COPIES).for_each(|old| drop(std::fs::remove_file(old)));
    Ok(copy)
}
