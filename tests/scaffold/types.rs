//! Generated types for hard schemas: whatever a schema accepts deserializes, and comes back unchanged.

use crate::desk::{Desk, connect, value};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// By tool name: a `schema`, the `samples` that it accepts, and `lines` that its types must hold.
fn cases() -> Map<String, Value> {
    let mut cases: Map<_, _> = serde_json::from_str(include_str!("hard-schemas.json")).unwrap();
    cases.extend(serde_json::from_str::<Map<_, _>>(include_str!("shared-types.json")).unwrap());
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
    let step = |index: usize| json!({ "$ref": format!("#/$defs/Step{}", index.min(150)) });
    let choice = |index: usize| {
        let branch = |tag| json!({ "properties": { "tag": { "const": tag }, "next": step(index + 1) } });
        json!({ "type": "object", "required": ["tag"], "oneOf": [branch("a"), branch("b")] })
    };
    let steps: Value = (0..=150).map(|index| (format!("Step{index}"), choice(index))).collect();
    let schema = json!({ "$defs": steps, "properties": { "first": step(0) } });
    let sample = json!({ "first": (0..12).fold(json!({ "tag": "a" }), |next, _| json!({ "tag": "b", "next": next })) });
    cases.insert("chain_of_unions".into(), json!({ "schema": schema, "samples": [sample] }));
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

const NOTES: &str = r#"version: "1.0"
name: notes
tools:
  - name: get
    description: Gets one note
    implementation: src/lib.rs
    function: get
    inputSchema: &by_order
      type: object
      additionalProperties: false
      required: [order]
      properties: { order: { title: Order, description: Which note, enum: [newest, most-read] } }
    outputSchema: &note { title: Note, type: object, required: [text], properties: { text: { type: string } } }
  - { name: take, description: Takes one note, implementation: src/lib.rs, function: take, inputSchema: *by_order,
      outputSchema: *note }
"#;

#[test]
fn shared_types_keep_the_names_of_their_places() {
    let library = r#"mod mcp;
        use mcp::{GetOrder::*, Note, TakeOutput};
        pub fn get(args: mcp::GetArgs) -> Result<mcp::GetOutput, String> {
            Ok(Note { text: format!("{:>10} {} {}", args.order, Newest.as_str(), mcp::TakeOrder::Newest == Newest) })
        }
        pub fn take(mcp::TakeArgs { order }: mcp::TakeArgs) -> Result<TakeOutput, String> {
            get(mcp::TakeArgs { order })
        }"#;
    let desk = Desk::new();
    desk.mcp("", "new shared-types").exits(0);
    desk.write("shared-types/mcp-tools.yaml", NOTES);
    desk.write("shared-types/src/lib.rs", format!("#![deny(warnings)]\n{library}"));
    let printed = desk.mcp("shared-types", "call take order=most-read").exits(0).stdout;
    assert!(printed.contains("\" most-read newest true\""), "{printed}");
}

#[test]
fn a_derived_schema_gets_no_type() {
    let desk = Desk::new();
    desk.mcp("", "new out").exits(0);
    let manifest = NOTES.replace("function: get", "function: get\n    derived: [inputSchema]");
    desk.write("out/mcp-tools.yaml", manifest.replace("function: take,", "function: take, derived: true,"));
    desk.write("out/src/lib.rs", "pub mod mcp;\npub fn get() -> Result<(), u8> {}\npub fn take() -> Result<(), u8> {}");
    desk.mcp("out", "validate --fix");
    let types = desk.read("out/src/mcp.rs");
    assert!(types.contains("GetOutput") && !types.contains("GetArgs") && !types.contains("TakeOutput"), "{types}");
}

/// What a strict crate may forbid. serde's derives rule out forbidding the lints that are only denied.
const STRICT_LINTS: &str = r#"
[lints.rust]
warnings = "deny"
unused_qualifications = "deny"
rust_2018_idioms = { level = "deny", priority = -1 }
dead_code = "forbid"
elided_lifetimes_in_paths = "forbid"
missing_debug_implementations = "forbid"
missing_docs = "forbid"
trivial_casts = "forbid"
unreachable_pub = "forbid"
unsafe_code = "forbid"
unused_results = "forbid"

[lints.clippy]
all = { level = "forbid", priority = -1 }
nursery = { level = "forbid", priority = -1 }
pedantic = { level = "forbid", priority = -1 }
arithmetic_side_effects = "forbid"
as_conversions = "forbid"
expect_used = "forbid"
indexing_slicing = "forbid"
missing_docs_in_private_items = "forbid"
missing_errors_doc = "forbid"
panic = "forbid"
str_to_string = "forbid"
todo = "forbid"
unwrap_used = "forbid"
"#;

#[test]
fn what_init_and_add_write_passes_strict_lints() {
    let mut tools: Map<_, _> = serde_json::from_str(include_str!("shared-types.json")).unwrap();
    let defaults = json!({ "a": { "enum": ["x"], "default": "x" }, "b": { "type": "number", "default": 1_000_000 } });
    tools.insert("defaults".into(), json!({ "schema": { "properties": defaults } }));
    let description = "Calls get_user on GitHub's <b>API</b> [1] at https://example.com/a. ".repeat(5);
    let tool = |(name, mut case): (String, Value)| {
        case["schema"]["type"] = "object".into();
        json!({ "name": name, "description": description, "inputSchema": case["schema"] })
    };
    let tools = json!({ "tools": tools.into_iter().map(tool).collect::<Value>() }).to_string();
    for (edition, init) in [("2018", "init"), ("2021", "init --from tools.json"), ("2024", "init")] {
        let package = format!("[package]\nname = \"strict\"\nversion = \"0.1.0\"\nedition = \"{edition}\"\n");
        let desk = Desk::with(&[("src/lib.rs", "//! Docs.\n"), ("tools.json", &tools)]);
        desk.write("Cargo.toml", package + STRICT_LINTS);
        desk.mcp("", init).exits(0);
        desk.mcp("", "add tool later").exits(0);
        desk.is_clean_rust("");
    }
}
