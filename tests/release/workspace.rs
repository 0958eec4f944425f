//! `publish` on a whole workspace.

use crate::loopback::Loopback;
use crate::package::{self, MANIFEST};
use crate::registry::Registry;
use crate::support::{Ran, Scratch, cargo_mcp, run};
use crate::verdaccio::Verdaccio;
use serde_json::json;

const FORWARD: &str = "pub fn greet(args: std::collections::HashMap<String, String>) -> Result<String, String> {
    NEXT::greet(args)
}
";

/// The crates `alpha`, which calls `middle`, which calls the plain library `zeta`; and the private `hidden`.
fn crates() -> Scratch {
    let workspace = Scratch::with(&[("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"3\"\n")]);
    for (name, next) in [("alpha", Some("middle")), ("middle", Some("zeta")), ("zeta", None), ("hidden", None)] {
        package::write_rust(&workspace, &format!("crates/{name}"), name);
        if let Some(next) = next {
            let dependency = format!("{{ path = \"../{next}\", version = \"0.1\", registry = \"local\" }}");
            append(&workspace, name, &format!("[dependencies]\n{next} = {dependency}"));
            workspace.write(&format!("crates/{name}/src/lib.rs"), FORWARD.replace("NEXT", next));
        }
    }
    append(&workspace, "hidden", "publish = false");
    std::fs::remove_file(workspace.join("crates/zeta").join(MANIFEST)).unwrap();
    workspace
}

fn append(workspace: &Scratch, name: &str, lines: &str) {
    let path = format!("crates/{name}/Cargo.toml");
    workspace.write(&path, workspace.read(&path) + lines + "\n");
}

fn publish(registry: &Registry, workspace: &Scratch, flags: &[&str]) -> Ran {
    run(&mut registry.mcp(workspace.path(), &[&["publish"], flags].concat()))
}

#[test]
fn every_crate_is_gated_before_any_goes_out_and_they_go_in_order() {
    let (workspace, registry) = (crates(), Registry::start());
    let manifest = format!("crates/alpha/{MANIFEST}");
    workspace.replace(&manifest, "{ name: Ada } }", "{ name: Ada }, result: Goodbye }");
    workspace.git(".", &["init", "-q"]);
    workspace.commit(".");
    publish(&registry, &workspace, &[]).exits(1).says("Ready middle v0.1.0").says("1 of 4 packages failed: alpha");
    assert!(registry.uploads().is_empty());

    workspace.replace(&manifest, "Goodbye", "'Hello, Ada!'");
    workspace.commit(".");
    publish(&registry, &workspace, &[]).exits(0).says("Published zeta v0.1.0").says("Skipped hidden");
    assert_eq!(registry.uploads(), ["zeta@0.1.0", "middle@0.1.0", "alpha@0.1.0"]);
    assert_eq!(package::greet(&mut registry.mcp(Scratch::new().path(), &["run", "alpha@0.1.0"])).0, "Hello, Ada!");

    // A change without a new version holds up no other member, but a version that is too low does.
    for name in ["alpha", "middle"] {
        workspace.replace(&format!("crates/{name}/{MANIFEST}"), "type: string,", "type: string, maxLength: 9,");
    }
    workspace.replace("crates/alpha/Cargo.toml", "0.1.0", "0.1.1");
    workspace.commit(".");
    publish(&registry, &workspace, &[]).exits(1).says("raise the version to 0.2.0").says("failed: alpha");
    workspace.replace("crates/alpha/Cargo.toml", "0.1.1", "0.2.0");
    workspace.commit(".");
    publish(&registry, &workspace, &[]).exits(0).says("these changes are not released").says("Skipped middle");
    assert_eq!(registry.uploads()[3..], ["alpha@0.2.0"]);
}

