//! The log line and the metrics.

use crate::client::{call, request};
use crate::server::{ADMIN, GUEST, Server};
use serde_json::{Value, json};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

#[test]
fn each_call_gets_one_json_line_without_its_arguments() {
    let server = Server::guarded(&["--log", "json"]);
    let guest = server.caller(GUEST).with("traceparent", &format!("00-{TRACE}-00f067aa0ba902b7-01"));
    guest.call("echo", json!({ "text": "private words" })).answers("private words");
    guest.session("2025-11-25").post(&request("tools/call", call("erase", json!({})))).fails("denied");
    guest.call("echo", json!({ "private words": 1 })).fails("invalid arguments");
    server.caller(ADMIN).modern("resources/read", json!({ "uri": "team://secret" })).result();
    server.line_with(r#""resource":"secret""#);

    let log = server.stderr();
    let lines: Vec<Value> = log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let seen =
        lines.iter().map(|line| json!([line["caller"], line["tool"], line["outcome"], line["trace_id"] == TRACE]));
    let expected = json!([
        ["guest", "echo", "ok", true],
        ["guest", "erase", "denied", true],
        ["guest", "echo", "refused", true],
        ["admin", null, "ok", false],
    ]);
    assert_eq!(seen.collect::<Value>(), expected);
    assert!(lines.iter().all(|line| line["ms"].is_number() && line["timestamp"].is_string()));
    assert!(!log.contains("private words") && !log.contains(GUEST), "{log}");
}

#[test]
fn the_line_is_text_by_default() {
    let server = Server::run("team");
    server.client().whoami().answers("anonymous");
    let line = server.line_with(r#"call caller="anonymous" tool="whoami" ms="#);
    assert!(line.contains(r#" outcome="ok" trace_id=""#) && !line.contains('\x1b'), "{line}");
}

#[test]
fn debugging_shows_messages_with_tokens_masked() {
    let server = Server::guarded(&["--debug", "--log", "off"]);
    server.caller(GUEST).call("echo", json!({ "text": ADMIN })).answers(ADMIN);
    assert!(server.line_with("<- ").contains("[secret]") && server.line_with("-> ").contains("[secret]"));
    assert!(!server.stderr().contains(ADMIN) && !server.stderr().contains("caller="));
}

#[test]
fn metrics_count_calls_and_refusals() {
    let server = Server::guarded(&[]);
    let guest = server.caller(GUEST);
    for tool in ["whoami", "whoami", "erase", "absent"] {
        guest.call(tool, json!({})).message();
    }
    server.client().whoami().is(401);
    server.measures(r#"mcp_calls_total{kind="tool",name="whoami",outcome="ok"} 2"#);
    server.measures(r#"mcp_calls_total{kind="tool",name="erase",outcome="denied"} 1"#);
    server.measures(r#"mcp_call_duration_seconds_count{kind="tool",name="whoami"} 2"#);
    server.measures(r#"mcp_http_refusals_total{status="401"} 1"#);
    let mut metrics = guest.get("/metrics").is(200);
    assert!(metrics.header("content-type").starts_with("application/openmetrics-text"));
    let text = metrics.text();
    assert!(text.ends_with("# EOF\n") && !text.contains("absent"), "{text}");
}
