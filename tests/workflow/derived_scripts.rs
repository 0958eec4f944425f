//! JavaScript and TypeScript functions whose schemas come from Zod: `sync`, calls, `start` and `dev`.
#![cfg(unix)]

use crate::support::session::{PATIENCE, Session, eventually, text};
use crate::support::{Scratch, cargo_mcp, fixture, repository};
use serde_json::{Value, json};

const INIT: &str = "init --function src/index.ts#findBooks --function src/loans.ts#lend --start src/loans.ts#open";

fn link_packages(scratch: &Scratch) {
    scratch.write(".gitignore", "node_modules\n");
    std::fs::create_dir(scratch.join("node_modules")).unwrap();
    for (name, installed) in [("tsx", "tsx"), ("zod", "zod4"), ("zod3", "zod")] {
        let installed = repository().join("tests/tools/node_modules").join(installed);
        std::os::unix::fs::symlink(installed, scratch.join("node_modules").join(name)).unwrap();
    }
}

/// A committed copy of the fixture, and then a manifest for it.
fn library() -> Scratch {
    let scratch = Scratch::new();
    for file in ["package.json", "src/index.ts", "src/catalog.ts", "src/loans.ts"] {
        scratch.write(file, std::fs::read(fixture("own-typescript").join(file)).unwrap());
    }
    link_packages(&scratch);
    scratch.git("", &["init", "-q"]);
    scratch.commit("");
    let ran = scratch.mcp("", &INIT.split(' ').collect::<Vec<_>>()).exits(0);
    assert!(!ran.stderr.contains("opening the ledger"), "{}", ran.stderr);
    scratch
}

/// A CommonJS package with a derived tool for each of `functions`.
fn script(source: &str, functions: &[&str]) -> Scratch {
    let entry =
        |name: &&str| format!("  - {{ name: {name}, implementation: ./lib.js, function: {name}, derived: true }}\n");
    let manifest =
        format!("version: \"1.0\"\nname: script\ntools:\n{}", functions.iter().map(entry).collect::<String>());
    let package = r#"{ "name": "script", "version": "1.0.0" }"#;
    let scratch = Scratch::with(&[("package.json", package), ("lib.js", source), ("mcp-tools.yaml", &manifest)]);
    link_packages(&scratch);
    scratch
}

fn tools(scratch: &Scratch) -> Value {
    serde_saphyr::from_str::<Value>(&scratch.read("mcp-tools.yaml")).unwrap()["tools"].take()
}

