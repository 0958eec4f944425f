//! The one table of clients: where each keeps its servers, and how it refers to a variable.

use crate::util::error::{Error, Result};
use std::path::{Path, PathBuf};

pub struct Client {
    pub name: &'static str,
    user_file: fn(&Folders) -> PathBuf,
    /// The first of these that exists, or else the last.
    project_files: &'static [&'static str],
    /// What the client demands before it reads a project's file.
    pub project_condition: Option<&'static str>,
    /// How a project's entry names the project's folder, if the client has a way.
    pub project_variable: Option<&'static str>,
    /// The top-level key that holds the servers.
    pub key: &'static str,
    pub shape: Shape,
    pub references: References,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `command`, `args` and `env`.
    Plain,
    /// The same, with `"type": "stdio"`.
    Typed,
    /// `"type": "local"`, and the program with its arguments as a list under `command`.
    CommandList,
}

/// How a variable of the client's environment reaches the server.
#[derive(Clone, Copy, PartialEq)]
pub enum References {
    None,
    /// The server inherits the whole environment.
    Inherited,
    /// `${NAME}` in `env`.
    Plain,
    /// The same, but `${NAME:-}` if it may be unset.
    Shell,
    /// `${env:NAME}` in `env`.
    Env,
    /// `${env:NAME}` in `env`, under a forwarding name. Cline's extension passes on only what `env` refers to. Its CLI
    /// reads the same file, passes on everything and expands nothing, so a reference under `NAME` would hide the value.
    Forwarded,
    /// A list of names under `env_vars`.
    ByName,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    User,
    Project,
}

struct Folders {
    home: PathBuf,
    /// `~/Library/Application Support`, `%APPDATA%` or `~/.config`.
    apps: PathBuf,
}

const USUAL: Client = Client {
    name: "",
    user_file: |_| PathBuf::new(),
    project_files: &[],
    project_condition: None,
    project_variable: None,
    key: "mcpServers",
    shape: Shape::Plain,
    references: References::Env,
};

pub const CLIENTS: [Client; 10] = [
    Client { name: "claude-desktop", user_file: claude_desktop, references: References::None, ..USUAL },
    Client {
        name: "claude-code",
        user_file: |folders| variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| folders.home.clone()).join(".claude.json"),
        project_files: &[".mcp.json"],
        project_condition: Some("once you have approved it"),
        shape: Shape::Typed,
        references: References::Shell,
        ..USUAL
    },
    Client {
        name: "cursor",
        user_file: |folders| folders.home.join(".cursor/mcp.json"),
        project_files: &[".cursor/mcp.json"],
        project_variable: Some("${workspaceFolder}"),
        shape: Shape::Typed,
        ..USUAL
    },
    Client {
        name: "vscode",
        user_file: |folders| vscode_data(folders).join("User/mcp.json"),
        project_files: &[".vscode/mcp.json"],
        project_variable: Some("${workspaceFolder}"),
        key: "servers",
        shape: Shape::Typed,
        ..USUAL
    },
    Client { name: "cline", user_file: cline, references: References::Forwarded, ..USUAL },
    Client { name: "windsurf", user_file: windsurf, ..USUAL },
    Client {
        name: "zed",
        user_file: |folders| {
            if cfg!(target_os = "macos") { folders.home.join(".config") } else { folders.apps.clone() }
                .join("zed/settings.json")
        },
        project_files: &[".zed/settings.json"],
        key: "context_servers",
        references: References::None,
        ..USUAL
    },
    Client {
        name: "codex",
        user_file: |folders| variable("CODEX_HOME").unwrap_or_else(|| folders.home.join(".codex")).join("config.toml"),
        project_files: &[".codex/config.toml"],
        project_condition: Some("once you have marked the project as trusted"),
        key: "mcp_servers",
        references: References::ByName,
        ..USUAL
    },
    Client {
        name: "gemini",
        user_file: |folders| {
            variable("GEMINI_CLI_HOME").unwrap_or_else(|| folders.home.clone()).join(".gemini/settings.json")
        },
        project_files: &[".gemini/settings.json"],
        project_condition: Some("when it is started in the folder that holds .gemini, and trusts that folder"),
        references: References::Plain,
        ..USUAL
    },
    Client {
        name: "opencode",
        user_file: opencode,
        project_files: &OPENCODE_FILES,
        key: "mcp",
        shape: Shape::CommandList,
        references: References::Inherited,
        ..USUAL
    },
];

