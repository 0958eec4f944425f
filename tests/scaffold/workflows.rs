//! The GitHub Actions files, ours and the templates': they pass actionlint, and their scripts do what they say.

use crate::desk::Desk;
use crate::support::{self, run};
use serde_json::Value;
use std::process::Command;

const ACTION: &str = "made/.github/actions/cargo-mcp/action.yml";
const RELEASE: &str = "made/.github/workflows/release.yml";
const SETTINGS: [&str; 3] = ["HAS_CARGO_TOKEN", "HAS_NPM_TOKEN", "LISTS_SERVER"];
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// A desk with a package in `made`.
fn with_package(template: &str) -> Desk {
    let desk = Desk::with(&[("temp/.keep", "")]);
    desk.mcp("", &format!("new made --template {template}")).exits(0);
    desk
}

/// A desk with a workspace in `made`, of a crate and an npm package.
fn with_workspace() -> Desk {
    let desk = Desk::with(&[("temp/.keep", ""), ("made/Cargo.toml", "[workspace]\nresolver = \"3\"\n")]);
    desk.mcp("made", "new rust").exits(0);
    desk.mcp("made", "new script --name @team/script --template javascript").exits(0);
    desk
}

/// The steps of a composite action, or of all of a workflow's jobs.
fn steps(file: &Value) -> Vec<&Value> {
    let jobs = file["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values());
    jobs.chain([&file["runs"]]).filter_map(|job| job["steps"].as_array()).flatten().collect()
}

/// The step called `name`, as a runner starts it. `values` stand for its `env`, and must set all of it.
fn step(desk: &Desk, file: &str, name: &str, values: &[(&str, &str)]) -> Command {
    let file = desk.yaml(file);
    let step = steps(&file).into_iter().find(|step| step["name"] == name).expect(name);
    let declared: Vec<_> = step["env"].as_object().unwrap().keys().collect();
    assert_eq!(declared, values.iter().map(|(name, _)| name).collect::<Vec<_>>());
    desk.write("output", "");
    desk.write("path", "");
    let mut command = desk.command("bash", "made");
    command.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    command.envs(values.iter().copied()).env("RUNNER_OS", "Linux").env("RUNNER_ARCH", "X64");
    command.env("RUNNER_TEMP", desk.join("temp"));
    command.env("GITHUB_OUTPUT", desk.join("output")).env("GITHUB_PATH", desk.join("path"));
    command
}

fn action_step(desk: &Desk, name: &str, git: &str, rev: &str) -> Command {
    step(desk, ACTION, name, &[("CARGO_MCP_GIT", git), ("CARGO_MCP_REV", rev)])
}

#[track_caller]
fn fails_with(command: &mut Command, message: &str) {
    let printed = run(command).exits(1).stdout;
    assert!(printed.starts_with("::error::") && printed.contains(message), "{printed}");
}

/// Runs both of the action's scripts, and returns what `cargo-mcp` on the new PATH prints.
fn install(desk: &Desk, git: &str, rev: &str) -> String {
    run(&mut action_step(desk, "Check the source", git, rev)).exits(0);
    let program = format!("{}/cargo-mcp", desk.read("path").trim());
    run(&mut action_step(desk, "Download or compile it", git, rev)).exits(0);
    run(&mut desk.command(&program, "")).exits(0).stdout
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn every_workflow_passes_actionlint() {
    // Without shellcheck, actionlint would skip the scripts and say nothing.
    run(support::command("shellcheck", support::repository()).arg("--version")).exits(0);
    run(&mut support::command("actionlint", support::repository())).exits(0);

    let desk = Desk::new();
    let listed = desk.mcp("", "template list").exits(0).stdout;
    assert!(listed.contains("basic") && listed.contains("javascript"), "{listed}");
    for template in listed.lines().filter_map(|line| line.split(' ').next()) {
        let folder = format!("linted-{template}");
        desk.mcp("", &format!("new {folder} --template {template}")).exits(0);
        desk.git(&folder, &["init", "-q"]);
        let linted = desk.passes(&folder, "actionlint -verbose").says("0 errors");
        assert!(linted.stderr.contains("workflows/ci.yml"), "{template} has no workflow");
    }
    let desk = with_workspace();
    desk.write("made/deeper/Cargo.toml", "[workspace]\n");
    desk.mcp("made/deeper", "new other").exits(0);
    desk.passes("made", "actionlint -verbose").says("Found 0 errors in 4 files");
}

/// actionlint checks how a composite action is used, but not its steps.
#[test]
#[ignore = "needs shellcheck"]
fn the_action_passes_shellcheck() {
    let desk = with_package("basic");
    let action = desk.yaml(ACTION);
    let scripts: Vec<_> = steps(&action).into_iter().filter_map(|step| step["run"].as_str()).collect();
    assert_eq!(scripts.len(), 2);
    for script in scripts {
        desk.write("script", format!("set -eo pipefail\n{script}"));
        desk.passes("", "shellcheck --shell bash script");
    }
}

#[test]
fn no_script_has_a_value_pasted_into_it() {
    for template in ["basic", "javascript"] {
        let desk = with_package(template);
        for file in [ACTION, RELEASE, "made/.github/workflows/ci.yml"] {
            let parsed = desk.yaml(file);
            let scripts: String = steps(&parsed).into_iter().filter_map(|step| step["run"].as_str()).collect();
            assert!(scripts.contains("cargo") && !scripts.contains("${{"), "{file} of {template}: {scripts}");
        }
    }
}

#[test]
fn the_action_demands_a_pinned_source_and_caches_each_one_apart() {
    let desk = with_package("basic");
    let check = |git, rev| action_step(&desk, "Check the source", git, rev);
    for (git, rev) in [("", ""), ("file:///source", ""), ("", COMMIT)] {
        fails_with(&mut check(git, rev), "set the variables CARGO_MCP_GIT");
    }
    for rev in ["main", "v1", "0123abc", "v1.2.3/../x"] {
        fails_with(&mut check("file:///source", rev), "must pin one version");
    }
    let key = |git, rev| {
        run(&mut check(git, rev)).exits(0);
        desk.read("output")
    };
    let first = key("file:///source", COMMIT);
    assert_eq!(first, key("file:///source", COMMIT));
    assert_ne!(first, key("file:///other", COMMIT));
    assert_ne!(first, key("file:///source", "v1.2.3-rc.1"));
}

#[test]
fn the_action_compiles_the_pinned_commit() {
    let desk = with_package("basic");
    desk.write("source/Cargo.toml", "[package]\nname = 'cargo-mcp'\nversion = '0.1.0'\nedition = '2024'\n[workspace]");
    desk.write("source/src/main.rs", r#"fn main() { print!("pinned") }"#);
    desk.passes("source", "cargo generate-lockfile");
    let url = desk.repository("source");
    let commit = desk.git("source", &["rev-parse", "HEAD"]).stdout;
    desk.replace("source/src/main.rs", "pinned", "later");
    desk.commit("source");
    assert_eq!(install(&desk, &url, commit.trim()), "pinned");
}

#[test]
#[ignore = "needs curl"]
fn the_action_downloads_a_release() {
    let desk = with_package("basic");
    let name = format!("cargo-mcp-tools-1.2.3-{}", desk.passes("", "rustc --print host-tuple").stdout.trim());
    let release = "source/releases/download/v1.2.3";
    desk.write(&format!("{release}/{name}/cargo-mcp"), "#!/bin/sh\nprintf prebuilt\n");
    desk.passes(release, &format!("chmod +x {name}/cargo-mcp"));
    desk.passes(release, &format!("tar -czf {name}.tar.gz {name}"));
    let url = format!("file://{}.git", desk.join("source").display());
    fails_with(&mut action_step(&desk, "Download or compile it", &url, "v1.2.4"), "a full commit hash");
    assert_eq!(install(&desk, &url, "v1.2.3"), "prebuilt");
}

#[test]
#[ignore = "needs npm and jq"]
fn a_release_needs_its_version_and_lock_file_and_publishes_only_where_it_has_a_token() {
    for (template, lock, all_flags) in [
        ("basic", "cargo generate-lockfile", "--registry=crates-io --npx --mcp-registry"),
        ("javascript", "npm install --package-lock-only --no-audit", "--npx --mcp-registry"),
    ] {
        let desk = with_package(template);
        let plan = |tag: &str, set: &[&str]| {
            let values = SETTINGS.map(|name| (name, if set.contains(&name) { "true" } else { "false" }));
            let mut command = step(&desk, RELEASE, "Check the tag, the lock file and the tokens", &values);
            command.env("GITHUB_REF_NAME", tag);
            command
        };
        fails_with(&mut plan("v0.1.0", &SETTINGS), "Commit ");
        desk.passes("made", lock);
        fails_with(&mut plan("v0.2.0", &SETTINGS), "version is 0.1.0");

        for (set, flags) in [(&SETTINGS[..], all_flags), (&["HAS_NPM_TOKEN"], "--npx"), (&["LISTS_SERVER"], "")] {
            let printed = run(&mut plan("v0.1.0", set)).exits(0).stdout;
            assert_eq!(desk.read("output"), format!("publish-flags={flags}\n"));
            assert_eq!(printed.contains("::warning::The secret NPM_TOKEN is not set"), flags.is_empty(), "{printed}");
        }
    }
}

#[test]
#[ignore = "needs npm and jq"]
fn a_workspaces_tag_releases_every_member_or_the_one_that_it_names() {
    let desk = with_workspace();
    let plan = |tag: &str, set: &[&str]| {
        let values = SETTINGS.map(|name| (name, if set.contains(&name) { "true" } else { "false" }));
        let file = "made/.github/workflows/mcp-release.yml";
        let mut command = step(&desk, file, "Check the tag, the lock files and the tokens", &values);
        command.env("GITHUB_REF_NAME", tag);
        command
    };
    desk.passes("made", "cargo generate-lockfile");
    fails_with(&mut plan("v0.1.0", &SETTINGS), "Commit ");
    desk.passes("made", "npm install --package-lock-only --no-audit");
    fails_with(&mut plan("rust-v0.2.0", &SETTINGS), "no member has that version");
    for (tag, set, selection, flags) in [
        ("v0.1.0", &SETTINGS[..], "--workspace", "--registry=crates-io --npx --mcp-registry"),
        ("v0.1.0", &["HAS_CARGO_TOKEN"], "--workspace", "--registry=crates-io --exclude=@team/script"),
        ("rust-v0.1.0", &["HAS_CARGO_TOKEN"], "--package=rust", "--registry=crates-io"),
        ("@team/script-v0.1.0", &SETTINGS[..2], "--package=@team/script", "--npx"),
        ("@team/script-v0.1.0", &["HAS_CARGO_TOKEN"], "--package=@team/script", ""),
    ] {
        run(&mut plan(tag, set)).exits(0);
        assert_eq!(desk.read("output"), format!("selection={selection}\npublish-flags={flags}\n"));
    }
}
