//! `publish` uploads only what passes every step.

use crate::package::{self, MANIFEST, add_to_cargo_toml};
use crate::registry::Registry;
use crate::support::{Ran, Scratch, run};

const SECRET: &str = "hunter2-hunter2";

#[track_caller]
fn refused(package: &Scratch, step: &str) -> Ran {
    let registry = Registry::start();
    let ran = registry.publish(package.path()).exits(1).says(&format!("[ ] {step}")).says("nothing was uploaded");
    assert_eq!((registry.uploads().len(), ran.stdout.as_str()), (0, ""));
    ran
}

#[test]
fn a_new_package_passes_a_dry_run_until_its_types_are_stale() {
    let (scratch, registry) = (Scratch::new(), Registry::start());
    scratch.mcp(".", &["new", "x"]).exits(0);
    let publish = |flags: &[&str]| run(registry.mcp(&scratch.join("x"), &["publish"]).args(flags));
    publish(&["--dry-run"]).exits(1).says("not committed").says("--allow-dirty");
    let ran = publish(&["--dry-run", "--allow-dirty"]).exits(0).says("src/mcp.rs").says("1 passed, 0 failed");
    assert_eq!(ran.stderr.matches("[x]").count(), 5, "{}", ran.stderr);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

    scratch.replace(
        "x/mcp-tools.yaml",
        "      required:",
        "        age: { type: integer, description: In years }\n      required:",
    );
    publish(&["--allow-dirty"]).exits(1).says("stale-types");
    assert!(registry.uploads().is_empty());
}

#[test]
fn each_default_rule_stops_it() {
    for (rule, old, new) in [
        ("tool-name-case", "- name: greet", "- name: Greet"),
        ("description-length", "Greet someone by name", "Greets"),
        ("additional-properties", "additionalProperties: false", "additionalProperties: true"),
    ] {
        let package = package::rust("ruled");
        package.replace(MANIFEST, old, new);
        refused(&package, "validate").says(rule);
    }
}

#[test]
fn a_dropped_argument_that_the_team_forbids_stops_it_whatever_the_manifest_says() {
    let package = package::rust("dropping");
    let source =
        "#[derive(serde::Deserialize)]\npub struct Args {}\npub fn greet(_: Args) -> String { String::new() }\n";
    package.write("src/lib.rs", source);
    package.replace(MANIFEST, "tools:", "lints: { ignored-argument: allow }\ntools:");
    add_to_cargo_toml(&package, "[dependencies]\nserde = { version = \"1\", features = [\"derive\"] }");
    add_to_cargo_toml(&package, "[workspace.metadata.mcp.lints]\nignored-argument = \"forbid\"");
    refused(&package, "build the unpacked archive").says("would ignore");
    package.mcp(".", &["test"]).exits(1).says("would ignore");

    package.replace("Cargo.toml", "forbid", "allow");
    package.replace(MANIFEST, "lints: { ignored-argument: allow }\n", "");
    package.mcp(".", &["test"]).exits(0);
}

#[test]
fn metadata_that_a_registry_refuses_stops_it() {
    let package = package::rust("private");
    package.replace("Cargo.toml", "description = \"Greets\"", "publish = false");
    refused(&package, "check the registry's metadata").says("not to be published").says("needs a `description`");
}

#[test]
fn a_dry_run_for_crates_io_stops_at_an_unknown_category() {
    let package = package::rust("sorted");
    package.replace("Cargo.toml", "description = ", "license = \"MIT\"\ncategories = [\"mcp\"]\ndescription = ");
    let mut publish = crate::support::cargo_mcp(package.path(), &["publish", "--dry-run", "--registry", "crates-io"]);
    run(publish.env("CARGO_NET_OFFLINE", "true")).exits(1).says("has `mcp`, which").says("without --dry-run");
}

#[test]
fn a_failing_example_stops_it() {
    let package = package::rust("wrong");
    package.replace(MANIFEST, "{ name: Ada }", "{ name: Ada }, result: Goodbye");
    refused(&package, "build the unpacked archive").says("Goodbye").says("0 passed, 1 failed");
}

