use super::members::{self, Packages, Tally};
use super::shell::{self, Stderr};
use crate::client::connect;
use crate::document::{Document, SyntaxError};
use crate::lint::output::Located;
use crate::lint::{self, Client, Diagnostic, Level, Levels, output};
use crate::package::members::{Chosen, Member};
use crate::package::project::{MANIFEST, Project};
use crate::util::count;
use crate::util::error::{Error, Result};
use crate::util::{files, git};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Validate {
    /// The folder of a package or a workspace, a manifest, or a tools/list result in JSON
    #[arg(value_name = "PATH", conflicts_with = "path")]
    subject: Option<PathBuf>,
    #[command(flatten)]
    packages: Packages,
    /// Check the tools of a live server: a command line or a URL
    #[arg(long, value_name = "CMD|URL", conflicts_with_all = ["subject", "path", "fix", "workspace", "member", "exclude"])]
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

#[derive(Clone, Copy, PartialEq, Default, ValueEnum)]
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
            let diagnostics = lint::check_tools_list(&document, &levels);
            return self.report(&Findings { document, diagnostics, fixed: 0 });
        }
        let project = match self.packages.choose_at(self.subject.as_deref().or(self.packages.path.as_deref()))? {
            Chosen::Package(project) => *project,
            Chosen::Members(members) => return self.validate_members(&members, &levels),
        };
        if project.is_tools_list() {
            if self.fix {
                return Err(Error::usage("--fix edits a manifest, and this is a tools/list result"));
            }
            let diagnostics = lint::check_tools_list(&project.document, &levels);
            return self.report(&Findings { document: project.document, diagnostics, fixed: 0 });
        }
        let findings = self.check(project, &levels)?;
        self.show_fixed(findings.fixed);
        self.report(&findings)
    }

    fn check(&self, mut project: Project, levels: &Levels) -> Result<Findings> {
        let mut fixed = 0;
        if self.fix {
            let (current, _lock) = project.locked()?;
            (project, fixed) = lint::fix::fix(current, levels)?;
        }
        let diagnostics = lint::check_project(&project, levels)?;
        Ok(Findings { document: project.document, diagnostics, fixed })
    }

    fn levels(&self) -> Result<Levels> {
        let mut levels =
            Levels { deny_warnings: self.deny_warnings, clients: self.client.clone(), ..Levels::default() };
        let path = self.subject.as_deref().or(self.packages.path.as_deref()).unwrap_or(Path::new("."));
        for (names, level) in [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)] {
            for name in names {
                levels.set(name, level, path)?;
            }
        }
        Ok(levels)
    }

    fn report(&self, findings: &Findings) -> Result {
        let Findings { document, diagnostics, .. } = findings;
        let shown = files::shown(&document.path);
        let in_repository = || files::name_below(&git::top_level(document.path.parent()?)?, &document.path).ok();
        match self.format {
            Format::Human => lint::check::show(document, diagnostics, &Stderr),
            Format::Json => shell::json(&json!({ "diagnostics": output::locate(document, diagnostics, &shown) }))?,
            Format::Sarif | Format::Github => {
                let file = in_repository().unwrap_or_else(|| shown.replace('\\', "/"));
                self.annotate(&output::locate(document, diagnostics, &file))?;
            }
        }
        self.offer_fixes(findings.fixable());
        findings.conclude()
    }

    fn validate_members(&self, members: &[Member], levels: &Levels) -> Result {
        // A mistake in the policy is reported once, at its own file.
        lint::RuleSet::of_workspace(&members[0].workspace)?;
        let checked = members::in_parallel(members, |member| self.check(member.project()?, levels));
        let (mut tally, mut all, mut packages) = (Tally::default(), Vec::new(), Vec::new());
        for (member, checked) in members.iter().zip(checked) {
            let (findings, outcome) = match checked {
                Ok(findings) => {
                    if self.format == Format::Human {
                        lint::check::show(&findings.document, &findings.diagnostics, &Stderr);
                    }
                    let outcome = findings.conclude();
                    (findings, outcome)
                }
                Err(error) => (Findings::unreadable(member, &error), Err(error)),
            };
            let is_valid = tally.record(member, outcome).is_some();
            packages.push(json!({ "name": member.name, "path": member.folder(), "valid": is_valid }));
            all.push(findings);
        }
        let root = &members[0].workspace.root;
        match self.format {
            Format::Human => {}
            Format::Json => shell::json(&json!({ "diagnostics": locate_from(root, &all), "packages": packages }))?,
            Format::Sarif | Format::Github => {
                self.annotate(&locate_from(&git::top_level(root).unwrap_or_else(|| root.clone()), &all))?
            }
        }
        self.show_fixed(all.iter().map(|findings| findings.fixed).sum());
        self.offer_fixes(all.iter().map(Findings::fixable).sum());
        tally.conclude()
    }

    /// GitHub and code scanning find files from the repository's root, so `located` must name them from there.
    fn annotate(&self, located: &[Located]) -> Result {
        match self.format {
            Format::Sarif => shell::json(&output::sarif(located)),
            _ if located.is_empty() => Ok(()),
            _ => shell::data(output::github(located)),
        }
    }

    fn show_fixed(&self, fixed: usize) {
        if self.fix {
            shell::status("Fixed", count(fixed, "finding"));
        }
    }

    fn offer_fixes(&self, fixable: usize) {
        if fixable > 0 && !self.fix {
            shell::note(format_args!("`cargo mcp validate --fix` mends {}", count(fixable, "finding")));
        }
    }
}

/// What the linter found in one file.
struct Findings {
    document: Document,
    diagnostics: Vec<Diagnostic>,
    /// How many findings `--fix` mended first.
    fixed: usize,
}

impl Findings {
    /// A member that could not be checked has one finding, so that it does not look clean in any format.
    fn unreadable(member: &Member, error: &Error) -> Self {
        let mut document = Document::parse(&member.root.join(MANIFEST), "");
        document.syntax_error = Some(SyntaxError { message: error.to_string(), help: None, offset: 0 });
        let diagnostics = lint::check_tools_list(&document, &Levels::default());
        Self { document, diagnostics, fixed: 0 }
    }

    fn fixable(&self) -> usize {
        let is_yaml = self.document.path.extension().is_some_and(|extension| extension == "yaml");
        self.diagnostics.iter().filter(|diagnostic| is_yaml && diagnostic.fix.is_some()).count()
    }

    fn conclude(&self) -> Result {
        let Self { document, diagnostics, .. } = self;
        let shown = files::shown(&document.path);
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let warnings = count(diagnostics.len() - errors, "warning");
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

/// Every finding, with its file named from `top`.
fn locate_from<'a>(top: &Path, all: &'a [Findings]) -> Vec<Located<'a>> {
    let locate = |Findings { document, diagnostics, .. }: &'a Findings| {
        let file = files::name_below(top, &document.path).unwrap_or_else(|_| document.path.display().to_string());
        output::locate(document, diagnostics, &file)
    };
    all.iter().flat_map(locate).collect()
}
