//! Each way in which a crate built around a package could differ from the package.

use crate::support::{Scratch, cargo_mcp, command, run};
use crate::{NO_ARGUMENTS, answering, entry, write_answering, write_package};

#[track_caller]
fn answer(scratch: &Scratch, folder: &str) -> String {
    scratch.mcp(folder, &["call", "answer"]).exits(0).stdout.trim().into()
}

fn write_library(scratch: &Scratch, folder: &str, name: &str, more: &str, source: &str) {
    scratch.write(
        &format!("{folder}/Cargo.toml"),
        format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n{more}"),
    );
    scratch.write(&format!("{folder}/src/lib.rs"), source);
}

#[test]
fn an_unchanged_package_rebuilds_nothing_and_gains_no_files() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "", "1");
    scratch.mcp("", &["call", "answer"]).exits(0).says("Compiling");
    assert!(!scratch.mcp("", &["call", "answer"]).exits(0).stderr.contains("Compiling"));
    assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 3);
    scratch.write("src/lib.rs", answering("2"));
    assert_eq!(answer(&scratch, ""), "2");
}

#[test]
fn two_packages_of_one_name_share_a_target_directory() {
    let scratch = Scratch::new();
    write_answering(&scratch, "one", "", "1");
    write_answering(&scratch, "two", "", "2");
    assert_eq!(["one", "two", "one"].map(|folder| answer(&scratch, folder)), ["1", "2", "1"]);
}

#[test]
fn a_workspace_gives_its_patches_profile_and_configuration() {
    let root = "[workspace]\nresolver = \"3\"\nmembers = [\"tools\"]\n[patch.crates-io]\nfnv = { path = \"vendor/fnv\" }\n\
                [profile.dev.package.answers]\ndebug-assertions = false\n";
    let scratch =
        Scratch::with(&[("Cargo.toml", root), ("tools/.cargo/config.toml", "[env]\nFROM_CONFIG = \"configured\"\n")]);
    write_library(&scratch, "vendor/fnv", "fnv", "", "pub const WHO: &str = \"patched\";");
    write_answering(
        &scratch,
        "tools",
        "fnv = \"1\"\n",
        r#"format!("{} {} {}", fnv::WHO, cfg!(debug_assertions), env!("FROM_CONFIG"))"#,
    );
    let ran = scratch.mcp("", &["call", "answer", "--path", "tools"]).exits(0);
    assert_eq!(ran.stdout, "patched false configured\n");
}

#[test]
fn the_host_is_no_member_of_the_workspace_around_the_target_directory() {
    let scratch = Scratch::with(&[("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"tools\"]\n")]);
    write_answering(&scratch, "tools", "", "3");
    let ran = run(cargo_mcp(&scratch.join("tools"), &["call", "answer"]).env_remove("CARGO_TARGET_DIR")).exits(0);
    assert_eq!(ran.stdout, "3\n");
    assert!(scratch.join("target/mcp").is_dir());
}

#[test]
fn a_profile_that_aborts_does_not_end_the_other_calls() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "[profile.dev]\npanic = \"abort\"\n", "Vec::<u8>::new()[std::hint::black_box(0)]");
    let ran = run(cargo_mcp(scratch.path(), &["call", "answer"]).env("CARGO_PROFILE_DEV_PANIC", "abort"));
    ran.exits(1).says("the function panicked: index out of bounds").says("src/lib.rs:1");
}

fn lock_at(scratch: &Scratch, name: &str, version: &str) {
    run(command("cargo", scratch.path()).arg("generate-lockfile")).exits(0);
    run(command("cargo", scratch.path()).args(["update", name, "--precise", version])).exits(0);
}

#[test]
fn locked_versions_are_kept() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "fnv = \"1\"\n", "1");
    lock_at(&scratch, "fnv", "1.0.5");
    let before = scratch.read("Cargo.lock");
    assert!(!scratch.mcp("", &["call", "answer"]).exits(0).stderr.contains("warning"));
    assert_eq!(scratch.read("Cargo.lock"), before);
    let hosts = std::fs::read_dir(crate::support::shared_dir().join("target/mcp"))
        .unwrap()
        .map(|host| host.unwrap().path().join("worker"));
    let own_path = scratch.path().file_name().unwrap().to_str().unwrap();
    let host = hosts
        .into_iter()
        .find(|host| std::fs::read_to_string(host.join("Cargo.toml")).is_ok_and(|text| text.contains(own_path)));
    let lock = std::fs::read_to_string(host.unwrap().join("Cargo.lock")).unwrap();
    assert!(lock.contains("name = \"fnv\"\nversion = \"1.0.5\""), "{lock}");
}

