//! Flags, variables and files that are read at the start.

use crate::server::{ON_A_FREE_PORT, Server, executable};
use crate::support::{Ran, Scratch, cargo_mcp, fixture, run};
use serde_json::json;
use std::process::Command;

fn refused(flags: &[&str], variables: &[(&str, &str)]) -> Ran {
    run(executable().args(ON_A_FREE_PORT).args(flags).envs(variables.iter().copied())).exits(2)
}

/// The three ways to serve a package.
fn servers() -> [Command; 3] {
    let mut isolated = executable();
    isolated.arg("--isolate");
    [cargo_mcp(&fixture("team"), &["run"]), executable(), isolated]
}

#[test]
fn variables_work_as_flags_and_credentials_are_hidden_from_functions() {
    let credentials =
        [("MCP_TOKEN", "the-first-token"), ("MCP_SSE_TOKEN", "the-second-token"), ("MCP_STATE_KEY", &"k".repeat(32))];
    for (mut command, transport) in servers().into_iter().zip(["http", "sse", "HTTP"]) {
        let server = Server::start(command.envs([("MCP_TRANSPORT", transport), ("PORT", "0")]).envs(credentials));
        assert!(server.address.starts_with("127.0.0.1:") && !server.address.ends_with(":3000"));
        server.client().whoami().is(401);
        server.caller("the-second-token").whoami().answers("token");
        let read = |name| server.caller("the-first-token").call("variable", json!({ "name": name }));
        credentials.iter().for_each(|(name, _)| read(*name).answers("unset"));
        read("PORT").answers("0");
    }
}

#[test]
fn flags_win_over_variables() {
    let variables = [("MCP_TRANSPORT", "stdio"), ("PORT", "none")];
    let server = Server::start(executable().args(ON_A_FREE_PORT).args(["--grant", "notes:delete"]).envs(variables));
    server.client().call("erase", json!({})).answers("erased");
}

#[test]
fn another_address_than_loopback_needs_authentication() {
    for mut command in servers() {
        // An address for documentation, which no machine has.
        let ran = run(command.args(ON_A_FREE_PORT).args(["--host", "192.0.2.1"])).exits(2);
        assert_eq!(ran.says("without authentication").says("--allow-anonymous").stdout, "");
    }
    for unset in ["", "${TOKEN}", " "] {
        refused(&["--host", "192.0.2.1"], &[("MCP_TOKEN", unset)]).says("MCP_TOKEN");
    }
}

#[test]
fn wrong_settings_are_named() {
    refused(&[], &[("MCP_STATE_KEY", "short")]).says("at least 32");
    refused(&["--oauth-issuer", "https://issuer.invalid"], &[]).says("--oauth-audience");
    refused(&["--oauth-issuer", "https://issuer.invalid", "--oauth-audience", "api"], &[]).says("public URL");
    refused(&["--oauth-issuer", "http://issuer.invalid", "--oauth-audience", "https://a.example"], &[]).says("https");
    refused(&["--allowed-origin", "app.example"], &[]).says("--allowed-origin");
    refused(&["--allowed-origin", "https://app.example/page"], &[]).says("--allowed-origin");
    refused(&["--allowed-host", "https://mcp.example"], &[]).says("--allowed-host");
    run(executable().envs([("MCP_TRANSPORT", "http"), ("PORT", "http")])).exits(2).says("PORT is `http`");
    run(executable().env("MCP_TRANSPORT", "pigeon")).exits(2).says("MCP_TRANSPORT is `pigeon`");
}

#[test]
fn a_bad_tokens_file_is_named_and_never_quoted() {
    let entry = json!({ "name": "a", "token": "do-not-print" });
    let files = [
        (json!({ "tokens": ["do-not-print"] }), "departs from the form"),
        (json!({ "tokens": [] }), "no tokens"),
        (json!({ "tokens": [entry, entry] }), "used twice"),
        (json!({ "tokens": [{ "name": "a", "token": " " }] }), "empty"),
    ];
    for (contents, why) in files {
        let scratch = Scratch::with(&[("tokens.json", &contents.to_string())]);
        let ran = refused(&["--tokens-file", scratch.join("tokens.json").to_str().unwrap()], &[]).says(why);
        assert!(!ran.stderr.contains("do-not-print"));
    }
    refused(&["--tokens-file", "absent.json"], &[]).says("absent.json");
}

#[test]
fn a_port_in_use_is_named() {
    let server = Server::team(&[]);
    let port = server.address.rsplit(':').next().unwrap();
    run(executable().args(["--transport", "http", "--port", port])).exits(3).says(&server.address).says("--port");
}
