//! `npx` starts what `publish --npx` uploaded to verdaccio, on a machine that has only Node.

use crate::npm::set;
use crate::package::{self, MANIFEST, bare, greet, untar};
use crate::registry::Registry;
use crate::support::{Scratch, cargo_mcp, repository, run};
use crate::verdaccio::Verdaccio;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

/// `npx` for a user whose PATH has Node, and the shell that npm starts commands with.
fn npx(user: &Scratch, registry: &Verdaccio, arguments: &[&str]) -> Command {
    user.write("bin/.keep", "");
    for program in ["node", "npx", "sh"] {
        let _ = std::os::unix::fs::symlink(which::which(program).unwrap(), user.join("bin").join(program));
    }
    let mut command = bare(user.join("bin/npx"));
    command.env("PATH", user.join("bin")).env("HOME", user.path()).current_dir(user.path());
    registry.aim(&mut command).env("npm_config_audit", "false").arg("--yes").args(arguments);
    command
}

fn package_file(tarball: &str) -> Value {
    serde_json::from_slice(&untar(&fs::read(tarball).unwrap())["package/package.json"].1).unwrap()
}

fn typescript() -> Scratch {
    let package = package::javascript("@acme/typed");
    set(&package, json!({ "dependencies": { "polite": "1.0.0" }, "devDependencies": { "tsx": "*" } }));
    package.replace(MANIFEST, "./greet.js", "./src/greet.ts");
    package.write("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }"#);
    package.write("lib/mark.ts", "export enum Mark { Loud = '!' }\n");
    let source = "import { word } from 'polite';\nimport { Mark } from '@lib/mark';\n\
                  export const greet = ({ name }: { name: string }) => `${word}, ${name}${Mark.Loud}`;\n";
    package.write("src/greet.ts", source);
    package.write("node_modules/polite/package.json", r#"{ "name": "polite", "version": "1.0.0" }"#);
    package.write("node_modules/polite/index.js", "exports.word = 'Hello';\n");
    let tsx = repository().join("tests/tools/node_modules/tsx");
    std::os::unix::fs::symlink(tsx, package.join("node_modules/tsx")).unwrap();
    package
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_typescript_package_runs_by_npx_and_by_name() {
    let (package, registry, user) = (typescript(), Verdaccio::start(), Scratch::new());
    let made = package.mcp(".", &["package", "--format", "npm"]).exits(0).stdout;
    let [platform, launcher] = made.lines().map(package_file).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(launcher["optionalDependencies"], json!({ platform["name"].as_str().unwrap(): "0.1.0" }));
    assert!(launcher.get("dependencies").is_none() && platform.get("dependencies").is_none(), "{launcher}");

    let publish = || registry.run(&mut cargo_mcp(package.path(), &["publish", "--npx"]));
    package.replace("lib/mark.ts", "'!'", "'?'");
    publish().exits(1).says("is stale").says("nothing was uploaded");
    package.replace("lib/mark.ts", "'?'", "'!'");
    // An earlier attempt got this far.
    registry.npm(package.path(), &["publish", made.lines().next().unwrap()]).exits(0);
    let ran = publish().exits(0).says("upload @acme/typed to npm");
    assert_eq!(ran.stderr.matches("upload @acme").count(), 1, "{ran:?}");
    publish().exits(1).says("already published");
    drop(package);

    assert_eq!(greet(&mut npx(&user, &registry, &["@acme/typed"])).0, "Hello, Ada!");
    run(&mut npx(&user, &registry, &["@acme/typed", "--nonsense"])).exits(2).says("--nonsense");
    assert_eq!(greet(registry.aim(&mut cargo_mcp(user.path(), &["run", "@acme/typed@0.1.0"]))).0, "Hello, Ada!");

    let without = Scratch::with(&[("package.json", "{}")]);
    registry.npm(without.path(), &["install", "--no-audit", "--omit=optional", "@acme/typed"]).exits(0);
    run(&mut npx(&without, &registry, &["typed"])).exits(3).says("with its optional dependencies");
    let about = "node_modules/@acme/typed/package.json";
    without.write(about, without.read(about).replace(platform["name"].as_str().unwrap(), "@acme/typed-win32-ia32"));
    run(&mut npx(&without, &registry, &["typed"])).exits(3).says("was not built for").says("only for win32-ia32");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools, and makes an optimized build"]
fn a_rust_package_runs_by_npx() {
    let (package, registry, user) = (package::rust("hello_npx"), Verdaccio::start(), Scratch::new());
    package::add_to_cargo_toml(&package, "metadata.mcp.npm-name = \"hello-npx\"");
    let bundles = Scratch::new();
    let publish = |flags: &[&str]| {
        registry.run(cargo_mcp(package.path(), &["publish", "--npx", "--bundles"]).arg(bundles.path()).args(flags))
    };
    publish(&["--dry-run"]).exits(0);
    registry.npm(user.path(), &["view", "hello-npx"]).exits(1).says("E404");
    assert!(!publish(&[]).exits(0).stderr.contains("upload the package"));
    assert_eq!(greet(&mut npx(&user, &registry, &["hello-npx"])).0, "Hello, Ada!");
    let by_name = |verb, flags: &[&str]| {
        let mut command = cargo_mcp(user.path(), &[verb, "npm:hello-npx@0.1.0", "--registry", &registry.url]);
        registry.aim(&mut command).env("CARGO_MCP_CACHE_DIR", user.join("cache")).env("HOME", user.path()).args(flags);
        command
    };
    assert_eq!(greet(&mut by_name("run", &["--max-depth", "9"])).0, "Hello, Ada!");
    run(&mut by_name("run", &["--read-only", "--tag", "absent"])).exits(2).says("absent");
    run(&mut by_name("install", &["--client", "cursor", "--dry-run"])).exits(2).says("npx -y hello-npx");

    package.replace(MANIFEST, "type: string,", "type: string, maxLength: 9,");
    package.replace("Cargo.toml", "0.1.0", "0.1.1");
    publish(&[]).exits(1).says("raise the version to 0.2.0");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn this_program_runs_by_npx() {
    let (registry, user) = (Verdaccio::start(), Scratch::new());
    let made = user.mcp(".", &["package-self", "--out-dir", "./out"]).exits(0).stdout;
    let [archive, platform, launcher] = made.lines().collect::<Vec<_>>().try_into().unwrap();
    let stem = archive.trim_start_matches("./out/").trim_end_matches(".tar.gz");
    assert_eq!(untar(&fs::read(user.join(archive)).unwrap())[&format!("{stem}/cargo-mcp")].0, 0o755);
    for tarball in [platform, launcher] {
        registry.npm(user.path(), &["publish", tarball]).exits(0);
    }
    let package = package::javascript("greeter");
    let call = ["cargo-mcp-tools", "call", "greet", "name=Ada", "--path", package.path().to_str().unwrap()];
    assert_eq!(run(&mut npx(&user, &registry, &call)).exits(0).stdout, "Hello, Ada!\n");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_plain_npm_package_is_downloaded_once() {
    let (package, registry, user) = (package::javascript("plain-greeter"), Verdaccio::start(), Scratch::new());
    registry.npm(package.path(), &["publish"]).exits(0);
    let serve = |spec| {
        let mut command = cargo_mcp(user.path(), &["run", spec]);
        registry.aim(&mut command).env("CARGO_MCP_CACHE_DIR", user.join("cache"));
        command
    };
    run(&mut serve("npm:plain-greeter@0.9.0")).exits(2).says("has no library");
    assert_eq!(greet(&mut serve("npm:plain-greeter@latest")).0, "Hello, Ada!");
    let mut again = serve("npm:plain-greeter@0.1.0");
    drop(registry);
    assert_eq!(greet(&mut again).0, "Hello, Ada!");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_name_that_is_no_crate_is_looked_for_on_npm() {
    let (package, registry, user) = (package::javascript("only-on-npm"), Verdaccio::start(), Scratch::new());
    registry.npm(package.path(), &["publish"]).exits(0);
    let mut crates_io = Registry::start();
    let source = format!("[source.empty]\nregistry = 'sparse+{}/index/'\n", crates_io.url);
    user.write(".cargo/config.toml", source + "[source.crates-io]\nreplace-with = 'empty'\n");
    let serve = || {
        let mut command = cargo_mcp(user.path(), &["run", "only-on-npm@0.1.0"]);
        registry.aim(&mut command).env("CARGO_MCP_CACHE_DIR", user.join("cache")).env("CARGO_NET_RETRY", "0");
        command.env_remove("CARGO_NET_OFFLINE");
        command
    };
    let (greeting, log) = greet(&mut serve());
    assert!(greeting == "Hello, Ada!" && log.contains("crates.io has no `only-on-npm`"), "{greeting}\n{log}");
    crates_io.stop();
    assert_eq!(greet(&mut serve()).0, "Hello, Ada!");
    // A registry that does not answer may well have the crate.
    run(serve().env("CARGO_MCP_CACHE_DIR", user.join("another cache"))).exits(3);
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_workspace_skips_a_launcher_that_is_out_and_publishes_no_library_that_it_holds() {
    let (registry, user) = (Verdaccio::start(), Scratch::new());
    let workspace = Scratch::with(&[
        ("package.json", r#"{ "workspaces": ["app", "words"] }"#),
        ("LICENSE", "The workspace's licence"),
        ("app/package.json", r#"{ "name": "app", "version": "0.1.0", "description": "Greets" }"#),
        ("app/greet.js", "exports.greet = require('words').greet;\n"),
        ("app/mcp-tools.yaml", &package::manifest("app", "./greet.js")),
        ("words/package.json", r#"{ "name": "words", "version": "0.1.0" }"#),
        ("words/index.js", "exports.greet = ({ name }) => `Hello, ${name}!`;\n"),
    ]);
    workspace.replace("app/package.json", " }", r#", "dependencies": { "words": "^0.1.0" } }"#);
    registry.npm(workspace.path(), &["install", "--no-audit"]).exits(0);
    let publish = || registry.run(&mut cargo_mcp(workspace.path(), &["publish", "--npx"]));
    workspace.mcp("app", &["package", "--format", "npm"]).exits(0).says("package/LICENSE");
    for file in ["words/index.js", "package-lock.json"] {
        let packaged = workspace.read(file);
        workspace.write(file, format!("{packaged}\n"));
        publish().exits(1).says("is stale");
        workspace.write(file, packaged);
    }
    publish().exits(0).says("Published app v0.1.0").says("Finished 1 package");
    publish().exits(0).says("Skipped app");
    assert_eq!(greet(&mut npx(&user, &registry, &["app"])).0, "Hello, Ada!");
}
