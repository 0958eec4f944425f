//! Examples that give the API's replies, and generated calls.

use crate::api::{Api, Reply};
use crate::package::{package, tool, with};
use crate::support::{Scratch, cargo_mcp, run};
use serde_json::{Value, json};

fn with_examples(tool: Value, examples: Value) -> Value {
    with(tool, json!({ "examples": examples }))
}

fn reading(tool: Value) -> Value {
    with(tool, json!({ "annotations": { "readOnlyHint": true } }))
}

/// A function that calls the tools which its argument `names` lists.
fn add_function(package: &Scratch) {
    package.write("package.json", r#"{ "name": "tracker", "version": "1.0.0" }"#);
    let source = "exports.each = async ({ names }, context) => {
        const results = [process.env.TOKEN];
        for (const name of names) results.push(await context.callTool(name));
        return results;
    };";
    package.write("each.js", source);
}

fn function(names: Value) -> Value {
    let schema = json!({ "type": "object", "properties": { "names": names }, "required": ["names"] });
    json!({
        "name": "each",
        "description": "Call tools",
        "implementation": "./each.js",
        "function": "each",
        "inputSchema": schema,
    })
}

#[test]
fn an_example_with_replies_needs_neither_the_api_nor_credentials() {
    let created = json!([{
        "arguments": { "project": "a b", "title": "Leak", "labels": ["bug"] },
        "api": {
            "expect": {
                "request": "POST /projects/a b/issues",
                "headers": { "Authorization": "Bearer test-TOKEN" },
                "body": { "title": "Leak" },
            },
            "reply": { "status": 201, "body": { "id": 7 } },
        },
        "result": { "id": 7 },
    }]);
    let listed = json!([
        {
            "arguments": { "b": "x y", "a": 1 },
            "api": { "expect": { "request": "GET /issues?a=1&b=x y" }, "reply": { "body": "hi" } },
            "result": "hi",
        },
        {
            "environment": { "TOKEN": "test-other" },
            "api": { "expect": { "headers": { "authorization": "Bearer test-other" } } },
        },
        { "api": { "reply": { "status": 503, "headers": { "Retry-After": 0 } } }, "error": "503" },
        { "api": [
            { "reply": { "status": 302, "headers": { "Location": "/moved" } } },
            { "expect": { "request": "GET /moved" } },
        ] },
    ]);
    let form = |media_type: &str| {
        let http = json!({ "request": "POST /forms", "body": { "type": media_type } });
        let fields = json!({ "count": 2, "note": "a&b c", "tags": ["x", "y"] });
        let name = media_type[..5].to_owned();
        with_examples(
            tool(&name, http, &["count", "note", "tags"]),
            json!([{ "arguments": fields, "api": { "expect": { "body": fields } } }]),
        )
    };
    let mut create = tool("create", json!("POST /projects/{project}/issues"), &["project", "title", "labels"]);
    create["inputSchema"]["required"] = json!(["project"]);
    let real = Api::ok();
    let oauth = json!({ "oauth": { "tokenUrl": real.url, "clientId": "CLIENT", "clientSecret": "CLIENT_SECRET" } });
    let signed = json!([{ "api": { "expect": { "headers": { "Authorization": "Bearer test-oauth-token" } } } }]);
    let tools = [
        with_examples(create, created),
        with_examples(tool("list", json!("GET /issues"), &["a", "b"]), listed),
        with_examples(tool("signed", json!({ "request": "GET /me", "auth": oauth }), &[]), signed),
        form("application/x-www-form-urlencoded"),
        form("multipart/form-data"),
    ];
    let auth = json!({ "bearer": "TOKEN", "query": { "key": "API_KEY" } });
    for url in [json!(format!("{}/v1", real.url)), json!({ "env": "URL" })] {
        let package = package(json!({ "url": url, "auth": auth }), &tools);
        let ran = package.mcp("", &["test"]).exits(0).says("8 passed, 0 failed");
        assert!(!ran.stderr.contains("is not set"), "{}", ran.stderr);
        let variables = [("URL", &*real.url), ("TOKEN", "the-real-token"), ("API_KEY", "the-real-key")];
        run(cargo_mcp(package.path(), &["test"]).envs(variables)).exits(0).says("8 passed, 0 failed");
    }
    assert_eq!(real.lines(), [""; 0]);
}

