//! Changes to tools, resources and prompts, apart from their schemas.

use super::{changes, check_manifests};
use crate::support::Scratch;
use serde_json::json;

/// Checks the change both ways.
#[track_caller]
fn check_entry(list: &str, [old, new]: [&str; 2], forward: &[&str], backward: &[&str]) {
    let [old, new] = [old, new].map(|keys| format!("{list}: [{{ name: e, {keys} }}]"));
    check_manifests(&format!("/{list}/e"), &old, &new, forward);
    check_manifests(&format!("/{list}/e"), &new, &old, backward);
}

#[test]
fn entries_come_and_go_in_any_order() {
    for list in ["tools", "resources", "prompts"] {
        let (old, new) =
            (format!("{list}: [{{ name: a }}, {{ name: b }}]"), format!("{list}: [{{ name: c }}, {{ name: a }}]"));
        check_manifests(&format!("/{list}"), &old, &new, &["breaking /b: the ", "compatible /c: the "]);
    }
}

#[test]
fn a_new_burden_on_callers_breaks_them_and_lifting_it_does_not() {
    for (lighter, heavier, path) in [
        ("", "permissions: ['notes:delete']", "/permissions/notes:delete"),
        ("", "environment: [KEY]", "/environment/KEY"),
        ("environment: [{ name: KEY, required: false }]", "environment: [KEY]", "/environment/KEY"),
        ("environment: [DIR]", "environment: [{ name: DIR, secret: true }]", "/environment/DIR"),
        ("environment: [KEY], reveals: [KEY]", "environment: [KEY]", "/reveals/KEY"),
        ("", "enabled: false", "/enabled"),
        ("tags: [a, b]", "tags: [b]", "/tags/a"),
        ("", "timeout: 59s", "/timeout"),
        ("timeout: none", "", "/timeout"),
        ("task: true", "task: required", "/task"),
        ("outputSchema: { type: object }", "", "/outputSchema"),
        ("annotations: { readOnlyHint: true }", "", "/annotations/readOnlyHint"),
        (
            "annotations: { destructiveHint: false }",
            "annotations: { destructiveHint: true }",
            "/annotations/destructiveHint",
        ),
        ("annotations: { idempotentHint: true }", "", "/annotations/idempotentHint"),
        ("annotations: { openWorldHint: false }", "", "/annotations/openWorldHint"),
    ] {
        check_entry("tools", [lighter, heavier], &[&format!("breaking {path}:")], &[&format!("compatible {path}:")]);
    }
}

#[test]
fn other_changes_to_a_tool() {
    let both_ways = |keys, expected: &[&str]| check_entry("tools", keys, expected, expected);
    both_ways(["", "returns: content"], &["breaking /returns"]);
    both_ways(["description: Old", "description: New"], &["cosmetic /description"]);
    both_ways(["", "annotations: { readOnlyHint: false }"], &["cosmetic /annotations"]);
    both_ways(
        ["function: a, timeout: 1m, environment: [A]", "function: b, examples: [{}], environment: [{ name: A }]"],
        &[],
    );
    let optional = "environment: [{ name: URL, required: false }]";
    check_entry("tools", ["", optional], &["compatible /environment/URL"], &["cosmetic /environment/URL"]);
}

