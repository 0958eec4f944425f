//! The one table of clients: where each keeps its servers, and how it refers to a variable.

use crate::util::error::{Error, Result};
use std::path::{Path, PathBuf};

pub struct Client {
    pub name: &'static str,
    user_file: fn(&Folders) -> PathBuf,
    project_file: Option<&'static str>,
    /// The top-level key that holds the servers.
    pub key: &'static str,
    /// Whether an entry says `"type": "stdio"`.
    pub names_type: bool,
    pub references: References,
}

#[derive(Clone, Copy, PartialEq)]
pub enum References {
    None,
    /// `env` values such as `${env:NAME}`; this is what comes before the name.
    Prefix(&'static str),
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

const ENV: References = References::Prefix("${env:");
const PLAIN: References = References::Prefix("${");
const USUAL: Client = Client {
    name: "",
    user_file: |_| PathBuf::new(),
    project_file: None,
    key: "mcpServers",
    names_type: false,
    references: ENV,
};

pub const CLIENTS: [Client; 9] = [
    Client { name: "claude-desktop", user_file: claude_desktop, references: References::None, ..USUAL },
    Client {
        name: "claude-code",
        user_file: |folders| variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| folders.home.clone()).join(".claude.json"),
        project_file: Some(".mcp.json"),
        names_type: true,
        references: PLAIN,
        ..USUAL
    },
    Client {
        name: "cursor",
        user_file: |folders| folders.home.join(".cursor/mcp.json"),
        project_file: Some(".cursor/mcp.json"),
        names_type: true,
        ..USUAL
    },
    Client {
        name: "vscode",
        user_file: |folders| folders.apps.join("Code/User/mcp.json"),
        project_file: Some(".vscode/mcp.json"),
        key: "servers",
        names_type: true,
        ..USUAL
    },
    Client { name: "cline", user_file: cline, ..USUAL },
    Client { name: "windsurf", user_file: windsurf, ..USUAL },
    Client {
        name: "zed",
        user_file: |folders| {
            if cfg!(target_os = "macos") { folders.home.join(".config") } else { folders.apps.clone() }
                .join("zed/settings.json")
        },
        project_file: Some(".zed/settings.json"),
        key: "context_servers",
        references: References::None,
        ..USUAL
    },
    Client {
        name: "codex",
        user_file: |folders| variable("CODEX_HOME").unwrap_or_else(|| folders.home.join(".codex")).join("config.toml"),
        project_file: Some(".codex/config.toml"),
        key: "mcp_servers",
        references: References::ByName,
        ..USUAL
    },
    Client {
        name: "gemini",
        user_file: |folders| folders.home.join(".gemini/settings.json"),
        project_file: Some(".gemini/settings.json"),
        references: PLAIN,
        ..USUAL
    },
];

fn variable(name: &str) -> Option<PathBuf> {
    mcp_tools_runtime::environment::value_of(name).map(Into::into)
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
    let current = folders.home.join(".cline/data/settings/cline_mcp_settings.json");
    let older = folders.apps.join("Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json");
    variable("CLINE_MCP_SETTINGS_PATH").unwrap_or(if older.exists() && !current.exists() { older } else { current })
}

/// Windsurf became Devin Desktop, whose agent reads another file.
fn windsurf(folders: &Folders) -> PathBuf {
    let devin = if cfg!(windows) { folders.apps.join("devin") } else { folders.home.join(".config/devin") };
    if devin.is_dir() { devin } else { folders.home.join(".codeium/windsurf") }.join("mcp_config.json")
}

impl Client {
    pub fn file(&self, scope: Scope, project: &Path) -> Result<PathBuf> {
        if scope == Scope::Project {
            let missing =
                || Error::usage(format!("{} has no configuration for a project", self.name)).help("use --scope user");
            return self.project_file.map(|file| project.join(file)).ok_or_else(missing);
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
