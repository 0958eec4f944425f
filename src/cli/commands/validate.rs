use super::flags::PackagePath;
use super::shell::{self, Stderr};
use crate::client::connect;
use crate::document::Document;
use crate::lint::{self, Client, Diagnostic, Level, Levels, output};
use crate::package::project::Project;
use crate::util::count;
use crate::util::error::{Error, Result};
use crate::util::{files, programs};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Validate {
    /// A package's folder, a manifest, or a tools/list result in JSON
    #[arg(value_name = "PATH", conflicts_with = "path")]
    subject: Option<PathBuf>,
    #[command(flatten)]
    package: PackagePath,
    /// Check the tools of a live server: a command line or a URL
    #[arg(long, value_name = "CMD|URL", conflicts_with_all = ["subject", "path", "fix"])]
    server: Option<String>,
    /// Make the safe edits
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Switch a rule off
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make a rule warn
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Make a rule fail
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,
    /// Add the rules of a client or a model's API
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    client: Vec<Client>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Sarif,
    Github,
}

impl ValueEnum for Client {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl Validate {
    pub fn execute(self) -> Result {
        let levels = self.levels()?;
        if let Some(server) = &self.server {
            let tools = connect::remote(server, Default::default())?.list("tools/list", "tools")?;
            let document = Document::parse(Path::new("tools-list.json"), &format!("{:#}", json!({ "tools": tools })));
            return self.report(&document, &lint::check_tools_list(&document, &levels));
        }
        let mut project = Project::find(self.subject.as_deref().or(self.package.path.as_deref()))?;
        if project.is_tools_list() {
            if self.fix {
                return Err(Error::usage("--fix edits a manifest, and this is a tools/list result"));
            }
            return self.report(&project.document, &lint::check_tools_list(&project.document, &levels));
        }
        if self.fix {
            let (current, _lock) = project.locked()?;
            let fixed;
            (project, fixed) = lint::fix::fix(current, &levels)?;
            shell::status("Fixed", count(fixed, "finding"));
        }
        self.report(&project.document, &lint::check_project(&project, &levels))
    }

    fn levels(&self) -> Result<Levels> {
        let mut levels =
            Levels { deny_warnings: self.deny_warnings, clients: self.client.clone(), ..Levels::default() };
        for (names, level) in [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)] {
            for name in names {
                let rule = lint::rule(name)?;
                if rule.level == Level::Error && level != Level::Deny {
                    return Err(Error::usage(format!(
                        "`{name}` is always an error, because the package cannot run with it"
                    )));
                }
                levels.overrides.insert(rule.name, level);
            }
        }
        Ok(levels)
    }

    fn report(&self, document: &Document, diagnostics: &[Diagnostic]) -> Result {
        // GitHub and code scanning find files from the repository's root.
        let from_repository = || {
            let prefix = programs::answer(programs::git(document.path.parent()?).args(["rev-parse", "--show-prefix"]))?;
            Some(format!("{prefix}{}", document.path.file_name()?.to_str()?))
        };
        let shown = files::shown(&document.path);
        let in_repository =
            || output::locate(document, diagnostics, &from_repository().unwrap_or_else(|| shown.replace('\\', "/")));
        match self.format {
            Format::Human => lint::check::show(document, diagnostics, &Stderr),
            Format::Json => shell::json(&json!({ "diagnostics": output::locate(document, diagnostics, &shown) }))?,
            Format::Sarif => shell::json(&output::sarif(&in_repository()))?,
            Format::Github if diagnostics.is_empty() => {}
            Format::Github => shell::data(output::github(&in_repository()))?,
        }
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let warnings = count(diagnostics.len() - errors, "warning");
        let fixable = diagnostics.iter().filter(|diagnostic| diagnostic.fix.is_some()).count();
        if fixable > 0 && !self.fix && document.path.extension().is_some_and(|extension| extension == "yaml") {
            shell::note(format_args!("`cargo mcp validate --fix` mends {}", count(fixable, "finding")));
        }
        if errors > 0 {
            return Err(Error::package(format!("{shown} has {} and {warnings}", count(errors, "error"))));
        }
        let tools = document
            .value
            .pointer(crate::document::tools_pointer(&document.value))
            .and_then(|tools| tools.as_array())
            .map_or(0, Vec::len);
        shell::status("Validated", format_args!("{shown}: {}, {warnings}", count(tools, "tool")));
        Ok(())
    }
}