#[test]
fn a_mismatch_shows_what_was_expected_and_what_was_sent() {
    let real = Api::ok();
    let expect = json!({ "request": "PUT /issues", "headers": { "X-Team": "red" }, "body": { "title": "Other" } });
    let examples = json!([
        { "arguments": { "title": "Leak" }, "api": { "expect": expect } },
        { "api": [{}, { "expect": { "request": "GET /never" } }] },
        { "api": [], "error": "501" },
        { "api": { "reply": { "status": 307, "headers": { "Location": real.url } } } },
        { "api": { "reply": { "headers": { "a b": "c" } } } },
        { "result": { "ok": true } },
    ]);
    let package = package(
        json!({ "url": real.url }),
        &[with_examples(tool("create", json!("POST /issues"), &["title"]), examples)],
    );
    package
        .mcp("", &["test"])
        .exits(1)
        .says("request:\n  expected: PUT /issues\n      sent: POST /issues")
        .says("header X-Team:\n  expected: red\n      sent: nothing")
        .says("body.title:\n  expected: \"Other\"\n    actual: \"Leak\"")
        .says("expected 2 requests to the API, but it got 1\n  not sent: GET /never")
        .says("expected 0 requests to the API, but it got 1\n  also sent: POST /issues")
        .says("would lead to a real host")
        .says("is not valid in HTTP")
        .says("1 passed, 5 failed");
    // Only the last example gives no replies.
    assert_eq!(real.lines(), ["POST /issues"]);
}

#[test]
#[ignore = "needs Node"]
fn a_function_gets_the_replies_in_order_and_no_real_credential() {
    let real = Api::ok();
    let exchange = |request, id| json!({ "expect": { "request": request }, "reply": { "body": { "id": id } } });
    let example = json!({
        "arguments": { "names": ["create", "list"] },
        "api": [exchange("POST /issues", 1), exchange("GET /issues", 2)],
        "result": ["test-TOKEN", { "id": 1 }, { "id": 2 }],
    });
    let each = with(
        function(json!({ "type": "array" })),
        json!({ "examples": [example], "environment": ["TOKEN"], "reveals": ["TOKEN"] }),
    );
    let tools = [tool("create", json!("POST /issues"), &[]), tool("list", json!("GET /issues"), &[]), each];
    let package = package(json!({ "url": real.url, "auth": { "bearer": "TOKEN" } }), &tools);
    add_function(&package);
    run(cargo_mcp(package.path(), &["test"]).env("TOKEN", "the-real-token")).exits(0).says("1 passed, 0 failed");
    assert_eq!(real.lines(), [""; 0]);
}

#[test]
#[ignore = "needs Node"]
fn generated_calls_count_errors_and_never_write() {
    let real = Api::start(|request| match request.line.as_str() {
        "GET /some?flag=true" => Reply::json(200, json!({})),
        _ => Reply::json(401, json!({ "message": "Bad credentials" })),
    });
    let flag = json!({ "type": "object", "properties": { "flag": { "type": "boolean" } }, "required": ["flag"] });
    let tools = [
        reading(tool("rejected", json!("GET /rejected"), &[])),
        reading(with(tool("some", json!("GET /some"), &[]), json!({ "inputSchema": flag }))),
        reading(tool("mislabelled", json!("DELETE /issues"), &[])),
        tool("create", json!("POST /issues"), &[]),
        reading(function(json!({ "enum": [["create"], ["mislabelled"]] }))),
    ];
    let package = package(json!({ "url": real.url }), &tools);
    add_function(&package);
    package
        .mcp("", &["test", "--generate", "5"])
        .exits(0)
        .says("Skipped rejected 1 generated call, 1 returned an error")
        .says("Bad credentials")
        .says("Passed some 2 generated calls, 1 returned an error")
        .says("`mislabelled` sends a request that could write")
        .says("Skipped each 2 generated calls, 2 returned an error")
        .says("1 passed, 0 failed, 2 skipped");
    assert!(real.lines().iter().all(|line| line.starts_with("GET ")), "{:?}", real.lines());
}
