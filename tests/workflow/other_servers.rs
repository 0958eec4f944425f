//! `--server`, with a server that is not ours.

use crate::support::{Ran, Scratch};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

/// A server with tools alone, which lives at `/mcp/`.
fn respond(stream: TcpStream) {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap())).unwrap();
    let (key, value) = match (request["method"].as_str().unwrap(), request["params"]["name"].as_str()) {
        ("initialize", _) => ("result", json!({ "capabilities": { "tools": {} } })),
        ("tools/list", _) => ("result", json!({ "tools": [{ "name": "structured" }, { "name": "mute" }] })),
        (_, Some("structured")) => ("result", json!({ "content": [], "structuredContent": { "a": 1 } })),
        (_, Some("mute")) => ("result", json!({ "content": [], "isError": true })),
        _ => ("error", json!({ "code": -32603, "message": "no" })),
    };
    let status = match head[0].split(' ').nth(1).unwrap() {
        "/mcp/" => "200 OK",
        "/mcp" => "307 Moved\r\nlocation: /mcp/",
        "/loop" => "307 Moved\r\nlocation: /loop",
        _ => &format!("307 Moved\r\nlocation: https://{}/mcp/", stream.local_addr().unwrap()),
    };
    let body = json!({ "jsonrpc": "2.0", "id": request["id"], key: value }).to_string();
    write!(&stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
    // The client may have left without the body, as it does after a redirect.
    let _ = write!(&stream, "{body}");
}

fn ask(path: &str, arguments: &[&str]) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}{path}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(respond));
    Scratch::new().mcp("", &[arguments, &["--server", &url]].concat())
}

#[test]
fn list_asks_only_for_what_the_server_offers() {
    assert!(ask("/mcp/", &["list"]).exits(0).stdout.contains("structured()"));
}

#[test]
fn one_redirect_within_the_origin_is_followed() {
    assert!(ask("/mcp", &["list"]).exits(0).stdout.contains("structured()"));
    ask("/loop", &["list"]).exits(3).says("redirects to /loop");
    ask("/away", &["list"]).exits(3).says("redirects to https://");
}

#[test]
fn a_result_without_content_is_not_silent() {
    assert_eq!(ask("/mcp/", &["call", "structured"]).exits(0).json(), json!({ "a": 1 }));
    ask("/mcp/", &["call", "mute"]).exits(1).says("`mute` failed with no message");
}
