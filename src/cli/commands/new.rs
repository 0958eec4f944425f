use super::flags::{PackagePath, SelectionFlags, parse_assignment};
use super::import::{ImportFlags, show_imported};
use super::questions;
use super::shell;
use crate::ops::scaffold::add::{self, EntryKind, NewArgument, NewEntry};
use crate::ops::scaffold::adopt::Adopted;
use crate::ops::scaffold::functions::{self, Functions};
use crate::ops::scaffold::import::{self, Wanted};
use crate::ops::scaffold::init::{self, Initialized};
use crate::ops::scaffold::new::{self, Created, NewOptions};
use crate::util::error::{Error, Result};
use crate::util::files;
use clap::builder::PossibleValue;
use clap::{ArgAction, Args, ValueEnum};
use std::path::PathBuf;

const TAG_HELP: &str = "The template's git tag. With an OpenAPI document, import only this tag; may then be repeated";

#[derive(Args)]
#[command(mut_arg("tag", |tag| tag.action(ArgAction::Append).help(TAG_HELP)))]
struct StartFlags {
    /// A template's name (see `cargo mcp template list`), folder or git URL [default: basic]
    #[arg(long, short, value_name = "NAME|DIR|GIT-URL")]
    template: Option<String>,
    #[command(flatten)]
    selection: SelectionFlags,
    /// Set one of the template's variables, such as `description`
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    define: Vec<(String, String)>,
    /// Start from an OpenAPI or Swagger document, or from another server's tools/list result
    #[arg(long, value_name = "FILE", conflicts_with_all = ["template", "branch", "rev", "subfolder"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    import: ImportFlags,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Take the defaults without asking
    #[arg(long, short)]
    yes: bool,
}

impl StartFlags {
    fn document(&self) -> Result<Option<Wanted>> {
        if self.from.is_none() && self.selection.tag.len() > 1 {
            return Err(Error::usage("a template has one git tag, and --tag is given several times"));
        }
        self.import.wanted(self.from.as_deref(), &self.selection.tag)
    }

    fn options(self) -> NewOptions {
        let Self { template, selection, define, from, name, yes, .. } = self;
        NewOptions {
            name,
            template,
            selection: selection.into(),
            defined: define,
            from,
            questions: questions::in_terminal().filter(|_| !yes),
        }
    }
}

#[derive(Args)]
pub struct New {
    /// The new folder, whose name is the package's
    #[arg(value_name = "NAME")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    start: StartFlags,
}

impl New {
    pub fn execute(self) -> Result {
        let (document, options) = (self.start.document()?, self.start.options());
        let folder = match (self.folder, &options.questions) {
            (Some(folder), _) => folder,
            (None, Some(questions)) => {
                let find_problem =
                    |name: &str| new::check_folder(name.as_ref(), &options).err().map(|error| error.to_string());
                questions.text("Package name", None, &find_problem)?.into()
            }
            (None, None) => return Err(Error::usage("the package needs a name").help("run `cargo mcp new NAME`")),
        };
        match document {
            Some(document) => show_imported(&import::new(&folder, &document, &options, &shell::Stderr)?),
            None => show_created(&new::new(&folder, &options, &shell::Stderr)?),
        }
        Ok(())
    }
}

pub fn show_created(Created { name, root, template, workspace, shared, git_error }: &Created) {
    shell::status("Created", format_args!("`{name}` in {}, from the template {template}", files::shown(root)));
    for path in workspace {
        shell::status("Added", format_args!("`{name}` to the workspace in {}", path.display()));
    }
    for path in shared {
        shell::status("Created", format_args!("{}, for the whole workspace", files::shown(path)));
    }
    if let Some(error) = git_error {
        shell::warn(format_args!("the package has no git repository: {}", error.message));
    }
    if template.is_built_in() {
        shell::note("its README.md says what to try first");
    }
}

#[derive(Args)]
pub struct Init {
    /// The folder [default: the current one]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Serve a function that the library has: its path from the crate's root, or FILE#EXPORT in JavaScript
    #[arg(long = "function", value_name = "PATH", num_args = 1.., conflicts_with_all = ["template", "from"])]
    functions: Vec<String>,
    /// The function that returns the state which the others take
    #[arg(long = "start", value_name = "PATH", requires = "functions")]
    start_function: Option<String>,
    /// Cargo features that the functions need
    #[arg(long, value_delimiter = ',', requires = "functions")]
    features: Vec<String>,
    #[command(flatten)]
    start: StartFlags,
}