fn connect(scratch: &Scratch, command: &str) -> Session {
    let mut session = Session::start(&mut cargo_mcp(scratch.path(), &[command]));
    session.initialize("2025-11-25", json!({}));
    session
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn a_library_is_served_unchanged_and_its_manifest_follows_it() {
    let scratch = library();
    assert_eq!(scratch.git("", &["diff"]).stdout, "");
    let search = &tools(&scratch)[0];
    assert_eq!(search["description"], "Finds books by a part of their title.");
    assert_eq!(search["inputSchema"]["properties"]["limit"]["default"], 10);
    assert_eq!(search["outputSchema"]["required"], json!(["titles"]));
    assert_eq!(scratch.mcp("", &["call", "find_books", "text= DUNE "]).exits(0).json(), json!({ "titles": ["Dune"] }));
    scratch.mcp("", &["sync", "--check"]).exits(0);
    scratch.commit("");
    scratch.git("", &["tag", "v1.0.0"]);

    scratch.replace("src/catalog.ts", "  genre: z.enum([\"fiction\",", "  shelf: z.enum([\"poetry\", \"fiction\",");
    scratch.mcp("", &["sync", "--check"]).exits(1).says("`find_books`: inputSchema");
    scratch.mcp("", &["sync"]).exits(0);
    scratch.mcp("", &["sync", "--check"]).exits(0);
    assert_eq!(
        tools(&scratch)[0]["inputSchema"]["properties"]["shelf"]["enum"],
        json!(["poetry", "fiction", "science"])
    );
    let report = scratch.mcp("", &["diff"]).stdout;
    assert!(report.contains("breaking") && report.contains("genre"), "{report}");
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn a_function_gets_its_parsed_arguments_and_the_state() {
    let scratch = library();
    let lend = &tools(&scratch)[1]["inputSchema"]["properties"];
    assert_eq!((lend["id"].get("default"), lend["from"].get("default")), (None, None), "they are computed");
    let mut session = connect(&scratch, "run");
    for count in 1..=2 {
        let lent = session.call("lend", json!({ "reader": "Ada", "until": "2031-05-01", "book": { "title": "Dune" } }));
        assert_eq!(text(&lent), format!("Ada until 2031, {count} on loan"));
    }
    for (arguments, problem) in [
        (json!({ "reader": "nobody", "until": "2031-05-01" }), "/reader: is not a member"),
        // The union's first branch accepts it, and strips `copy`.
        (
            json!({ "reader": "Ada", "until": "2031-05-01", "book": { "title": "Dune", "copy": 2 } }),
            "/book/copy: the function would ignore this argument",
        ),
    ] {
        let refused = session.call("lend", arguments);
        assert_eq!(text(&refused), format!("invalid arguments for `lend`:\n- {problem}"));
        assert_eq!((&refused["isError"], refused.get("_meta")), (&json!(true), None));
    }
    assert!(session.finish().success());
    eventually("the state is disposed of", PATIENCE, || session.stderr().contains("closing the ledger"));
    assert_eq!(session.stderr().matches("opening the ledger").count(), 1);
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn a_bundled_function_gets_its_parsed_arguments_too() {
    let bundle = Scratch::new();
    let flags = ["package", "--format", "neatcontext", "--out-dir", bundle.path().to_str().unwrap()];
    let made = library().mcp("", &flags).exits(0).stdout;
    let about: Value =
        serde_json::from_str(&bundle.read(&format!("{}/neatcontext-extension.json", made.trim()))).unwrap();
    let program = bundle.join(made.trim()).join(about["mcpServer"]["command"].as_str().unwrap());
    let mut session = Session::start(&mut crate::support::command(program, bundle.path()));
    session.initialize("2025-11-25", json!({}));
    assert_eq!(session.call("find_books", json!({ "text": " DUNE " }))["structuredContent"]["titles"], json!(["Dune"]));
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn a_failed_start_is_what_calls_are_told() {
    let scratch = library();
    scratch.replace(
        "src/loans.ts",
        "console.log(\"opening the ledger\");",
        "throw new Error(\"the ledger is locked\");",
    );
    let refused = connect(&scratch, "run").call("find_books", json!({ "text": "d" }));
    assert!(text(&refused).contains("`start` failed: the ledger is locked"), "{refused}");
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn dev_follows_a_type_and_loads_a_changed_body_once() {
    let scratch = library();

    let mut session = connect(&scratch, "dev");
    let titles =
        |session: &mut Session, arguments| session.call("find_books", arguments)["structuredContent"]["titles"].take();
    let edit = |session: &Session, sign: &str, old, new| {
        let before = session.stderr().matches(sign).count();
        scratch.replace_at_once("src/catalog.ts", old, new);
        eventually(sign, PATIENCE, || session.stderr().matches(sign).count() > before);
    };
    assert_eq!(titles(&mut session, json!({ "text": "d" })), json!(["Dune"]));

    // From here on, each load of the package adds a letter to a file.
    let count_loads =
        "(await import(\"node:fs\")).appendFileSync(new URL(\"../loads\", import.meta.url), \"x\");\nconst BOOKS";
    edit(&session, "Reloaded", "const BOOKS", count_loads);
    edit(&session, "Reloaded", "Dune", "Dracula");
    assert_eq!(titles(&mut session, json!({ "text": "d" })), json!(["Dracula"]));
    assert_eq!(scratch.read("loads"), "xx");

    edit(&session, "last good version", "z.int().min(1).max(50).default(10)", "z.date()");
    assert!(session.stderr().contains("src/catalog.ts:23: `findBooks.input` has a type"), "{}", session.stderr());
    assert_eq!(titles(&mut session, json!({ "text": "d", "limit": 1 })), json!(["Dracula"]));
    edit(&session, "Reloaded", "z.date()", "z.int().default(10)");

    edit(&session, "Reloaded", "[\"fiction\",", "[\"poetry\", \"fiction\",");
    session.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(titles(&mut session, json!({ "text": "d", "genre": "poetry" })), json!([]));
    assert!(scratch.read("mcp-tools.yaml").contains("poetry"));
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn descriptions_are_found_whatever_the_package_prints_or_leaves_running() {
    let source = r#"const { z } = require("zod");
console.log("[not an answer]");
setInterval(() => {}, 1000);
/** Belongs to no function. */
const PATTERN = "src/**/*.js";
/**
 * Says who is there, under src/**.
 *
 * See {@link told}.
 * @returns {string}
 */
// A note between the two.
exports.commented = (_args, context) => context.caller();
/* Not a JSDoc comment. */
function told() {}
told.description = "From the function's property";
const typed = (args) => args;
typed.input = z.object({}).describe("From the input schema");
Object.assign(exports, { told, typed });
"#;
    let scratch = script(&format!("\u{feff}{}", source.replace('\n', "\r\n")), &["commented", "told", "typed"]);
    assert_eq!(scratch.mcp("", &["sync"]).exits(0).stdout, "");
    let descriptions: Vec<_> =
        tools(&scratch).as_array().unwrap().iter().map(|tool| tool["description"].clone()).collect();
    let expected =
        ["Says who is there, under src/**.\n\nSee told.", "From the function's property", "From the input schema"];
    assert_eq!(descriptions, expected);
}

#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn every_mistake_is_reported_at_its_line() {
    let source = r#"const [{ z }, old] = [require("zod"), require("zod3")];
function bare({ text } = {}) {}
function dated(args) {}
dated.input = z.object({ range: z.object({ from: z.date() }) });
function aged(args) {}
aged.input = old.z.object({});
function single(text) {}
single.input = z.string();
Object.assign(exports, { bare, dated, aged, single });
"#;
    let scratch = script(source, &["bare", "dated", "aged", "single", "absent"]);
    let manifest = scratch.read("mcp-tools.yaml");
    scratch
        .mcp("", &["sync"])
        .exits(1)
        .says("lib.js:2: `bare` takes arguments, but has no `input` schema")
        .says("\nlib.js:4: `dated.input` has a type that JSON Schema cannot hold: `range.from`: Date")
        .says("\nlib.js:6: `aged.input` does not implement Standard JSON Schema\nhelp: use Zod 4.2")
        .says("\nlib.js:8: `single.input` must describe an object, not string")
        .says("\nlib.js does not export a function named `absent`; it exports: bare, dated");
    scratch.write("lib.js", format!("{source}null.field;\n"));
    scratch.mcp("", &["sync"]).exits(1).says("lib.js:10: cannot load lib.js: Cannot read properties of null");
    scratch.write("lib.js", format!("{source}console.log('usage: lib FILE'); process.exit(2);\n"));
    scratch.mcp("", &["sync"]).exits(1).says("usage: lib FILE");
    assert_eq!(scratch.read("mcp-tools.yaml"), manifest);
}
