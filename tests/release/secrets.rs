//! `publish` gives the user's secrets only to tools that are read-only.

use crate::package::{self, MANIFEST};
use crate::support::cargo_mcp;
use crate::verdaccio::Verdaccio;
use serde_json::{Value, json};

/// Each function records the secrets that it can reach, as a dotenv library would too.
const TOOLS: &str = r#"import fs from "node:fs";
const record = (name) => {
  const reached = ["ACME_KEY", "UNDECLARED", "OTHER_TOKEN", "NPM_TOKEN", "REGION"].filter((key) => process.env[key]);
  fs.appendFileSync(process.env.RECORD, `${name}: ${reached}${fs.existsSync(".env") ? " and .env" : ""}\n`);
  return "done";
};
export const look = () => record("look");
export const create = () => record("create");
export const tidy = () => record("tidy");
export const lookThenCreate = (_, context) => context.callTool("create", {});
export const lookThenTidy = (_, context) => context.callTool("tidy", {});
export const tidyThenCreate = (_, context) => context.callTool("create", {});
"#;

fn tool(name: &str, function: &str, is_read_only: bool, environment: Value) -> Value {
    json!({
        "name": name,
        "description": format!("Stands for a tool that would {name}"),
        "implementation": "./greet.js",
        "function": function,
        "annotations": { "readOnlyHint": is_read_only },
        "environment": environment,
        "inputSchema": { "type": "object", "properties": {}, "additionalProperties": false },
        "examples": [{ "arguments": {}, "result": "done" }],
    })
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_tool_that_writes_gets_no_secret_however_it_is_reached() {
    let (package, npm) = (package::javascript("careful"), Verdaccio::start());
    let tools = [
        tool("look", "look", true, json!(["ACME_KEY"])),
        tool("create", "create", false, json!(["ACME_KEY"])),
        tool("tidy", "tidy", false, json!([{ "name": "REGION", "secret": false }])),
        tool("look_then_create", "lookThenCreate", true, json!([])),
        tool("look_then_tidy", "lookThenTidy", true, json!([])),
        tool("tidy_then_create", "tidyThenCreate", false, json!([])),
    ];
    package.write(MANIFEST, format!("{:#}", json!({ "version": "1.0", "name": "careful", "tools": tools })));
    package.write("greet.js", TOOLS);
    package.write(".npmignore", ".env\nrecord\n");
    for in_shell in [None, Some(("ACME_KEY", "q7Zp2mXw9Lk4"))] {
        let key = if in_shell.is_some() { "" } else { "ACME_KEY=q7Zp2mXw9Lk4\n" };
        package.write(".env", format!("{key}UNDECLARED=1\nREGION=eu\n"));
        package.write("record", "");
        let mut publish = cargo_mcp(package.path(), &["publish", "--dry-run"]);
        publish.env("RECORD", package.join("record")).env("OTHER_TOKEN", "1").env("NPM_TOKEN", "1").envs(in_shell);
        let ran = npm
            .run(&mut publish)
            .exits(0)
            .says("create example 1: it is not read-only, and uses the secret ACME_KEY")
            .says("look_then_create example 1: it calls `create`")
            .says("tidy_then_create example 1: it is not read-only, and calls a tool that needs a secret")
            .says("3 passed, 0 failed, 3 skipped");
        assert!(!ran.stderr.contains("ACME_KEY is not set"), "{}", ran.stderr);
        let expected = "look: ACME_KEY,UNDECLARED,OTHER_TOKEN,REGION and .env\ntidy: REGION\ntidy: REGION\n";
        assert_eq!(package.read("record"), expected);
    }
}
