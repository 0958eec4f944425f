//! What a session costs, and what its streams carry.

use crate::client::{call, handshake, request};
use crate::server::Server;
use crate::support::session::modern_meta;
use serde_json::json;

#[test]
fn a_failed_handshake_gets_no_session_and_displaces_none() {
    let server = Server::team(&["--max-sessions", "1"]);
    let session = server.client().session("2025-11-25");
    let mut huge = handshake("2025-11-25");
    huge["params"]["capabilities"] = json!({ "experimental": { "zeros": { "all": vec![0; 5000] } } });
    let mut params = call("whoami", json!({}));
    params["_meta"] = modern_meta(huge["params"]["capabilities"].clone());
    server.client().modern("tools/call", params).fails("over the limit");
    for (message, why) in [(request("initialize", json!({})), "protocolVersion"), (huge, "over the limit")] {
        let reply = server.client().post(&message);
        assert_eq!(reply.header("mcp-session-id"), "");
        reply.fails(why);
    }
    session.post(&request("ping", json!({}))).is(200);
}

#[test]
fn the_question_of_a_cancelled_call_is_withdrawn() {
    let server = Server::team(&[]);
    let session = server.client().session("2025-11-25");
    let cancellation =
        |id| json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    let mut stream = session.post(&request("tools/call", call("interview", json!({}))));
    let question = stream.message();
    session.post(&cancellation(json!(7))).is(202);
    assert_eq!(stream.message(), cancellation(question["id"].clone()));
}

#[test]
fn a_faulty_trace_does_not_fail_its_call() {
    let mut params = call("whoami", json!({}));
    params["_meta"] = json!({ "traceparent": 5 });
    Server::team(&[]).client().session("2025-11-25").post(&request("tools/call", params)).answers("anonymous");
}

#[test]
#[ignore = "needs Node"]
fn change_notices_go_to_the_newest_stream() {
    let server = Server::run("behaviour-js");
    let session = server.client().session("2025-11-25");
    let (_lost, mut newest) = (session.get("/mcp").is(200), session.get("/mcp").is(200));
    let switch = json!({ "kind": "tool", "name": "echo", "enabled": false });
    session.post(&request("tools/call", call("toggle", switch))).result();
    assert_eq!(newest.message()["method"], "notifications/tools/list_changed");
}

#[test]
fn a_cancelled_call_that_accepts_only_json_gets_no_stream() {
    let server = Server::team(&[]);
    let session = server.client().session("2025-11-25").with("accept", "application/json");
    let waiting = request("tools/call", call("wait_for_file", server.until_released()));
    let cancellation = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } });
    std::thread::scope(|scope| {
        let caller = scope.spawn(|| session.post(&waiting).is(202).text());
        // The call may not have arrived yet.
        crate::support::session::eventually("the call has ended", crate::server::SOON, || {
            session.post(&cancellation).is(202);
            caller.is_finished()
        });
        assert_eq!(caller.join().unwrap(), "");
    });
}