const OPENCODE_FILES: [&str; 2] = ["opencode.jsonc", "opencode.json"];

fn variable(name: &str) -> Option<PathBuf> {
    mcp_tools_runtime::environment::value_of(name).and_then(|path| std::path::absolute(path).ok())
}

/// The first of `names` that is in `folder`, or else the last.
fn existing_or_last(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().find(|name| folder.join(name).exists()).or(names.last()).map(|name| folder.join(name))
}

/// For the clients that follow the XDG convention on macOS too.
fn xdg_config(folders: &Folders) -> PathBuf {
    variable("XDG_CONFIG_HOME").unwrap_or_else(|| folders.home.join(".config"))
}

fn vscode_data(folders: &Folders) -> PathBuf {
    match variable("VSCODE_PORTABLE") {
        Some(portable) => portable.join("user-data"),
        None => variable("VSCODE_APPDATA").unwrap_or_else(|| folders.apps.clone()).join("Code"),
    }
}

fn opencode(folders: &Folders) -> PathBuf {
    let folder = variable("OPENCODE_CONFIG_DIR").unwrap_or_else(|| xdg_config(folders).join("opencode"));
    variable("OPENCODE_CONFIG").or_else(|| existing_or_last(&folder, &OPENCODE_FILES)).unwrap_or_default()
}

/// The Microsoft Store's build reads a folder of its own, and never the usual one.
fn claude_desktop(folders: &Folders) -> PathBuf {
    let packages = variable("LOCALAPPDATA")
        .and_then(|local| local.join("Packages").read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut packaged = packages
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|entry| entry.path().join("LocalCache/Roaming/Claude"));
    packaged
        .find(|folder| folder.is_dir())
        .unwrap_or_else(|| folders.apps.join("Claude"))
        .join("claude_desktop_config.json")
}

fn cline(folders: &Folders) -> PathBuf {
    const FILE: &str = "settings/cline_mcp_settings.json";
    let data = variable("CLINE_DATA_DIR").or_else(|| Some(variable("CLINE_DIR")?.join("data")));
    if let Some(chosen) = variable("CLINE_MCP_SETTINGS_PATH").or_else(|| Some(data?.join(FILE))) {
        return chosen;
    }
    let current = folders.home.join(".cline/data").join(FILE);
    let older = vscode_data(folders).join("User/globalStorage/saoudrizwan.claude-dev").join(FILE);
    if older.exists() && !current.exists() { older } else { current }
}

/// Windsurf became Devin Desktop, whose agent reads another file.
fn windsurf(folders: &Folders) -> PathBuf {
    let devin = if cfg!(windows) { folders.apps.join("devin") } else { xdg_config(folders).join("devin") };
    if devin.is_dir() { devin } else { folders.home.join(".codeium/windsurf") }.join("mcp_config.json")
}

impl Client {
    pub fn file(&self, scope: Scope, project: &Path) -> Result<PathBuf> {
        if scope == Scope::Project {
            let missing =
                || Error::usage(format!("{} has no configuration for a project", self.name)).help("use --scope user");
            return existing_or_last(project, self.project_files).ok_or_else(missing);
        }
        let (home, apps) = dirs::home_dir()
            .zip(dirs::config_dir())
            .ok_or_else(|| Error::environment("cannot find the home folder"))?;
        Ok((self.user_file)(&Folders { home, apps }))
    }

    /// Gemini CLI's policy rules split a tool's name at the first `_`.
    pub fn entry_name(&self, server: &str) -> String {
        if self.name == "gemini" { server.replace('_', "-") } else { server.into() }
    }
}
