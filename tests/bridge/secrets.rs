//! Every way by which a function's secret could reach a client, and what a resource's read carries.

use crate::runner::{Calls, each, modern};
use crate::support::session::Session;
use crate::support::{Scratch, cargo_mcp};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

const KEY: &str = "MADEUP p@ss/w\"ö'rd~+\\=";

const MANIFEST: &str = r#"
version: "1.0"
name: secrets
x-entry: &entry
  description: Lets a secret out
  implementation: ./index.js
  environment: [API_KEY, PIN, PEM_KEY, DB_PASS]
x-tool: &tool { <<: *entry, inputSchema: { type: object, additionalProperties: false } }
tools:
  - { <<: *tool, name: forms, function: forms }
  - { <<: *tool, name: blocks, function: blocks, returns: content }
  - { <<: *tool, name: pin, function: pin, outputSchema: { type: object, properties: { pin: { type: integer } } } }
  - { <<: *tool, name: later, function: key, task: true }
  - { <<: *tool, name: shown, function: shown, reveals: [API_KEY] }
  - { <<: *tool, name: relay, function: relay, reveals: [API_KEY, PIN] }
  - { <<: *tool, name: asks, function: asks }
resources:
  - { <<: *entry, name: halves, uri: "a://halves", function: halves }
  - { name: menu, description: The menu, uri: "a://größe", file: ./menu.txt, _meta: { ui: { border: true } } }
prompts:
  - <<: *entry
    name: key
    function: key
    arguments: [{ name: a }]
    complete: { implementation: ./index.js, function: keys }
"#;

const SOURCE: &str = r#"
const { inspect } = require("node:util");
const { API_KEY: key, PIN: pin, PEM_KEY: pem } = process.env;
exports.key = () => key;
exports.keys = () => [key];
exports.pin = () => ({ pin: Number(pin) });
exports.shown = () => `${key} ${pin}`;
exports.relay = (_, context) => context.callTool("shown", {});
exports.forms = () => {
  const forms = [
    encodeURIComponent(key), encodeURI(key), encodeURIComponent(encodeURIComponent(key)),
    new URLSearchParams({ key }).toString().slice(4),
    Object.assign(new URL("https://x.test"), { password: key }).password,
    JSON.stringify(JSON.stringify(key)).slice(3, -3), inspect(key).slice(1, -1), ...pem.split("\n"),
  ];
  console.error(forms.join("\n"), { pem }, "printed");
  return forms;
};
exports.blocks = () => [
  { type: "text", text: key, annotations: { audience: ["user"] }, _meta: { pin: Number(pin) } },
  { type: "image", mimeType: "image/png", data: Buffer.from(`<${key}>`) },
];
exports.halves = (_, context) => {
  context.emit(`<${key.slice(0, 9)}`);
  context.emitBytes(Buffer.from(`${key.slice(9)}>`));
};
exports.asks = async (_, context) => {
  const shown = await context.callTool("shown", {});
  await context.elicit("sure", `Use ${key}?`, { type: "object", properties: {} });
  return shown;
};
"#;

fn serve() -> (Scratch, Session) {
    let files = [("package.json", "{}"), ("mcp-tools.yaml", MANIFEST), ("index.js", SOURCE), ("menu.txt", "Soup")];
    let package = Scratch::with(&files);
    let pem = format!("MADEUP{}\nMADEUP{}", "a".repeat(58), "b".repeat(58));
    let variables = [("API_KEY", KEY), ("PIN", "4821"), ("PEM_KEY", &pem), ("DB_PASS", "user")];
    let server = Session::start(cargo_mcp(package.path(), &["run"]).envs(variables));
    (package, server)
}

#[test]
#[ignore = "needs Node"]
fn what_node_prints_and_returns_is_masked() {
    let (_package, mut server) = serve();
    assert_eq!(server.value("forms", json!({})), Value::from(vec!["[secret]"; 9]));
    server.wait_for_stderr("printed");
    assert!(!server.stderr().contains("MADEUP"), "{}", server.stderr());
}

#[test]
#[ignore = "needs Node"]
fn every_kind_of_result_is_masked_and_stays_well_formed() {
    let (_package, mut server) = serve();
    server.initialize("2025-11-25", json!({}));
    assert_eq!(server.call("pin", json!({}))["structuredContent"], json!({ "pin": "[secret]" }));
    assert_eq!(
        server.call("blocks", json!({}))["content"],
        json!([
            {
                "type": "text",
                "text": "[secret]",
                "annotations": { "audience": ["user"] },
                "_meta": { "pin": "[secret]" },
            },
            { "type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode("<[secret]>") },
        ])
    );
    let halves = server.result("resources/read", json!({ "uri": "a://halves" }))["contents"].take();
    assert_eq!([&halves[0]["text"], &halves[1]["blob"]], ["<[secret]", &BASE64_STANDARD.encode("[secret]>")]);
    assert_eq!(
        server.result("prompts/get", json!({ "name": "key" }))["messages"],
        json!([{ "role": "user", "content": { "type": "text", "text": "[secret]" } }])
    );
    let wanted = json!({ "ref": { "type": "ref/prompt", "name": "key" }, "argument": { "name": "a", "value": "" } });
    assert_eq!(server.result("completion/complete", wanted)["completion"]["values"], json!(["[secret]"]));
}

#[test]
#[ignore = "needs Node"]
fn a_task_keeps_its_result_masked() {
    let (_package, mut server) = serve();
    let polling = |params| modern(params, json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    let mut task = server.result("tools/call", polling(json!({ "name": "later" })));
    while task["status"] == "working" || task["resultType"] == "task" {
        task = server.result("tasks/get", polling(json!({ "taskId": task["taskId"] })));
    }
    assert_eq!(each(&task["result"]["content"], "text"), ["[secret]"]);
}

#[test]
#[ignore = "needs Node"]
fn a_value_is_revealed_only_if_every_entry_on_its_way_says_so() {
    let (_package, mut server) = serve();
    for tool in ["shown", "relay"] {
        assert_eq!(server.text(tool, json!({})), format!("{KEY} [secret]"));
    }
    let asking = |params| modern(params, json!({ "elicitation": {} }));
    let asked = server.result("tools/call", asking(json!({ "name": "asks" })));
    assert_eq!(asked["inputRequests"]["sure"]["params"]["message"], "Use [secret]?");
    let state = asked["requestState"].as_str().unwrap();
    let readable: Vec<_> = state.split('.').flat_map(|part| BASE64_URL_SAFE_NO_PAD.decode(part)).flatten().collect();
    let readable = String::from_utf8_lossy(&readable);
    assert!(readable.contains("[secret] [secret]") && !readable.contains("MADEUP"), "{readable}");
    let again = json!({ "name": "asks", "requestState": state, "inputResponses": { "sure": { "action": "decline" } } });
    assert_eq!(each(&server.result("tools/call", asking(again))["content"], "text"), ["[secret] [secret]"]);
}

#[test]
#[ignore = "needs Node"]
fn a_file_is_read_by_its_encoded_uri_and_keeps_its_meta() {
    let (_package, mut server) = serve();
    for uri in ["a://größe", "a://gr%C3%B6%c3%9fe"] {
        assert_eq!(
            server.result("resources/read", json!({ "uri": uri }))["contents"],
            json!([{ "uri": uri, "text": "Soup", "_meta": { "ui": { "border": true } } }])
        );
    }
}
