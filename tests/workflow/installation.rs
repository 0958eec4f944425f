//! The CLI as people get it: installed by cargo, with no checkout to lean on.

use crate::support::{Scratch, command, repository, run, shared_dir};
use std::path::Path;

/// Installs with `source`, removes the folder that it names, and does the main job with what was installed.
fn works_when_installed(scratch: &Scratch, source: &[&str], is_locked: bool) {
    let mut install = command("cargo", scratch.path());
    install
        .args(["install", "--debug", "--force", "--root", "installed"])
        .args(source)
        .args(is_locked.then_some("--locked"));
    // Kept between runs, and apart from the packages' so that their builds need not wait.
    run(install.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().join("install")))
        .exits(0);
    std::fs::rename(scratch.join("source"), scratch.join("moved")).unwrap();

    let (home, usual) = (Scratch::new(), std::env::var_os("PATH").unwrap());
    let path =
        std::env::join_paths([scratch.join("installed/bin")].into_iter().chain(std::env::split_paths(&usual))).unwrap();
    let cargo_mcp = |folder: &str, arguments: &[&str]| {
        let mut cargo = command("cargo", &home.join(folder));
        cargo.arg("mcp").args(arguments).env("PATH", &path).env("CARGO_MCP_CACHE_DIR", home.join("cache"));
        cargo.env("CARGO_TARGET_DIR", shared_dir().join("target"));
        cargo
    };
    run(&mut cargo_mcp("", &["new", "my-tools"])).exits(0);
    run(&mut cargo_mcp("my-tools", &["validate"])).exits(0);
    assert_eq!(run(&mut cargo_mcp("my-tools", &["call", "greet", "name=Ada"])).exits(0).stdout, "Hello, Ada!\n");
    home.write("request", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}\n");
    let listed =
        run(cargo_mcp("my-tools", &["run"]).stdin(std::fs::File::open(home.join("request")).unwrap())).exits(0).json();
    assert_eq!(listed["result"]["tools"][0]["name"], "greet");
    run(&mut cargo_mcp("my-tools", &["publish", "--dry-run", "--allow-dirty"])).exits(0);
    std::fs::rename(scratch.join("moved"), scratch.join("source")).unwrap();
}

#[test]
#[ignore = "slow: it builds the CLI twice"]
fn it_installs_from_the_crate_without_the_lock_file_and_from_git_with_it() {
    let packaged = Scratch::new();
    let mut package = command("cargo", repository());
    run(package.args(["package", "--no-verify", "--allow-dirty", "--target-dir"]).arg(packaged.path())).exits(0);
    let name = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));
    let archive = std::fs::File::open(packaged.join(&format!("package/{name}.crate"))).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(packaged.join("source")).unwrap();

    let cloned = Scratch::new();
    cloned.git("", &["clone", "--quiet", repository().to_str().unwrap(), "source"]);
    let url = format!("file://{}", cloned.join("source").display());
    works_when_installed(&packaged, &["--path", &format!("source/{name}")], false);
    works_when_installed(&cloned, &["--git", &url], true);
}
