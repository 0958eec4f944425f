//! `add`: an entry, its function, the `mod` line and the types, all or none.

use crate::desk::Desk;
use serde_json::json;

const ADDITIONS: [&str; 7] = [
    r#"tool shout --description 'Say "it": */ loudly' --arg 'text:string:What: to say' --arg 'times:integer[]?:How often'"#,
    "tool delete --description '3 ways to delete' --arg type:boolean:Which",
    "tool type --description 'Named like a keyword'",
    "tool anyhow --description 'Named like a dependency'",
    "resource shout --description 'What was shouted' --arg id:string:Which --arg 'since:string?:From when'",
    "resource status --description 'How things stand' --uri status://now",
    "prompt shout --description 'Ask for shouting' --arg topic:string:About",
];

/// Adds one of each kind to a fresh package, and sees that each function is there and not written.
fn add_everything(name: &str, template: &str, prepare: impl Fn(&Desk)) -> Desk {
    let desk = Desk::new();
    desk.mcp("", &format!("new {name} --template {template}")).exits(0);
    prepare(&desk);
    let manifest = format!("{name}/mcp-tools.yaml");
    desk.replace(&manifest, "tools:\n", "tools: # ours\n  # the first\n");
    let before = desk.read(&manifest);
    for addition in ADDITIONS {
        desk.mcp(name, &format!("add {addition}")).exits(0).says("write its function in src/");
    }
    assert!(desk.read(&manifest).starts_with(&before));
    let schema = json!({
        "type": "object",
        "properties": {
            "text": { "type": "string", "description": "What: to say" },
            "times": { "type": "array", "items": { "type": "integer" }, "description": "How often" },
        },
        "required": ["text"],
        "additionalProperties": false,
    });
    assert_eq!(desk.yaml(&manifest)["tools"][1]["inputSchema"], schema);
    desk.mcp(name, "validate --deny-warnings").exits(0);
    let read = format!("read {name}://shout/7?since=1");
    for line in
        ["call shout text=a", "call delete type=true", "call type", &read, "read status://now", "prompt shout topic=a"]
    {
        desk.mcp(name, line).exits(1).says("not written yet");
    }
    desk
}

#[test]
fn each_kind_in_rust() {
    let desk = add_everything("added-rust", "basic", |_| {});
    desk.is_clean_rust("added-rust");
    assert!(desk.read("added-rust/src/delete.rs").contains("/// 3 ways to delete\n"));
}

#[test]
#[ignore = "needs Node"]
fn each_kind_in_javascript() {
    add_everything("added-script", "javascript", |_| {}).passes("added-script", "node --test");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Node and the npm packages of tests/tools"]
fn each_kind_in_typescript() {
    let packages = crate::support::repository().join("tests/tools/node_modules");
    let link = |desk: &Desk| std::os::unix::fs::symlink(&packages, desk.join("added-typed/node_modules")).unwrap();
    add_everything("added-typed", "typescript", link).passes("added-typed", "npm test");
}

#[test]
fn a_refusal_changes_nothing() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    desk.mcp("tools", "add resource first --uri a://b").exits(0);
    for (addition, why) in [
        ("tool greet", "already a tool named `greet`"),
        ("tool sayHello", "try `say_hello`"),
        ("tool a --description short", "at least 10 characters"),
        ("tool a --arg x:text:What", "NAME:TYPE[?]:DESCRIPTION"),
        ("tool a --arg x:string:One --arg x:number:Two", "given twice"),
        ("tool a --uri a://c", "is for a resource"),
        ("prompt a --arg x:number:What", "are strings"),
        ("resource a --uri 'a://{b'", "is not a URI"),
        ("resource a --uri a://b", "a://b"),
        ("resource a --uri 'a://{id}' --arg di:string:Which", "no variable `{di}`"),
    ] {
        desk.refuses("tools", &format!("add {addition}"), 2).says(why);
    }
    desk.replace("tools/Cargo.toml", "[dependencies]", "[dependencies");
    desk.refuses("tools", "add tool a", 1).says("not valid TOML");
    desk.write("tools/mcp-tools.yaml", "tools: [");
    desk.refuses("tools", "add tool a", 1).says("cargo mcp validate");
}

#[test]
fn a_missing_description_is_a_warning_until_it_is_written() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    desk.mcp("tools/src", "add tool later").exits(0);
    desk.mcp("tools", "validate").exits(0).says("placeholder-description");
}

#[test]
fn line_ends_and_flow_style_are_kept() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    desk.write("tools/mcp-tools.yaml", "version: \"1.0\"\nname: tools\ntools: [] # none yet\n");
    let paths = ["mcp-tools.yaml", "src/lib.rs", "src/mcp.rs", "Cargo.toml"].map(|path| format!("tools/{path}"));
    paths.iter().for_each(|path| desk.write(path, desk.read(path).replace('\n', "\r\n")));
    desk.mcp("tools", "add tool first --description 'The first tool'").exits(0);
    desk.mcp("tools", "add prompt second --description 'The first prompt'").exits(0);
    for path in &paths {
        assert!(!desk.read(path).replace("\r\n", "").contains('\n'), "{path}");
    }
    assert!(desk.read(&paths[0]).contains("] # none yet"));
    desk.mcp("tools", "validate --deny-warnings").exits(0);
}

#[test]
fn a_signature_of_any_length_is_formatted() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    for length in 10..28 {
        desk.mcp("tools", &format!("add tool {}", "a".repeat(length))).exits(0);
        desk.mcp("tools", &format!("add tool {}_b", "a".repeat(length))).exits(0);
    }
    for name in ["a_2", "a_10", "a1", "a_b", "ab"] {
        desk.mcp("tools", &format!("add tool {name}")).exits(0);
    }
    desk.passes("tools", "cargo fmt --check");
}
