use super::PackagePath;
use crate::host::{self, BuildOptions, Flavor};
use crate::util::error::Result;
use crate::util::shell;
use clap::Args;

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    package: PackagePath,
    /// Build with optimizations
    #[arg(long)]
    release: bool,
    /// Build for another platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

impl Build {
    pub fn execute(self) -> Result {
        let package = self.package.find()?.runnable()?;
        host::refresh_types(&package)?;
        let options = BuildOptions { release: self.release, target: self.target, target_dir: None };
        shell::data(host::build(&package, Flavor::Executable, &options)?.program.display())
    }
}
