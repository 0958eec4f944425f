use super::flags::{SelectionFlags, parse_assignment};
use super::members::{Packages, Tally};
use super::new::show_created;
use super::questions;
use super::shell;
use crate::ops::scaffold::check;
use crate::ops::scaffold::template::clones::Clones;
use crate::ops::scaffold::template::names;
use crate::ops::scaffold::update::{self, ChangeKind, FileChange, Plan, UpdateOptions};
use crate::ops::test;
use crate::package::members::{Chosen, Member};
use crate::package::project::RECORD_FILE;
use crate::util::error::{Error, Result};
use crate::util::git::Selection;
use crate::util::{count, files};
use clap::Subcommand;
use std::path::Path;

#[derive(Subcommand)]
pub enum Template {
    /// Give a folder or a git URL a name that `new --template` takes
    Add {
        name: String,
        #[arg(value_name = "DIR|GIT-URL")]
        source: String,
        #[command(flatten)]
        selection: SelectionFlags,
    },
    /// Show the templates that have a name
    List,
    /// Forget a name that was added
    Remove { name: String },
    /// Generate a package from a template, and validate, build and test it
    Check {
        #[arg(value_name = "NAME|DIR|GIT-URL", default_value = ".")]
        template: String,
        #[command(flatten)]
        selection: SelectionFlags,
        /// Set one of the template's variables
        #[arg(long, short, value_name = "NAME=VALUE", value_parser = parse_assignment)]
        define: Vec<(String, String)>,
    },
    /// Merge a template's later changes into a package made from it
    Update {
        #[command(flatten)]
        packages: Packages,
        /// Where the template is now, if it has moved
        #[arg(long, value_name = "NAME|DIR|GIT-URL")]
        template: Option<String>,
        #[command(flatten)]
        selection: SelectionFlags,
        /// Set a new variable, or change an answer
        #[arg(long, short, value_name = "NAME=VALUE", value_parser = parse_assignment)]
        define: Vec<(String, String)>,
        /// Show what would change
        #[arg(long)]
        dry_run: bool,
        /// Change nothing, and exit 1 if an update would
        #[arg(long, conflicts_with = "dry_run")]
        check: bool,
    },
}

impl Template {
    pub fn execute(self) -> Result {
        match self {
            Self::Add { name, source, selection } => {
                let source = names::add(&name, &source, selection.into(), &shell::Stderr)?;
                shell::status("Added", format_args!("`{name}` for {source}"));
                Ok(())
            }
            Self::Remove { name } => {
                names::remove(&name)?;
                shell::status("Removed", format_args!("`{name}`"));
                Ok(())
            }
            Self::List => {
                let rows = names::list(&files::current_dir()?)?
                    .into_iter()
                    .map(|named| format!("{:<14} {:<11} {}", named.name, named.scope, named.about));
                shell::data(rows.collect::<Vec<_>>().join("\n"))
            }
            Self::Check { template, selection, define } => check_template(&template, selection.into(), define),
            Self::Update { packages, template, selection, define, dry_run, check } => {
                let options = UpdateOptions {
                    template,
                    selection: selection.into(),
                    defined: define,
                    dry_run: dry_run || check,
                    questions: questions::in_terminal().filter(|_| !check),
                };
                match packages.choose()? {
                    Chosen::Package(project) => {
                        let plan = update::plan(&project.root, &options, &Clones::default(), &shell::Stderr)?;
                        carry_out(&project.root, plan, &options, check)
                    }
                    Chosen::Members(members) => update_members(&members, &options, check),
                }
            }
        }
    }
}

fn check_template(template: &str, selection: Selection, defined: Vec<(String, String)>) -> Result {
    let folder = files::temporary_dir()?;
    let created = check::generate(folder.path(), template, selection, defined, &shell::Stderr)?;
    show_created(&created);
    shell::status("Tested", test::conclude(&check::run(&created.root, &shell::Stderr)?)?);
    Ok(())
}

fn update_members(members: &[Member], options: &UpdateOptions, check: bool) -> Result {
    if options.template.is_some() || options.selection.subfolder.is_some() {
        update::require_one_template(members.iter().map(|member| member.root.as_path()))?;
    }
    let (clones, mut tally, mut plans) = (Clones::default(), Tally::default(), Vec::new());
    // All are planned first, because a member may lie inside another, where its update would be uncommitted work.
    for member in members {
        if member.root.join(RECORD_FILE).exists() {
            plans.push((member, update::plan(&member.root, options, &clones, &shell::Stderr)));
        } else {
            shell::status("Skipping", format_args!("{}, which follows no template", member.name));
        }
    }
    for (member, plan) in plans {
        shell::status("Comparing", format_args!("{} ({})", member.name, member.folder()));
        tally.record(member, plan.and_then(|plan| carry_out(&member.root, plan, options, check)));
    }
    tally.conclude()
}

fn carry_out(root: &Path, plan: Plan, options: &UpdateOptions, check: bool) -> Result {
    for change in &plan.files {
        show_change(change);
    }
    let changed = count(plan.files.len(), "file");
    let conflicts = plan.files.iter().filter(|change| matches!(change.kind, ChangeKind::Conflict(_))).count();
    if check && !plan.files.is_empty() {
        return Err(Error::package(format!("the package is behind its template: {changed} would change"))
            .help("run `cargo mcp template update`"));
    }
    if check {
        shell::status("Current", format_args!("with {}", plan.template));
        return Ok(());
    }
    if options.dry_run {
        shell::status("Dry run", format_args!("{changed} would change, {conflicts} of them in conflict"));
        return Ok(());
    }
    let template = plan.template.clone();
    update::apply(root, plan)?;
    if conflicts > 0 {
        return Err(
            Error::package(format!("the update left {}", count(conflicts, "conflict"))).help("settle them, and commit")
        );
    }
    shell::status("Updated", format_args!("{changed} from {template}"));
    Ok(())
}

fn show_change(FileChange { path, renamed_from, kind }: &FileChange) {
    if let Some(from) = renamed_from {
        shell::status("Renaming", format_args!("{from} to {path}"));
    }
    match kind {
        ChangeKind::Added => shell::status("Adding", path),
        ChangeKind::Updated if renamed_from.is_some() => {}
        ChangeKind::Updated => shell::status("Updating", path),
        ChangeKind::Removed => shell::status("Removing", path),
        ChangeKind::Conflict(why) => shell::failed("Conflict", format_args!("{path}: {why}")),
    }
}
