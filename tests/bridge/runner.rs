//! The four ways to run the behaviour fixtures, the paths to them, and the macros that make a test for each.

use crate::http_path;
use crate::support::session::{SOON, Session, eventually, modern_meta, text};
use crate::support::{self, cargo_mcp, fixture};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Runner {
    Rust,
    JavaScript,
    Isolated,
    InProcess,
}

/// Runs each function against the three runners that have a worker to kill.
macro_rules! with_workers {
    ($($test:ident),* $(,)?) => { $(mod $test { with_workers!(@cases $test); })* };
    (@cases $test:ident) => {
        use crate::runner::Runner;

        #[test]
        fn rust() {
            super::$test(Runner::Rust);
        }

        #[test]
        #[ignore = "needs Node"]
        fn javascript() {
            super::$test(Runner::JavaScript);
        }

        #[test]
        fn isolated() {
            super::$test(Runner::Isolated);
        }
    };
}

/// Runs each function against all four runners.
macro_rules! everywhere {
    ($($test:ident),* $(,)?) => { $(mod $test { everywhere!(@cases $test); })* };
    (@cases $test:ident) => {
        with_workers!(@cases $test);

        #[test]
        fn in_process() {
            super::$test(Runner::InProcess);
        }
    };
}

/// Runs each function against all four runners on stdio, and in both languages over HTTP.
macro_rules! on_every_path {
    ($($test:ident),* $(,)?) => {
        $(mod $test {
            use crate::http_path::{ACCEPT, JSON_OR_EVENTS, ONLY_EVENTS};

            everywhere!(@cases $test);

            #[test]
            fn over_http() {
                ACCEPT.set(Some(JSON_OR_EVENTS));
                super::$test(Runner::InProcess);
            }

            #[test]
            #[ignore = "needs Node"]
            fn javascript_over_event_streams() {
                ACCEPT.set(Some(ONLY_EVENTS));
                super::$test(Runner::JavaScript);
            }
        })*
    };
}

/// Built before anything else uses the fixture, because the first build writes its `src/mcp.rs`.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    support::run(&mut cargo_mcp(&fixture("behaviour-rust"), &["list"])).exits(0);
    support::run(&mut cargo_mcp(&fixture("behaviour-rust"), &["build"])).exits(0).stdout.trim().into()
});

impl Runner {
    pub fn command(self, flags: &[&str]) -> Command {
        let mut command = match self {
            Self::JavaScript => cargo_mcp(&fixture("behaviour-js"), &["run"]),
            Self::Rust => {
                LazyLock::force(&EXECUTABLE);
                cargo_mcp(&fixture("behaviour-rust"), &["run"])
            }
            Self::Isolated | Self::InProcess => support::command(&*EXECUTABLE, "/".as_ref()),
        };
        command.args((self == Self::Isolated).then_some("--isolate")).args(flags);
        command
    }

    /// A server that has been sent nothing.
    pub fn start(self) -> Session {
        self.start_with(&[])
    }

    pub fn start_with(self, flags: &[&str]) -> Session {
        match http_path::ACCEPT.get() {
            Some(accept) => http_path::start(&mut self.command(flags), accept),
            None => Session::start(&mut self.command(flags)),
        }
    }

    /// A server whose three streams are pipes that nothing reads yet.
    pub fn spawn(self, flags: &[&str]) -> Owned {
        Owned(self.command(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }
}

/// Ends the process when a test fails.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn call_message(id: impl Into<Value>, name: &str, arguments: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": "tools/call", "params": { "name": name, "arguments": arguments } })
}

/// `params` as a 2026-07-28 client sends them.
pub fn modern(mut params: Value, capabilities: Value) -> Value {
    params["_meta"] = modern_meta(capabilities);
    params
}

/// The `key` of each item of a list.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is no list"))
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

#[track_caller]
pub fn assert_has(whole: &str, part: &str) {
    assert!(whole.contains(part), "`{part}` is not in: {whole:.3000}");
}

pub trait Calls {
    /// The text of a call that must succeed.
    fn text(&mut self, name: &str, arguments: Value) -> String;
    /// The JSON in the text of a call that must succeed.
    fn value(&mut self, name: &str, arguments: Value) -> Value;
    /// The text of a call that must give an `isError` result.
    fn error(&mut self, name: &str, arguments: Value) -> String;
    /// The result of a request that must have one.
    fn result(&mut self, method: &str, params: Value) -> Value;
    fn begin_call(&mut self, name: &str, arguments: Value) -> u64;
    fn cancel(&mut self, id: u64);
    fn notice(&mut self, method: &str) -> Value;
    /// Takes the parameters of the notifications of one kind that have arrived so far.
    fn notices(&mut self, method: &str) -> Vec<Value>;
    fn wait_for_log(&mut self, data: &str);
    fn wait_for_stderr(&self, text: &str);
    fn still_works(&mut self);
}

impl Calls for Session {
    #[track_caller]
    fn text(&mut self, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments);
        assert_ne!(result["isError"], true, "{result}");
        text(&result).into()
    }

    #[track_caller]
    fn value(&mut self, name: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(name, arguments)).unwrap()
    }

    #[track_caller]
    fn error(&mut self, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments);
        assert!(result["isError"] == true && result.get("structuredContent").is_none(), "{result}");
        text(&result).into()
    }

    #[track_caller]
    fn result(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    fn begin_call(&mut self, name: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({ "name": name, "arguments": arguments }))
    }

    fn cancel(&mut self, id: u64) {
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    }

    #[track_caller]
    fn notice(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)
    }

    fn notices(&mut self, method: &str) -> Vec<Value> {
        self.others.extract_if(.., |message| message["method"] == method).map(|mut it| it["params"].take()).collect()
    }

    #[track_caller]
    fn wait_for_log(&mut self, data: &str) {
        self.wait_for(|message| message["params"]["data"] == data);
    }

    #[track_caller]
    fn wait_for_stderr(&self, text: &str) {
        eventually(&format!("stderr has `{text}`"), SOON, || self.stderr().contains(text));
    }

    #[track_caller]
    fn still_works(&mut self) {
        assert_eq!(self.text("echo", json!({ "value": "alive" })), "alive");
    }
}

/// The most memory that a process has held, in MB.
#[cfg(target_os = "linux")]
pub fn peak_megabytes(process: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024 / 1_000_000
}
