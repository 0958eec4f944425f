//! The command line. Each command turns its flags into a call of the modules that do the work.

mod build;
mod call;
mod cargo_flags;
mod dev;
mod diff;
mod flags;
mod import;
mod install;
mod list;
mod members;
mod new;
mod questions;
mod release;
mod run;
mod serve_flags;
pub mod shell;
mod sync;
mod template;
mod terminal;
mod test;
mod validate;

use crate::lint;
use crate::package::project::schema_text;
use crate::util::error::Result;

use cargo_flags::{RestrictionFlags, Running, WithEnvFiles, WithFeatures};
use clap::{CommandFactory, Parser, Subcommand};

/// Turn plain functions plus mcp-tools.yaml into a checked, tested, published MCP server
#[derive(Parser)]
#[command(name = "cargo-mcp", bin_name = "cargo mcp", version)]
#[command(after_help = "Exit codes: 0 fine, 1 the package is at fault, 2 wrong usage, 3 could not do the job")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    restrictions: RestrictionFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Start a package from a template
    New(new::New),
    /// Add a manifest to an existing library
    Init(WithEnvFiles<new::Init>),
    /// Add a tool, resource or prompt, with its function
    Add(WithEnvFiles<new::Add>),
    /// Write the descriptions and schemas of derived tools from their code
    Sync(Running<sync::Sync>),
    /// Name, check and update team templates
    #[command(subcommand)]
    Template(template::Template),
    /// Check a package, a tools/list result or a live server, without running package code
    Validate(WithFeatures<validate::Validate>),
    /// Describe a lint rule, or list them all
    Explain {
        rule: Option<String>,
        /// Print the whole reference as Markdown
        #[arg(long, conflicts_with = "rule")]
        markdown: bool,
    },
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Build a package and serve it
    Run(Running<run::Run>),
    /// Serve a package, reloading it on every change while clients stay connected
    Dev(Running<dev::Dev>),
    /// Show the tools, resources and prompts
    List(Running<list::List>),
    /// Call a tool
    Call(Running<call::Call>),
    /// Read a resource
    Read(Running<call::Read>),
    /// Get a prompt
    Prompt(Running<call::Prompt>),
    /// Run the manifest's examples through the bridge
    Test(Running<test::Test>),
    /// Find the changes that would break callers, and the version bump that they demand
    Diff(diff::Diff),
    /// Make one self-contained executable, and print its path
    Build(Running<build::Build>),
    /// Bundle the executable for a host, and print each path
    Package(Running<release::Package>),
    /// Write this program's own release archive and npm packages
    #[command(hide = true)]
    PackageSelf(release::PackageSelf),
    /// Check everything, and only then upload to a cargo registry or npm
    #[command(mut_args(cargo_flags::hide_features))]
    Publish(Running<release::Publish>),
    /// Add a server to a client's configuration
    Install(WithFeatures<install::Install>),
    /// Remove a server from a client's configuration
    Uninstall(install::Uninstall),
    /// Print a shell's completions for `cargo-mcp`
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn execute(self) -> Result {
        if matches!(self.command, Command::Run(_) | Command::Dev(_)) {
            // The client that started us may never read stderr, so even the build's messages must not block.
            mcp_tools_runtime::stderr::never_block();
        }
        self.restrictions.apply();
        match self.command {
            Command::New(command) => command.execute(),
            Command::Init(command) => command.apply()?.execute(),
            Command::Add(command) => command.apply()?.execute(),
            Command::Sync(command) => command.apply_all()?.execute(),
            Command::Template(command) => command.execute(),
            Command::Validate(command) => command.apply().execute(),
            Command::Explain { markdown: true, .. } => shell::data(lint::reference::page()),
            Command::Explain { rule, .. } => shell::data(lint::reference::explain(rule.as_deref())?),
            Command::Schema => shell::data(schema_text().trim_end()),
            Command::Run(command) => command.apply_all()?.execute(),
            Command::Dev(command) => command.apply_all()?.execute(),
            Command::List(command) => command.apply_all()?.execute(),
            Command::Call(command) => command.apply_all()?.execute(),
            Command::Read(command) => command.apply_all()?.execute(),
            Command::Prompt(command) => command.apply_all()?.execute(),
            Command::Test(command) => command.apply_all()?.execute(),
            Command::Build(command) => command.apply_all()?.execute(),
            Command::Diff(command) => command.execute(),
            Command::Package(command) => command.apply_all()?.execute(),
            Command::PackageSelf(command) => command.execute(),
            Command::Publish(command) => command.apply()?.refuse_features()?.execute(),
            Command::Install(command) => command.apply().execute(),
            Command::Uninstall(command) => command.execute(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "cargo-mcp", &mut script);
                shell::data(String::from_utf8_lossy(&script))
            }
        }
    }
}
