//! `new`, `init` and `add` with a document: their filters, the files that they read and write, and their refusals.

use crate::api::Api;
use crate::document::{argument_names, imported_text, listed, names, openapi, serve, with_body};
use crate::support::Scratch;
use serde_json::{Map, json};

pub const TRACKER: &str = r"
openapi: 3.0.3
info: { title: Tracker, version: '1' }
servers: [{ url: 'https://tracker.example/v1' }]
paths:
  /issues:
    get:
      operationId: listIssues
      summary: List the issues
      tags: [Issues]
      parameters:
        - { name: page, in: query, schema: { type: integer } }
    post: { operationId: createIssue, summary: Create an issue, tags: [Issues] }
  /users/{id}:
    get: { operationId: getUser, summary: Show one user, tags: [User admin] }
  /status:
    get: { operationId: getStatus, summary: Show the status }
";

#[test]
fn new_makes_a_package_that_stands_alone_and_says_what_it_costs() {
    let desk = Scratch::with(&[("api.yaml", TRACKER)]);
    let ran = desk.mcp("", &["new", "my-tracker", "--from", "api.yaml"]).exits(0).says("4 tools").says("--search");
    let tokens = ran.stderr.split("costs about ").nth(1).unwrap().split(' ').next().unwrap();
    desk.mcp("my-tracker", &["list"]).exits(0).says(&format!("about {tokens} tokens"));
    let manifest = desk.read("my-tracker/mcp-tools.yaml");
    assert!(manifest.contains("    http: GET /issues\n") && manifest.contains("env: MY_TRACKER_URL"), "{manifest}");
    assert!(!desk.join("my-tracker/Cargo.toml").exists() && !desk.join("my-tracker/package.json").exists());
    desk.commit("my-tracker");
    desk.git("", &["clone", "-q", "my-tracker", "elsewhere/clone"]);
    std::fs::remove_file(desk.join("api.yaml")).unwrap();
    desk.mcp("elsewhere/clone", &["sync"]).exits(0).says("Fresh");
    assert_eq!(desk.git("elsewhere/clone", &["status", "--porcelain"]).stdout, "");
}

#[test]
fn filters_import_a_subset() {
    for (flags, expected) in [
        ("--tag issues --tag user-admin", "list_issues create_issue get_user"),
        ("--tag Issues --read-only", "list_issues"),
        ("--tag status", "get_status"),
        ("--operation get_* --operation createIssue", "create_issue get_user get_status"),
        ("--operation /users/{id}", "get_user"),
        ("--operation !*issue*", "get_user get_status"),
    ] {
        let package = imported_text(TRACKER, &flags.split(' ').collect::<Vec<_>>());
        assert_eq!(names(&package, "").join(" "), expected, "{flags}");
    }
}

