//! `new` and `template update` in a workspace.

use crate::desk::Desk;

const WORKFLOWS: [&str; 2] = [".github/workflows/mcp.yml", ".github/workflows/mcp-release.yml"];
const ROOT: &str = r#"[workspace]
resolver = "3"
members = ["servers/*"]

[workspace.package]
version = "2.1.0"
edition = "2021"
repository = "https://git.example/team/servers"
description = "All of them"

[workspace.dependencies]
anyhow = { version = "1.0.50", default-features = false }
serde = "1.0.100"
serde_json = "0.9"

[workspace.lints.rust]
unsafe_code = "forbid"
"#;

#[test]
fn a_crate_inherits_what_fits() {
    let desk = Desk::with(&[("Cargo.toml", ROOT)]);
    desk.mcp("", "new servers/heir").exits(0);
    let expected = r#"[package]
name = "heir"
version.workspace = true
edition.workspace = true
description = "The MCP tools of heir"
license = "MIT OR Apache-2.0"
repository.workspace = true

[dependencies]
anyhow = { workspace = true, default-features = true }
serde = { workspace = true, features = ["derive"] }
serde_json = "1"

[lints]
workspace = true
"#;
    assert_eq!(desk.read("servers/heir/Cargo.toml"), expected);
    assert_eq!(desk.mcp("servers/heir", "call greet name=Ada").exits(0).stdout, "Hello, Ada!\n");

    desk.write("Cargo.toml", ROOT.replace("edition = \"2021\"", "edition = \"2018\"\nrust-version = \"1.70\""));
    desk.mcp("", "new servers/newer").exits(0);
    let package = &desk.toml("servers/newer/Cargo.toml")["package"];
    assert!(package["edition"] == "2024" && package["rust-version"].is_null(), "{package}");
}

#[test]
fn an_update_keeps_the_inheritance_and_brings_no_workflow_back() {
    let cargo_toml = "[package]\nname = \"{{project-name}}\"\nversion = \"0.1.0\" # first\nlicense = \"MIT\"\n\n\
                      [dependencies]\nserde = \"1\"\n";
    let desk = Desk::with(&[
        ("team/template.toml", "extends = 'basic'\n"),
        ("team/Cargo.toml.hbs", cargo_toml),
        ("team/.github/workflows/own.yml", "on: push\n"),
        ("repository/Cargo.toml", ROOT),
    ]);
    let url = desk.repository("team");
    for name in ["one", "two"] {
        desk.mcp("repository", &format!("new servers/{name} -t {url}")).exits(0).says("own.yml is left out");
    }
    desk.mcp("repository", "new servers/plain").exits(0);
    let before = desk.read("repository/servers/one/Cargo.toml");
    assert!(before.contains("version = { workspace = true } # first\n"), "{before}");
    desk.replace("repository/Cargo.toml", "description =", "license = \"ISC\"\ndescription =");
    desk.commit("repository");
    desk.refuses("repository", "template update --check", 0).says("Skipping plain");

    desk.write("team/Cargo.toml.hbs", cargo_toml.replace("0.1.0", "0.2.0") + "anyhow = \"1\"\n");
    desk.write("team/.github/workflows/own.yml", "on: pull_request\n");
    desk.commit("team");
    desk.refuses("repository", "template update --check", 1).says("2 of 2 packages failed");
    desk.write("repository/servers/two/draft", "");
    let ran = desk.mcp("repository", "template update").exits(1).says("two: there is uncommitted work");
    assert!(ran.stderr.contains("Updating Cargo.toml"));
    let added = "serde.workspace = true\nanyhow = { workspace = true, default-features = true }\n";
    assert_eq!(desk.read("repository/servers/one/Cargo.toml"), before.replace("serde.workspace = true\n", added));
    desk.commit("repository");
    assert_eq!(desk.mcp("repository", "template update").exits(0).stderr.matches("Fetching").count(), 1);
    assert!(!desk.has("repository/servers/one/.github") && !desk.has("repository/servers/two/.github"));
}

