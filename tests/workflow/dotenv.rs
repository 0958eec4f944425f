//! How a `.env` is read, and who gets its variables.

use crate::support::Scratch;
use crate::write_answering;

#[test]
fn the_line_is_named_and_its_value_is_not_shown() {
    let manifest = "version: 1.0\nname: words\nprompts:\n  - { name: hello, template: Hello }\n";
    let scratch = Scratch::with(&[("mcp-tools.yaml", manifest)]);
    for line in ["KEY='hunter", "KEY=\"hunter\" two", "KEY: hunter", "hunter", "KEY=hunter\0"] {
        scratch.write(".env", format!("# A note\nFINE=1\n{line}\nLAST=1\n"));
        let ran = scratch.mcp("", &["prompt", "hello"]).exits(1).says("cannot read line 3 of .env");
        assert!(!ran.stderr.contains("hunter"), "{}", ran.stderr);
    }
}

#[test]
fn functions_get_its_variables_and_the_build_does_not() {
    let scratch = Scratch::with(&[(".env", "FROM_DOTENV=given\nMCP_TOKEN=for-the-bridge\n")]);
    let seen = r#"(option_env!("FROM_DOTENV"), std::env::var("FROM_DOTENV").ok(), std::env::var("MCP_TOKEN").ok())"#;
    write_answering(&scratch, ".", "", &format!(r#"format!("{{:?}}", {seen})"#));
    assert_eq!(scratch.mcp("", &["call", "answer"]).exits(0).stdout, "(None, Some(\"given\"), None)\n");
}
