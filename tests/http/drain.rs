//! Stopping on SIGTERM.

use crate::client::{call, request, status_line};
use crate::server::{SOON, Server};
use crate::support::session::{eventually, text};
use serde_json::json;
use std::io::Write;
use std::net::TcpStream;

#[test]
fn running_calls_finish_and_open_streams_end() {
    for mut server in [Server::run("team"), Server::team(&[]), Server::team(&["--isolate"])] {
        let (client, waiting) = (server.client(), call("wait_for_file", server.until_released()));
        let modern = client.begin("tools/call", waiting.clone());
        let (session, waiting) = (client.session("2025-11-25"), request("tools/call", waiting));
        let (legacy, mut notices) = (session.post(&waiting), session.get("/mcp").is(200));
        let (mut sse, path) = client.sse();
        client.send("POST", &path, &waiting.to_string()).is(202);
        let mut listening =
            client.modern("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
        listening.message();
        server.measures("mcp_calls_in_flight 3");
        let monitor = server.client();
        monitor.get("/healthz").is(200).text();

        server.terminate();
        server.line_with("Draining");
        assert_eq!(monitor.get("/healthz").is(503).header("connection"), "close");
        eventually("the port is closed", SOON, || TcpStream::connect(&server.address).is_err());
        server.release();

        assert_eq!(status_line(&modern), "HTTP/1.1 200 OK");
        legacy.answers("released");
        assert_eq!(text(&sse.result()), "released");
        assert_eq!(listening.result()["resultType"], "complete");
        assert_eq!((sse.event(), notices.event()), (None, None));
        server.exits(0);
        assert!(!server.stderr().contains("--drain-timeout"));
    }
}

#[test]
fn a_request_that_is_still_arriving_is_answered() {
    let mut server = Server::team(&["--stateless"]);
    let body = request("tools/call", call("whoami", json!({}))).to_string();
    let mut connection = server.client().raw(&format!("content-length: {}\r\n\r\n", body.len()));
    let (mut stream, _) = server.client().sse();
    server.terminate();
    assert_eq!(stream.event(), None);
    std::thread::sleep(std::time::Duration::from_millis(300));
    connection.write_all(body.as_bytes()).unwrap();
    assert_eq!(status_line(&connection), "HTTP/1.1 200 OK");
    server.exits(0);
}

#[test]
fn idle_connections_do_not_hold_up_the_end() {
    let mut server = Server::team(&[]);
    let (_silent, client) = (TcpStream::connect(&server.address).unwrap(), server.client());
    client.whoami().answers("anonymous");
    server.terminate();
    server.exits(0);
    assert!(!server.stderr().contains("--drain-timeout"));
}

#[test]
fn a_call_that_never_ends_is_given_up() {
    let mut server = Server::team(&["--drain-timeout", "500ms"]);
    let _running = server.client().begin("tools/call", call("wait_for_file", server.until_released()));
    server.measures("mcp_calls_in_flight 1");
    server.terminate();
    server.exits(0);
    server.line_with("still running at the end of --drain-timeout");
}
