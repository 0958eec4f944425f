//! HTTP tools are developed, installed and shipped, alone or beside functions.

use crate::loopback::Loopback;
use crate::package::{self, MANIFEST, bare, connect, untar};
use crate::support::session::{SOON, Session, eventually};
use crate::support::{Scratch, cargo_mcp, run};
use crate::verdaccio::Verdaccio;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const TOKEN: &str = "a-long-test-token";
const ISSUE: &str = "GET /issues/7 with the token";
const HTTP_TOOL: &str = "  - name: get_issue
    description: Get an issue by its number
    http: GET /issues/{id}
    inputSchema:
      type: object
      properties: { id: { type: integer, description: Its number } }
      required: [id]
      additionalProperties: false
apis:
  tracker:
    url: { env: TRACKER_URL }
    auth: { bearer: TRACKER_TOKEN }
";

/// Answers with the request's line, if that came with the token.
fn api() -> Loopback {
    Loopback::start(|_, request| match request.authorization.strip_prefix("Bearer ") {
        Some(TOKEN) => (200, format!("{} with the token", request.line).into()),
        _ => (401, Vec::new()),
    })
}

fn only_a_manifest() -> Scratch {
    Scratch::with(&[(MANIFEST, &format!("version: \"1.0\"\nname: tracker\ntools:\n{HTTP_TOOL}"))])
}

/// A document of two files in `api`, with the operation `get_status`.
fn write_document(package: &Scratch) {
    let (info, paths) =
        (json!({ "title": "Tracker", "version": "1" }), json!({ "/status": { "$ref": "status.json" } }));
    package.write("api/openapi.json", json!({ "openapi": "3.1.0", "info": info, "paths": paths }).to_string());
    let operation = json!({ "operationId": "getStatus", "summary": "Say whether it is up" });
    package.write("api/status.json", json!({ "get": operation }).to_string());
}

/// `cargo mcp` on a machine that has neither cargo nor Node.
fn alone(package: &Scratch, arguments: &[&str]) -> Command {
    let mut command = cargo_mcp(package.path(), arguments);
    command.env("PATH", "").env("CARGO", "none");
    command
}

fn signed_in<'a>(command: &'a mut Command, api: &Loopback) -> &'a mut Command {
    command.env("TRACKER_URL", &api.url).env("TRACKER_TOKEN", TOKEN)
}

/// The loopback server's replies are bytes, which a result holds in base64.
fn ask_for_issue(session: &mut Session) -> String {
    let result = session.call("get_issue", json!({ "id": 7 }));
    let blob = result["content"][0]["resource"]["blob"].as_str().unwrap_or_else(|| panic!("no bytes in {result}"));
    String::from_utf8(BASE64_STANDARD.decode(blob).unwrap()).unwrap()
}

fn get_issue(command: &mut Command, api: &Loopback) -> String {
    ask_for_issue(&mut connect(signed_in(command, api)))
}

/// Unpacks or copies a bundle of any format into a new folder, and lists its files.
fn unpack(bundle: &Path) -> (Scratch, Vec<PathBuf>) {
    let unpacked = Scratch::new();
    if bundle.is_dir() {
        fs::rename(bundle, unpacked.join("bundle")).unwrap();
    } else if bundle.extension().unwrap() == "mcpb" {
        zip::ZipArchive::new(fs::File::open(bundle).unwrap()).unwrap().extract(unpacked.path()).unwrap();
    } else {
        let archive = flate2::read::GzDecoder::new(fs::File::open(bundle).unwrap());
        tar::Archive::new(archive).unpack(unpacked.path()).unwrap();
    }
    // Only a copy is run, for the reason that `write_program` gives.
    let elsewhere = Scratch::new();
    run(Command::new("cp").args(["-R", "."]).arg(elsewhere.path()).current_dir(unpacked.path())).exits(0);
    let entries = walkdir::WalkDir::new(elsewhere.path()).into_iter().map(|entry| entry.unwrap().into_path());
    let files = entries.filter(|path| path.is_file()).collect();
    (elsewhere, files)
}

