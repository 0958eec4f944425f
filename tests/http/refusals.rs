//! Who is turned away, and from what.

use crate::client::{answering, call, polling, request};
use crate::server::{ADMIN, GUEST, Server};
use crate::shop::poll;
use crate::support::session::text;
use serde_json::{Value, json};

#[test]
fn every_route_but_the_health_check_needs_a_token() {
    let server = Server::guarded(&[]);
    let routes = ["POST /mcp", "GET /mcp", "DELETE /mcp", "GET /sse", "POST /messages", "GET /metrics", "GET /other"];
    for (method, path) in routes.map(|route| route.split_once(' ').unwrap()) {
        let missing = server.client().send(method, path, "").is(401);
        assert_eq!(missing.header("www-authenticate"), r#"Bearer realm="mcp""#);
        let wrong = server.caller("token-of-nobody").send(method, path, "").is(401);
        assert!(wrong.header("www-authenticate").contains(r#"error="invalid_token""#));
    }
    assert_eq!(server.client().get("/healthz").is(200).text(), "ok\n");
}

#[test]
fn only_the_whole_token_in_a_bearer_header_counts() {
    let server = Server::guarded(&[]);
    let sending = |value: &str| server.client().with("authorization", value).whoami();
    for value in [ADMIN, "Bearer", &format!("Basic {ADMIN}"), &format!("Bearer {ADMIN}x"), "Bearer token-of-the"] {
        sending(value).is(401);
    }
    server.client().get(&format!("/metrics?access_token={ADMIN}")).is(401);
    sending(&format!("bearer {ADMIN}")).answers("admin");
    server.caller(GUEST).whoami().answers("guest");
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let server = Server::team(&[]);
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example:80", "192.0.2.1"] {
        server.client().with("host", host).whoami().is(403).fails("--allowed-host");
        server.client().with("host", host).get("/sse").is(403);
    }
    for origin in ["https://other.example", "null", "http://localhost.other.example", "http://localhost@other.example"]
    {
        server.client().with("origin", origin).whoami().is(403).fails("--allowed-origin");
        server.client().with("origin", origin).send("OPTIONS", "/mcp", "").is(403);
    }
    for local in ["localhost:1234", "127.0.0.1", "[::1]:80"] {
        server.client().with("host", local).with("origin", &format!("http://{local}")).whoami().answers("anonymous");
    }
}

#[test]
fn a_listed_host_and_origin_are_served() {
    let server = Server::guarded(&["--allowed-host", "mcp.example", "--allowed-origin", "https://app.example/"]);
    let page = server.client().with("host", "MCP.example:443").with("origin", "https://app.example");
    let preflight = page.with("access-control-request-headers", "authorization").send("OPTIONS", "/mcp", "").is(204);
    assert_eq!(preflight.header("access-control-allow-headers"), "authorization");
    let unauthorized = page.whoami().is(401);
    assert_eq!(unauthorized.header("access-control-allow-origin"), "https://app.example");
    page.with("authorization", &format!("Bearer {GUEST}")).whoami().answers("guest");
    page.with("origin", "http://app.example").whoami().is(403);
    page.with("host", "app.example").whoami().is(403);
}

#[test]
fn a_caller_sees_and_uses_only_what_it_may() {
    let server = Server::guarded(&[]);
    let (admin, guest) = (server.caller(ADMIN), server.caller(GUEST));
    let entries = [
        ("tools", "erase", "tools/call", call("erase", json!({}))),
        ("resources", "secret", "resources/read", json!({ "uri": "team://secret" })),
        ("prompts", "briefing", "prompts/get", json!({ "name": "briefing" })),
    ];
    for (kind, name, method, params) in entries {
        for (client, may) in [(&admin, true), (&guest, false)] {
            let list = client.modern(&format!("{kind}/list"), json!({})).result();
            assert_eq!(list[kind].as_array().unwrap().iter().any(|entry| entry["name"] == name), may);
            assert_eq!(list["cacheScope"], "private");
        }
        assert_ne!(admin.modern(method, params.clone()).result()["isError"], true);
        guest.modern(method, params.clone()).fails("permission denied");
        guest.session("2025-11-25").post(&request(method, params)).fails("permission denied");
    }
    assert!(!guest.call("erasee", json!({})).fails("unknown tool").to_string().contains("`erase`"));
}

#[test]
fn a_permission_cannot_be_dodged_through_another_tool() {
    let server = Server::guarded(&[]);
    server.caller(GUEST).call("relay", json!({ "name": "erase" })).fails("permission denied");
    server.caller(ADMIN).call("relay", json!({ "name": "erase" })).answers("erased");
}

#[test]
fn a_caller_hears_only_of_resources_that_it_may_read() {
    let server = Server::guarded(&[]);
    let guest = server.caller(GUEST);
    let subscribe = request("resources/subscribe", json!({ "uri": "team://secret" }));
    guest.session("2025-11-25").post(&subscribe).fails("permission denied");
    let filter = json!({ "notifications": { "resourceSubscriptions": ["team://secret", "team://public"] } });
    for (client, first_heard) in [(server.caller(ADMIN), "team://secret"), (guest, "team://public")] {
        let mut stream = client.modern("subscriptions/listen", filter.clone());
        assert_eq!(stream.message()["method"], "notifications/subscriptions/acknowledged");
        client.call("touch", json!({})).answers("touched");
        assert_eq!(stream.message()["params"]["uri"], first_heard);
    }
}

#[test]
fn a_session_belongs_to_its_caller() {
    let server = Server::guarded(&[]);
    let own = server.caller(ADMIN).session("2025-11-25");
    let other = own.with("authorization", &format!("Bearer {GUEST}"));
    let whoami = request("tools/call", call("whoami", json!({})));
    other.post(&whoami).is(404);
    other.post(&json!([whoami])).is(404);
    other.get("/mcp").is(404);
    other.send("DELETE", "/mcp", "").is(404);
    own.post(&whoami).answers("admin");

    let (mut stream, path) = server.caller(GUEST).sse();
    server.caller(ADMIN).send("POST", &path, &whoami.to_string()).is(404);
    server.caller(GUEST).send("POST", &path, &whoami.to_string()).is(202);
    assert_eq!(text(&stream.result()), "guest");
}

#[test]
fn a_task_belongs_to_its_caller() {
    let server = Server::guarded(&[]);
    let (admin, guest) = (server.caller(ADMIN), server.caller(GUEST));
    let task = guest.modern("tools/call", polling(call("wait_for_file", server.until_released()))).result();
    let id = polling(json!({ "taskId": task["taskId"], "inputResponses": {} }));
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        assert_eq!(admin.modern(method, id.clone()).fails("unknown task")["error"]["code"], -32602);
    }
    assert_eq!(guest.modern("tasks/get", id.clone()).result()["status"], "working");
    server.release();
    poll(&guest, &task);
    assert_eq!(text(&guest.modern("tasks/get", id).result()["result"]), "released");
}

#[test]
fn request_state_serves_only_the_call_that_it_was_made_for() {
    let server = Server::guarded(&[]);
    let guest = server.caller(GUEST);
    let params = call("interview", json!({ "topic": "paint" }));
    let retry = answering(params.clone(), &guest.modern("tools/call", params).result(), "name", "Ada");
    let changed = |key: &str, value: Value| {
        let mut retry = retry.clone();
        retry[key] = value;
        guest.modern("tools/call", retry).fails("request state is not valid");
    };
    let state = retry["requestState"].as_str().unwrap();
    for (place, old) in state.char_indices() {
        let new = if old == 'A' { 'Q' } else { 'A' };
        changed("requestState", format!("{}{new}{}", &state[..place], &state[place + 1..]).into());
    }
    changed("requestState", "".into());
    changed("arguments", json!({ "topic": "ink" }));
    changed("name", "shuffled_interview".into());
    server.caller(ADMIN).modern("tools/call", retry.clone()).fails("request state is not valid");
    assert!(guest.modern("tools/call", retry).result()["inputRequests"]["colour"].is_object());
}
