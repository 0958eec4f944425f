//! Levels and exit codes.

use crate::package::*;
use crate::support::Scratch;

const BAD_NAMES: &str =
    "tools:\n  - { <<: *tool, name: A }\n  - { <<: *tool, name: B, lints: { tool-name-case: allow } }";

#[test]
fn a_tool_outranks_the_manifest_and_the_command_line_outranks_both() {
    let warning = || top(&format!("lints: {{ tool-name-case: warn }}\n{BAD_NAMES}"));
    check(top(BAD_NAMES), &["error tool-name-case /tools/0/name"]);
    check(warning(), &["warning tool-name-case /tools/0/name"]);
    check(warning().with(&["--allow", "tool-name-case"]), &[]);
    check(
        warning().with(&["--deny", "tool-name-case"]),
        &["error tool-name-case /tools/0/name", "error tool-name-case /tools/1/name"],
    );
}

#[test]
fn one_tool_can_ask_for_an_allowed_rule() {
    let package = tool("lints: { schema-ref: deny }, inputSchema: { <<: *input, properties: { a: { $ref: '#' } } }");
    check(
        package.with(&["--allow", "undescribed-property"]),
        &["error schema-ref /tools/0/inputSchema/properties/a/$ref"],
    );
}

#[test]
fn the_manifest_can_silence_a_rule_of_a_client() {
    let package = tool(&format!("name: {}, lints: {{ prefixed-name-length: allow }}", "a".repeat(47)));
    check(package.client("cursor"), &[]);
}

#[test]
fn deny_warnings_fails_on_warnings_but_not_on_allowed_rules() {
    let package = || argument("type: [array, 'null']");
    check(package(), &["warning array-items /tools/0/inputSchema/properties/a"]);
    check(package().with(&["--deny-warnings"]), &["error array-items /tools/0/inputSchema/properties/a"]);
    check(package().with(&["--deny-warnings", "--allow", "array-items,type-array"]), &[]);
}

#[test]
fn a_plain_tool_suits_every_client_at_once() {
    let clients = "anthropic,anthropic-strict,azure,bedrock,claude-code,claude-desktop,cline,codex,cursor,gemini,\
                   openai,openai-strict,vscode,windsurf,zed";
    check(input("properties: { a: { type: string, description: A city } }, required: [a]").client(clients), &[]);
}

#[test]
fn all_problems_come_in_one_pass_in_the_order_of_the_file() {
    check(
        tool("name: Hi, description: Short, function: gone, colour: red, inputSchema: { type: object, properties: 1 }"),
        &[
            "error tool-name-case /tools/0/name",
            "error description-length /tools/0/description",
            "error missing-export /tools/0/function",
            "error structure /tools/0/colour",
            "error additional-properties /tools/0/inputSchema/additionalProperties",
            "error invalid-schema /tools/0/inputSchema/properties",
        ],
    );
}

#[test]
fn wrong_usage_exits_2() {
    let package = tool("");
    package.validate(&["--allow", "tool-name-cas"]).exits(2).says("did you mean `tool-name-case`?");
    package.validate(&["--warn", "missing-file"]).exits(2).says("always an error");
    package.validate(&["--client", "curser"]).exits(2).says("cursor");
    package.validate(&["gone"]).exits(2).says("gone does not exist");
}

#[test]
fn the_package_is_found_from_below_or_by_its_path() {
    let package = tool("").file("src/deep/a.txt", "");
    for arguments in [
        &["validate"][..],
        &["validate", "../.."],
        &["validate", "--path", "../.."],
        &["validate", "../../mcp-tools.yaml"],
    ] {
        package.scratch.mcp("src/deep", arguments).exits(0).says("1 tool, 0 warnings");
    }
    package.validate(&["src"]).exits(1).says("there is no mcp-tools.yaml");
    let ran = Scratch::new().mcp("", &["validate"]).exits(1).says("cargo mcp new");
    assert_eq!(ran.stdout, "");
}

#[test]
fn errors_stop_run_but_denied_lints_do_not() {
    let ran = prompt("").scratch.mcp("", &["run"]).exits(1).says("error[entry-source]");
    assert_eq!(ran.stdout, "");
    let denied = prompt("template: Review, description: TODO, lints: { placeholder-description: deny }");
    denied.scratch.mcp("", &["run"]).exits(0).says("error[placeholder-description]").says("runs all the same");
}
