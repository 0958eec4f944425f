use super::flags::{LaunchFlags, PackagePath};
use super::shell::{self, Stderr};
use crate::ops::dev::Reloader;
use crate::util::error::Result;
use clap::Args;
use mcp_tools_runtime::ServeOptions;
use std::path::PathBuf;
use std::time::Duration;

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
        let project = self.package.find_at(self.folder.as_deref().or(self.package.path.as_deref()))?;
        let (reloader, package) = Reloader::start(&project.root, self.launch.options(), &Stderr)?;
        shell::status("Watching", project.root.display());
        super::run::serve(package, &self.serve, |server, runtime| {
            let (server, runtime) = (server.clone(), runtime.clone());
            crate::util::spawn_with_deep_stack(move || reloader.keep_current(&server, &runtime, &Stderr, show_reload));
            Ok(())
        })
    }
}

fn show_reload(reload: Result<Duration>) {
    match reload {
        Ok(time) => shell::status("Reloaded", format_args!("in {:.2}s", time.as_secs_f32())),
        Err(error) => {
            shell::error(&error);
            shell::warn("the last good version is still being served");
        }
    }
}
