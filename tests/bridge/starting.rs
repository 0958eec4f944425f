//! Packages that cannot start, and files that lead out of their package.

use crate::runner::{Calls, assert_has};
use crate::support::session::Session;
use crate::support::{Scratch, cargo_mcp};
use serde_json::json;
use std::os::unix::fs::symlink;

const CARGO_TOML: &str = "[package]\nname = \"broken\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";

/// A manifest with one tool for each `(name, file)`, whose function has the tool's name.
pub fn manifest(tools: &[(&str, &str)]) -> String {
    let tool = |(name, file): &(&str, &str)| {
        let schema = json!({ "type": "object", "additionalProperties": false });
        json!({ "name": name, "description": "A tool for a test", "implementation": file, "function": name, "inputSchema": schema })
    };
    format!("{:#}", json!({ "version": "1.0", "name": "tools", "tools": tools.iter().map(tool).collect::<Vec<_>>() }))
}

fn serving_file(file: &str) -> String {
    format!(
        "version: \"1.0\"\nname: files\nresources:\n  - {{ uri: \"a://b\", name: b, description: A file of it, file: \"{file}\" }}\n"
    )
}

#[test]
fn a_failed_start_leaves_stdout_empty() {
    let scratch =
        Scratch::with(&[("Cargo.toml", CARGO_TOML), ("src/lib.rs", "pub fn tool() -> Result<u8, String> { wrong }")]);
    scratch.write("mcp-tools.yaml", "version: \"1.0\"\nname: broken\ntols: []\n");
    assert_eq!(scratch.mcp("", &["run"]).exits(1).says("tols").stdout, "");
    scratch.write("mcp-tools.yaml", manifest(&[("tool", "./src/lib.rs")]));
    assert_eq!(scratch.mcp("", &["run"]).exits(1).says("cannot find value `wrong`").stdout, "");
}

#[test]
fn files_cannot_lead_out_of_the_package() {
    let scratch = Scratch::with(&[("outside.js", "exports.tool = () => 1;"), ("package/package.json", "{}")]);
    symlink("../outside.js", scratch.join("package/link.js")).unwrap();
    symlink("..", scratch.join("package/up")).unwrap();
    for file in ["../outside.js", "./link.js", "./up/outside.js", scratch.join("outside.js").to_str().unwrap()] {
        for manifest in [serving_file(file), manifest(&[("tool", file)])] {
            scratch.write("package/mcp-tools.yaml", manifest);
            assert_eq!(scratch.mcp("package", &["run"]).exits(1).says("outside the package").stdout, "");
        }
    }
}

#[test]
fn a_file_is_checked_again_on_every_read() {
    let scratch = Scratch::with(&[("outside.txt", "outside"), ("package/inside.txt", "inside")]);
    scratch.write("package/mcp-tools.yaml", serving_file("./inside.txt"));
    let mut server = Session::start(&mut cargo_mcp(&scratch.join("package"), &["run"]));
    assert_eq!(server.result("resources/read", json!({ "uri": "a://b" }))["contents"][0]["text"], "inside");
    std::fs::remove_file(scratch.join("package/inside.txt")).unwrap();
    symlink("../outside.txt", scratch.join("package/inside.txt")).unwrap();
    assert_has(&server.request("resources/read", json!({ "uri": "a://b" }))["error"].to_string(), "out of the package");
}
