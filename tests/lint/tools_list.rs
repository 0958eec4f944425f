//! Other people's servers: a `tools/list` result, or `--server`.

use crate::package::*;
use crate::support::CARGO_MCP;
use serde_json::{Value, json};

fn named(name: &str) -> Value {
    let input = json!({ "type": "object", "properties": {}, "additionalProperties": false });
    json!({ "name": name, "description": "Greets a person", "inputSchema": input })
}

#[test]
fn a_result_is_checked_bare_or_in_its_reply() {
    let result = json!({ "tools": [named("greet"), named("mail.send")], "nextCursor": "2" });
    check(tools_list(&result), &["error tool-name-case /tools/1/name", "warning tool-name-portability /tools/1/name"]);
    check(
        tools_list(format!("\u{feff}{:#}", json!({ "jsonrpc": "2.0", "id": 1, "result": result }))),
        &["error tool-name-case /result/tools/1/name", "warning tool-name-portability /result/tools/1/name"],
    );
    check(tools_list(r#"{"tools":[]}"#), &[]);
}

#[test]
fn unknown_keys_and_nulls_are_no_errors() {
    let mut tool = named("greet");
    for key in ["title", "outputSchema", "annotations", "_meta"] {
        tool[key] = Value::Null;
    }
    tool["execution"] = json!({ "taskSupport": "forbidden" });
    tool["inputSchema"]["required"] = Value::Null;
    tool["inputSchema"]["properties"] = json!({
        "const": { "type": "string", "description": "A name like a keyword", "enum": null, "default": null },
        "point": { "type": "object", "description": "Its nulls are data", "required": ["x"], "default": { "x": null } },
    });
    check(tools_list(json!({ "tools": [tool], "nextCursor": null })), &[]);
}

#[test]
fn a_server_cannot_set_its_own_levels() {
    let mut tool = named("Greet");
    tool["lints"] = json!({ "tool-name-case": "allow" });
    check(tools_list(json!({ "tools": [tool] })), &["error tool-name-case /tools/0/name"]);
}

#[test]
fn what_is_no_list_of_tools_is_named() {
    let schemaless = json!({ "name": "greet", "description": "Greets a person", "inputSchema": null });
    for (text, expected) in [
        (json!({ "tools": [schemaless] }).to_string(), "lacks the key `inputSchema`"),
        (json!({ "tools": [{ "outputSchema": "{}" }] }).to_string(), "`outputSchema` must be a mapping"),
        (json!({ "tools": [1] }).to_string(), "an item of `tools` must be a mapping"),
        (json!([named("greet")]).to_string(), "stands under the key `tools`"),
        (json!({ "id": 1, "error": { "code": -1, "message": "Unauthorized" } }).to_string(), "no tools: Unauthorized"),
        ("{\"id\":1}\n{\"id\":2}".into(), "keep only the reply to `tools/list`"),
        ("// Saved\n{}".into(), "JSON has no comments"),
        (r#"{"tools":[{"name":"é"#.into(), "not valid JSON"),
        (String::new(), "the file is empty"),
    ] {
        tools_list(text).validate(&[]).exits(1).says(expected);
    }
}

/// Whatever stands in any place, the answer is a finding and never a crash.
#[test]
fn any_value_may_stand_in_any_place() {
    let keywords = "type properties required items enum const default examples anyOf allOf $ref $defs $schema $id \
                    pattern patternProperties minimum description additionalProperties x-mcp-header";
    let values = json!([null, true, -1.5, "", "#", [], [null], [[]], {}, { "a": null }, { "a": { "$ref": "#/a" } }]);
    let mut tools = Vec::new();
    for value in values.as_array().unwrap() {
        tools.push(json!({ "name": value, "description": value, "inputSchema": value, "annotations": value }));
        for keyword in keywords.split_whitespace() {
            let schema = json!({ "properties": { "a": { "default": 1, keyword: value } }, keyword: value });
            tools.push(json!({ "name": "a", "inputSchema": schema, "outputSchema": schema, "examples": value }));
        }
    }
    let document = json!({ "tools": tools, "prompts": tools, "resources": tools });
    for package in [tools_list(&document), manifest(format!("{document:#}"))] {
        package.client("gemini,cursor,codex,openai-strict,anthropic-strict").validate(&[]).exits(1).says("errors and");
    }
}

#[cfg(unix)]
#[test]
fn a_result_can_be_piped_in() {
    let package = tools_list(json!({ "tools": [named("greet")] }));
    let mut shell = crate::support::command("sh", package.scratch.path());
    shell.args(["-c", r#"cat tools.json | "$0" validate /dev/stdin"#, CARGO_MCP]);
    crate::support::run(&mut shell).exits(0).says("1 tool, 0 warnings");
}

#[test]
fn a_server_that_cannot_be_started_exits_3() {
    tool("").validate(&["--server", "no-such-program"]).exits(3).says("cannot find the program");
}

#[test]
fn a_live_server_without_tools_passes() {
    let package = prompt("template: Review");
    package.validate(&["--server", &format!("'{CARGO_MCP}' run")]).exits(0).says("0 tools, 0 warnings");
}

#[cfg(unix)]
#[test]
fn every_page_of_a_live_server_is_checked() {
    let reply = |id: u8, result: Value| {
        format!("read line; echo '{}'\n", json!({ "jsonrpc": "2.0", "id": id, "result": result }))
    };
    let refusal = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32601, "message": "Method not found" } });
    let script = [
        format!("read discover; echo '{refusal}'\n"),
        reply(2, json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} } })),
        "read initialized\n".into(),
        reply(3, json!({ "tools": [named("greet")], "nextCursor": "2" })),
        reply(4, json!({ "tools": [named("Wave")] })),
    ];
    let package = tool("").file("server.sh", &script.concat()).with(&["--server", "sh server.sh"]);
    check(package, &["error tool-name-case /tools/1/name"]);
}
