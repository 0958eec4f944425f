//! HTTP tools in the one call pipeline: with functions, transports, revisions, tasks and embedders.

use crate::api::{Api, Reply};
use crate::package::{Served, note, package, tool, with};
use crate::support::session::{PATIENCE, SOON, Session, eventually, modern_meta, text};
use crate::support::{self, Scratch, cargo_mcp, fixture, run};
use serde_json::{Value, json};
use std::process::Command;

/// Lists more than its tool's `maxBytes`, and then refuses.
fn long_then_missing() -> (Api, Value) {
    let numbers = json!({ "numbers": (0..100).collect::<Vec<_>>() });
    (Api::replying([Reply::json(200, numbers.clone()), Reply::json(404, json!("gone"))]), numbers)
}

fn with_relay(implementation: &str) -> Scratch {
    let list = tool("list", json!({ "request": "GET /numbers", "reply": { "maxBytes": 100 } }), &[]);
    let function = json!({ "implementation": implementation, "function": "relay" });
    let mut relay = with(tool("relay", Value::Null, &["name"]), function);
    relay.as_object_mut().unwrap().remove("http");
    package(json!({ "url": { "env": "TRACKER_URL" }, "auth": { "bearer": "TRACKER_TOKEN" } }), &[list, relay])
}

/// A function gets the whole reply as a value, and a refusal as an error.
fn assert_relays(command: &mut Command) {
    let (api, numbers) = long_then_missing();
    let mut session = Session::start(command.env("TRACKER_URL", &api.url).env("TRACKER_TOKEN", "token-of-the-tracker"));
    session.initialize("2025-11-25", json!({}));
    assert_eq!(session.call("relay", json!({ "name": "list" }))["structuredContent"], numbers);
    assert_eq!(api.last().header("authorization"), Some("Bearer token-of-the-tracker"));
    for (name, arguments) in [("relay", json!({ "name": "list" })), ("list", json!({}))] {
        let result = session.call(name, arguments);
        assert!(result["isError"] == true && text(&result).contains("404 Not Found"), "{result}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_javascript_function_calls_an_http_tool() {
    let package = with_relay("./index.js");
    package.write("package.json", r#"{ "name": "tracker", "version": "1.0.0" }"#);
    package.write("index.js", "exports.relay = (args, context) => context.callTool(args.name, {});\n");
    assert_relays(&mut cargo_mcp(package.path(), &["run"]));
}

#[test]
fn a_rust_function_calls_an_http_tool_in_a_worker_and_in_the_executable() {
    let package = with_relay("./src/lib.rs");
    for file in ["Cargo.toml", "src/lib.rs"] {
        package.write(file, std::fs::read(fixture("team").join(file)).unwrap());
    }
    package.replace("Cargo.toml", "\"team\"", "\"tracker\"");
    assert_relays(&mut cargo_mcp(package.path(), &["run"]));
    let executable = run(&mut cargo_mcp(package.path(), &["build"])).exits(0).stdout;
    assert_relays(&mut support::command(executable.trim(), package.path()));
}

#[test]
fn permissions_and_the_schema_are_checked_before_anything_is_sent() {
    let api = Api::ok();
    let erase = with(tool("erase", json!("DELETE /"), &[]), json!({ "permissions": ["issues:delete"] }));
    let mut served = Served::at(&api.url, &[erase, tool("list", json!("GET /"), &[])]);
    served.fails("erase", json!({}), "permission denied");
    served.fails("list", json!({ "admin": true }), "invalid arguments");
    assert!(api.requests().is_empty());
}

#[test]
fn each_revision_gets_what_it_can_read() {
    let api = Api::start(|request| match request.line.as_str() {
        "GET /sound" => Reply::status(200).body("audio/wav", "RIFF"),
        _ => Reply::json(200, json!([1])).header("link", "</2>"),
    });
    let tools = [tool("sound", json!("GET /sound"), &[]), tool("list", json!("GET /"), &[])];
    let package = package(json!({ "url": api.url }), &tools);
    let blocks = json!([{ "type": "text", "text": "[1]" }, { "type": "text", "text": "Link: </2>" }]);
    let mut oldest = Session::start(&mut cargo_mcp(package.path(), &["run"]));
    oldest.initialize("2024-11-05", json!({}));
    assert_eq!(text(&oldest.call("sound", json!({}))), "[audio/wav audio, which this client cannot receive]");
    assert_eq!(oldest.call("list", json!({})), json!({ "content": blocks }));
    let mut modern = Session::start(&mut cargo_mcp(package.path(), &["run"]));
    let result =
        modern.request("tools/call", json!({ "name": "list", "_meta": modern_meta(json!({})) }))["result"].take();
    assert_eq!((&result["content"], &result["structuredContent"]), (&blocks, &json!([1])));
}

#[test]
fn a_request_runs_as_a_task_that_can_be_cancelled() {
    let api = Api::replying([Reply::json(200, json!({ "id": 1 })), Reply::Never]);
    let export = with(tool("export", json!("POST /"), &[]), json!({ "task": true }));
    let package = package(json!({ "url": api.url }), &[export]);
    let mut session = Session::start(&mut cargo_mcp(package.path(), &["run"]));
    let meta = modern_meta(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    let mut ask = |method, params| session.request(method, with(params, json!({ "_meta": meta })))["result"].take();
    let task = json!({ "taskId": ask("tools/call", json!({ "name": "export" }))["taskId"] });
    eventually("the task is complete", SOON, || ask("tasks/get", task.clone())["status"] == "completed");
    assert_eq!(text(&ask("tasks/get", task)["result"]), r#"{"id":1}"#);
    let task = json!({ "taskId": ask("tools/call", json!({ "name": "export" }))["taskId"] });
    eventually("the request has arrived", SOON, || api.requests().len() == 2);
    ask("tasks/cancel", task);
    eventually("the connection is closed", SOON, || api.abandoned() == 1);
}

#[test]
fn no_header_of_a_caller_over_http_goes_to_the_api() {
    let api = Api::ok();
    let package = package(json!({ "url": api.url }), &[tool("list", json!("GET /"), &[])]);
    let mut command = cargo_mcp(package.path(), &["run", "--transport", "http", "--port", "0"]);
    let server = Session::start(command.env("MCP_TOKEN", "token-of-the-caller"));
    let address = || Some(server.stderr().split_once("Listening on ")?.1.split_once("/mcp")?.0.to_owned());
    eventually("the server listens", PATIENCE, || address().is_some());
    let params = json!({ "name": "list", "_meta": modern_meta(json!({})) });
    let headers = [
        ("authorization", "Bearer token-of-the-caller"),
        ("cookie", "session=1"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", "tools/call"),
        ("mcp-name", "list"),
    ];
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let post = agent.post(format!("{}/mcp", address().unwrap()));
    let post = headers.into_iter().fold(post, |post, (name, value)| post.header(name, value));
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let answer = post.send(message.to_string()).unwrap().body_mut().read_to_string().unwrap();
    assert!(answer.contains(r#""structuredContent":{"ok":true}"#), "{answer}");
    let mut names: Vec<_> = api.last().headers.into_iter().map(|(name, _)| name).collect();
    names.sort();
    assert_eq!(names, ["accept", "accept-encoding", "host", "user-agent"]);
}

#[test]
fn the_servers_own_token_is_never_sent_to_an_api() {
    let api = Api::ok();
    let package =
        package(json!({ "url": api.url, "auth": { "bearer": "MCP_TOKEN" } }), &[tool("list", json!("GET /"), &[])]);
    let mut served = Served::start(package, &[("MCP_TOKEN", "token-of-the-caller")]);
    served.fails("list", json!({}), "MCP_TOKEN is the server's own credential");
    assert!(api.requests().is_empty());
}

#[test]
fn a_search_calls_an_http_tool_as_a_client_would() {
    let (api, _) = long_then_missing();
    let list = tool("list", json!({ "request": "GET /numbers", "reply": { "maxBytes": 100 } }), &[]);
    let package = package(json!({ "url": api.url }), &[with(list, json!({ "annotations": { "readOnlyHint": true } }))]);
    let mut session = Session::start(&mut cargo_mcp(package.path(), &["run", "--search"]));
    session.initialize("2025-11-25", json!({}));
    let result = session.call("call_read_tool", json!({ "name": "list" }));
    assert!(text(&result).len() <= 100 && note(&result).contains("shortened"), "{result}");
}

#[cfg(unix)]
#[test]
fn an_embedder_serves_a_manifest_with_variables_of_its_own() {
    use mcp_tools_runtime::{Files, Functions, Package, Server, Settings};
    use std::io::{BufRead, BufReader, Write};
    use std::os::{fd::OwnedFd, unix::net::UnixStream};

    let api = Api::ok();
    let apis = json!({ "tracker": { "url": api.url, "auth": { "bearer": "TRACKER_TOKEN" } } });
    let manifest = json!({ "name": "tracker", "apis": apis, "tools": [tool("list", json!("GET /"), &[])] });
    let package = Package {
        manifest: serde_json::from_value(manifest).unwrap(),
        version: "1.0.0".into(),
        files: Files::Embedded(&[]),
        functions: Functions::InProcess(Vec::new()),
        environment: [("TRACKER_TOKEN".into(), "token-of-the-tracker".into())].into_iter().collect(),
    };
    let (server, runtime) =
        (Server::for_package(package, Settings::default()), tokio::runtime::Runtime::new().unwrap());
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.set_read_timeout(Some(SOON)).unwrap();
    let input = OwnedFd::from(theirs.try_clone().unwrap());
    runtime.spawn(async move { server.serve_files(input.into(), OwnedFd::from(theirs).into()).await });
    let params = json!({ "name": "list", "_meta": modern_meta(json!({})) });
    writeln!(ours, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })).unwrap();
    let answer = BufReader::new(ours).lines().next().unwrap().unwrap();
    assert!(answer.contains(r#""structuredContent":{"ok":true}"#), "{answer}");
    assert_eq!(api.last().header("authorization"), Some("Bearer token-of-the-tracker"));
}
