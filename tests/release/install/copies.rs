//! An installed server is a copy, which outlives its source and the next `install`.

use super::{CURSOR, Home, start};
use crate::bundles::elsewhere::rust_with_start;
use crate::package::{self, connect, greet};
use crate::support::run;
use crate::support::session::text;
use serde_json::json;

#[test]
fn a_running_server_replaces_its_crashed_worker_after_another_install() {
    let (home, package) = (Home::with(&[]), rust_with_start("kept"));
    let install = || run(home.command(&["install", "--debug", "--client", "cursor"]).arg(package.path())).exits(0);
    let session = || connect(start(&home.parsed(CURSOR)["mcpServers"]["kept"]).env("GREETING", "Hello"));
    install();
    let mut running = session();
    package.replace("src/lib.rs", "{name}!", "{name}, again!");
    install();
    drop(package);
    assert_eq!(running.call("crash", json!({}))["isError"], true);
    assert_eq!(text(&running.call("greet", json!({ "name": "Ada" }))), "Hello, Ada!");
    assert_eq!(text(&session().call("greet", json!({ "name": "Ada" }))), "Hello, Ada, again!");
}

#[test]
#[ignore = "needs Node"]
fn javascript_from_git_outlives_the_cache() {
    let (home, package) = (Home::with(&[]), package::javascript("fetched"));
    package.replace("package.json", "\"type\"", r#""files":["dist"],"dependencies":{"word":"file:word"},"type""#);
    package.write("word/package.json", r#"{ "name": "word", "version": "1.0.0" }"#);
    package.write("word/index.js", "module.exports = 'Hello';");
    package.write("mark.js", "export default '!';");
    let source = "import word from 'word';\nimport mark from './mark.js';\n\
        export const greet = ({ name }) => `${word}, ${name}${mark}`;\n";
    package.write("greet.js", source);
    package.git(".", &["init", "-q"]);
    package.commit(".");
    let url = format!("file://{}", package.path().display());
    run(home.command(&["install", &url, "--client", "cursor"]).env("CARGO_MCP_CACHE_DIR", home.join("cache"))).exits(0);
    drop(package);
    std::fs::remove_dir_all(home.join("cache")).unwrap();
    assert_eq!(greet(&mut start(&home.parsed(CURSOR)["mcpServers"]["fetched"])).0, "Hello, Ada!");
}

#[test]
#[ignore = "needs Node"]
fn the_program_of_an_earlier_release_is_deleted_with_its_last_entry() {
    let (home, package) = (Home::with(&[]), package::javascript("older"));
    let folder = ".local/share/cargo-mcp/servers/older";
    let program = home.join(&format!("{folder}/cargo-mcp"));
    let entry = json!({ "command": program, "args": ["run", package.path()] });
    home.write(CURSOR, json!({ "mcpServers": { "older": entry } }).to_string());
    home.write(".config/Code/User/mcp.json", json!({ "servers": { "older": entry } }).to_string());
    let users = [CURSOR, ".config/Code/User/mcp.json"].map(|file| home.join(file).display().to_string());
    home.write(&format!("{folder}/used-by.txt"), users.join("\n"));
    home.write(&format!("{folder}/cargo-mcp"), "");
    for (client, is_kept) in [("cursor", true), ("vscode", false)] {
        run(home.command(&["install", "--client", client]).arg(package.path())).exits(0);
        assert_eq!(program.exists(), is_kept, "{client}");
    }
    assert_eq!(greet(&mut start(&home.parsed(CURSOR)["mcpServers"]["older"])).0, "Hello, Ada!");
}
