//! `dev`: watches a package, and swaps it under a running server.

use super::sync;
use crate::codegen;
use crate::host::describe_scripts::Exchange;
use crate::host::launch::LaunchOptions;
use crate::package::cargo::CargoPackage;
use crate::package::project::{Language, MANIFEST, Project};
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use crate::util::progress::Progress;
use mcp_tools_runtime::manifest::Source;
use mcp_tools_runtime::{Functions, Hold, Package, Server};
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecursiveMode, Watcher};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// How long to wait for more events. An editor's save is several, and the file may be missing between two of them.
const SETTLE: Duration = Duration::from_millis(8);
/// How long calls wait for a new version to load before the last good one answers them.
const LOADING_PATIENCE: Duration = Duration::from_secs(5);
/// How often a reload that is loading looks for a newer edit.
const EDIT_CHECK: Duration = Duration::from_millis(25);

pub struct Reloader {
    root: PathBuf,
    options: LaunchOptions,
    exchange: Arc<Exchange>,
    watcher: notify::RecommendedWatcher,
    events: Receiver<Event>,
    watched: HashSet<PathBuf>,
    /// The package, and the packages that it depends on by path.
    source_roots: Vec<PathBuf>,
    /// The generated types. We write that file ourselves, so a change to it must not start a reload.
    generated: Option<PathBuf>,
    /// The manifest's text, if the last reload wrote it. That write must not start another.
    synced_manifest: Option<String>,
    /// The URI of each file that is served as a resource.
    resource_files: BTreeMap<PathBuf, String>,
    /// Files that the manifest names before they exist. Creating one starts a reload.
    missing_files: Vec<PathBuf>,
    /// The files of the OpenAPI documents that tools are imported from.
    documents: Vec<PathBuf>,
    language: Option<Language>,
}

