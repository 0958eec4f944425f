//! What is shipped runs elsewhere: without its source, cargo, `cargo mcp` or a home folder to write in.

use crate::package::{self, MANIFEST, bare, connect, greet};
use crate::support::session::text;
use crate::support::{Scratch, cargo_mcp, repository, run};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

const EVERY_FORMAT: &str = "mcpb,archive,docker,neatcontext";

/// A manifest with `greet`, `crash` and a `start` that needs a variable.
fn manifest_with_start(name: &str, file: &str, start_file: &str) -> String {
    let crash = format!(
        "{{ name: crash, description: End the process, implementation: {file}, function: crash, \
         inputSchema: {{ type: object, properties: {{}}, additionalProperties: false }} }}"
    );
    let start = format!("start: {{ implementation: {start_file}, function: open }}");
    format!(
        "{}  - {crash}\n{start}\nenvironment: [{{ name: GREETING, secret: false }}]\n",
        package::manifest(name, file)
    )
}

pub fn rust_with_start(name: &str) -> Scratch {
    let package = package::rust(name);
    package.write(MANIFEST, manifest_with_start(name, "./src/lib.rs", "./src/lib.rs"));
    let source = r#"
        pub struct Greeting(String);
        pub fn open() -> Result<Greeting, std::env::VarError> {
            std::env::var("GREETING").map(Greeting)
        }
        pub fn greet(greeting: &Greeting, name: String) -> String {
            format!("{}, {name}!", greeting.0)
        }
        pub fn crash() -> String {
            std::process::abort()
        }
    "#;
    package.write("src/lib.rs", source);
    package
}

/// Writes an npm package whose default export is the JavaScript `value`.
fn write_module(scratch: &Scratch, folder: &str, dependencies: &[&str], value: &str) {
    let dependencies: Value = dependencies.iter().map(|&name| (name, "*")).collect();
    let name = folder.rsplit('/').next().unwrap();
    let package_json = json!({ "name": name, "version": "1.0.0", "dependencies": dependencies });
    scratch.write(&format!("{folder}/package.json"), package_json.to_string());
    scratch.write(&format!("{folder}/index.js"), format!("module.exports = {value};"));
}

fn link(scratch: &Scratch, path: &str, target: impl AsRef<Path>) {
    fs::create_dir_all(scratch.join(path).parent().unwrap()).unwrap();
    symlink(scratch.path().join(target), scratch.join(path)).unwrap();
}