#[test]
fn a_filter_that_matches_nothing_says_what_exists() {
    let desk = Scratch::with(&[("api.yaml", TRACKER), ("tools.json", r#"{ "tools": [] }"#)]);
    for (flags, expected) in [
        ("--from api.yaml --tag isues", "did you mean `Issues`?"),
        ("--from api.yaml --tag Issues --tag billing", "there are: Issues, User admin, status"),
        ("--from api.yaml --operation get_usr", "did you mean `get_user`?"),
        ("--from api.yaml --operation create* --read-only", "passes all of the filters"),
        ("--from https://tracker.example/api.yaml", "nothing is fetched"),
        ("--tag v1 --tag v2", "one git tag"),
    ] {
        desk.mcp("", &[vec!["new", "out"], flags.split(' ').collect()].concat()).exits(2).says(expected);
    }
    desk.mcp("", &["new", "out", "--from", "tools.json", "--read-only"]).exits(1).says("not an OpenAPI document");
    assert!(!desk.join("out").exists());
}

#[test]
fn references_start_from_the_file_that_holds_them_and_all_files_are_kept() {
    let desk = Scratch::with(&[
        ("spec/api.yaml", "openapi: 3.0.0\npaths: { /a: { post: { $ref: paths/a.yaml } } }\nName: { type: string }"),
        (
            "spec/paths/a.yaml",
            "requestBody: { content: { application/json: { schema: { $ref: 'my%20models.json#/Pet' } } } }",
        ),
        (
            "spec/paths/my models.json",
            r##"{ "Pet": { "properties": { "age": { "$ref": "#/Age" }, "name": { "$ref": "../api.yaml#/Name" } } },
                  "Age": { "type": "integer" } }"##,
        ),
    ]);
    desk.mcp("", &["new", "pets", "--from", "spec/api.yaml"]).exits(0);
    std::fs::remove_dir_all(desk.join("spec")).unwrap();
    desk.mcp("pets", &["sync", "--check"]).exits(0);
    let properties = &listed(&desk, "pets")[0]["inputSchema"]["properties"];
    assert_eq!(*properties, json!({ "age": { "type": "integer" }, "name": { "type": "string" } }));
}

#[test]
fn a_reference_fetches_nothing_and_stays_in_the_documents_folder() {
    let (api, private) = (Api::ok(), "{ name: private, in: query }");
    let desk = Scratch::with(&[("private.yaml", private), ("spec/.private.yaml", private)]);
    let mut targets = vec![
        (format!("{}/a.yaml", api.url), "it is a URL"),
        ("../private.yaml".into(), "outside the document's folder"),
        ("%2e%2e/private.yaml".into(), "outside the document's folder"),
        (desk.join("private.yaml").display().to_string(), "outside the document's folder"),
        (".private.yaml".into(), "it is hidden"),
        ("gone.yaml".into(), "no such file"),
        ("#/gone".into(), "nothing is there"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(desk.join("private.yaml"), desk.join("spec/link.yaml")).unwrap();
        targets.push(("link.yaml".into(), "outside the document's folder"));
    }
    let get = |target: &str| json!({ "get": { "parameters": [{ "$ref": target }] } });
    let mut paths: Map<_, _> =
        targets.iter().enumerate().map(|(n, (target, _))| (format!("/p{n}"), get(target))).collect();
    let loose = json!({ "name": "loose", "in": "query", "schema": { "$ref": "../private.yaml" } });
    paths.insert("/fine".into(), json!({ "get": { "parameters": [loose] } }));
    desk.write("spec/api.json", openapi(json!({ "paths": paths })).to_string());
    let ran = desk.mcp("", &["new", "out", "--from", "spec/api.json"]).exits(0).says("`get_fine` accepts any value");
    for (index, (_, reason)) in targets.iter().enumerate() {
        let names_it = |line: &str| line.contains(&format!("skipped GET /p{index}: ")) && line.contains(reason);
        assert!(ran.stderr.lines().any(names_it), "{index}: {}", ran.stderr);
    }
    let tools = listed(&desk, "out");
    assert_eq!((tools.len(), argument_names(&tools[0]["inputSchema"])), (1, vec!["loose"]));
    assert!(api.requests().is_empty() && !desk.join("out/openapi").exists());
}

#[test]
fn a_parameter_with_no_place_in_a_request_is_named() {
    let desk = Scratch::with(&[("api.yaml", &TRACKER.replace("in: query", "in: url"))]);
    desk.mcp("", &["new", "out", "--from", "api.yaml"]).exits(0).says(r#"`list_issues` lacks the parameter "page""#);
}

#[test]
fn hostile_and_broken_documents_are_refused() {
    let aliases: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    let nested = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    let values: Vec<_> = (0..1000).map(|number| format!("value-{number}")).collect();
    let many: Map<_, _> = (0..1400).map(|n| (format!("p{n}"), json!({ "$ref": "#/components/schemas/Big" }))).collect();
    let repeated = with_body(json!({ "properties": many }), json!({ "Big": { "enum": values, "required": values } }));
    for (document, expected) in [
        (format!("openapi: 3.0.0\na0: &a0 x\n{aliases}"), "too large or too deeply nested"),
        (format!(r#"{{ "openapi": "3.0.0", "paths": {nested} }}"#), "recursion limit"),
        (repeated.to_string(), "too large to import"),
        ("openapi: 3.0.0\npaths:\n  /a: b: c\n".into(), "(line 3)"),
        ("openapi: 3.1.0\nwebhooks: {}\n".into(), "no operation"),
    ] {
        let desk = Scratch::with(&[("api", &document)]);
        desk.mcp("", &["new", "out", "--from", "api"]).exits(1).says(expected);
        assert!(!desk.join("out").exists());
    }
}

#[test]
fn add_gives_a_package_a_second_api_with_variables_of_its_own() {
    let package = imported_text(TRACKER, &["--tag", "status"]);
    let desk = Scratch::with(&[("api.yaml", &TRACKER.replace("title: Tracker", "title: Wiki REST API"))]);
    package.mcp("", &["add", "--from", desk.join("api.yaml").to_str().unwrap(), "--operation", "get*"]).exits(0);
    package.mcp("", &["validate", "--deny-warnings"]).exits(0);
    package.mcp("", &["sync", "--check"]).exits(0);
    assert_eq!(names(&package, ""), ["get_status", "get_user", "wiki_get_status"]);
    let wiki = Api::ok();
    let (mut served, tracker) = serve(package, &[("WIKI_URL", &wiki.url), ("WIKI_TOKEN", "wiki-token")]);
    served.ok("get_status", json!({}));
    served.ok("wiki_get_status", json!({}));
    assert_eq!(tracker.last().header("authorization"), None);
    assert_eq!(wiki.last().header("authorization"), Some("Bearer wiki-token"));
}

#[test]
fn adding_the_same_document_widens_its_filter() {
    let package = imported_text(TRACKER, &["--tag", "status"]);
    package.mcp("", &["add", "--from", "api.yaml", "--tag", "issues"]).exits(0);
    package.mcp("", &["sync", "--check"]).exits(0);
    assert_eq!(names(&package, ""), ["get_status", "list_issues", "create_issue"]);
    package.mcp("", &["add", "--from", "api.yaml", "--operation", "get_user"]).exits(2).says("apis.tracker.openapi");
}

#[test]
fn init_adds_only_a_manifest_to_a_rust_or_javascript_package() {
    let cargo =
        [("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n"), ("src/lib.rs", "")];
    for files in [&cargo[..], &[("package.json", r#"{ "name": "@acme/shop", "version": "1.0.0" }"#)]] {
        let package = Scratch::with(&[files, &[("docs/api.yaml", TRACKER)]].concat());
        package.mcp("", &["init", "--from", "docs/api.yaml"]).exits(0);
        let manifest = package.read("mcp-tools.yaml");
        assert!(manifest.contains("env: SHOP_URL") && manifest.contains("document: ./docs/api.yaml"), "{manifest}");
        assert_eq!((package.read(files[0].0).as_str(), package.join("README.md").exists()), (files[0].1, false));
        assert_eq!(names(&package, "").len(), 4);
        package.mcp("", &["init", "--from", "docs/api.yaml"]).exits(2).says("add --from");
    }
}

#[test]
#[ignore = "needs Node"]
fn imported_tools_and_derived_functions_are_synced_together() {
    let package = Scratch::with(&[
        ("package.json", r#"{ "name": "tracker", "version": "1.0.0", "type": "module" }"#),
        ("index.js", "/** Say hello to everyone */\nexport function greet() { return 'Hello'; }\n"),
        ("api.yaml", TRACKER),
    ]);
    package.mcp("", &["init", "--function", "index.js#greet"]).exits(0);
    package.mcp("", &["add", "--from", "api.yaml", "--tag", "status"]).exits(0).says("TRACKER_TOKEN");
    package.replace("index.js", "everyone", "the team");
    package.replace("api.yaml", "Show the status", "Show the health");
    package.mcp("", &["sync"]).exits(0);
    let descriptions: Vec<_> = listed(&package, "").iter().map(|tool| tool["description"].clone()).collect();
    assert_eq!(descriptions, ["Say hello to the team", "Show the health"]);
}
