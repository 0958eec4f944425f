//! Each revision of the protocol gets only what it knows.

use crate::runner::{Calls, Runner, each, modern};
use serde_json::{Value, json};

everywhere!(
    older_clients_get_what_they_know,
    modern_clients_need_no_handshake,
    requests_before_the_handshake_are_served
);

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}

fn older_clients_get_what_they_know(runner: Runner) {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut server = runner.start();
        let hello = server.initialize(version, json!({}));
        assert_eq!(hello["protocolVersion"], version);
        assert_eq!(
            (&hello["serverInfo"]["version"], &hello["instructions"]),
            (&json!("1.2.3"), &json!("Only for tests."))
        );
        let since = |first: &str, object: &Value, key: &str| {
            assert_eq!(object.get(key).is_some(), version >= first, "`{key}` under {version}: {object}");
        };

        let tools = server.result("tools/list", json!({}));
        for (first, key) in [
            ("2025-03-26", "annotations"),
            ("2025-06-18", "title"),
            ("2025-06-18", "outputSchema"),
            ("2025-06-18", "_meta"),
            ("2025-11-25", "icons"),
        ] {
            since(first, named(&tools["tools"], "checked"), key);
        }
        since("2026-07-28", named(&tools["tools"], "listed"), "outputSchema");
        since("2025-06-18", &server.result("resources/list", json!({}))["resources"][0], "title");
        since("2025-06-18", &server.result("prompts/list", json!({}))["prompts"][0], "title");

        let checked = server.call("checked", json!({ "value": { "count": 1 } }));
        since("2025-06-18", &checked, "structuredContent");
        since("2026-07-28", &server.call("listed", json!({ "value": ["a"] })), "structuredContent");
        let read = server.result("resources/read", json!({ "uri": "notes://rules" }));
        for result in [&tools, &checked, &read] {
            ["resultType", "ttlMs", "cacheScope"].into_iter().for_each(|key| since("2026-07-28", result, key));
        }

        let audio = json!({ "type": "audio", "data": "AAAA", "mimeType": "audio/wav" });
        let blocks = server
            .call("blocks", json!({ "value": [audio, { "type": "resource_link", "uri": "a://b", "name": "b" }] }));
        let kind = |first, kind| if version >= first { kind } else { "text" };
        assert_eq!(
            each(&blocks["content"], "type"),
            [kind("2025-03-26", "audio"), kind("2025-06-18", "resource_link")]
        );
        let dialogue = server.result("prompts/get", json!({ "name": "dialogue" }));
        assert_eq!(dialogue["messages"][0]["content"]["type"], kind("2025-03-26", "audio"));

        server.result("tools/call", json!({ "name": "report", "_meta": { "progressToken": 1 } }));
        since("2025-03-26", &server.notices("notifications/progress")[0], "message");
        assert_eq!(server.request("resources/read", json!({ "uri": "no://such" }))["error"]["code"], -32002);
    }
}

fn modern_clients_need_no_handshake(runner: Runner) {
    let mut server = runner.start();
    let mut request = |method: &str, params: Value| server.request(method, modern(params, json!({})));
    let discovered = request("server/discover", json!({}));
    assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    let tools = request("tools/list", json!({}));
    assert_eq!(named(&tools["result"]["tools"], "listed")["outputSchema"]["type"], "array");
    for reply in [discovered, tools, request("resources/read", json!({ "uri": "notes://rules" }))] {
        let result = &reply["result"];
        assert!(
            result["resultType"] == "complete" && result["ttlMs"].is_u64() && result["cacheScope"].is_string(),
            "{reply}"
        );
    }

    let listed = request("tools/call", json!({ "name": "listed", "arguments": { "value": ["a"] } }))["result"].take();
    assert_eq!((&listed["structuredContent"], &listed["resultType"]), (&json!(["a"]), &json!("complete")));
    assert_eq!(listed["_meta"]["io.modelcontextprotocol/serverInfo"]["version"], "1.2.3");
    let failed = request("tools/call", json!({ "name": "fail" }))["result"].take();
    assert!(failed["isError"] == true && failed.get("structuredContent").is_none(), "{failed}");
    assert_eq!(request("resources/read", json!({ "uri": "no://such" }))["error"]["code"], -32602);
    assert_eq!(request("ping", json!({}))["error"]["code"], -32601);

    let mut params = modern(json!({ "name": "echo" }), json!({}));
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2099-01-01".into();
    assert_eq!(server.request("tools/call", params)["error"]["code"], -32022);
    let incomplete = json!({ "name": "echo", "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
    assert_eq!(server.request("tools/call", incomplete)["error"]["code"], -32602);
}

fn requests_before_the_handshake_are_served(runner: Runner) {
    let mut server = runner.start();
    let probe = server.request("server/discover", json!({}));
    assert!(probe["result"].is_object() || probe["error"]["code"].is_i64(), "{probe}");
    server.result("server/discover", modern(json!({}), json!({})));
    assert!(named(&server.result("tools/list", json!({}))["tools"], "checked")["icons"].is_array());

    let client = json!({ "name": "test", "version": "0" });
    let hello = server
        .result("initialize", json!({ "protocolVersion": "2099-01-01", "capabilities": {}, "clientInfo": client }));
    assert_eq!(hello["protocolVersion"], "2025-11-25");
    server.still_works();
    server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    server.result("ping", json!({}));
    assert_eq!(server.result("tools/call", modern(json!({ "name": "echo" }), json!({})))["resultType"], "complete");
}

#[test]
#[ignore = "needs Node"]
fn both_fixtures_offer_the_same() {
    let mut servers = [Runner::Rust, Runner::JavaScript].map(|runner| runner.start_with(&["--grant", "*"]));
    for list in ["tools/list", "resources/list", "resources/templates/list", "prompts/list"] {
        assert_eq!(servers[0].result(list, json!({})), servers[1].result(list, json!({})));
    }
}
