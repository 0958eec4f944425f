//! What `validate` and `schema` print.

use crate::package::*;
use crate::support::{Scratch, cargo_mcp};
use serde_json::json;
use std::io::Read;

const TWO_FINDINGS: &str = "\
version: 1.0
name: demo
tools:
  - { title: é😀, name: Greet,
      description: Greets a person, implementation: tools.js, function: greet,
      inputSchema: { type: object, additionalProperties: false } }
";

#[test]
fn human_output_is_like_rustcs_and_on_stderr() {
    let ran = manifest(TWO_FINDINGS.replace("é😀", "Hi")).validate(&[]).exits(1);
    assert_eq!(ran.stdout, "");
    let expected = "\
error[tool-name-case]: the tool name `Greet` is not snake_case
 --> mcp-tools.yaml:4:24
  |
4 |   - { title: Hi, name: Greet,
  |                        ^^^^^
  |
  = help: rename it to `greet`
";
    ran.says(expected).says("`cargo mcp validate --fix` mends 1 finding").says("has 1 error and 1 warning");
}

#[test]
fn a_finding_names_its_tool_and_the_other_place_involved() {
    argument("type: array").validate(&[]).exits(0).says("note: in the tool `greet`");
    top("tools:\n  - { <<: *tool, name: a }\n  - { <<: *tool, name: a }").validate(&[]).says("- first defined here");
}

#[test]
fn json_counts_columns_in_characters() {
    let expected = json!({
        "rule": "tool-name-case", "level": "error", "message": "the tool name `Greet` is not snake_case",
        "file": "mcp-tools.yaml", "line": 4, "column": 24, "pointer": "/tools/0/name", "help": "rename it to `greet`",
    });
    assert_eq!(manifest(TWO_FINDINGS).diagnostics()[0], expected);
    assert_eq!(tool("").validate(&["--format", "json"]).exits(0).json(), json!({ "diagnostics": [] }));
}

#[test]
fn sarif_and_github_name_files_from_the_root_of_the_repository() {
    let scratch = Scratch::with(&[("a, b/mcp-tools.yaml", TWO_FINDINGS), ("a, b/tools.js", "exports.greet = 1")]);
    scratch.git("", &["init", "-q"]);
    let log = scratch.mcp("a, b", &["validate", "--format", "sarif"]).exits(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!((&log["version"], &result["ruleId"]), (&json!("2.1.0"), &json!("tool-name-case")));
    assert!(run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == result["ruleId"]));
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "a%2C%20b/mcp-tools.yaml" }, "region": { "startLine": 4, "startColumn": 24 } })
    );
    let commands = scratch.mcp("a, b", &["validate", "--format", "github"]).exits(1).stdout;
    let commands: Vec<_> = commands.lines().collect();
    assert_eq!(
        commands[0],
        "::error file=a%2C b/mcp-tools.yaml,line=4,col=24,title=tool-name-case::\
         the tool name `Greet` is not snake_case%0Ahelp: rename it to `greet`"
    );
    assert!(commands.len() == 2 && commands[1].starts_with("::warning "), "{commands:?}");
    assert_eq!(tool("").validate(&["--format", "github"]).exits(0).stdout, "");
}

#[test]
fn no_format_repeats_a_secret() {
    let secret = "a1".repeat(18);
    for package in [
        argument(&format!("type: number, default: ghp_{secret}")),
        argument(&format!("type: number, default: 'postgres://app:{secret}@db'")),
        tool(&format!("name: Greet, environment: [KEY={secret}]")),
        tool(&format!("environment: [{{ KEY: {secret} }}]")),
        tool(&format!("environment: {{ KEY: {secret} }}")),
    ] {
        for format in ["human", "json", "sarif", "github"] {
            let ran = package.validate(&["--deny-warnings", "--format", format]).exits(1);
            assert!(!format!("{ran:?}").contains(&secret[..12]), "{ran:?}");
        }
    }
}

#[test]
fn a_finding_far_into_one_line_has_its_exact_column() {
    let list = json!({ "tools": [{ "title": "é".repeat(1000), "name": "Late", "inputSchema": {} }] }).to_string();
    let column = list[..list.find("\"Late").unwrap()].chars().count() + 1;
    let ran = tools_list(list).validate(&[]).says(&format!("tools.json:1:{column}\n"));
    assert!(ran.stderr.lines().all(|line| line.chars().count() < 500), "{}", ran.stderr);
}

#[test]
fn a_slow_reader_gets_every_finding() {
    let tools: Vec<_> = (0..1000).map(|index| json!({ "name": format!("T{index}"), "inputSchema": {} })).collect();
    let package = tools_list(format!("{:#}", json!({ "tools": tools })));
    let mut command = cargo_mcp(package.scratch.path(), &["validate", "tools.json"]);
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut text) = (child.stderr.take().unwrap(), String::new());
    stderr.read_exact(&mut [0]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1200));
    stderr.read_to_string(&mut text).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(text.matches("[tool-name-case]").count(), 1000);
    assert!(text.ends_with("has 4000 errors and 1001 warnings\n"));
}

#[test]
fn the_printed_schema_judges_manifests_and_each_of_its_keys_is_documented() {
    let schema = Scratch::new().mcp("", &["schema"]).exits(0).json();
    let with_prompt = |key: &str| json!({ "version": "1.0", "name": "a", "prompts": [{ "name": "b", key: "c" }] });
    assert!(jsonschema::is_valid(&schema, &with_prompt("template")));
    assert!(!jsonschema::is_valid(&schema, &with_prompt("templet")));
    let page = std::fs::read_to_string(crate::support::repository().join("docs/manifest.md")).unwrap();
    let mut pending = vec![&schema];
    while let Some(node) = pending.pop() {
        for (key, _) in node["properties"].as_object().into_iter().flatten() {
            assert!(page.contains(&format!("`{key}`")), "docs/manifest.md lacks `{key}`");
        }
        pending.extend(node.as_object().into_iter().flatten().map(|(_, child)| child));
    }
}
