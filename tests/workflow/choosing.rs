//! `--tag`, `--read-only` and `--search`, on the commands that serve a package.

use crate::NO_ARGUMENTS;
use crate::support::session::{PATIENCE, Session, eventually, text};
use crate::support::{Scratch, cargo_mcp, run};
use serde_json::{Value, json};

const READS: &str = "annotations: { readOnlyHint: true }";

fn tool(name: &str, description: &str, more: &str) -> String {
    format!("  - {{ name: {name}, description: {description:?}, inputSchema: {NO_ARGUMENTS}, {more} }}\n")
}

/// No test here sends a request to the API.
fn tracker(more_tools: &str) -> Scratch {
    let tools = [
        tool(
            "list_issues",
            "List the issues. They come newest first.",
            &format!("tags: [issues], http: GET /a, {READS}"),
        ),
        tool("createIssue", "Open an issue in a repository", "tags: [issues], http: POST /a"),
        tool("get_repo", "Show one project", &format!("tags: [repos], http: GET /stargazers, {READS}")),
        tool("ping", "Say whether the service is up", "http: GET /ping"),
    ];
    let head = "version: '1.0'\nname: tracker\napis: { tracker: { url: { env: TRACKER_URL } } }\ntools:\n";
    Scratch::with(&[("mcp-tools.yaml", &format!("{head}{}{more_tools}", tools.concat()))])
}

fn names(result: &Value) -> Vec<&str> {
    result["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

fn search(session: &mut Session, arguments: Value) -> Value {
    serde_json::from_str(text(&session.call("search_tools", arguments))).unwrap()
}

#[test]
fn flags_and_variables_choose_the_tools() {
    let package = tracker("");
    let list = |flags: &[&str]| package.mcp("", &[&["list", "--format", "json"], flags].concat());
    assert_eq!(names(&list(&["--tag", "issues"]).json()), ["list_issues", "createIssue"]);
    assert_eq!(names(&list(&["--tag", "issues", "--tag", "repos", "--read-only"]).json()), ["list_issues", "get_repo"]);
    for command in ["list", "run", "dev"] {
        package.mcp("", &[command, "--tag", "isues"]).exits(2).says("`issues`?").says("the tags are: issues, repos");
    }
    package.mcp("", &["call", "ping", "--tag", "repos"]).exits(1).says("started with `--tag`");
    list(&["--server", "none", "--search"]).exits(2).says("cannot be used with --server");
    run(cargo_mcp(package.path(), &["run"]).env("MCP_SEARCH", "maybe")).exits(2).says("MCP_SEARCH is `maybe`");

    package.write(".env", "MCP_TAGS=repos, issues\nMCP_READ_ONLY=true\n");
    assert_eq!(names(&list(&[]).json()), ["list_issues", "get_repo"]);
    assert_eq!(names(&list(&["--tag", "repos"]).json()), ["get_repo"]);
    package.mcp("", &["test"]).exits(0);
}

#[test]
#[ignore = "needs Node"]
fn a_function_still_calls_a_tool_that_clients_are_not_offered() {
    let function = |name: &str| format!("implementation: ./tools.js, function: {name}");
    let outer = tool("outer", "Call the inner tool", &format!("tags: [front], {}", function("outer")));
    let package = tracker(&(outer + &tool("search_tools", "Named like a fixed tool", &function("inner"))));
    package.write("package.json", r#"{ "name": "tracker", "version": "1.0.0" }"#);
    package
        .write("tools.js", "exports.outer = (_, it) => it.callTool('search_tools');\nexports.inner = () => 'inner';");
    assert_eq!(package.mcp("", &["call", "outer", "--tag", "front"]).exits(0).stdout, "inner\n");
    package.mcp("", &["call", "search_tools", "--tag", "front"]).exits(1).says("unknown tool");
    let through_caller = package.mcp("", &["call", "call_write_tool", "name=search_tools", "--search"]);
    assert_eq!(through_caller.exits(0).stdout, "inner\n");
}

#[test]
fn with_a_git_url_the_tag_is_still_gits() {
    let package = tracker("");
    package.git("", &["init", "-q"]);
    package.commit("");
    package.git("", &["tag", "v1"]);
    package.replace("mcp-tools.yaml", "get_repo", "renamed_later");
    package.commit("");
    let url = format!("file://{}", package.path().display());
    let mut session =
        Session::start(&mut cargo_mcp(package.path(), &["run", &url, "--tag", "v1", "--tool-tag", "repos"]));
    assert_eq!(names(&session.request("tools/list", json!({}))["result"]), ["get_repo"]);
    package.mcp("", &["run", &url, "--tag", "v1", "--tag", "repos"]).exits(2).says("--tool-tag");
}

#[test]
fn a_search_ranks_and_pages_and_follows_a_reload() {
    let package = tracker("");
    let mut session =
        Session::start(&mut cargo_mcp(package.path(), &["dev", "--search", "--tag", "issues", "--tag", "repos"]));
    session.initialize("2024-11-05", json!({}));
    let listed = session.request("tools/list", json!({}));
    assert!(listed["result"]["tools"][0]["description"].as_str().unwrap().ends_with("The tags are: issues, repos."));
    for (query, expected) in [
        ("creating an issue", &["createIssue", "list_issues"][..]),
        ("which issues are the newest", &["list_issues", "createIssue"]),
        ("stargazer", &["get_repo"]),
        ("show repositories", &["get_repo", "createIssue"]),
        ("ping", &[]),
    ] {
        assert_eq!(names(&search(&mut session, json!({ "query": query }))), expected, "{query}");
    }
    let first = json!({ "name": "list_issues", "description": "List the issues.", "readOnly": true });
    assert_eq!(search(&mut session, json!({ "tag": "issues", "limit": 1 })), json!({ "tools": [first], "total": 2 }));
    assert_eq!(names(&search(&mut session, json!({ "tag": "issues", "offset": 1 }))), ["createIssue"]);
    assert!(text(&session.call("search_tools", json!({ "tag": "x" }))).contains("the tags are: issues, repos"));

    package.replace("mcp-tools.yaml", "Show one project", "Show one zeppelin");
    eventually("it is found", PATIENCE, || {
        names(&search(&mut session, json!({ "query": "zeppelin" }))) == ["get_repo"]
    });
    package.replace("mcp-tools.yaml", "[repos]", "[projects]");
    eventually("the reload is refused", PATIENCE, || session.stderr().contains("unknown tag `repos`"));
    assert_eq!(names(&search(&mut session, json!({ "tag": "repos" }))), ["get_repo"]);
}

#[test]
fn the_list_stays_small_however_many_tools_and_tags_there_are() {
    let many =
        (0..300).map(|n| tool(&format!("get_{n}"), "Get a thing", &format!("tags: [a-long-tag-{n}], http: GET /{n}")));
    let listed = tracker(&many.collect::<String>()).mcp("", &["list", "--search", "--format", "json"]).exits(0).json();
    let text = listed["tools"].to_string();
    assert!(text.len() < 4000 && text.contains(", and more."), "{text}");
}
