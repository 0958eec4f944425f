use super::flags::{PackagePath, SelectionFlags, parse_assignment};
use crate::ops::scaffold::update::{self, UpdateOptions};
use crate::ops::scaffold::{check, sources};
use crate::util::error::Result;
use crate::util::{files, shell};
use clap::Subcommand;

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
            Self::Add { name, source, selection } => sources::add(&name, &source, selection.into())
                .map(|source| shell::status("Added", format_args!("`{name}` for {source}"))),
            Self::Remove { name } => {
                sources::remove(&name).map(|()| shell::status("Removed", format_args!("`{name}`")))
            }
            Self::List => {
                let rows = sources::named(&files::current_dir()?)?
                    .into_iter()
                    .map(|named| format!("{:<14} {:<11} {}", named.name, named.scope, named.about));
                shell::data(rows.collect::<Vec<_>>().join("\n"))
            }
            Self::Check { template, selection, define } => check::check(&template, selection.into(), define),
            Self::Update { package, template, selection, define, dry_run } => update::update(
                &package.find()?.root,
                &UpdateOptions { template, selection: selection.into(), defined: define, dry_run },
            ),
        }
    }
}