#[test]
fn a_locked_version_that_has_to_move_is_reported() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "", "4");
    lock_at(&scratch, "serde_json", "1.0.40");
    assert_eq!(scratch.mcp("", &["call", "answer"]).exits(0).says("where Cargo.lock has 1.0.40").stdout, "4\n");
}

#[test]
fn a_lock_file_with_only_a_part_of_an_older_serde_is_served() {
    let scratch = Scratch::new();
    let source = "/// Gives the answer.\npub fn answer() -> u8 { 42 }";
    write_library(&scratch, ".", "older", "[dev-dependencies]\nserde_core = \"1\"\n", source);
    lock_at(&scratch, "serde_core", "1.0.228");
    scratch.mcp("", &["init", "--function", "answer"]).exits(0);
    assert_eq!(answer(&scratch, ""), "42");
}

#[test]
fn tokio_works_when_only_a_dependency_uses_it() {
    let scratch = Scratch::new();
    let tokio = "[dependencies]\ntokio = { version = \"1\", features = [\"time\"] }\n";
    write_library(
        &scratch,
        "timer",
        "timer",
        tokio,
        "pub async fn wait() { tokio::time::sleep(std::time::Duration::from_millis(5)).await }",
    );
    let source = "pub async fn answer() -> Result<&'static str, String> { timer::wait().await; Ok(\"woke\") }";
    write_package(
        &scratch,
        "tools",
        "sleeper",
        "timer = { path = \"../timer\" }\n",
        &[entry("answer", NO_ARGUMENTS, "")],
        source,
    );
    assert_eq!(answer(&scratch, "tools"), "woke");
}

#[test]
fn a_type_that_cannot_be_deserialized_is_pointed_at_in_the_users_file() {
    let scratch = Scratch::new();
    let source = "\n\npub struct Opaque;\npub fn answer(_: Opaque) -> Result<String, String> { Ok(String::new()) }";
    write_package(&scratch, ".", "opaque", "", &[entry("answer", NO_ARGUMENTS, "")], source);
    scratch.mcp("", &["call", "answer"]).exits(1).says("Opaque").says("Deserialize").says("src/lib.rs:4");
}

#[test]
fn floats_come_back_bit_for_bit() {
    let scratch = Scratch::new();
    let source = "pub fn echo(value: serde_json::Value) -> Result<serde_json::Value, String> { Ok(value) }";
    write_package(
        &scratch,
        ".",
        "floats",
        "",
        &[entry("echo", "{ type: object, properties: { all: {} }, additionalProperties: false }", "")],
        source,
    );
    let mut random = fastrand::Rng::with_seed(1);
    let all: Vec<_> = std::iter::repeat_with(|| f64::from_bits(random.u64(..)))
        .filter(|float| float.is_finite())
        .take(10_000)
        .collect();
    let arguments = serde_json::json!({ "all": all });
    scratch.write("arguments.json", arguments.to_string());
    assert!(scratch.mcp("", &["call", "echo", "--json", "@arguments.json"]).exits(0).json() == arguments);
}

#[test]
fn a_library_that_cannot_be_linked_is_told_so() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "[lib]\ncrate-type = [\"cdylib\"]\n", "1");
    scratch.mcp("", &["call", "answer"]).exits(1).says("add \"rlib\" to `crate-type`");
    scratch.replace("Cargo.toml", "\"cdylib\"", "\"cdylib\", \"rlib\"");
    scratch.mcp("", &["validate"]).exits(0);
}

#[test]
#[cfg(unix)]
fn an_odd_folder_a_renamed_library_and_the_first_edition_work() {
    let (scratch, folder) = (Scratch::new(), "ü's \"a\" #{b}");
    write_answering(&scratch, folder, "[lib]\nname = \"other\"\npath = \"root.rs\"\n", "1");
    std::fs::rename(scratch.join(folder).join("src/lib.rs"), scratch.join(folder).join("root.rs")).unwrap();
    std::os::unix::fs::symlink(folder, scratch.join("link")).unwrap();
    scratch.replace("link/mcp-tools.yaml", "src/lib.rs", "root.rs");
    scratch.replace("link/Cargo.toml", "2024", "2015");
    assert_eq!(scratch.mcp("", &["call", "answer", "--path", "link"]).exits(0).stdout, "1\n");
}
