//! Size, depth, rate, calls in flight, sessions and idle time.

use crate::client::{call, handshake, polling, request, status_line};
use crate::server::{ADMIN, GUEST, SOON, Server};
use crate::support::session::eventually;
use serde_json::json;
use std::io::Read;
use std::net::TcpStream;

#[test]
fn a_large_body_gets_413() {
    let server = Server::team(&["--max-message-bytes", "1000"]);
    let (client, large) = (server.client(), "x".repeat(1001));
    // Each has a connection of its own, because the server may close one whose body it has not read.
    server.client().call("echo", json!({ "text": large })).is(413).fails("--max-message-bytes");
    server.client().send("POST", "/messages?sessionId=1", &large).is(413);
    let chunked = format!("transfer-encoding: chunked\r\n\r\n{:x}\r\n{large}\r\n0\r\n\r\n", large.len());
    for rest in ["content-length: 1000000000000\r\n\r\n", &chunked] {
        assert_eq!(status_line(&client.raw(rest)), "HTTP/1.1 413 Payload Too Large");
    }
    assert_eq!(status_line(&client.raw("transfer-encoding: chunked\r\n\r\nno size\r\n")), "HTTP/1.1 400 Bad Request");
    client.whoami().answers("anonymous");
}

#[test]
fn the_default_size_limit_holds_in_both_eras() {
    let (server, text) = (Server::team(&[]), "x".repeat(5 << 20));
    let client = server.client();
    client.call("echo", json!({ "text": text })).answers(&text);
    client.session("2025-11-25").post(&request("tools/call", call("echo", json!({ "text": text })))).answers(&text);
    let over = client.raw(&format!("content-length: {}\r\n\r\n", (16 << 20) + 1));
    assert_eq!(status_line(&over), "HTTP/1.1 413 Payload Too Large");
}

#[test]
fn a_deep_body_gets_400() {
    let server = Server::team(&[]);
    server.client().send("POST", "/mcp", &"[".repeat(100_000)).is(400).fails("--max-depth");
}

#[test]
fn each_caller_has_a_rate_of_its_own() {
    let server = Server::guarded(&["--rate-limit", "2"]);
    let guest = server.caller(GUEST);
    guest.whoami().answers("guest");
    let refused = (0..1000).map(|_| guest.whoami()).find(|reply| reply.status != 200).unwrap().is(429);
    assert_eq!(refused.header("retry-after"), "1");
    server.caller(ADMIN).whoami().answers("admin");
    server.client().get("/healthz").is(200);
    std::thread::sleep(std::time::Duration::from_secs(1));
    guest.whoami().answers("guest");
    let batch = vec![request("ping", json!({})); 50];
    guest.post(&batch.into()).is(429);
}

#[test]
fn a_call_too_many_gets_503() {
    let server = Server::team(&["--max-calls", "2"]);
    let (client, waiting) = (server.client(), call("wait_for_file", server.until_released()));
    let running = client.begin("tools/call", waiting.clone());
    let task = client.modern("tools/call", polling(waiting)).result();
    server.measures("mcp_calls_in_flight 2");
    let legacy = client.session("2025-11-25").post(&request("tools/call", call("whoami", json!({}))));
    for refused in [client.whoami(), legacy, client.modern("resources/read", json!({ "uri": "team://public" }))] {
        assert_eq!(refused.header("retry-after"), "1");
        assert_eq!(refused.is(503).fails("--max-calls")["id"], 7);
    }
    client.modern("tools/list", json!({})).is(200);
    client.modern("tasks/cancel", polling(json!({ "taskId": task["taskId"] }))).result();
    server.measures("mcp_calls_in_flight 1");
    // The cancelled function keeps its place until it has really ended.
    eventually("a call is let in", SOON, || client.whoami().status == 200);
    server.release();
    assert_eq!(status_line(&running), "HTTP/1.1 200 OK");
}

#[test]
fn a_session_too_many_gets_503_until_one_ends() {
    let server = Server::team(&["--max-sessions", "3"]);
    let (client, filter) = (server.client(), json!({ "notifications": { "toolsListChanged": true } }));
    let session = client.session("2025-11-25");
    let _in_use = session.get("/mcp").is(200);
    let streams = (client.sse(), client.modern("subscriptions/listen", filter.clone()).is(200));
    for refused in
        [client.post(&handshake("2025-11-25")), client.get("/sse"), client.modern("subscriptions/listen", filter)]
    {
        refused.is(503).fails("--max-sessions");
    }
    client.whoami().answers("anonymous");
    session.send("DELETE", "/mcp", "").is(204);
    server.measures("mcp_sessions 2");
    client.session("2025-11-25");
    drop(streams);
    server.measures("mcp_sessions 1");
}

#[test]
fn idle_sessions_and_connections_are_ended() {
    let server = Server::team(&["--idle-timeout", "3s"]);
    // A new client each time, because the server also ends the connections of the others.
    let id = server.client().post(&handshake("2025-11-25")).header("mcp-session-id").to_owned();
    let (mut stream, _) = server.client().sse();
    let silent = TcpStream::connect(&server.address).unwrap();
    silent.set_read_timeout(Some(SOON)).unwrap();
    let unfinished = server.client().raw("content-le");
    let running = server.client().begin("tools/call", call("wait_for_file", server.until_released()));
    assert_eq!(stream.event(), None);
    for mut connection in [silent, unfinished] {
        connection.read_to_end(&mut Vec::new()).unwrap();
    }
    server.measures("mcp_sessions 0");
    server.client().with("mcp-session-id", &id).post(&request("ping", json!({}))).is(404);
    server.release();
    assert_eq!(status_line(&running), "HTTP/1.1 200 OK");
}

#[test]
fn a_question_that_was_abandoned_frees_its_place() {
    let interview = request("tools/call", call("interview", json!({})));
    let server = Server::team(&[]);
    let session = server.client().session("2025-11-25");
    let mut deleted = session.post(&interview);
    assert_eq!(deleted.message()["method"], "elicitation/create");
    session.send("DELETE", "/mcp", "").is(204);
    server.measures("mcp_calls_in_flight 0");

    let (mut stream, path) = server.client().sse();
    server.client().send("POST", &path, &handshake("2025-11-25").to_string()).is(202);
    stream.result();
    server.client().send("POST", &path, &interview.to_string()).is(202);
    assert_eq!(stream.message()["method"], "elicitation/create");
    drop(stream);
    server.measures("mcp_calls_in_flight 0");

    let server = Server::team(&["--idle-timeout", "3s"]);
    assert_eq!(server.client().session("2025-11-25").post(&interview).message()["method"], "elicitation/create");
    server.measures("mcp_calls_in_flight 0");
}
