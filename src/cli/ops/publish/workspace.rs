//! Publishes several members of a workspace: all pass their checks before any is uploaded.

use super::archive::Sibling;
use super::checklist::Checklist;
use super::gate::{Candidate, Gated, IfPublished, Release};
use super::library;
use super::options::PublishOptions;
use super::siblings::{self, Dependency};
use crate::ops::shipping::metadata::Metadata;
use crate::package::members::Member;
use crate::package::project::{MANIFEST, Project};
use crate::registry::Registry;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use std::collections::HashMap;
use std::path::PathBuf;

pub enum Outcome {
    Published(Release),
    /// It passed every check, but this is a dry run, or another member failed.
    Ready(Release),
    /// Says why.
    Skipped(String),
}

/// One entry for each chosen member, and for each library that goes along with them.
pub type Report = Vec<(Member, Result<Outcome>)>;

pub fn publish(members: &[Member], options: &PublishOptions, progress: &dyn Progress) -> Result<Report> {
    check_registries(members, options)?;
    let list = Checklist { progress, uploaded: None };
    let mut run =
        Run { options, list, waiting: HashMap::new(), states: HashMap::new(), gated: Vec::new(), report: Vec::new() };
    for member in members {
        run.inspect(member);
    }
    for member in members {
        if run.waiting.contains_key(&member.root) {
            run.visit(member);
        }
    }
    Ok(run.upload())
}

fn check_registries(members: &[Member], options: &PublishOptions) -> Result {
    let (mut has_crates, mut uses_npm) = (false, options.npx);
    for member in members {
        // It could be of either language, and its own error stops every upload.
        let Ok(project) = member.project() else { return Ok(()) };
        if why_never_uploaded(&project).is_none() {
            has_crates |= project.is_rust();
            uses_npm |= !project.is_rust();
        }
    }
    options.registries.check_used(has_crates, uses_npm)
}

fn why_never_uploaded(project: &Project) -> Option<&'static str> {
    if project.language().is_none_or(|language| !project.root.join(language.package_file()).exists()) {
        return Some("it has neither a Cargo.toml nor a package.json");
    }
    is_private(project).then_some("it is marked as not to be published")
}

/// What a member is to those that depend on it.
#[derive(Clone)]
enum State {
    /// They get it from the registry.
    Published,
    /// They get it from the registry if that has a version which fits. Says why this run publishes none.
    Withheld(&'static str),
    /// It has passed its checks. They need these archives: those of its own unpublished siblings, and its own.
    Gated(Vec<Sibling>),
    Failed,
}

const PRIVATE: State = State::Withheld("is marked as not to be published");
const ELSEWHERE: State = State::Withheld("is looked for in another one; see the dependency's `registry` key");

struct Run<'a> {
    options: &'a PublishOptions,
    list: Checklist<'a>,
    /// The chosen members that have something to upload, and are not packed yet.
    waiting: HashMap<PathBuf, Candidate>,
    states: HashMap<PathBuf, State>,
    /// Each comes after those that it depends on.
    gated: Vec<(Member, Gated)>,
    report: Report,
}

