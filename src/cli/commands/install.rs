use super::run::PackageSource;
use super::shell::{self, Stderr};
use crate::host::BuildOptions;
use crate::host::launch::LaunchOptions;
use crate::ops::install::clients::{CLIENTS, Scope};
use crate::ops::install::{self, Destination, InstallOptions};
use crate::ops::sync::{self, Runnable};
use crate::registry::fetch::{Found, Origin};
use crate::util::error::{Error, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueEnum};
use mcp_tools_runtime::ToolChoice;

impl ValueEnum for Scope {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::User, Self::Project]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(if *self == Self::User { "user" } else { "project" }.into())
    }
}

#[derive(Args)]
struct DestinationFlags {
    /// The client; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(CLIENTS.map(|client| client.name)))]
    client: Vec<String>,
    /// Your own configuration, or that of the repository you are in
    #[arg(long, value_enum, default_value = "user")]
    scope: Scope,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Go ahead although the entry was not written by cargo mcp, or is for another package
    #[arg(long)]
    force: bool,
}

impl DestinationFlags {
    fn destination(self) -> Result<Destination> {
        let names = CLIENTS.map(|client| client.name);
        let clients = if !self.client.is_empty() {
            CLIENTS.iter().filter(|client| self.client.iter().any(|name| name == client.name)).collect()
        } else if shell::is_interactive() {
            let menu = dialoguer::Select::new().with_prompt("Client").items(names).default(0);
            vec![&CLIENTS[shell::ask(|| menu.interact())?]]
        } else {
            return Err(Error::usage("name a client with --client").help(format!("there are: {}", names.join(", "))));
        };
        Ok(Destination { clients, scope: self.scope, dry_run: self.dry_run, force: self.force })
    }
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    destination: DestinationFlags,
    /// The entry's name [default: the manifest's]
    #[arg(long)]
    name: Option<String>,
    /// A permission that the server is started with
    #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
    grant: Vec<String>,
    /// Build without optimizations, which is quicker
    #[arg(long)]
    debug: bool,
    /// The Node.js program for a JavaScript package [default: `node` on PATH]
    #[arg(long, value_name = "PATH")]
    node: Option<std::path::PathBuf>,
    #[command(flatten)]
    choice: ToolChoice,
    #[command(flatten)]
    source: PackageSource,
}

impl Install {
    pub fn execute(mut self) -> Result {
        let destination = self.destination.destination()?;
        let named = self.source.named();
        let is_run_from_git = self.source.is_git() && destination.scope == Scope::Project;
        let (project, origin) = match self.source.find(&mut self.choice)? {
            Found::Source(project, origin) => (*project, origin),
            Found::Launcher { name, .. } => {
                return Err(Error::usage(format!("`{name}` is a compiled server, with no source for this platform"))
                    .help(format!("give the client the command `npx -y {name}`")));
            }
        };
        let Runnable { package, .. } = if origin == Origin::Local && !destination.dry_run {
            // The worker that `sync` builds is then the one to install.
            let build = BuildOptions { release: !self.debug, ..BuildOptions::default() };
            sync::runnable(
                project,
                &LaunchOptions { node: self.node.clone(), build, ..LaunchOptions::default() },
                &Stderr,
            )?
        } else {
            Runnable::as_it_is(project, &Stderr)?
        };
        self.choice.check_tags(&package.manifest).map_err(Error::usage)?;
        let choice_flags = flags_of(&self.choice, if is_run_from_git { "--tool-tag" } else { "--tag" });
        let options = InstallOptions {
            named,
            choice_flags,
            name: self.name,
            grant: self.grant,
            debug: self.debug,
            node: self.node,
        };
        for planned in install::install(&package, origin, &destination, &options, &Stderr)? {
            shell::status("Dry run", format_args!("would set this in {}", planned.file.display()));
            shell::json(&planned.change)?;
        }
        Ok(())
    }
}

fn flags_of(choice: &ToolChoice, tag_flag: &str) -> Vec<String> {
    let mut flags: Vec<_> = choice.tags.iter().map(|tag| format!("{tag_flag}={tag}")).collect();
    flags.extend(choice.read_only.then(|| "--read-only".into()));
    flags.extend(choice.search.then(|| "--search".into()));
    flags
}

#[derive(Args)]
pub struct Uninstall {
    name: String,
    #[command(flatten)]
    destination: DestinationFlags,
}

impl Uninstall {
    pub fn execute(self) -> Result {
        install::uninstall(&self.name, &self.destination.destination()?, &Stderr)
    }
}
