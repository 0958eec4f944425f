//! `publish --mcp-registry`, against a stand-in that keeps the service's documented rules.

use crate::bundles;
use crate::loopback::{Loopback, Request};
use crate::package::{self, add_to_cargo_toml, sha256};
use crate::registry::Registry;
use crate::support::{Scratch, cargo_mcp, fixture, run, shared_dir};
use crate::verdaccio::Verdaccio;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

const ON_GITHUB: &str = "repository = \"https://github.com/Acme/tools\"\n";
const REMOTE: &str = "metadata.mcp.remote = \"https://mcp.example/mcp\"\n";

#[derive(Default)]
struct State {
    servers: Vec<Value>,
    is_down: bool,
}

struct McpRegistry {
    server: Loopback,
    state: Arc<Mutex<State>>,
}

fn is_valid(server: &Value) -> bool {
    let fits = |value: &Value, pattern: &str| {
        value.as_str().is_some_and(|text| regex::Regex::new(&format!("^(?:{pattern})$")).unwrap().is_match(text))
    };
    let is_package = |package: &Value| {
        let lacks = |keys: &[&str]| keys.iter().all(|key| package.get(key).is_none());
        let is_bundle = package["registryType"] == "mcpb"
            && fits(&package["identifier"], r"https://github\.com/[^/]+/[^/]+/releases/download/[^/]+/[^/]+\.mcpb")
            && fits(&package["fileSha256"], "[0-9a-f]{64}");
        let is_image = package["registryType"] == "oci"
            && fits(&package["identifier"], r"ghcr\.io/[a-z/]+:[\w.-]+")
            && lacks(&["fileSha256"]);
        let is_on_npm = package["registryType"] == "npm" && fits(&package["version"], r"\d+\.\d+\.\d+\S*");
        let is_known = is_on_npm || ((is_bundle || is_image) && lacks(&["version", "registryBaseUrl"]));
        is_known && package["transport"]["type"] == "stdio"
    };
    fits(&server["$schema"], r"https://static\.modelcontextprotocol\.io/schemas/2025-12-11/server\.schema\.json")
        && fits(&server["name"], "[a-zA-Z0-9][a-zA-Z0-9.-]*[a-zA-Z0-9]/[a-zA-Z0-9][a-zA-Z0-9._-]*[a-zA-Z0-9]")
        && fits(&server["description"], ".{1,100}")
        && fits(&server["version"], r"\d+\.\d+\.\d+\S*")
        && server.get("repository").is_none_or(|at| fits(&at["url"], r"https://git(hub|lab)\.com/[^/]+/[^/]+"))
        && server["packages"].as_array().into_iter().flatten().all(is_package)
}

fn answer(state: &mut State, url: &str, request: Request) -> Result<Value, (u16, &'static str)> {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let is_listed = |server: &Value| server["name"] == body["name"] && server["version"] == body["version"];
    let line = percent_encoding::percent_decode_str(&request.line).decode_utf8_lossy();
    let granted = json!({ "registry_token": "granted", "expires_at": 0 });
    match (&*line, request.authorization.as_str()) {
        ("POST /v0.1/auth/github-at", _) if body["github_token"] == "github-login" => Ok(granted),
        ("POST /v0.1/auth/github-oidc", _) if body["oidc_token"] == "identity" => Ok(granted),
        (line, "Bearer job") if line == format!("GET /actions?job=1&audience={url}") => {
            Ok(json!({ "value": "identity" }))
        }
        (line, _) if line.starts_with("GET /v0.1/servers/") => {
            let address =
                |server: &Value| format!("{}/versions/{}", server["name"], server["version"]).replace('"', "");
            state.servers.iter().find(|server| line.ends_with(&address(server))).cloned().ok_or((404, "not found"))
        }
        ("POST /v0.1/publish", "Bearer granted") => Err(if state.is_down {
            (503, "try again later")
        } else if !is_valid(&body) {
            (422, "invalid document")
        } else if !body["name"].as_str().unwrap().starts_with("io.github.Acme/") {
            (403, "not your namespace")
        } else if state.servers.iter().any(is_listed) {
            (400, "cannot publish duplicate version")
        } else {
            state.servers.push(body.clone());
            return Ok(json!({ "server": body }));
        }),
        _ => Err((401, "invalid token")),
    }
}

impl McpRegistry {
    fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Loopback::start(move |url, request| match answer(&mut shared.lock().unwrap(), url, request) {
            Ok(body) => (200, body.to_string().into()),
            Err((status, why)) => {
                (status, json!({ "detail": "Failed", "errors": [{ "message": why }] }).to_string().into())
            }
        });
        Self { server, state }
    }

    /// With a login by a GitHub token, and no other.
    fn publish(&self, registry: &Registry, folder: &Path) -> Command {
        let mut command = registry.mcp(folder, &["publish", "--allow-dirty", "--mcp-registry", &self.server.url]);
        command.env("MCP_GITHUB_TOKEN", "github-login").env_remove("MCP_REGISTRY_TOKEN");
        command.env_remove("ACTIONS_ID_TOKEN_REQUEST_URL");
        command
    }

    fn servers(&self) -> Vec<Value> {
        self.state.lock().unwrap().servers.clone()
    }
}

