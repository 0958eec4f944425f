//! Functions that print, crash or never return.

use crate::runner::{Calls, Runner, assert_has};
use crate::support::Scratch;
use crate::support::session::{SOON, Session, eventually, text};
use serde_json::json;
use std::time::{Duration, Instant};

everywhere!(printing_and_reading_disturb_nothing, a_panic_is_an_error, a_waiting_function_is_stopped_at_its_limit);
with_workers!(a_dead_worker_is_replaced, other_calls_of_a_dead_worker_fail, restarts_back_off, endless_loops_are_ended);

fn printing_and_reading_disturb_nothing(runner: Runner) {
    let mut server = runner.start();
    let noisy = server.begin_call("noisy", json!({ "bytes": 1 << 20 }));
    assert_eq!(server.result("ping", json!({})), json!({}));
    assert_eq!(text(&server.reply(noisy)["result"]), "read 0 bytes");
    let whole_line = format!("function on stdout{}\n", ".".repeat(1 << 20));
    for printed in ["function on stderr", "child on stdout", &whole_line] {
        server.wait_for_stderr(printed);
    }
    server.still_works();
    assert!(server.finish().success());
    server.wait_for_stderr("no line end");
    assert!(server.others.is_empty(), "{:?}", server.others);
}

fn a_panic_is_an_error(runner: Runner) {
    let frame = if runner == Runner::JavaScript { "faults.js:" } else { "faults.rs:" };
    let mut server = runner.start();
    server.value("count", json!({}));
    let error = server.error("crash", json!({ "how": "panic" }));
    assert!(error.contains("out of cheese") && !error.contains(frame), "{error}");
    server.wait_for_stderr(frame);
    assert_eq!(server.value("count", json!({}))["calls"], 2, "the module's state is kept");
    assert_has(&server.error("crash", json!({ "how": "timer" })), "out of cheese");
    server.still_works();

    assert_has(&runner.start_with(&["--debug"]).error("crash", json!({ "how": "panic" })), frame);
}

fn a_dead_worker_is_replaced(runner: Runner) {
    let overflow = if runner == Runner::JavaScript { "call stack" } else { "abort" };
    let mut server = runner.start();
    for (how, cause) in [("exit", "status 3"), ("abort", "SIGABRT"), ("kill", "SIGKILL"), ("overflow", overflow)] {
        assert_has(&server.error("crash", json!({ "how": how })), cause);
        server.still_works();
    }
    assert!(server.finish().success());
}

fn other_calls_of_a_dead_worker_fail(runner: Runner) {
    let mut server = runner.start();
    let sleeping = server.begin_call("sleep", json!({ "ms": 50_000 }));
    server.wait_for_log("sleeping");
    server.error("crash", json!({ "how": "exit" }));
    assert_has(text(&server.reply(sleeping)["result"]), "the worker exited with status 3");
    server.still_works();
    assert!(server.others.is_empty(), "the call was not retried: {:?}", server.others);
}

fn restarts_back_off(runner: Runner) {
    let scratch = Scratch::new();
    let mut server = Session::start(runner.command(&[]).env("BEHAVIOUR_STARTS", scratch.join("starts")));
    server.still_works();
    scratch.write("starts", "");
    server.error("crash", json!({ "how": "exit" }));

    let start = Instant::now();
    eventually("it has been started four times", SOON, || {
        let error = server.error("echo", json!({}));
        assert_has(&error, "exited with status 7 while starting");
        assert_has(&error, "no database");
        scratch.read("starts").len() == 4
    });
    assert!(start.elapsed() >= Duration::from_millis(250 + 500 + 1000));
    std::fs::remove_file(scratch.join("starts")).unwrap();
    eventually("it works again", SOON, || server.call("echo", json!({}))["isError"] != true);
}

fn endless_loops_are_ended(runner: Runner) {
    let mut server = runner.start();
    for tool in ["spin", "spin_async"] {
        let before = server.value("count", json!({}))["pid"].take();
        let spinning = server.begin_call(tool, json!({}));
        server.wait_for_log("spinning");
        server.result("ping", json!({}));
        if runner != Runner::JavaScript {
            server.still_works();
        }
        let result = server.reply(spinning)["result"].take();
        assert_eq!(result["isError"], true);
        assert_eq!(text(&result), format!("`{tool}` timed out after 2s and its worker was replaced"));
        assert_ne!(server.value("count", json!({}))["pid"], before);
    }
}

#[test]
fn a_loop_in_process_is_said_to_go_on() {
    let mut server = Runner::InProcess.start();
    let loops = ["spin", "spin_async"].map(|tool| server.begin_call(tool, json!({})));
    server.wait_for_log("spinning");
    server.still_works();
    for id in loops {
        assert_has(text(&server.reply(id)["result"]), "its work may go on");
    }
    server.still_works();
    assert!(server.finish().success());
}

fn a_waiting_function_is_stopped_at_its_limit(runner: Runner) {
    let mut server = runner.start();
    server.still_works();
    assert_has(&server.error("nap", json!({ "ms": 600_000 })), "`nap` timed out after 500ms");
    server.wait_for_stderr("sleep is over");
    server.still_works();
}
