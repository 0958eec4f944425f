use super::{LaunchFlags, PackagePath};
use crate::error::Result;
use crate::reload::Reloader;
use clap::Args;
use mcp_tools_runtime::ServeOptions;

#[derive(Args)]
pub struct Dev {
    #[command(flatten)]
    package: PackagePath,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    serve: ServeOptions,
}

impl Dev {
    pub fn execute(self) -> Result {
        let project = self.package.find()?;
        project.load_dotenv()?;
        let (reloader, package) = Reloader::start(&project.root, self.launch.options())?;
        super::run::serve(package, &self.serve, |server, runtime| {
            let (server, runtime) = (server.clone(), runtime.clone());
            std::thread::spawn(move || reloader.keep_current(&server, &runtime));
            Ok(())
        })
    }
}
