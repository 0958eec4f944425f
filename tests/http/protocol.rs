//! What the conformance suite leaves out: older revisions, bad messages, cancellation and the stateless mode.

use crate::client::{answering, call, handshake, request};
use crate::server::{Server, executable};
use crate::support::session::{Session, modern_meta, text};
use serde_json::{Value, json};

#[test]
fn every_older_revision_gets_a_session() {
    let server = Server::team(&[]);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let session = server.client().session(version);
        let result = session.post(&request("tools/call", call("whoami", Value::Null))).result();
        assert_eq!((text(&result), result.get("resultType")), ("anonymous", None));
        session.post(&request("tools/call", call("absent", json!({})))).is(200).fails("unknown tool");
        session.post(&request("absent", json!({}))).is(200).fails("unknown method");
    }
    assert_eq!(server.client().post(&handshake("2020-01-01")).result()["protocolVersion"], "2025-11-25");
    server.client().post(&request("ping", json!({}))).is(400);
}

#[test]
fn a_reply_is_the_same_whatever_accept_allows() {
    let server = Server::team(&[]);
    let forms = ["text/event-stream, application/json", "*/*", "application/*;q=0.9, text/*", "application/json"];
    let mut incapable = call("interview", json!({}));
    incapable["_meta"] = modern_meta(json!({}));
    let calls = [
        call("echo", json!({ "text": "\"é\"\n" })),
        call("echo", json!({ "text": [] })),
        call("whoami", Value::Null),
        call("erase", json!({})),
        call("absent", json!({})),
        incapable,
    ];
    for params in calls {
        let mut usual = server.client().modern("tools/call", params.clone());
        let usual = (usual.status, usual.message());
        for accept in forms {
            let mut reply = server.client().with("accept", accept).modern("tools/call", params.clone());
            assert_eq!((reply.status, reply.message()), usual, "{accept}");
        }
    }
}

#[test]
fn only_a_client_that_expects_it_gets_an_event_without_data() {
    let server = Server::team(&[]);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let session = server.client().with("accept", "text/event-stream").session(version);
        let stream = session.post(&request("tools/call", call("whoami", json!({})))).text();
        assert_eq!(stream.lines().any(|line| line.trim() == "data:"), version == "2025-11-25", "{stream}");
    }
}

#[test]
fn malformed_capabilities_are_refused() {
    let server = Server::team(&[]);
    for capabilities in
        [json!({ "elicitation": true }), json!({ "extensions": { "io.modelcontextprotocol/tasks": true } })]
    {
        let mut params = call("whoami", json!({}));
        params["_meta"] = modern_meta(capabilities);
        assert_eq!(server.client().modern("tools/call", params).is(400).message()["error"]["code"], -32602);
    }
}

