//! `diff`: finds the two versions of a package to compare, and judges the changes between them.

use crate::diff::history::History;
use crate::diff::sources::{self, Loaded};
use crate::diff::{self, Bump, Change, Contract, Kind, baseline, removed};
use crate::package::members::{self, Member};
use crate::package::project::{MANIFEST, Project};
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::{count, files, git};
use semver::Version;
use std::cell::LazyCell;
use std::path::Path;

pub struct Request {
    /// The last release if it is not given.
    pub old: Option<String>,
    /// The package as it is now if it is not given.
    pub new: Option<String>,
    pub check_version: bool,
    pub registry: Option<String>,
}

pub struct Comparison {
    /// What the old version is called, or `None` if there is none.
    pub baseline: Option<String>,
    pub changes: Vec<Change>,
    pub bump: Bump,
    /// The least version that may follow the old one.
    pub next: Option<Version>,
    /// Whether a breaking change passes, since the version was to be checked and is raised enough.
    is_announced: bool,
    /// Whether the version was to be checked, and the package states none.
    lacks_version: bool,
}

impl Comparison {
    fn of_nothing() -> Self {
        Self {
            baseline: None,
            changes: Vec::new(),
            bump: Bump::None,
            next: None,
            is_announced: false,
            lacks_version: false,
        }
    }

    pub fn breaking(&self) -> usize {
        self.changes.iter().filter(|change| change.kind == Kind::Breaking).count()
    }

    /// The summary, which is an error if the comparison fails.
    pub fn conclude(&self) -> Result<String> {
        let Some(baseline) = &self.baseline else {
            return Ok("the package has no earlier release, so nothing can have broken".into());
        };
        let (changes, breaking) = (count(self.changes.len(), "change"), self.breaking());
        let mut summary = format!("{changes} since {baseline}, {breaking} breaking");
        if self.bump != Bump::None {
            summary += &format!("; that demands a {} version bump", self.bump.name());
            summary.extend(self.next.iter().map(|next| format!(", to {next}")));
        }
        if breaking == 0 || self.is_announced {
            return Ok(summary);
        }
        let help = "the package has no version to announce this with; add a package.json with its `name` and `version`";
        Err(Error { help: self.lacks_version.then(|| help.into()), ..Error::package(summary) })
    }
}

impl Request {
    /// The package is looked for only if a version is named by a revision or a number, or is not named at all.
    pub fn compare_package(&self, find: impl FnOnce() -> Result<Project>) -> Result<Comparison> {
        let found = LazyCell::new(find);
        let package = || found.as_ref().map_err(Error::clone);
        let history = LazyCell::new(|| History::of(&package().ok()?.root));
        let load = |spec: &str| {
            let registry = self.registry.as_deref();
            if Path::new(spec).exists() {
                return sources::at_path(spec);
            }
            match package() {
                Ok(project) => sources::load(spec, project, history.as_ref(), registry)?.required(),
                Err(_) if names_package(spec) => sources::of_crate(spec, registry)?.required(),
                Err(error) => sources::published_name(spec).and(Err(error)),
            }
        };
        let named = self.old.as_ref().map(|spec| load(spec).map(|old| (spec.clone(), old))).transpose()?;
        let new = self.new.as_deref().map_or_else(|| sources::of_project(package()?), load)?;
        let old = if named.is_some() { named } else { self.release(package()?, history.as_ref(), &new)? };
        Ok(self.judge(old, &new))
    }

    /// Whether both versions are named in full, by a path or as `NAME@VERSION`, so that no package is needed.
    pub fn stands_alone(&self) -> bool {
        let is_named_in_full = |spec: &String| {
            let is_revision = || git::commit(Path::new("."), spec).is_some();
            if Path::new(spec).exists() { !is_workspace(spec) } else { names_package(spec) && !is_revision() }
        };
        [&self.old, &self.new].into_iter().all(|spec| spec.as_ref().is_some_and(is_named_in_full))
    }

    fn release(
        &self,
        project: &Project,
        history: Option<&History>,
        new: &Contract,
    ) -> Result<Option<baseline::Release>> {
        let history = history.ok_or_else(baseline::no_release_tag)?;
        if self.check_version {
            baseline::release_before(project, history, new)
        } else {
            baseline::last_release(project, history)
        }
    }

    fn judge(&self, old: Option<(String, Contract)>, new: &Contract) -> Comparison {
        let (baseline, old) = old.unzip();
        let changes = old.as_ref().map_or_else(Vec::new, |old| diff::compare(old, new));
        let old_version = old.and_then(|old| old.version);
        let bump = Bump::demanded(&changes, old_version.as_ref());
        let is_raised = old_version.as_ref().zip(new.version.as_ref()).is_some_and(|(old, new)| bump.is_met(old, new));
        let next = old_version.map(|old| bump.after(&old));
        let lacks_version = self.check_version && new.is_manifest && new.version.is_none();
        Comparison { baseline, changes, bump, next, is_announced: self.check_version && is_raised, lacks_version }
    }
}

fn names_package(spec: &str) -> bool {
    spec.rsplit_once('@').is_some_and(|(name, _)| !name.is_empty())
}

/// Whether `spec` is the root of a workspace, and no package.
fn is_workspace(spec: &str) -> bool {
    !Path::new(spec).join(MANIFEST).exists() && matches!(workspace_at(spec), Ok(Some(_)))
}

fn workspace_at(spec: &str) -> Result<Option<Workspace>> {
    if Path::new(spec).is_dir() { Workspace::at(&files::canonical(spec.as_ref())?) } else { Ok(None) }
}

