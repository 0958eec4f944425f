//! One report and one exit code for all members, whatever becomes of each.

use crate::support::Scratch;
use crate::{npm_workspace, write_manifest_only, write_script};
use serde_json::{Value, json};

/// In the folder `team` of a repository: a sound member between one with an error and one that cannot be read.
fn with_faults() -> Scratch {
    let scratch = Scratch::with(&[("team/package.json", r#"{ "workspaces": ["servers/*"] }"#)]);
    for name in ["faulty", "sound"] {
        write_script(&scratch, &format!("team/servers/{name}"), name);
    }
    scratch.replace("team/servers/faulty/mcp-tools.yaml", ", additionalProperties: false", "");
    scratch.replace("team/servers/faulty/mcp-tools.yaml", "./tools.js", "./gone.js");
    std::fs::create_dir_all(scratch.join("team/servers/unreadable/mcp-tools.yaml")).unwrap();
    scratch.git("", &["init", "-q"]);
    scratch
}

fn distinct<'a>(items: &'a Value, pointer: &str) -> Vec<&'a str> {
    let mut found: Vec<_> = items.as_array().unwrap().iter().filter_map(|it| it.pointer(pointer)?.as_str()).collect();
    found.dedup();
    found
}

#[test]
fn validate_gives_one_report_in_each_format() {
    let scratch = with_faults();
    let validate = |format| {
        let ran = scratch.mcp("team/servers/sound", &["validate", "--workspace", "--format", format]);
        ran.exits(3).says("2 of 3 packages failed: faulty, unreadable")
    };
    validate("human").says("error[missing-file]").says("Validated mcp-tools.yaml").says("unreadable: cannot read");

    let report = validate("json").json();
    let from_root = ["servers/faulty/mcp-tools.yaml", "servers/unreadable/mcp-tools.yaml"];
    assert_eq!(distinct(&report["diagnostics"], "/file"), from_root);
    assert_eq!(report["packages"][1], json!({ "name": "sound", "path": "servers/sound", "valid": true }));

    let from_repository = from_root.map(|file| format!("team/{file}"));
    let log = validate("sarif").json();
    assert_eq!(log["runs"].as_array().unwrap().len(), 1);
    let results = &log["runs"][0]["results"];
    assert_eq!(distinct(results, "/locations/0/physicalLocation/artifactLocation/uri"), from_repository);
    let annotations = validate("github").stdout;
    for file in from_repository {
        assert!(annotations.contains(&format!("::error file={file},line=")), "{annotations}");
    }
    scratch.mcp("team", &["validate", "--exclude", "unreadable"]).exits(1);
    scratch.mcp("", &["validate", "team", "-p", "sound"]).exits(0);
}

#[test]
fn fix_mends_every_member() {
    let scratch = npm_workspace(&["billing", "search"]);
    let manifests = ["servers/billing/mcp-tools.yaml", "servers/search/mcp-tools.yaml"];
    for manifest in manifests {
        scratch.replace(manifest, "{}, additionalProperties: false", "{ text: { type: string, description: Any } }");
    }
    scratch.mcp("", &["validate", "--deny-warnings"]).exits(1).says("--fix` mends 2 findings");
    scratch.mcp("", &["validate", "--deny-warnings", "--fix"]).exits(0).says("Fixed 2 findings");
    assert!(manifests.iter().all(|manifest| scratch.read(manifest).contains("additionalProperties: false")));
}

#[test]
#[ignore = "needs Node"]
fn test_writes_one_junit_file() {
    let scratch = npm_workspace(&["broken", "failing", "passing"]);
    scratch.write("servers/broken/mcp-tools.yaml", "tools: [");
    scratch.replace("servers/failing/tools.js", "failing", "wrong");
    scratch.mcp("", &["test", "--junit", "junit.xml"]).exits(1).says("2 of 3 packages failed: broken, failing");
    let report = scratch.read("junit.xml");
    for expected in [
        r#"<testsuites tests="3" failures="1" errors="1">"#,
        r#"<testsuite name="broken" tests="1" failures="0" errors="1">"#,
        r#"<testsuite name="failing" tests="1" failures="1">"#,
        r#"<testsuite name="passing" tests="1" failures="0">"#,
        r#"<error message="the package cannot run"#,
    ] {
        assert!(report.contains(expected), "`{expected}` is not in:\n{report}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_filter_passes_over_the_members_that_it_does_not_match() {
    let scratch = npm_workspace(&["billing", "search"]);
    scratch.replace("servers/search/mcp-tools.yaml", "- name: answer", "- name: find");
    scratch.mcp("", &["test", "find"]).exits(0).says("Testing search").says("Finished 1 package");
    scratch.mcp("", &["test", "nothing"]).exits(2).says("no member has an entry whose name contains `nothing`");
}

#[test]
fn package_goes_on_after_a_member_fails() {
    let scratch = npm_workspace(&[]);
    for name in ["broken", "prompts"] {
        write_manifest_only(&scratch, &format!("servers/{name}"), name);
    }
    scratch.write("servers/broken/mcp-tools.yaml", "tools: [");
    let ran = scratch.mcp("", &["package", "--format=neatcontext", "--debug", "--out-dir=dist"]);
    let ran = ran.exits(1).says("1 of 2 packages failed: broken");
    let bundle = std::path::Path::new(ran.stdout.trim());
    assert!(bundle.is_dir() && bundle.parent().unwrap().ends_with("dist"), "{ran:?}");
}

#[test]
fn a_member_whose_files_are_missing_or_damaged_does_not_pass() {
    let scratch = npm_workspace(&["damaged", "sound"]);
    scratch.write("package.json", r#"{ "workspaces": ["servers/*"], "mcp": { "members": ["apis/misspelt"] } }"#);
    scratch.write("servers/damaged/package.json", "{");
    let ran = scratch.mcp("", &["validate"]).exits(2).says("2 of 3 packages failed: misspelt, damaged");
    ran.says("misspelt does not exist").says("package.json beside the manifest is not valid JSON");

    #[cfg(unix)]
    {
        std::fs::create_dir(scratch.join("servers/linked")).unwrap();
        std::os::unix::fs::symlink("nowhere", scratch.join("servers/linked/mcp-tools.yaml")).unwrap();
        scratch.mcp("", &["validate"]).says("failed: misspelt, damaged, linked");
    }
}

#[test]
fn members_whose_bundles_share_a_name_do_not_pass() {
    let scratch = npm_workspace(&[]);
    for folder in ["servers/first", "servers/second"] {
        write_manifest_only(&scratch, folder, "prompts");
    }
    let ran = scratch.mcp("", &["package", "--format=neatcontext", "--debug", "--out-dir=dist"]);
    ran.exits(1).says("has replaced another member's bundle");
}
