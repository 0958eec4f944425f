use super::flags::{PackagePath, SelectionFlags, parse_assignment};
use super::new::show_created;
use super::questions;
use super::shell;
use crate::ops::scaffold::check;
use crate::ops::scaffold::template::names;
use crate::ops::scaffold::update::{self, FileChange, UpdateOptions};
use crate::ops::test;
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
        package: PackagePath,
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
            Self::Update { package, template, selection, define, dry_run } => {
                let options = UpdateOptions {
                    template,
                    selection: selection.into(),
                    defined: define,
                    dry_run,
                    questions: questions::in_terminal(),
                };
                update_package(&package.find()?.root, &options)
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

fn update_package(root: &Path, options: &UpdateOptions) -> Result {
    let plan = update::plan(root, options, &shell::Stderr)?;
    for (name, change) in &plan.files {
        match change {
            FileChange::Added => shell::status("Adding", name),
            FileChange::Updated => shell::status("Updating", name),
            FileChange::Removed => shell::status("Removing", name),
            FileChange::Conflict(why) => shell::failed("Conflict", format_args!("{name}: {why}")),
        }
    }
    let changed = count(plan.files.len(), "file");
    let conflicts = plan.files.iter().filter(|(_, change)| matches!(change, FileChange::Conflict(_))).count();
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
