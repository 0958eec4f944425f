//! `--search` with OAuth and metrics, which look at the tool behind a caller.

use crate::issuer::Issuer;
use crate::server::{ADMIN, Server};
use serde_json::json;

#[test]
fn a_caller_asks_for_the_scopes_of_the_real_tool() {
    let issuer = Issuer::start();
    let server = issuer.server(&["--search"]);
    let erase = |scope| {
        server.caller(&issuer.token(json!({ "scope": scope }))).call("call_write_tool", json!({ "name": "erase" }))
    };
    assert!(erase("notes:read").is(403).header("www-authenticate").contains(r#"scope="notes:delete""#));
    erase("notes:delete").answers("erased");
}

#[test]
fn logs_and_metrics_name_the_real_tool() {
    let server = Server::guarded(&["--search"]);
    server.caller(ADMIN).call("call_write_tool", json!({ "name": "erase" })).answers("erased");
    server.line_with(r#"tool="erase""#);
    let mut metrics = server.caller(ADMIN).get("/metrics");
    let text = metrics.text();
    assert!(text.contains(r#""erase""#) && !text.contains("call_write_tool"), "{text}");
}
