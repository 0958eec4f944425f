//! No caller can use up what another needs.

use crate::client::{call, handshake, request};
use crate::server::{ADMIN, GUEST, Server};
use crate::shop::{Shop, poll};
use crate::support::session::modern_meta;
use serde_json::json;

#[test]
fn a_flood_of_calls_leaves_room_for_another_caller() {
    let server = Server::guarded(&["--max-calls", "4"]);
    let (guest, waiting) = (server.caller(GUEST), call("wait_for_file", server.until_released()));
    let _flood = [(); 4].map(|()| guest.begin("tools/call", waiting.clone()));
    server.measures("mcp_calls_in_flight 4");
    guest.whoami().is(503);
    server.caller(ADMIN).whoami().answers("admin");
}

#[test]
fn idle_sessions_make_room_and_only_the_flooder_loses_any() {
    let server = Server::guarded(&["--max-sessions", "4"]);
    let (admin, guest) = (server.caller(ADMIN), server.caller(GUEST));
    let (ping, quiet) = (request("ping", json!({})), admin.session("2025-11-25"));
    let listening = guest.session("2025-11-25");
    let _stream = listening.get("/mcp").is(200);
    let flood: Vec<_> = (0..20).map(|_| guest.session("2025-11-25")).collect();
    flood[0].post(&ping).is(404);
    for session in [&quiet, &listening, &flood[19], &admin.session("2025-11-25")] {
        session.post(&ping).result();
    }
}

#[test]
fn open_streams_leave_room_for_another_caller() {
    let server = Server::guarded(&["--max-sessions", "2"]);
    let guest = server.caller(GUEST);
    let _streams = [guest.sse(), guest.sse()];
    guest.post(&handshake("2025-11-25")).is(503);
    server.caller(ADMIN).session("2025-11-25");
}

#[test]
#[ignore = "needs Node"]
fn calls_that_wait_for_a_person_hold_no_slot() {
    let shop = Shop::new();
    let server = shop.serve(&["run", "--max-calls", "1"]);
    let (guest, mut params) = (server.caller(GUEST), call("confirm_task", json!({})));
    params["_meta"] = modern_meta(json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    for _ in 0..3 {
        assert!(poll(&guest, &guest.modern("tools/call", params.clone()).result()).contains("input_required"));
    }
    let session = guest.session("2025-11-25");
    let mut asking = session.post(&request("tools/call", call("confirm", json!({}))));
    let question = asking.message();
    guest.call("echo", json!({ "value": "free" })).answers("free");
    session.post(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": "decline" } })).is(202);
    asking.answers("decline");
}

#[test]
#[ignore = "needs Node"]
fn a_client_that_stopped_reading_holds_no_slot() {
    let shop = Shop::new();
    let server = shop.serve(&["run", "--max-calls", "1"]);
    let (guest, mut params) = (server.caller(GUEST), call("chatty", json!({})));
    params["_meta"] = modern_meta(json!({}));
    params["_meta"]["progressToken"] = 1.into();
    let _unread = guest.begin("tools/call", params);
    server.measures(r#"mcp_calls_total{kind="tool",name="chatty",outcome="ok"} 1"#);
    guest.call("echo", json!({ "value": "free" })).answers("free");
}

#[test]
#[cfg(unix)]
fn connections_past_the_limit_on_files_displace_the_flooders_own() {
    use crate::client::status_line;

    let mut command = crate::support::command("sh", "/".as_ref());
    command.args(["-c", r#"ulimit -n 100 && exec "$0" "$@""#]).arg(crate::server::executable().get_program());
    let server = Server::start_guarded(&mut command);
    let (admin, guest) = (server.caller(ADMIN), server.caller(GUEST));
    let running = admin.begin("tools/call", call("wait_for_file", server.until_released()));
    server.measures("mcp_calls_in_flight 1");
    let (mut idle, mut silent) = (Vec::new(), Vec::new());
    for _ in 0..150 {
        idle.push(guest.begin("tools/call", call("whoami", json!({}))));
        assert_eq!(status_line(idle.last().unwrap()), "HTTP/1.1 200 OK");
        silent.push(std::net::TcpStream::connect(&server.address).unwrap());
    }
    admin.whoami().answers("admin");
    server.release();
    assert_eq!(status_line(&running), "HTTP/1.1 200 OK");
}
