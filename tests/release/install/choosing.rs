//! The flags that choose tools go into the entry.

use super::{CURSOR, Home};
use crate::support::session::Session;
use crate::support::{command, run};
use serde_json::json;

const MANIFEST: &str = "
version: '1.0'
name: tracker
apis: { tracker: { url: { env: TRACKER_URL } } }
tools:
  - { name: list_issues, description: List the issues, tags: [issues], http: GET /a, inputSchema: { type: object } }
  - { name: list_users, description: List the users, http: GET /b, inputSchema: { type: object } }
";

#[test]
fn an_entry_serves_only_the_chosen_tools() {
    let home = Home::with(&[("tracker/mcp-tools.yaml", MANIFEST)]);
    let install = |flags: &[&str]| run(home.command(&["install", "./tracker", "--client", "cursor"]).args(flags));
    install(&["--tag", "users"]).exits(2).says("the tags are: issues");
    install(&["--tag", "issues", "--search"]).exits(0);
    let entry = home.parsed(CURSOR)["mcpServers"]["tracker"].take();
    assert_eq!(entry["args"], json!(["--tag=issues", "--search"]));
    let mut server = command(entry["command"].as_str().unwrap(), home.path());
    let mut session = Session::start(server.args(["--tag=issues", "--search"]));
    session.initialize("2025-11-25", json!({}));
    let found = session.call("search_tools", json!({ "query": "list" }))["structuredContent"].take();
    assert_eq!((&found["tools"][0]["name"], &found["total"]), (&json!("list_issues"), &json!(1)));
}

#[test]
fn a_projects_entry_keeps_the_git_tag_and_the_tools_tags_apart() {
    let home = Home::with(&[("work/mcp-tools.yaml", MANIFEST), ("work/.env", "MCP_SEARCH=true")]);
    home.git("work", &["init", "-q"]);
    home.commit("work");
    home.git("work", &["tag", "v1"]);
    let last_flags = |arguments: &[&str]| {
        let mut install = home.command(&["install", "--client", "claude-code", "--scope", "project", "--read-only"]);
        run(install.args(arguments).current_dir(home.join("work"))).exits(0);
        let words = home.parsed("work/.mcp.json")["mcpServers"]["tracker"]["args"].take();
        json!(words.as_array().unwrap().last_chunk::<2>())
    };
    assert_eq!(last_flags(&["--tag", "issues"]), json!(["--tag=issues", "--read-only"]));
    let url = format!("file://{}", home.join("work").display());
    assert_eq!(last_flags(&[&url, "--tag", "v1", "--tool-tag", "issues"]), json!(["--tool-tag=issues", "--read-only"]));
}
