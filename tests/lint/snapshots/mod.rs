//! Whole outputs, compared with the files in this folder.
//!
//! After an intended change, refresh them with `SNAPSHOTS=overwrite cargo test --test lint snapshots`, and review the
//! difference before you commit it.

use crate::package::{MANIFEST, manifest};
use crate::support::{Scratch, repository};
use serde_json::json;
use snapbox::{Data, assert_data_eq};

const FINDINGS: &str = include_str!("findings.yaml");
const SYNTAX_ERROR: &str = "version: \"1.0\"\nname: demo\ntools:\n  - name: [greet\n";

/// Compares exactly, with no wildcards.
#[track_caller]
fn assert_snapshot(file: &str, actual: String) {
    let path = repository().join("tests/lint/snapshots").join(file);
    assert_data_eq!(actual, Data::read_from(&path, None).raw());
}

/// A command, what it prints on each stream, and its exit code.
fn transcript(scratch: &Scratch, command: &str) -> String {
    let ran = scratch.mcp("", &command.split(' ').collect::<Vec<_>>());
    let mut text = format!("$ cargo mcp {command}\n");
    for (stream, output) in [("stdout", &ran.stdout), ("stderr", &ran.stderr)] {
        if !output.is_empty() {
            text += &format!("--- {stream}\n{output}");
        }
    }
    text + &format!("--- exit code {}\n\n", ran.code.unwrap())
}

/// The help of `command`, followed by that of each subcommand that it lists.
fn help_pages(scratch: &Scratch, command: &str) -> String {
    let page = transcript(scratch, &format!("{command}--help"));
    let listed = page.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below: String = names.map(|name| help_pages(scratch, &format!("{command}{name} "))).collect();
    page + &below
}

#[test]
fn help_of_every_command() {
    assert_snapshot("help.txt", help_pages(&Scratch::new(), ""));
}

#[test]
fn diagnostics_as_text() {
    let packages = [manifest(FINDINGS), manifest(SYNTAX_ERROR)];
    for format in ["human", "json", "github"] {
        let command = format!("validate --format {format}");
        let text = packages.iter().map(|package| transcript(&package.scratch, &command)).collect();
        assert_snapshot(&format!("diagnostics-{format}.txt"), text);
    }
}

#[test]
fn diagnostics_as_sarif() {
    let logs = [FINDINGS, SYNTAX_ERROR].map(|text| {
        let mut log = manifest(text).validate(&["--format", "sarif"]).exits(1).json();
        let driver = &mut log["runs"][0]["tool"]["driver"];
        assert_eq!(driver["version"], env!("CARGO_PKG_VERSION"));
        driver["version"] = json!("VERSION");
        // The log describes every rule. One shows the form, and a new rule then changes no snapshot.
        driver["rules"].as_array_mut().unwrap().retain(|rule| rule["id"] == "duplicate-tool");
        format!("{log:#}\n")
    });
    assert_snapshot("diagnostics-sarif.txt", logs.concat());
}

#[test]
fn each_kind_of_error_with_its_exit_code() {
    let package = manifest(SYNTAX_ERROR);
    let commands = [
        // The package is at fault.
        "list",
        // The usage is wrong: one that clap finds, and one that the command finds.
        "validate --format xml",
        "explain tool-name-cas",
        // The job cannot be done.
        "list --server no-such-program",
    ];
    assert_snapshot("errors.txt", commands.map(|command| transcript(&package.scratch, command)).concat());
}

#[test]
fn generated_types() {
    let functions = ["search", "note", "review"]
        .map(|name| format!("pub fn {name}(args: serde_json::Value) -> Result<String, String> {{ todo!() }}\n"))
        .concat();
    let scratch = Scratch::with(&[
        (MANIFEST, include_str!("types.yaml")),
        ("Cargo.toml", "[package]\nname = \"demo\"\nversion = \"0.1.0\"\n"),
        ("src/lib.rs", &format!("pub mod mcp;\n{functions}")),
    ]);
    scratch.mcp("", &["validate", "--fix"]).exits(0);
    assert_snapshot("mcp.rs.txt", scratch.read("src/mcp.rs"));
}
