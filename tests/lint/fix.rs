//! `validate --fix`.

use crate::package::*;

const HEAD: &str = "\
# Our tools
version: 1.0
name: demo
x-tool: &tool { description: Greets a person, implementation: tools.js, function: greet }
tools:
  - <<: *tool
    name: greet
";

/// `marked` follows `HEAD`. What stands in `«»` is what `--fix` adds, and what stands in `‹›` it removes.
#[track_caller]
fn check_fix(marked: &str) {
    let without = |open: char, close: char| {
        let kept = marked.split([open, close]).step_by(2).collect::<String>().replace(['«', '»', '‹', '›'], "");
        format!("{HEAD}{kept}")
    };
    let savings: [fn(&str) -> String; 2] =
        [|text| text.into(), |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for save in savings {
        let package = manifest(save(&without('«', '»')));
        package.validate(&["--fix"]);
        assert_eq!(package.scratch.read(MANIFEST), save(&without('‹', '›')));
        package.validate(&["--fix"]).says("Fixed 0 findings");
        assert_eq!(package.scratch.read(MANIFEST), save(&without('‹', '›')));
    }
}

#[test]
fn comments_and_layout_stay() {
    check_fix(
        "    inputSchema:   # é, the arguments
        type: 'object'

        # Only one
        properties: { a: {} }  # really«
        additionalProperties: false»

    # About the title
    title: Greet
",
    );
}

#[test]
fn a_file_may_end_in_a_block_scalar_a_list_or_no_line_end() {
    let start = "    inputSchema:\n      type: object\n      properties:\n        a: {}\n";
    for end in ["description: >\n        One\n\n        # two", "required:\n      - a"] {
        check_fix(&format!("{start}      {end}«\n      additionalProperties: false»\n"));
    }
    check_fix(&format!("{start}      title: Input«\n      additionalProperties: false»"));
}

#[test]
fn flow_style_stays_flow_style() {
    check_fix(
        "    inputSchema: { type: object, title: '}', properties: { a: {} }«, additionalProperties: false» } # }\n",
    );
    check_fix(
        "    inputSchema: {\n      type: object, properties: { a: {} },« additionalProperties: false» # none\n    }\n",
    );
    check_fix("    inputSchema: {« type: object, properties: {} »}\n");
}

#[test]
fn a_shared_anchor_is_edited_once() {
    check_fix(
        "    inputSchema: &input
      type: object
      properties: { a: {} }«
      additionalProperties: false»
  - { <<: *tool, name: wave, inputSchema: *input }
",
    );
}

#[test]
fn an_anchor_is_left_alone_where_the_edit_would_reach_too_far() {
    check_fix(
        "    inputSchema: &open { type: object, properties: { a: {} } }
    outputSchema: *open
  - { <<: *tool, name: wave, inputSchema: { type: object, properties: { a: {} }«, additionalProperties: false» } }
",
    );
}

#[test]
fn keys_are_respelt_and_what_that_uncovers_is_fixed_too() {
    check_fix(
        "    ‹input_schema›«inputSchema»:
      type: object
      properties:
        a: { type: string, ‹min_length›«minLength»: 1, maxLenght: 2 }«
      additionalProperties: false»
",
    );
}

#[test]
fn what_would_change_the_meaning_is_not_done() {
    check_fix("    inputSchema: { type: object, properties: {}, additionalProperties: true }\n");
    check_fix("    inputSchema: { type: object, properties: {}, allOf: [{ properties: { a: {} } }] }\n");
    check_fix(
        "    inputSchema: { type: object, properties: { a: {} } }\n    lints: { additional-properties: allow }\n",
    );
    let package = tool("name: getUser");
    package.validate(&["--fix"]).exits(1).says("rename it to `get_user`");
    assert!(package.scratch.read(MANIFEST).contains("getUser"));
}

#[test]
fn a_file_that_cannot_be_read_is_not_touched() {
    for bytes in [&b"name: caf\xe9\n"[..], b"name: [demo\n"] {
        let package = manifest(bytes);
        package.validate(&["--fix"]).exits(1).says("error[syntax]");
        assert_eq!(std::fs::read(package.scratch.join(MANIFEST)).unwrap(), bytes);
    }
}

#[test]
fn stale_types_follow_the_manifest() {
    let package = rust("src/lib.rs", "pub mod mcp; pub fn greet(args: mcp::GreetArgs) -> Result<u8, u8> { Ok(1) }");
    package.validate(&["--fix", "--deny-warnings"]).exits(0).says("Fixed 1 finding");
    package.scratch.replace(MANIFEST, "properties: {}", "properties: { city: { type: string, description: Where } }");
    assert_eq!(package.findings(), ["warning stale-types /tools"]);
    package.validate(&["--fix", "--deny-warnings"]).exits(0);
    assert!(package.scratch.read("src/mcp.rs").contains("pub city: "));
}

#[test]
fn a_thousand_edits_are_made_in_one_run() {
    let entry = |index| format!("  - {{ <<: *tool, name: t{index}, inputSchema: {{ title: T }} }}\n");
    let package = top(&format!("tools:\n{}", (0..500).map(entry).collect::<String>()));
    package.validate(&["--fix"]).says("Fixed 1000 findings");
}

#[test]
fn a_tools_list_is_not_edited() {
    tools_list(r#"{"tools":[]}"#).validate(&["--fix"]).exits(2).says("edits a manifest");
}

#[test]
fn a_schema_that_may_take_other_keys_is_not_closed() {
    check_fix("    inputSchema: { type: object, minProperties: 1«, properties: {}» }\n");
    check_fix("    inputSchema: { type: object, properties: {} }\n");
    check_fix("    inputSchema: { type: object, properties: {}, additional_properties: false }\n");
    check_fix("    inputSchema: { type: object, properties: { a: {} } }\n    examples: [{ arguments: { b: 1 } }]\n");
    for more in [
        "required: [b]",
        "patternProperties: { '^x': {} }",
        "propertyNames: { maxLength: 9 }",
        "dependentRequired: { a: [b] }",
        "city: { type: string }",
        "max_items: { type: integer }",
        "Required: true",
        "$defs: { more: { allOf: [{ $ref: '#' }], required: [b] } }",
        "allOf: [{ required: [b] }], additional_properties: false",
        "‹additional_properties›«additionalProperties»: true",
    ] {
        check_fix(&format!("    inputSchema: {{ type: object, properties: {{ a: {{}} }}, {more} }}\n"));
    }
}