fn named<'a>(files: &'a [PathBuf], name: &str) -> &'a Path {
    files.iter().find(|path| path.ends_with(name)).unwrap_or_else(|| panic!("no {name} among {files:?}"))
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_manifest_alone_ships_in_every_format() {
    let (package, out, api) = (only_a_manifest(), Scratch::new(), api());
    let formats = ["package", "--format", "mcpb,archive,docker,neatcontext,npm", "--out-dir"];
    let made = run(alone(&package, &formats).arg(out.path())).exits(0).says("version 0.0.0").says("add a package.json");
    drop(package);
    let [mcpb, archive, docker, neatcontext, platform, launcher] =
        made.stdout.lines().map(|path| unpack(path.as_ref())).collect::<Vec<_>>().try_into().ok().unwrap();
    for (_, files) in [&mcpb, &archive, &docker, &neatcontext, &platform] {
        assert_eq!(get_issue(&mut bare(named(files, "tracker")), &api), ISSUE);
    }
    let settings = &read_json(named(&mcpb.1, "manifest.json"))["user_config"];
    let asked = |key: &str| [&settings[key]["required"], &settings[key]["sensitive"]];
    assert_eq!((asked("tracker_url"), asked("tracker_token")), ([&json!(true), &json!(false)], [&json!(true); 2]));
    assert!(fs::read_to_string(named(&docker.1, "kubernetes.yaml")).unwrap().contains("TRACKER_TOKEN"));
    assert_eq!(launcher.1.len(), 3, "{:?}", launcher.1);
}

