//! Results arrive whole on every path, and side effects happen once.

use crate::client::{Client, call, polling, request};
use crate::server::GUEST;
use crate::shop::{Shop, poll};
use crate::support::session::text;
use crate::support::{Scratch, cargo_mcp, run};
use serde_json::{Value, json};

const WIDE: &str = r#""structuredContent":{"id":1180591620717411303425}"#;

#[test]
#[ignore = "needs Node"]
fn wide_and_deep_results_arrive_whole() {
    let shop = Shop::new();
    let server = shop.serve(&["run"]);
    let client = server.caller(GUEST);
    let (streaming, session) = (client.with("accept", "text/event-stream"), client.session("2025-11-25"));
    let deep = format!(r#""structuredContent":{}1{}"#, r#"{"inner":"#.repeat(200), "}".repeat(200));
    for (name, expected) in [("wide", WIDE), ("deep", &deep)] {
        let in_session = request("tools/call", call(name, json!({})));
        let (mut sse, path) = client.sse();
        client.send("POST", &path, &in_session.to_string()).is(202);
        let replies = [client.call(name, json!({})), streaming.call(name, json!({})), session.post(&in_session)];
        for reply in replies.map(|mut reply| reply.text()).into_iter().chain(sse.event()) {
            assert!(reply.contains(expected), "{reply}");
        }
    }
    let task = client.modern("tools/call", polling(call("wide_task", json!({})))).result();
    assert!(poll(&client, &task).contains(WIDE));
}

#[test]
#[ignore = "needs Node"]
fn an_integer_past_64_bits_is_refused_and_a_large_float_is_not() {
    let shop = Shop::new();
    let server = shop.serve(&["run"]);
    let session = server.caller(GUEST).session("2025-11-25");
    let echo = |value: &str| {
        let message = request("tools/call", call("echo", json!({ "value": "@" }))).to_string();
        session.send("POST", "/mcp", &message.replace(r#""@""#, value))
    };
    echo(r#"{"a":[1e30,18446744073709551617]}"#).fails("18446744073709551617 is too large");
    echo("-9223372036854775809").fails("-9223372036854775809 is too large");
    echo(r#"[100000000000000000000,"\" 18446744073709551617"]"#)
        .answers(r#"[100000000000000000000,"\" 18446744073709551617"]"#);
}

#[test]
#[ignore = "needs Node"]
fn the_call_command_rounds_no_integer() {
    let (shop, scratch) = (Shop::new(), Scratch::new());
    let server = shop.serve(&["run"]);
    let call = |arguments: &[&str]| {
        let mut command = cargo_mcp(scratch.path(), &["call", "--server", &server.url("/mcp")]);
        run(command.args(arguments).env("MCP_TOKEN", GUEST))
    };
    let printed = call(&["wide", "--format", "json"]).exits(0).stdout;
    assert!(printed.replace(' ', "").contains(WIDE), "{printed}");
    call(&["echo", "--json", r#"{"value":[18446744073709551617]}"#]).exits(2).says("18446744073709551617 is too large");
}

/// Calls a tool as a modern client does, accepting each question.
pub fn call_answering(client: &Client, name: &str, arguments: Value) -> Value {
    let mut params = call(name, arguments);
    for _ in 0..5 {
        let result = client.modern("tools/call", params.clone()).result();
        let Some(questions) = result["inputRequests"].as_object() else { return result };
        params["inputResponses"] = questions.keys().map(|key| (key.clone(), json!({ "action": "accept" }))).collect();
        params["requestState"] = result["requestState"].clone();
    }
    panic!("`{name}` keeps asking");
}

#[test]
#[ignore = "needs Node"]
fn nested_calls_do_not_run_again_after_a_question() {
    let shop = Shop::new();
    let server = shop.serve(&["run"]);
    let result = call_answering(&server.caller(GUEST), "checkout", json!({ "id": "a" }));
    assert_eq!(text(&result), "paid a, declined, paid a-slow, accept");
    assert_eq!(shop.ledger(), ["a", "a-declined", "a-slow"]);
    server.measures(r#"mcp_calls_total{kind="tool",name="pay",outcome="ok"} 2"#);
}

#[test]
#[ignore = "needs Node"]
fn a_nested_call_whose_arguments_changed_fails_and_does_not_run_again() {
    let shop = Shop::new();
    let server = shop.serve(&["run"]);
    let result = call_answering(&server.caller(GUEST), "checkout_at_random", json!({}));
    assert!(text(&result).contains("`pay` has already run with other arguments"), "{result}");
    assert_eq!(shop.ledger().len(), 1);
}
