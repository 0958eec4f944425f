//! Resources, prompts and completion.

use crate::runner::{Calls, Runner, assert_has, each, modern};
use crate::support::session::Session;
use serde_json::{Value, json};

// Over HTTP a listener ends by hanging up, which tests/http covers.
everywhere!(listeners_hear_of_changes);
on_every_path!(
    resources_are_listed_and_read,
    resources_can_be_refused,
    chunks_arrive_in_order_up_to_the_limit,
    subscribers_hear_of_changes,
    prompts_are_rendered,
    arguments_are_completed,
);

#[track_caller]
fn read(server: &mut Session, uri: &str) -> Value {
    server.result("resources/read", json!({ "uri": uri }))["contents"].take()
}

#[track_caller]
fn assert_error(reply: Value, code: i64, part: &str) {
    assert_eq!(reply["error"]["code"], code, "{reply}");
    assert_has(reply["error"]["message"].as_str().unwrap(), part);
}

fn resources_are_listed_and_read(runner: Runner) {
    let mut server = runner.start();
    assert_eq!(
        each(&server.result("resources/list", json!({}))["resources"], "name"),
        ["rules", "pixel", "bytes", "broken"]
    );
    let templates = server.result("resources/templates/list", json!({}));
    assert_eq!(each(&templates["resourceTemplates"], "uriTemplate"), ["notes://{id}{?view}", "chunks://{count}"]);
    for (uri, mime_type, key, contents) in [
        ("notes://rules", "text/markdown", "text", "# Rules\n\nBe brief, café.\n"),
        ("notes://%72ules", "text/markdown", "text", "# Rules\n\nBe brief, café.\n"),
        ("data://pixel", "application/octet-stream", "blob", "AP97ew=="),
        ("data://bytes", "image/png", "blob", "AP8B"),
        ("notes://a%20b", "application/json", "text", r#"{"id":"a b"}"#),
        ("notes://7?other=1&view=full", "application/json", "text", r#"{"id":"7","view":"full"}"#),
    ] {
        assert_eq!(read(&mut server, uri), json!([{ "uri": uri, "mimeType": mime_type, key: contents }]));
    }
}

fn resources_can_be_refused(runner: Runner) {
    let mut server = runner.start();
    for (uri, code, part) in [
        ("notes://a/../b", -32002, "unknown resource"),
        ("data://hidden", -32002, "unknown resource"),
        ("chunks://0", -32002, "unknown resource"),
        ("data://private", -32602, "needs notes:read"),
        ("data://broken", -32603, "cannot save: disk full"),
    ] {
        assert_error(server.request("resources/read", json!({ "uri": uri })), code, part);
    }
    let emits_nothing = modern(json!({ "uri": "chunks://0" }), json!({}));
    assert_error(runner.start().request("resources/read", emits_nothing), -32602, "unknown resource");
    assert_error(server.request("resources/subscribe", json!({ "uri": "data://private" })), -32602, "permission");
    assert_has(each(&read(&mut runner.start_with(&["--grant", "notes:read"]), "data://private"), "text")[0], "Rules");
}

fn chunks_arrive_in_order_up_to_the_limit(runner: Runner) {
    let mut server = runner.start_with(&["--max-message-bytes", "1000000"]);
    let expected: Vec<_> = (0..10).map(|index| index.to_string().repeat(1 << 16)).collect();
    assert!(each(&read(&mut server, "chunks://10"), "text") == expected);
    assert_error(server.request("resources/read", json!({ "uri": "chunks://100" })), -32603, "over the limit");
    server.still_works();
}

fn subscribers_hear_of_changes(runner: Runner) {
    const UPDATED: &str = "notifications/resources/updated";
    let mut server = runner.start();
    server.initialize("2025-06-18", json!({}));
    for uri in ["notes://1", "notes://2"] {
        server.result("resources/subscribe", json!({ "uri": uri }));
    }
    server.text("touch", json!({ "now": "notes://1", "later": "notes://2" }));
    assert_eq!(server.notice(UPDATED)["params"]["uri"], "notes://1");
    assert_eq!(server.notice(UPDATED)["params"]["uri"], "notes://2");
    server.result("resources/unsubscribe", json!({ "uri": "notes://1" }));
    server.text("touch", json!({ "now": "notes://1", "later": "notes://2" }));
    assert_eq!(server.notice(UPDATED)["params"]["uri"], "notes://2");
    for uri in ["notes://%C3%A4", "notes://ö"] {
        server.result("resources/subscribe", json!({ "uri": uri }));
    }
    server.text("touch", json!({ "now": "notes://ä", "later": "notes://%c3%b6" }));
    assert_eq!(server.notice(UPDATED)["params"]["uri"], "notes://%C3%A4");
    assert_eq!(server.notice(UPDATED)["params"]["uri"], "notes://ö");
}

fn listeners_hear_of_changes(runner: Runner) {
    let mut server = runner.start();
    let wanted = json!({ "toolsListChanged": true, "resourceSubscriptions": ["notes://%32"] });
    let id = server.begin("subscriptions/listen", modern(json!({ "notifications": wanted }), json!({})));
    server.notice("notifications/subscriptions/acknowledged");
    for (name, arguments) in [
        ("toggle", json!({ "kind": "prompt", "name": "hidden", "enabled": true })),
        ("toggle", json!({ "kind": "tool", "name": "hidden", "enabled": true })),
        ("touch", json!({ "now": "notes://1", "later": "notes://2" })),
    ] {
        server.result("tools/call", modern(json!({ "name": name, "arguments": arguments }), json!({})));
    }
    let updated = server.notice("notifications/resources/updated")["params"].take();
    assert_eq!(
        (&updated["uri"], &updated["_meta"]["io.modelcontextprotocol/subscriptionId"]),
        (&json!("notes://%32"), &json!(id))
    );
    assert_eq!(each(&server.others.clone().into(), "method"), ["notifications/tools/list_changed"]);
    assert!(server.finish().success(), "an open listener does not keep it running");
}

fn prompts_are_rendered(runner: Runner) {
    let mut server = runner.start();
    let prompts = server.result("prompts/list", json!({}))["prompts"].take();
    assert_eq!(each(&prompts, "name"), ["review", "greet", "dialogue"]);
    assert_eq!(prompts[0]["arguments"][0], json!({ "name": "topic", "required": true }));
    for (name, arguments, text) in [
        ("review", json!({ "topic": "<a> & \"{{b}}\"" }), "Review <a> & \"{{b}}\""),
        ("review", json!({ "topic": 5, "tone": "kind" }), "Review 5, and be kind"),
        ("greet", json!({ "name": "Ada" }), "Greet Ada"),
    ] {
        let messages = server.result("prompts/get", json!({ "name": name, "arguments": arguments }))["messages"].take();
        assert_eq!(messages, json!([{ "role": "user", "content": { "type": "text", "text": text } }]));
    }
    assert_eq!(
        each(&server.result("prompts/get", json!({ "name": "dialogue" }))["messages"], "role"),
        ["user", "assistant"]
    );
    assert_error(server.request("prompts/get", json!({ "name": "review", "arguments": null })), -32602, "topic");
    assert_error(server.request("prompts/get", json!({ "name": "hidden" })), -32602, "unknown prompt");
}

fn arguments_are_completed(runner: Runner) {
    let mut server = runner.start();
    let mut complete = |reference: &Value, name: &str, value: &str| {
        let (argument, context) = (json!({ "name": name, "value": value }), json!({ "arguments": { "view": "full" } }));
        let params = json!({ "ref": reference, "argument": argument, "context": context });
        server.result("completion/complete", params)["completion"].take()
    };
    let prompt = |name: &str| json!({ "type": "ref/prompt", "name": name });
    let template = json!({ "type": "ref/resource", "uri": "notes://{id}{?view}" });
    assert_eq!(complete(&prompt("review"), "tone", "k")["values"], json!(["kind", "keen"]));
    assert_eq!(complete(&prompt("review"), "topic", "")["values"], json!([]));
    assert_eq!(complete(&template, "view", "F")["values"], json!(["full", "Folded"]));
    assert_eq!(complete(&template, "id", "n")["values"][0], "id n0 full");
    let many = complete(&prompt("greet"), "name", "A");
    assert_eq!(
        (many["values"].as_array().unwrap().len(), &many["total"], &many["hasMore"]),
        (100, &json!(150), &json!(true))
    );
}
