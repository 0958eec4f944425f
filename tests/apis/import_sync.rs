//! `sync` follows an imported document, and keeps what the manifest's author wrote.

use crate::document::{imported_text, listed, names, serve};
use crate::import_commands::TRACKER;
use crate::support::Scratch;
use serde_json::json;

const MANIFEST: &str = "mcp-tools.yaml";

#[test]
fn sync_follows_operations_as_they_change_come_and_go() {
    for line_end in ["\n", "\r\n"] {
        let package = imported_text(TRACKER, &[]);
        package.replace(
            MANIFEST,
            "  - name: list_issues\n",
            "  # Used by triage.\n  - name: issues # short\n    timeout: 5s\n",
        );
        package.replace(
            MANIFEST,
            "http: GET /issues\n",
            "http:\n      request: GET /issues\n      reply: { select: /ok }\n",
        );
        package.replace(MANIFEST, "  - name: get_user\n", "  # About users.\n  - name: get_user\n");
        package.write(MANIFEST, package.read(MANIFEST).replace('\n', line_end));
        package.replace("api.yaml", "{ name: page, in: query,", "{ name: X-Page, in: header,");
        package.replace(
            "api.yaml",
            "    post: { operationId: createIssue, summary: Create an issue, tags: [Issues] }\n",
            "",
        );
        package.replace(
            "api.yaml",
            "/status:\n    get: { operationId: getStatus, summary: Show the status }",
            "/health: { get: {} }",
        );
        let before = package.read(MANIFEST);
        package.mcp("", &["sync", "--check"]).exits(1).says("`issues`: inputSchema, http").says("`create_issue`: gone");
        assert_eq!(package.read(MANIFEST), before);

        package.mcp("", &["sync"]).exits(0).says("`get_health`: new");
        let after = package.read(MANIFEST);
        for kept in ["# Used by triage.", "name: issues # short", "timeout: 5s", "# About users."] {
            assert!(after.contains(kept), "{after}");
        }
        assert_eq!(after.matches('\n').count(), after.matches(line_end).count());
        package.mcp("", &["sync"]).exits(0).says("Fresh");
        assert_eq!(names(&package, ""), ["issues", "get_user", "get_health"]);
        let (mut served, api) = serve(package, &[]);
        assert_eq!(served.ok("issues", json!({ "X-Page": 2 }))["content"][0]["text"], "true");
        assert_eq!(api.last().header("x-page"), Some("2"));
    }
}

#[test]
fn a_tool_keeps_its_name_when_its_operation_moves_or_is_renamed() {
    let package = imported_text(TRACKER, &["--read-only"]);
    package.replace(MANIFEST, "name: get_status", "name: health");
    for (old, new) in [("/users/{id}", "/people/{login}"), ("/status", "/v2/status"), ("listIssues", "findIssues")] {
        package.replace("api.yaml", old, new);
    }
    package.mcp("", &["sync"]).exits(0);
    assert_eq!(names(&package, ""), ["list_issues", "get_user", "health"]);
    let (mut served, api) = serve(package, &[]);
    served.ok("get_user", json!({ "login": "ada" }));
    served.ok("health", json!({}));
    assert_eq!(api.lines(), ["GET /people/ada", "GET /v2/status"]);
}

#[test]
fn a_read_that_becomes_a_write_loses_its_hint() {
    let package = imported_text(TRACKER, &["--tag", "status"]);
    package.replace("api.yaml", "get: { operationId: getStatus", "delete: { operationId: getStatus");
    assert_eq!(listed(&package, "")[0]["annotations"]["readOnlyHint"], false);
}

#[test]
fn what_is_not_derived_stays_as_it_is_written() {
    let package = imported_text(TRACKER, &["--tag", "issues"]);
    package.replace(MANIFEST, "http: GET /issues\n    derived: true", "http: GET /issues\n    derived: [inputSchema]");
    package.replace(MANIFEST, "http: POST /issues\n    derived: true", "http: POST /issues");
    package.replace(MANIFEST, "List the issues", "Find our issues");
    package.replace("api.yaml", "Create an issue", "Open an issue");
    package.replace("api.yaml", "name: page", "name: cursor");
    package.mcp("", &["sync"]).exits(0);
    let tools = listed(&package, "");
    assert_eq!([&tools[0]["description"], &tools[1]["description"]], ["Find our issues", "Create an issue"]);
    assert_eq!((tools.len(), &tools[0]["inputSchema"]["properties"]), (2, &json!({ "cursor": { "type": "integer" } })));
}

#[test]
fn the_url_follows_the_document_until_it_is_edited() {
    let package = imported_text(TRACKER, &[]);
    package.replace("api.yaml", "example/v1", "example/v2");
    package.mcp("", &["sync"]).exits(0).says("`apis.tracker`: url");
    package.replace(MANIFEST, "tracker.example/v2", "ours.example/v2");
    package.replace("api.yaml", "example/v2", "example/v3");
    package.mcp("", &["sync"]).exits(0).says("Fresh");
    assert!(package.read(MANIFEST).contains("ours.example/v2"));
}

