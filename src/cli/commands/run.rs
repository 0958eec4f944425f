use super::flags::{LaunchFlags, PackagePath, SelectionFlags};
use super::shell::{self, Stderr};
use crate::host::launch;
use crate::ops::install::Named;
use crate::ops::sync::{self, Runnable};
use crate::package::project::Project;
use crate::registry::fetch::{self, FetchOptions, Origin};
use crate::util::error::{Cannot, Error, Result};
use crate::util::git::{self, Selection};
use clap::Args;
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::{ServeOptions, Server};
use std::collections::BTreeSet;

/// The package that `run` and `install` take.
#[derive(Args)]
pub(super) struct PackageSource {
    /// A folder, an installed npm package, a git URL, or NAME@VERSION; a bare name downloads nothing
    #[arg(value_name = "PACKAGE", conflicts_with = "path")]
    spec: Option<String>,
    #[command(flatten)]
    package: PackagePath,
    #[command(flatten)]
    fetch: FetchFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Downloading")]
struct FetchFlags {
    /// A cargo registry's name, or an npm registry's URL
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
    #[command(flatten)]
    selection: SelectionFlags,
    /// Fetch a git URL again, although it is cached
    #[arg(long)]
    refresh: bool,
}

impl PackageSource {
    pub fn named(&self) -> Named {
        let subfolder = Selection::from(self.fetch.selection.clone()).subfolder;
        Named { spec: self.spec.clone(), registry: self.fetch.registry.clone(), subfolder }
    }

    pub fn find(self) -> Result<(Project, Origin)> {
        let FetchFlags { registry, selection, refresh } = self.fetch;
        let options = FetchOptions { registry, selection: selection.into(), refresh };
        match &self.spec {
            Some(spec) => fetch::find(spec, &options, &Stderr),
            None => Ok((self.package.find()?, Origin::Local)),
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
    serve: ServeOptions,
}

impl Run {
    pub fn execute(self) -> Result {
        if self.from_git_root
            && let Some(top) = git::top_level(".".as_ref())
        {
            std::env::set_current_dir(&top).cannot(format_args!("open {}", top.display()))?;
        }
        let ((project, origin), options) = (self.source.find()?, self.launch.options());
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
        serve(prepared?, &self.serve, |_, _| Ok(()))
    }
}

/// Serves until the client or a signal ends it. `started` runs first, with the server and its runtime.
pub(super) fn serve(
    package: mcp_tools_runtime::Package,
    options: &ServeOptions,
    started: impl FnOnce(&Server, &tokio::runtime::Handle) -> Result,
) -> Result {
    note_hidden(&package.manifest, options);
    let (server, runtime) =
        (Server::for_package(package, options.settings.clone()), Server::runtime().cannot("start the runtime")?);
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
