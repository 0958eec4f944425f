//! A package whose builds cannot reach a registry.

use crate::package;
use crate::support::{self, Scratch, cargo_mcp, run};

#[test]
fn a_vendored_package_is_told_how_to_get_what_the_server_needs() {
    let package = package::rust("vendored");
    let config = "[source.crates-io]\nreplace-with = \"vendored\"\n[source.vendored]\ndirectory = \"third party\"\n";
    package.write(".cargo/config.toml", config);
    package.write("third party/.keep", "");
    let ran = package.mcp(".", &["test"]).exits(3);
    let advice = shlex::split(ran.stderr.lines().last().unwrap()).unwrap();
    assert_eq!(advice[..4], ["cargo", "vendor", "--no-delete", "--sync"]);
    run(support::command("cargo", package.path()).args(&advice[1..])).exits(0);
    run(cargo_mcp(package.path(), &["test"]).env("CARGO_NET_OFFLINE", "true")).exits(0).says("1 passed");
}

#[test]
fn an_offline_build_is_told_what_to_fetch() {
    let (package, home) = (package::rust("offline"), Scratch::new());
    let mut test = cargo_mcp(package.path(), &["test"]);
    test.env("CARGO_HOME", home.path()).env("CARGO_NET_OFFLINE", "true");
    run(&mut test).exits(3).says("cargo fetch --manifest-path");
}
