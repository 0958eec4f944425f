//! Which packages a command works on.

use crate::support::{Ran, Scratch};
use crate::{npm_workspace, write_crate, write_manifest_only, write_script};

/// The members that `sync` visits, which runs nothing of a package without derived tools.
#[track_caller]
fn visited(scratch: &Scratch, folder: &str, flags: &[&str]) -> Vec<String> {
    let Ran { stderr, .. } = scratch.mcp(folder, &[&["sync"], flags].concat()).exits(0);
    let name = |line: &str| Some(line.trim_start().strip_prefix("Syncing ")?.split(' ').next()?.to_owned());
    stderr.lines().filter_map(name).collect()
}

#[test]
fn flags_choose_among_the_members() {
    let scratch = npm_workspace(&["billing", "search", "search-admin"]);
    let all = ["billing", "search", "search-admin"];
    assert_eq!(visited(&scratch, "", &[]), all);
    assert_eq!(visited(&scratch, "servers", &[]), all);
    assert_eq!(visited(&scratch, "servers/search", &["--workspace"]), all);
    assert_eq!(visited(&scratch, "servers/search", &["--path", "../.."]), all);
    assert_eq!(visited(&scratch, "servers/search", &["-p", "billing"]), ["billing"]);
    assert_eq!(visited(&scratch, "", &["-p", "search*"]), ["search", "search-admin"]);
    assert_eq!(visited(&scratch, "", &["-p", "servers/search/", "--package", "billing"]), ["billing", "search"]);
    assert_eq!(visited(&scratch, "", &["-p", "./servers/search"]), ["search"]);
    assert_eq!(visited(&scratch, "", &["--exclude", "*-admin"]), ["billing", "search"]);
    assert!(visited(&scratch, "servers/search", &[]).is_empty(), "a package on its own has no heading");

    for flag in ["-p", "--exclude"] {
        scratch.mcp("", &["sync", flag, "biling"]).exits(2).says("did you mean `billing`?");
    }
    scratch.mcp("", &["sync", "--exclude", "*"]).exits(2).says("leaves no package");
    scratch.mcp("servers/search", &["sync", "--exclude", "billing"]).exits(2).says("--exclude needs --workspace");
}

#[test]
fn a_root_has_the_members_of_all_its_lists() {
    let cargo = r#"[workspace]
members = ["crates/*"]
exclude = ["crates/old", "crates/prompts"]
dependencies = { inherited = { path = "libs/inherited" } }
metadata.mcp = { members = ["apis/**"], exclude = ["js/draft"] }
"#;
    let scratch = Scratch::with(&[
        ("Cargo.toml", cargo),
        ("package.json", "\u{feff}{ \"workspaces\": { \"packages\": [\"./js/*\", \"!js/private\"] } }\r\n"),
        ("pnpm-workspace.yaml", "packages:\n  - 'pnpm/**'\n"),
        ("crates/plain/Cargo.toml", "[package]\nname = \"plain\"\n"),
    ]);
    let dependencies = "[dependencies]\ninherited.workspace = true\nnear = { path = \"../../libs/near\" }\n";
    write_crate(&scratch, "crates/listed", "listed", dependencies);
    for folder in ["crates/old", "libs/inherited", "libs/near", "libs/unused"] {
        write_crate(&scratch, folder, folder.rsplit('/').next().unwrap(), "");
    }
    for folder in ["js/web", "js/private", "js/draft", "pnpm/a/deep", "pnpm/a/deep/node_modules/installed"] {
        write_script(&scratch, folder, folder.rsplit('/').next().unwrap());
    }
    write_manifest_only(&scratch, "apis/v1/folder", "tracker");
    write_manifest_only(&scratch, "crates/prompts", "prompts");
    assert_eq!(visited(&scratch, "", &[]), ["tracker", "listed", "prompts", "web", "inherited", "near", "deep"]);
    scratch.mcp("crates/plain", &["sync"]).exits(1).says("`cargo mcp init` adds a manifest");
}

#[test]
fn a_root_that_is_a_package_stands_alone_unless_the_workspace_is_asked_for() {
    let scratch = Scratch::new();
    write_crate(&scratch, ".", "top", "[workspace]\nmembers = [\"part\"]\n");
    write_crate(&scratch, "part", "part", "");
    assert!(visited(&scratch, "", &[]).is_empty());
    assert_eq!(visited(&scratch, "", &["--workspace"]), ["top", "part"]);
    assert_eq!(visited(&scratch, "part", &["-p", "top"]), ["top"]);

    let alone = Scratch::new();
    write_script(&alone, ".", "alone");
    assert_eq!(visited(&alone, "", &["--workspace"]), ["alone"]);
}

#[test]
fn a_root_may_name_templates_beside_its_members() {
    let settings =
        "members = [\"apis/*\"]\ndefault-template = \"service\"\ntemplates.service = \"templates/service\"\n";
    let scratch = Scratch::with(&[("Cargo.toml", &format!("[workspace.metadata.mcp]\n{settings}"))]);
    write_manifest_only(&scratch, "apis/prompts", "prompts");
    scratch.mcp("", &["validate"]).exits(0).says("Finished 1 package");
}

#[test]
fn a_root_that_cannot_be_read_is_named() {
    let scratch = npm_workspace(&["billing"]);
    for (text, problem) in [
        (r#"{ "workspaces": ["#, "cannot read package.json"),
        (r#"{ "workspaces": "servers/*" }"#, "`workspaces` in package.json must be a list"),
        (r#"{ "workspaces": ["servers/[a"] }"#, "has a bad glob"),
        (r#"{ "workspaces": ["elsewhere/*"] }"#, "`cargo mcp new NAME` starts a package"),
    ] {
        scratch.write("package.json", text);
        scratch.mcp("", &["sync"]).exits(1).says(problem);
    }
}

#[test]
fn a_command_for_one_package_takes_a_member() {
    let scratch = npm_workspace(&["billing", "search"]);
    write_manifest_only(&scratch, "servers/prompts", "prompts");
    for command in [&["run"][..], &["run", "."], &["dev"], &["list"], &["call", "answer"]] {
        scratch.mcp("", command).exits(2).says("choose one with -p NAME: billing, prompts, search");
    }
    assert!(scratch.mcp("", &["prompt", "review", "-p", "prompts"]).exits(0).stdout.contains("Review it"));
    scratch.mcp("", &["list", "-p", "*"]).exits(2).says("matches several members");
}
