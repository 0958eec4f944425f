//! `install` and `uninstall`: starts a server, and edits clients' configuration. A user's entry starts a copy in a
//! stable place, and a project's entry starts `cargo mcp run`.

pub mod clients;
mod config;
mod copy;
mod entry;
mod removal;
mod shared;

use crate::host::launch;
use crate::host::{self, BuildOptions};
use crate::lint::check::Checked;
use crate::ops::shipping::server::{self, ServerFiles};
use crate::ops::shipping::trial;
use crate::registry::fetch::Origin;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use crate::util::{files, git};
use clients::{Client, Scope};
use config::Config;
use entry::Entry;
use serde_json::{Value, json};
pub use shared::Named;
use shared::SharedCommand;
use std::collections::BTreeSet;
use std::env::consts::{EXE_EXTENSION, EXE_SUFFIX};
use std::path::{Path, PathBuf};

/// Lists the configuration files that refer to an installed server, one a line.
const USERS_FILE: &str = "used-by.txt";
/// Names the package that an installed server was made from.
const SOURCE_FILE: &str = "source.txt";

pub struct Destination {
    pub clients: Vec<&'static Client>,
    pub scope: Scope,
    pub dry_run: bool,
    /// Replace or remove an entry that is not ours.
    pub force: bool,
}

pub struct InstallOptions {
    pub named: Named,
    pub name: Option<String>,
    pub grant: Vec<String>,
    /// The flags that choose the entry's tools. The server is tried without them, so that it lists every tool.
    pub choice_flags: Vec<String>,
    pub debug: bool,
    pub node: Option<PathBuf>,
}

/// Installed servers are kept outside any target directory, so that `cargo clean` breaks no client.
fn servers_dir() -> Result<PathBuf> {
    Ok(files::data_dir()?.join("servers"))
}

/// Keeps other commands from replacing or deleting a server. It is taken before the lock of any client's file.
fn lock_servers() -> Result<std::fs::File> {
    files::lock(&servers_dir()?)
}

fn server_dir(name: &str) -> Result<PathBuf> {
    if !crate::util::regex!("^[A-Za-z0-9][A-Za-z0-9_-]*$").is_match(name) || name == "workspace" {
        return Err(Error::usage(format!("`{name}` cannot name a server in a client"))
            .help("pass --name with letters, digits, `-` and `_`"));
    }
    Ok(servers_dir()?.join(name))
}

/// The folder of the installed server that an entry starts, if it is one of ours.
fn folder_of(entry: &Value) -> Option<PathBuf> {
    let folder = Path::new(*entry::words_of(entry).first()?).parent()?;
    (folder.parent()? == servers_dir().ok()? && folder.file_name().is_some()).then(|| folder.into())
}

fn project_dir() -> Result<PathBuf> {
    let here = files::current_dir()?;
    Ok(git::top_level(&here).unwrap_or(here))
}

/// All entries of one name share a program, so another package of that name would take over every one of them.
fn check_source(folder: &Path, source: &str, name: &str) -> Result {
    let has_moved = |other: &Path| other.is_absolute() && !other.exists();
    match files::read_if_present(&folder.join(SOURCE_FILE))? {
        Some(other) if other != source && !has_moved(other.as_ref()) => {
            Err(Error::usage(format!("`{name}` is already installed, from {other}"))
                .help("pass another --name, or --force to replace it in every client"))
        }
        _ => Ok(()),
    }
}

impl Destination {
    fn our_entry<'a>(&self, config: &'a Config, name: &str) -> Option<&'a Value> {
        let is_shared = |entry| self.scope == Scope::Project && shared::is_shared(&entry::words_of(entry));
        config.entry(name).filter(|&entry| folder_of(entry).is_some() || is_shared(entry))
    }

    /// Reads every file before anything is changed, and refuses an entry called `name` that someone else wrote.
    fn open(&self, name: &str) -> Result<Vec<(&'static Client, Config)>> {
        let project = project_dir()?;
        let open =
            |&client: &&'static Client| Ok((client, self.read(client, &client.file(self.scope, &project)?, name)?));
        self.clients.iter().map(open).collect()
    }

    fn read(&self, client: &Client, file: &Path, name: &str) -> Result<Config> {
        let config = Config::read(file, client.key)?;
        let entry_name = client.entry_name(name);
        if !self.force && config.entry(&entry_name).is_some() && self.our_entry(&config, &entry_name).is_none() {
            return Err(Error::usage(format!("{} has an entry `{name}` that cargo mcp did not write", file.display()))
                .help("pass --force to go ahead all the same; `install` also takes another --name"));
        }
        Ok(config)
    }

    fn save(&self, config: &Config, verb: &str, name: &str, progress: &dyn Progress) -> Result {
        let text = config.text();
        if files::read_if_present(&config.path)? != config.original {
            return Err(Error::environment(format!(
                "{} was changed by another program meanwhile",
                config.path.display()
            ))
            .help("try again"));
        }
        if let Some(original) = config.original.as_ref().filter(|&original| *original != text) {
            let file_name = format!("{}.cargo-mcp.bak", config.path.file_name().unwrap_or_default().to_string_lossy());
            // Beside a project's file, a copy could be committed although the file itself is ignored.
            let elsewhere =
                files::data_dir()?.join("backups").join(files::short_hash(config.path.as_os_str().as_encoded_bytes()));
            let folder =
                if self.scope == Scope::Project { &elsewhere } else { config.path.parent().unwrap_or(&elsewhere) };
            let backup = folder.join(file_name);
            files::write_with_mode(&backup, original.as_bytes(), 0o600)?;
            progress.status("Saved", &format!("a backup as {}", backup.display()));
        }
        files::write_with_mode(&config.path, text.as_bytes(), if self.scope == Scope::User { 0o600 } else { 0o666 })?;
        progress.status(verb, &format!("`{name}` in {}", config.path.display()));
        Ok(())
    }
}

