//! `build`, and each format of `package`.

#[cfg(unix)]
pub mod elsewhere;

use crate::package::{self, MANIFEST, bare, connect, greet, in_kit, npm_tool, sha256};
use crate::support::session::text;
use crate::support::{Scratch, cargo_mcp, run};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const PACKAGE: [&str; 4] = ["package", "--debug", "--grant", "kit:region"];

pub struct Made {
    pub mcpb: PathBuf,
    archive: PathBuf,
    docker: PathBuf,
    neatcontext: PathBuf,
}

pub fn made() -> &'static Made {
    static MADE: OnceLock<Made> = OnceLock::new();
    MADE.get_or_init(|| {
        let ran = run(in_kit(&PACKAGE).args(["--format", "mcpb,archive,docker,neatcontext"])).exits(0);
        let ran = ran
            .says(".mcpb: LICENSE, manifest.json, server/files-")
            .says("/worker, server/kit, server/kit.server.json\n");
        let paths: Vec<_> = ran.stdout.lines().map(PathBuf::from).collect();
        let [mcpb, archive, docker, neatcontext] = paths.try_into().unwrap();
        Made { mcpb, archive, docker, neatcontext }
    })
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())
}

#[test]
fn the_executable_needs_nothing_around_it() {
    let built = run(&mut in_kit(&["build"])).exits(0).stdout;
    let built = built.trim();
    assert_eq!(run(bare(built).arg("--version")).exits(0).stdout, "kit 1.2.3\n");
    let help = run(bare(built).arg("--help")).exits(0).stdout;
    assert!(help.starts_with("Tools to bundle and install") && help.contains("--isolate"), "{help}");
    run(bare(built).arg("--nonsense")).exits(2);
    for flags in [&[][..], &["--isolate"]] {
        let mut session = connect(bare(built).args(flags));
        assert_eq!(text(&session.call("greet", json!({ "name": "Ada" }))), "Hello, Ada!");
        for (uri, contents) in [("kit://map", "{\"cities\": 3}\n"), ("kit://guide", "# Guide\n")] {
            assert_eq!(
                session.request("resources/read", json!({ "uri": uri }))["result"]["contents"][0]["text"],
                contents
            );
        }
    }
}

