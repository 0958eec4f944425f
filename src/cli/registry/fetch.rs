//! What `run PACKAGE` and `install PACKAGE` mean. Only a git URL or `CRATE@VERSION` downloads anything.

use crate::package::project::{MANIFEST, Project};
use crate::registry::{self, Registry};
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::files;
use crate::util::git::{self, Selection};
use crate::util::progress::Progress;
use std::path::{Path, PathBuf};

pub struct FetchOptions {
    /// The name of a cargo registry.
    pub registry: Option<String>,
    pub selection: Selection,
    /// Fetch a git URL again, although it is cached.
    pub refresh: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A folder that its author works in.
    Local,
    Npm,
    /// A copy in our cache, which never changes.
    Downloaded,
}

pub fn find(spec: &str, options: &FetchOptions, progress: &dyn Progress) -> Result<(Project, Origin)> {
    let versioned = spec.rsplit_once('@').filter(|(name, _)| !name.is_empty() && !name.contains('/'));
    let (folder, origin) = if git::is_url(spec) {
        (from_git(spec, options, progress)?, Origin::Downloaded)
    } else if Path::new(spec).exists() || Path::new(spec).is_absolute() || spec.starts_with('.') {
        (spec.into(), Origin::Local)
    } else if let Some((name, version)) = versioned {
        (from_registry(name, version, options, progress)?, Origin::Downloaded)
    } else {
        let missing = || {
            let help = if spec.starts_with('@') {
                format!("nothing is downloaded from npm: run `npm install {spec}`, then give the name with no version")
            } else {
                format!(
                    "a bare name downloads nothing: write `{spec}@VERSION` for a crate, or run `npm install {spec}`"
                )
            };
            Error::usage(format!("`{spec}` is neither a folder nor an installed npm package")).help(help)
        };
        (installed_by_npm(spec)?.ok_or_else(missing)?, Origin::Npm)
    };
    Ok((Project::find(Some(&folder))?, origin))
}

/// Where Node would look: `node_modules` here and above, and then NODE_PATH.
fn installed_by_npm(name: &str) -> Result<Option<PathBuf>> {
    let (here, node_path) = (files::current_dir()?, std::env::var_os("NODE_PATH").unwrap_or_default());
    let roots = here.ancestors().map(|above| above.join("node_modules")).chain(std::env::split_paths(&node_path));
    Ok(roots.map(|root| root.join(name)).find(|folder| folder.is_dir()))
}

/// The cache of one source. Each version has a folder in it, and the file `current` names the one last fetched.
struct Cache(PathBuf);

impl Cache {
    fn of(source: impl std::fmt::Debug) -> Result<Self> {
        Ok(Self(files::cache_dir()?.join("packages").join(files::short_hash(format!("{source:?}")))))
    }

    fn version(&self, version: &str) -> Option<PathBuf> {
        Some(self.0.join(version)).filter(|folder| folder.is_dir())
    }

    fn current(&self) -> Option<PathBuf> {
        self.version(&std::fs::read_to_string(self.0.join("current")).ok()?)
    }

    /// `fill` writes into an empty folder and names the version. A folder gets its name only once it is complete.
    fn add(&self, is_current: bool, fill: impl FnOnce(&Path) -> Result<String>) -> Result<PathBuf> {
        let (_lock, partial) = (files::lock(&self.0)?, self.0.join("partial"));
        files::remove_dir(&partial)?;
        let version = fill(&partial)?;
        if self.version(&version).is_none() {
            std::fs::rename(&partial, self.0.join(&version)).cannot("fill the cache")?;
        }
        files::remove_dir(&partial)?;
        if is_current {
            files::write(&self.0.join("current"), &version)?;
        }
        Ok(self.0.join(version))
    }
}

fn from_git(
    url: &str,
    FetchOptions { selection, refresh, .. }: &FetchOptions,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let cache = Cache::of((url, selection))?;
    let fetch = |into: &Path| {
        let commit = git::clone(url, selection, into, progress)?;
        let folder = selection.folder_in(into)?;
        if !folder.join(MANIFEST).exists() {
            let place = selection.subfolder.as_deref().unwrap_or("its top folder");
            return Err(Error::package(format!("the repository has no {MANIFEST} in {place}"))
                .help("name the package's folder with --subfolder"));
        }
        registry::install_dependencies(&Project::at(&folder)?).map(|()| commit)
    };
    selection.folder_in(&cache.current().filter(|_| !refresh).map_or_else(|| cache.add(true, fetch), Ok)?)
}

fn from_registry(name: &str, version: &str, options: &FetchOptions, progress: &dyn Progress) -> Result<PathBuf> {
    let wanted = registry::requirement(version)
        .ok_or_else(|| Error::usage(format!("`{version}` is not a version")).help("write it as 1.2.3, or as latest"))?;
    let mut registry = Registry::cargo(options.registry.as_deref(), Path::new("."))?;
    let (cache, is_latest) = (Cache::of((name, registry.index()))?, version == "latest");
    // A client gives a server only seconds to start, so do not retry when there is a cached version to use.
    registry.retries = !(is_latest && cache.current().is_some());
    let fetch = |into: &Path| {
        progress.status("Fetching", &format!("{name}@{version}"));
        let download = registry
            .download(name, &wanted)?
            .ok_or_else(|| Error::usage(format!("the registry has no library `{name}` of version {version}")))?;
        if !download.folder.join(MANIFEST).exists() {
            return Err(Error::package(format!(
                "`{name}` {} is no tool package: it has no {MANIFEST}",
                download.version
            )));
        }
        for file in files::below(&download.folder)? {
            let original = download.folder.join(&file);
            let mode = if files::is_executable(&original) { 0o777 } else { 0o666 };
            files::write_with_mode(&into.join(&file), &files::read(&original)?, mode)?;
        }
        registry::isolate(into).map(|()| download.version.to_string())
    };
    match (cache.version(version).map_or_else(|| cache.add(is_latest, fetch), Ok), cache.current()) {
        (Err(error), Some(last)) if is_latest && error.kind == Kind::Environment => {
            progress.warn("the registry cannot be reached, so the version that was last fetched is used");
            Ok(last)
        }
        (fetched, _) => fetched,
    }
}