impl Init {
    pub fn execute(self) -> Result {
        if let Some(document) = self.start.document()? {
            let folder = self.path.unwrap_or_else(|| ".".into());
            show_imported(&import::init(&folder, &document, &self.start.options(), &shell::Stderr)?);
            return Ok(());
        }
        let functions = Functions { tools: self.functions, start: self.start_function, features: self.features };
        match init::init(&self.path.unwrap_or_else(|| ".".into()), &self.start.options(), &functions, &shell::Stderr)? {
            Initialized::Manifest(path) => shell::status("Created", files::shown(&path)),
            Initialized::Package(created) => show_created(&created),
            Initialized::Adopted(adopted) => show_adopted(&adopted),
        }
        Ok(())
    }
}

fn show_adopted(Adopted { template, added, kept }: &Adopted) {
    for path in added {
        shell::status("Adding", files::shown(path));
    }
    for path in kept {
        shell::status("Keeping", format_args!("{}, which differs from the template's", files::shown(path)));
    }
    shell::status("Adopted", format_args!("the template {template}; `template update` merges its later changes"));
}

impl ValueEnum for EntryKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Tool, Self::Resource, Self::Prompt]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Args)]
pub struct Add {
    #[arg(required_unless_present = "from")]
    kind: Option<EntryKind>,
    /// Its name [default with --function: the function's]
    #[arg(required_unless_present_any = ["function", "from"])]
    name: Option<String>,
    /// Make a tool of a function that the package has: its path from the crate's root, or FILE#EXPORT in JavaScript
    #[arg(long, value_name = "PATH", conflicts_with_all = ["description", "arguments", "uri"])]
    function: Option<String>,
    /// What it does, for the model
    #[arg(long)]
    description: Option<String>,
    /// An argument; `?` makes it optional, and `[]` after the type a list
    #[arg(long = "arg", value_name = "NAME:TYPE[?]:DESCRIPTION")]
    arguments: Vec<NewArgument>,
    /// A resource's URI or URI template [default: made from its name and arguments]
    #[arg(long)]
    uri: Option<String>,
    /// Add the tools of an OpenAPI or Swagger document
    #[arg(long, value_name = "FILE", conflicts_with_all = ["function", "description", "arguments", "uri"])]
    from: Option<PathBuf>,
    /// The API's name, which starts its variables [default: the package's, or for a second API the document's title]
    #[arg(long = "name", value_name = "NAME", requires = "from", conflicts_with = "name")]
    api: Option<String>,
    /// Import only the operations that have this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG", requires = "from")]
    tags: Vec<String>,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    package: PackagePath,
}

impl Add {
    pub fn execute(self) -> Result {
        let Self { kind, name, function, description, arguments, uri, from, api, tags, import, package } = self;
        let project = package.find()?;
        if let Some(path) = from {
            if kind.is_some_and(|kind| kind != EntryKind::Tool) {
                return Err(Error::usage("--from adds tools"));
            }
            let document = import.required(&path, &tags)?;
            show_imported(&import::add(project, &document, api.or(name).as_deref(), &shell::Stderr)?);
            return Ok(());
        }
        let kind = kind.expect("clap demands it without --from");
        if let Some(path) = function {
            if kind != EntryKind::Tool {
                return Err(Error::usage("--function is for a tool"));
            }
            let name = functions::add_tool(project, name.as_deref(), &path, &shell::Stderr)?;
            shell::status("Added", format_args!("the tool `{name}`"));
            return Ok(());
        }
        let name = name.expect("clap demands it without --function");
        let description = match (description, questions::in_terminal()) {
            (Some(description), _) => description,
            (None, Some(questions)) => {
                let find_problem = |text: &str| add::check_description(text).err().map(|error| error.to_string());
                questions.text("What does it do?", None, &find_problem)?
            }
            // `validate` warns about this placeholder until it is replaced.
            (None, None) => format!("TODO: describe {name}"),
        };
        let entry = NewEntry { kind, name, description, arguments, uri };
        let file = files::shown(&add::add(project, &entry)?);
        shell::status("Added", format_args!("the {} `{}`; write its function in {file}", kind.name(), entry.name));
        Ok(())
    }
}
