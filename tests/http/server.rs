//! Servers on free loopback ports, and the programs that are run against them.

use crate::client::Client;
use crate::support::session::{PATIENCE, eventually};
use crate::support::{self, Scratch, cargo_mcp, fixture, run};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

pub use crate::support::session::SOON;

pub const ON_A_FREE_PORT: [&str; 4] = ["--transport", "http", "--port", "0"];
pub const ADMIN: &str = "token-of-the-admin";
pub const GUEST: &str = "token-of-the-guest";

/// The `team` fixture as a built executable.
pub fn executable() -> Command {
    static PATH: LazyLock<PathBuf> =
        LazyLock::new(|| run(&mut cargo_mcp(&fixture("team"), &["build"])).exits(0).stdout.trim().into());
    support::command(&*PATH, &fixture("team"))
}

/// Node 22, to be run in the folder of the test tools.
pub fn node() -> Command {
    let tools = support::repository().join("tests/tools");
    assert!(tools.join("node_modules").exists(), "run `npm ci` in tests/tools");
    let own = tools.join("node_modules/.bin/node");
    support::command(if own.exists() { own } else { "node".into() }, &tools)
}

pub struct Server {
    pub child: Child,
    pub address: String,
    /// Holds the file that ends `wait_for_file`.
    scratch: Scratch,
    stderr: Arc<Mutex<String>>,
}

impl Server {
    /// The `team` executable, with no authentication unless `flags` ask for it.
    pub fn team(flags: &[&str]) -> Self {
        Self::start(executable().args(ON_A_FREE_PORT).args(flags))
    }

    /// The `team` executable with two callers: `admin` has `notes:*`, and `guest` has no permission.
    pub fn guarded(flags: &[&str]) -> Self {
        Self::start_guarded(executable().args(flags))
    }

    /// `command` on a free port, with those two callers.
    pub fn start_guarded(command: &mut Command) -> Self {
        let admin = json!({ "name": "admin", "token": ADMIN, "permissions": ["notes:*"] });
        let tokens = json!({ "tokens": [admin, { "name": "guest", "token": GUEST }] });
        let scratch = Scratch::with(&[("tokens.json", &tokens.to_string())]);
        Self::start(command.args(ON_A_FREE_PORT).arg("--tokens-file").arg(scratch.join("tokens.json")))
    }

    /// `cargo mcp run` on a fixture.
    pub fn run(package: &str) -> Self {
        Self::start(cargo_mcp(&fixture(package), &["run"]).args(ON_A_FREE_PORT))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, lines) = (Arc::<Mutex<String>>::default(), BufReader::new(child.stderr.take().unwrap()).lines());
        let log = stderr.clone();
        let reader = std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *log.lock().unwrap() += &(line + "\n"))
        });
        let mut server = Self { child, address: String::new(), scratch: Scratch::new(), stderr };
        let address = |log: &str| Some(log.split_once("Listening on http://")?.1.split_once("/mcp")?.0.to_owned());
        eventually("the server listens", PATIENCE, || reader.is_finished() || address(&server.stderr()).is_some());
        server.address = address(&server.stderr()).unwrap_or_else(|| panic!("no server:\n{}", server.stderr()));
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn client(&self) -> Client {
        Client::new(&self.address)
    }

    pub fn caller(&self, token: &str) -> Client {
        self.client().with("authorization", &format!("Bearer {token}"))
    }

    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Waits for a line of stderr that holds `text`.
    #[track_caller]
    pub fn line_with(&self, text: &str) -> String {
        let find = || self.stderr().lines().find(|line| line.contains(text)).map(str::to_owned);
        eventually(&format!("the server says `{text}`"), SOON, || find().is_some());
        find().unwrap()
    }

    /// Waits until `/metrics` has `line`.
    #[track_caller]
    pub fn measures(&self, line: &str) {
        let client = self.caller(ADMIN);
        eventually(line, SOON, || client.get("/metrics").text().lines().any(|found| found == line));
    }

    /// Arguments with which `wait_for_file` runs until [`Server::release`].
    pub fn until_released(&self) -> serde_json::Value {
        json!({ "path": self.scratch.join("released") })
    }

    pub fn release(&self) {
        self.scratch.write("released", "");
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        terminate(&self.child);
    }

    #[track_caller]
    #[cfg(unix)]
    pub fn exits(&mut self, code: i32) {
        eventually("the server exits", SOON, || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.stderr());
    }
}

#[cfg(unix)]
pub fn terminate(child: &Child) {
    // SAFETY: it only sends a signal, to a child that has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGTERM) }, 0);
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the server's stderr:\n{:.20000}", self.stderr());
        }
    }
}
