use super::flags::{LaunchFlags, PackagePath};
use super::serve_flags::ServeFlags;
use super::shell::{self, Stderr};
use crate::host::launch;
use crate::ops::install::Named;
use crate::ops::sync::{self, Runnable};
use crate::package::features::FeatureChoice;
use crate::package::project::Language;
use crate::registry::fetch::{self, FetchOptions, Found, Origin};
use crate::util::error::{Cannot, Error, Result};
use crate::util::git::{self, Selection};
use clap::Args;
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::{ServeOptions, Server, ToolChoice};
use std::collections::BTreeSet;

/// The package that `run` and `install` take.
#[derive(Args)]
pub(super) struct PackageSource {
    /// A folder, an installed npm package, a git URL, or NAME@VERSION; a bare name downloads nothing
    #[arg(value_name = "PACKAGE", conflicts_with_all = ["path", "member"])]
    spec: Option<String>,
    #[command(flatten)]
    package: PackagePath,
    /// As --tag, also with a git URL, where --tag names the git tag
    #[arg(long, value_name = "TAG", help_heading = "Choosing tools")]
    tool_tag: Vec<String>,
    #[command(flatten)]
    fetch: FetchFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Downloading")]
struct FetchFlags {
    /// A cargo registry's name, or an npm registry's URL
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    /// The git branch to use; --tag names a git tag
    #[arg(long, conflicts_with = "rev")]
    branch: Option<String>,
    /// The git commit to use
    #[arg(long)]
    rev: Option<String>,
    /// The folder to use, within the repository
    #[arg(long, value_name = "DIR")]
    subfolder: Option<String>,
    /// Fetch a git URL again, although it is cached
    #[arg(long)]
    refresh: bool,
}

impl PackageSource {
    pub fn named(&self) -> Named {
        let subfolder = self.fetch.subfolder.clone();
        Named { spec: self.spec.clone(), registry: self.fetch.registry.clone(), subfolder }
    }

    /// With a git URL, `--tag` names the git tag, and not the tools'.
    pub fn is_git(&self) -> bool {
        self.spec.as_deref().is_some_and(git::is_url)
    }

    /// Leaves only the tools' tags in `choice`.
    pub fn find(self, choice: &mut ToolChoice) -> Result<Found> {
        let git_tags = if self.is_git() { std::mem::take(&mut choice.tags) } else { Vec::new() };
        choice.tags.extend(self.tool_tag);
        let FetchFlags { registry, branch, rev, subfolder, refresh } = self.fetch;
        if git_tags.len() + branch.iter().chain(&rev).count() > 1 {
            return Err(Error::usage("--tag cannot be used with another --tag, --branch or --rev")
                .help("with a git URL it names the git tag; choose tools with --tool-tag"));
        }
        let selection = Selection { branch, tag: git_tags.into_iter().next(), rev, subfolder };
        let options = FetchOptions { registry, selection, refresh };
        match &self.spec {
            Some(spec) => {
                let found = fetch::find(spec, &options, &Stderr)?;
                FeatureChoice::current().check(|| match &found {
                    Found::Source(project, _) => Language::Rust.read_package_file(&project.root).into_iter().collect(),
                    Found::Launcher { .. } => Vec::new(),
                })?;
                Ok(found)
            }
            None => Ok(Found::Source(self.package.find()?.into(), Origin::Local)),
        }
    }
}

#[derive(Args)]
pub struct Run {
    /// Start at the top of the current git repository, so that a relative path means the same anywhere in it
    #[arg(long)]
    from_git_root: bool,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    source: PackageSource,
    #[command(flatten)]
    serve: ServeFlags,
}

impl Run {
    pub fn execute(mut self) -> Result {
        if self.from_git_root
            && let Some(top) = git::top_level(".".as_ref())
        {
            std::env::set_current_dir(&top).cannot(format_args!("open {}", top.display()))?;
        }
        let options = self.launch.options();
        self.serve.typed.extend(self.source.tool_tag.iter().map(|tag| format!("--tag={tag}").into()));
        let (project, origin) = match self.source.find(&mut self.serve.options.settings.choice)? {
            Found::Source(project, origin) => (*project, origin),
            Found::Launcher { script, .. } => {
                mcp_tools_runtime::stderr::flush();
                return launch::hand_over(&script, &self.serve.typed, &options);
            }
        };
        let runnable = if origin == Origin::Local {
            sync::runnable(project, &options, &Stderr)?
        } else {
            Runnable::as_it_is(project, &Stderr)?
        };
        let package = &runnable.package;
        let prepared = match origin {
            Origin::Local => runnable.prepare(&options, &Stderr),
            Origin::Npm => launch::prepare(package, &options, &Stderr),
            Origin::Downloaded => launch::prepare_downloaded(package, options, &Stderr),
        };
        serve(prepared?, &self.serve.options, |_, _| Ok(()))
    }
}

/// Serves until the client or a signal ends it. `started` runs first, with the server and its runtime.
pub(super) fn serve(
    package: mcp_tools_runtime::Package,
    options: &ServeOptions,
    started: impl FnOnce(&Server, &tokio::runtime::Handle) -> Result,
) -> Result {
    note_hidden(&package.manifest, options);
    let server = Server::configured(package, options.settings.clone()).map_err(Error::usage)?;
    let runtime = Server::runtime().cannot("start the runtime")?;
    started(&server, runtime.handle())?;
    server.run(runtime, options).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidInput => Error::usage(error),
        _ => Error::environment(error),
    })
}

fn note_hidden(manifest: &Manifest, options: &ServeOptions) {
    let needed: BTreeSet<_> = manifest.entries().flat_map(|entry| &entry.permissions).map(String::as_str).collect();
    if !needed.is_empty()
        && options.settings.grant.is_empty()
        && options.http.tokens_file.is_none()
        && options.http.oauth_issuer.is_none()
    {
        shell::note(format_args!(
            "what needs a permission is hidden and refused without `--grant {}`",
            Vec::from_iter(needed).join(",")
        ));
    }
}