impl Reloader {
    /// Starts watching, and then prepares the first version, so that no edit falls between the two.
    pub fn start(root: &Path, options: LaunchOptions, progress: &dyn Progress) -> Result<(Self, Package)> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if let Ok(event) = event
                && !matches!(event.kind, EventKind::Access(_))
            {
                let _ = sender.send(event);
            }
        });
        let exchange = Arc::new(Exchange::new()?);
        let mut reloader = Self {
            root: root.into(),
            options: LaunchOptions { exchange: Some(exchange.clone()), ..options },
            exchange,
            watcher: watcher.cannot("watch files")?,
            events,
            watched: HashSet::new(),
            source_roots: vec![root.into()],
            generated: None,
            synced_manifest: None,
            resource_files: BTreeMap::new(),
            missing_files: Vec::new(),
            documents: Vec::new(),
            language: None,
        };
        reloader.watch(root)?;
        let package = reloader.prepare(true, progress)?;
        Ok((reloader, package))
    }

    /// Watches each folder alone, since a recursive watch would take in all of `target` and `node_modules`.
    fn watch(&mut self, top: &Path) -> Result<Vec<PathBuf>> {
        let is_source = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_output = name.starts_with('.')
                || name == "target"
                || name == "node_modules"
                || entry.path().join("CACHEDIR.TAG").exists();
            !entry.file_type().is_dir() || self.source_roots.iter().any(|root| root == entry.path()) || !is_output
        };
        let mut paths = Vec::new();
        // A folder is watched before the walk reads it, or a file that is created in between would be missed.
        for entry in walkdir::WalkDir::new(top).into_iter().filter_entry(is_source).flatten() {
            if entry.file_type().is_dir() {
                self.watcher
                    .watch(entry.path(), RecursiveMode::NonRecursive)
                    .cannot(format_args!("watch {}", entry.path().display()))?;
                self.watched.insert(entry.path().into());
            }
            paths.push(entry.into_path());
        }
        Ok(paths)
    }

    fn prepare(&mut self, dependencies_changed: bool, progress: &dyn Progress) -> Result<Package> {
        let project = Project::at(&self.root)?;
        let resources = project.document.value["resources"].as_array().into_iter().flatten();
        let named = resources.filter_map(|it| Some(self.root.join(files::normalized(it["file"].as_str()?)?)));
        self.missing_files = named.filter(|file| !file.exists()).collect();
        if project.document.syntax_error.is_none() {
            (self.language, self.generated) = (project.language(), codegen::path(&project));
        }
        self.synced_manifest = None;
        // Before `sync` builds, so that an edit to a dependency during that build is seen.
        if dependencies_changed && project.is_rust() && self.root.join("Cargo.toml").exists() {
            let mut unvisited = vec![self.root.clone()];
            let mut visited = HashSet::new();
            while let Some(root) = unvisited.pop() {
                if visited.insert(root.clone()) {
                    let dependencies = CargoPackage::of(&root)?.package.dependencies;
                    unvisited.extend(dependencies.into_iter().filter_map(|it| Some(it.path?.into())));
                    self.source_roots.push(root.clone());
                    self.watch(&root)?;
                }
            }
        }
        if !sync::has_derived_tools(&project) {
            self.exchange.forget_answer();
        }
        let synced = sync::sync(project, &self.options, progress)?;
        self.synced_manifest = synced.has_changed.then(|| synced.project.document.contents());
        self.documents = sync::documents::known_files(&synced.project);
        let runnable = synced.runnable(progress)?;
        let package = &runnable.package;
        let served = package.manifest.resources.iter().filter_map(|resource| {
            let Source::File(file) = resource.source()? else { return None };
            Some((self.root.join(files::normalized(file)?), resource.uri.clone()?))
        });
        self.resource_files = served.collect();
        let mut prepared = runnable.prepare(&self.options, progress)?;
        if let Functions::Worker(command) = &mut prepared.functions
            && !package.is_rust()
        {
            command.keep_sources(self.read_sources());
        }
        Ok(prepared)
    }

    /// The code as it is now, by the real paths under which Node loads it.
    fn read_sources(&self) -> Vec<(PathBuf, String)> {
        let folders = self.watched.iter().filter_map(|folder| folder.read_dir().ok());
        let paths = folders.flatten().flatten().map(|entry| entry.path()).filter(|path| self.is_source(path));
        paths.filter_map(|path| Some((dunce::canonicalize(&path).ok()?, std::fs::read_to_string(path).ok()?))).collect()
    }

    /// Data files are left out, or a tool that writes into its package would restart itself.
    fn is_source(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_code = self.language.is_some() && Language::of_file(&name) == self.language && !name.starts_with('.');
        let is_manifest = name == MANIFEST || self.language.is_some_and(|language| name == language.package_file());
        let is_tsconfig = name.starts_with("tsconfig") && name.ends_with(".json");
        (is_code || is_manifest || is_tsconfig || self.missing_files.iter().any(|file| file == path))
            && Some(path) != self.generated.as_deref()
    }

    fn is_as_synced(&self, path: &Path) -> bool {
        let has_text = |text: &String| std::fs::read_to_string(path).is_ok_and(|found| found == *text);
        path == self.root.join(MANIFEST) && self.synced_manifest.as_ref().is_some_and(has_text)
    }

    /// The sources that `event` changed. New folders are watched, and changed resources announced.
    fn changed_sources(&mut self, event: Event, server: &Server) -> Vec<PathBuf> {
        let mut sources = Vec::new();
        let is_replaced = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in event.paths {
            if let Some(uri) = self.resource_files.get(&path) {
                server.resource_changed(uri);
            }
            // A watch ends with its folder, even if another of that name is there by now, as after a checkout.
            if is_replaced || !path.exists() {
                self.watched.remove(&path);
            }
            let is_new_folder = path.is_dir() && !self.watched.contains(&path);
            let touched = if is_new_folder { self.watch(&path).unwrap_or_default() } else { vec![path] };
            let starts_reload = |path: &PathBuf| self.is_source(path) || self.documents.contains(path);
            sources.extend(touched.into_iter().filter(|path| starts_reload(path) && !self.is_as_synced(path)));
        }
        sources
    }

    fn changed_meanwhile(&mut self, server: &Server) -> Vec<PathBuf> {
        let events: Vec<_> = self.events.try_iter().collect();
        events.into_iter().flat_map(|event| self.changed_sources(event, server)).collect()
    }

    /// Serves `package` once it has loaded. If sources change first, gives it up and returns those.
    async fn load(&mut self, package: Package, server: &Server, hold: &mut Option<Hold>) -> Result<Vec<PathBuf>> {
        let (start, mut replacing) = (Instant::now(), std::pin::pin!(server.replace(package)));
        loop {
            if let Ok(replaced) = tokio::time::timeout(EDIT_CHECK, &mut replacing).await {
                return replaced.map(|()| Vec::new()).map_err(Error::package);
            }
            let newer = self.changed_meanwhile(server);
            if !newer.is_empty() {
                return Ok(newer);
            }
            if start.elapsed() > LOADING_PATIENCE && hold.take().is_some() {
                server.report_stale("The new version is still loading, so the last good one is being served.");
            }
        }
    }

    /// Prepares a version and loads it. If its Node worker finds that a schema has changed, does both once more.
    fn reload(
        &mut self,
        dependencies_changed: bool,
        progress: &dyn Progress,
        mut load: impl FnMut(&mut Self, Package) -> Result<Vec<PathBuf>>,
    ) -> Result<Vec<PathBuf>> {
        let loaded = self.prepare(dependencies_changed, progress).and_then(|mut package| {
            if let (Functions::Worker(command), Some(expected)) = (&mut package.functions, self.exchange.expectation())
            {
                command.expect_descriptions(expected);
            }
            let assumed = self.exchange.answer();
            match load(self, package) {
                Err(_) if self.exchange.answer() != assumed => {
                    self.prepare(false, progress).and_then(|package| load(self, package))
                }
                loaded => loaded,
            }
        });
        if loaded.is_err() {
            // A version that cannot be prepared starts no worker, so nothing would ever correct the answer.
            self.exchange.forget_answer();
        }
        loaded
    }

    /// Reloads after every change, for as long as the process lives. `report` gets each reload's time or error.
    pub fn keep_current(
        mut self,
        server: &Server,
        runtime: &tokio::runtime::Handle,
        progress: &dyn Progress,
        report: impl Fn(Result<Duration>),
    ) {
        while let Ok(event) = self.events.recv() {
            let mut changed = self.changed_sources(event, server);
            let mut hold = None;
            while !changed.is_empty() {
                // Taken before the edit has settled, so that a call made right after saving gets the new code.
                hold.get_or_insert_with(|| server.hold());
                let start = Instant::now();
                let mut settled = start + SETTLE;
                while let Ok(event) = self.events.recv_timeout(settled.saturating_duration_since(Instant::now())) {
                    let more = self.changed_sources(event, server);
                    settled = if more.is_empty() { settled } else { Instant::now() + SETTLE };
                    changed.extend(more);
                }
                let dependencies_changed = changed.iter().any(|path| path.ends_with("Cargo.toml"));
                let loaded = self.reload(dependencies_changed, progress, |reloader, package| {
                    runtime.block_on(reloader.load(package, server, &mut hold))
                });
                let reloaded = match loaded {
                    Ok(newer) if !newer.is_empty() => {
                        changed = newer;
                        continue;
                    }
                    reloaded => reloaded,
                };
                if let Err(error) = &reloaded {
                    let plain = anstream::adapter::strip_str(&error.to_string()).to_string();
                    server.report_stale(&format!(
                        "The reload failed, so the last good version is still being served: {plain}"
                    ));
                }
                report(reloaded.map(|_| start.elapsed()));
                changed = self.changed_meanwhile(server);
            }
        }
    }
}
