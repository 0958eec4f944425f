//! What `run PACKAGE` and `install PACKAGE` mean. Only a git URL or `NAME@VERSION` downloads anything.

use crate::package::members::Choice;
use crate::package::project::{Language, MANIFEST, Project};
use crate::registry::{self, Download, Registry};
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::files;
use crate::util::git::{self, Selection};
use crate::util::progress::Progress;
use mcp_tools_runtime::shipped::PACKAGE_FOLDER;
use semver::VersionReq;
use std::path::{Path, PathBuf};

pub struct FetchOptions {
    /// A cargo registry's name, or an npm registry's URL.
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

pub enum Found {
    Source(Box<Project>, Origin),
    /// A launcher that `publish --npx` made, with no source for this platform: `script` starts its compiled server.
    Launcher {
        name: String,
        script: PathBuf,
    },
}

pub fn find(spec: &str, options: &FetchOptions, progress: &dyn Progress) -> Result<Found> {
    let versioned = spec.rsplit_once('@').filter(|(name, _)| is_package_name(name));
    if git::is_url(spec) {
        source_in(&from_git(spec, options, progress)?, Origin::Downloaded)
    } else if Path::new(spec).exists() || Path::new(spec).is_absolute() || spec.starts_with('.') {
        let project = Choice { path: Some(spec.as_ref()), ..Choice::default() }.resolve_one()?;
        Ok(Found::Source(project.into(), Origin::Local))
    } else if let Some((name, version)) = versioned {
        behind_launcher(&download(name, version, options, progress)?, Origin::Downloaded)
    } else {
        let missing = || {
            let help = format!("a bare name downloads nothing: write `{spec}@VERSION`, or run `npm install {spec}`");
            Error::usage(format!("`{spec}` is neither a folder nor an installed npm package")).help(help)
        };
        behind_launcher(&installed_by_npm(spec)?.ok_or_else(missing)?, Origin::Npm)
    }
}

fn source_in(folder: &Path, origin: Origin) -> Result<Found> {
    Ok(Found::Source(Project::find(Some(folder))?.into(), origin))
}

fn is_package_name(name: &str) -> bool {
    crate::util::regex!(r"^(?:npm:)?(?:@[\w.-]+/)?\w[\w.-]*$").is_match(name)
}

/// A name is a crate's, unless its form or the registry says npm, or cargo's registry has no crate of that name.
fn download(name: &str, version: &str, options: &FetchOptions, progress: &dyn Progress) -> Result<PathBuf> {
    let wanted = registry::requirement(version)
        .ok_or_else(|| Error::usage(format!("`{version}` is not a version")).help("write it as 1.2.3, or as latest"))?;
    let named = options.registry.as_deref();
    let npm_name = name.strip_prefix("npm:").unwrap_or(name);
    if npm_name != name || name.starts_with('@') || named.is_some_and(registry::is_url) {
        if let Some(named) = named.filter(|named| !registry::is_url(named)) {
            return Err(Error::usage(format!("`{npm_name}` is an npm package, and `{named}` names a cargo registry"))
                .help("give --registry the URL of an npm registry, or leave it out"));
        }
        return from_npm(npm_name, version, &wanted, named, &Cache::of(("npm", npm_name, named))?, progress);
    }
    // A cache of its own, since having asked for `npm:NAME` says nothing of a crate called NAME.
    let not_a_crate = Cache::of(("npm, and no crate", name))?;
    let from_npm = || from_npm(name, version, &wanted, None, &not_a_crate, progress);
    let registry = Registry::cargo(named, Path::new("."))?;
    // A team's own registry is never passed over for npm, where anyone may have taken the name.
    let may_be_on_npm = named.is_none() && registry.is_crates_io();
    if may_be_on_npm && not_a_crate.version(version).is_some() {
        return from_npm();
    }
    match from_registry(name, version, &wanted, registry, progress) {
        Err(error) if may_be_on_npm && error.kind == Kind::Usage && !is_a_crate(name)? => {
            progress.note(&format!("crates.io has no `{name}`, so it is looked for on npm"));
            from_npm()
        }
        fetched => fetched,
    }
}

fn is_a_crate(name: &str) -> Result<bool> {
    Ok(Registry::cargo(None, Path::new("."))?.download(name, &VersionReq::STAR)?.is_some())
}

fn from_npm(
    name: &str,
    version: &str,
    wanted: &VersionReq,
    url: Option<&str>,
    cache: &Cache,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let registry = Registry::npm(url, name, Path::new("."));
    let fetch = |into: &Path| {
        progress.status("Fetching", &format!("{name}@{version} from npm"));
        // Installing runs a package's scripts, so first see that it is a tool package.
        let version = tool_package(registry.download(name, wanted)?, name, version)?.version.to_string();
        if cache.version(&version).is_none() {
            registry.install(&[format!("{name}@{version}")], name, into)?;
        }
        Ok(version)
    };
    Ok(cache.get(version, fetch, progress)?.join("node_modules").join(name))
}

fn tool_package(download: Option<Download>, name: &str, version: &str) -> Result<Download> {
    let download =
        download.ok_or_else(|| Error::usage(format!("the registry has no library `{name}` of version {version}")))?;
    if !download.folder.join(MANIFEST).exists() {
        return Err(Error::package(format!("`{name}` {} is no tool package: it has no {MANIFEST}", download.version)));
    }
    Ok(download)
}

/// The package itself, which for a launcher that `publish --npx` made is inside this platform's package.
fn behind_launcher(folder: &Path, origin: Origin) -> Result<Found> {
    let text = files::read_if_present(&folder.join("package.json"))?.unwrap_or_default();
    let about = Language::JavaScript.parse_package_file(&text).unwrap_or_default();
    let Some(platforms) = about["cargoMcp"]["platforms"].as_array() else { return source_in(folder, origin) };
    // The launcher has the manifest and its files, which are all of a package without functions.
    if Project::at(folder).is_ok_and(|project| project.implementations().next().is_none()) {
        return source_in(folder, origin);
    }
    let real = files::canonical(folder)?;
    let servers = platforms
        .iter()
        .filter_map(|name| name.as_str())
        .flat_map(|name| files::in_node_modules(&real, name))
        .map(|platform| platform.join("server"));
    let entries = servers.flat_map(|server| server.read_dir().into_iter().flatten().flatten());
    match entries.map(|entry| entry.path().join(PACKAGE_FOLDER)).find(|inner| inner.join(MANIFEST).exists()) {
        Some(inner) => source_in(&inner, origin),
        None => {
            let name = about["name"].as_str().unwrap_or_default().into();
            Ok(Found::Launcher { name, script: real.join(registry::LAUNCHER) })
        }
    }
}

/// Where Node would look: `node_modules` here and above, and then NODE_PATH.
fn installed_by_npm(name: &str) -> Result<Option<PathBuf>> {
    let (here, node_path) = (files::current_dir()?, std::env::var_os("NODE_PATH").unwrap_or_default());
    let on_node_path = std::env::split_paths(&node_path).map(|root| root.join(name));
    Ok(files::in_node_modules(&here, name).chain(on_node_path).find(|folder| folder.is_dir()))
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

    /// An exact version is fetched once. `latest` is fetched each time, unless the registry cannot be reached.
    fn get(
        &self,
        version: &str,
        fill: impl FnOnce(&Path) -> Result<String>,
        progress: &dyn Progress,
    ) -> Result<PathBuf> {
        let is_latest = version == "latest";
        match (self.version(version).map_or_else(|| self.add(is_latest, fill), Ok), self.current()) {
            (Err(error), Some(last)) if is_latest && error.kind == Kind::Environment => {
                progress.warn("the registry cannot be reached, so the version that was last fetched is used");
                Ok(last)
            }
            (fetched, _) => fetched,
        }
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

fn from_registry(
    name: &str,
    version: &str,
    wanted: &VersionReq,
    mut registry: Registry,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let (cache, is_latest) = (Cache::of((name, registry.index()))?, version == "latest");
    // A client gives a server only seconds to start, so do not retry when there is a cached version to use.
    registry.retries = !(is_latest && cache.current().is_some());
    let fetch = |into: &Path| {
        progress.status("Fetching", &format!("{name}@{version}"));
        let download = tool_package(registry.download(name, wanted)?, name, version)?;
        for file in files::below(&download.folder)? {
            let original = download.folder.join(&file);
            let mode = if files::is_executable(&original) { 0o777 } else { 0o666 };
            files::write_with_mode(&into.join(&file), &files::read(&original)?, mode)?;
        }
        registry::isolate(into).map(|()| download.version.to_string())
    };
    cache.get(version, fetch, progress)
}
