//! Many calls at once, and clients that read slowly.

use crate::runner::{Calls, Runner, call_message};
use crate::support::session::text;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::time::Duration;

everywhere!(pipelined_calls_are_each_answered_once, calls_run_side_by_side, every_byte_reaches_a_slow_reader);

fn pipelined_calls_are_each_answered_once(runner: Runner) {
    let mut server = runner.start();
    let mut expected = BTreeMap::new();
    for index in 0..2000 {
        expected.insert(server.begin_call("echo", json!({ "value": index })), index.to_string());
    }
    for index in 0..200 {
        expected.insert(server.begin_call("repeat", json!({ "bytes": 65536 + index })), "x".repeat(65536 + index));
    }
    assert!(server.finish().success());
    for reply in &server.others {
        let id = reply["id"].as_u64().unwrap();
        assert!(expected.remove(&id).is_some_and(|expected| expected == text(&reply["result"])), "reply {id}");
    }
    assert!(expected.is_empty(), "unanswered: {:?}", expected.keys());
}

fn calls_run_side_by_side(runner: Runner) {
    let mut server = runner.start();
    let watching: Vec<_> = (0..20).map(|_| server.begin_call("watch", json!({}))).collect();
    watching.iter().for_each(|_| server.wait_for_log("watching"));
    server.still_works();
    watching.into_iter().for_each(|id| server.cancel(id));
    assert!(server.finish().success());
}

fn every_byte_reaches_a_slow_reader(runner: Runner) {
    let mut server = runner.spawn(&[]);
    writeln!(server.0.stdin.take().unwrap(), "{}", call_message(1, "repeat", json!({ "bytes": 1 << 20 }))).unwrap();
    let (mut output, mut received) = (server.0.stdout.take().unwrap(), Vec::new());
    while (&mut output).take(1 << 14).read_to_end(&mut received).unwrap() > 0 {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(received.last(), Some(&b'\n'));
    assert_eq!(text(&serde_json::from_slice::<Value>(&received).unwrap()["result"]).len(), 1 << 20);
}

#[cfg(target_os = "linux")]
mod memory {
    use super::*;
    use std::io::{BufRead, BufReader};

    everywhere!(a_slow_reader_slows_the_server);

    /// Asks for 260 MB of replies, and reads none until the server has stopped taking requests.
    fn a_slow_reader_slows_the_server(runner: Runner) {
        const CALLS: usize = 4000;
        let mut server = runner.spawn(&[]);
        let (mut input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
        let (sent, progress) = std::sync::mpsc::channel();
        let writer = std::thread::spawn(move || {
            for id in 0..CALLS {
                let line = format!("{}\n", call_message(id, "repeat", json!({ "bytes": 65536 })));
                input.write_all(line.as_bytes()).unwrap();
                sent.send(()).unwrap();
            }
            input
        });
        let mut output = BufReader::with_capacity(1 << 16, output);
        output.fill_buf().unwrap();
        while progress.recv_timeout(Duration::from_secs(1)).is_ok() {}
        assert!(!writer.is_finished(), "it took every request");
        let peak = crate::runner::peak_megabytes(&server.0);
        assert!(peak < 200, "{peak} MB");
        for _ in 0..CALLS {
            assert!(output.skip_until(b'\n').unwrap() > 65536);
        }
        drop(writer.join().unwrap());
        assert_eq!(output.skip_until(b'\n').unwrap(), 0);
    }
}
