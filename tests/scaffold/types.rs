//! Generated types for hard schemas: whatever a schema accepts deserializes, and comes back unchanged.

use crate::desk::{Desk, connect, value};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// By tool name: a `schema`, the `samples` that it accepts, and `lines` that its types must hold.
fn cases() -> Map<String, Value> {
    let mut cases: Map<_, _> = serde_json::from_str(include_str!("hard-schemas.json")).unwrap();
    // Every capitalised word of the fixed part of the file, so that a name that `Context` gains is tried too.
    let words = include_str!("../../src/runtime/api/context.rs").split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.chain(["Default", "Debug", "Clone", "Into", "Sized", "Serialize", "BTreeMap", "Err", "None"]);
    let words: BTreeSet<_> = words.filter(|word| word.starts_with(char::is_uppercase)).collect();
    let each = |make: &dyn Fn(&str) -> Value| words.iter().map(|&word| (word, make(word))).collect::<Value>();
    let schema = json!({
        "$defs": each(&|_| json!({ "enum": ["a"] })),
        "properties": each(&|word| json!({ "$ref": format!("#/$defs/{word}") })),
    });
    cases.insert("taken_names".into(), json!({ "schema": schema, "samples": [each(&|_| json!("a"))] }));
    // Deeper than rustc follows, met from the top and from the bottom.
    let link = |index: usize| json!({ "$ref": format!("#/$defs/Link{index}") });
    let holder = |index: usize| json!({ "type": "object", "properties": { "next": link((index + 1).min(300)) } });
    let links: Value = (0..=300).map(|index| (format!("Link{index}"), holder(index))).collect();
    let upwards: Value = (0..300).step_by(10).rev().map(|index| (format!("at{index}"), link(index))).collect();
    for (name, properties) in [("chain_down", json!({ "at0": link(0) })), ("chain_up", upwards)] {
        let schema = json!({ "$defs": links, "properties": properties });
        let sample = json!({ "at0": (0..50).fold(json!({}), |inner, _| json!({ "next": inner })) });
        cases.insert(name.into(), json!({ "schema": schema, "samples": [sample] }));
    }
    cases
}

fn port(desk: &Desk, name: &str, cases: &Map<String, Value>) -> String {
    let tool = |(name, case): (&String, &Value)| {
        let mut tool = json!({ "name": name, "inputSchema": case["schema"] });
        tool["inputSchema"]["type"] = "object".into();
        if case["is_output"] == true {
            tool["outputSchema"] = tool["inputSchema"].clone();
        }
        tool
    };
    desk.write("tools.json", json!({ "tools": cases.iter().map(tool).collect::<Value>() }).to_string());
    desk.mcp("", &format!("new {name} --from tools.json")).exits(0);
    desk.read(&format!("{name}/src/mcp.rs"))
}

#[test]
fn every_accepted_sample_comes_back_unchanged() {
    let (desk, cases) = (Desk::new(), cases());
    let types = port(&desk, "hard-schemas", &cases);
    desk.is_clean_rust("hard-schemas");
    let functions = desk.read("hard-schemas/src/tools.rs").replace("Result<String,", "Result<serde_json::Value,");
    let echo = "serde_json::from_value(serde_json::json!(_args)).map_err(|error| error.to_string())";
    desk.write("hard-schemas/src/tools.rs", functions.replace("Err(\"not written yet\".into())", echo));

    let mut server = connect(&mut desk.cargo_mcp("hard-schemas", "run"));
    for (name, case) in &cases {
        for line in case["lines"].as_array().into_iter().flatten() {
            assert!(types.contains(line.as_str().unwrap()), "{line} is not in:\n{types}");
        }
        for sample in case["samples"].as_array().unwrap() {
            let mut expected = case["defaults"].as_object().cloned().unwrap_or_default();
            expected.extend(sample.as_object().unwrap().clone());
            assert_eq!(value(&server.call(name, sample.clone())), Value::Object(expected), "{name}");
        }
    }
}

#[test]
fn reordering_a_schema_swaps_no_names() {
    let pairs = |order: [&str; 4]| {
        let properties: Value = order.iter().map(|&key| (key, json!({ "enum": order }))).collect();
        let cases = Map::from_iter([("a".into(), json!({ "schema": { "properties": properties } }))]);
        let types = port(&Desk::new(), "out", &cases);
        let lines: Vec<_> = types.lines().collect();
        let renamed = lines.windows(2).filter(|pair| pair[0].contains("rename ="));
        renamed.map(|pair| pair.concat().split(':').next().unwrap().to_owned()).collect::<BTreeSet<_>>()
    };
    assert_eq!(pairs(["a-b", "a_b", "aB", "A B"]), pairs(["A B", "aB", "a_b", "a-b"]));
}

#[test]
fn the_file_is_refreshed_by_a_build_and_reported_when_stale() {
    let desk = Desk::new();
    desk.mcp("", "new stale-types").exits(0);
    desk.replace("stale-types/mcp-tools.yaml", "Who to greet", "Who to welcome");
    desk.mcp("stale-types", "validate --deny-warnings").exits(1).says("stale-types");
    desk.mcp("stale-types", "call greet name=Ada").exits(0);
    assert!(desk.read("stale-types/src/mcp.rs").contains("    /// Who to welcome\n    pub name: String,"));
}
