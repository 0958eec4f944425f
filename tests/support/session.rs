//! A bare stdio client, for tests that care about what is on the wire.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Only for a wait that may include a build, behind other tests' builds.
pub const PATIENCE: Duration = Duration::from_secs(600);
/// For what a running server does at once, even on a busy machine.
pub const SOON: Duration = Duration::from_secs(60);

pub struct Session {
    pub child: Child,
    input: Option<Box<dyn Write + Send>>,
    lines: Receiver<String>,
    stderr: Arc<Mutex<String>>,
    last_id: u64,
    /// How long the next message may take: [`PATIENCE`] until the first awaited one has come, then [`SOON`].
    limit: Duration,
    /// Messages that arrived while a reply was awaited.
    pub others: Vec<Value>,
}

/// The `_meta` of a 2026-07-28 request.
pub fn modern_meta(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}

/// The first text block of a call's result.
#[track_caller]
pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

/// Polls until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, limit: Duration, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < limit, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Session {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let stderr = Arc::new(Mutex::new(String::new()));
        let (log, errors) = (stderr.clone(), BufReader::new(child.stderr.take().unwrap()));
        std::thread::spawn(move || {
            errors.lines().map_while(Result::ok).for_each(|line| *log.lock().unwrap() += &(line + "\n"))
        });
        let input = child.stdin.take().map(|input| Box::new(input) as _);
        Self { input, child, lines, stderr, last_id: 0, limit: PATIENCE, others: Vec::new() }
    }

    /// From now on, what is sent goes to `input`, and the server's messages are taken from `lines`.
    pub fn reroute(&mut self, input: impl Write + Send + 'static, lines: Receiver<String>) {
        self.input = Some(Box::new(input));
        self.lines = lines;
    }

    /// Lets the next awaited message take as long as a build, as a call does while `dev` rebuilds.
    pub fn expect_build(&mut self) {
        self.limit = PATIENCE;
    }

    pub fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let client = json!({ "name": "test", "version": "0" });
        let reply = self.request(
            "initialize",
            json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client }),
        );
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        reply["result"].clone()
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n").as_bytes());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// `None` once the server has closed its output.
    #[track_caller]
    fn next_line(&self) -> Option<String> {
        match self.lines.recv_timeout(self.limit) {
            Ok(line) => Some(line),
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("no message in {:?}; stderr:\n{}", self.limit, self.stderr()),
        }
    }

    /// The earliest message, seen before or new, that `wanted` accepts.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(place) = self.others.iter().position(&wanted) {
            return self.others.remove(place);
        }
        loop {
            let Some(line) = self.next_line() else { panic!("the server closed stdout; stderr:\n{}", self.stderr()) };
            let message = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON on stdout: {line:.300}"));
            if wanted(&message) {
                self.limit = SOON;
                return message;
            }
            self.others.push(message);
        }
    }

    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    /// The whole reply, with its `result` or `error`.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply(id)
    }

    /// The result of calling a tool.
    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let mut reply = self.request("tools/call", json!({ "name": name, "arguments": arguments }));
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Ends the server's input, and waits for it to exit. What it still sent goes to `others`.
    pub fn finish(&mut self) -> ExitStatus {
        self.input = None;
        while let Some(line) = self.next_line() {
            self.others.push(serde_json::from_str(&line).unwrap());
        }
        self.child.wait().unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
