//! Retries, time limits, cancellation, and what a caller is told when a request fails.

use crate::api::{Api, Reply};
use crate::package::{Served, tool, with};
use crate::support::session::{SOON, eventually};
use serde_json::json;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

fn serve(api: &Api) -> Served {
    let tools = ["GET", "PUT", "POST", "PATCH"].map(|verb| tool(&verb.to_lowercase(), json!(format!("{verb} /")), &[]));
    Served::at(&api.url, &tools)
}

#[test]
fn only_an_idempotent_request_is_retried() {
    let api = Api::replying([Reply::HangUp, Reply::status(503), Reply::status(200), Reply::status(503)]);
    let mut served = serve(&api);
    served.ok("put", json!({}));
    served.fails("post", json!({}), "503 Service Unavailable");
    served.fails("patch", json!({}), "503 Service Unavailable");
    served.fails("get", json!({}), "503 Service Unavailable");
    assert_eq!(api.lines(), ["PUT /", "PUT /", "PUT /", "POST /", "PATCH /", "GET /", "GET /", "GET /"]);
}

#[test]
fn a_broken_post_says_that_its_outcome_is_unknown() {
    let api = Api::replying([Reply::HangUp]);
    serve(&api).fails("post", json!({}), "its outcome is unknown");
    assert_eq!(api.lines(), ["POST /"]);
}

#[test]
fn a_post_that_could_not_connect_says_that_nothing_was_sent() {
    // It does not speak TLS, so the handshake fails.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://ada:open-sesame@{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.accept().is_ok());
    let error = Served::at(&url, &[tool("post", json!("POST /"), &[])]).fails("post", json!({}), "nothing was sent");
    assert!(error.starts_with("cannot reach https://127.0.0.1:"), "{error}");
}

#[test]
fn retry_after_is_obeyed() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let arrivals = times.clone();
    let api = Api::start(move |_| {
        let mut arrivals = arrivals.lock().unwrap();
        arrivals.push(Instant::now());
        if arrivals.len() == 1 { Reply::status(429).header("retry-after", "1") } else { Reply::status(200) }
    });
    serve(&api).ok("get", json!({}));
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn a_retry_after_past_the_time_limit_is_reported_at_once() {
    for wait in ["120", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let api = Api::replying([Reply::status(429).header("retry-after", wait)]);
        serve(&api).fails("get", json!({}), &format!("429 Too Many Requests\nRetry-After: {wait}"));
        assert_eq!(api.lines(), ["GET /"]);
    }
}

#[test]
fn the_time_limit_ends_the_request() {
    let api = Api::replying([Reply::Never]);
    let mut served = Served::at(&api.url, &[with(tool("post", json!("POST /"), &[]), json!({ "timeout": "300ms" }))]);
    // On a busy machine, the time can be up before anything is sent.
    eventually("a request has arrived", SOON, || {
        assert!(served.fails("post", json!({}), "timed out after 300ms").contains("its outcome is unknown"));
        !api.requests().is_empty()
    });
    eventually("the connection is closed", SOON, || api.abandoned() > 0);
}

#[test]
fn cancellation_ends_the_request() {
    let api = Api::replying([Reply::Never]);
    let mut served = Served::at(&api.url, &[with(tool("get", json!("GET /"), &[]), json!({ "timeout": "none" }))]);
    let id = served.session.begin("tools/call", json!({ "name": "get" }));
    eventually("the request has arrived", SOON, || api.requests().len() == 1);
    served
        .session
        .send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    eventually("the connection is closed", SOON, || api.abandoned() == 1);
}

#[test]
fn a_post_that_is_redirected_is_sent_once_and_a_circle_ends() {
    let api = Api::replying([Reply::status(303).header("location", "/made"), Reply::status(200)]);
    serve(&api).ok("post", json!({}));
    assert_eq!(api.lines(), ["POST /", "GET /made"]);
    let api = Api::replying([Reply::status(302).header("location", "/")]);
    serve(&api).fails("get", json!({}), "it redirects 10 times or more");
    assert_eq!(api.requests().len(), 11);
}

#[test]
fn a_post_whose_address_has_moved_is_no_success() {
    let api = Api::replying([Reply::status(301).header("location", "/moved"), Reply::status(200)]);
    serve(&api).fails("post", json!({}), "301");
    assert_eq!(api.lines(), ["POST /"]);
}

#[test]
fn an_open_schema_lets_no_argument_take_the_place_of_a_renamed_one() {
    let api = Api::ok();
    let http = json!({ "request": "GET /projects/{id}", "arguments": { "project": { "name": "id" } } });
    let mut get = tool("get", http, &[]);
    get["inputSchema"] = json!({
        "type": "object", "properties": { "project": { "enum": ["web"] } }, "required": ["project"],
    });
    let mut served = Served::at(&api.url, &[get]);
    served.fails("get", json!({ "id": "secret", "project": "web" }), "send it as `project`");
    served.ok("get", json!({ "project": "web" }));
    assert_eq!(api.lines(), ["GET /projects/web"]);
}
