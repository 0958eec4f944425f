//! `diff` on a workspace.

use crate::registry::Registry;
use crate::support::{Ran, Scratch, run};
use crate::{npm_workspace, write_crate, write_manifest_only, write_script};
use serde_json::{Value, json};

fn released(names: &[&str], tags: &[&str]) -> Scratch {
    let scratch = npm_workspace(names);
    scratch.git("", &["init", "-q"]);
    release(&scratch, tags);
    scratch
}

fn release(scratch: &Scratch, tags: &[&str]) {
    scratch.commit("");
    for tag in tags {
        scratch.git("", &["tag", "-a", "-m", "Release", tag]);
    }
}

fn break_tool(scratch: &Scratch, folder: &str) {
    scratch.replace(&format!("{folder}/mcp-tools.yaml"), "- name: answer", "- name: renamed");
}

/// For each package: its name, its baseline, and whether it passed.
fn verdicts(ran: &Ran) -> Value {
    let report = ran.json();
    let packages = report["packages"].as_array().unwrap().iter();
    packages.map(|package| json!([package["name"], package["baseline"], package["passed"]])).collect()
}

#[test]
fn members_may_be_new_moved_removed_or_unreadable() {
    let scratch = released(&["broken", "changed", "moved", "removed", "same"], &["v1.0.0"]);
    scratch.write("servers/broken/mcp-tools.yaml", "tools: [");
    break_tool(&scratch, "servers/changed");
    scratch.git("", &["mv", "servers/moved", "servers/moved-here"]);
    break_tool(&scratch, "servers/moved-here");
    scratch.git("", &["rm", "-rq", "servers/removed"]);
    write_script(&scratch, "servers/new", "new");

    for baseline in [&[][..], &["v1.0.0"]] {
        let ran = scratch.mcp("", &[&["diff", "--format=json"], baseline].concat()).exits(1);
        let expected = json!([
            ["broken", null, false],
            ["changed", "v1.0.0", false],
            ["moved", "v1.0.0", false],
            ["new", null, true],
            ["same", "v1.0.0", true],
            ["removed", "v1.0.0", false],
        ]);
        assert_eq!(verdicts(&ran), expected);
        let report = ran.says("4 of 6 packages failed: broken, changed, moved, removed").json();
        assert_eq!((&report["breaking"], &report["packages"][2]["path"]), (&json!(true), &json!("servers/moved-here")));
        assert!(report["packages"][0]["error"].as_str().unwrap().contains("servers/broken/mcp-tools.yaml"));
    }
    let listed = scratch.mcp("", &["diff"]).stdout;
    assert!(listed.contains("changed: breaking    /tools/answer: the tool was removed\n"), "{listed}");
    assert!(listed.contains("removed: breaking    /: the server was removed\n"), "{listed}");

    scratch.mcp("", &["diff", "-p", "same", "-p", "new"]).exits(0);
    for folder in ["changed", "moved-here"] {
        scratch.replace(&format!("servers/{folder}/package.json"), "1.0.0", "2.0.0");
    }
    scratch.mcp("", &["diff", "--check-version", "--exclude", "broken"]).exits(0).says("removed: 1 change since");
}

#[test]
fn each_package_has_its_own_tags() {
    let scratch = npm_workspace(&["at", "dash", "dash-more", "scoped", "slash"]);
    scratch.replace("servers/scoped/package.json", "scoped", "@team/scoped");
    write_manifest_only(&scratch, "servers/prompts", "prompts");
    scratch.git("", &["init", "-q"]);
    release(&scratch, &["at@1.0.0", "dash-v1.0.0", "slash/v1.0.0", "scoped-v1.0.0", "prompts-v1.0.0"]);
    break_tool(&scratch, "servers/dash");
    break_tool(&scratch, "servers/at");
    scratch.replace("servers/at/package.json", "1.0.0", "2.0.0");
    release(&scratch, &["at@2.0.0"]);

    let ran = scratch.mcp("", &["diff", "--check-version", "--format=json"]).exits(1);
    let expected = json!([
        ["at", "at@1.0.0", true],
        ["dash", "dash-v1.0.0", false],
        ["dash-more", null, true],
        ["prompts", "prompts-v1.0.0", true],
        ["@team/scoped", "scoped-v1.0.0", true],
        ["slash", "slash/v1.0.0", true],
    ]);
    assert_eq!(verdicts(&ran), expected);
    scratch.mcp("servers/dash-more", &["diff", "--check-version"]).exits(0).says("no earlier release");

    // Such a clone lacks the older tags, so a package without one is not known to be new.
    let url = format!("file://{}", scratch.path().display());
    scratch.git("", &["clone", "-q", "--depth=1", &url, "shallow"]);
    scratch.mcp("shallow", &["diff", "--check-version", "-p", "dash"]).exits(2).says("this clone is shallow");
}

