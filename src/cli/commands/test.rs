use super::call::Protocol;
use super::flags::{LaunchFlags, PackagePath};
use super::shell::{self, Stderr};
use crate::client;
use crate::ops::sync;
use crate::ops::test::{self, Plan};
use crate::util::error::Result;
use crate::util::files;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Test {
    /// Test only the tools whose names contain this
    filter: Option<String>,
    #[command(flatten)]
    package: PackagePath,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    protocol: Protocol,
    /// Also call each tool marked readOnlyHint this many times, with edge-case arguments
    #[arg(long, value_name = "N", default_value_t = 0)]
    generate: usize,
    /// The seed of the generated arguments
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub fn execute(self) -> Result {
        let runnable = sync::runnable(self.package.find()?, &self.launch.options(), &Stderr)?;
        let client = client::Options { revision: self.protocol.revision, ..client::Options::default() };
        let plan = Plan { filter: self.filter, generate: self.generate, seed: self.seed, client };
        let cases = test::run(runnable.prepare(&self.launch.options(), &Stderr)?, &plan, &Stderr)?;
        if let Some(path) = &self.junit {
            files::write(path, test::junit::report(&runnable.package.manifest.name, &cases))?;
        }
        shell::status("Tested", test::conclude(&cases)?);
        Ok(())
    }
}
