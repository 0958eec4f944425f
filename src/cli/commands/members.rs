//! Runs a command on several members of a workspace, with one exit code.

use super::shell;
use crate::package::members::{Choice, Chosen, Member};
use crate::package::project::Project;
use crate::util::error::{Error, Kind, Result};
use crate::util::{count, deep_stack};
use clap::Args;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The flags of a command that can work on a whole workspace.
#[derive(Args)]
pub struct Packages {
    /// The folder of the package or the workspace [default: the one that holds the current folder]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// Work on every member of the workspace that has a manifest, which is the default at its root
    #[arg(long)]
    workspace: bool,
    /// Work on this member of the workspace; may be a glob, and may be repeated
    #[arg(long = "package", short = 'p', value_name = "NAME")]
    member: Vec<String>,
    /// Leave this member out; may be a glob, and may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
}

impl Packages {
    pub fn choose(&self) -> Result<Chosen> {
        self.choose_at(self.path.as_deref())
    }

    pub fn choose_at(&self, path: Option<&Path>) -> Result<Chosen> {
        self.choice(path).resolve()
    }

    pub fn choose_one(&self) -> Result<Project> {
        self.choice(self.path.as_deref()).resolve_one()
    }

    /// Whether `-p` narrows the workspace to certain members.
    pub fn names_members(&self) -> bool {
        !self.workspace && !self.member.is_empty()
    }

    fn choice<'a>(&'a self, path: Option<&'a Path>) -> Choice<'a> {
        Choice { path, whole_workspace: self.workspace, packages: &self.member, excluded: &self.exclude }
    }

    /// Does `work` on the one package, or else on each chosen member under a heading such as "Testing NAME".
    pub fn each(&self, verb: &str, mut work: impl FnMut(Project) -> Result) -> Result {
        match self.choose()? {
            Chosen::Package(project) => work(*project),
            Chosen::Members(members) => each(&members, verb, |member| work(member.project()?)),
        }
    }
}

/// Does `work` on every member in turn, whatever became of those before it.
pub fn each(members: &[Member], verb: &str, mut work: impl FnMut(&Member) -> Result) -> Result {
    let mut tally = Tally::default();
    for member in members {
        shell::status(verb, format_args!("{} ({})", member.name, member.folder()));
        tally.record(member, work(member));
    }
    tally.conclude()
}

/// What `work` gives for each member, in order. It runs on every core, so it must not print.
pub fn in_parallel<T: Send>(members: &[Member], work: impl Fn(&Member) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(members.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(members.len());
    let mut results = std::thread::scope(|scope| {
        let spawn = |_| deep_stack().spawn_scoped(scope, take_turns).expect("a thread can be started");
        let others: Vec<_> = (1..threads).map(spawn).collect();
        let mut results = take_turns();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// How each member has fared.
#[derive(Default)]
pub struct Tally {
    members: usize,
    failures: Vec<(String, Kind)>,
}

impl Tally {
    /// Prints a failure at once, under the member's name.
    pub fn record<T>(&mut self, member: &Member, outcome: Result<T>) -> Option<T> {
        self.record_named(&member.name, outcome)
    }

    pub fn record_named<T>(&mut self, name: &str, outcome: Result<T>) -> Option<T> {
        self.members += 1;
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.failures.push((name.into(), error.kind));
                shell::error(&Error { message: format!("{name}: {}", error.message), ..error });
                None
            }
        }
    }

    /// Fails if any member has, with the highest of their exit codes.
    pub fn conclude(self) -> Result {
        let members = count(self.members, "package");
        let Some(kind) = self.failures.iter().map(|&(_, kind)| kind).max_by_key(|&kind| kind as u8) else {
            shell::status("Finished", members);
            return Ok(());
        };
        let names: Vec<_> = self.failures.into_iter().map(|(name, _)| name).collect();
        Err(Error { kind, ..Error::package(format!("{} of {members} failed: {}", names.len(), names.join(", "))) })
    }
}
