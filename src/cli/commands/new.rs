use super::flags::{PackagePath, SelectionFlags, parse_assignment};
use crate::ops::scaffold;
use crate::ops::scaffold::add::{self, EntryKind, NewArgument, NewEntry};
use crate::ops::scaffold::new::{self, NewOptions};
use crate::util::error::{Error, Result};
use crate::util::shell;
use clap::Args;
use dialoguer::Input;
use std::path::PathBuf;

#[derive(Args)]
struct Start {
    /// A template's name (see `cargo mcp template list`), folder or git URL [default: basic]
    #[arg(long, short, value_name = "NAME|DIR|GIT-URL")]
    template: Option<String>,
    #[command(flatten)]
    selection: SelectionFlags,
    /// Set one of the template's variables, such as `description`
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    define: Vec<(String, String)>,
    /// Start from another server's tools/list result
    #[arg(long, value_name = "TOOLS.json", conflicts_with = "template")]
    from: Option<PathBuf>,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Take the defaults without asking
    #[arg(long, short)]
    yes: bool,
}

impl Start {
    fn options(self) -> NewOptions {
        let Self { template, selection, define, from, name, yes } = self;
        NewOptions {
            name,
            template,
            selection: selection.into(),
            defined: define,
            from,
            may_ask: !yes && shell::is_interactive(),
        }
    }
}

#[derive(Args)]
pub struct New {
    /// The new folder, whose name is the package's
    #[arg(value_name = "NAME")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
}

impl New {
    pub fn execute(self) -> Result {
        let options = self.start.options();
        let folder = match self.folder {
            Some(folder) => folder,
            None if options.may_ask => {
                let check =
                    |name: &String| new::check_folder(name.as_ref(), &options).map_err(|error| error.to_string());
                shell::ask(|| Input::new().with_prompt("Package name").validate_with(check).interact_text())?.into()
            }
            None => return Err(Error::usage("the package needs a name").help("run `cargo mcp new NAME`")),
        };
        new::new(&folder, &options)
    }
}

#[derive(Args)]
pub struct Init {
    /// The folder [default: the current one]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
}

impl Init {
    pub fn execute(self) -> Result {
        scaffold::init::init(&self.path.unwrap_or_else(|| ".".into()), &self.start.options())
    }
}

#[derive(Args)]
pub struct Add {
    kind: EntryKind,
    name: String,
    /// What it does, for the model
    #[arg(long)]
    description: Option<String>,
    /// An argument; `?` makes it optional, and `[]` after the type a list
    #[arg(long = "arg", value_name = "NAME:TYPE[?]:DESCRIPTION")]
    arguments: Vec<NewArgument>,
    /// A resource's URI or URI template [default: made from its name and arguments]
    #[arg(long)]
    uri: Option<String>,
    #[command(flatten)]
    package: PackagePath,
}

impl Add {
    pub fn execute(self) -> Result {
        let Self { kind, name, description, arguments, uri, package } = self;
        let project = package.find()?;
        let description = match description {
            Some(description) => description,
            None if shell::is_interactive() => {
                let check = |text: &String| add::check_description(text).map_err(|error| error.to_string());
                shell::ask(|| Input::new().with_prompt("What does it do?").validate_with(check).interact_text())?
            }
            // `validate` warns of this until it is replaced.
            None => format!("TODO: describe {name}"),
        };
        add::add(&project, &NewEntry { kind, name, description, arguments, uri })
    }
}
