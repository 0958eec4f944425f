//! How fast the same three tools are served: by us, and by the official SDKs.

use crate::stdio::{Call, META, Server};
use crate::workspace::{Workspace, succeed, write};
use crate::{heading, median, row, timed};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

const RUNS: usize = 3;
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
fn on_one_core(work: impl FnOnce()) {
    let own = std::process::id().to_string();
    let before = succeed(Command::new("taskset").args(["-p", &own]));
    succeed(Command::new("taskset").args(["-p", "1", &own]));
    work();
    succeed(Command::new("taskset").args(["-p", before.rsplit(' ').next().unwrap(), &own]));
}

/// The runs alternate, so that a change in the machine's load falls on both.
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

fn our_executable(workspace: &Workspace) -> PathBuf {
    succeed(&mut workspace.cargo_mcp(&workspace.subject("rust-tools"), &["build", "--release"])).into()
}

fn rmcp_peer(workspace: &Workspace, features: &str) -> PathBuf {
    let folder = workspace.subject("rmcp-peer");
    succeed(workspace.command("cargo", &folder).args(["build", "--release", "--features", features]));
    folder.join("target/release/rmcp-peer")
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

pub fn http(workspace: &Workspace) {
    let (ours, peer, script) =
        (our_executable(workspace), rmcp_peer(workspace, "http"), workspace.fresh("wrk").join("call.lua"));
    let body = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"add_numbers","arguments":{{"a":40,"b":2.25}},"_meta":{META}}}}}"#
    );
    let check = "function response(_, _, body) if not body:find('42.25', 1, true) then os.exit(1) end end";
    write(&script, &format!("wrk.method = 'POST'\nwrk.body = '{body}'\n{check}\n"));
    let calls_a_second = |program: &PathBuf, arguments: &[&str]| {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut server = Command::new(program)
            .args(arguments)
            .arg(address.port().to_string())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let is_up =
            |_| TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok();
        let mut wrk = Command::new("wrk");
        wrk.args(["-t1", "-c32", "-d3s", "-s"]).arg(&script).arg(format!("http://{address}/mcp"));
        for header in [
            "Content-Type: application/json",
            "Accept: application/json, text/event-stream",
            "MCP-Protocol-Version: 2026-07-28",
            "Mcp-Method: tools/call",
            "Mcp-Name: add_numbers",
        ] {
            wrk.args(["-H", header]);
        }
        let report = (0..250).any(is_up).then(|| wrk.output());
        server.kill().and_then(|()| server.wait()).unwrap();
        let report = String::from_utf8(report.expect("the server listens").expect("wrk is installed").stdout).unwrap();
        report
            .lines()
            .find_map(|line| line.strip_prefix("Requests/sec:")?.trim().parse::<f64>().ok())
            .expect("every reply is right")
    };
    let runs: Vec<_> = (0..RUNS)
        .map(|_| [calls_a_second(&ours, &["--transport", "http", "--port"]), calls_a_second(&peer, &["http"])])
        .collect();
    let [ours, peer] = [0, 1].map(|side| median(runs.iter().map(|run| run[side]).collect()));
    println!("\n| Executable over HTTP | cargo-mcp | rmcp | Ours / peer |\n|---|---|---|---|");
    println!("| Calls a second, 32 connections | {ours:.0} | {peer:.0} | {:.2} |", ours / peer);
}