#[test]
fn an_mcpb_has_only_files_with_their_modes_and_asks_for_variables() {
    let mut zip = zip::ZipArchive::new(fs::File::open(&made().mcpb).unwrap()).unwrap();
    let mode_of = |zip: &mut zip::ZipArchive<_>, name: &str| zip.by_name(name).unwrap().unix_mode();
    let description: Value = serde_json::from_reader(zip.by_name("server/kit.server.json").unwrap()).unwrap();
    let own = |name| format!("server/{}/{name}", description["folder"].as_str().unwrap());
    let (worker, map, guide) =
        (own("worker"), own("package/data/world.map/index.json"), own("package/assets/src/guide.md"));
    let modes = ["LICENSE", "manifest.json", &map, &guide, "server/kit", &worker].map(|name| mode_of(&mut zip, name));
    assert_eq!(modes, [0o100644, 0o100644, 0o100644, 0o100644, 0o100755, 0o100755].map(Some));
    assert_eq!(zip.len(), 7);

    let manifest: Value = serde_json::from_reader(zip.by_name("manifest.json").unwrap()).unwrap();
    let launch = json!({
        "command": "${__dirname}/server/kit",
        "args": ["--grant=kit:region"],
        "env": { "KIT_KEY": "${user_config.kit_key}", "KIT_REGION": "${user_config.kit_region}" },
    });
    let settings = json!({
        "kit_key": { "type": "string", "title": "KIT_KEY", "description": "KIT_KEY", "required": true, "sensitive": true },
        "kit_region": { "type": "string", "title": "KIT_REGION", "description": "Where to look", "required": false, "sensitive": false, "default": "" },
    });
    assert_eq!((&manifest["server"]["mcp_config"], &manifest["user_config"]), (&launch, &settings));
    assert_eq!(manifest["tools"][0], json!({ "name": "greet", "description": "Greet someone by name" }));
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn the_official_tool_unpacks_and_validates_an_mcpb() {
    let scratch = Scratch::new();
    run(npm_tool("mcpb", scratch.path()).arg("unpack").arg(&made().mcpb).arg("out")).exits(0);
    run(npm_tool("mcpb", scratch.path()).args(["validate", "out/manifest.json"])).exits(0);
    let launch = &read_json(&scratch.join("out/manifest.json"))["server"]["mcp_config"];
    let mut command =
        bare(launch["command"].as_str().unwrap().replace("${__dirname}", scratch.join("out").to_str().unwrap()));
    command
        .args(words(&launch["args"]))
        .env("KIT_KEY", "k")
        .env("KIT_REGION", launch["env"]["KIT_REGION"].as_str().unwrap());
    assert_eq!(text(&connect(&mut command).call("region", json!({}))), "nowhere");
}

#[test]
fn the_same_inputs_give_the_same_bytes() {
    let read = || [&made().mcpb, &made().archive].map(|path| fs::read(path).unwrap());
    let first = read();
    run(in_kit(&PACKAGE).args(["--format", "mcpb,archive"]).env("TZ", "Asia/Tokyo")).exits(0);
    assert!(first == read());
}

#[test]
fn an_archive_has_the_executable_its_licence_and_checksums() {
    let files = package::untar(&fs::read(&made().archive).unwrap());
    let stem = made().archive.file_name().unwrap().to_str().unwrap().trim_end_matches(".tar.gz");
    let [license, sums, program] = ["LICENSE", "SHA256SUMS", "kit"].map(|name| &files[&format!("{stem}/{name}")]);
    assert_eq!((files.len(), license.0, program.0), (3, 0o644, 0o755));
    assert_eq!(
        String::from_utf8_lossy(&sums.1),
        format!("{}  LICENSE\n{}  kit\n", sha256(&license.1), sha256(&program.1))
    );
}

#[test]
fn a_neatcontext_extension_answers_in_its_hosts_framing() {
    let manifest = read_json(&made().neatcontext.join("neatcontext-extension.json"));
    let expected = json!({
        "id": "kit", "name": "kit", "version": "1.2.3", "description": "Tools to bundle and install", "publisher": "Acme",
        "connection": { "kind": "none" },
        "mcpServer": { "transport": "stdio", "command": "./server/kit", "args": ["--grant=kit:region"], "requiresConnection": false },
        "allowed_profiles": [],
    });
    assert_eq!(manifest, expected);

    let client = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": "host", "version": "1" } });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "neatcontext/connection", "params": { "connection": null } }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "greet", "arguments": { "name": "Zoë" } } }),
    ];
    let framed = messages.map(|message| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len()));
    let input = Scratch::with(&[("frames", &framed.concat())]);
    let ran =
        run(bare(made().neatcontext.join("server/kit")).stdin(fs::File::open(input.join("frames")).unwrap())).exits(0);
    let frames: Vec<_> =
        ran.stdout.split("Content-Length: ").skip(1).map(|frame| frame.split_once("\r\n\r\n").unwrap()).collect();
    assert!(
        frames.len() == 2 && frames.iter().all(|(length, body)| length.parse() == Ok(body.len())),
        "{}",
        ran.stdout
    );
    assert!(frames[1].1.contains("Hello, Zoë!"), "{}", ran.stdout);
}

