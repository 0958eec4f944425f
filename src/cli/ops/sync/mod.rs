//! `sync`: keeps the derived keys of a manifest in step with the code and with imported documents. Commands that build
//! or serve do this first.

pub mod documents;

use crate::derive::{self, Described, Origin, Update};
use crate::host::describe_scripts::describe_scripts;
use crate::host::launch::{self, LaunchOptions, Worker};
use crate::host::{self, describe};
use crate::lint::check::{self, Checked};
use crate::package::project::{MANIFEST, Project};
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::progress::Progress;
use mcp_tools_runtime::Package;
use mcp_tools_runtime::manifest::Tool;

pub struct Synced {
    /// With the manifest as it now is.
    pub project: Project,
    pub has_changed: bool,
    /// The worker that described the functions, which can serve them too: its code holds no derived key.
    worker: Option<Worker>,
}

/// A package that is in step with its code, and that can run.
pub struct Runnable {
    pub package: Checked,
    worker: Option<Worker>,
}

pub fn has_derived_tools(project: &Project) -> bool {
    has_derived_functions(project) || documents::paths(project).next().is_some()
}

fn has_derived_functions(project: &Project) -> bool {
    let mut tools = project.document.value["tools"].as_array().into_iter().flatten();
    tools.any(|tool| tool.get("http").is_none() && tool.get("derived").is_some_and(|derived| derived != false))
}

/// Writes the derived keys that are out of date. A package without any costs nothing.
pub fn sync(mut project: Project, options: &LaunchOptions, progress: &dyn Progress) -> Result<Synced> {
    let has_changed = documents::refresh(&mut project, progress);
    sync_functions(project, has_changed, options, progress)
}

/// As [`sync`], but every document is imported again, and one that is missing or broken is an error.
pub fn sync_strictly(mut project: Project, options: &LaunchOptions, progress: &dyn Progress) -> Result<Synced> {
    let has_changed = documents::sync(&mut project, progress)?;
    sync_functions(project, has_changed, options, progress)
}

/// `has_changed` says whether this sync has already written the manifest.
fn sync_functions(
    mut project: Project,
    has_changed: bool,
    options: &LaunchOptions,
    progress: &dyn Progress,
) -> Result<Synced> {
    while has_derived_functions(&project) {
        let package = check::before_sync(project, progress)?;
        host::refresh_types(&package, progress)?;
        let (Update { document, stale }, worker) = describe(&package, options, progress)?;
        let root = package.root.clone();
        if stale.is_empty() {
            return Ok(Synced { project: Project::new(root, document), has_changed, worker });
        }
        // An editor takes no lock, so the manifest may have been saved during the build. Then this starts again.
        let (current, _lock) = Project::new(root.clone(), package.document.clone()).locked()?;
        if current.document.text == package.document.text {
            files::write(&document.path, document.contents())?;
            stale.iter().for_each(|tool| progress.status("Synced", &in_words(tool)));
            return Ok(Synced { project: Project::new(root, document), has_changed: true, worker });
        }
        project = current;
    }
    Ok(Synced { project, has_changed, worker: None })
}

/// Fails if a derived key is out of date, and writes nothing.
pub fn require_current(project: &Project, options: &LaunchOptions, progress: &dyn Progress) -> Result {
    if !has_derived_tools(project) {
        return Ok(());
    }
    refuse_stale("the API's document", &documents::summed_up(&documents::compare(project, progress)?.changes))?;
    let package = check::before_sync(Project::new(project.root.clone(), project.document.clone()), progress)?;
    let stale: Vec<_> = describe(&package, options, progress)?.0.stale.iter().map(in_words).collect();
    refuse_stale("the code", &stale)
}

fn refuse_stale(source: &str, stale: &[String]) -> Result {
    if stale.is_empty() {
        return Ok(());
    }
    Err(Error::package(format!("{MANIFEST} is behind {source}:\n  {}", stale.join("\n  ")))
        .help("run `cargo mcp sync`, and commit the file"))
}

/// What the derived tools are written from, for messages.
pub fn origin(project: &Project) -> &'static str {
    match (has_derived_functions(project), documents::paths(project).next()) {
        (_, None) => "the code",
        (false, Some(_)) => "the API's document",
        (true, Some(_)) => "the code and the API's document",
    }
}

/// Syncs a package that its author is working on, and checks that it can run.
pub fn runnable(project: Project, options: &LaunchOptions, progress: &dyn Progress) -> Result<Runnable> {
    sync(project, options, progress)?.runnable(progress)
}

/// Asks the code, and gives the manifest as it should be. For Rust, also gives the worker that was built to ask.
pub(super) fn describe(
    package: &Checked,
    options: &LaunchOptions,
    progress: &dyn Progress,
) -> Result<(Update, Option<Worker>)> {
    let tools = describe::derived_tools(package);
    let (described, origin, worker): (Vec<Described>, _, _) = if tools.is_empty() {
        (Vec::new(), Origin::Serde, None)
    } else if package.is_rust() {
        let worker = launch::build_worker(package, &options.build, progress)?;
        (describe::ask(package, &worker.program)?, Origin::Serde, Some(worker))
    } else {
        (
            describe_scripts(package, &tools, &launch::find_node(options)?, options.exchange.as_deref())?,
            Origin::StandardSchema,
            None,
        )
    };
    let mut described = described.into_iter();
    let next = |tool: &Tool| {
        described.next().ok_or_else(|| Error::package(format!("the code did not describe `{}`", tool.common.name)))
    };
    Ok((derive::update(&package.document, &package.manifest, origin, next)?, worker))
}

fn in_words((tool, keys): &(String, Vec<&str>)) -> String {
    format!("`{tool}`: {}", keys.join(", "))
}

impl Synced {
    pub fn runnable(self, progress: &dyn Progress) -> Result<Runnable> {
        Ok(Runnable { package: check::runnable(self.project, progress)?, worker: self.worker })
    }
}

impl Runnable {
    /// For a package that is never synced, such as a download.
    pub fn as_it_is(project: Project, progress: &dyn Progress) -> Result<Self> {
        Ok(Self { package: check::published(project, progress)?, worker: None })
    }

    pub fn prepare(&self, options: &LaunchOptions, progress: &dyn Progress) -> Result<Package> {
        launch::prepare_local(&self.package, self.worker.clone(), options, progress)
    }
}
