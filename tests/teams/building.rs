//! Rust members: what they share, and cargo's flags.

use crate::support::{Scratch, command, run};
use crate::{write_crate, write_script};

const ANSWER: &str = r#"pub fn answer() -> String {
    let features = [(cfg!(feature = "plain"), "plain"), (cfg!(feature = "loud"), "loud")];
    features.iter().filter(|(is_on, _)| *is_on).map(|(_, name)| *name).collect::<Vec<_>>().join("+")
}
"#;

fn cargo_workspace() -> Scratch {
    Scratch::with(&[("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n")])
}

#[cfg(unix)]
#[test]
fn members_share_cargos_metadata_and_their_dependencies_and_every_cargo_gets_the_flags() {
    let scratch = cargo_workspace();
    scratch
        .write("crates/common/Cargo.toml", "[package]\nname = \"common\"\nversion = \"1.0.0\"\nedition = \"2024\"\n");
    scratch.write("crates/common/src/lib.rs", "");
    let count_builds = r#"fn main() {
        println!("cargo::rerun-if-changed=build.rs");
        let earlier = std::fs::read_to_string("../../builds").unwrap_or_default();
        std::fs::write("../../builds", earlier + "built\n").unwrap();
    }"#;
    scratch.write("crates/common/build.rs", count_builds);
    for name in ["billing", "search"] {
        write_crate(&scratch, &format!("crates/{name}"), name, "[dependencies]\ncommon = { path = \"../common\" }\n");
    }
    scratch.mcp("", &["test", "--locked"]).exits(1).says("--locked was passed").says("2 of 2 packages failed");
    assert!(!scratch.join("Cargo.lock").exists());
    run(command("cargo", scratch.path()).args(["generate-lockfile", "--offline"])).exits(0);

    let (log, cargo) = (scratch.join("cargo.log"), which::which("cargo").unwrap());
    crate::support::write_program(
        &scratch.join("bin/cargo"),
        format!("#!/bin/sh\necho \"$*\" >> '{}'\nexec '{}' \"$@\"\n", log.display(), cargo.display()),
    );
    let path = format!("{}:{}", scratch.join("bin").display(), std::env::var("PATH").unwrap());
    let logged = |arguments: &[&str]| {
        scratch.write("cargo.log", "");
        run(crate::support::cargo_mcp(scratch.path(), arguments).env("PATH", &path)).exits(0);
        scratch.read("cargo.log")
    };
    let runs = logged(&["test", "--locked"]);
    assert_eq!(runs.matches("metadata --no-deps").count(), 1, "{runs}");
    assert_eq!(scratch.read("builds"), "built\n");
    let runs = logged(&["test", "--frozen"]);
    assert!(runs.contains(" build ") && runs.lines().all(|line| line.starts_with("--offline ")), "{runs}");
    assert_eq!(logged(&["validate"]), "");

    scratch.replace("crates/common/Cargo.toml", "1.0.0", "1.1.0");
    scratch.mcp("", &["call", "answer", "-p", "search", "--locked"]).exits(1).says("--locked was passed");
}

#[test]
fn features_reach_the_members_that_have_them() {
    let scratch = cargo_workspace();
    write_crate(&scratch, "crates/bare", "bare", "");
    write_crate(&scratch, "crates/search", "search", "[features]\ndefault = [\"plain\"]\nplain = []\nloud = []\n");
    scratch.write("crates/search/src/lib.rs", ANSWER);
    let answer =
        |flags: &[&str]| scratch.mcp("", &[&["call", "answer", "-p", "search"], flags].concat()).exits(0).stdout;
    assert_eq!(answer(&["--all-features"]).trim(), "plain+loud");
    assert_eq!(answer(&["--no-default-features", "--features", "search/loud"]).trim(), "loud");
    assert_eq!(answer(&[]).trim(), "plain");

    // The linter judges `#[cfg]` by the same features.
    scratch
        .write("crates/search/src/lib.rs", format!("#[cfg(all(feature = \"plain\", feature = \"loud\"))]\n{ANSWER}"));
    scratch.mcp("", &["validate"]).exits(1);
    scratch.mcp("", &["validate", "-F", "loud"]).exits(0);
    scratch.mcp("", &["validate", "-F", "loud", "--no-default-features"]).exits(1);
    scratch.mcp("", &["validate", "-F", "loud,default", "--no-default-features"]).exits(0);
    scratch.mcp("", &["test", "--features", "lound"]).exits(2).says("did you mean `loud`?");
    scratch.mcp("", &["test", "--features", "loud", "-p", "bare"]).exits(2).says("no chosen package has the feature");
}

#[test]
fn build_passes_over_members_that_need_none() {
    let scratch = cargo_workspace();
    scratch.write("package.json", r#"{ "workspaces": ["web"] }"#);
    write_script(&scratch, "web", "web");
    for name in ["billing", "search"] {
        write_crate(&scratch, &format!("crates/{name}"), name, "");
        scratch.write(&format!("crates/{name}/src/lib.rs"), "");
    }
    scratch.mcp("", &["build"]).exits(1).says("Skipping web").says("2 of 2 packages failed: billing, search");
    scratch.mcp("", &["build", "-p", "web"]).exits(2).says("only a Rust package can be built");
}

#[test]
fn locked_refuses_a_version_that_the_server_cannot_keep() {
    let scratch = cargo_workspace();
    write_crate(&scratch, "crates/search", "search", "[dependencies]\nserde_json = \"1\"\n");
    // The worker needs 1.0.68.
    run(command("cargo", scratch.path()).args(["update", "serde_json", "--precise", "1.0.60"])).exits(0);
    // The second run finds the host already resolved.
    for _ in 0..2 {
        let ran = scratch.mcp("", &["test", "--locked"]).exits(1);
        ran.says("--locked was passed, but the server is built with serde_json").says("Cargo.lock has 1.0.60");
    }
}

#[cfg(unix)]
#[test]
fn each_members_bundle_holds_its_own_server() {
    use crate::support::session::{Session, text};
    use serde_json::{Value, json};

    let (scratch, names) = (cargo_workspace(), ["billing", "search"]);
    for name in names {
        write_crate(&scratch, &format!("crates/{name}"), name, "");
    }
    let ran = scratch.mcp("", &["package", "--format=mcpb", "--debug", "--out-dir=dist"]).exits(0);
    assert_eq!(ran.stdout.lines().count(), names.len(), "{ran:?}");
    for (name, bundle) in names.into_iter().zip(ran.stdout.lines()) {
        let unpacked = Scratch::new();
        let mut archive = zip::ZipArchive::new(std::fs::File::open(bundle).unwrap()).unwrap();
        for index in 0..archive.len() {
            let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
            std::io::copy(&mut file, &mut bytes).unwrap();
            crate::support::write_program(&unpacked.path().join(file.enclosed_name().unwrap()), bytes);
        }
        let manifest: Value = serde_json::from_str(&unpacked.read("manifest.json")).unwrap();
        let program = unpacked.join(manifest["server"]["entry_point"].as_str().unwrap());
        let mut session = Session::start(&mut command(program, unpacked.path()));
        session.initialize("2025-11-25", json!({}));
        assert_eq!(text(&session.call("answer", json!({}))), name);
    }
}
