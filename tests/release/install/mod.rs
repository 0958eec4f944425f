//! `install` and `uninstall`, in a scratch home folder.

mod choosing;
mod copies;
mod environment;
mod neighbours;
mod project;

use crate::package::{self, bare, greet, home_of};
use crate::registry::Registry;
use crate::support::{Ran, Scratch, cargo_mcp, fixture, run, shared_dir};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

const SECRET: &str = "hunter2-hunter2";
const CURSOR: &str = ".cursor/mcp.json";
const CLINE: &str = ".cline/data/settings/cline_mcp_settings.json";
const CODEX: &str = ".codex/config.toml";
/// Each client, with its file and the key that holds its servers.
const CLIENTS: [(&str, &str, &str); 10] = [
    ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers"),
    ("claude-code", ".claude.json", "mcpServers"),
    ("cursor", CURSOR, "mcpServers"),
    ("vscode", ".config/Code/User/mcp.json", "servers"),
    ("cline", CLINE, "mcpServers"),
    ("windsurf", ".codeium/windsurf/mcp_config.json", "mcpServers"),
    ("zed", ".config/zed/settings.json", "context_servers"),
    ("codex", CODEX, "mcp_servers"),
    ("gemini", ".gemini/settings.json", "mcpServers"),
    ("opencode", ".config/opencode/opencode.json", "mcp"),
];
/// Each of these would lead a test to a real client's file.
const CLIENT_VARIABLES: [&str; 10] = [
    "CLAUDE_CONFIG_DIR",
    "CLINE_DATA_DIR",
    "CLINE_DIR",
    "CLINE_MCP_SETTINGS_PATH",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "VSCODE_APPDATA",
    "VSCODE_PORTABLE",
];

struct Home(Scratch);

impl std::ops::Deref for Home {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        Self(Scratch::with(files))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = cargo_mcp(self.path(), arguments);
        command.env("HOME", self.path()).env("KIT_KEY", SECRET).env("KIT_REGION", "north");
        command
            .env("CARGO_HOME", home_of("CARGO_HOME", ".cargo"))
            .env("RUSTUP_HOME", home_of("RUSTUP_HOME", ".rustup"));
        let folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "CARGO_MCP_DATA_DIR"];
        for name in folders.into_iter().chain(CLIENT_VARIABLES) {
            command.env_remove(name);
        }
        command
    }

    fn installer(&self, clients: &str) -> Command {
        self.command(&["install", "--debug", fixture("kit").to_str().unwrap(), "--client", clients])
    }

    fn install(&self, clients: &str, flags: &[&str]) -> Ran {
        run(self.installer(clients).args(flags))
    }

    fn uninstall(&self, name: &str, clients: &str, flags: &[&str]) -> Ran {
        run(self.command(&["uninstall", name, "--client", clients]).args(flags))
    }

    fn parsed(&self, path: &str) -> Value {
        let text = self.read(path);
        if path.ends_with(".toml") {
            return toml_edit::de::from_str(&text).unwrap();
        }
        let root = jsonc_parser::cst::CstRootNode::parse(text.trim_start_matches('\u{feff}'), &Default::default());
        root.unwrap().to_serde_value().unwrap()
    }

    fn mode(&self, path: &str) -> u32 {
        fs::metadata(self.join(path)).unwrap().permissions().mode() & 0o777
    }

    fn server(&self, name: &str) -> PathBuf {
        self.join(".local/share/cargo-mcp/servers").join(name)
    }
}

fn all_clients() -> String {
    CLIENTS.map(|(name, ..)| name).join(",")
}

fn program(entry: &Value) -> Value {
    entry["command"].get(0).unwrap_or(&entry["command"]).clone()
}

