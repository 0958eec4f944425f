//! How a `.env` is read.

use crate::support::Scratch;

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