#[test]
fn the_image_is_not_root_and_kubernetes_probes_it() {
    let dockerfile = fs::read_to_string(made().docker.join("Dockerfile")).unwrap();
    let instruction = |name: &str| dockerfile.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert!(instruction("FROM").ends_with(":nonroot"));
    assert_eq!(instruction("USER"), "65532:65532");
    assert_eq!(instruction("LABEL"), "io.modelcontextprotocol.server.name=\"io.github.Acme/kit\"");
    assert_eq!(instruction("COPY"), "--chmod=0755 server/ /server/");
    assert_eq!(instruction("ENTRYPOINT"), r#"["/server/kit","--grant=kit:region"]"#);
    // The image's own arguments open it to the network, so without a token it refuses to listen.
    let arguments: Value = serde_json::from_str(instruction("CMD")).unwrap();
    run(bare(made().docker.join("server/kit")).args(words(&arguments))).exits(2).says("MCP_TOKEN");
    assert_eq!(greet(bare(made().docker.join("server/kit")).args(["--transport", "stdio"])).0, "Hello, Ada!");

    let yaml = fs::read_to_string(made().docker.join("kubernetes.yaml")).unwrap();
    let documents: Vec<Value> = yaml.split("\n---\n").map(|text| serde_saphyr::from_str(text).unwrap()).collect();
    let [deployment, service] = &documents[..] else { panic!("{yaml}") };
    let pod = &deployment["spec"]["template"];
    let container = &pod["spec"]["containers"][0];
    assert_eq!((&deployment["kind"], &service["kind"]), (&json!("Deployment"), &json!("Service")));
    assert_eq!(service["spec"]["selector"], pod["metadata"]["labels"]);
    assert_eq!(container["image"], "ghcr.io/acme/kit:1.2.3");
    assert_eq!(container["ports"][0]["containerPort"].to_string(), instruction("EXPOSE"));
    assert_eq!(container["securityContext"]["runAsNonRoot"], true);
    for probe in ["readinessProbe", "livenessProbe"] {
        assert_eq!(container[probe]["httpGet"], json!({ "path": "/healthz", "port": "http" }));
    }
    let variables = container["env"].as_array().unwrap().iter();
    let optional: Vec<_> =
        variables.map(|set| json!([set["name"], set["valueFrom"]["secretKeyRef"]["optional"]])).collect();
    let expected = json!([["MCP_TOKEN", false], ["MCP_STATE_KEY", false], ["KIT_KEY", false], ["KIT_REGION", true]]);
    assert_eq!(json!(optional), expected);
}

#[test]
fn what_cannot_be_bundled_is_refused_before_a_build() {
    let package = package::rust("refused");
    let refused = |flags: &[&str], code, message| {
        let ran = run(cargo_mcp(package.path(), &["package", "--debug"]).args(flags)).exits(code).says(message);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("Compiling"), "{ran:?}");
    };
    refused(&["--format", "docker", "--target", "aarch64-apple-darwin"], 2, "needs a Linux executable");
    package.replace(MANIFEST, "- name: greet", "- name: neatcontext_greet");
    refused(&["--format", "neatcontext"], 1, "NeatContext reserves");
    package.write(".env", "GREET_KEY=hunter2-hunter2");
    package.write("README.md", "Use hunter2-hunter2");
    refused(&[], 1, "README.md holds the value of GREET_KEY");
    for command in [&["build"][..], &["package", "--target", "riscv64gc-unknown-linux-gnu"]] {
        package::javascript("scripted").mcp(".", command).exits(2).says("only a Rust package");
    }
}

#[test]
fn stale_types_are_not_bundled() {
    let scratch = Scratch::new();
    scratch.mcp(".", &["new", "stale"]).exits(0);
    scratch.replace("stale/mcp-tools.yaml", "required: [name]", "required: []");
    scratch.mcp("stale", &["package", "--debug"]).exits(1).says("stale-types");
}

#[test]
fn a_secret_that_is_compiled_in_is_not_bundled() {
    let package = package::rust("baked");
    package.replace("src/lib.rs", "args[\"name\"]", "env!(\"GREET_KEY\")");
    let ran = run(cargo_mcp(package.path(), &["package", "--debug"]).env("GREET_KEY", "hunter2-hunter2"));
    assert_eq!(ran.exits(1).says("the executable baked holds the value of GREET_KEY").stdout, "");
}