#[test]
fn a_package_json_gives_the_version_and_the_licence_without_node() {
    let package = only_a_manifest();
    run(&mut alone(&package, &["publish", "--npx", "--dry-run"])).exits(1).says(r#"{"name":"tracker","version""#);
    package.write("package.json", r#"{ "name": "tracker", "version": "1.2.0", "license": "MIT" }"#);
    package.write("notes.txt", "Not for users");
    let made = run(&mut alone(&package, &["package", "--format", "npm"])).exits(0).stdout;
    let launcher = untar(&fs::read(made.lines().last().unwrap()).unwrap());
    let about: Value = serde_json::from_slice(&launcher["package/package.json"].1).unwrap();
    assert_eq!([&about["version"], &about["license"]], ["1.2.0", "MIT"]);
    assert_eq!(launcher.len(), 3, "{:?}", launcher.keys());
}

#[test]
fn a_break_is_announced_by_the_version_in_package_json() {
    let (old, new) = (only_a_manifest(), only_a_manifest());
    new.replace(MANIFEST, "/issues/", "/v2/issues/");
    let check = || run(alone(&new, &["diff", "--check-version"]).arg(old.path()));
    check().exits(1).says("1 breaking").says("add a package.json");
    old.write("package.json", r#"{ "name": "tracker", "version": "1.2.0" }"#);
    new.write("package.json", r#"{ "name": "tracker", "version": "2.0.0" }"#);
    check().exits(0);
}

#[test]
fn a_manifest_alone_is_reloaded_when_it_is_edited() {
    let (package, api) = (only_a_manifest(), api());
    let mut session = connect(signed_in(&mut alone(&package, &["dev"]), &api));
    assert_eq!(ask_for_issue(&mut session), ISSUE);
    package.replace(MANIFEST, "/issues/", "/v2/issues/");
    eventually("the new request is sent", SOON, || ask_for_issue(&mut session) == "GET /v2/issues/7 with the token");
}

#[test]
fn an_edit_to_any_file_of_an_imported_document_is_followed_even_if_it_was_broken() {
    let package = Scratch::new();
    write_document(&package);
    package.replace("api/openapi.json", r#""paths":{"#, r#""paths":{"/ping":{"get":{}},"#);
    run(&mut alone(&package, &["init", "--name", "tracker", "--from", "api/openapi.json"])).exits(0);
    let edited = package.read("api/status.json").replace("it is up", "the tracker works");
    package.write("api/status.json", "{");
    let mut session = connect(&mut alone(&package, &["dev"]));
    let mut listed = || session.request("tools/list", json!({}))["result"].to_string();
    package.write("api/status.json", edited);
    eventually("the new description is listed", SOON, || listed().contains("Say whether the tracker works"));
}

#[test]
fn a_manifest_alone_is_installed_with_the_variables_of_its_api() {
    let (package, home, api) = (only_a_manifest(), Scratch::new(), api());
    let mut install = alone(&package, &["install", "--client", "claude-code"]);
    run(signed_in(&mut install, &api).env("HOME", home.path()).env_remove("CLAUDE_CONFIG_DIR")).exits(0);
    drop(package);
    let entry = &read_json(&home.join(".claude.json"))["mcpServers"]["tracker"];
    assert_eq!(entry["env"], json!({ "TRACKER_URL": "${TRACKER_URL}", "TRACKER_TOKEN": "${TRACKER_TOKEN}" }));
    assert_eq!(get_issue(&mut bare(entry["command"].as_str().unwrap()), &api), ISSUE);
}

#[test]
fn requests_ship_beside_rust_functions_and_get_no_types() {
    let (package, api) = (package::rust("mixed-rust"), api());
    package.write(MANIFEST, package.read(MANIFEST) + HTTP_TOOL);
    package.write("src/lib.rs", package.read("src/lib.rs") + "pub mod mcp;\n");
    package.mcp(".", &["validate", "--fix"]).exits(0);
    let types = package.read("src/mcp.rs");
    assert!(types.contains("GreetArgs") && !types.contains("GetIssue"), "{types}");
    // The types would need serde, which this package goes without.
    package.replace("src/lib.rs", "pub mod mcp;", "");
    // The first holds the bridge and a worker, and the second is one linked executable.
    let made = package.mcp(".", &["package", "--debug", "--format", "neatcontext,docker"]).exits(0).stdout;
    assert_eq!(made.lines().count(), 2);
    for (_elsewhere, files) in made.lines().map(|path| unpack(path.as_ref())) {
        assert_eq!(get_issue(&mut bare(named(&files, "mixed-rust")), &api), ISSUE);
        assert_eq!(package::greet(&mut bare(named(&files, "mixed-rust"))).0, "Hello, Ada!");
    }
}

#[test]
#[ignore = "needs Node and npm"]
fn requests_ship_beside_javascript_without_the_imported_document() {
    let (package, api) = (package::javascript("mixed-script"), api());
    package.write(MANIFEST, package.read(MANIFEST) + HTTP_TOOL + "    openapi: { document: ./api/openapi.json }\n");
    write_document(&package);
    let made = package.mcp(".", &["package", "--format", "npm"]).exits(0).stdout;
    let [platform, launcher] =
        made.lines().map(|path| unpack(path.as_ref())).collect::<Vec<_>>().try_into().ok().unwrap();
    let shipped: Vec<_> = platform.1.iter().chain(&launcher.1).collect();
    assert!(!shipped.iter().any(|path| path.parent().unwrap().ends_with("api")), "{shipped:?}");
    let server = || {
        let mut command = bare(named(&platform.1, "mixed-script"));
        command.arg("--node").arg(which::which("node").unwrap());
        command
    };
    assert_eq!(get_issue(&mut server(), &api), ISSUE);
    assert_eq!(package::greet(&mut server()).0, "Hello, Ada!");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_member_without_functions_is_published_for_npx_under_its_teams_policy() {
    let (api, registry, user) = (api(), Verdaccio::start(), Scratch::new());
    let policy = json!({ "lints": { "tool-name-case": "allow" }, "rules": { "titled": { "schema": "titled.json" } } });
    let settings = json!({ "registry-name": "com.example/tracker" });
    let about = json!({ "name": "tracker", "version": "1.0.0", "description": "Issues", "mcp": settings });
    let team = Scratch::with(&[
        ("package.json", &json!({ "workspaces": ["tracker"], "mcp": policy }).to_string()),
        ("titled.json", r#"{ "required": ["title"] }"#),
        ("tracker/package.json", &about.to_string()),
        ("tracker/mcp-tools.yaml", &only_a_manifest().read(MANIFEST)),
    ]);
    let publish = || registry.run(&mut cargo_mcp(&team.join("tracker"), &["publish", "--npx"]));
    publish().exits(1).says("error[titled]").says("nothing was uploaded");
    team.replace("tracker/mcp-tools.yaml", "tools:", "lints: { titled: allow }\ntools:");
    let mut rehearsal =
        cargo_mcp(&team.join("tracker"), &["publish", "--npx", "--dry-run", "--mcp-registry", &api.url]);
    let listing = read_json(&team.join("tracker").join(registry.run(&mut rehearsal).exits(0).stdout.trim()));
    let variables = listing["packages"][0]["environmentVariables"].as_array().unwrap().iter();
    let secrecy: Value = variables.map(|it| (it["name"].as_str().unwrap(), it["isSecret"].clone())).collect();
    assert_eq!(secrecy, json!({ "TRACKER_URL": false, "TRACKER_TOKEN": true }));
    publish().exits(0).says("upload tracker to npm");

    let mut download = cargo_mcp(user.path(), &["run", "npm:tracker@1.0.0"]);
    assert_eq!(get_issue(registry.aim(&mut download).env("CARGO_MCP_CACHE_DIR", user.join("cache")), &api), ISSUE);
}
