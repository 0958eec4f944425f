//! `cargo mcp test`.

use crate::support::Scratch;
use crate::{NO_ARGUMENTS, entry, write_package};

const SOURCE: &str = r#"
use serde_json::{Value, json};
pub fn total(value: Value) -> Result<Value, String> { Ok(json!({ "sum": value["n"].as_f64().unwrap() + 1.0, "unit": "<m>" })) }
pub fn first(value: Value) -> Result<String, String> { Ok(value["text"].as_str().unwrap()[..1].into()) }
pub fn negate(value: Value) -> Result<i64, String> { Ok(-value["n"].as_i64().unwrap()) }
pub fn declines() -> Result<u8, String> { Err("the worker union timed out after lunch".into()) }
pub fn spins() -> Result<u8, String> { loop { std::thread::park() } }
pub fn writes() -> Result<u8, std::io::Error> { std::fs::write("written", "").map(|()| 0) }
"#;
const NUMBER: &str =
    "{ type: object, properties: { n: { type: integer } }, required: [n], additionalProperties: false }";
const READS: &str = "annotations: { readOnlyHint: true }";

#[test]
fn examples_pass_fail_and_are_reported() {
    let scratch = Scratch::new();
    let right = "examples: [{ arguments: { n: 1 }, result: { sum: 2 } }, { arguments: {}, error: /n }]";
    let wrong = "examples: [{ arguments: { n: 1 }, result: 1 }, { arguments: { n: 1 }, error: <never> }]";
    write_package(
        &scratch,
        ".",
        "examples",
        "",
        &[entry("total", NUMBER, right), entry("negate", NUMBER, wrong), entry("writes", NO_ARGUMENTS, "")],
        SOURCE,
    );
    scratch.mcp("", &["test", "tot"]).exits(0).says("2 passed, 0 failed");
    scratch.mcp("", &["test", "nothing"]).exits(2).says("no tool's name contains");
    let ran = scratch.mcp("", &["test", "--junit", "out/report.xml"]).exits(1);
    ran.says("expected: 1\n    actual: -1").says("have no example: writes").says("2 passed, 2 failed");
    let report = scratch.read("out/report.xml");
    assert!(
        report.contains(r#"tests="4" failures="2""#) && report.contains("&lt;never&gt;") && !report.contains("<never>"),
        "{report}"
    );
}

#[test]
fn generated_calls_find_panics_time_outs_and_bad_results_in_read_only_tools() {
    let scratch = Scratch::new();
    let entries = [
        entry("total", NUMBER, READS),
        entry("declines", NO_ARGUMENTS, READS),
        entry(
            "first",
            "{ type: object, properties: { text: { type: string } }, required: [text], additionalProperties: false }",
            READS,
        ),
        entry("negate", NUMBER, &format!("{READS}, outputSchema: {{ type: integer, minimum: 0 }}")),
        entry("spins", NO_ARGUMENTS, &format!("{READS}, timeout: 100ms")),
        entry("writes", NO_ARGUMENTS, ""),
        entry("declines", NO_ARGUMENTS, &format!("{READS}, enabled: false")).replacen("declines", "dormant", 1),
    ];
    write_package(&scratch, ".", "generated", "", &entries, SOURCE);
    let verdicts = || {
        let ran = scratch
            .mcp("", &["test", "--generate", "30", "--seed", "5"])
            .exits(1)
            .says("1 passed, 3 failed, 1 skipped");
        let ran = ran.says("Skipped declines 1 generated call, 1 returned an error: no call succeeded");
        let ran = ran.says("`dormant` is switched off");
        let ran =
            ran.says("the function panicked").says("does not match its outputSchema").says("timed out after 100ms");
        ran.stderr.lines().filter(|line| line.starts_with("  arguments: ")).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(), verdicts());
    assert!(!scratch.join("written").exists());
}