#[test]
fn tags_that_are_not_understood_pass_nothing() {
    let scratch = released(&["billing", "search"], &["nightly"]);
    let ran = scratch.mcp("", &["diff"]).exits(2);
    assert_eq!(ran.stderr.matches("there is no release tag").count(), 1, "{}", ran.stderr);
    scratch.git("", &["tag", "release-1.0.0"]);
    scratch.mcp("", &["diff"]).exits(2).says("there is no release tag");
}

#[test]
fn a_baseline_that_no_member_has_passes_nothing() {
    let (scratch, registry) =
        (Scratch::with(&[("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\n")]), Registry::start());
    scratch.git("", &["init", "-q"]);
    release(&scratch, &["v1.0.0"]);
    for name in ["billing", "search"] {
        write_crate(&scratch, &format!("crates/{name}"), name, "");
    }
    let diff = |baseline| run(&mut registry.mcp(scratch.path(), &["diff", baseline]));
    diff("1.0.0").exits(2).says("`1.0.0` is no git revision");
    diff("v1.0.0").exits(0).says("billing: the package has no earlier release");
    registry.upload(&scratch.join("crates/search"));
    diff("1.0.0").exits(0).says("billing: the package has no earlier release").says("search: 0 changes");
}

#[test]
fn members_that_swap_folders_keep_their_baselines() {
    let scratch = released(&["billing", "search"], &["v1.0.0"]);
    for (from, to) in [("billing", "aside"), ("search", "billing"), ("aside", "search")] {
        scratch.git("servers", &["mv", from, to]);
    }
    assert_eq!(scratch.mcp("", &["diff"]).exits(0).stdout, "");
}

#[test]
fn an_inherited_version_is_read_at_the_baseline_too() {
    let root = "[workspace]\nmembers = [\"crates/*\"]\npackage.version = \"0.3.0\"\n";
    let scratch = Scratch::with(&[("repository/rust/Cargo.toml", root)]);
    write_crate(&scratch, "repository/rust/crates/search", "search", "");
    scratch.replace("repository/rust/crates/search/Cargo.toml", "version = \"1.0.0\"", "version.workspace = true");
    scratch.git("repository", &["init", "-q"]);
    scratch.commit("repository");
    break_tool(&scratch, "repository/rust/crates/search");
    scratch.mcp("repository/rust", &["diff", "HEAD", "--check-version"]).exits(1).says("to 0.4.0");
    scratch.replace("repository/rust/Cargo.toml", "0.3.0", "0.4.0");
    scratch.mcp("repository/rust", &["diff", "HEAD", "--check-version"]).exits(0);
}

#[test]
fn folders_and_files_are_compared_at_the_root_too() {
    let (old, scratch) =
        (npm_workspace(&["billing", "removed", "search"]), npm_workspace(&["billing", "new", "search"]));
    break_tool(&scratch, "servers/search");
    let old_root = old.path().to_str().unwrap();
    let ran = scratch.mcp("", &["diff", old_root, "--format=json"]).exits(1);
    let expected = json!([
        ["billing", old_root, true],
        ["new", null, true],
        ["search", old_root, false],
        ["removed", old_root, false]
    ]);
    assert_eq!(verdicts(&ran), expected);

    let old_billing = &format!("{old_root}/servers/billing");
    scratch.mcp("", &["diff", old_billing, "servers/billing"]).exits(0).says("0 changes");
    scratch.mcp("", &["diff", old_billing, "-p", "billing"]).exits(0).says("0 changes");
    scratch.mcp("", &["diff", old_billing]).exits(2).says("by -p NAME");
    scratch.mcp("", &["diff", "-p", "biling"]).exits(2).says("did you mean `billing`?");
}

#[test]
fn a_later_release_of_every_member_outranks_a_members_own_tag() {
    let scratch = released(&["billing", "search"], &["v5.0.0", "billing-v1.0.0", "search-v1.0.0"]);
    scratch.replace("servers/billing/package.json", "1.0.0", "1.1.0");
    scratch.replace("servers/billing/mcp-tools.yaml", "properties: {}", "properties: { added: { type: string } }");
    release(&scratch, &["v6.0.0"]);
    let ran = scratch.mcp("", &["diff", "--check-version", "--format=json", "-p", "billing"]).exits(0);
    assert_eq!(verdicts(&ran), json!([["billing", "billing-v1.0.0", true]]));

    scratch.replace("servers/billing/mcp-tools.yaml", "properties: { added: { type: string } }", "properties: {}");
    scratch.commit("");
    for command in [&["diff", "--format=json"][..], &["diff", "--format=json", "--check-version"]] {
        let expected = json!([["billing", "v6.0.0", false], ["search", "search-v1.0.0", true]]);
        assert_eq!(verdicts(&scratch.mcp("", command).exits(1)), expected);
    }
}