#[test]
fn an_operation_on_a_new_server_makes_every_tool_name_its_api() {
    let package = imported_text(TRACKER, &[]);
    package.replace("api.yaml", "  /status:\n", "  /status:\n    servers: [{ url: 'https://status.example' }]\n");
    package.mcp("", &["sync"]).exits(0).says("`apis.tracker_status`: new");
    package.mcp("", &["sync", "--check"]).exits(0);
    package.mcp("", &["validate", "--deny-warnings"]).exits(0);
    assert_eq!(package.read(MANIFEST).matches("api: tracker_status").count(), 1);
}

#[test]
fn a_broken_operation_keeps_its_tool() {
    let package = imported_text(TRACKER, &[]);
    package.replace("api.yaml", "{ name: page, in: query, schema: { type: integer } }", "{ $ref: '#/gone' }");
    package.mcp("", &["sync"]).exits(0).says("skipped GET /issues");
    assert_eq!(names(&package, "").len(), 4);
}

#[test]
fn a_broken_file_of_the_document_is_named_and_changes_no_tool() {
    let document = "
openapi: 3.0.3
security: [{ key: [] }]
paths:
  /a: { $ref: path.yaml }
  /b:
    post:
      requestBody: { content: { application/json: { schema: { $ref: body.yaml } } } }
      responses: { 200: { $ref: reply.yaml } }
components: { securitySchemes: { key: { $ref: key.yaml } } }
";
    let needed = [
        ("path.yaml", "get: {}"),
        ("body.yaml", "properties: { title: { type: string } }"),
        ("key.yaml", "{ type: apiKey, in: header, name: X-Key }"),
    ];
    let package = Scratch::with(&[&needed[..], &[("api.yaml", document), ("reply.yaml", "description: ok")]].concat());
    package.mcp("", &["init", "--name", "tracker", "--from", "api.yaml"]).exits(0);
    let before = package.read(MANIFEST);
    for (name, text) in needed {
        package.write(name, "a: [");
        package.mcp("", &["sync"]).exits(1).says(&format!("{name}: the file is not valid YAML"));
        package.mcp("", &["sync", "--check"]).exits(1).says(name);
        package.mcp("", &["list"]).exits(0).says("the imported tools stay");
        assert_eq!(package.read(MANIFEST), before);
        package.write(name, text);
    }
    package.write("reply.yaml", "a: [");
    package.mcp("", &["sync"]).exits(0).says("reply.yaml is left out, and no tool needs it");
    std::fs::remove_file(package.join("key.yaml")).unwrap();
    package.mcp("", &["sync"]).exits(0).says("a security scheme is left out: cannot follow `key.yaml`");
}

#[test]
fn serving_needs_no_document_but_sync_does() {
    let package = imported_text(TRACKER, &[]);
    package.write("api.yaml", "openapi: [");
    package.mcp("", &["list"]).exits(0).says("the imported tools stay").says("4 tools");
    package.mcp("", &["sync"]).exits(1).says("not valid YAML");
    std::fs::remove_file(package.join("api.yaml")).unwrap();
    assert!(!package.mcp("", &["list"]).exits(0).says("4 tools").stderr.contains("warning"));
    package.mcp("", &["sync", "--check"]).exits(1).says("is missing");
}

#[test]
fn serving_reads_the_document_only_once_it_has_changed() {
    let package = imported_text(TRACKER, &[]);
    let file = || std::fs::File::options().write(true).open(package.join("api.yaml")).unwrap();
    let modified = file().metadata().unwrap().modified().unwrap();
    // A change of the same size and time can be seen only by reading the file.
    package.replace("api.yaml", "Show the status", "Show the health");
    file().set_modified(modified).unwrap();
    assert_eq!(listed(&package, "")[3]["description"], "Show the status");
    file().set_modified(modified + std::time::Duration::from_secs(10)).unwrap();
    assert_eq!(listed(&package, "")[3]["description"], "Show the health");
}

#[test]
fn credentials_that_the_author_chose_for_a_tool_stay() {
    let package = imported_text(TRACKER, &[]);
    let own = "http: { request: GET /status, auth: { bearer: TRACKER_READING_TOKEN } }";
    package.replace(MANIFEST, "http: GET /status", own);
    package.mcp("", &["sync"]).exits(0);
    assert!(package.read(MANIFEST).contains(own));
}

#[test]
fn a_further_server_keeps_its_name_when_another_comes_before_it() {
    let on =
        |version| format!("  /{version}:\n    get: {{ servers: [{{ url: 'https://files.example/{version}' }}] }}\n");
    let package = imported_text(&format!("{TRACKER}{}", on("old")), &[]);
    package.write("api.yaml", format!("{TRACKER}{}{}", on("new"), on("old")));
    package.mcp("", &["sync"]).exits(0);
    package.mcp("", &["sync", "--check"]).exits(0);
    let manifest: serde_json::Value = serde_saphyr::from_str(&package.read(MANIFEST)).unwrap();
    for version in ["old", "new"] {
        let tools = manifest["tools"].as_array().unwrap();
        let tool = tools.iter().find(|tool| tool["name"] == format!("get_{version}")).unwrap();
        let api = &manifest["apis"][tool["http"]["api"].as_str().unwrap()];
        assert_eq!(api["url"]["default"], format!("https://files.example/{version}"));
    }
}
