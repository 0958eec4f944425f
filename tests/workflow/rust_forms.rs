//! Rust functions are called as they are written, and their mistakes are told in the user's terms.

use crate::support::session::{Session, text};
use crate::support::{self, Scratch, cargo_mcp, fixture};
use serde_json::json;
use std::process::Command;

fn serve(command: &mut Command) -> Session {
    let mut server = Session::start(command);
    server.expect_build();
    server.initialize("2025-11-25", json!({}));
    server
}

fn every_form_is_called(mut server: Session) {
    let square = json!({ "shape": "square", "side": 3 });
    for (tool, arguments, expected) in [
        ("search", json!({ "text": "a", "filter": { "kind": "b" }, "limit": 2 }), r#"["a b","a b"]"#),
        ("search", json!({ "text": "a", "not_in_the_open_schema": 1 }), r#"["a any"]"#),
        ("quote", json!({ "id": 2, "country": "de" }), "202"),
        ("quote", json!({ "id": 2, "country": "de", "discount": 2 }), "200"),
        ("greet", json!({ "name": "Ada", "title": "Dr" }), "Dr Ada"),
        ("answer", json!({}), "42"),
        ("first_word", json!({ "text": "one two" }), "one"),
        ("first_word", json!({ "text": " " }), "null"),
        ("join", json!({ "words": ["a", "b"], "type": "-", "times": 1 }), "a--b"),
        ("sorted", json!({ "numbers": [2, 1] }), "[1,2]"),
        ("extension", json!({ "path": "a", "fallback": "b.rs" }), "rs"),
        ("keys", json!({ "all": "x", "more": 1 }), r#"["all","more"]"#),
        ("nothing", json!({}), "null"),
        ("area", json!({ "shapes": [{ "shape": "point" }, square], "size": { "width": 2, "height": 5 } }), "19"),
        ("area", json!({ "shapes": [], "weights": { "7": 4 } }), "4"),
        ("paint", json!({ "colour": "red" }), "Red"),
        ("halve", json!({ "id": 8 }), "4"),
        ("version", json!({}), "v1"),
        ("add", json!({ "item": "second" }), "null"),
        ("get", json!({ "id": 1 }), "second"),
        ("count", json!({}), "2"),
    ] {
        let result = server.call(tool, arguments);
        assert_eq!((text(&result), result["isError"] == true), (expected, false), "{tool}");
    }
    for (tool, arguments, expected) in [
        ("search", json!({ "text": "" }), "nothing to look for"),
        ("halve", json!({ "id": 1 }), "Odd"),
        ("area", json!({ "shapes": [square, { "shape": "point", "side": 1 }] }), "would ignore /shapes/1/side"),
    ] {
        let result = server.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert!(text(&result).contains(expected), "{result}");
    }
    assert_eq!(
        server.request("resources/read", json!({ "uri": "items://0" }))["result"]["contents"][0]["text"],
        "first"
    );
    let letter = server.request("prompts/get", json!({ "name": "letter", "arguments": { "name": "Ada" } }));
    assert_eq!(letter["result"]["messages"][0]["content"]["text"], "Dear Ada");
}

#[test]
fn in_a_worker() {
    support::run(&mut cargo_mcp(&fixture("library"), &["test"])).exits(0);
    every_form_is_called(serve(&mut cargo_mcp(&fixture("library"), &["run"])));
}

#[test]
fn in_the_executable() {
    let built = support::run(&mut cargo_mcp(&fixture("library"), &["build"])).exits(0);
    every_form_is_called(serve(&mut support::command(built.stdout.trim(), "/".as_ref())));
}

fn copy() -> Scratch {
    let scratch = Scratch::new();
    let sources = "lib store inner/mod inner/search inner/text elsewhere/shapes".split(' ');
    for file in sources.map(|name| format!("src/{name}.rs")).chain(["Cargo.toml".into(), "mcp-tools.yaml".into()]) {
        scratch.write(&file, std::fs::read(fixture("library").join(&file)).unwrap());
    }
    scratch
}

#[test]
fn a_dropped_argument_fails_tests_and_calls() {
    let package = copy();
    package.replace("src/inner/search.rs", "pub kind:", "#[serde(default, rename = \"sort\")] pub kind:");
    package.replace("src/inner/search.rs", "pub limit:", "#[serde(rename = \"most\")] pub limit:");
    package.replace("src/elsewhere/shapes.rs", "side: u32", "#[serde(skip)] side: u32");
    package.replace("src/elsewhere/shapes.rs", "u32, height", "u32, #[serde(skip)] height");
    let tested = package.mcp("", &["test"]).exits(1).says("0 passed, 2 failed");
    tested
        .says("offers /filter/kind, /limit, which `search`")
        .says("offers /shapes/0/side, /size/height, which `area`");
    let call = ["call", "search", "text=a", "limit=2"];
    package.mcp("", &call).exits(1).says("would ignore /limit");
    package.mcp("", &["call", "search", "text=a"]).exits(0);

    package.replace(
        "mcp-tools.yaml",
        "  - name: search\n",
        "  - name: search\n    lints: { ignored-argument: allow }\n",
    );
    package.mcp("", &["test"]).exits(1).says("0 passed, 1 failed");
    package.mcp("", &call).exits(0);
}

#[test]
fn what_only_rustc_sees_is_told_at_the_users_line() {
    let package = copy();
    package.replace("src/elsewhere/shapes.rs", "#[derive(Deserialize)]\npub struct Id", "\npub struct Id");
    package.replace("src/elsewhere/shapes.rs", "-> String {\n    format!(\"{colour:?}\")", "-> Colour {\n    colour");
    package.replace("src/elsewhere/shapes.rs", "#[derive(Debug)]\npub struct Odd", "\npub struct Odd");
    let failed = package.mcp("", &["list"]).exits(1);
    assert!(!failed.stderr.contains("main.rs"), "{}", failed.stderr);
    failed
        .says("`Id` does not implement `Deserialize`, which `halve` (src/elsewhere/shapes.rs:44) needs")
        .says("--> src/elsewhere/shapes.rs:25\n   = help: add `#[derive(serde::Deserialize)]` above it")
        .says("--> src/elsewhere/shapes.rs:20\n   = help: add `#[derive(serde::Serialize)]` above it")
        .says("the error that `halve` returns");

    package.replace("src/store.rs", "Store {\n    items", "Store {\n    pub hits: std::cell::Cell<u8>, items");
    package.replace("src/store.rs", "Self { items", "Self { hits: 0.into(), items");
    let failed = package.mcp("", &["list"]).exits(1).says("the state of `Store::open` holds a `Cell<u8>`");
    assert!(!failed.stderr.contains("main.rs"), "{}", failed.stderr);
}

#[test]
fn what_the_source_shows_fails_validate() {
    let start = "start: { implementation: ./src/lib.rs, function: \"Store::open\" }\n";
    for (file, old, new, expected) in [
        ("mcp-tools.yaml", "features: [full]\n", "", "`pricing::quote` (src/lib.rs:14) needs the cargo feature"),
        ("mcp-tools.yaml", "function: answer", "function: hidden", "add `features: [unused]`"),
        ("mcp-tools.yaml", "[full]", "[full, ful]", "Cargo.toml has no feature `ful`"),
        ("mcp-tools.yaml", "function: Store::add", "function: Store::ad", "did you mean `Store::add`?"),
        ("mcp-tools.yaml", start, "", "`Store::get` (src/store.rs:13) is a method, but the manifest has no `start`"),
        ("mcp-tools.yaml", "discount:", "discuont:", "has no parameter `discuont`"),
        ("src/store.rs", "get(&self", "get(&mut self", "takes `&mut self`"),
        ("src/store.rs", "get(&self", "get(self", "takes `self` by value"),
        ("src/store.rs", "open()", "open(path: &str)", "`start` is given nothing"),
        ("src/store.rs", "pub fn version", "fn version", "`Store::version` (src/store.rs:17) is not public"),
        ("src/lib.rs", ", text::*", "", "add `pub use inner::text::first_word;`"),
    ] {
        let package = copy();
        package.replace(file, old, new);
        package.mcp("", &["validate"]).exits(1).says(expected);
    }
}
