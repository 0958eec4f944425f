//! Where contracts come from, and the version that their differences demand.

use crate::support::Scratch;
use serde_json::json;

const ONE_TOOL: &str = "version: 1.0\nname: demo\ntools:\n  - { name: a, description: Old }\n";
const RENAMED: &str = "version: 1.0\nname: demo\ntools:\n  - { name: b, description: Old }\n";

fn write_package(scratch: &Scratch, folder: &str, version: &str, manifest: &str) {
    scratch.write(&format!("{folder}/Cargo.toml"), format!("[package]\nname = 'demo'\nversion = '{version}'\n"));
    scratch.write(&format!("{folder}/mcp-tools.yaml"), manifest);
}

fn two_folders(old_version: &str, new_version: &str, new_manifest: &str) -> Scratch {
    let scratch = Scratch::new();
    write_package(&scratch, "old", old_version, ONE_TOOL);
    write_package(&scratch, "new", new_version, new_manifest);
    scratch
}

#[test]
fn the_bump_follows_cargos_rules() {
    let (added, reworded) = (format!("{ONE_TOOL}  - {{ name: b }}\n"), ONE_TOOL.replace("Old", "New"));
    for (version, manifest, bump, next) in [
        ("1.2.3", RENAMED, "major", "2.0.0"),
        ("1.2.3", &added, "minor", "1.3.0"),
        ("1.2.3", &reworded, "patch", "1.2.4"),
        ("1.2.3", ONE_TOOL, "none", "1.2.3"),
        ("0.2.3", RENAMED, "minor", "0.3.0"),
        ("0.2.3", &added, "patch", "0.2.4"),
        ("0.0.3", RENAMED, "patch", "0.0.4"),
        ("2.0.0-rc.1", RENAMED, "major", "2.0.0"),
    ] {
        let report =
            two_folders(version, version, manifest).mcp("", &["diff", "old", "new", "--format", "json"]).json();
        assert_eq!((&report["bump"], &report["version"]), (&json!(bump), &json!(next)), "{version}: {manifest}");
    }
}

#[test]
fn changes_go_to_stdout_worst_first_and_the_verdict_to_stderr() {
    let ran = two_folders("1.2.3", "1.2.3", RENAMED).mcp("new", &["diff", "../old/mcp-tools.yaml"]).exits(1);
    assert_eq!(ran.stdout, "breaking    /tools/a: the tool was removed\ncompatible  /tools/b: the tool was added\n");
    ran.says("1 breaking; that demands a major version bump, to 2.0.0");
}

#[test]
fn check_version_passes_a_breaking_change_that_the_version_announces() {
    two_folders("0.2.3", "0.3.0", RENAMED).mcp("", &["diff", "old", "new"]).exits(1);
    two_folders("0.2.3", "0.3.0", RENAMED).mcp("", &["diff", "old", "new", "--check-version"]).exits(0);
    two_folders("0.2.3", "0.2.4", RENAMED).mcp("", &["diff", "old", "new", "--check-version"]).exits(1);
}

#[test]
fn revisions_and_the_last_release_tag() {
    let scratch = Scratch::with(&[("README.md", "")]);
    let release = |version, manifest, tag| {
        write_package(&scratch, "crates/demo", version, manifest);
        scratch.commit("");
        scratch.git("", &["tag", tag]);
    };
    let diff = |arguments: &[&str]| scratch.mcp("crates/demo", &[&["diff"], arguments].concat());
    scratch.git("", &["init", "-q"]);
    scratch.commit("");
    release("0.1.0", ONE_TOOL, "nightly");
    diff(&[]).exits(2).says("there is no release tag");
    diff(&["HEAD~1"]).exits(1).says("had no mcp-tools.yaml at `HEAD~1`");

    release("0.9.0", RENAMED, "v0.9.0");
    release("0.10.0", ONE_TOOL, "v0.10.0");
    scratch.git("", &["tag", "other-v5.0.0", "HEAD~1"]);
    diff(&[]).exits(0).says("0 changes since v0.10.0");
    diff(&["v0.9.0", "HEAD"]).exits(1).says("to 0.10.0");
    scratch.write("crates/demo/mcp-tools.yaml", format!("\u{feff}{}", RENAMED.replace('\n', "\r\n")));
    diff(&[]).exits(1).says("to 0.11.0");
    scratch.mcp("", &["diff", "--path", "crates/demo", "HEAD~1"]).exits(0).says("0 changes");

    // A tag that names the package comes first, unless it is not in this commit's history.
    release("0.11.0", RENAMED, "demo-v0.11.0");
    scratch.git("", &["tag", "v9.0.0"]);
    diff(&[]).exits(0).says("since demo-v0.11.0");
    scratch.git("", &["checkout", "-q", "v0.9.0"]);
    diff(&[]).exits(0).says("since v0.9.0");
}

#[test]
fn what_is_no_contract_is_refused() {
    let scratch = two_folders("1.0.0", "1.0.0", ONE_TOOL);
    scratch.mcp("", &["diff", "gone.json", "new"]).exits(2).says("`gone.json` is no file");
    for (file, text, expected) in [
        ("a.yaml", "tools: [", "not valid YAML"),
        ("a.yaml", "tools: [{ name: a, permissions: admin }]", "expected a sequence"),
        ("a.json", r#"{"name":"demo"}"#, "neither a manifest nor a tools/list result"),
    ] {
        scratch.write(file, text);
        assert_eq!(scratch.mcp("", &["diff", "old", file]).exits(1).says(expected).stdout, "");
    }
}

#[test]
fn check_version_compares_a_tagged_commit_with_the_release_before_it() {
    let scratch = Scratch::with(&[("README.md", "")]);
    let release = |version: &str, manifest| {
        write_package(&scratch, "demo", version, manifest);
        scratch.commit("");
        scratch.git("", &["tag", &format!("v{version}")]);
    };
    let check = |folder| scratch.mcp(folder, &["diff", "--check-version"]);
    scratch.git("", &["init", "-q"]);
    scratch.commit("");
    scratch.git("", &["tag", "v0.1.0"]);
    write_package(&scratch, "demo", "1.0.0", ONE_TOOL);
    check("demo").exits(0).says("no earlier release");
    release("1.0.0", ONE_TOOL);
    check("demo").exits(0).says("no earlier release");
    write_package(&scratch, "demo", "1.0.0", RENAMED);
    check("demo").exits(1).says("since v1.0.0");
    release("1.0.1-rc.1", ONE_TOOL);
    release("1.0.1", RENAMED);
    check("demo").exits(1).says("since v1.0.0");
    release("2.0.0", ONE_TOOL);
    check("demo").exits(0).says("since v1.0.1");

    // A package that has moved is not new.
    scratch.git("", &["mv", "demo", "moved"]);
    write_package(&scratch, "moved", "2.0.1", RENAMED);
    check("moved").exits(1).says("since v2.0.0");
}
