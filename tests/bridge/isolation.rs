//! What goes wrong in one call costs the others nothing.

use crate::javascript::{package, serve};
use crate::runner::{Calls, Runner, assert_has};
use crate::support::Scratch;
use crate::support::session::{SOON, Session, eventually, text};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

everywhere!(work_that_ends_just_after_its_limit_gives_its_result, what_is_over_the_size_limit_is_not_passed_on);
with_workers!(a_stuck_worker_is_retired_and_finishes_its_other_calls);

fn is_alive(process: &Value) -> bool {
    let mut probe = std::process::Command::new("sh");
    probe.args(["-c", &format!("kill -0 {process}")]).output().unwrap().status.success()
}

fn work_that_ends_just_after_its_limit_gives_its_result(runner: Runner) {
    let mut server = runner.start();
    server.still_works();
    let limit_and_grace = Duration::from_millis(500 + 250);
    eventually("the function ends within its grace period", SOON, || {
        let start = Instant::now();
        let result = server.call("block_briefly", json!({ "ms": 540 }));
        let has_finished = text(&result) == "finished";
        // A busy machine can hold the function up past that, which shows nothing either way.
        assert!(has_finished || start.elapsed() >= limit_and_grace, "{result}");
        has_finished
    });
}

fn what_is_over_the_size_limit_is_not_passed_on(runner: Runner) {
    let mut server = runner.start_with(&["--max-message-bytes", "10000"]);
    for bytes in [20_000, 300_000] {
        for how in ["error", "result", "chunk", "request"] {
            let error = server.error("oversize", json!({ "how": how, "bytes": bytes }));
            assert!(error.contains("over the limit of 10000 bytes") && error.len() < 300, "{how}: {error:.300}");
        }
        assert_eq!(server.text("oversize", json!({ "how": "log", "bytes": bytes })), "done");
        assert_has(server.notice("notifications/message")["params"]["data"].as_str().unwrap(), "was dropped");
    }
    server.still_works();
}

fn a_stuck_worker_is_retired_and_finishes_its_other_calls(runner: Runner) {
    let mut server = runner.start();
    let old = server.value("count", json!({}))["pid"].take();
    let other = server.begin_call("sleep", json!({ "ms": 3000 }));
    server.wait_for_log("sleeping");
    assert_has(&server.error("block_briefly", json!({ "ms": 2000 })), "timed out after 500ms and did not stop");
    assert_ne!(server.value("count", json!({}))["pid"], old);
    assert_eq!(text(&server.reply(other)["result"]), "slept");
    eventually("the old worker has ended", SOON, || !is_alive(&old));
}

#[test]
fn a_function_that_turns_slow_does_not_stall_the_reader() {
    for runner in [Runner::Rust, Runner::InProcess] {
        let mut server = runner.start();
        for _ in 0..20 {
            server.text("block", json!({ "ms": 0 }));
        }
        // If each held the reader until the watchdog's next tick, 10 ms, the first would end before the last began.
        for _ in 0..500 {
            server.begin_call("block", json!({ "ms": 4900 }));
        }
        server.still_works();
        assert!(server.others.is_empty(), "{runner:?}: {} calls ended first", server.others.len());
    }
}

#[test]
fn retired_workers_do_not_pile_up() {
    let mut server = Runner::Rust.start();
    let mut workers = std::collections::HashSet::new();
    for _ in 0..11 {
        workers.insert(server.value("count", json!({}))["pid"].take());
        server.begin_call("sleep", json!({ "ms": 50_000 }));
        assert_has(&server.error("block_briefly", json!({ "ms": 50_000 })), "timed out");
    }
    assert_eq!(workers.len(), 9, "eight retired ones, and one in service");
    server.still_works();
    assert!(server.others.iter().all(|message| message["id"].is_null()), "no sleeper has failed");
}

#[test]
fn a_cancelled_function_counts_as_running_until_it_ends() {
    for runner in [Runner::Rust, Runner::InProcess] {
        let mut server = runner.start_with(&["--max-calls", "1"]);
        server.still_works();
        let (start, blocking) = (Instant::now(), server.begin_call("block", json!({ "ms": 1500 })));
        server.wait_for_stderr("blocking");
        server.cancel(blocking);
        server.still_works();
        assert!(start.elapsed() >= Duration::from_millis(1500), "{runner:?}");
    }
}

const SOURCE: &str = r#"
const fs = require("node:fs");
const { setTimeout: delay } = require("node:timers/promises");
const hold = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const holdUntilReleased = () => { while (!fs.existsSync("released")) hold(5); };
while (fs.existsSync("loading")) hold(5);
const note = (text) => fs.appendFileSync("notes", text);
process.on("exit", () => fs.appendFileSync("exits", "."));
module.exports = {
  pid: () => process.pid,
  pay: () => (note("paid"), "paid"),
  short_pay: () => (note("paid"), "paid"),
  async wait(_, context) {
    context.log("info", "waiting");
    while (!fs.existsSync("released")) await delay(5);
    return "waited";
  },
  busy: (_, context) => (context.log("info", "busy"), holdUntilReleased(), "done"),
  short_busy: (_, context) => (context.log("info", "busy"), holdUntilReleased(), "done"),
  spin: (_, context) => (context.log("info", "busy"), hold(Infinity)),
  short_hang: () => new Promise(() => {}),
  reject: () => (Promise.reject(new Error("stray")), delay(20, "fine")),
  timer: () => new Promise(() => setTimeout(() => { throw new Error("from a timer"); })),
  listener(_, context) {
    context.signal.addEventListener("abort", () => { throw new Error("from a listener"); });
    context.log("info", "listening");
    return context.cancelled();
  },
};"#;