fn start(entry: &Value) -> Command {
    let mut command = bare(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    command
}

#[test]
fn each_client_gets_its_own_form_and_never_a_secret() {
    let home = Home::with(&[]);
    let ran = home.install(&all_clients(), &["--grant", "kit:region"]).exits(0);
    let ran = ran.says("claude-desktop cannot refer to a variable: add the required KIT_KEY").says("zed cannot refer");
    let shell = json!({ "KIT_KEY": "${KIT_KEY}", "KIT_REGION": "${KIT_REGION:-}" });
    let env = json!({ "KIT_KEY": "${env:KIT_KEY}", "KIT_REGION": "${env:KIT_REGION}" });
    let forwarded = json!({ "MCP_FORWARDED_KIT_KEY": env["KIT_KEY"], "MCP_FORWARDED_KIT_REGION": env["KIT_REGION"] });
    for (client, file, key) in CLIENTS {
        let mut expected = match client {
            "claude-desktop" | "zed" => json!({ "env": { "KIT_REGION": "north" } }),
            "claude-code" => json!({ "type": "stdio", "env": shell }),
            "cursor" | "vscode" => json!({ "type": "stdio", "env": env }),
            "cline" => json!({ "env": forwarded }),
            "windsurf" => json!({ "env": env }),
            "codex" => json!({ "env_vars": ["KIT_KEY", "KIT_REGION"] }),
            "opencode" => json!({ "type": "local", "command": [home.server("kit/kit"), "--grant=kit:region"] }),
            _ => json!({ "env": { "KIT_KEY": "${KIT_KEY}", "KIT_REGION": "${KIT_REGION}" } }),
        };
        if client != "opencode" {
            (expected["command"], expected["args"]) = (json!(home.server("kit/kit")), json!(["--grant=kit:region"]));
        }
        assert_eq!(home.parsed(file), json!({ key: { "kit": expected } }), "{client}");
        assert_eq!(home.mode(file), 0o600);
        assert!(
            ran.stderr.contains(home.join(file).to_str().unwrap()) && !ran.stderr.contains(SECRET),
            "{}",
            ran.stderr
        );
    }
    home.uninstall("kit", "zed", &[]).exits(0);
    assert_eq!(greet(&mut start(&home.parsed(CURSOR)["mcpServers"]["kit"])).0, "Hello, Ada!");
    home.uninstall("kit", &all_clients(), &[]).exits(0);
    assert!(!home.server("kit").exists());
    home.uninstall("kit", "cursor", &[]).exits(2).says("no entry `kit`");
}

#[test]
fn a_file_is_edited_in_place_and_comes_back_as_it_was() {
    let json = "// Mine\n{\n\t\"zoom\": 1.50, /* big */\n\t\"KEY\": {\n\t\t// The other one\n\t\t\"other\": { \"command\": \"C:\\\\é\\u00e9.exe\" }\n\t},\n\t\"a\": [12345678901234567890123,],\n}\n";
    let toml = "# Mine\nmodel = 'o3'  # big\n\n[KEY.other]\n# The other one\ncommand = 'C:\\é.exe'\n\n[a]\nday = 2020-01-01\n# The end\n";
    for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let home = Home::with(&[]);
        let original = |file, key| {
            start.to_owned() + &if file == CODEX { toml } else { json }.replace("KEY", key).replace('\n', line_end)
        };
        for (_, file, key) in CLIENTS {
            home.write(file, original(file, key));
            fs::set_permissions(home.join(file), fs::Permissions::from_mode(0o640)).unwrap();
        }
        home.install(&all_clients(), &[]).exits(0);
        for (_, file, key) in CLIENTS {
            let (text, backup) = (home.read(file), format!("{file}.cargo-mcp.bak"));
            assert_eq!((home.read(&backup), home.mode(&backup), home.mode(file)), (original(file, key), 0o600, 0o640));
            assert_eq!(text.matches(line_end).count(), text.matches('\n').count(), "{text:?}");
            assert!(program(&home.parsed(file)[key]["kit"]).is_string(), "{text}");
        }
        let installed = CLIENTS.map(|(_, file, _)| home.read(file));
        home.install(&all_clients(), &[]).exits(0);
        assert_eq!(CLIENTS.map(|(_, file, _)| home.read(file)), installed);
        home.uninstall("kit", &all_clients(), &[]).exits(0);
        for (_, file, key) in CLIENTS {
            assert_eq!((home.read(file), home.mode(file)), (original(file, key), 0o640));
        }
    }
}

