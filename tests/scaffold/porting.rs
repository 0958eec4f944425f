//! `--from`: a package from another server's `tools/list` result.

use crate::desk::{Desk, connect, failure};
use serde_json::{Value, json};

fn odd_tools() -> Value {
    let open = json!({ "type": "object" });
    let example = "Runs code:\n\n```\nassert!(false);\n```\n\n    indented();\n\u{202e} <b> [link] */";
    json!([
        { "name": "getUser", "description": example, "inputSchema": open },
        { "name": "get-user", "description": "Short", "inputSchema": open, "title": "No: \"title\"" },
        { "name": "get.user", "inputSchema": { "type": "object", "additionalProperties": true } },
        { "name": "self", "description": " - ends in a space ", "inputSchema": open, "_meta": { "a/b": [null] } },
        { "name": "2fa", "description": "1. One\n2. Two", "inputSchema": open, "annotations": { "readOnlyHint": true } },
        { "name": "検索", "description": "検索します", "inputSchema": open },
        { "name": "context", "description": "yes", "inputSchema": open, "outputSchema": {
            "type": "object", "properties": { "n": { "type": "integer" } },
        } },
        { "name": "yaml_traps", "description": "null", "inputSchema": {
            "type": "object",
            "properties": {
                "<<": { "type": "object", "default": { "a": 1 } },
                "on": { "enum": ["no", "007", "1e3", "~", "0x1", ".inf", "2001-01-01", null, 1.0, 1e300, 1e-7] },
                "1": { "const": null, "default": null, "maximum": 18446744073709551615_u64 },
                "": { "type": "string", "pattern": "^\\d+\\s#\\w*$" },
            },
        } },
    ])
}

#[test]
fn the_package_validates_compiles_cleanly_and_lists_the_same_tools() {
    let desk = Desk::new();
    desk.write("tools.json", json!({ "jsonrpc": "2.0", "id": 1, "result": { "tools": odd_tools() } }).to_string());
    desk.mcp("", "new ported-odd --from tools.json").exits(0);
    desk.mcp("ported-odd", "validate").exits(0);
    desk.is_clean_rust("ported-odd");
    desk.passes("ported-odd", "cargo test --doc");
    let lints = &desk.yaml("ported-odd/mcp-tools.yaml")["tools"][0]["lints"];
    assert_eq!(*lints, json!({ "tool-name-case": "allow", "additional-properties": "allow" }));

    let mut server = connect(&mut desk.cargo_mcp("ported-odd", "run"));
    assert_eq!(server.request("tools/list", json!({}))["result"]["tools"], odd_tools());
    for tool in odd_tools().as_array().unwrap() {
        assert!(failure(&server.call(tool["name"].as_str().unwrap(), json!({}))).contains("not written yet"));
    }
}

#[test]
fn nulls_for_absent_keys_are_dropped_and_a_task_stays_one() {
    let schema = json!({ "type": "object", "properties": {}, "required": null });
    let tool = json!({
        "name": "a", "title": null, "description": null, "inputSchema": schema, "outputSchema": null,
        "annotations": { "title": null, "vendorHint": 1 }, "execution": { "taskSupport": "required" },
    });
    let desk = Desk::with(&[("tools.json", &json!({ "tools": [tool], "nextCursor": "2" }).to_string())]);
    desk.mcp("", "new out --from tools.json").exits(0).says("more tools than these");
    desk.mcp("out", "validate").exits(0);
    assert_eq!(desk.yaml("out/mcp-tools.yaml")["tools"][0]["task"], true);
}

#[test]
fn what_cannot_be_served_is_refused() {
    let tool = |schema: Value| json!({ "name": "a", "inputSchema": schema });
    let object = json!({ "type": "object" });
    let remote = json!({ "type": "object", "properties": { "a": { "$ref": "other.json" } } });
    for (text, why) in [
        ("{ \"tools\": [".to_owned(), "tools.json:1"),
        (json!({ "tools": [] }).to_string(), "tool"),
        (json!({ "tools": [tool(object.clone()), tool(object)] }).to_string(), "duplicate-tool"),
        (json!({ "tools": [tool(json!({ "type": "objekt" }))] }).to_string(), "objekt"),
        (json!({ "tools": [tool(remote)] }).to_string(), "other.json"),
    ] {
        Desk::with(&[("tools.json", &text)]).refuses("", "new out --from tools.json", 1).says(why);
    }
    Desk::new().refuses("", "new out --from gone.json", 3).says("gone.json");
}

#[test]
fn init_ports_into_a_library() {
    let desk = Desk::with(&[("tools.json", &json!({ "tools": odd_tools() }).to_string())]);
    desk.passes("", "cargo new --lib ported-into");
    desk.mcp("ported-into", "init --from ../tools.json").exits(0);
    desk.mcp("ported-into", "validate").exits(0);
    desk.is_clean_rust("ported-into");
}

#[test]
fn a_thousand_tools_are_all_ported() {
    let schema = json!({ "type": "object", "properties": { "mode": { "enum": ["a"], "default": "a" } } });
    let tools: Value = (0..1000).map(|index| json!({ "name": format!("t{index}"), "inputSchema": schema })).collect();
    let desk = Desk::with(&[("tools.json", &json!({ "tools": tools }).to_string())]);
    desk.mcp("", "new out --from tools.json").exits(0);
    assert_eq!(desk.read("out/src/tools.rs").matches("pub fn").count(), 1000);
}
