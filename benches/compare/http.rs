//! Small calls a second over HTTP, without a session and in sessions, with `wrk` as the client.

use crate::serving::{our_executable, rmcp_peer};
use crate::stdio::META;
use crate::workspace::{Workspace, write};
use crate::{RUNS, median};
use serde_json::json;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const ACCEPT: &str = "application/json, text/event-stream";
const WITH_SESSIONS: &str = "2025-11-25";
const TOKEN: &str = "a-token-for-the-benchmark";

/// Takes turns among the sessions that it is given. A wrong reply ends it before it reports.
const SCRIPT: &str = r#"
local sessions, sent = {}, 0
function init(given) sessions = given end
function request()
  sent = sent + 1
  if #sessions > 0 then wrk.headers["Mcp-Session-Id"] = sessions[sent % #sessions + 1] end
  return wrk.format("POST", nil, nil, '{"jsonrpc":"2.0","id":' .. sent .. ',"method":"tools/call","params":PARAMS}')
end
function response(_, _, body) if not body:find("42.25", 1, true) then os.exit(1) end end
"#;

struct Listening {
    child: Child,
    url: String,
}

impl Listening {
    /// Starts a server whose last argument is its port.
    fn start(command: &mut Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let child = command.arg(address.port().to_string()).stderr(Stdio::null()).spawn().unwrap();
        let server = Self { child, url: format!("http://{address}/mcp") };
        let pause = |_: &_| std::thread::sleep(Duration::from_millis(20));
        assert!((0..250).any(|_| TcpStream::connect(address).inspect_err(pause).is_ok()), "the server does not listen");
        server
    }

    fn open_session(&self) -> String {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let post = || agent.post(&self.url).header("Accept", ACCEPT).content_type("application/json");
        let client = json!({ "name": "compare", "version": "1" });
        let params = json!({ "protocolVersion": WITH_SESSIONS, "capabilities": {}, "clientInfo": client });
        let handshake = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let mut reply = post().send(handshake.to_string()).unwrap();
        reply.body_mut().read_to_string().unwrap();
        let id = reply.headers()["mcp-session-id"].to_str().unwrap();
        let done = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        post().header("Mcp-Session-Id", id).send(done.to_string()).unwrap();
        id.into()
    }

    fn calls_a_second(&self, script: &Path, sessions: usize, has_token: bool) -> f64 {
        let (revision, meta) =
            if sessions == 0 { ("2026-07-28", format!(r#","_meta":{META}"#)) } else { (WITH_SESSIONS, String::new()) };
        let params = format!(r#"{{"name":"add_numbers","arguments":{{"a":40,"b":2.25}}{meta}}}"#);
        write(script, &SCRIPT.replace("PARAMS", &params));
        let mut wrk = Command::new("wrk");
        wrk.args(["-t1", "-c32", "-d3s", "-s"]).arg(script).arg(&self.url);
        wrk.args(["-H", "Content-Type: application/json", "-H", &format!("Accept: {ACCEPT}")]);
        wrk.args(["-H", &format!("MCP-Protocol-Version: {revision}")]);
        if sessions == 0 {
            wrk.args(["-H", "Mcp-Method: tools/call", "-H", "Mcp-Name: add_numbers"]);
        }
        if has_token {
            wrk.args(["-H", &format!("Authorization: Bearer {TOKEN}")]);
        }
        wrk.arg("--").args((0..sessions).map(|_| self.open_session()));
        let report = String::from_utf8(wrk.output().expect("wrk is installed").stdout).unwrap();
        let rate = report.lines().find_map(|line| line.strip_prefix("Requests/sec:")?.trim().parse().ok());
        rate.expect("every reply is right")
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn compare(workspace: &Workspace) {
    let (ours, peer) = (our_executable(workspace), rmcp_peer(workspace, "http"));
    let script = workspace.fresh("wrk").join("call.lua");
    println!("\n| Calls a second, 32 connections | cargo-mcp | rmcp | Ours / peer |\n|---|---|---|---|");
    for (what, sessions, has_token) in [
        ("No session", 0, false),
        ("No session, and only we check a token", 0, true),
        ("32 sessions", 32, false),
        ("One session", 1, false),
    ] {
        let run = |_| {
            let mut own = Command::new(&ours);
            own.args(["--transport", "http", "--port"]).envs(has_token.then_some(("MCP_TOKEN", TOKEN)));
            let mut other = Command::new(&peer);
            other.arg(if sessions == 0 { "http" } else { "sessions" });
            [own, other].map(|mut command| Listening::start(&mut command).calls_a_second(&script, sessions, has_token))
        };
        let runs: Vec<_> = (0..RUNS).map(run).collect();
        let [ours, peer] = [0, 1].map(|side| median(runs.iter().map(|run| run[side]).collect()));
        println!("| {what} | {ours:.0} | {peer:.0} | {:.2} |", ours / peer);
    }
}
