//! Small packages to release, and ways to check a server that came of one.

use crate::support::session::{Session, text};
use crate::support::{Scratch, cargo_mcp, repository};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const MANIFEST: &str = "mcp-tools.yaml";

const GREET: &str = r#"pub fn greet(args: std::collections::HashMap<String, String>) -> Result<String, String> {
    Ok(format!("Hello, {}!", args["name"]))
}
"#;

pub fn manifest(name: &str, implementation: &str) -> String {
    format!(
        r#"version: "1.0"
name: "{name}"
tools:
  - name: greet
    description: Greet someone by name
    implementation: {implementation}
    function: greet
    environment: [{{ name: GREET_KEY, required: false }}]
    inputSchema:
      type: object
      properties:
        name: {{ type: string, description: Who to greet }}
      required: [name]
      additionalProperties: false
    examples:
      - {{ arguments: {{ name: Ada }} }}
"#
    )
}

/// Writes version 0.1.0 of a Rust package that has no dependencies into `folder`.
pub fn write_rust(scratch: &Scratch, folder: &str, name: &str) {
    let cargo_toml =
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\ndescription = \"Greets\"\n");
    scratch.write(&format!("{folder}/Cargo.toml"), cargo_toml);
    scratch.write(&format!("{folder}/src/lib.rs"), GREET);
    scratch.write(&format!("{folder}/{MANIFEST}"), manifest(name, "./src/lib.rs"));
}

pub fn rust(name: &str) -> Scratch {
    let scratch = Scratch::new();
    write_rust(&scratch, ".", name);
    scratch
}

pub fn javascript(name: &str) -> Scratch {
    let package_json = json!({ "name": name, "version": "0.1.0", "description": "Greets", "type": "module" });
    Scratch::with(&[
        ("package.json", &package_json.to_string()),
        ("greet.js", "export const greet = ({ name }) => `Hello, ${name}!`;\n"),
        (MANIFEST, &manifest(name, "./greet.js")),
    ])
}

/// Adds lines to the `[package]` table, which is the file's last.
pub fn add_to_cargo_toml(package: &Scratch, lines: &str) {
    package.write("Cargo.toml", package.read("Cargo.toml") + lines + "\n");
}

/// Starts a server and greets Ada. Returns the greeting, and all that the server wrote to stderr.
pub fn greet(command: &mut Command) -> (String, String) {
    let input = tempfile::NamedTempFile::new().unwrap();
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "greet", "arguments": { "name": "Ada" } } });
    std::fs::write(&input, format!("{call}\n")).unwrap();
    let ran = crate::support::run(command.stdin(input.reopen().unwrap())).exits(0);
    (text(&ran.json()["result"]).into(), ran.stderr)
}

/// `program` as a client starts it: from the root folder, with no variables.
pub fn bare(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().current_dir("/");
    command
}

pub fn connect(command: &mut Command) -> Session {
    let mut session = Session::start(command);
    assert_eq!(session.initialize("2025-06-18", json!({}))["protocolVersion"], "2025-06-18");
    session
}

pub fn in_kit(arguments: &[&str]) -> Command {
    cargo_mcp(&crate::support::fixture("kit"), arguments)
}

/// A program from tests/tools.
pub fn npm_tool(name: &str, folder: &Path) -> Command {
    crate::support::command(repository().join("tests/tools/node_modules/.bin").join(name), folder)
}

pub fn home_of(variable: &str, usual: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(|| std::env::home_dir().unwrap().join(usual), PathBuf::from)
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Each entry of a tar.gz, with its mode and contents.
pub fn untar(bytes: &[u8]) -> BTreeMap<String, (u32, Vec<u8>)> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes));
    let entries = archive.entries().unwrap().map(Result::unwrap).map(|mut entry| {
        let mut contents = Vec::new();
        entry.read_to_end(&mut contents).unwrap();
        (entry.path().unwrap().display().to_string(), (entry.header().mode().unwrap(), contents))
    });
    entries.collect()
}
