//! The official conformance suite, against an ordinary tool package.

use crate::server::{Server, node};
use crate::support::{Scratch, run};
use serde_json::Value;
use std::fs;

const SUITE: &str = "node_modules/@modelcontextprotocol/conformance/dist/index.js";

/// Runs a revision's scenarios, scored or not, and returns the names of those in which no check succeeded.
///
/// The suite's exit code passes over warnings and unscored failures, so the checks themselves are read.
fn run_suite(revision: &str, scenarios: usize) -> Vec<String> {
    let (server, results) = (Server::run("conformance"), Scratch::new());
    let arguments = [SUITE, "server", "--url", &server.url("/mcp"), "--requirements", revision, "-o"];
    let ran = run(node().args(arguments).arg(results.path()));
    let (mut faults, mut idle, mut count) = (Vec::new(), Vec::new(), 0);
    for folder in fs::read_dir(results.path()).unwrap().map(Result::unwrap) {
        let checks: Vec<Value> = serde_json::from_slice(&fs::read(folder.path().join("checks.json")).unwrap()).unwrap();
        let name = folder.file_name().into_string().unwrap();
        let bad = checks.iter().filter(|check| check["status"] == "FAILURE" || check["status"] == "WARNING");
        faults.extend(bad.map(|check| format!("{name}: {check}")));
        idle.extend((!checks.iter().any(|check| check["status"] == "SUCCESS")).then_some(name));
        count += 1;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    println!("{}", ran.exits(0).stdout.split_once("=== SUMMARY ===").unwrap().1);
    assert_eq!(count, scenarios);
    idle
}

#[test]
#[ignore = "needs Node 22 and `npm ci` in tests/tools"]
fn revision_2026_07_28() {
    let idle = run_suite("2026-07-28", 37 + 13);
    // The suite skips this one for every server.
    assert!(idle.iter().all(|name| name.contains("tasks-status-notifications")), "{idle:?}");
}

#[test]
#[ignore = "needs Node 22 and `npm ci` in tests/tools"]
fn revision_2025_11_25() {
    assert_eq!(run_suite("2025-11-25", 30 + 3), [""; 0]);
}