#[test]
fn a_file_that_the_archive_lacks_stops_it() {
    let package = package::rust("lacking");
    let resource = "resources:\n  - { uri: \"a://b\", name: rules, description: The house rules, file: ./rules.md }\n";
    package.write(MANIFEST, package.read(MANIFEST) + resource);
    package.write("rules.md", "Be kind");
    add_to_cargo_toml(&package, "include = [\"src\"]");
    refused(&package, "pack").says("the archive lacks mcp-tools.yaml, rules.md");

    // The manifest does not name this one, so only the build of the archive can tell.
    let package = package::rust("lacking");
    package
        .write("src/lib.rs", package.read("src/lib.rs") + "pub const RULES: &str = include_str!(\"../rules.md\");\n");
    package.write("rules.md", "Be kind");
    add_to_cargo_toml(&package, "exclude = [\"rules.md\"]");
    refused(&package, "build the unpacked archive").says("rules.md");
}

#[test]
fn each_kind_of_secret_stops_it_and_is_not_shown() {
    let package = package::rust("leaky");
    let by_name = [".env", ".env.production", ".mcpregistry_github_token", "deploy/id_ed25519", "tls.key", "token.txt"];
    by_name.iter().for_each(|name| package.write(name, "A=1"));
    let token = format!("ghp_{}", "a1B2".repeat(9));
    package.write("ci.sh", format!("export TOKEN={token}"));
    package.write(
        "cert.pem",
        format!("-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----", "PRIVATE", "Ab1+".repeat(16)),
    );
    package.write("notes.md", format!("The key is {SECRET}."));
    package.write("login.md", "registry-login-1");
    package.write("deploy.yaml", "env:\n  GREET_KEY: q7Zp2mXw9Lk4\n");
    package.write(".env.example", "GREET_KEY=");
    package.git(".", &["init", "-q"]);
    package.commit(".");

    let registry = Registry::start();
    let mut publish = registry.mcp(package.path(), &["publish"]);
    let ran = run(publish.env("GREET_KEY", SECRET).env("MCP_GITHUB_TOKEN", "registry-login-1")).exits(1);
    let ran = by_name.iter().fold(ran, |ran, name| ran.says(&format!("- {name} is a file for secrets")));
    let ran = ran.says("ci.sh holds a GitHub token").says("cert.pem holds a private key");
    let ran = ran.says("notes.md holds the value of GREET_KEY").says("login.md holds the value of MCP_GITHUB_TOKEN");
    let ran = ran.says("deploy.yaml assigns the secret GREET_KEY on line 2");
    assert!([SECRET, &token, "q7Zp2m", ".env.example"].iter().all(|text| !ran.stderr.contains(text)), "{}", ran.stderr);
    assert!(registry.uploads().is_empty());
}

#[test]
fn a_secret_is_known_from_dotenv_however_that_was_saved() {
    let package = package::rust("leaky");
    package.write("notes.md", SECRET);
    for form in ["GREET_KEY=@", "\u{feff}GREET_KEY=@\r\n", "# Keys\r\n\r\nexport GREET_KEY = \"@\" # mine\r\n"] {
        package.write(".env", form.replace('@', SECRET));
        refused(&package, "pack").says("notes.md holds the value of GREET_KEY");
    }
    package.write(".env", format!("GREET_KEY='{SECRET}"));
    assert!(!refused(&package, "pack").says("cannot read line 1 of .env").stderr.contains(SECRET));
}

#[test]
fn a_breaking_change_needs_its_version_bump() {
    let (package, registry) = (package::rust("bumped"), Registry::start());
    registry.upload(package.path());
    registry.publish(package.path()).exits(1).says("v0.1.0 is already published").says("raise the version to 0.1.1");

    package.replace(MANIFEST, "- name: greet", "- name: hail");
    package.replace("Cargo.toml", "0.1.0", "0.1.1");
    registry.publish(package.path()).exits(1).says("breaking").says("/tools/greet").says("raise the version to 0.2.0");
    assert_eq!(registry.uploads(), ["bumped@0.1.0"]);
    for published in ["0.1.0", "latest", "bumped@0.1.0"] {
        let ran = run(&mut registry.mcp(package.path(), &["diff", published])).exits(1).says("to 0.2.0");
        assert!(ran.stdout.contains("/tools/greet"), "{}", ran.stdout);
    }

    package.replace("Cargo.toml", "0.1.1", "0.2.0");
    registry.publish(package.path()).exits(0).says("Published bumped v0.2.0");

    // A fix to the older line is compared with that line.
    package.replace(MANIFEST, "- name: hail", "- name: greet");
    package.replace("Cargo.toml", "0.2.0", "0.1.1");
    registry.publish(package.path()).exits(0);
    assert_eq!(registry.uploads(), ["bumped@0.1.0", "bumped@0.2.0", "bumped@0.1.1"]);
}

