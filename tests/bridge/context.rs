//! Progress, logs, the caller, calling other tools, switches and tasks.

use crate::runner::{Calls, Runner, assert_has, each, modern};
use crate::support::session::{SOON, Session, eventually, text};
use serde_json::{Value, json};

everywhere!(the_caller_is_described);
on_every_path!(
    progress_and_logs_come_before_the_result,
    modern_clients_get_logs_only_on_request,
    tools_call_tools_with_the_same_checks,
    switches_change_the_lists,
    tasks_are_polled_or_waited_for,
);

const PROGRESS: &str = "notifications/progress";
const LOG: &str = "notifications/message";

fn logged(server: &mut Session) -> Vec<Value> {
    server.notices(LOG).iter().map(|log| log["data"].clone()).collect()
}

fn progress_and_logs_come_before_the_result(runner: Runner) {
    let mut server = runner.start();
    server.initialize("2025-11-25", json!({}));
    let result = server.result("tools/call", json!({ "name": "report", "_meta": { "progressToken": "p" } }));
    assert_eq!(text(&result), "reported");
    let reports = server.notices(PROGRESS);
    assert_eq!(reports.iter().map(|report| report["progress"].as_f64().unwrap()).collect::<Vec<_>>(), [1.0, 2.0, 3.0]);
    assert!(reports.iter().all(|report| report["progressToken"] == "p" && report["total"] == 3.0));
    assert_eq!(logged(&mut server), ["at info", "at error"]);

    server.result("logging/setLevel", json!({ "level": "error" }));
    server.text("report", json!({}));
    assert_eq!(logged(&mut server), ["at error"]);
    assert!(server.others.is_empty(), "no progress without a token: {:?}", server.others);
}

fn modern_clients_get_logs_only_on_request(runner: Runner) {
    let mut server = runner.start();
    let mut params = modern(json!({ "name": "report" }), json!({}));
    server.result("tools/call", params.clone());
    assert!(server.others.is_empty(), "{:?}", server.others);
    server.wait_for_stderr("error: at error");
    params["_meta"]["io.modelcontextprotocol/logLevel"] = "debug".into();
    params["_meta"]["progressToken"] = 5.into();
    server.result("tools/call", params);
    assert_eq!(logged(&mut server), ["at debug", "at info", "at error"]);
    assert_eq!(server.notices(PROGRESS).len(), 3);
}

fn the_caller_is_described(runner: Runner) {
    let mut server = runner.start_with(&["--grant", "a:b"]);
    let caller = |capabilities| json!({ "name": "local", "permissions": ["a:b"], "capabilities": capabilities });
    server.initialize("2025-11-25", json!({ "sampling": {} }));
    assert_eq!(server.value("whoami", json!({})), caller(json!({ "sampling": {} })));
    let result = server.result("tools/call", modern(json!({ "name": "whoami" }), json!({ "roots": {} })));
    assert_eq!(result["structuredContent"], caller(json!({ "roots": {} })));
}

fn tools_call_tools_with_the_same_checks(runner: Runner) {
    let mut server = runner.start_with(&["--max-calls", "1"]);
    let relayed = |name: &str, arguments: Value| json!({ "name": name, "arguments": arguments });
    assert_eq!(
        server.value("relay", relayed("typed", json!({ "integer": "5" }))),
        json!({ "integer": 5, "precision": 2 })
    );
    assert_has(&server.error("relay", relayed("typed", json!({ "integer": "five" }))), "/integer: ");
    assert_eq!(server.error("relay", json!({ "name": "fail" })), "cannot save: disk full");
    assert_has(&server.error("relay", json!({ "name": "hidden" })), "unknown tool");
    assert_has(&server.error("recurse", json!({})), "depth limit of 8");

    let id = server.begin_call("relay", json!({ "name": "watch" }));
    server.wait_for_log("watching");
    server.cancel(id);
    server.wait_for_stderr("watch is over");
}

fn switches_change_the_lists(runner: Runner) {
    let mut server = runner.start();
    server.initialize("2025-11-25", json!({}));
    for (kind, list) in [("tool", "tools"), ("resource", "resources"), ("prompt", "prompts")] {
        for enabled in [true, false] {
            server.text("toggle", json!({ "kind": kind, "name": "hidden", "enabled": enabled }));
            server.notice(&format!("notifications/{list}/list_changed"));
            let listed = server.result(&format!("{list}/list"), json!({}));
            assert_eq!(each(&listed[list], "name").contains(&"hidden"), enabled);
            let called = server.request("tools/call", json!({ "name": "hidden" }));
            assert_eq!(called["result"].is_object(), enabled && kind == "tool");
        }
    }
    assert_has(&server.error("toggle", json!({ "kind": "tool", "name": "nothing", "enabled": true })), "`nothing`");
}

fn tasks_are_polled_or_waited_for(runner: Runner) {
    let polling = |params| modern(params, json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    let job = |ms: Value| json!({ "name": "job", "arguments": { "ms": ms } });
    let settled = |server: &mut Session, task: &Value| {
        let mut state = Value::Null;
        eventually("the task settles", SOON, || {
            state = server.result("tasks/get", polling(json!({ "taskId": task["taskId"] })));
            state["status"] != "working"
        });
        state
    };
    let mut server = runner.start();
    let long = server.result("tools/call", polling(job(json!(600_000))));
    assert_eq!((&long["resultType"], &long["status"]), (&json!("task"), &json!("working")));
    server.wait_for_stderr("info: sleeping");
    server.result("tasks/cancel", polling(json!({ "taskId": long["taskId"] })));
    assert_eq!(settled(&mut server, &long)["status"], "cancelled");
    server.wait_for_stderr("sleep is over");

    let short = server.result("tools/call", polling(job(json!(50))));
    assert_eq!(text(&settled(&mut server, &short)["result"]), "slept");
    assert_eq!(server.result("tools/call", polling(job(json!("soon"))))["isError"], true);
    assert_eq!(text(&server.result("tools/call", modern(job(json!(50)), json!({})))), "slept");
    assert_eq!(text(&server.result("tools/call", job(json!(50)))), "slept");
}
