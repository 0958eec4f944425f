//! Values, errors, output schemas, and who may call what.

use crate::runner::{Calls, Runner, assert_has, each};
use serde_json::json;

on_every_path!(
    values_become_text,
    errors_keep_their_causes,
    non_finite_numbers_are_errors,
    results_are_checked_against_their_schema,
    content_is_declared_and_never_guessed,
    permissions_are_denied_unless_granted,
    a_glob_chooses_the_tools,
);

fn values_become_text(runner: Runner) {
    let mut server = runner.start();
    let block = |text: &str| json!([{ "type": "text", "text": text }]);
    for (value, text) in
        [(json!("a \"b\"\n"), "a \"b\"\n"), (json!(5), "5"), (json!(null), "null"), (json!(["a"]), "[\"a\"]")]
    {
        assert_eq!(server.call("echo", json!({ "value": value })), json!({ "content": block(text) }));
    }
    let object = json!({ "content": block(r#"{"z":1,"a":2}"#), "structuredContent": { "z": 1, "a": 2 } });
    assert_eq!(server.call("echo", json!({ "value": { "z": 1, "a": 2 } })), object);
}

fn errors_keep_their_causes(runner: Runner) {
    let mut server = runner.start();
    for tool in ["fail", "fail_boxed", "fail_wrapped"] {
        assert_eq!(server.error(tool, json!({})), "cannot save: disk full", "{tool}");
    }
    assert_eq!(server.error("fail_displayed", json!({})), "cannot save");
}

fn non_finite_numbers_are_errors(runner: Runner) {
    let mut server = runner.start();
    assert_eq!(server.value("divide", json!({ "a": 1, "b": 4 })), json!({ "quotient": 0.25 }));
    for a in [0, 1, -1] {
        assert_has(&server.error("divide", json!({ "a": a, "b": 0 })), "non-finite number");
    }
}

fn results_are_checked_against_their_schema(runner: Runner) {
    let mut server = runner.start();
    assert_eq!(server.call("checked", json!({ "value": { "count": 1 } }))["structuredContent"], json!({ "count": 1 }));
    let error = server.error("checked", json!({ "value": { "count": "1" } }));
    assert_has(&error, "does not match its outputSchema:\n- /count: ");
    assert_has(&server.error("listed", json!({ "value": [1] })), "- /0: ");
}

fn content_is_declared_and_never_guessed(runner: Runner) {
    let mut server = runner.start();
    let image = json!({ "type": "image", "data": "AAAA", "mimeType": "image/png" });
    let blocks = json!([image, { "type": "resource", "resource": { "uri": "a://b", "text": "c" } }]);
    assert_eq!(server.call("blocks", json!({ "value": blocks })), json!({ "content": blocks }));
    assert_eq!(server.call("blocks", json!({ "value": image })), json!({ "content": [image] }));
    assert_has(&server.error("blocks", json!({ "value": [{ "type": "image" }] })), "must be MCP content blocks");
    assert_eq!(server.value("echo", json!({ "value": { "content": blocks } })), json!({ "content": blocks }));
}

fn permissions_are_denied_unless_granted(runner: Runner) {
    let mut server = runner.start_with(&["--grant", "notes:read,notes"]);
    assert!(!each(&server.result("tools/list", json!({}))["tools"], "name").contains(&"guarded"));
    assert_has(&server.error("guarded", json!({ "unknown": 1 })), "permission denied: `guarded` needs notes:delete");
    assert_has(&server.error("relay", json!({ "name": "guarded" })), "permission denied");
    for grant in ["notes:delete", "notes:*"] {
        let mut server = runner.start_with(&["--grant", grant]);
        assert!(each(&server.result("tools/list", json!({}))["tools"], "name").contains(&"guarded"));
        assert_eq!(server.text("guarded", json!({ "value": "in" })), "in");
    }
}

fn a_glob_chooses_the_tools(runner: Runner) {
    let mut server = runner.start_with(&["--tools", "re[lp]*", "--tools", "echo"]);
    assert_eq!(each(&server.result("tools/list", json!({}))["tools"], "name"), ["echo", "repeat", "report", "relay"]);
    assert_eq!(server.request("tools/call", json!({ "name": "count" }))["error"]["code"], -32602);
    assert_has(&server.error("relay", json!({ "name": "count" })), "unknown tool `count`");
    server.still_works();
}

#[test]
fn emitted_bytes_arrive_as_base64_from_old_and_new_packages() {
    for runner in [Runner::Rust, Runner::InProcess] {
        let read = runner.start().result("resources/read", json!({ "uri": "chunks://bytes" }));
        assert_eq!(each(&read["contents"], "blob"), ["b2xkZXI=", "/w==", "+/A=", "Zm91cg=="]);
    }
}