/// Writes a bundle that has the manifest of `original`, with `changes` to its stamp.
fn restamp(original: &Path, copy: &Path, changes: &[(&str, &str)]) {
    let mut original = zip::ZipArchive::new(std::fs::File::open(original).unwrap()).unwrap();
    let mut manifest: Value = serde_json::from_reader(original.by_name("manifest.json").unwrap()).unwrap();
    for &(key, value) in changes {
        manifest["_meta"]["cargo-mcp"][key] = value.into();
    }
    std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
    let mut copy = zip::ZipWriter::new(std::fs::File::create(copy).unwrap());
    copy.start_file("manifest.json", zip::write::SimpleFileOptions::default()).unwrap();
    serde_json::to_writer(&mut copy, &manifest).unwrap();
    copy.finish().unwrap();
}

#[test]
fn bundles_and_the_image_are_listed() {
    let (debug_bundle, registry, listings) = (&bundles::made().mcpb, Registry::start(), McpRegistry::start());
    let mut in_actions = listings.publish(&registry, &fixture("kit"));
    in_actions.env_remove("MCP_GITHUB_TOKEN").env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job");
    in_actions.env("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{}/actions?job=1", listings.server.url));
    // An optimized build takes minutes, so a changed stamp stands in for one, in a target directory of its own.
    let target = Scratch::new();
    in_actions.env("CARGO_TARGET_DIR", target.path()).env("CARGO_BUILD_BUILD_DIR", shared_dir().join("target"));
    let bundle = &target.path().join(debug_bundle.strip_prefix(shared_dir().join("target")).unwrap());
    restamp(debug_bundle, bundle, &[]);
    run(&mut in_actions).exits(1).says("was built with --debug").says("nothing was uploaded");
    restamp(debug_bundle, bundle, &[("profile", "release"), ("source", "older")]);
    run(&mut in_actions).exits(1).says("is stale").says("nothing was uploaded");
    restamp(debug_bundle, bundle, &[("profile", "release")]);
    let ran = run(&mut in_actions).exits(0).says("assets/src/guide.md, data/world.map/index.json");
    assert_eq!(registry.uploads(), ["kit@1.2.3"]);

    let server: Value = serde_json::from_slice(&std::fs::read(ran.stdout.trim()).unwrap()).unwrap();
    assert_eq!(listings.servers(), std::slice::from_ref(&server));
    assert_eq!((&server["name"], &server["version"]), (&json!("io.github.Acme/kit"), &json!("1.2.3")));
    let [listed, image] = &server["packages"].as_array().unwrap()[..] else { panic!("{server}") };
    let file = bundle.file_name().unwrap().display();
    assert_eq!(listed["identifier"], format!("https://github.com/Acme/kit/releases/download/v1.2.3/{file}"));
    assert_eq!(listed["fileSha256"], sha256(&std::fs::read(bundle).unwrap()));
    assert_eq!(image["identifier"], "ghcr.io/acme/kit:1.2.3");
    let variables = json!([
        { "name": "KIT_KEY", "description": "KIT_KEY", "isRequired": true, "isSecret": true },
        { "name": "KIT_REGION", "description": "Where to look", "isRequired": false, "isSecret": false },
    ]);
    assert_eq!(image["environmentVariables"], variables);
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn the_launcher_is_listed_from_a_folder_of_bundles_inside_the_package() {
    let (package, registry, listings) = (package::javascript("@acme/listed"), Verdaccio::start(), McpRegistry::start());
    crate::npm::set(&package, json!({ "repository": "github:Acme/tools" }));
    package.write("dist/built.js", "");
    package.git(".", &["init", "-q"]);
    package.commit(".");
    package.mcp(".", &["package", "--format", "npm", "--out-dir", "."]).exits(2).says("the package's own folder");
    let made = package.mcp(".", &["package", "--format", "npm", "--out-dir", "dist"]).exits(0).stdout;
    let launcher = package::untar(&std::fs::read(made.lines().last().unwrap()).unwrap());
    let from_dist: Vec<_> = launcher.keys().filter(|path| path.contains("/dist/")).collect();
    assert_eq!(from_dist, ["package/dist/built.js"]);

    let publish = |bundles| {
        let arguments = ["publish", "--npx", "--bundles", bundles, "--mcp-registry", &listings.server.url];
        registry.run(cargo_mcp(package.path(), &arguments).env("MCP_REGISTRY_TOKEN", "granted"))
    };
    publish("dost").exits(2).says("there is no folder dost");
    publish("dist").exits(0);
    let [server] = &listings.servers()[..] else { panic!("not listed once") };
    let [entry] = &server["packages"].as_array().unwrap()[..] else { panic!("{server}") };
    let told = ["registryType", "identifier", "version", "runtimeHint"].map(|key| entry[key].as_str().unwrap());
    assert_eq!(told, ["npm", "@acme/listed", "0.1.0", "npx"]);
    let proof = registry.npm(package.path(), &["view", "@acme/listed@0.1.0", "mcpName"]).exits(0).stdout;
    assert_eq!(server["name"], proof.trim());
}

