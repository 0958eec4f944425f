//! A package's `start` function, as a load balancer sees it.

use crate::server::{ON_A_FREE_PORT, SOON, Server};
use crate::support::session::eventually;
use crate::support::{Scratch, cargo_mcp};
use serde_json::json;

const MANIFEST: &str = r#"version: "1.0"
name: stateful
start: { implementation: ./tools.js, function: open }
tools:
  - { name: die, description: Ends its worker, implementation: ./tools.js, function: die, inputSchema: { type: object } }
"#;

const TOOLS: &str = r#"const fs = require("fs");
exports.open = () => {
  if (fs.existsSync("fail")) throw new Error("no database");
  return { [Symbol.dispose]: () => fs.writeFileSync("closed", "") };
};
exports.die = () => process.exit(3);
"#;

#[test]
#[ignore = "needs Node"]
fn health_follows_start_which_is_retried_without_calls() {
    let package = Scratch::with(&[("mcp-tools.yaml", MANIFEST), ("package.json", "{}"), ("tools.js", TOOLS)]);
    package.write("fail", "");
    let mut server = Server::start(cargo_mcp(package.path(), &["run"]).args(ON_A_FREE_PORT));
    let client = server.client();
    server.line_with("error: `start` failed: no database");
    for _ in 0..2 {
        assert_eq!(client.get("/healthz").is(503).text(), "starting\n");
        std::fs::remove_file(package.join("fail")).unwrap();
        eventually("the server is healthy", SOON, || client.get("/healthz").status == 200);
        package.write("fail", "");
        client.call("die", json!({})).fails("status 3");
    }
    std::fs::remove_file(package.join("fail")).unwrap();
    eventually("the server is healthy", SOON, || client.get("/healthz").status == 200);
    server.terminate();
    server.exits(0);
    assert!(package.join("closed").exists());
}
