//! Carries a stdio test's messages over HTTP, so that the same test shows the same behaviour there.

use crate::support::session::{PATIENCE, Session, eventually};
use mcp_tools_runtime::headers;
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Write};
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use ureq::http::Response;

pub const JSON_OR_EVENTS: &str = "application/json, text/event-stream";
pub const ONLY_EVENTS: &str = "text/event-stream";

thread_local! {
    /// The `Accept` header with which this test's servers are reached over HTTP, or `None` for stdio.
    pub static ACCEPT: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Modern requests go without a session, and all others in one.
struct Tunnel {
    agent: ureq::Agent,
    url: String,
    accept: &'static str,
    session_id: Option<String>,
    unsent: Vec<u8>,
    replies: Sender<String>,
}

pub fn start(command: &mut Command, accept: &'static str) -> Session {
    let mut session = Session::start(command.args(["--transport", "http", "--port", "0", "--log", "off"]));
    let url = |session: &Session| Some(session.stderr().split_once("Listening on ")?.1.lines().next()?.to_owned());
    eventually("the server listens", PATIENCE, || url(&session).is_some());
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let (replies, lines) = mpsc::channel();
    let tunnel = Tunnel { agent, url: url(&session).unwrap(), accept, session_id: None, unsent: Vec::new(), replies };
    session.reroute(tunnel, lines);
    session
}

impl Tunnel {
    fn request(&self, message: &Value) -> ureq::RequestBuilder<ureq::typestate::WithBody> {
        let request = self.agent.post(&self.url).content_type("application/json").header("accept", self.accept);
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        match params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() {
            Some(version) => {
                let name = headers::name_key(method).and_then(|key| params[key].as_str()).unwrap_or_default();
                request
                    .header("mcp-protocol-version", version)
                    .header("mcp-method", method)
                    .header("mcp-name", &*headers::encode(name))
            }
            None => request.header("mcp-session-id", self.session_id.as_deref().unwrap_or_default()),
        }
    }

    fn open_session(&mut self, handshake: &Value) -> Response<ureq::Body> {
        let response = self.request(handshake).send(handshake.to_string()).unwrap();
        let id = response.headers()["mcp-session-id"].to_str().unwrap();
        self.session_id = Some(id.into());
        response
    }

    fn send(&mut self, line: Vec<u8>) {
        let message: Value = serde_json::from_slice(&line).unwrap();
        if message["method"] == "initialize" {
            pass_on(self.open_session(&message), &self.replies);
            let notices = self.agent.get(&self.url).header("mcp-session-id", self.session_id.as_ref().unwrap());
            let (notices, replies) = (notices.call().unwrap(), self.replies.clone());
            std::thread::spawn(move || pass_on(notices, &replies));
            return;
        }
        if self.session_id.is_none() {
            let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {} });
            self.open_session(&json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params }));
        }
        let (request, replies) = (self.request(&message), self.replies.clone());
        std::thread::spawn(move || request.send(&line).map(|response| pass_on(response, &replies)));
    }
}

fn pass_on(response: Response<ureq::Body>, replies: &Sender<String>) {
    let prefix = if response.body().mime_type() == Some(ONLY_EVENTS) { "data: " } else { "" };
    for line in BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok) {
        if let Some(message) = line.strip_prefix(prefix).filter(|message| !message.is_empty()) {
            let _ = replies.send(message.into());
        }
    }
}

impl Write for Tunnel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unsent.extend(bytes);
        if self.unsent.ends_with(b"\n") {
            let line = std::mem::take(&mut self.unsent);
            self.send(line);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
