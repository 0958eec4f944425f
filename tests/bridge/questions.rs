//! Elicitation, sampling and roots, in both eras.

use crate::runner::{Calls, Runner, assert_has, modern};
use crate::support::session::{Session, text};
use serde_json::{Value, json};
use std::time::Duration;

everywhere!(refusals_reach_the_function, answers_are_read_behind_more_requests_than_the_server_takes);
on_every_path!(
    older_clients_are_asked_while_the_function_waits,
    modern_clients_call_again_with_answers,
    a_missing_capability_is_named
);

const METHODS: [&str; 3] = ["elicitation/create", "sampling/createMessage", "roots/list"];

fn capabilities() -> Value {
    json!({ "elicitation": {}, "sampling": {}, "roots": {} })
}

fn answer_to(method: &str) -> Value {
    match method {
        "elicitation/create" => json!({ "action": "accept", "content": { "age": "36" } }),
        "roots/list" => json!({ "roots": [{ "uri": "file:///project" }] }),
        _ => json!({ "role": "assistant", "model": "m", "content": { "type": "text", "text": "Hi" } }),
    }
}

fn answered(runs: u64) -> Value {
    json!({ "age": 36, "model": "Hi", "root": "file:///project", "runs": runs })
}

fn answer(server: &mut Session, question: &Value, result: Value) {
    server.send(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": result }));
}

fn older_clients_are_asked_while_the_function_waits(runner: Runner) {
    let mut server = runner.start();
    server.initialize("2025-06-18", capabilities());
    let id = server.begin_call("ask", json!({}));
    for method in METHODS {
        let question = server.notice(method);
        if method == METHODS[0] {
            assert_eq!(question["params"]["message"], "How old?");
            // Longer than the tool's time limit, against which a person's time does not count.
            std::thread::sleep(Duration::from_millis(2300));
        }
        answer(&mut server, &question, answer_to(method));
    }
    assert_eq!(server.reply(id)["result"]["structuredContent"], answered(1));
}

fn modern_clients_call_again_with_answers(runner: Runner) {
    let mut server = runner.start();
    for (call, runs) in [(json!({ "name": "ask" }), 4), (json!({ "name": "relay", "arguments": { "name": "ask" } }), 8)]
    {
        let mut params = modern(call, capabilities());
        for method in METHODS {
            let result = server.result("tools/call", params.clone());
            let questions = result["inputRequests"].as_object().unwrap_or_else(|| panic!("{result}"));
            let (key, question) = questions.iter().next().unwrap();
            assert_eq!((&result["resultType"], &question["method"]), (&json!("input_required"), &json!(method)));
            params["inputResponses"] = json!({ key: answer_to(method) });
            params["requestState"] = result["requestState"].clone();
        }
        assert_eq!(server.result("tools/call", params.clone())["structuredContent"], answered(runs));
        params["requestState"] = "altered".into();
        assert_eq!(server.request("tools/call", params)["error"]["code"], -32602);
    }
    assert!(server.others.is_empty(), "{:?}", server.others);
}

fn refusals_reach_the_function(runner: Runner) {
    let mut server = runner.start();
    server.initialize("2025-11-25", capabilities());
    for (action, expected) in [("decline", "decline"), ("cancel", "cancel"), ("accept", "/age: is required")] {
        let id = server.begin_call("ask", json!({}));
        let question = server.notice(METHODS[0]);
        answer(&mut server, &question, json!({ "action": action }));
        assert_has(text(&server.reply(id)["result"]), expected);
    }
    let unanswered = server.begin_call("ask", json!({}));
    server.notice(METHODS[0]);
    assert!(server.finish().success());
    assert_has(text(&server.reply(unanswered)["result"]), "its input has ended");
}

fn a_missing_capability_is_named(runner: Runner) {
    let mut server = runner.start();
    assert_has(&server.error("ask", json!({})), "does not support elicitation");
    let error = server.request("tools/call", modern(json!({ "name": "ask" }), json!({})))["error"].take();
    assert_eq!(
        (&error["code"], &error["data"]["requiredCapabilities"]),
        (&json!(-32021), &json!({ "elicitation": {} }))
    );
}

fn answers_are_read_behind_more_requests_than_the_server_takes(runner: Runner) {
    let mut server = runner.start_with(&["--max-message-bytes", "1000"]);
    server.initialize("2025-11-25", capabilities());
    let params = json!({ "name": "ask", "_meta": { "padding": "x".repeat(800) } });
    let ids = [(); 8].map(|()| server.begin("tools/call", params.clone()));
    for _ in 0..5 {
        let question = server.notice(METHODS[0]);
        answer(&mut server, &question, json!({ "action": "decline" }));
    }
    ids[..5].iter().for_each(|&id| assert_has(text(&server.reply(id)["result"]), "decline"));
    assert!(server.finish().success());
    assert_eq!(server.others.iter().filter(|message| message.get("method").is_none()).count(), 3);
}
