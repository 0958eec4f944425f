//! `--search` and `--read-only`: a call through a caller is the same as a direct one.

use crate::runner::{Calls, Runner, assert_has, each, modern};
use crate::support::session::{SOON, Session, eventually, text};
use serde_json::{Value, json};

on_every_path!(every_check_holds_behind_the_callers, progress_questions_and_tasks_pass_through);
everywhere!(read_only_leaves_out_what_writes);

const READ: &str = "call_read_tool";
const WRITE: &str = "call_write_tool";

fn of(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

fn finds(server: &mut Session, name: &str) -> bool {
    each(&server.value("search_tools", json!({ "query": name }))["tools"], "name").contains(&name)
}

fn every_check_holds_behind_the_callers(runner: Runner) {
    let mut server = runner.start_with(&["--search"]);
    server.initialize("2025-11-25", json!({}));
    let tools = server.result("tools/list", json!({}))["tools"].take();
    assert_eq!(each(&tools, "name"), ["search_tools", "describe_tool", READ, WRITE]);
    let hints = tools.as_array().unwrap().iter().map(|tool| tool["annotations"]["readOnlyHint"].clone());
    assert_eq!(hints.collect::<Value>(), json!([true, true, true, false]));

    let described = server.value("describe_tool", json!({ "name": "checked" }));
    assert_eq!((&described["callWith"], &described["outputSchema"]["required"]), (&json!(READ), &json!(["count"])));
    let counted = server.call(READ, of("checked", json!({ "value": { "count": 2 } })));
    assert_eq!(counted["structuredContent"], json!({ "count": 2 }));
    assert_has(&server.error(READ, of("checked", json!({ "value": {} }))), "does not match its outputSchema");
    assert_has(&server.error(READ, of("count", json!({}))), "`count` is not read-only; call it with `call_write_tool`");
    assert_has(&server.error(WRITE, of("divide", json!({ "a": 1 }))), "invalid arguments for `divide`");
    assert_has(&server.error(WRITE, json!({ "value": 1 })), "invalid arguments for `call_write_tool`");
    assert_has(&server.error(WRITE, of("ecko", json!({}))), "did you mean `echo`?");
    assert_has(&server.error(READ, of(WRITE, of("count", json!({})))), "unknown tool `call_write_tool`");
    // Some clients send an object without `properties` as JSON text.
    assert_eq!(server.text(WRITE, of("echo", json!(r#"{"value":"hi"}"#))), "hi");

    assert_has(&server.error(WRITE, of("guarded", json!({}))), "permission denied");
    assert_has(&server.error(WRITE, of("hidden", json!({}))), "unknown tool");
    for name in ["guarded", "hidden"] {
        assert!(!finds(&mut server, name));
        assert_has(&server.error("describe_tool", json!({ "name": name })), "unknown tool");
    }
    server.text(WRITE, of("toggle", json!({ "kind": "tool", "name": "hidden", "enabled": true })));
    assert!(finds(&mut server, "hidden"));
    assert!(finds(&mut runner.start_with(&["--search", "--grant", "notes:*"]), "guarded"));
}

fn progress_questions_and_tasks_pass_through(runner: Runner) {
    let mut server = runner.start_with(&["--search"]);
    let asking = json!({ "elicitation": {}, "sampling": {} });
    server.initialize("2025-06-18", asking.clone());
    let mut report = of(WRITE, json!({ "name": "report" }));
    report["_meta"] = json!({ "progressToken": "p" });
    assert_eq!(text(&server.result("tools/call", report)), "reported");
    assert_eq!(server.notices("notifications/progress").len(), 3);

    let id = server.begin_call(WRITE, json!({ "name": "ask" }));
    let question = server.notice("elicitation/create");
    server.send(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": "decline" } }));
    assert_has(text(&server.reply(id)["result"]), "decline");

    let mut params = modern(of(WRITE, json!({ "name": "ask" })), asking);
    let asked = server.result("tools/call", params.clone());
    params["inputResponses"] = json!({ "user": { "action": "accept", "content": { "age": 36 } } });
    params["requestState"] = asked["requestState"].clone();
    let next = server.result("tools/call", params.clone());
    assert_eq!(next["inputRequests"]["model"]["method"], "sampling/createMessage", "{next}");
    params["arguments"]["name"] = "count".into();
    assert_eq!(server.request("tools/call", params)["error"]["code"], -32602);

    let polling = |params| modern(params, json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    let task = server.result("tools/call", polling(of(WRITE, of("job", json!({ "ms": 50 })))));
    assert_eq!(task["resultType"], "task");
    eventually("the task has its result", SOON, || {
        let state = server.result("tasks/get", polling(json!({ "taskId": task["taskId"] })));
        state["result"]["content"][0]["text"] == "slept"
    });
}

fn read_only_leaves_out_what_writes(runner: Runner) {
    let mut server = runner.start_with(&["--read-only"]);
    assert_eq!(each(&server.result("tools/list", json!({}))["tools"], "name"), ["checked"]);
    let refusal = server.request("tools/call", json!({ "name": "count" }))["error"].take();
    assert_has(refusal["message"].as_str().unwrap(), "started with `--read-only`");

    let mut server = Session::start(runner.command(&[]).envs([("MCP_READ_ONLY", "1"), ("MCP_SEARCH", "true")]));
    assert_eq!(each(&server.result("tools/list", json!({}))["tools"], "name"), ["search_tools", "describe_tool", READ]);
    assert_eq!(each(&server.value("search_tools", json!({}))["tools"], "name"), ["checked"]);
    assert_has(&server.error(READ, json!({ "name": "count" })), "unknown tool `count`");
    assert_eq!(server.request("tools/call", of(WRITE, json!({ "name": "count" })))["error"]["code"], -32602);
}
