//! The official TypeScript clients: 2.x in both protocol eras, and 1.x.

use crate::server::{GUEST, Server, node};
use crate::support::{CARGO_MCP, cargo_mcp, fixture, run};

/// Each client, with the revision that it reports; 1.x reports none.
const CLIENTS: [(&str, &str); 3] = [("modern", "2026-07-28"), ("legacy", "2025-11-25"), ("v1", "")];

#[track_caller]
fn works((client, revision): (&str, &str), target: &[&str]) {
    assert_eq!(run(node().args(["interop.mjs", client]).args(target).env("TOKEN", GUEST)).exits(0).stdout, revision);
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn over_stdio() {
    let package = fixture("team");
    // Built first, because the clients do not wait long for a first answer.
    run(&mut cargo_mcp(&package, &["call", "whoami"])).exits(0);
    for client in CLIENTS {
        works(client, &["stdio", CARGO_MCP, "mcp", "run", "--path", package.to_str().unwrap()]);
    }
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn over_streamable_http() {
    for server in [Server::run("team"), Server::guarded(&[])] {
        CLIENTS.into_iter().for_each(|client| works(client, &["http", &server.url("/mcp")]));
    }
}

#[test]
#[ignore = "needs Node and `npm ci` in tests/tools"]
fn over_sse() {
    for server in [Server::run("team"), Server::guarded(&[])] {
        CLIENTS[1..].iter().for_each(|&client| works(client, &["sse", &server.url("/sse")]));
    }
}