/// Those whose names start with `short_` have a limit of 500 ms.
fn troublemakers() -> Scratch {
    let names = "pid pay short_pay wait busy short_busy spin short_hang reject timer listener".split(' ');
    let package = package("{}", &names.map(|name| (name, "./tools.js", SOURCE)).collect::<Vec<_>>());
    let limited = r#""timeout": "500ms", "function": "short_"#;
    package.write("mcp-tools.yaml", package.read("mcp-tools.yaml").replace(r#""function": "short_"#, limited));
    package
}

fn begin(server: &mut Session, tool: &str, log: &str) -> u64 {
    let id = server.begin_call(tool, json!({}));
    server.wait_for_log(log);
    id
}

/// Waits until the server has acted on all that was sent before.
fn until_read(server: &mut Session) {
    server.result("ping", json!({}));
}

#[test]
#[ignore = "needs Node"]
fn a_call_behind_a_stuck_one_moves_and_runs_once() {
    let package = troublemakers();
    let mut server = serve(&package);
    let waiting = begin(&mut server, "wait", "waiting");
    let stuck = begin(&mut server, "short_busy", "busy");
    assert_eq!(server.text("pay", json!({})), "paid");
    assert_has(text(&server.reply(stuck)["result"]), "timed out");
    package.write("released", "");
    assert_eq!(text(&server.reply(waiting)["result"]), "waited");
    assert_eq!(package.read("notes"), "paid", "the old worker woke up, and left it alone");

    let spinning = begin(&mut server, "spin", "busy");
    server.cancel(spinning);
    assert_eq!(server.text("pay", json!({})), "paid");
    assert_eq!(package.read("notes"), "paidpaid");
}

#[test]
#[ignore = "needs Node"]
fn a_call_that_ends_in_the_queue_never_begins_and_ends_nothing() {
    let package = troublemakers();
    package.write("loading", "");
    let mut server = serve(&package);
    let during_loading = server.begin_call("pay", json!({}));
    until_read(&mut server);
    server.cancel(during_loading);
    until_read(&mut server);
    std::fs::remove_file(package.join("loading")).unwrap();
    let worker = server.value("pid", json!({}));
    let busy = begin(&mut server, "busy", "busy");
    let cancelled = server.begin_call("pay", json!({}));
    assert_has(&server.error("short_pay", json!({})), "before it could begin");
    server.cancel(cancelled);
    until_read(&mut server);
    package.write("released", "");
    assert_eq!(text(&server.reply(busy)["result"]), "done");
    assert_eq!(server.value("pid", json!({})), worker);
    assert!(!package.join("notes").exists());
}

#[test]
#[ignore = "needs Node"]
fn stray_errors_fail_no_other_call() {
    let package = troublemakers();
    let mut server = serve(&package);
    let worker = server.value("pid", json!({}));
    let waiting = begin(&mut server, "wait", "waiting");
    assert_eq!(server.text("reject", json!({})), "fine");
    let listening = begin(&mut server, "listener", "listening");
    server.cancel(listening);
    server.wait_for_stderr("from a listener");
    assert_eq!(server.value("pid", json!({})), worker);
    assert_has(&server.error("timer", json!({})), "from a timer");
    package.write("released", "");
    assert_eq!(text(&server.reply(waiting)["result"]), "waited");
    eventually("the worker that threw has ended", SOON, || !is_alive(&worker));
}

#[test]
#[ignore = "needs Node"]
fn a_promise_that_never_settles_is_cleared_away_in_the_end() {
    let package = troublemakers();
    let mut server = serve(&package);
    let worker = server.value("pid", json!({}));
    assert_has(&server.error("short_hang", json!({})), "timed out");
    assert_eq!(server.value("pid", json!({})), worker, "it holds up nobody");
    eventually("it has ended", SOON, || !is_alive(&worker));
    assert_eq!(package.read("exits"), ".");
}

#[test]
#[ignore = "needs Node"]
fn exit_handlers_run_at_an_orderly_end() {
    let package = troublemakers();
    package.mcp("", &["call", "pid"]).exits(0);
    assert_eq!(package.read("exits"), ".");

    let flushing = "process.on('SIGTERM', () => setTimeout(() => fs.appendFileSync('exits', 'flushed'), 50));";
    package.write("tools.js", format!("{SOURCE}{flushing} setInterval(() => {{}}, 1000);"));
    let mut server = serve(&package);
    server.value("pid", json!({}));
    assert!(server.finish().success());
    assert_eq!(package.read("exits"), ".flushed.");
}
