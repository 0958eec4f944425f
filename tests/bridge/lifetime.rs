//! Cancellation, the end of input, and clients that go away.

use crate::runner::{Calls, Owned, Runner, call_message};
use crate::support::Scratch;
use crate::support::session::{PATIENCE, SOON, eventually, text};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

everywhere!(
    a_cancelled_call_stops_and_gets_no_reply,
    running_calls_are_answered_at_the_end_of_input,
    unread_stderr_freezes_nothing,
    a_client_that_stops_reading_ends_the_server,
    no_call_is_waited_for_once_the_client_has_gone,
    a_socket_serves_as_both_streams,
    files_serve_as_streams,
);

fn a_cancelled_call_stops_and_gets_no_reply(runner: Runner) {
    let mut server = runner.start();
    server.value("count", json!({}));
    server.cancel(999);
    for (tool, arguments, log) in [("sleep", json!({ "ms": 600_000 }), "sleeping"), ("watch", json!({}), "watching")] {
        let id = server.begin_call(tool, arguments);
        server.wait_for_log(log);
        server.cancel(id);
        server.wait_for_stderr(&format!("{tool} is over"));
    }
    assert_eq!(server.value("count", json!({}))["calls"], 2, "the worker is kept");
    assert!(server.finish().success());
    assert!(server.others.is_empty(), "{:?}", server.others);
}

fn running_calls_are_answered_at_the_end_of_input(runner: Runner) {
    let mut server = runner.start();
    server.begin_call("linger", json!({}));
    let id = server.begin_call("sleep", json!({ "ms": 500 }));
    assert!(server.finish().success(), "work left in the background does not keep it running");
    assert_eq!(text(&server.reply(id)["result"]), "slept");
}

fn unread_stderr_freezes_nothing(runner: Runner) {
    let mut server = runner.spawn(&["--debug"]);
    let (mut input, mut output) = (server.0.stdin.take().unwrap(), BufReader::new(server.0.stdout.take().unwrap()));
    for id in 0..6 {
        for (tool, arguments) in
            [("noisy", json!({ "bytes": 1 << 20 })), ("echo", json!({ "value": "x".repeat(1 << 18) }))]
        {
            writeln!(input, "{}", call_message(id, tool, arguments)).unwrap();
            let reply: Value = serde_json::from_str(&output.by_ref().lines().next().unwrap().unwrap()).unwrap();
            assert!(reply["id"] == id && reply["result"]["isError"] != true, "{reply}");
        }
    }
    drop(input);
    assert!(server.0.wait().unwrap().success());
}

fn a_client_that_stops_reading_ends_the_server(runner: Runner) {
    let mut server = runner.spawn(&[]);
    server.0.stdout = None;
    // It keeps asking, because a child that another test is starting can hold the pipe open for a moment.
    let mut id = 0;
    eventually("it exits", PATIENCE, || {
        id += 1;
        let _ = writeln!(server.0.stdin.as_mut().unwrap(), "{}", call_message(id, "echo", json!({})));
        server.0.try_wait().unwrap().is_some()
    });
    assert!(server.0.wait().unwrap().success());
}

fn no_call_is_waited_for_once_the_client_has_gone(runner: Runner) {
    let mut server = runner.spawn(&[]);
    writeln!(server.0.stdin.take().unwrap(), "{}", call_message(1, "job", json!({ "ms": 6_000_000 }))).unwrap();
    let log = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(log.contains("sleeping"), "{log}");
    eventually("it exits", SOON, || server.0.try_wait().unwrap().is_some());
    assert!(server.0.wait().unwrap().success());
}

/// Node gives its children sockets, not pipes.
fn a_socket_serves_as_both_streams(runner: Runner) {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let (input, output) = (OwnedFd::from(theirs.try_clone().unwrap()), OwnedFd::from(theirs));
    let mut server = Owned(runner.command(&[]).stdin(input).stdout(output).stderr(Stdio::null()).spawn().unwrap());
    ours.write_all(format!("{}\n", call_message(1, "repeat", json!({ "bytes": 1 << 20 }))).as_bytes()).unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    let reply: Value = serde_json::from_reader(BufReader::new(ours)).unwrap();
    assert_eq!(text(&reply["result"]).len(), 1 << 20);
    assert!(server.0.wait().unwrap().success());
}

fn files_serve_as_streams(runner: Runner) {
    let scratch = Scratch::with(&[("in", &call_message(1, "echo", json!({ "value": "no line end" })).to_string())]);
    let (input, output) = (std::fs::File::open(scratch.join("in")), std::fs::File::create(scratch.join("out")));
    crate::support::run(runner.command(&[]).stdin(input.unwrap()).stdout(output.unwrap())).exits(0);
    assert_eq!(text(&serde_json::from_str::<Value>(&scratch.read("out")).unwrap()["result"]), "no line end");
}

#[cfg(target_os = "linux")]
mod killed {
    use super::*;

    with_workers!(nothing_outlives_the_bridge);

    /// The parent of a process that is still running.
    fn parent(process: u32) -> Option<u32> {
        let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z").and(fields.next()?.parse().ok())
    }

    fn descendants(root: u32) -> Vec<u32> {
        let all =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        all.filter(|&process| std::iter::successors(parent(process), |&it| parent(it)).any(|it| it == root)).collect()
    }

    fn nothing_outlives_the_bridge(runner: Runner) {
        let mut server = runner.start();
        server.begin_call("spin_unlimited", json!({}));
        server.wait_for_log("spinning");
        let started = descendants(server.child.id());
        assert!(started.len() >= 2, "the worker and the function's child: {started:?}");
        server.child.kill().unwrap();
        // Well before the child would end by itself.
        eventually("all have ended", SOON / 2, || started.iter().all(|&it| parent(it).is_none()));
    }
}
