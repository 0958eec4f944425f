use super::call::Protocol;
use super::flags::LaunchFlags;
use super::members::{self, Packages};
use super::shell::{self, Stderr};
use crate::client;
use crate::ops::sync;
use crate::ops::test::junit::Suite;
use crate::ops::test::{self, Plan};
use crate::package::members::{Chosen, Member};
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::files;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Test {
    /// Test only the tools whose names contain this
    filter: Option<String>,
    #[command(flatten)]
    packages: Packages,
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
        match self.packages.choose()? {
            Chosen::Package(project) => {
                let suite = self.run(*project)?;
                self.write_junit(std::slice::from_ref(&suite))?;
                conclude(&suite)
            }
            Chosen::Members(members) => self.test_members(members),
        }
    }

    fn test_members(&self, mut chosen: Vec<Member>) -> Result {
        if let Some(filter) = &self.filter {
            chosen.retain(|member| may_match(member, filter));
            if chosen.is_empty() {
                return Err(Error::usage(format!("no member has an entry whose name contains `{filter}`")));
            }
        }
        let mut suites = Vec::new();
        let outcome = members::each(&chosen, "Testing", |member| {
            let (suite, outcome) = match member.project().and_then(|project| self.run(project)) {
                Ok(suite) => {
                    let outcome = conclude(&suite);
                    (suite, outcome)
                }
                Err(error) => (Suite::not_run(&member.name, &error), Err(error)),
            };
            suites.push(suite);
            outcome
        });
        self.write_junit(&suites).and(outcome)
    }

    fn run(&self, project: Project) -> Result<Suite> {
        let runnable = sync::runnable(project, &self.launch.options(), &Stderr)?;
        let client = client::Options { revision: self.protocol.revision, ..client::Options::default() };
        let plan = Plan { filter: self.filter.clone(), generate: self.generate, seed: self.seed, client };
        let cases = test::run(runnable.prepare(&self.launch.options(), &Stderr)?, &plan, &Stderr)?;
        Ok(Suite { name: runnable.package.manifest.name.clone(), cases, error: None })
    }

    fn write_junit(&self, suites: &[Suite]) -> Result {
        self.junit.as_ref().map_or(Ok(()), |path| files::write(path, test::junit::report(suites)))
    }
}

fn conclude(suite: &Suite) -> Result {
    shell::status("Tested", test::conclude(&suite.cases)?);
    Ok(())
}

/// A member whose manifest cannot be read may have such an entry, and so is not passed over.
fn may_match(member: &Member, filter: &str) -> bool {
    let manifest = member.project().ok().and_then(|project| project.manifest());
    manifest.is_none_or(|manifest| manifest.entries().any(|entry| entry.name.contains(filter)))
}
