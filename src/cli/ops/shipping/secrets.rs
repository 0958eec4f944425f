//! Applies the rule for secrets to what is about to ship, and reports every file that breaks it.

use crate::lint::check::Checked;
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::secret_rule::{Finding, SecretRule};
use mcp_tools_runtime::environment::value_of;
use mcp_tools_runtime::manifest::Variable;

pub struct Scanner {
    rule: Option<SecretRule>,
    findings: Vec<(String, Finding)>,
}

impl Scanner {
    pub fn new(package: &Checked) -> Result<Self> {
        let (variables, mut dotenv) = (package.manifest.variables(), package.dotenv()?);
        // A default stands in the manifest, so a variable that is set to its default holds no secret.
        dotenv
            .retain(|(name, value)| !variables.iter().any(|it| it.name == *name && it.default.as_ref() == Some(value)));
        let has_only_its_default = |variable: &Variable| {
            variable.default.is_some()
                && value_of(&variable.name).is_none_or(|value| variable.default == Some(value))
                && dotenv.iter().all(|(name, _)| *name != variable.name)
        };
        let secret = variables.iter().filter(|variable| variable.secret && !has_only_its_default(variable));
        let declared: Vec<_> = secret.map(|variable| variable.name.clone()).collect();
        Ok(Self { rule: Some(SecretRule::new(declared, dotenv)), findings: Vec::new() })
    }

    /// For a library, which has no manifest to declare variables.
    pub fn for_library(library: &Project) -> Result<Self> {
        Ok(Self { rule: Some(SecretRule::new([], library.dotenv()?)), findings: Vec::new() })
    }

    /// Finds nothing, since a copy that stays on this machine gives no secret away.
    pub fn for_this_machine() -> Self {
        Self { rule: None, findings: Vec::new() }
    }

    pub fn scan(&mut self, path: &str, bytes: &[u8]) {
        self.findings
            .extend(self.rule.as_ref().and_then(|rule| rule.find(path, bytes)).map(|finding| (path.into(), finding)));
    }

    /// Looks only for known values, which suits an executable.
    pub fn scan_for_values(&mut self, path: &str, bytes: &[u8]) {
        self.findings
            .extend(self.rule.as_ref().and_then(|rule| rule.find_value(bytes)).map(|finding| (path.into(), finding)));
    }

    /// Fails if anything was found.
    pub fn check(&self) -> Result {
        if self.findings.is_empty() {
            return Ok(());
        }
        let list: String = self.findings.iter().map(|(path, finding)| format!("\n- {path} {finding}")).collect();
        let mut help = String::from(
            "remove it, or keep the file out with .gitignore, `exclude` in Cargo.toml or `files` in package.json",
        );
        if self.findings.iter().any(|(_, finding)| matches!(finding, Finding::Assignment { .. })) {
            help += "; write a sample value as `...`, and give a variable that is no secret `secret: false`";
        }
        Err(Error::package(format!("a secret would be shipped:{list}")).help(help))
    }
}