#[test]
fn a_misspelt_key_or_value_is_an_error_and_not_the_default() {
    for (entries, message) in [
        ("tools: [{ name: e, task: requried }]", r#"must be one of [true,false,"required","manual"], not "requried""#),
        ("tools: [{ name: e, permisions: [a] }]", "unknown key `/tools/0/permisions`"),
        ("tools: [{ name: e, annotations: { readOnly: true } }]", "unknown key `/tools/0/annotations/readOnly`"),
        ("tools: [{ name: e, environment: [{ name: A, required: no }] }]", "an item of `environment` must be"),
        ("prompts: [{ name: e, arguments: [{ name: a, requird: true }] }]", "`/prompts/0/arguments/0/requird`"),
        ("prompts: [{ name: e, task: 7 }]", "unknown key `/prompts/0/task`"),
    ] {
        let scratch = Scratch::with(&[("old.yaml", "tools: [{ name: e }]"), ("new.yaml", entries)]);
        scratch.mcp("", &["diff", "old.yaml", "new.yaml"]).exits(1).says("cannot read new.yaml").says(message);
    }
    check_entry("tools", ["x-owner: a", "x-owner: b, lints: { array-items: allow }"], &[], &[]);
}

#[test]
fn a_resource_goes_by_its_address() {
    let resource = |keys: &str| format!("resources: [{{ {keys} }}]");
    let check = |old, new, expected: &[&str]| check_manifests("/resources/", &resource(old), &resource(new), expected);
    check("name: a, uri: 'x:1'", "name: b, uri: 'x:1'", &["cosmetic x:1/name"]);
    check("name: a, uri: 'x:1'", "name: a, uri: 'x:2'", &["breaking x:1: the resource was removed", "compatible x:2"]);
    check_entry("resources", ["", "mimeType: text/plain"], &["compatible /mimeType"], &["breaking /mimeType"]);
}

#[test]
fn arguments_of_a_prompt() {
    let (optional, required) = ("arguments: [{ name: a }]", "arguments: [{ name: a, required: true }]");
    let removed = "breaking /arguments/a: the argument was removed";
    check_entry("prompts", ["", optional], &["compatible /arguments/a"], &[removed]);
    check_entry("prompts", ["", required], &["breaking /arguments/a: it is now required"], &[removed]);
    check_entry("prompts", [optional, required], &["breaking /arguments/a"], &["compatible /arguments/a"]);
    check_entry("prompts", ["template: A", "template: B"], &["cosmetic /template"], &["cosmetic /template"]);
}

#[test]
fn a_tools_list_is_compared_without_its_nulls_or_its_reply() {
    let tool = json!({ "name": "a", "inputSchema": { "type": "object" } });
    let with_nulls = json!({ "name": "a", "title": null, "inputSchema": { "type": "object", "required": null } });
    let bare = json!({ "tools": [tool] }).to_string();
    assert!(changes("json", &bare, &json!({ "id": 1, "result": { "tools": [with_nulls] } }).to_string()).is_empty());
    let as_task = bare.replace(r#""name""#, r#""execution":{"taskSupport":"required"},"name""#);
    assert_eq!(
        changes("json", &bare, &as_task),
        [json!({ "kind": "breaking", "path": "/tools/a/task", "reason": "it now runs only as a task" })]
    );
}

#[test]
fn a_manifest_equals_the_list_that_it_serves() {
    let package =
        crate::package::top("tools: [{ <<: *tool, environment: [KEY] }, { <<: *tool, name: b, enabled: false }]");
    let input = json!({ "type": "object", "properties": {}, "additionalProperties": false });
    let list = json!({ "tools": [{ "name": "greet", "description": "Greets a person", "inputSchema": input }] });
    package.scratch.write("tools.json", list.to_string());
    package.scratch.mcp("", &["diff", "tools.json"]).exits(0).says("0 changes");
}

#[test]
fn shared_variables_and_defaults_are_compared() {
    let check = |old: &str, new: &str, expected: &[&str]| {
        let [old, new] =
            [old, new].map(|items| format!("environment: [{items}]\ntools: [{{ name: a }}, {{ name: b }}]"));
        check_manifests("/environment", &old, &new, expected);
    };
    check("", "URL", &["breaking /URL: the variable is now required"]);
    check("", "{ name: URL, default: x }", &["compatible /URL: an optional variable"]);
    check("URL", "{ name: URL, default: x }", &["compatible /URL: the variable is no longer required"]);
    check("{ name: URL, default: x }", "URL", &["breaking /URL: the variable is now required"]);
    check("{ name: URL, default: x }", "{ name: URL, default: y }", &["breaking /URL: its default"]);
    check("{ name: URL, required: false }", "{ name: URL, default: y }", &["compatible /URL: a default was added"]);

    let (own, shared) = ("tools: [{ name: a, environment: [URL] }]", "environment: [URL]\ntools: [{ name: a }]");
    check_manifests("", own, shared, &[]);
    check_manifests("", shared, own, &[]);
}

#[test]
fn how_a_package_is_built_and_started_is_no_part_of_its_contract() {
    let new = "features: [a]\nstart: { implementation: a.rs, function: open }\ntools: [{ name: a, derived: true }]";
    check_manifests("", "tools: [{ name: a }]", new, &[]);
}