impl Run<'_> {
    fn announce(&self, verb: &str, member: &Member) {
        self.list.progress.status(verb, &format!("{} ({})", member.name, member.folder()));
    }

    fn settle(&mut self, member: &Member, state: State, outcome: Result<Outcome>) {
        self.states.insert(member.root.clone(), state);
        self.report.push((member.clone(), outcome));
    }

    fn inspect(&mut self, member: &Member) {
        let skipped = |why: &str| Ok(Outcome::Skipped(why.into()));
        let project = match member.project() {
            Ok(project) => project,
            Err(error) => return self.settle(member, State::Failed, Err(error)),
        };
        if let Some(why) = why_never_uploaded(&project) {
            return self.settle(member, PRIVATE, skipped(why));
        }
        self.announce("Checking", member);
        match Candidate::inspect(project, IfPublished::Skip, self.options, &self.list) {
            Ok(candidate) if candidate.is_released() => {
                let why = format!("v{} is already published", candidate.metadata.version);
                self.settle(member, State::Published, skipped(&why));
            }
            Ok(candidate) => {
                self.waiting.insert(member.root.clone(), candidate);
            }
            Err(error) => self.settle(member, State::Failed, Err(error)),
        }
    }

    /// Gates `member`, after the members that it depends on.
    fn visit(&mut self, member: &Member) -> State {
        if let Some(state) = self.states.get(&member.root) {
            return state.clone();
        }
        self.states.insert(member.root.clone(), State::Withheld("depends on it in turn"));
        let gated = match self.waiting.remove(&member.root) {
            Some(candidate) => self.gate_server(member, candidate),
            None if member.root.join(MANIFEST).exists() => Ok(State::Withheld("is not among the chosen members")),
            None => self.gate_library(member),
        };
        let state = gated.unwrap_or_else(|error| {
            self.report.push((member.clone(), Err(error)));
            State::Failed
        });
        self.states.insert(member.root.clone(), state.clone());
        state
    }

    fn gate_server(&mut self, member: &Member, candidate: Candidate) -> Result<State> {
        let (package, registry) = (&candidate.package, &candidate.destinations.own);
        let mut needs = Needs::default();
        if candidate.needs_published_dependencies() {
            needs = self.visit_dependencies(member, package, registry)?;
        } else if package.is_rust() {
            // Only the compiled server is published, so its siblings need only be packed with it.
            collect_crates(member, package, registry, &mut needs.siblings)?;
        }
        self.announce("Packing", member);
        let gated = candidate.gate(needs.siblings.clone(), self.options, &self.list);
        self.keep(member, gated, needs)
    }

    fn gate_library(&mut self, member: &Member) -> Result<State> {
        let project = siblings::plain_project(member);
        if is_private(&project) {
            return Ok(PRIVATE);
        }
        let (metadata, registry) = (Metadata::of(&project)?, self.options.registries.of(&project)?);
        if library::is_published(&metadata, &registry)? {
            return Ok(State::Published);
        }
        let needs = self.visit_dependencies(member, &project, &registry)?;
        self.announce("Packing", member);
        let gated = library::gate(&project, &metadata, registry, needs.siblings.clone(), self.options, &self.list);
        self.keep(member, gated, needs)
    }

    fn visit_dependencies(&mut self, member: &Member, project: &Project, registry: &Registry) -> Result<Needs> {
        let mut needs = Needs::default();
        for Dependency { member: dependency, shares_registry } in siblings::of(project, registry, &member.workspace)? {
            match if shares_registry { self.visit(&dependency) } else { ELSEWHERE } {
                State::Published => {}
                State::Withheld(why) => needs.withheld.push((dependency.name, why)),
                State::Gated(archives) => needs.siblings.extend(archives),
                State::Failed => {
                    return Err(Error::package(format!("it depends on `{}`, which failed", dependency.name)));
                }
            }
        }
        needs.siblings.sort();
        needs.siblings.dedup();
        Ok(needs)
    }

    fn keep(&mut self, member: &Member, gated: Result<Gated>, needs: Needs) -> Result<State> {
        let gated = gated.map_err(|error| needs.explain(error))?;
        let mut archives = needs.siblings;
        archives.extend(gated.is_new.then(|| gated.packer.as_sibling(&gated.archive)));
        self.gated.push((member.clone(), gated));
        Ok(State::Gated(archives))
    }

    /// Stops at the first failure, since what follows may depend on it.
    fn upload(mut self) -> Report {
        let mut may_upload = !self.options.dry_run && self.report.iter().all(|(_, outcome)| outcome.is_ok());
        for (member, gated) in std::mem::take(&mut self.gated) {
            let outcome = if may_upload {
                self.announce("Uploading", &member);
                gated.upload(&mut self.list).map(|()| Outcome::Published(gated.release()))
            } else {
                Ok(Outcome::Ready(gated.release()))
            };
            may_upload &= outcome.is_ok();
            self.report.push((member, outcome));
        }
        self.report
    }
}

/// The members that a package depends on, and that may not be in the registry.
#[derive(Default)]
struct Needs {
    siblings: Vec<Sibling>,
    /// Each name, and why it is not published along.
    withheld: Vec<(String, &'static str)>,
}

impl Needs {
    fn explain(&self, error: Error) -> Error {
        match self.withheld.iter().find(|(name, _)| error.help.is_none() && error.message.contains(name)) {
            Some((name, why)) => error.help(format!("it needs `{name}` from the registry, but that member {why}")),
            None => error,
        }
    }
}

fn is_private(project: &Project) -> bool {
    // A private npm package need not have the name and version that `Metadata` demands.
    project.package_file().is_some_and(|file| file["private"] == true)
        || Metadata::of(project).is_ok_and(|it| it.is_private)
}

/// Every member that the crate depends on, directly or not.
fn collect_crates(member: &Member, project: &Project, registry: &Registry, found: &mut Vec<Sibling>) -> Result {
    for Dependency { member: dependency, shares_registry } in siblings::of(project, registry, &member.workspace)? {
        if shares_registry && found.iter().all(|sibling| sibling.name != dependency.name) {
            let project = siblings::plain_project(&dependency);
            let Metadata { name, version, .. } = Metadata::of(&project)?;
            found.push(Sibling { name, version, tarball: None });
            collect_crates(&dependency, &project, registry, found)?;
        }
    }
    Ok(())
}
