//! The gate checks HTTP tools against their examples' replies, and sends no write to the real API.

use crate::package::{self, MANIFEST};
use crate::support::cargo_mcp;
use crate::verdaccio::Verdaccio;
use std::net::TcpListener;

const ENTRIES: &str = r#"
  - name: create
    description: Create an issue
    http: POST /issues
    inputSchema: &none { type: object, properties: {}, additionalProperties: false }
    timeout: 5s
    examples:
      - api: { expect: { request: POST /issues, headers: { Authorization: Bearer test-TOKEN } } }
      - {}
  - name: anonymous
    description: Write without credentials
    http: { request: DELETE /issues, auth: {} }
    inputSchema: *none
    timeout: 5s
    examples: [{}]
  - name: tidy
    description: Call a tool that writes
    implementation: ./tidy.js
    function: tidy
    inputSchema: *none
    annotations: { readOnlyHint: true }
    examples:
      - api: { expect: { request: DELETE /issues } }
      - {}
      - skip: not yet
prompts:
  - { name: hello, description: Say hello to all, template: Hello, examples: [{ result: Hello }] }
"#;

#[test]
#[ignore = "needs Node and the tools in tests/tools"]
fn writes_are_checked_against_replies_or_skipped() {
    let real = TcpListener::bind("127.0.0.1:0").unwrap();
    let api =
        format!("apis: {{ tracker: {{ url: 'http://{}', auth: {{ bearer: TOKEN }} }} }}", real.local_addr().unwrap());
    let (registry, package) = (Verdaccio::start(), package::javascript("tracker"));
    package.write("tidy.js", "export const tidy = (_, context) => context.callTool('anonymous');\n");
    package.write(MANIFEST, package.read(MANIFEST) + ENTRIES + &api);
    let publish = || registry.run(cargo_mcp(package.path(), &["publish", "--dry-run"]).env("TOKEN", "hunter2-hunter2"));
    publish()
        .exits(0)
        .says("Skipped create example 2: it could write to the real API")
        .says("Skipped anonymous example 1")
        .says("Skipped tidy example 2: it calls `anonymous`")
        .says("Passed prompt hello example 1")
        .says("4 passed, 0 failed, 4 skipped");
    package.replace(MANIFEST, "expect: { request: DELETE /issues", "expect: { request: DELETE /other");
    publish().exits(1).says("expected: DELETE /other").says("sent: DELETE /issues");
    real.set_nonblocking(true).unwrap();
    assert!(real.accept().is_err(), "the real API was reached");
}
