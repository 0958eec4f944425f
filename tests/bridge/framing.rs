//! What may arrive on standard input.

use crate::runner::{Calls, Runner, assert_has, call_message};
use crate::support::session::{Session, text};
use serde_json::{Value, json};
use std::io::Write;

everywhere!(
    lines_are_read_leniently,
    frames_are_answered_in_kind,
    unreadable_messages_get_errors,
    deep_nesting_is_refused,
    large_messages_work_up_to_the_limit,
    limits_can_be_lowered,
    batches_get_one_reply,
);

/// Sends `line`, and returns the error reply that follows.
#[track_caller]
fn refusal(server: &mut Session, line: &[u8]) -> Value {
    server.write(&[line, b"\n"].concat());
    let reply = server.wait_for(|_| true);
    server.still_works();
    reply
}

fn lines_are_read_leniently(runner: Runner) {
    let mut server = runner.start();
    let call = |id: u64| call_message(id, "echo", json!({ "value": "é\u{2028}" }));
    let input = format!("\u{feff}{}\r\n\r\n\n  \t\n {} \n", call(101), call(102));
    input.as_bytes().chunks(1).for_each(|byte| server.write(byte));
    server.send(&json!({ "jsonrpc": "2.0", "method": "neatcontext/connection", "params": {} }));
    server.send(&json!({ "jsonrpc": "2.0", "id": 77, "result": {} }));
    for id in [101, 102] {
        assert_eq!(text(&server.reply(id)["result"]), "é\u{2028}");
    }
    assert!(server.finish().success());
    assert!(server.others.is_empty(), "{:?}", server.others);
}

fn frames_are_answered_in_kind(runner: Runner) {
    let mut server = runner.spawn(&[]);
    let mut input = server.0.stdin.take().unwrap();
    let pretty = |id: u64| format!("{:#}", call_message(id, "echo", json!({ "value": "é" })));
    let ping = r#"{"jsonrpc":"2.0","id":3,"method":"ping"}"#;
    write!(input, "Content-Length: {}\r\n\r\n{}", pretty(1).len(), pretty(1)).unwrap();
    write!(input, "Content-Type: application/json\ncontent-length:{}\nX-Other: 1\n\n{}", pretty(2).len(), pretty(2))
        .unwrap();
    write!(input, "Content-Length: {}\r\n\r\n{ping}", ping.len()).unwrap();
    writeln!(input, "{}", call_message(4, "echo", json!({}))).unwrap();
    drop(input);

    let output = std::io::read_to_string(server.0.stdout.take().unwrap()).unwrap();
    let (mut rest, mut replies) = (output.as_str(), Vec::new());
    while !rest.is_empty() {
        let frame = rest.strip_prefix("Content-Length: ").and_then(|rest| rest.split_once("\r\n\r\n"));
        let (body, after) = match frame {
            Some((length, rest)) => rest.split_at(length.parse().unwrap()),
            None => rest.split_once('\n').unwrap(),
        };
        let reply: Value = serde_json::from_str(body).unwrap();
        assert!(reply["result"].is_object(), "{reply}");
        replies.push((reply["id"].as_u64().unwrap(), frame.is_some()));
        rest = after;
    }
    replies.sort();
    assert_eq!(replies, [(1, true), (2, true), (3, true), (4, false)]);
}