#[test]
fn a_release_whose_dependencies_are_gone_is_still_the_baseline() {
    let (package, registry) = (package::rust(&format!("stranded{}", fastrand::u32(..))), Registry::start());
    registry.upload(package.path());
    registry.break_dependencies();
    package.replace(MANIFEST, "- name: greet", "- name: hail");
    package.replace("Cargo.toml", "0.1.0", "0.1.1");
    registry.publish(package.path()).exits(1).says("raise the version to 0.2.0");
}

#[test]
fn a_namesake_without_a_manifest_is_no_baseline() {
    let package = package::rust("taken");
    package.replace("Cargo.toml", "0.1.0", "0.1.1");
    for root in ["src/lib.rs", "src/main.rs"] {
        let (other, registry) = (Scratch::with(&[(root, "fn main() {}")]), Registry::start());
        other.write("Cargo.toml", package::rust("taken").read("Cargo.toml"));
        registry.upload(other.path());
        run(&mut registry.mcp(package.path(), &["publish", "--dry-run"])).exits(0).says("may be someone else's");
        run(&mut registry.mcp(other.path(), &["run", "taken@0.1.0"])).exits(1).says("is no tool package");
    }
}

#[test]
fn one_member_of_a_workspace_is_published() {
    let root = "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"3\"\n[workspace.package]\nversion = \"2.0.0\"\n";
    let (workspace, registry) = (Scratch::with(&[("Cargo.toml", root), (".gitignore", ".env\n")]), Registry::start());
    package::write_rust(&workspace, "crates/member", "member");
    package::write_rust(&workspace, "crates/other", "other");
    workspace.replace("crates/member/Cargo.toml", "version = \"0.1.0\"", "version.workspace = true");
    let sibling = "[dependencies]\nother = { path = \"../other\", version = \"0.1\", registry = \"local\" }\n";
    workspace.write("crates/member/Cargo.toml", workspace.read("crates/member/Cargo.toml") + sibling);
    let forward = "pub fn greet(args: std::collections::HashMap<String, String>) -> Result<String, String> { other::greet(args) }";
    workspace.write("crates/member/src/lib.rs", forward);
    workspace.write("crates/member/.env", format!("GREET_KEY={SECRET}"));
    workspace.git(".", &["init", "-q"]);
    workspace.commit(".");
    workspace.write("crates/other/unfinished.txt", "");

    let publish = || registry.mcp(workspace.path(), &["publish", "--path", "crates/member"]);
    run(&mut publish()).exits(1).says("[ ] pack").says("`other`");
    registry.upload(&workspace.join("crates/other"));
    run(publish().env("CARGO_REGISTRIES_LOCAL_TOKEN", "wrong")).exits(3).says("[ ] upload").says("bad token");
    run(&mut publish()).exits(0);
    assert_eq!(registry.uploads(), ["other@0.1.0", "member@2.0.0"]);
    assert_eq!(package::greet(&mut registry.mcp(Scratch::new().path(), &["run", "member@2.0.0"])).0, "Hello, Ada!");
    let files = package::untar(&registry.last_crate()).into_keys().map(|path| path.replace("member-2.0.0/", ""));
    let expected = [".cargo_vcs_info.json", "Cargo.lock", "Cargo.toml", "Cargo.toml.orig", MANIFEST, "src/lib.rs"];
    assert_eq!(files.collect::<Vec<_>>(), expected);
}

#[test]
fn a_registry_that_is_down_is_not_taken_for_a_first_release() {
    let (package, mut registry) = (package::rust("unlucky"), Registry::start());
    registry.stop();
    run(registry.mcp(package.path(), &["publish", "--dry-run"]).env("CARGO_NET_RETRY", "0"))
        .exits(3)
        .says("[ ] compare");
}

#[test]
fn a_token_in_dotenv_does_not_replace_the_login() {
    let (package, registry) = (package::rust("own-login"), Registry::start());
    package.write(".cargo/config.toml", "[registries.local]\ntoken = \"loopback\"\n");
    package.write(".env", "CARGO_REGISTRIES_LOCAL_TOKEN=another-token\n");
    run(registry.mcp(package.path(), &["publish"]).env_remove("CARGO_REGISTRIES_LOCAL_TOKEN")).exits(0);
    assert_eq!(registry.uploads(), ["own-login@0.1.0"]);
}
