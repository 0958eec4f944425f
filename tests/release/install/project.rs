//! `--scope project`: an entry that is committed, and works in a colleague's clone.

use super::{CODEX, CURSOR, Home, ONLY_A_PROMPT};
use crate::package::{self, greet};
use crate::registry::Registry;
use crate::support::{CARGO_MCP, Ran, run};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Each client that reads a project's file, with that file and the key that holds its servers.
const CLIENTS: [(&str, &str, &str); 7] = [
    ("codex", CODEX, "mcp_servers"),
    ("cursor", CURSOR, "mcpServers"),
    ("gemini", ".gemini/settings.json", "mcpServers"),
    ("claude-code", ".mcp.json", "mcpServers"),
    ("vscode", ".vscode/mcp.json", "servers"),
    ("zed", ".zed/settings.json", "context_servers"),
    ("opencode", "opencode.json", "mcp"),
];

fn home_with_project() -> Home {
    let home = Home::with(&[("work/.mcp.json", "{}"), ("work/src/file", ""), ("work/.gitignore", "Cargo.lock")]);
    home.git("work", &["init", "-q"]);
    home
}

fn in_project(home: &Home, arguments: &[&str]) -> Command {
    let mut command = home.command(arguments);
    command.args(["--scope", "project"]).current_dir(home.join("work/src"));
    command
}

fn install(home: &Home, package: &str, clients: &str) -> Ran {
    run(&mut in_project(home, &["install", package, "--debug", "--client", clients]))
}

fn words(entry: &Value) -> Vec<&str> {
    let listed = entry["command"].as_array().or(entry["args"].as_array()).unwrap();
    entry["command"].as_str().into_iter().chain(listed.iter().map(|word| word.as_str().unwrap())).collect()
}

/// The entry as a client starts it in `project`, for someone who has `cargo-mcp` on PATH.
fn start(entry: &Value, project: &Path, folder: &Path) -> Command {
    let words = words(entry);
    let path = std::env::var("PATH").unwrap();
    let mut command = crate::support::command(words[0], folder);
    command.env("PATH", format!("{}:{path}", Path::new(CARGO_MCP).parent().unwrap().display()));
    command.args(words[1..].iter().map(|word| word.replace("${workspaceFolder}", project.to_str().unwrap())));
    command
}

#[test]
fn every_clients_entry_works_in_a_clone() {
    let (home, clients) = (home_with_project(), CLIENTS.map(|(name, ..)| name).join(","));
    package::write_rust(&home, "work/my tools", "shared");
    home.replace("work/my tools/mcp-tools.yaml", "GREET_KEY,", "KIT_REGION, secret: false,");
    install(&home, "../my tools", "cursor,claude-desktop").exits(2).says("no configuration for a project");
    install(&home, "../my tools", &clients).exits(0).says("a backup as").says("as trusted");
    let written = home.git("work", &["ls-files", "--others", "--exclude=my tools", "--exclude=.gitignore"]).stdout;
    assert_eq!(written.lines().collect::<Vec<_>>(), [&CLIENTS.map(|(_, file, _)| file)[..], &["src/file"]].concat());
    assert!(!home.server("shared").exists());

    home.commit("work");
    home.git(".", &["clone", "-q", "work", "clone"]);
    std::fs::remove_dir_all(home.join("work")).unwrap();
    for (client, file, key) in CLIENTS {
        let (file, clone) = (format!("clone/{file}"), home.join("clone"));
        let text = home.read(&file);
        assert!(!text.contains(home.path().to_str().unwrap()) && !text.contains("north"), "{text}");
        let folder = if matches!(client, "cursor" | "vscode") { home.join(".") } else { clone.join("src") };
        assert_eq!(greet(&mut start(&home.parsed(&file)[key]["shared"], &clone, &folder)).0, "Hello, Ada!", "{client}");
    }
    let mut uninstall = home.command(&["uninstall", "shared", "--scope", "project", "--client", &clients]);
    run(uninstall.current_dir(home.join("clone"))).exits(0);
    assert!(CLIENTS.iter().all(|(_, file, _)| !home.read(&format!("clone/{file}")).contains("shared")));
}

#[test]
fn an_entry_for_a_copy_on_this_machine_is_replaced_with_its_copy() {
    let home = home_with_project();
    home.write("work/notes/mcp-tools.yaml", ONLY_A_PROMPT);
    let earlier = json!({ "command": home.server("notes/cargo-mcp"), "args": ["run", "/old"], "timeout": 5 });
    home.write("work/.mcp.json", json!({ "mcpServers": { "notes": earlier } }).to_string());
    home.write(home.server("notes/used-by.txt").to_str().unwrap(), home.join("work/.mcp.json").to_str().unwrap());
    for _ in 0..2 {
        install(&home, "../notes", "claude-code").exits(0);
        let entry = &home.parsed("work/.mcp.json")["mcpServers"]["notes"];
        assert_eq!(words(entry), ["cargo-mcp", "run", "--from-git-root", "--path", "./notes"]);
        assert!(entry["timeout"] == 5 && !home.server("notes").exists());
    }
}

#[test]
fn a_package_that_a_clone_lacks_or_cannot_build_gets_no_entry() {
    let home = home_with_project();
    home.write("notes/mcp-tools.yaml", ONLY_A_PROMPT);
    install(&home, "../../notes", "claude-code").exits(2).says("outside the project").says("--scope user");
    package::write_rust(&home, "work/broken", "broken");
    home.replace("work/broken/src/lib.rs", "Ok(", "Okay(");
    install(&home, "../broken", "claude-code").exits(1).says("Okay");
    assert_eq!(home.read("work/.mcp.json"), "{}");
}

#[test]
fn a_download_is_named_by_its_exact_version() {
    let home = home_with_project();
    home.write("source/notes/mcp-tools.yaml", ONLY_A_PROMPT);
    home.git("source", &["init", "-q"]);
    home.commit("source");
    let url = format!("file://{}", home.join("source").display());
    run(&mut in_project(&home, &["install", &url, "--subfolder", "notes", "--client", "claude-code"])).exits(0);
    let commit = format!("--rev={}", home.git("source", &["rev-parse", "HEAD"]).stdout.trim());
    let servers = || home.parsed("work/.mcp.json")["mcpServers"].clone();
    assert_eq!(words(&servers()["notes"]), ["cargo-mcp", "run", &url, &commit, "--subfolder=notes"]);

    let (registry, name) = (Registry::start(), format!("pinned{}", fastrand::u32(..)));
    registry.upload(package::rust(&name).path());
    let latest = format!("{name}@latest");
    run(&mut registry.aim(in_project(&home, &["install", &latest, "--debug", "--client", "claude-code"]))).exits(0);
    assert_eq!(words(&servers()[&name])[..4], ["cargo", "mcp", "run", &format!("{name}@0.1.0")]);
}