#[test]
fn empty_linked_and_compact_files_are_filled_in() {
    let home = Home::with(&[
        ("dotfiles/cursor.json", r#"{"mcpServers":null}"#),
        (".cursor/rules", ""),
        (".claude.json", ""),
        (".gemini/settings.json", "// Nothing yet"),
        (CODEX, "mcp_servers = { other = { command = 'x' } }"),
    ]);
    std::os::unix::fs::symlink(home.join("dotfiles/cursor.json"), home.join(CURSOR)).unwrap();
    home.install(&all_clients(), &[]).exits(0);
    for (_, file, key) in CLIENTS {
        assert_eq!(program(&home.parsed(file)[key]["kit"]), json!(home.server("kit/kit")), "{}", home.read(file));
    }
    assert!(home.join(CURSOR).is_symlink());
    assert_eq!(home.parsed(CODEX)["mcp_servers"]["other"]["command"], "x");
}

#[test]
fn a_file_that_does_not_parse_stops_every_change() {
    for (file, text, why) in [
        (CURSOR, "{\n\"mcpServers\": {\"a\": {} \"b\": {}}}", "line 2"),
        (CURSOR, "{ mcpServers: {} }", "line 1"),
        (CURSOR, "[]", "must be an object"),
        (CURSOR, r#"{"mcpServers": []}"#, "must be an object"),
        (CURSOR, r#"{"mcpServers": {}, "mcpServers": {}}"#, "`mcpServers` twice"),
        (CURSOR, r#"{"mcpServers": {"kit": {}, "kit": {}}}"#, "`kit` twice"),
        (CODEX, "a = 1\ntoken = \"hunter2-hunter2", "line 2"),
    ] {
        let home = Home::with(&[(file, text)]);
        let ran = home.install("claude-code,cursor,codex", &[]).exits(3).says(file).says(why);
        assert!(!ran.stderr.contains(SECRET) && home.read(file) == text, "{}", ran.stderr);
        assert!(!home.join(".claude.json").exists() && !home.server("kit").exists());
    }
}

#[test]
fn an_entry_or_a_name_that_is_taken_needs_force() {
    let theirs = r#"{"mcpServers": {"kit": {"url": "https://mcp.example/mcp"}}}"#;
    let home = Home::with(&[(CURSOR, theirs)]);
    home.install("cursor", &[]).exits(2).says("--force");
    home.uninstall("kit", "cursor", &[]).exits(2).says("did not write");
    home.install("cursor", &["--name", "../kit"]).exits(2).says("cannot name a server");
    assert_eq!(home.read(CURSOR), theirs);
    home.install("cursor", &["--force"]).exits(0);
    assert!(home.parsed(CURSOR)["mcpServers"]["kit"].get("url").is_none());

    let namesake = package::rust("kit");
    let mut other = home.command(&["install", "--debug", "--client", "zed", namesake.path().to_str().unwrap()]);
    run(&mut other).exits(2).says("already installed, from").says("fixtures/kit");
}

#[test]
fn what_the_user_added_survives_an_update() {
    let (home, zed) = (Home::with(&[]), CLIENTS[6].1);
    home.install("zed", &[]).exits(0);
    home.replace(zed, "\"KIT_REGION\": \"north\"", "\"KIT_REGION\": \"south\", \"KIT_KEY\": \"mine\"");
    home.replace(zed, "\"command\"", "\"timeout\": 5, \"command\"");
    let edited = home.read(zed);
    assert!(!home.install("zed", &[]).exits(0).stderr.contains("warning"));
    assert_eq!(home.read(zed), edited);
}

#[test]
fn gemini_gets_a_name_without_underscores() {
    let home = Home::with(&[]);
    home.install("gemini", &["--name", "my_kit"]).exits(0).says("`my-kit`");
    home.uninstall("my-kit", "gemini", &[]).exits(0);
    assert!(!home.server("my_kit").exists());
}

#[test]
fn a_dry_run_shows_the_entry_and_writes_nothing() {
    let home = Home::with(&[]);
    let shown = home.install("cursor", &["--dry-run"]).exits(0).says(CURSOR).json();
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
    run(&mut home.command(&["install"])).exits(2).says("--client");
    home.install("cursor", &[]).exits(0);
    home.uninstall("kit", "cursor", &["--dry-run"]).exits(0).says("would remove");
    assert_eq!(home.parsed(CURSOR), shown);
}

#[test]
fn the_file_that_the_client_really_reads_is_used_and_odd_paths_survive() {
    let packaged = "Local/Packages/Claude_abc123/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let older_cline = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";
    let devin = ".config/devin/mcp_config.json";
    let home = Home::with(&[(packaged, "{}"), (older_cline, "{}"), (devin, "{}")]);
    let data = home.join(r#"C:\My Tools\new "é'"#);
    let mut install = home.installer("claude-desktop,cline,windsurf,codex,claude-code");
    install.env("LOCALAPPDATA", home.join("Local")).env("CARGO_MCP_DATA_DIR", &data);
    run(install.env("CODEX_HOME", home.join("codex")).env("CLAUDE_CONFIG_DIR", home.join("claude")))
        .exits(0)
        .says(packaged);
    for file in [packaged, older_cline, devin, "claude/.claude.json"] {
        assert_eq!(
            home.parsed(file)["mcpServers"]["kit"]["command"],
            json!(data.join("servers/kit/kit")),
            "{}",
            home.read(file)
        );
    }
    assert_eq!(greet(&mut start(&home.parsed("codex/config.toml")["mcp_servers"]["kit"])).0, "Hello, Ada!");
    assert!(CLIENTS.iter().all(|(_, file, _)| !home.join(file).exists()));
}

#[test]
fn a_published_crate_outlives_its_build() {
    let (home, registry, name) = (Home::with(&[]), Registry::start(), format!("gone{}", fastrand::u32(..)));
    registry.upload(package::rust(&name).path());
    let mut install =
        registry.aim(home.command(&["install", "--debug", &format!("{name}@0.1.0"), "--client", "cursor"]));
    run(&mut install).exits(0);
    let mut built = shared_dir().join("target/mcp").read_dir().unwrap().flatten();
    fs::remove_dir_all(built.find(|entry| entry.file_name().to_string_lossy().starts_with(&name)).unwrap().path())
        .unwrap();
    assert_eq!(greet(&mut start(&home.parsed(CURSOR)["mcpServers"][&name])).0, "Hello, Ada!");
}

#[test]
#[ignore = "needs Node"]
fn a_javascript_package_starts_without_path() {
    let (home, package) = (Home::with(&[]), package::javascript("@acme/greeter"));
    let install = || home.command(&["install", "--client", "cursor", package.path().to_str().unwrap()]);
    run(install().args(["--node", "no-such-node"])).exits(3).says("Node.js");
    package.write("greet.js", package.read("greet.js") + "import 'not-installed';\n");
    run(&mut install()).exits(1).says("not-installed");
    assert!(!home.join(CURSOR).exists());

    package.replace("greet.js", "import 'not-installed';", "");
    run(&mut install()).exits(0);
    let entry = &home.parsed(CURSOR)["mcpServers"]["acme-greeter"];
    assert_eq!(greet(start(entry).env("HOME", home.path())).0, "Hello, Ada!");

    fs::rename(package.path(), home.join("moved")).unwrap();
    home.replace("moved/greet.js", "Hello", "Welcome");
    assert_eq!(greet(&mut start(entry)).0, "Hello, Ada!");
    run(&mut home.command(&["install", "--client", "cursor", "moved"])).exits(0);
    assert_eq!(greet(&mut start(entry)).0, "Welcome, Ada!");
}

const ONLY_A_PROMPT: &str = r#"
version: "1.0"
name: notes
prompts:
  - { name: hello, description: Says hello, template: Hello there }
"#;

#[test]
fn a_package_without_functions_needs_no_node() {
    let package_json = ("notes/package.json", r#"{ "name": "notes", "version": "1.0.0" }"#);
    for others in [&[][..], &[package_json]] {
        let home = Home::with(&[&[("notes/mcp-tools.yaml", ONLY_A_PROMPT)], others].concat());
        run(home.command(&["install", "--client", "cursor", "notes"]).env("PATH", "")).exits(0);
        let entry = &home.parsed(CURSOR)["mcpServers"]["notes"];
        assert_eq!(entry["args"], json!([]));
        let mut session = package::connect(start(entry).env("HOME", home.path()));
        let prompt = session.request("prompts/get", json!({ "name": "hello" }));
        assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "Hello there");
    }
}

#[test]
fn a_package_without_a_language_is_not_called_javascript() {
    let home = Home::with(&[("mcp-tools.yaml", ONLY_A_PROMPT)]);
    let ran = run(&mut home.command(&["build"])).exits(2).says("a package without functions needs no build");
    assert!(!ran.stderr.contains("JavaScript"), "{}", ran.stderr);
    run(&mut home.command(&["publish", "--dry-run"])).exits(1).says("neither a Cargo.toml nor a package.json");
}
