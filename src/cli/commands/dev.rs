use super::flags::{LaunchFlags, PackagePath};
use crate::ops::dev::Reloader;
use crate::package::project::Project;
use crate::util::error::Result;
use clap::Args;
use mcp_tools_runtime::ServeOptions;
use std::path::PathBuf;

#[derive(Args)]
pub struct Dev {
    /// The package's folder, as with --path
    #[arg(value_name = "PACKAGE", conflicts_with = "path")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    package: PackagePath,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    serve: ServeOptions,
}

impl Dev {
    pub fn execute(self) -> Result {
        let project = Project::find(self.folder.or(self.package.path).as_deref())?;
        let (reloader, package) = Reloader::start(&project.root, self.launch.options())?;
        super::run::serve(package, &self.serve, |server, runtime| {
            let (server, runtime) = (server.clone(), runtime.clone());
            crate::util::spawn_with_deep_stack(move || reloader.keep_current(&server, &runtime));
            Ok(())
        })
    }
}
