//! How fast the same three tools are served: by us, and by the official SDKs.

use crate::stdio::{Call, Server};
use crate::workspace::{Workspace, succeed};
use crate::{RUNS, heading, median, row, timed};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const FIGURES: [&str; 7] = [
    "Start to first result, ms",
    "Small call, µs",
    "64 calls deep, µs a call",
    "Memory, MiB",
    "1,000 numbers, µs",
    "720 kB echo, µs",
    "9 MB echo, ms",
];

fn figures(start: &dyn Fn() -> Server) -> [f64; 7] {
    let small = Call::small();
    let first_result = |_| {
        let mut server = None;
        timed(|| _ = server.insert(start()).burst(&small, 1)).as_secs_f64() * 1e3
    };
    let (to_first_result, mut server) = (median((0..9).map(first_result).collect()), start());
    [
        to_first_result,
        server.time(&small, 1),
        server.time(&small, 64),
        server.mebibytes(),
        server.time(&Call::numbers(1000), 1),
        server.time(&Call::echo(720_000), 1),
        server.time(&Call::echo(9_000_000), 1) / 1e3,
    ]
}

/// Across two cores, a single call's time is mostly the scheduler's, and swings widely.
pub fn on_one_core(work: impl FnOnce()) {
    let own = std::process::id().to_string();
    let before = succeed(Command::new("taskset").args(["-p", &own]));
    succeed(Command::new("taskset").args(["-p", "1", &own]));
    work();
    succeed(Command::new("taskset").args(["-p", before.rsplit(' ').next().unwrap(), &own]));
}

fn side_by_side(title: &str, peer_name: &str, ours: &dyn Fn() -> Server, peer: &dyn Fn() -> Server) {
    on_one_core(|| {
        let runs: Vec<_> = (0..RUNS).map(|_| [figures(ours), figures(peer)]).collect();
        heading(title, peer_name);
        for (index, what) in FIGURES.into_iter().enumerate() {
            let [ours, peer] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][index]).collect()));
            row(what, ours, peer);
        }
    });
}

pub fn our_executable(workspace: &Workspace) -> PathBuf {
    succeed(&mut workspace.cargo_mcp(&workspace.subject("rust-tools"), &["build", "--release"])).into()
}

pub fn rmcp_peer(workspace: &Workspace, features: &str) -> PathBuf {
    let folder = workspace.subject("rmcp-peer");
    succeed(workspace.command("cargo", &folder).args(["build", "--release", "--features", features]));
    folder.join("target/release/rmcp-peer")
}

/// Installs the package for a client in `home`, and returns the command and arguments of its entry.
fn installed(workspace: &Workspace, home: &Path) -> (String, Vec<String>) {
    let mut install = workspace.cargo_mcp(&workspace.subject("rust-tools"), &["install", "--client", "codex"]);
    succeed(install.env("CARGO_MCP_DATA_DIR", home.join("data")).env("CODEX_HOME", home));
    let config: Value = toml_edit::de::from_slice(&std::fs::read(home.join("config.toml")).unwrap()).unwrap();
    let entry = &config["mcp_servers"]["rust-tools"];
    (entry["command"].as_str().unwrap().into(), serde_json::from_value(entry["args"].clone()).unwrap_or_default())
}

pub fn executable(workspace: &Workspace) {
    let (ours, peer) = (our_executable(workspace), rmcp_peer(workspace, ""));
    println!("\nThe executable has {:.1} MB.", ours.metadata().unwrap().len() as f64 / 1e6);
    let peer_on_pipes = || Server::on_pipes(Command::new(&peer).arg("pipes"));
    side_by_side(
        "Executable on pipes",
        "rmcp `stdio_pipes`",
        &|| Server::on_pipes(&mut Command::new(&ours)),
        &peer_on_pipes,
    );
    let on_sockets = |program| Server::on_sockets(&mut Command::new(program));
    side_by_side("Executable on Unix sockets", "rmcp `stdio`", &|| on_sockets(&ours), &|| on_sockets(&peer));
    let (program, arguments) = installed(workspace, &workspace.fresh("home"));
    let as_installed = || Server::on_sockets(Command::new(&program).args(&arguments));
    side_by_side("Installed, on Unix sockets", "rmcp `stdio`", &as_installed, &|| on_sockets(&peer));
    side_by_side(
        "With `--isolate`",
        "rmcp `stdio_pipes`",
        &|| Server::on_pipes(Command::new(&ours).arg("--isolate")),
        &peer_on_pipes,
    );
}

pub fn javascript(workspace: &Workspace) {
    let (ours, peer) = (workspace.subject("js-tools"), workspace.subject("typescript-peer"));
    succeed(workspace.command("npm", &peer).arg("install"));
    let ours = || Server::on_pipes(&mut workspace.cargo_mcp(&ours, &["run"]));
    side_by_side("JavaScript package", "TypeScript SDK", &ours, &|| {
        Server::on_pipes(workspace.command("node", &peer).arg("server.js"))
    });
}
