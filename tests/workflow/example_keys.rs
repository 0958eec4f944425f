//! Examples that set variables, answer questions or are skipped, and those of resources and prompts.

use crate::NO_ARGUMENTS;
use crate::support::{Scratch, cargo_mcp, run};

const SOURCE: &str = r#"
const form = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] };
let count = 0;
exports.count = () => ++count;
exports.region = () => process.env.REGION ?? "unset";
exports.note = ({ id }) => (id === "7" ? { id, region: process.env.REGION } : null);
exports.ask = async (_, context) => {
  const first = await context.elicit("first", "How old?", form);
  if (first.action !== "accept") return first.action;
  const second = await context.elicit("second", "And your friend?", form);
  return first.content.age - second.content.age + count;
};
exports.summarize = async (_, context) => {
  const messages = [{ role: "user", content: { type: "text", text: "Summarize" } }];
  return (await context.sample("model", { messages, maxTokens: 5 })).content.text;
};
exports.open = () => {
  require("node:fs").writeFileSync("lock", "", { flag: "wx" });
  return { [Symbol.dispose]: () => require("node:fs").rmSync("lock") };
};
"#;

fn tool(name: &str, more: &str, examples: &[&str]) -> String {
    let function = format!("implementation: ./tools.js, function: {name}, inputSchema: {NO_ARGUMENTS}");
    format!(
        "  - {{ name: {name}, description: A tool for a test, {function}, examples: [{}], {more} }}\n",
        examples.join(", ")
    )
}

fn package(entries: &str) -> Scratch {
    Scratch::with(&[
        ("package.json", r#"{ "name": "keys", "version": "1.0.0" }"#),
        ("tools.js", SOURCE),
        ("rules.md", "# Rules\nBe kind.\n"),
        ("mcp-tools.yaml", &format!("version: '1.0'\nname: keys\n{entries}")),
    ])
}

#[test]
#[ignore = "needs Node"]
fn an_examples_variables_win_and_reach_no_other_example() {
    let examples = [
        "{ result: north }",
        "{ environment: { REGION: south }, result: south }",
        "{ environment: { OTHER: 1 }, result: north }",
        "{ environment: { REGION: '' }, result: unset }",
        "{ result: north }",
    ];
    let counted = ["{ result: 1 }", "{ environment: { A: a }, result: 1 }", "{ result: 2 }"];
    let keyed = ["{ environment: { KEY: test-key } }", "{ error: 'set for the server: KEY' }"];
    let tools =
        [tool("region", "", &examples), tool("count", "", &counted), tool("note", "environment: [KEY]", &keyed)];
    let package = package(&format!("tools:\n{}", tools.concat()));
    run(cargo_mcp(package.path(), &["test"]).env("REGION", "north")).exits(0).says("10 passed, 0 failed");
    package.write(".env", "REGION=north");
    package.mcp("", &["test", "region"]).exits(0).says("5 passed, 0 failed");

    // With `start` the servers take turns, so that one lock serves both.
    let start = "start: { implementation: ./tools.js, function: open }\ntools:";
    package.replace("mcp-tools.yaml", "tools:", start);
    package.mcp("", &["test", "region"]).exits(0).says("5 passed, 0 failed");
}

#[test]
#[ignore = "needs Node"]
fn questions_are_answered_in_order_in_every_revision() {
    let right = [
        "{ answers: [{ age: 40 }, { age: 30 }], result: 11 }",
        "{ answers: [decline], result: decline }",
        "{ error: elicitation }",
    ];
    let wrong = ["{ answers: [{ age: 40 }] }", "{ answers: [cancel, decline] }", "{ answers: [{ age: old }] }"];
    let sampled = ["{ sampling: [Short], result: Short }", "{ sampling: [] }"];
    for task in ["", "task: true"] {
        let asking = tool("ask", task, &[right, wrong].concat());
        let package =
            package(&format!("tools:\n{}{asking}{}", tool("count", "", &["{}"]), tool("summarize", task, &sampled)));
        for revision in ["2026-07-28", "2025-06-18"] {
            package
                .mcp("", &["test", "--protocol", revision])
                .exits(1)
                .says("5 passed, 4 failed")
                .says("ask example 4\n`answers` has nothing for the form \"And your friend?\"")
                .says("ask example 5\nno form was shown for the answer \"decline\"")
                .says("does not fit the form \"How old?\": /age")
                .says("summarize example 2\n`sampling` has no reply");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn resources_and_prompts_have_examples_and_any_can_be_skipped() {
    let package = package(
        "resources:
  - { name: rules, uri: 'team://rules', file: ./rules.md, examples: [{ contains: Be kind }, { contains: Be rude }] }
  - name: note
    uriTemplate: 'notes://{id}'
    implementation: ./tools.js
    function: note
    examples:
      - { uri: 'notes://7', environment: { REGION: west }, result: { region: west } }
      - { uri: 'notes://8', error: unknown resource }
      - { result: never, skip: the <notes> are offline }
prompts:
  - name: review
    arguments: [{ name: topic, required: true }]
    template: Review {{topic}}
    examples: [{ arguments: { topic: 5 }, result: Review 5 }, { error: topic }, {}]
",
    );
    let ran = package.mcp("", &["test", "--junit", "report.xml"]).exits(1).says("5 passed, 2 failed, 1 skipped");
    ran.says("Skipped resource note example 3: the <notes> are offline")
        .says("resource rules example 2\nexpected a result that contains \"Be rude\"")
        .says("Failed prompt review example 3");
    assert!(package.read("report.xml").contains(r#"<skipped message="the &lt;notes&gt; are offline"/>"#));
    package.mcp("", &["test", "note"]).exits(0).says("2 passed, 0 failed, 1 skipped");
    package.mcp("", &["validate"]).says("needs the `uri` to read").says("arguments lack `topic`");
}