/// What an entry starts.
enum Start {
    Copy { program: String, arguments: Vec<String> },
    Shared(SharedCommand),
}

impl Start {
    /// `program` is where a copy would be, without its extension.
    fn of(package: &Checked, origin: Origin, scope: Scope, program: &Path, options: &InstallOptions) -> Result<Self> {
        let grants = launch::grant_flags(&options.grant);
        if scope == Scope::User {
            let arguments = [trial::node_flags(package, options.node.clone())?, grants].concat();
            return Ok(Self::Copy { program: format!("{}{EXE_SUFFIX}", program.display()), arguments });
        }
        let release = (package.is_rust() && !options.debug).then(|| "--release".to_owned());
        let flags = release.into_iter().chain(grants).collect();
        SharedCommand::new(package, origin, &options.named, &project_dir()?, flags).map(Self::Shared)
    }

    /// The program, and then its arguments.
    fn words(&self, client: &Client) -> Vec<String> {
        match self {
            Self::Copy { program, arguments } => [std::slice::from_ref(program), arguments].concat(),
            Self::Shared(command) => command.words(client),
        }
    }
}

/// What a dry run would set in a configuration file.
pub struct PlannedEntry {
    pub file: PathBuf,
    pub change: Value,
}

/// Returns the entries that a dry run would set, and otherwise none.
pub fn install(
    package: &Checked,
    origin: Origin,
    destination: &Destination,
    options: &InstallOptions,
    progress: &dyn Progress,
) -> Result<Vec<PlannedEntry>> {
    let name = options
        .name
        .clone()
        .unwrap_or_else(|| package.manifest.name.trim_start_matches('@').replace(['/', '.', ' '], "-"));
    let folder = server_dir(&name)?;
    let source = match origin {
        Origin::Downloaded => format!("a download of {}", package.package_name().unwrap_or(&package.manifest.name)),
        Origin::Local | Origin::Npm => package.root.display().to_string(),
    };
    let check_free = || -> Result<_> {
        let configs = destination.open(&name)?;
        if !destination.force && destination.scope == Scope::User {
            check_source(&folder, &source, &name)?;
        }
        Ok(configs)
    };
    let configs = check_free()?;
    let start = Start::of(package, origin, destination.scope, &folder.join(&name), options)?;
    let entry_for = |client: &Client, old: Option<&Value>| {
        let words = [start.words(client), options.choice_flags.clone()].concat();
        let mut entry = Entry::new(client, destination.scope, &words);
        entry.pass_on(&package.manifest.variables(), client, old.unwrap_or(&Value::Null), progress);
        entry
    };
    if destination.dry_run {
        let plan = |(client, config): (&Client, Config)| {
            let entry_name = client.entry_name(&name);
            let entry = entry_for(client, destination.our_entry(&config, &entry_name));
            PlannedEntry { file: config.path, change: json!({ client.key: { entry_name: entry.members } }) }
        };
        return Ok(configs.into_iter().map(plan).collect());
    }

    let server = match &start {
        Start::Copy { arguments, .. } => {
            let server = build(package, &name, origin, options, progress)?;
            copy::try_out(&server, arguments, package, progress)?;
            progress.status("Checked", &format!("`{name}` answers from the root folder, in a bare environment"));
            Some(server)
        }
        Start::Shared(command) => {
            command.try_out(package, &project_dir()?, options.node.as_deref(), progress)?;
            progress.status("Checked", &format!("`{name}` answers; whoever uses the entry needs `cargo mcp`"));
            None
        }
    };

    let _servers = lock_servers()?;
    // Check again, since the build took time, and clients and other installs write these files too.
    let configs = check_free()?;
    if let Some(server) = &server {
        copy::put_in_place(server, &folder)?;
        files::write(&folder.join(SOURCE_FILE), &source)?;
    }
    for (client, Config { path, .. }) in configs {
        let _file = files::lock_file_for_edit(&path)?;
        let (mut config, entry_name) = (destination.read(client, &path, &name)?, client.entry_name(&name));
        let old = destination.our_entry(&config, &entry_name);
        let (entry, old_copy) = (entry_for(client, old), old.and_then(folder_of));
        if old.is_none() {
            config.remove(&[&entry_name])?;
        }
        config.merge(&entry_name, &entry.members)?;
        for variable in &entry.outdated {
            config.remove(&[&entry_name, "env", variable])?;
        }
        destination.save(&config, "Installed", &entry_name, progress)?;
        if server.is_some() {
            record_use(&folder, &path, true, progress)?;
        } else if let Some(old_copy) = old_copy {
            record_use(&old_copy, &path, false, progress)?;
        }
        progress.note(&format!("restart {} to use it", client.name));
        if let Some(condition) = client.project_condition.filter(|_| destination.scope == Scope::Project) {
            progress.note(&format!("{} uses a project's entry only {condition}", client.name));
        }
    }
    if let Some(server) = &server {
        remove_unused_programs(&folder, server)?;
    }
    Ok(Vec::new())
}

