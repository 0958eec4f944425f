use super::flags::PackagePath;
use super::shell::{self, Stderr};
use crate::host::{self, BuildOptions, Flavor};
use crate::ops::sync;
use crate::util::error::Result;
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
        let package = sync::runnable(self.package.find()?, &Default::default(), &Stderr)?.package;
        host::refresh_types(&package, &Stderr)?;
        let options = BuildOptions { release: self.release, target: self.target, target_dir: None };
        shell::data(host::build(&package, Flavor::Executable, &options, &Stderr)?.program.display())
    }
}