#[test]
fn each_rule_is_checked_before_any_upload() {
    let (registry, listings) = (Registry::start(), McpRegistry::start());
    let named = |name: &str| format!("{REMOTE}metadata.mcp.registry-name = \"{name}\"");
    for (lines, message) in [
        (REMOTE.into(), "neither a `registry-name` nor a `repository`"),
        (named("tools"), "namespace/server"),
        (named("io.github.Acme/a/b"), "namespace/server"),
        (named("io.github.Acme/x"), "namespace/server"),
        (named("io.github.Acme/tools-"), "namespace/server"),
        (named(&format!("io.github.Acme/{}", "a".repeat(200))), "namespace/server"),
        ("metadata.mcp.registry-name = \"io.github.Acme/tools\"".into(), "nothing to list"),
        (format!("{ON_GITHUB}metadata.mcp.image = \"images.example/acme/tools\""), "the `image`"),
        (format!("{ON_GITHUB}metadata.mcp.image = \"ghcr.io/acme/tools:1\""), "have no tag"),
        (format!("{ON_GITHUB}metadata.mcp.remote = \"https://localhost/mcp\""), "public https URL"),
        (format!("{ON_GITHUB}metadata.mcp.remote = \"http://mcp.example/mcp\""), "public https URL"),
        (format!("{ON_GITHUB}metadata.mcp.remot = \"x\""), "unknown field `remot`"),
    ] {
        let package = package::rust("tools");
        add_to_cargo_toml(&package, &lines);
        run(&mut listings.publish(&registry, package.path())).exits(1).says(message);
    }
    let package = package::rust("tools");
    add_to_cargo_toml(&package, &[ON_GITHUB, REMOTE].concat());
    let publish = || listings.publish(&registry, package.path());
    run(publish().env_remove("MCP_GITHUB_TOKEN")).exits(2).says("no login");
    run(publish().env("MCP_GITHUB_TOKEN", "expired")).exits(3).says("invalid token").says("nothing was uploaded");
    let claims = json!({ "permissions": [{ "action": "publish", "resource": "io.github.acme/*" }] });
    let token = format!("e30.{}.signed", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    run(publish().env("MCP_REGISTRY_TOKEN", token)).exits(1).says("may not publish `io.github.Acme/tools`");
    package.replace("Cargo.toml", "0.1.0", "0.1.0-next.1");
    run(&mut publish()).exits(1).says("for a range");
    package.replace("Cargo.toml", "Greets", &"é".repeat(101));
    run(&mut publish()).exits(1).says("101 characters");
    package.replace("Cargo.toml", "description =", "# description =");
    run(&mut publish()).exits(1).says("needs a `description`");
    assert_eq!((registry.requests(), listings.servers().len()), (0, 0));
}

#[test]
fn a_failed_listing_says_what_is_done_and_a_rerun_does_the_rest() {
    let (package, registry, listings) = (package::rust("tools"), Registry::start(), McpRegistry::start());
    add_to_cargo_toml(&package, &[ON_GITHUB, REMOTE].concat());
    let publish = || listings.publish(&registry, package.path());
    run(publish().arg("--dry-run").env_remove("MCP_GITHUB_TOKEN")).exits(0);
    assert_eq!((registry.uploads().len(), listings.servers().len()), (0, 0));

    listings.state.lock().unwrap().is_down = true;
    run(&mut publish()).exits(3).says("try again later").says("tools v0.1.0 is already published");
    listings.state.lock().unwrap().is_down = false;
    run(publish().env("MCP_REGISTRY_TOKEN", "granted").env_remove("MCP_GITHUB_TOKEN"))
        .exits(0)
        .says("only its listing");
    assert_eq!(registry.uploads(), ["tools@0.1.0"]);
    assert_eq!(
        listings.servers()[0]["remotes"],
        json!([{ "type": "streamable-http", "url": "https://mcp.example/mcp" }])
    );
    run(&mut publish()).exits(1).says("duplicate version");
}

#[test]
fn a_workspace_lists_only_what_is_not_listed_yet() {
    let (package, registry, listings) = (package::rust("listed-once"), Registry::start(), McpRegistry::start());
    add_to_cargo_toml(&package, &format!("{ON_GITHUB}{REMOTE}"));
    let publish = || run(listings.publish(&registry, package.path()).arg("--workspace"));
    listings.state.lock().unwrap().is_down = true;
    publish().exits(3).says("try again later");
    listings.state.lock().unwrap().is_down = false;
    publish().exits(0).says("only its listing is left");
    publish().exits(0).says("Skipped listed-once");
    assert_eq!((registry.uploads().len(), listings.servers().len()), (1, 1));
}
