//! Two replicas behind nginx, configured as `docs/http.md` says.

use crate::client::{Client, answering, call, polling, request};
use crate::server::{ON_A_FREE_PORT, SOON, Server, executable, terminate};
use crate::support::port::ReservedPort;
use crate::support::session::{eventually, text};
use crate::support::{Scratch, repository};
use serde_json::json;
use std::net::TcpStream;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const KEY: &str = "a key that both of the replicas have";
/// The line that the documented configuration offers for keeping a caller on one replica.
const STICKY: &str = "hash $http_authorization consistent;";

fn replica(name: &str, key: &str, flags: &[&str]) -> Server {
    let variables = [("REPLICA", name), ("MCP_STATE_KEY", key)];
    Server::start(executable().args(ON_A_FREE_PORT).args(flags).envs(variables))
}

fn replicas(flags: &[&str]) -> [Server; 2] {
    ["a", "b"].map(|name| replica(name, KEY, flags))
}

struct Nginx {
    child: Child,
    address: String,
    _folder: Scratch,
}

impl Nginx {
    fn start([a, b]: &[Server; 2], is_sticky: bool) -> Self {
        let page = std::fs::read_to_string(repository().join("docs/http.md")).unwrap();
        let documented = page.split_once("```nginx\n").unwrap().1.split_once("```").unwrap().0;
        let port = ReservedPort::new();
        let (folder, address) = (Scratch::with(&[("site.conf", documented)]), port.address.to_string());
        folder.replace("site.conf", "127.0.0.1:3001", &a.address.replace(':', "@"));
        folder.replace("site.conf", "127.0.0.1:3002", &b.address);
        folder.replace("site.conf", "@", ":");
        folder.replace("site.conf", "listen 8080", &format!("listen {address}"));
        folder.replace("site.conf", &format!("# {STICKY}"), if is_sticky { STICKY } else { "" });
        let paths =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
        let http = format!("http {{ access_log off; {} include site.conf; }}", paths.concat());
        folder.write("nginx.conf", format!("daemon off; master_process off; pid pid; events {{}} {http}"));
        let program = which::which("nginx").unwrap_or_else(|_| "/usr/sbin/nginx".into());
        let mut command = Command::new(program);
        command.args(["-e", "error.log", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let nginx = Self { child: command.spawn().expect("nginx is installed"), address, _folder: folder };
        eventually("nginx listens", SOON, || TcpStream::connect(&nginx.address).is_ok());
        nginx
    }

    fn client(&self) -> Client {
        Client::new(&self.address)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        terminate(&self.child);
        let _ = self.child.wait();
    }
}

#[test]
fn request_state_crosses_only_between_replicas_with_one_key() {
    let ([a, b], stranger) = (replicas(&[]), replica("c", &KEY.to_uppercase(), &[]));
    let params = call("interview", json!({}));
    let retry = answering(params.clone(), &a.client().modern("tools/call", params).result(), "name", "Ada");
    assert!(b.client().modern("tools/call", retry.clone()).result()["inputRequests"]["colour"].is_object());
    stranger.client().modern("tools/call", retry).fails("request state is not valid");
}

#[test]
#[ignore = "needs nginx"]
fn calls_and_questions_cross_between_replicas() {
    let servers = replicas(&["--stateless"]);
    let nginx = Nginx::start(&servers, false);
    let (client, params) = (nginx.client(), call("interview", json!({})));
    let first = client.modern("tools/call", params.clone()).result();
    let second = client.modern("tools/call", answering(params.clone(), &first, "name", "Ada")).result();
    client.modern("tools/call", answering(params, &second, "colour", "green")).answers("Ada likes green");
    for server in &servers {
        server.measures(r#"mcp_calls_total{kind="tool",name="interview",outcome="input_required"} 1"#);
    }
    let which = request("tools/call", call("variable", json!({ "name": "REPLICA" })));
    for name in ["b", "a"] {
        client.with("mcp-protocol-version", "2025-11-25").post(&which).answers(name);
    }
}

#[test]
#[ignore = "needs nginx"]
fn hashing_on_the_token_keeps_sessions_and_tasks_on_their_replica() {
    let servers = replicas(&[]);
    let nginx = Nginx::start(&servers, true);
    let which = request("tools/call", call("variable", json!({ "name": "REPLICA" })));
    servers[0].release();
    let homes = (0..30).map(|caller| {
        let client = nginx.client().with("authorization", &format!("Bearer caller-{caller}"));
        let home = text(&client.session("2025-11-25").post(&which).result()).to_owned();
        let (mut stream, path) = client.sse();
        client.send("POST", &path, &which.to_string()).is(202);
        assert_eq!(text(&stream.result()), home);
        let task = client.modern("tools/call", polling(call("wait_for_file", servers[0].until_released()))).result();
        client.modern("tasks/get", polling(json!({ "taskId": task["taskId"] }))).result();
        home
    });
    assert_eq!(homes.collect::<std::collections::HashSet<_>>().len(), 2);
}

#[test]
#[ignore = "needs nginx"]
fn stopping_a_replica_under_load_loses_no_call() {
    let mut servers = replicas(&["--log", "off"]);
    let nginx = Nginx::start(&servers, false);
    let (answered, stop) = (&AtomicUsize::new(0), &AtomicBool::new(false));
    let start = std::time::Instant::now();
    let answer_more = || {
        let goal = answered.load(Relaxed) + 2000;
        eventually("more calls are answered", SOON, || answered.load(Relaxed) > goal);
    };
    std::thread::scope(|scope| {
        for connection in 0..64 {
            let client = nginx.client();
            scope.spawn(move || {
                for call in (0..).take_while(|_| !stop.load(Relaxed) && start.elapsed() < 2 * SOON) {
                    let text = format!("{connection} {call}");
                    client.call("echo", json!({ "text": text })).is(200).answers(&text);
                    answered.fetch_add(1, Relaxed);
                }
            });
        }
        answer_more();
        assert!(servers[0].client().get("/metrics").text().contains(r#"name="echo""#));
        servers[0].terminate();
        servers[0].exits(0);
        answer_more();
        stop.store(true, Relaxed);
    });
    println!("{} calls, none lost", answered.load(Relaxed));
}