#[test]
fn the_workflows_go_to_the_repositorys_root_once() {
    let desk =
        Desk::with(&[("Cargo.toml", "[workspace]\n"), (".github/workflows/ci.yml", "ours"), (".gitignore", "ours")]);
    desk.mcp("", "new one").exits(0).says("mcp.yml, for the whole workspace");
    assert!(WORKFLOWS.iter().all(|path| desk.has(path)) && desk.has(".github/actions/cargo-mcp/action.yml"));
    assert!(desk.has(".git") && !desk.has("one/.git") && !desk.has("one/.github"));
    assert_eq!([desk.read(".github/workflows/ci.yml"), desk.read(".gitignore")], ["ours", "ours"]);

    std::fs::rename(desk.join(WORKFLOWS[0]), desk.join(".github/workflows/renamed.yml")).unwrap();
    std::fs::remove_file(desk.join(WORKFLOWS[1])).unwrap();
    let before = desk.snapshot(".github");
    desk.mcp("", "new two -t typescript").exits(0);
    assert_eq!(desk.snapshot(".github"), before);
    assert!(!desk.has("two/.github"));

    desk.write("back end/Cargo.toml", "[workspace]\n");
    desk.mcp("back end", "new three").exits(0);
    let workflow = desk.yaml(".github/workflows/mcp-back-end.yml");
    assert_eq!(workflow["defaults"]["run"]["working-directory"], "back end");
}

#[test]
fn a_package_of_any_kind_is_found_from_any_kind_of_root() {
    for root in [
        ("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"servers/*\"]\n"),
        ("Cargo.toml", "[workspace]\nresolver = \"3\"\n"),
        ("package.json", r#"{ "workspaces": ["servers/*"] }"#),
        ("package.json", r#"{ "workspaces": { "packages": [] } }"#),
        ("pnpm-workspace.yaml", "packages:\n  - apps/* # ours\n"),
    ] {
        let desk = Desk::with_template(&[]);
        desk.write(root.0, root.1);
        let members = [("rust", "basic"), ("script", "javascript"), ("plain", "team"), ("more-rust", "basic")];
        for (name, template) in members {
            desk.mcp("", &format!("new servers/{name} -t {template}")).exits(0);
        }
        for (name, _) in members {
            desk.mcp("", &format!("template update --check -p {name}")).exits(0).says(name);
        }
        let metadata = desk.passes("", "cargo metadata --no-deps --format-version 1").json();
        assert_eq!(metadata["packages"].as_array().unwrap().len(), 2, "{root:?}");
    }
}

#[test]
fn a_member_in_a_hidden_folder_is_listed_by_name() {
    let desk = Desk::with_template(&[]);
    desk.write("package.json", r#"{ "workspaces": ["servers/**"] }"#);
    desk.mcp("", "new servers/.drafts/script -t javascript").exits(0);
    desk.mcp("", "template update --check -p script").exits(0).says("script");
}

#[test]
fn an_npm_workspace_keeps_its_layout_and_names_its_templates() {
    let root = |members: &str| {
        let settings = r#""mcp": { "default-template": "javascript" }"#;
        format!("{{\r\n\t\"workspaces\": [{members}],\r\n\t{settings}\r\n}}\r\n")
    };
    let desk = Desk::with(&[("package.json", &root(r#""!apart/*", "a", "z""#))]);
    desk.mcp("", "new m").exits(0).says("to the workspace");
    desk.mcp("", "new apart/alone").exits(0);
    desk.git("", &["init", "-q", "clone"]);
    desk.mcp("clone", "init").exits(0);
    assert_eq!(desk.read("package.json"), root(r#""!apart/*", "a", "m", "z""#));
    assert!(!desk.has("m/.github") && desk.has("apart/alone/.github") && desk.has("clone/.github"));
}

#[test]
fn every_rust_template_compiles_in_the_oldest_edition_that_it_inherits() {
    let desk = Desk::with(&[("Cargo.toml", "[workspace]\nresolver = \"2\"\npackage.edition = \"2021\"\n")]);
    for template in crate::built_in::RUST {
        desk.mcp("", &format!("new older-{template} -t {template}")).exits(0);
    }
    assert_eq!(desk.toml("older-sqlite/Cargo.toml")["package"]["edition"]["workspace"], true);
    desk.passes("", "cargo check --workspace --all-targets");
}

#[test]
fn an_imported_api_joins_the_workspace_and_adopts_no_code() {
    let document = r#"{ "openapi": "3.0.0", "info": { "title": "Notes", "version": "1" },
        "paths": { "/notes": { "get": {
        "operationId": "listNotes", "summary": "List all of the notes", "responses": { "200": { "description": "ok" } }
    } } } }"#;
    let desk = Desk::with(&[("Cargo.toml", "[workspace]\nmembers = [\"servers/*\"]\n"), ("notes.json", document)]);
    desk.mcp("", "new servers/notes --from notes.json").exits(0);
    assert_eq!(desk.toml("Cargo.toml")["workspace"]["exclude"][0], "servers/notes");
    assert!(desk.has(WORKFLOWS[0]) && desk.has(".git") && !desk.has("servers/notes/.git"));
    desk.mcp("", "validate").exits(0).says("servers/notes");
    desk.refuses("servers/notes", "init -t basic", 2).says("only a manifest");
}
