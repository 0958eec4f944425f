//! An entry works in the environment that its client really gives it.

use super::{CLINE, CURSOR, Home, SECRET, start};
use crate::package::{self, MANIFEST, greet};
use crate::support::session::text;
use crate::support::{Scratch, run, write_program};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

fn installer(home: &Home, package: &Scratch, clients: &str) -> Command {
    home.command(&["install", "--client", clients, package.path().to_str().unwrap()])
}

fn write_script(home: &Home, path: &str, line: &str) {
    write_program(&home.join(path), format!("#!/bin/sh\n{line}\n"));
}

#[test]
#[ignore = "needs Node"]
fn the_entry_names_the_node_behind_a_version_manager() {
    let (home, package) = (Home::with(&[]), package::javascript("greeter"));
    let node = run(Command::new("node").args(["-p", "process.execPath"])).exits(0).stdout;
    let node = std::path::Path::new(node.trim());
    write_script(&home, "shims/node", r#"echo "Using the default version"; exec "$MANAGED_NODE" "$@""#);
    symlink(node.parent().unwrap(), home.join("this-shell")).unwrap();
    for folder in ["shims", "this-shell"] {
        let ran = run(installer(&home, &package, "cursor").env("PATH", home.join(folder)).env("MANAGED_NODE", node));
        let ran = ran.exits(0);
        assert!(!ran.stderr.contains("error"), "{}", ran.stderr);
        let entry = &home.parsed(CURSOR)["mcpServers"]["greeter"];
        assert_eq!(entry["args"][1], json!(node));
        assert_eq!(greet(start(entry).env("HOME", home.path())).0, "Hello, Ada!");
    }
    run(installer(&home, &package, "zed").env("PATH", home.join("shims"))).exits(3).says("--node");

    let in_cellar = home.join("brew/Cellar/node/22.1.0/bin/node");
    write_script(&home, "brew/Cellar/node/22.1.0/bin/node", r#"echo "$0""#);
    fs::create_dir(home.join("brew/opt")).unwrap();
    symlink("../Cellar/node/22.1.0", home.join("brew/opt/node")).unwrap();
    let shown = run(installer(&home, &package, "cursor").arg("--dry-run").arg("--node").arg(in_cellar)).exits(0).json();
    assert_eq!(shown["mcpServers"]["greeter"]["args"][1], json!(home.join("brew/opt/node/bin/node")));
}

#[test]
#[ignore = "needs Node"]
fn functions_that_load_only_in_the_shell_are_refused() {
    let (home, package) = (Home::with(&[]), package::javascript("greeter"));
    let greet = package.read("greet.js");
    let install = || run(installer(&home, &package, "cursor").current_dir(package.path()).env("GREET_KEY", SECRET));
    for (line, why) in [
        ("import fs from 'node:fs'; fs.readFileSync('greet.js');", "ENOENT"),
        ("if (!process.env.KIT_KEY) throw new Error('undeclared');", "undeclared"),
        ("if (!process.env.GREET_KEY) throw new Error('not optional');", "not optional"),
    ] {
        package.write("greet.js", format!("{greet}{line}\n"));
        let ran = install().exits(1).says(why);
        assert!(!ran.stderr.contains("Checked") && !home.join(CURSOR).exists(), "{}", ran.stderr);
    }
    package.replace(MANIFEST, "required: false", "required: true");
    install().exits(0);
}

/// Starts the entry as Cline's CLI does, and as its extension does, with `name` set to `value` for Cline.
fn as_cline_starts(entry: &Value, name: &str, value: &str) -> [Command; 2] {
    let (mut cli, mut extension) = (start(entry), start(entry));
    cli.env(name, value);
    for (key, written) in entry["env"].as_object().unwrap() {
        let written = written.as_str().unwrap();
        cli.env(key, written);
        extension.env(key, written.replace(&format!("${{env:{name}}}"), value));
    }
    [cli, extension]
}

#[test]
fn both_kinds_of_cline_pass_variables_to_rust() {
    let home = Home::with(&[]);
    home.install("cline", &["--grant", "kit:region"]).exits(0);
    for mut command in as_cline_starts(&home.parsed(CLINE)["mcpServers"]["kit"], "KIT_REGION", "south") {
        let mut session = package::connect(command.env("KIT_KEY", SECRET));
        assert_eq!(text(&session.call("region", json!({}))), "south");
    }
}

#[test]
#[ignore = "needs Node"]
fn both_kinds_of_cline_pass_a_secret_to_javascript_and_it_stays_masked() {
    let (home, package) = (Home::with(&[]), package::javascript("greeter"));
    package.replace(MANIFEST, "required: false", "required: true");
    let body = "[process.env.GREET_KEY.length, Object.keys(process.env).filter((name) => /GREET/.test(name))]";
    package.write("greet.js", format!("export const greet = () => {body}.join() + ' ' + process.env.GREET_KEY;"));
    run(&mut installer(&home, &package, "cline")).exits(0);
    for mut command in as_cline_starts(&home.parsed(CLINE)["mcpServers"]["greeter"], "GREET_KEY", SECRET) {
        let (answer, _) = greet(command.env("HOME", home.path()));
        assert!(answer.starts_with("15,GREET_KEY ") && !answer.contains(SECRET), "{answer}");
    }
}

#[test]
fn installing_again_mends_the_references_of_an_earlier_version() {
    let home = Home::with(&[]);
    let entry = |env| json!({ "mcpServers": { "kit": { "command": home.server("kit/kit"), "env": env } } }).to_string();
    home.write(CLINE, entry(json!({ "KIT_KEY": "${env:KIT_KEY}", "KIT_REGION": "mine" })));
    home.write(".claude.json", entry(json!({ "KIT_KEY": "${OTHER}", "KIT_REGION": "${KIT_REGION}" })));
    home.install("cline,claude-code", &[]).exits(0);
    let env = |file| home.parsed(file)["mcpServers"]["kit"]["env"].clone();
    assert_eq!(env(CLINE), json!({ "KIT_REGION": "mine", "MCP_FORWARDED_KIT_KEY": "${env:KIT_KEY}" }));
    assert_eq!(env(".claude.json"), json!({ "KIT_KEY": "${OTHER}", "KIT_REGION": "${KIT_REGION:-}" }));
}

#[test]
fn each_clients_own_variable_moves_its_file() {
    let home = Home::with(&[("commented/opencode.jsonc", "{}")]);
    for (client, variable, value, file) in [
        ("gemini", "GEMINI_CLI_HOME", "own", "own/.gemini/settings.json"),
        ("cline", "CLINE_DIR", "own", "own/data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "own", "own/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "own.json", "own.json"),
        ("vscode", "VSCODE_PORTABLE", "own", "own/user-data/User/mcp.json"),
        ("vscode", "VSCODE_APPDATA", "own", "own/Code/User/mcp.json"),
        ("opencode", "XDG_CONFIG_HOME", "own", "own/opencode/opencode.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "commented", "commented/opencode.jsonc"),
        ("opencode", "OPENCODE_CONFIG", "own.json", "own.json"),
    ] {
        let ran = run(home.installer(client).arg("--dry-run").env(variable, home.join(value)));
        ran.exits(0).says(&format!("{}\n", home.join(file).display()));
    }
}
