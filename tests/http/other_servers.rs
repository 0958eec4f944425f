//! `--server`, with servers and networks that are not ours. They are in tests/tools/servers.

use crate::server::node;
use crate::support::{self, Ran, Scratch, cargo_mcp, run};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

/// A Node script that listens on the ports that it prints.
struct Listening {
    child: Child,
    ports: Vec<String>,
}

impl Listening {
    fn start(arguments: &[&str]) -> Self {
        let mut child = node().args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, ports: line.split(' ').map(Into::into).collect() }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn ask(server: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut command = cargo_mcp(&support::repository().join("tests/tools"), arguments);
    run(command.args(["--server", server]).env_remove("SSL_CERT_FILE").envs(variables.iter().copied()))
}

fn ask_odd(oddity: &str, arguments: &[&str]) -> Ran {
    let words = [node().get_program().to_str().unwrap(), "servers/odd.mjs", oddity].map(String::from);
    ask(&shlex::try_join(words.iter().map(String::as_str)).unwrap(), arguments, &[])
}

/// Starts network.mjs, with a certificate for 127.0.0.1 and mcp.test from the authority in ca.pem.
fn network() -> (Scratch, Listening) {
    let scratch = Scratch::new();
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let authority = "-subj /CN=authority -keyout ca-key.pem -out ca.pem";
    let leaf = "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:mcp.test";
    for flags in [authority, leaf] {
        run(support::command("openssl", scratch.path()).args(make.split(' ')).args(flags.split(' '))).exits(0);
    }
    let listening = Listening::start(&["servers/network.mjs", scratch.path().to_str().unwrap()]);
    (scratch, listening)
}

fn seen(server: &str, variables: &[(&str, &str)]) -> Value {
    ask(server, &["call", "seen", "region=Zürich"], variables).exits(0).json()
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn the_newest_revision_is_found_however_a_server_takes_the_probe() {
    for oddity in ["refuses", "refuses-without-id", "ignores", "exits"] {
        assert_eq!(ask_odd(oddity, &["call", "revision"]).exits(0).stdout, "2025-06-18\n", "{oddity}");
    }
    assert_eq!(ask_odd("slow-and-modern", &["call", "revision"]).exits(0).stdout, "2026-07-28\n");
    ask_odd("refuses-initialize", &["list"]).exits(1).says("refused `initialize`: no licence");
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn a_chosen_revision_is_spoken_or_refused() {
    let older = ask_odd("slow-and-modern", &["call", "revision", "--protocol", "2025-06-18"]);
    assert_eq!(older.exits(0).stdout, "2025-06-18\n");
    ask_odd("refuses", &["list", "--protocol", "2026-07-28"]).exits(3).says("does not speak revision 2026-07-28");
    ask_odd("refuses", &["list", "--protocol", "2025-03-26"]).exits(3).says("it offers 2025-06-18");
    ask_odd("refuses", &["list", "--protocol", "2025"]).exits(2).says("2026-07-28");
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn odd_replies_end_in_a_result_or_an_error() {
    assert_eq!(ask_odd("refuses", &["call", "cut"]).exits(0).stdout, "\\ud83d \u{1F600}\u{FFFD}\n");
    let listed = ask_odd("refuses", &["list", "--format", "json"]).exits(0).json();
    assert_eq!(listed["tools"].as_array().unwrap().len(), 4);
    ask_odd("refuses", &["call", "deep"]).exits(3).says("cannot be read");
    let unanswered = ask_odd("refuses", &["call", "never", "--timeout", "2s"]);
    unanswered.exits(3).says("no answer to tools/call within 2s").says("told to cancel");
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn the_official_server_can_ask_hang_up_and_run_tasks() {
    let server = Listening::start(&["servers/sdk.mjs"]);
    let url = format!("http://127.0.0.1:{}/mcp", server.ports[0]);
    let call =
        |arguments: &[&str]| ask(&url, &[&["call", "--timeout", "20s"], arguments].concat(), &[]).exits(0).stdout;
    assert_eq!(call(&["ask", "--answer", "name=Ada"]), "Hello, Ada\n");
    assert_eq!(call(&["hang_up"]), "resumed\n");
    assert_eq!(call(&["job"]), "done as a task\n");
}

#[test]
#[ignore = "needs openssl, Node and `npm ci` in tests/tools"]
fn marked_arguments_go_in_headers_and_a_silent_server_is_given_up() {
    let (_scratch, network) = network();
    let origin = format!("http://127.0.0.1:{}", network.ports[0]);
    let headers = &seen(&format!("{origin}/mcp"), &[])["headers"];
    assert_eq!(headers["mcp-param-region"], "=?base64?WsO8cmljaA==?=");
    assert_eq!([&headers["mcp-name"], &headers["mcp-protocol-version"]], ["seen", "2026-07-28"]);
    ask(&format!("{origin}/silent"), &["list", "--timeout", "100ms"], &[]).exits(3).says("within 100ms");
}

#[test]
#[ignore = "needs openssl, Node and `npm ci` in tests/tools"]
fn a_private_authority_is_trusted_when_it_is_named() {
    let (scratch, network) = network();
    let (url, file) = (format!("https://127.0.0.1:{}/mcp", network.ports[1]), scratch.join("ca.pem"));
    let trust = [("SSL_CERT_FILE", file.to_str().unwrap())];
    ask(&url, &["list"], &[]).exits(3).says("name its PEM file in SSL_CERT_FILE");
    assert_eq!(seen(&url, &trust)["url"], "/mcp");
    ask(&url.replace("127.0.0.1", "localhost"), &["list"], &trust).exits(3).says("not valid for name");
    ask(&url, &["list"], &[("SSL_CERT_FILE", "missing.pem")]).exits(3).says("cannot use SSL_CERT_FILE");
}

#[test]
#[ignore = "needs openssl, Node and `npm ci` in tests/tools"]
fn each_scheme_has_its_proxy_and_loopback_has_none() {
    let (scratch, network) = network();
    let (file, proxy) = (scratch.join("ca.pem"), |user| format!("http://{user}:pw@127.0.0.1:{}", network.ports[2]));
    let (plain, secure, other) = (proxy("plain"), proxy("secure"), proxy("other"));
    let variables = [
        ("SSL_CERT_FILE", file.to_str().unwrap()),
        ("HTTP_PROXY", &plain),
        ("https_proxy", &secure),
        ("ALL_PROXY", &other),
    ];
    for url in [format!("http://localhost:{}", network.ports[0]), format!("https://127.0.0.1:{}", network.ports[1])] {
        let direct = seen(&format!("{url}/mcp"), &variables);
        assert_eq!((&direct["url"], &direct["lastTunnel"]), (&json!("/mcp"), &Value::Null));
        assert_eq!(direct["headers"]["proxy-authorization"], Value::Null);
    }
    let forwarded = seen("http://mcp.test/mcp", &variables);
    assert_eq!(forwarded["url"], "http://mcp.test/mcp");
    assert_eq!(forwarded["headers"]["proxy-authorization"], "Basic cGxhaW46cHc=");
    let tunnelled = seen("https://mcp.test/mcp", &variables);
    assert_eq!(tunnelled["lastTunnel"], json!({ "to": "mcp.test:443", "credentials": "Basic c2VjdXJlOnB3" }));
    assert_eq!(tunnelled["headers"]["proxy-authorization"], Value::Null);
}
