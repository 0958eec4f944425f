//! Writes the host crate and builds it.

use super::describe::{self, Schemars};
use super::options::{BuildOptions, Flavor};
use super::{cargo_toml, compile, lock_file, source};
use crate::codegen;
use crate::lint::check::Checked;
use crate::package::cargo::CargoPackage;
use crate::package::project::{Language, Project};
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use crate::util::programs::Restrictions;
use crate::util::progress::Progress;
use std::path::{Path, PathBuf};

pub struct Built {
    pub program: PathBuf,
    pub cargo: CargoPackage,
}

/// What the host crate takes from the package's dependencies, as cargo last resolved them.
#[derive(Clone, Copy, PartialEq)]
struct Needs {
    /// The worker gets a tokio runtime only if the package depends on tokio.
    uses_tokio: bool,
    /// Only for a worker that describes derived tools.
    schemars: Option<Schemars>,
}

/// Brings the package's generated types up to date.
pub fn refresh_types(package: &Checked, progress: &dyn Progress) -> Result {
    let Some((path, source)) = codegen::update(package, &package.manifest) else { return Ok(()) };
    progress.status("Generating", &files::shown(&path));
    files::write(&path, source)
}

fn require_rust(project: &Project) -> Result {
    let help = match project.language() {
        Some(Language::Rust) => return Ok(()),
        Some(Language::JavaScript) => "a JavaScript package needs no build, and `cargo mcp package` ships it",
        None => "a package without functions needs no build, and `cargo mcp package` ships it",
    };
    Err(Error::usage("only a Rust package can be built into an executable").help(help))
}

pub fn build(package: &Checked, flavor: Flavor, options: &BuildOptions, progress: &dyn Progress) -> Result<Built> {
    require_rust(package)?;
    let mut cargo = CargoPackage::of(&package.root)?;
    cargo.target_dir = options.target_dir.clone().unwrap_or(cargo.target_dir);
    let is_locked = Restrictions::current().locked;
    // A copy that is built elsewhere has the lock file that it was published with, or none.
    if is_locked && options.target_dir.is_none() {
        lock_file::require_current(&package.root)?;
    }
    let role = if flavor == Flavor::Worker { "worker" } else { "server" };
    let (folder, name) = (cargo.work_dir().join(role), format!("mcp-{role}-{}", cargo.path_hash()));
    let _lock = files::lock(&folder)?;
    // A copy that is built elsewhere, such as a download, is never synced.
    let describes =
        flavor == Flavor::Worker && options.target_dir.is_none() && !describe::derived_tools(package).is_empty();
    let write = |Needs { uses_tokio, schemars }| {
        let version = cargo.package.version.to_string();
        let opening = if describes { describe::START_OF_MAIN } else { "" };
        let main = source::main_rs(package, flavor, &version, uses_tokio, opening)?;
        let mut manifest = cargo_toml::write(&name, &cargo, &package.features(), flavor, uses_tokio)?;
        if let Some(schemars) = schemars {
            files::write(&folder.join(describe::MODULE_FILE), describe::module_source(package, schemars)?)?;
            manifest += &schemars.dependencies()?;
        }
        files::write(&folder.join("src/main.rs"), main)?;
        files::write(&folder.join("Cargo.toml"), manifest)
    };
    let unresolved = Needs { uses_tokio: false, schemars: describes.then(|| Schemars::matching(None)) };
    let resolve = || write(unresolved).and_then(|()| compile::resolve(&package.root, &folder));
    lock_file::update(&cargo.workspace_root, &folder, resolve, progress)?;
    let needs = || Needs {
        uses_tokio: lock_file::depends_on_tokio(&folder, &cargo.package.name),
        schemars: describes.then(|| Schemars::matching(lock_file::schemars_version(&folder, &cargo.package.name))),
    };
    let compile =
        |needs| write(needs).and_then(|()| compile::compile(&package.root, &folder, &cargo, flavor, options, progress));
    let needed = needs();
    let keeps_versions =
        || if is_locked { lock_file::require_same_versions(&cargo.workspace_root, &folder) } else { Ok(()) };
    keeps_versions()?;
    let mut artifact = compile(needed)?;
    // Building can update the lock file.
    if needs() != needed {
        artifact = compile(needs())?;
    }
    keeps_versions()?;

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
    for old in copies.iter().rev().skip(KEPT_COPIES) {
        let _ = std::fs::remove_file(old);
    }
    Ok(copy)
}
