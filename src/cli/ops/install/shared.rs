//! The command in a project's entry. The entry is committed, so it names no path of this machine: each colleague's own
//! `cargo mcp run` finds the package.

use super::clients::Client;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::Checked;
use crate::ops::shipping::trial;
use crate::package::features::FeatureChoice;
use crate::registry::fetch::Origin;
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, git, programs};
use std::path::Path;
use std::process::{Command, Stdio};

/// How the user named the package.
pub struct Named {
    pub spec: Option<String>,
    pub registry: Option<String>,
    pub subfolder: Option<String>,
}

enum Source {
    /// A folder, by its path from the top of the project.
    Folder(String),
    /// The arguments that name one exact version.
    Download(Vec<String>),
}

pub struct SharedCommand {
    is_rust: bool,
    source: Source,
    flags: Vec<String>,
}

/// Whether these are the words of a command that `SharedCommand` writes.
pub fn is_shared(words: &[&str]) -> bool {
    words.starts_with(&["cargo", "mcp", "run"]) || words.starts_with(&["cargo-mcp", "run"])
}

impl SharedCommand {
    /// `flags` are further arguments of `run`.
    pub fn new(package: &Checked, origin: Origin, named: &Named, project: &Path, flags: Vec<String>) -> Result<Self> {
        let spec = named.spec.as_deref().unwrap_or_default();
        let source = match origin {
            Origin::Local => folder_in(project, &package.root)?,
            Origin::Npm => {
                // The real folder may be pnpm's, whose name changes with each version.
                let here = files::current_dir()?;
                let link = files::in_node_modules(&here, spec).find(|it| it.is_dir());
                folder_in(project, link.as_ref().unwrap_or(&package.root))?
            }
            Origin::Downloaded => Source::Download(exact_download(package, spec, named)?),
        };
        Ok(Self { is_rust: package.is_rust(), source, flags })
    }

    /// The program, and then its arguments.
    pub fn words(&self, client: &Client) -> Vec<String> {
        // Cargo finds its subcommands without PATH, but only a Rust package's users are sure to have cargo.
        let program = if self.is_rust { &["cargo", "mcp"][..] } else { &["cargo-mcp"] };
        program.iter().map(|&word| word.into()).chain(self.arguments(client.project_variable)).collect()
    }

    fn arguments(&self, project_variable: Option<&str>) -> Vec<String> {
        let source = match (&self.source, project_variable) {
            (Source::Download(arguments), _) => arguments.clone(),
            (Source::Folder(folder), Some(project)) => {
                vec!["--path".into(), format!("{project}/{folder}").trim_end_matches('/').into()]
            }
            // Such a client starts servers where it was started itself, which may be deeper in the project.
            (Source::Folder(folder), None) => vec!["--from-git-root".into(), "--path".into(), format!("./{folder}")],
        };
        [vec!["run".into()], source, FeatureChoice::current().flags(), self.flags.clone()].concat()
    }

    /// Fails unless the command, run by this program in `project`, builds the package and serves its tools.
    pub fn try_out(&self, package: &Checked, project: &Path, node: Option<&Path>, progress: &dyn Progress) -> Result {
        let program = std::env::current_exe().cannot("find this program")?;
        let command = || {
            let mut command = Command::new(&program);
            command.args(self.arguments(None)).current_dir(project).env_remove("MCP_TRANSPORT");
            if let Some(node) = node {
                command.arg("--node").arg(node);
            }
            command
        };
        // With no input it ends once it is built, which may take longer than a handshake is waited for.
        progress.status("Starting", &format!("`cargo mcp {}`", self.arguments(None).join(" ")));
        programs::output(command().stdin(Stdio::null()), Kind::Package)?;
        let options = LaunchOptions { node: node.map(Into::into), ..LaunchOptions::default() };
        launch::check_loads(package, package.environment()?, &options, progress)?;
        trial::check_start(command(), package)
    }
}

fn folder_in(project: &Path, folder: &Path) -> Result<Source> {
    if !folder.starts_with(project) {
        let (folder, project) = (folder.display(), project.display());
        return Err(Error::usage(format!("{folder} is outside the project {project}, so a clone would not have it"))
            .help("move the package into the project, name it by a git URL or NAME@VERSION, or use --scope user"));
    }
    files::name_below(project, folder).map(Source::Folder)
}

/// A branch or `latest` would give a colleague other code than was tried here.
fn exact_download(package: &Checked, spec: &str, named: &Named) -> Result<Vec<String>> {
    let flag = |name: &str, value: &Option<String>| {
        value.as_ref().map(|value| format!("--{name}={}", programs::without_passwords(value)))
    };
    let unknown = || Error::package(format!("cannot tell which version of {} was fetched", package.manifest.name));
    if git::is_url(spec) {
        let commit = git::commit(&package.root, "HEAD").ok_or_else(unknown)?;
        let pinned = [programs::without_passwords(spec), format!("--rev={commit}")];
        return Ok(pinned.into_iter().chain(flag("subfolder", &named.subfolder)).collect());
    }
    let ((name, _), version) = spec.rsplit_once('@').zip(package.version()).ok_or_else(unknown)?;
    Ok([format!("{name}@{version}")].into_iter().chain(flag("registry", &named.registry)).collect())
}
