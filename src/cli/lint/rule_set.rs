//! The rules that bind a package: ours, and those of its team.

use super::policy::Policy;
use super::rule::Rule;
use super::{RULES, policy_file, team_rule};
use crate::package::project::{MANIFEST, Project};
use crate::package::workspace::Workspace;
use crate::util::error::Result;
use crate::util::files;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

pub struct RuleSet {
    pub policy: &'static Policy,
    team_rules: Vec<Rule>,
}

impl RuleSet {
    /// With no policy.
    pub fn built_in() -> &'static Self {
        static NO_POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
        static BUILT_IN: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(&NO_POLICY));
        &BUILT_IN
    }

    pub fn of(project: &Project) -> Result<&'static Self> {
        policy_file::refuse_misplaced(project)?;
        project.workspace()?.map_or(Ok(Self::built_in()), Self::of_workspace)
    }

    /// A policy is compiled once for all members, and again only if its settings change while `dev` runs.
    pub fn of_workspace(workspace: &Workspace) -> Result<&'static Self> {
        static COMPILED: Mutex<Vec<(policy_file::Stated, &RuleSet)>> = Mutex::new(Vec::new());
        let Some(stated) = policy_file::find(workspace)? else { return Ok(Self::built_in()) };
        let mut compiled = COMPILED.lock().expect("reading a policy does not panic");
        if let Some((_, rules)) = compiled.iter().find(|(known, _)| *known == stated) {
            return Ok(rules);
        }
        // Findings refer to their rules for as long as the process lives.
        let policy = Box::leak(Box::new(stated.compile()?));
        let rules = Box::leak(Box::new(Self::new(policy)));
        compiled.push((stated, rules));
        Ok(rules)
    }

    /// The rules of the package that holds `path`, or else of the workspace around it.
    pub fn around(path: &Path) -> Result<&'static Self> {
        let Ok(path) = files::canonical(path) else { return Ok(Self::built_in()) };
        let workspace = match path.ancestors().find(|folder| folder.join(MANIFEST).exists()) {
            Some(package) => Workspace::of(package)?,
            None => Workspace::enclosing(&path)?,
        };
        workspace.as_ref().map_or(Ok(Self::built_in()), Self::of_workspace)
    }

    fn new(policy: &'static Policy) -> Self {
        Self { policy, team_rules: policy.rules.iter().map(team_rule::as_rule).collect() }
    }

    pub fn all(&'static self) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().copied().chain(&self.team_rules)
    }

    pub fn named(&'static self, name: &str) -> Result<&'static Rule> {
        self.all().find(|rule| rule.name == name).ok_or_else(|| policy_file::unknown_rule(name, self.policy))
    }
}