#[test]
fn a_sibling_that_cannot_go_along_is_named() {
    let (workspace, registry) = (crates(), Registry::start());
    publish(&registry, &workspace, &["-p", "alpha"]).exits(1).says("`middle`").says("not among the chosen members");
    workspace.write("crates/zeta/deploy.key", "");
    publish(&registry, &workspace, &[]).exits(1).says("deploy.key").says("it depends on `zeta`, which failed");
    append(&workspace, "zeta", "publish = false");
    publish(&registry, &workspace, &[]).exits(1).says("needs `zeta` from the registry, but that member is marked");
    let crates_io = Registry::start();
    let source = format!("[source.empty]\nregistry = 'sparse+{}/index/'\n", crates_io.url);
    workspace.write(".cargo/config.toml", source + "[source.crates-io]\nreplace-with = 'empty'\n");
    workspace.replace("crates/middle/Cargo.toml", ", registry = \"local\"", "");
    workspace.replace("crates/middle/Cargo.toml", "\"0.1\"", "\"0.1.77\"");
    workspace.replace("crates/zeta/Cargo.toml", "0.1.0", "0.1.77");
    publish(&registry, &workspace, &[]).exits(1).says("see the dependency's `registry` key");
    publish(&registry, &workspace, &["--registry", "other"]).exits(2).says("one cargo registry's name");
    assert!(registry.uploads().is_empty());
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn crates_and_npm_packages_go_to_their_own_registries_and_a_failed_run_is_finished() {
    let (registry, npm) = (Registry::start(), Verdaccio::start());
    let about = |name: &str, dependencies: serde_json::Value| {
        let mut file = json!({ "name": name, "version": "0.1.0", "description": "Greets", "type": "module" });
        file["dependencies"] = dependencies;
        file.to_string()
    };
    let workspace = Scratch::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"rust\"]\nresolver = \"3\"\n"),
        ("package.json", r#"{ "workspaces": ["app", "words"] }"#),
        ("app/package.json", &about("app", json!({ "@acme/words": "^0.1.0" }))),
        ("app/greet.js", "export { greet } from '@acme/words/index.js';\n"),
        ("app/mcp-tools.yaml", &package::manifest("app", "./greet.js")),
        ("words/package.json", &about("@acme/words", json!({}))),
        ("words/index.js", "export const greet = ({ name }) => `Hello, ${name}!`;\n"),
    ]);
    package::write_rust(&workspace, "rust", "rust");
    let publish = || registry.mcp(workspace.path(), &["publish"]);
    let failed = npm.run(publish().env("CARGO_REGISTRIES_LOCAL_TOKEN", "wrong")).exits(3).says("bad token");
    failed.says("Published @acme/words v0.1.0").says("app v0.1.0 is already published, and the same command");
    npm.run(&mut publish()).exits(0).says("Skipped app: v0.1.0 is already published").says("Published rust v0.1.0");
    assert_eq!(registry.uploads(), ["rust@0.1.0"]);

    let user = Scratch::with(&[("package.json", "{}")]);
    npm.npm(user.path(), &["install", "--no-audit", "app"]).exits(0);
    assert_eq!(package::greet(&mut crate::support::cargo_mcp(user.path(), &["run", "app"])).0, "Hello, Ada!");
    run(npm.aim(&mut registry.mcp(workspace.path(), &["publish", "-p", "app"]))).exits(2).says("no crate to publish");
}

#[test]
fn features_cannot_be_chosen_for_a_release() {
    let (workspace, registry) = (crates(), Registry::start());
    for flag in ["--features=extra", "--all-features", "--no-default-features"] {
        publish(&registry, &workspace, &["--dry-run", flag]).exits(2).says(flag).says("under `features:`");
    }
}

#[test]
fn a_member_that_is_never_uploaded_does_not_count_as_using_a_registry() {
    let registry = Registry::start();
    let dry_run = |workspace: &Scratch, named: &str| {
        // Cargo's default registry and npm's are this one too.
        let mut command = cargo_mcp(workspace.path(), &["publish", "--dry-run", "--registry", named]);
        command.env("CARGO_REGISTRIES_LOCAL_INDEX", format!("sparse+{}/index/", registry.url));
        run(command.env("CARGO_REGISTRY_DEFAULT", "local").env("npm_config_registry", &registry.url))
    };
    let workspace = Scratch::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\nmetadata.mcp.members = [\"other\"]\n"),
        ("other/mcp-tools.yaml", "version: \"1.0\"\nname: other\nprompts: [{ name: review, template: Review it }]\n"),
    ]);
    package::write_rust(&workspace, "crates/alpha", "alpha");
    dry_run(&workspace, &registry.url).exits(2).says("nothing goes to npm");

    append(&workspace, "alpha", "publish = false");
    workspace.write("other/package.json", r#"{ "name": "other", "version": "0.1.0" }"#);
    dry_run(&workspace, "local").exits(2).says("no crate to publish");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_member_is_tried_with_the_roots_npmrc_and_away_from_the_roots_dotenv() {
    let (npm, public) = (Verdaccio::start(), Loopback::start(|_, _| (404, Vec::new())));
    let app = json!({
        "name": "@acme/app", "version": "0.1.0", "description": "Greets", "dependencies": { "@acme/words": "0.1.0" },
    });
    let greet = "exports.greet = () => {
        if (require('node:fs').existsSync('../.env')) throw new Error('the secrets are within reach');
        return 'Hello';
    };";
    let workspace = Scratch::with(&[
        ("package.json", r#"{ "workspaces": ["app", "words"] }"#),
        (".npmrc", &format!("@acme:registry={}\n", npm.url)),
        (".env", "SHARED_KEY=q7Zp2mXw9Lk4\n"),
        ("app/package.json", &app.to_string()),
        ("app/greet.js", greet),
        ("app/mcp-tools.yaml", &package::manifest("app", "./greet.js")),
        ("words/package.json", r#"{ "name": "@acme/words", "version": "0.1.0" }"#),
    ]);
    npm.npm(&workspace.join("words"), &["publish"]).exits(0);
    let mut publish = cargo_mcp(&workspace.join("app"), &["publish", "--dry-run"]);
    run(npm.aim(&mut publish).env("npm_config_registry", &public.url)).exits(0).says("1 passed");
}