/// A workspace whose member `app` has an alias from the workspace's tsconfig, a dependency, and tools for development.
fn typescript_workspace() -> Scratch {
    let package_json = json!({
        "name": "@acme/typed", "version": "0.1.0", "type": "module", "files": ["src"],
        "dependencies": { "shout": "*" }, "devDependencies": { "tsx": "*", "@base/node": "*", "linter": "*" },
    });
    let tools = "import shout from 'shout';\nimport { Mark } from '@/mark';\n\
        export const greet = ({ name }: { name: string }, { state }: any) => `${state}, ${name}${shout(Mark.Stop)}`;\n\
        export const crash = () => process.exit(1);\n";
    let start = "if (!process.env.GREETING) throw new Error('set GREETING');\n\
        export const open = () => process.env.GREETING;\n";
    let workspace = Scratch::with(&[
        ("base.json", r#"{ "extends": "@base/node", "compilerOptions": { "paths": { "@/*": ["./app/src/*"] } } }"#),
        ("node_modules/@base/node/tsconfig.json", r#"{ "compilerOptions": { "target": "es2022" } }"#),
        ("app/tsconfig.json", r#"{ "extends": "../base.json" }"#),
        ("app/package.json", &package_json.to_string()),
        ("app/mcp-tools.yaml", &manifest_with_start("@acme/typed", "./src/tools.ts", "./src/start.ts")),
        ("app/src/tools.ts", tools),
        ("app/src/start.ts", start),
        ("app/src/mark.ts", "export enum Mark { Stop = '.' }\n"),
    ]);
    write_module(&workspace, "node_modules/shout", &[], "(mark) => mark.replace('.', '!')");
    write_module(&workspace, "node_modules/linter", &[], "1");
    link(&workspace, "node_modules/tsx", repository().join("tests/tools/node_modules/tsx"));
    workspace
}

/// Bundles the package in `folder`, deletes all of `source`, and gives each server's program, unpacked into `place`.
fn ship(source: Scratch, folder: &str, name: &str, flags: &[&str], place: &Scratch) -> Vec<PathBuf> {
    let ran = run(cargo_mcp(&source.join(folder), &["package"]).args(flags)).exits(0);
    assert!(!ran.stderr.contains("error: "), "{}", ran.stderr);
    let unpack = |(number, bundle): (usize, &str)| {
        let into = place.join(&format!("bundle {number}"));
        fs::create_dir(&into).unwrap();
        if bundle.ends_with(".tar.gz") {
            run(Command::new("tar").args(["--strip-components=1", "-xzf", bundle]).current_dir(&into)).exits(0);
            return into.join(name);
        }
        if bundle.ends_with(".mcpb") {
            // As some hosts do, this keeps no mode but that of the program to start.
            let unpacked = Scratch::new();
            let mut archive = zip::ZipArchive::new(fs::File::open(bundle).unwrap()).unwrap();
            for index in 0..archive.len() {
                let mut file = archive.by_index(index).unwrap();
                let path = unpacked.path().join(file.enclosed_name().unwrap());
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::io::copy(&mut file, &mut fs::File::create(path).unwrap()).unwrap();
            }
            // Only a copy is run, for the reason that `write_program` gives.
            run(Command::new("cp").args(["-R", "."]).arg(&into).current_dir(unpacked.path())).exits(0);
            run(Command::new("chmod").arg("+x").arg(into.join("server").join(name))).exits(0);
        } else {
            run(Command::new("cp").args(["-R", &format!("{bundle}/server")]).arg(&into)).exits(0);
        }
        into.join("server").join(name)
    };
    ran.stdout.lines().enumerate().map(unpack).collect()
}

/// A folder that holds Node and no other program.
fn only_node() -> Scratch {
    let folder = Scratch::new();
    link(&folder, "node", run(Command::new("node").args(["-p", "process.execPath"])).exits(0).stdout.trim());
    folder
}

fn listing(folder: &Path) -> Vec<PathBuf> {
    walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

/// Checks that each program greets Ada and writes nothing. Root ignores modes, so the folders are compared too.
fn assert_each_greets(programs: &[PathBuf], place: &Scratch, path: &Path) {
    fs::create_dir(place.join("home")).unwrap();
    fs::set_permissions(place.join("home"), fs::Permissions::from_mode(0o555)).unwrap();
    let before = listing(place.path());
    for program in programs {
        let mut command = bare(program);
        command.env("HOME", place.join("home")).env("PATH", path).env("GREETING", "Welcome");
        assert_eq!(greet(&mut command).0, "Welcome, Ada!", "{}", program.display());
    }
    assert_eq!(listing(place.path()), before);
}

fn assert_survives_a_crash(command: &mut Command) {
    let mut session = connect(command.env("GREETING", "Welcome"));
    assert_eq!(session.call("crash", json!({}))["isError"], true);
    assert_eq!(text(&session.call("greet", json!({ "name": "Ada" }))), "Welcome, Ada!");
}

#[test]
fn rust_runs_from_every_format() {
    let place = Scratch::new();
    let programs = ship(rust_with_start("moved"), ".", "moved", &["--debug", "--format", EVERY_FORMAT], &place);
    assert_eq!(programs.len(), 4);
    assert_each_greets(&programs, &place, "".as_ref());
    assert_survives_a_crash(&mut bare(&programs[0]));
}

#[test]
#[ignore = "builds with optimizations"]
fn an_optimized_worker_runs_from_a_bundle() {
    let place = Scratch::new();
    let package = rust_with_start("optimized");
    package.replace("src/lib.rs", "format!(", "assert!(!cfg!(debug_assertions)); format!(");
    let programs = ship(package, ".", "optimized", &[], &place);
    assert_each_greets(&programs, &place, "".as_ref());
    assert_survives_a_crash(&mut bare(&programs[0]));
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn typescript_runs_from_every_format() {
    let (place, node) = (Scratch::new(), only_node());
    let programs = ship(typescript_workspace(), "app", "typed", &["--format", EVERY_FORMAT], &place);
    assert_eq!(programs.len(), 4);
    assert!(!listing(place.path()).iter().any(|path| path.ends_with("linter")));
    assert_each_greets(&programs, &place, node.path());
    assert_survives_a_crash(bare(&programs[0]).env("PATH", node.path()));

    let mut without_node = connect(bare(&programs[0]).env("PATH", place.path()).env("GREETING", "Welcome"));
    let refusal = without_node.call("greet", json!({ "name": "Ada" }));
    assert!(text(&refusal).contains("needs Node.js 20 or later"), "{refusal}");
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn a_development_dependency_is_missed_even_without_the_variables_of_start() {
    let workspace = typescript_workspace();
    workspace.write("app/src/start.ts", "import 'linter';\n".to_owned() + &workspace.read("app/src/start.ts"));
    workspace.mcp("app", &["package", "--format", "neatcontext"]).exits(1).says("linter").says("production");
}

#[test]
#[ignore = "needs Node"]
fn each_dependency_keeps_its_own_version_whatever_installed_it() {
    let workspace = package::javascript("layered");
    workspace.replace(
        "package.json",
        "\"type\"",
        r#""files":[],"dependencies":{"member":"*","old":"*","base":"*"},"type""#,
    );
    let source = "import member from 'member';\nimport old from 'old';\nimport base from 'base';\n\
        export const greet = () => JSON.stringify({ member, old, base });\n";
    workspace.write("greet.js", source);
    // As npm links a workspace's member, which has a version of its own.
    write_module(&workspace, "packages/member", &["base", "old"], "[require('base'), require('old')]");
    write_module(&workspace, "packages/member/node_modules/base", &[], "3");
    link(&workspace, "node_modules/member", "packages/member");
    // As pnpm links each package beside its own dependencies.
    let stored = |version: &str, name: &str| format!("node_modules/.pnpm/{version}/node_modules/{name}");
    write_module(&workspace, &stored("base@1", "base"), &[], "1");
    write_module(&workspace, &stored("base@2", "base"), &[], "2");
    write_module(&workspace, &stored("deep@1", "deep"), &["base", "old"], "require('base')");
    write_module(&workspace, &stored("old@1", "old"), &["base", "deep"], "[require('base'), require('deep')]");
    for (user, name, version) in [
        ("old@1", "base", "base@1"),
        ("old@1", "deep", "deep@1"),
        ("deep@1", "base", "base@2"),
        ("deep@1", "old", "old@1"),
    ] {
        link(&workspace, &stored(user, name), stored(version, name));
    }
    link(&workspace, "node_modules/base", stored("base@2", "base"));
    link(&workspace, "node_modules/old", stored("old@1", "old"));

    let (place, node) = (Scratch::new(), only_node());
    let programs = ship(workspace, ".", "layered", &["--format", "neatcontext"], &place);
    assert_eq!(greet(bare(&programs[0]).env("PATH", node.path())).0, r#"{"member":[3,[1,2]],"old":[1,2],"base":2}"#);
}

#[test]
fn a_manifest_alone_runs_from_every_format() {
    let manifest =
        "version: '1.0'\nname: notes\nresources:\n  - { uri: 'notes://a', name: a, description: A note, file: ./a.md }";
    let (place, package) = (Scratch::new(), Scratch::with(&[(MANIFEST, manifest), ("a.md", "A note")]));
    let programs = ship(package, ".", "notes", &["--format", EVERY_FORMAT], &place);
    assert_eq!(programs.len(), 4);
    for program in programs {
        let read = connect(&mut bare(program)).request("resources/read", json!({ "uri": "notes://a" }));
        assert_eq!(read["result"]["contents"][0]["text"], "A note");
    }
}
