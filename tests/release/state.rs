//! `publish` with a package whose `start` needs a secret.

use crate::package::{self, MANIFEST};
use crate::support::cargo_mcp;
use crate::verdaccio::Verdaccio;

const STATEFUL: &str = r#"version: "1.0"
name: stateful
start: { implementation: ./open.js, function: open }
x-tool: &tool
  description: Stands for any tool
  implementation: ./greet.js
  function: act
  inputSchema: { type: object, properties: {}, additionalProperties: false }
  examples: [{ result: done }]
tools:
  - { <<: *tool, name: tidy }
  - { <<: *tool, name: look, annotations: { readOnlyHint: true } }
"#;

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_tool_that_writes_is_skipped_if_start_needs_a_secret() {
    let (package, npm) = (package::javascript("stateful"), Verdaccio::start());
    package.write(MANIFEST, STATEFUL);
    package.write("greet.js", "export const act = () => 'done';");
    package.write("open.js", "export const open = () => process.env.UNDECLARED.length;");
    package.write(".npmignore", ".env\n");
    let publish = || npm.run(&mut cargo_mcp(package.path(), &["publish", "--dry-run"]));
    publish().exits(1).says("0 passed, 2 failed");
    package.write(".env", "UNDECLARED=1\n");
    publish().exits(0).says("`start` fails without secrets").says("1 passed, 0 failed, 1 skipped");
}
