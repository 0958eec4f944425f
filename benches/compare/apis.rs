//! OpenAPI documents as servers: ours, and FastMCP's.

use crate::stdio::{Call, Server};
use crate::workspace::{Workspace, succeed, write};
use crate::{RUNS, heading, median, row};
use axum::extract::Path as Segment;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// The documents are other people's, so this repository holds none.
const DOCUMENTS_VARIABLE: &str = "OPENAPI_DOCUMENTS";
/// Lists fetch nothing, and this keeps it so.
const NO_API: &str = "http://127.0.0.1:9";

const FASTMCP: &str = "
import json, sys, fastmcp, httpx2, yaml
path, url = sys.argv[1:]
with open(path, 'rb') as file:
    document = json.load(file) if path.endswith('.json') else yaml.load(file, yaml.CSafeLoader)
fastmcp.FastMCP.from_openapi(document, httpx2.AsyncClient(base_url=url, trust_env=False)).run(show_banner=False)
";

struct Sides<'a> {
    workspace: &'a Workspace,
    python: PathBuf,
}

impl Sides<'_> {
    fn ours(&self, document: &Path, url: &str, folder: &Path) -> Server {
        let _ = std::fs::remove_dir_all(folder.join("imported"));
        succeed(self.workspace.cargo_mcp(folder, &["new", "imported", "--from"]).arg(document));
        Server::on_pipes(self.workspace.cargo_mcp(&folder.join("imported"), &["run"]).env("IMPORTED_URL", url))
    }

    fn fastmcp(&self, document: &Path, url: &str) -> Server {
        Server::on_pipes(Command::new(&self.python).args(["-c", FASTMCP]).arg(document).arg(url))
    }
}

pub fn compare(workspace: &Workspace) {
    let environment = workspace.kept("fastmcp");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment));
    succeed(Command::new(environment.join("bin/pip")).args(["install", "fastmcp==4.2.12", "pyyaml"]));
    let sides = Sides { workspace, python: environment.join("bin/python") };
    calls(&sides);
    match std::env::var_os(DOCUMENTS_VARIABLE) {
        Some(paths) => lists(&sides, std::env::split_paths(&paths)),
        None => println!("\nImports were not measured. List some documents in {DOCUMENTS_VARIABLE}, as in PATH."),
    }
}

/// Serves `GET /items/{id}` on loopback until the benchmark ends, and returns its URL.
fn start_api() -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let item = async |Segment(id): Segment<u64>| {
        ([("content-type", "application/json")], json!({ "id": id, "name": "An item", "tags": ["a", "b"] }).to_string())
    };
    let routes = axum::Router::new().route("/items/{id}", axum::routing::get(item));
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()));
    url
}

fn calls(sides: &Sides) {
    let (url, folder) = (start_api(), tempfile::tempdir().unwrap());
    let operation = json!({
        "operationId": "get_item",
        "summary": "Get one item by its id",
        "parameters": [{ "name": "id", "in": "path", "required": true, "schema": { "type": "integer" } }],
        "responses": { "200": { "description": "The item" } },
    });
    let info = json!({ "title": "Items", "version": "1" });
    let document = folder.path().join("items.json");
    let paths = json!({ "/items/{id}": { "get": operation } });
    write(&document, &json!({ "openapi": "3.1.0", "info": info, "paths": paths }).to_string());
    let call = Call {
        tool: "get_item",
        arguments: Box::new(|n| format!(r#"{{"id":{n}}}"#)),
        is_right: Box::new(|n, text| serde_json::from_str::<Value>(text).is_ok_and(|item| item["id"] == n)),
    };
    let figures = |mut server: Server| {
        server.burst(&call, 1);
        [server.time(&call, 1), server.time(&call, 32)]
    };
    let run = |_| [figures(sides.ours(&document, &url, folder.path())), figures(sides.fastmcp(&document, &url))];
    let runs: Vec<_> = (0..RUNS).map(run).collect();
    heading("Calls to a loopback API", "FastMCP");
    for (index, what) in ["One call, µs", "32 calls deep, µs a call"].into_iter().enumerate() {
        let [ours, peer] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][index]).collect()));
        row(what, ours, peer);
    }
}

struct FirstList {
    tools: usize,
    kilobytes: f64,
    seconds: f64,
}

/// `None` if the server cannot load its document.
fn first_list(start: impl FnOnce() -> Server) -> Option<FirstList> {
    let began = Instant::now();
    let mut server = start();
    let started = began.elapsed();
    let (tools, took) = server.tools()?;
    let kilobytes = serde_json::to_vec(&tools).unwrap().len() as f64 / 1e3;
    Some(FirstList { tools: tools.len(), kilobytes, seconds: (started + took).as_secs_f64() })
}

fn lists(sides: &Sides, documents: impl Iterator<Item = PathBuf>) {
    let cells = |list: &FirstList| format!("{} | {:.0} | {:.2}", list.tools, list.kilobytes, list.seconds);
    let (folder, mut both) = (tempfile::tempdir().unwrap(), Vec::new());
    println!(
        "\n| Import and first list | Our tools | kB | s | FastMCP's tools | kB | s |\n|---|---|---|---|---|---|---|"
    );
    for document in documents {
        let ours = first_list(|| sides.ours(&document, NO_API, folder.path())).expect("what we import is served");
        let peer = first_list(|| sides.fastmcp(&document, NO_API)).filter(|list| list.tools > 0);
        let name = document.file_name().unwrap().display();
        println!("| {name} | {} | {} |", cells(&ours), peer.as_ref().map_or("fails | |".into(), cells));
        both.extend(peer.map(|peer| [ours, peer]));
    }
    let sum = |side: usize, figure: fn(&FirstList) -> f64| both.iter().map(|pair| figure(&pair[side])).sum();
    heading(&format!("The {} documents that both load", both.len()), "FastMCP");
    row("Tool lists, kB", sum(0, |list| list.kilobytes), sum(1, |list| list.kilobytes));
    row("Import and first list, s", sum(0, |list| list.seconds), sum(1, |list| list.seconds));
}