fn unreadable_messages_get_errors(runner: Runner) {
    let mut server = runner.start();
    let cases: [(&[u8], i64, Value); 14] = [
        (b"not json", -32700, json!(null)),
        (br#"{"jsonrpc":"2.0","id":"a","method":"#, -32700, json!(null)),
        (b"{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"method\":\"\xff\"}", -32700, json!(null)),
        (br#"{"jsonrpc":"2.0","id":"a","method":"ping","params":{"half":"\ud83d"}}"#, -32700, json!("a")),
        (b"5", -32600, json!(null)),
        (b"[]", -32600, json!(null)),
        (br#"{"id":"a","method":"ping"}"#, -32600, json!("a")),
        (br#"{"jsonrpc":"2.0","id":"a"}"#, -32600, json!("a")),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, json!(null)),
        (br#"{"jsonrpc":"2.0","id":"a","method":"nothing"}"#, -32601, json!("a")),
        (br#"{"jsonrpc":"2.0","id":"a","method":"tools/call"}"#, -32602, json!("a")),
        (br#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":5}}"#, -32602, json!("a")),
        (
            br#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo","arguments":[]}}"#,
            -32602,
            json!("a"),
        ),
        (br#"{"jsonrpc":"2.0","id":"a","method":"tools/list","params":{"cursor":"x"}}"#, -32602, json!("a")),
    ];
    for (line, code, id) in cases {
        let reply = refusal(&mut server, line);
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&code.into(), &id), "{}: {reply}", line.escape_ascii());
    }
    let unknown = server.request("tools/call", json!({ "name": "ecko" }));
    assert_eq!(unknown["error"]["code"], -32602);
    assert_has(&unknown.to_string(), "did you mean `echo`?");
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

fn echo_line(value: &str) -> String {
    call_message("a", "echo", json!({ "value": 0 })).to_string().replace(":0", &format!(":{value}"))
}

fn deep_nesting_is_refused(runner: Runner) {
    let mut server = runner.start();
    // The message, its `params` and its `arguments` are three more levels.
    for levels in [100_000, 125] {
        let reply = refusal(&mut server, echo_line(&nested(levels)).as_bytes());
        assert_eq!(reply["id"], "a");
        assert_has(&reply["error"].to_string(), "--max-depth");
    }
    let deepest: Value = serde_json::from_str(&nested(124)).unwrap();
    assert_eq!(server.value("echo", json!({ "value": deepest })), deepest);
    assert_eq!(server.text("echo", json!({ "value": nested(1000) })), nested(1000), "brackets in text do not count");
}

fn large_messages_work_up_to_the_limit(runner: Runner) {
    let mut server = runner.start();
    server
        .write(br#"{"jsonrpc":"2.0","id":"huge","method":"tools/call","params":{"name":"echo","arguments":{"value":""#);
    let megabyte = vec![b'x'; 1_000_000];
    (0..20).for_each(|_| server.write(&megabyte));
    let reply = server.wait_for(|_| true);
    assert_eq!(reply["id"], "huge", "it is refused before its line ends");
    assert_has(&reply["error"].to_string(), "--max-message-bytes");
    (20..200).for_each(|_| server.write(&megabyte));
    server.write(b"\"}}}\n");
    server.still_works();
    #[cfg(target_os = "linux")]
    assert!(crate::runner::peak_megabytes(&server.child) < 100);

    let large = "x".repeat(5_000_000);
    assert!(server.text("echo", json!({ "value": large })) == large);
    assert_has(&server.error("repeat", json!({ "bytes": 17 << 20 })), "over the limit of 16777216 bytes");
    server.still_works();
    assert!(server.others.is_empty());
}

fn limits_can_be_lowered(runner: Runner) {
    let mut server = runner.start_with(&["--max-message-bytes", "1000", "--max-depth", "10", "--max-calls", "1"]);
    for value in [format!("\"{}\"", "x".repeat(1000)), nested(7)] {
        assert_eq!(refusal(&mut server, echo_line(&value).as_bytes())["error"]["code"], -32600);
    }
    let first = server.begin_call("sleep", json!({ "ms": 200 }));
    server.still_works();
    assert!(server.others.iter().any(|message| message["id"] == first), "the second call waited for the first");
}

fn batches_get_one_reply(runner: Runner) {
    let mut server = runner.start();
    server.initialize("2025-03-26", json!({}));
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/unknown" });
    server.send(&json!([notification]));
    let ping = json!({ "jsonrpc": "2.0", "id": "b", "method": "ping" });
    server.send(&json!([call_message("a", "echo", json!({ "value": 0.1 })), notification, ping, 7]));
    let replies = server.wait_for(|_| true);
    let reply = |id: Value| replies.as_array().unwrap().iter().find(|reply| reply["id"] == id).unwrap();
    assert_eq!(replies.as_array().unwrap().len(), 3, "{replies}");
    assert_eq!(text(&reply(json!("a"))["result"]), "0.1");
    assert_eq!(reply(json!("b"))["result"], json!({}));
    assert_eq!(reply(json!(null))["error"]["code"], -32600);
    server.send(&json!(vec![1; 1001]));
    assert_eq!(server.wait_for(|_| true)["error"]["message"], "a batch may have at most 1000 messages");
}