/// Deletes each program in `folder` that an earlier install left under another name, once no entry starts it.
fn remove_unused_programs(folder: &Path, server: &ServerFiles) -> Result {
    let users = files::read_if_present(&folder.join(USERS_FILE))?.unwrap_or_default();
    let mut in_use: Vec<_> = server.files.keys().map(|path| folder.join(path)).collect();
    for user in users.lines() {
        for key in BTreeSet::from_iter(clients::CLIENTS.iter().map(|client| client.key)) {
            // A file that cannot be read may start any of them.
            let Ok(config) = Config::read(user.as_ref(), key) else { return Ok(()) };
            in_use.extend(config.entries().filter_map(|entry| entry::words_of(entry).first().map(PathBuf::from)));
        }
    }
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let is_program = path.is_file() && path.extension().unwrap_or_default() == EXE_EXTENSION;
        if is_program && !in_use.contains(&path) {
            // Windows cannot delete a running program, and the next `install` tries again.
            let _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}

fn build(
    package: &Checked,
    name: &str,
    origin: Origin,
    options: &InstallOptions,
    progress: &dyn Progress,
) -> Result<ServerFiles> {
    let target_dir = if origin == Origin::Local {
        host::refresh_types(package, progress)?;
        None
    } else {
        Some(launch::shared_target_dir()?)
    };
    let options = BuildOptions { release: !options.debug, target: None, target_dir };
    server::for_this_machine(package, name, &options, progress)
}

/// Records whether `config` refers to the server in `folder`, and removes the server once no configuration does.
fn record_use(folder: &Path, config: &Path, is_used: bool, progress: &dyn Progress) -> Result {
    if !folder.exists() {
        return Ok(());
    }
    let listed = files::read_if_present(&folder.join(USERS_FILE))?.unwrap_or_default();
    let config = config.display().to_string();
    let mut users: BTreeSet<_> = listed.lines().filter(|user| *user != config).collect();
    if is_used {
        users.insert(&config);
    }
    if users.is_empty() {
        // Windows cannot delete a running program. The entry is already removed, so this is only a warning.
        if let Err(error) = files::remove_dir(folder) {
            progress.warn(&format!("{}; delete it once the client has quit", error.message));
        }
        Ok(())
    } else {
        files::write(&folder.join(USERS_FILE), Vec::from_iter(users).join("\n"))
    }
}

pub fn uninstall(name: &str, destination: &Destination, progress: &dyn Progress) -> Result {
    let mut configs = destination.open(name)?;
    let searched: Vec<_> = configs.iter().map(|(_, config)| config.path.display().to_string()).collect();
    configs.retain(|(client, config)| config.entry(&client.entry_name(name)).is_some());
    if configs.is_empty() {
        return Err(Error::usage(format!("there is no entry `{name}` in {}", searched.join(" or ")))
            .help("give the name, --client and --scope that it was installed with"));
    }
    if destination.dry_run {
        for (client, config) in configs {
            let entry_name = client.entry_name(name);
            progress.status("Dry run", &format!("would remove `{entry_name}` from {}", config.path.display()));
        }
        return Ok(());
    }
    let _servers = lock_servers()?;
    for (client, Config { path, .. }) in configs {
        let _file = files::lock_file_for_edit(&path)?;
        let (mut config, entry_name) = (destination.read(client, &path, name)?, client.entry_name(name));
        // The folder comes from the entry, because a client may spell the name in its own way.
        let folder = config.entry(&entry_name).and_then(folder_of);
        config.remove(&[&entry_name])?;
        destination.save(&config, "Removed", &entry_name, progress)?;
        if let Some(folder) = folder {
            record_use(&folder, &path, false, progress)?;
        }
    }
    Ok(())
}