#[test]
#[ignore = "takes 15 seconds"]
fn a_long_quiet_call_sends_keep_alives() {
    let server = Server::team(&[]);
    let waiting = call("wait_for_file", server.until_released());
    let sessions = ["2025-03-26", "2025-11-25"].map(|version| server.client().session(version));
    let older = sessions.map(|session| session.post(&request("tools/call", waiting.clone())));
    let modern = server.client().modern("tools/call", waiting);
    std::thread::sleep(std::time::Duration::from_millis(500));
    server.release();
    let comments =
        older.into_iter().chain([modern]).map(|mut reply| reply.text().lines().filter(|line| *line == ":").count());
    // A stream opens with a comment, unless it opens with the event that lets its client resume.
    assert_eq!(comments.collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn progress_comes_on_the_calls_own_stream_before_its_result() {
    let server = Server::team(&[]);
    let mut params = call("count", json!({}));
    params["_meta"]["progressToken"] = "mine".into();
    let legacy = server.client().session("2025-11-25").post(&request("tools/call", params.clone()));
    params["_meta"] = modern_meta(json!({}));
    params["_meta"]["progressToken"] = "mine".into();
    for mut reply in [server.client().modern("tools/call", params), legacy] {
        for done in [1.0, 2.0, 3.0] {
            let report = json!({ "progressToken": "mine", "progress": done, "total": 3.0, "message": "counting" });
            assert_eq!(reply.message()["params"], report);
        }
        reply.answers("counted");
    }
}

#[test]
fn a_modern_client_cancels_by_hanging_up() {
    let server = Server::team(&[]);
    for client in [server.client(), server.client().with("accept", "text/event-stream, application/json")] {
        let connection = client.begin("tools/call", call("wait_for_file", server.until_released()));
        server.measures("mcp_calls_in_flight 1");
        drop(connection);
        server.measures("mcp_calls_in_flight 0");
    }
    server.measures(r#"mcp_calls_total{kind="tool",name="wait_for_file",outcome="cancelled"} 2"#);
}

#[test]
fn an_older_client_cancels_by_saying_so() {
    let server = Server::team(&[]);
    let session = server.client().session("2025-11-25");
    let waiting = request("tools/call", call("wait_for_file", server.until_released()));
    let _cancelled = session.post(&waiting);
    server.measures("mcp_calls_in_flight 1");
    session
        .post(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } }))
        .is(202);
    server.measures("mcp_calls_in_flight 0");

    let hung_up = server.client().session("2025-11-25").post(&waiting);
    server.measures("mcp_calls_in_flight 1");
    drop(hung_up);
    session.post(&request("ping", json!({}))).result();
    server.release();
    server.measures(r#"mcp_calls_total{kind="tool",name="wait_for_file",outcome="ok"} 1"#);
}

#[test]
fn an_older_client_resumes_a_broken_stream() {
    let server = Server::team(&[]);
    let session = server.client().session("2025-11-25");
    let mut broken = session.post(&request("tools/call", call("wait_for_file", server.until_released())));
    let last = broken.field("id:").unwrap();
    drop(broken);
    let resumed = session.with("last-event-id", &last).get("/mcp").is(200);
    server.release();
    resumed.answers("released");
}

#[test]
fn a_modern_request_cannot_be_a_handshake() {
    let mut message = handshake("2025-11-25");
    message["params"]["_meta"] = modern_meta(json!({}));
    assert_eq!(Server::team(&[]).client().post(&message).is(404).message()["error"]["code"], -32601);
    let reply = Session::start(&mut executable()).request("initialize", message["params"].take());
    assert_eq!(reply["error"]["code"], -32601);
}

#[test]
fn only_2025_03_26_takes_batches() {
    let server = Server::team(&[]);
    let echo = |id: u8| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": call("echo", json!({ "text": id })) });
    let batch = json!([echo(1), { "jsonrpc": "2.0", "method": "notifications/roots/list_changed" }, echo(2)]);
    let session = server.client().session("2025-03-26");
    let mut reply = session.post(&batch).is(200);
    let mut answers =
        [reply.message(), reply.message()].map(|answer| format!("{} {}", answer["id"], text(&answer["result"])));
    answers.sort();
    assert_eq!((answers, reply.event()), (["1 1".into(), "2 2".into()], None));
    session.post(&json!([])).is(400);
    server.client().session("2025-06-18").post(&batch).is(400);
}

#[test]
fn bad_messages_get_errors() {
    let server = Server::team(&[]);
    let (client, session) = (server.client(), server.client().session("2025-11-25"));
    for body in ["", "{", "not json"] {
        assert_eq!(client.send("POST", "/mcp", body).is(400).fails("JSON")["error"]["code"], -32700);
    }
    for message in [json!(1), json!({}), json!({ "id": 1, "method": "ping" }), json!({ "jsonrpc": "2.0", "id": 1 })] {
        assert_eq!(session.post(&message).is(400).message()["error"]["code"], -32600, "{message}");
    }
    for method in ["tools/call", "prompts/get", "resources/read", "resources/subscribe", "logging/setLevel"] {
        assert_eq!(session.post(&request(method, json!({}))).message()["error"]["code"], -32602, "{method}");
    }
    for method in ["subscriptions/listen", "completion/complete"] {
        assert_eq!(client.modern(method, json!({})).message()["error"]["code"], -32602, "{method}");
    }
    client.with("content-type", "text/plain").whoami().is(415);
    client.with("accept", "text/html").whoami().is(406);
    client.get("/").is(404).fails("/mcp");
    client.send("POST", "/messages?sessionId=absent", "{}").is(404);
    client.whoami().answers("anonymous");
}

#[test]
fn no_question_is_asked_twice_when_their_order_changes() {
    let server = Server::team(&[]);
    let (client, params) = (server.client(), call("shuffled_interview", json!({})));
    let first = client.modern("tools/call", params.clone()).result();
    let second = client.modern("tools/call", answering(params.clone(), &first, "name", "Ada")).result();
    client.modern("tools/call", answering(params, &second, "colour", "green")).answers("Ada likes green");
}

#[test]
fn the_stateless_mode_serves_older_clients_without_a_session() {
    let server = Server::team(&["--stateless", "--max-sessions", "0"]);
    let client = server.client().with("mcp-protocol-version", "2025-11-25");
    assert_eq!(client.post(&handshake("2025-11-25")).is(200).header("mcp-session-id"), "");
    client.post(&request("tools/call", call("whoami", json!({})))).answers("anonymous");
    client.post(&request("tools/call", call("interview", json!({})))).fails("does not support elicitation");
    client.get("/mcp").is(405);
}
