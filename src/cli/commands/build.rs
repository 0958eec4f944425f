use super::members::{self, Packages};
use super::shell::{self, Stderr};
use crate::host::{self, BuildOptions, Flavor};
use crate::ops::sync;
use crate::package::members::{Chosen, Member};
use crate::package::project::Project;
use crate::util::error::Result;
use clap::Args;

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    packages: Packages,
    /// Build with optimizations
    #[arg(long)]
    release: bool,
    /// Build for another platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

impl Build {
    pub fn execute(self) -> Result {
        let chosen = match self.packages.choose()? {
            Chosen::Package(project) => return self.build(*project),
            Chosen::Members(chosen) => chosen,
        };
        let needs_no_build = |member: &Member| member.project().is_ok_and(|project| !project.is_rust());
        let (skipped, built): (Vec<_>, Vec<_>) = chosen.into_iter().partition(needs_no_build);
        // With no Rust member at all, each of the others says why it cannot be built.
        if built.is_empty() {
            return members::each(&skipped, "Building", |member| self.build(member.project()?));
        }
        for member in skipped {
            shell::status("Skipping", format_args!("{}, which is no Rust package and needs no build", member.name));
        }
        members::each(&built, "Building", |member| self.build(member.project()?))
    }

    fn build(&self, project: Project) -> Result {
        let package = sync::runnable(project, &Default::default(), &Stderr)?.package;
        host::refresh_types(&package, &Stderr)?;
        let options = BuildOptions { release: self.release, target: self.target.clone(), target_dir: None };
        shell::data(host::build(&package, Flavor::Executable, &options, &Stderr)?.program.display())
    }
}
