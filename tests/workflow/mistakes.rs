//! The mistakes that a newcomer makes each get their way out.

use crate::support::Scratch;

#[test]
fn a_mistake_on_the_command_line_names_the_way_out() {
    let manifest =
        "version: '1.0'\nname: notes\nprompts: [{ name: review, description: Review a note, template: Go }]\n";
    let scratch = Scratch::with(&[("notes/mcp-tools.yaml", manifest), ("other.json", r#"{ "name": "other" }"#)]);
    scratch.mcp("", &["list"]).exits(1).says("name it with --path");
    scratch.mcp("", &["new", "made", "--from", "other.json"]).exits(1).says("--from takes an OpenAPI");
    scratch.mcp("", &["list", "--server", "127.0.0.1:1/mcp"]).exits(3).says("a URL that starts with http://");
    scratch.mcp("notes", &["call", "any", "{}"]).exits(2).says("--json");
    scratch.mcp("notes", &["prompt", "reveiw"]).exits(1).says("did you mean `review`?");
    scratch.mcp("notes", &["run", "--port", "0"]).exits(0).says("add `--transport http`");
}

#[test]
#[ignore = "needs Node"]
fn a_missing_dependency_is_to_be_installed() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "tools", "--template", "javascript", "--yes"]).exits(0);
    scratch.write("tools/src/greet.js", format!("import 'not-installed';\n{}", scratch.read("tools/src/greet.js")));
    scratch.mcp("tools", &["call", "greet", "name=Ada"]).exits(1).says("run `npm install`");
}