/// One side of a comparison of workspaces.
enum Side<'a> {
    /// The members of another copy of the workspace.
    Copy(Vec<Member>),
    /// Whatever `sources::load` makes of this for each member.
    Spec(&'a str),
}

/// A request, with what all the members of a workspace share in answering it.
pub struct WorkspaceDiff<'a> {
    request: &'a Request,
    workspace: &'a Workspace,
    history: Option<History>,
    old: Option<Side<'a>>,
    new: Option<Side<'a>>,
}

impl<'a> WorkspaceDiff<'a> {
    pub fn new(request: &'a Request, chosen: &'a [Member]) -> Result<Self> {
        let workspace = &*chosen[0].workspace;
        let history = History::of(&workspace.root);
        // Said once, rather than for each member. A submodule has tags of its own.
        match &history {
            _ if request.old.is_some() => {}
            None => return Err(baseline::no_release_tag()),
            Some(history) if chosen.iter().all(|it| history.holds(&it.root)) => baseline::require_any_release(history)?,
            Some(_) => {}
        }
        let side = |spec: &'a String| {
            let is_revision = || history.as_ref().is_some_and(|history| history.commit(spec).is_some());
            let is_one_package = Path::new(spec).exists() || (names_package(spec) && !is_revision());
            match workspace_at(spec)? {
                Some(copy) => members::all(copy).map(Side::Copy),
                None if is_one_package && chosen.len() > 1 => {
                    Err(Error::usage(format!("`{spec}` is one package, and {} are chosen", chosen.len()))
                        .help("choose the member to compare it with, by -p NAME"))
                }
                None => Ok(Side::Spec(spec)),
            }
        };
        let (old, new) = (request.old.as_ref().map(side).transpose()?, request.new.as_ref().map(side).transpose()?);
        Ok(Self { request, workspace, history, old, new })
    }

    /// A member that the old side lacks is new, and has no changes.
    pub fn compare(&self, member: &Member) -> Result<Comparison> {
        let project = member.project()?;
        let shared = self.history.as_ref().filter(|history| history.holds(&member.root));
        let own = if shared.is_none() && self.history.is_some() { History::of(&member.root) } else { None };
        let history = shared.or(own.as_ref());
        let load = |side: &Side| match side {
            Side::Spec(spec) => sources::load(spec, &project, history, self.request.registry.as_deref()),
            Side::Copy(others) => match removed::counterpart(member, others) {
                Some(other) => sources::of_project(&other.project()?).map(Loaded::Found),
                None => Ok(Loaded::Absent(Error::package("the other workspace has no such member"))),
            },
        };
        let new = self.new.as_ref().map_or_else(|| sources::of_project(&project).map(Loaded::Found), load)?;
        let old = match self.old.as_ref().zip(self.request.old.clone()) {
            Some((side, name)) => load(side)?.required().ok().map(|old| (name, old)),
            None => {
                let new = new.required()?;
                return Ok(self.request.judge(self.request.release(&project, history, &new)?, &new));
            }
        };
        match (old, new) {
            // It is newer than both sides.
            (None, Loaded::Absent(_)) => Ok(Comparison::of_nothing()),
            (old, new) => Ok(self.request.judge(old, &new.required()?)),
        }
    }

    /// Fails if the old side names a published version that no member has. They would otherwise all pass as new.
    pub fn require_baseline(&self, compared: &[Result<Comparison>]) -> Result {
        let Some(Side::Spec(spec)) = self.old else { return Ok(()) };
        let are_all_new = compared.iter().all(|outcome| outcome.as_ref().is_ok_and(|it| it.baseline.is_none()));
        if !are_all_new || self.history.as_ref().is_some_and(|history| history.commit(spec).is_some()) {
            return Ok(());
        }
        Err(Error::usage(format!("`{spec}` is no git revision, and no chosen member has published that version"))
            .help("name a tag as `git tag` lists it, or name nothing to compare with the last release"))
    }

    /// The members that the old side has, and the workspace as it is now does not.
    pub fn removed(&self) -> Result<Vec<Removed>> {
        if self.new.is_some() {
            return Ok(Vec::new());
        }
        let (since, gone) = match (&self.old, &self.history) {
            (Some(Side::Copy(old)), _) => {
                let gone = removed::among(old.clone(), &members::all(self.workspace.clone())?);
                (self.request.old.clone(), gone.iter().map(|member| (member.name.clone(), member.folder())).collect())
            }
            (_, Some(history)) => {
                let since = self.request.old.clone().or_else(|| baseline::last_of_workspace(history));
                let revision = since
                    .as_ref()
                    .map(|name| if self.old.is_some() { name.clone() } else { format!("refs/tags/{name}") });
                let commit = revision.and_then(|revision| history.commit(&revision));
                (since, commit.map_or(Ok(Vec::new()), |commit| removed::since(self.workspace, history, &commit))?)
            }
            (_, None) => return Ok(Vec::new()),
        };
        // A package that is gone has no version to raise, so a check of versions could never pass again.
        let comparison = || Comparison {
            baseline: since.clone(),
            changes: vec![Change { kind: Kind::Breaking, path: "/".into(), reason: "the server was removed".into() }],
            is_announced: self.request.check_version,
            ..Comparison::of_nothing()
        };
        Ok(gone.into_iter().map(|(name, folder)| Removed { name, folder, comparison: comparison() }).collect())
    }
}

pub struct Removed {
    pub name: String,
    pub folder: String,
    pub comparison: Comparison,
}
