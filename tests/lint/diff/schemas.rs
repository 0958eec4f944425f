//! Changes to input and output schemas.

use super::check_manifests;

#[track_caller]
fn check_schemas(key: &str, old: &str, new: &str, expected: &[&str]) {
    let [old, new] =
        [old, new].map(|keywords| format!("tools: [{{ name: t, {key}: {{ type: object, {keywords} }} }}]"));
    check_manifests(&format!("/tools/t/{key}"), &old, &new, expected);
}

#[track_caller]
fn input(old: &str, new: &str, expected: &[&str]) {
    check_schemas("inputSchema", old, new, expected);
}

#[track_caller]
fn output(old: &str, new: &str, expected: &[&str]) {
    check_schemas("outputSchema", old, new, expected);
}

fn closed(properties: &str) -> String {
    format!("additionalProperties: false, properties: {{ {properties} }}")
}

fn argument(keywords: &str) -> String {
    closed(&format!("a: {{ {keywords} }}"))
}

#[test]
fn narrowing_breaks_an_input_and_widening_breaks_an_output() {
    for (wide, narrow) in [
        ("type: number", "type: integer"),
        ("type: [string, 'null']", "type: string"),
        ("anyOf: [{ type: string }, { type: 'null' }]", "type: string"),
        ("enum: [a, b]", "enum: [a]"),
        ("type: string", "type: string, const: a"),
        ("minimum: 0", "minimum: 1"),
        ("maximum: 1", "exclusiveMaximum: 1"),
        ("maximum: 9223372036854775807", "maximum: 9223372036854775806"),
        ("multipleOf: 2", "multipleOf: 4"),
        ("maxLength: 9", "maxLength: 8"),
        ("type: string", "type: string, pattern: '^a'"),
        ("type: string", "type: string, format: uri"),
        ("minItems: 0", "minItems: 1"),
        ("uniqueItems: false", "uniqueItems: true"),
        ("items: { type: number }", "items: { type: integer }"),
        ("prefixItems: [{}, {}]", "prefixItems: [{}, false]"),
        ("additionalProperties: { maximum: 2 }", "additionalProperties: { maximum: 1 }"),
        ("type: object", "type: object, required: [b]"),
        ("allOf: [{ minimum: 0 }]", "allOf: [{ minimum: 0 }, { maximum: 9 }]"),
        ("oneOf: [{ type: string }, { type: array }]", "oneOf: [{ type: string }]"),
    ] {
        let (wide, narrow) = (argument(wide), argument(narrow));
        input(&wide, &narrow, &["breaking /a"]);
        input(&narrow, &wide, &["compatible /a"]);
        output(&narrow, &wide, &["breaking /a"]);
        output(&wide, &narrow, &["compatible /a"]);
    }
}

#[test]
fn arguments_come_and_go() {
    let (one, two) = (closed("a: {}"), closed("a: {}, b: { type: string }"));
    input(&one, &two, &["compatible /b: the property was added"]);
    input(&two, &one, &["breaking /b: the property was removed"]);
    input(&two, &format!("{two}, required: [b]"), &["breaking /b: it is now required"]);
    input(&format!("{two}, required: [b]"), &two, &["compatible /b: it is no longer required"]);
    input(&one, &closed("b: {}"), &["breaking /a: the property was removed", "compatible /b: the property was added"]);
    input(
        &argument("type: string"),
        &argument("type: number"),
        &[r#"breaking /a: `type` changed from "string" to "number""#],
    );
    input(&argument("enum: [x, y]"), &argument("enum: [x]"), &[r#"breaking /a: the value "y" is no longer allowed"#]);
}

#[test]
fn an_open_object_promises_more() {
    let (none, one) = ("properties: {}", "properties: { a: { type: string } }");
    input(none, one, &["breaking /a: the property was added where any value was allowed before"]);
    input(one, none, &["breaking /a: the property is no longer described"]);
    input("properties: { a: {} }", none, &["breaking /a: the property is no longer described"]);
    input(none, &closed(""), &["breaking /*: other properties are no longer allowed"]);
    input(&closed(""), none, &["compatible /*: other properties are now allowed"]);
}

#[test]
fn a_result_may_gain_properties_but_not_lose_them() {
    let (one, two) = (closed("a: {}"), closed("a: {}, b: { type: string }"));
    output(&one, &two, &["compatible /b: the property was added"]);
    output(&two, &one, &["breaking /b: the property was removed"]);
    output(
        "properties: { a: { type: string } }",
        "properties: {}",
        &["breaking /a: the property is no longer described"],
    );
    output(&format!("{two}, required: [b]"), &two, &["breaking /b: it is no longer required"]);
}

#[test]
fn another_default_is_another_call() {
    let (none, one) = (argument("type: number"), argument("type: number, default: 1"));
    input(&one, &argument("type: number, default: 2"), &["breaking /a: the default changed from 1 to 2"]);
    input(&one, &none, &["breaking /a: the default 1 was removed"]);
    input(&none, &one, &["compatible /a: the default 1 was added"]);
    input(&one, &argument("type: number, default: 1.0"), &["cosmetic "]);
    let union =
        |second| argument(&format!("anyOf: [{{ type: string, default: a }}, {{ type: number, default: {second} }}]"));
    input(&union(1), &union(2), &["breaking /a: the default changed from 1 to 2"]);
}

#[test]
fn references_are_followed_at_any_depth() {
    let tree = |label: &str| {
        let node = closed(&format!("label: {{ {label} }}, children: {{ items: {{ $ref: '#/$defs/node' }} }}"));
        format!("{}, $defs: {{ node: {{ {node} }} }}", argument("items: { $ref: '#/$defs/node' }"))
    };
    input(&tree("maxLength: 9"), &tree("maxLength: 8"), &["breaking /a/[]/label: `maxLength` changed from 9 to 8"]);
    input(&tree("maxLength: 8"), &tree("maxLength: 9"), &["compatible /a/[]/label"]);
    input(&tree(""), &tree("").replace("node", "tree"), &["cosmetic : "]);
}

#[test]
fn references_are_followed_by_id() {
    let by_id =
        |limit: u8| format!("{}, $defs: {{ text: {{ $id: text, maxLength: {limit} }} }}", argument("$ref: text"));
    input(&by_id(9), &by_id(8), &["breaking /a: `maxLength` changed from 9 to 8"]);
    input(&by_id(8), &by_id(9), &["compatible /a"]);
    input(&by_id(9), &argument("maxLength: 9"), &["cosmetic : "]);
}

#[test]
fn definitions_that_all_refer_to_each_other_are_decided() {
    let graph = |length: u8| {
        let links: String = (0..12).map(|to| format!("to{to}: {{ $ref: '#/$defs/d{to}' }}, ")).collect();
        let definition = |index| {
            let own = if index == 11 { format!("name: {{ maxLength: {length} }}") } else { String::new() };
            format!("d{index}: {{ {} }}, ", closed(&format!("{links}{own}")))
        };
        let schema = format!("{}, $defs: {{ {} }}", closed(&links), (0..12).map(definition).collect::<String>());
        format!("tools: [{{ name: t, inputSchema: {{ {schema} }} }}]")
    };
    for (old, new, kind) in [(8, 9, "compatible"), (9, 8, "breaking")] {
        let changes = super::changes("yaml", &graph(old), &graph(new));
        let is_right =
            |change: &serde_json::Value| change["kind"] == kind && change["path"].as_str().unwrap().ends_with("/name");
        assert!((1..1000).contains(&changes.len()) && changes.iter().all(is_right), "{changes:#?}");
    }
}

#[test]
fn a_union_of_objects_may_gain_a_branch() {
    let union = |kinds: &[&str]| {
        let branch =
            |kind| format!("{{ type: object, required: [kind], properties: {{ kind: {{ const: {kind} }} }} }}");
        argument(&format!("oneOf: [{}]", kinds.iter().map(branch).collect::<Vec<_>>().join(", ")))
    };
    input(&union(&["x", "y"]), &union(&["z", "y", "x"]), &[r#"compatible /a/kind: the value "z" is now allowed"#]);
    input(&union(&["x", "y"]), &union(&["x"]), &[r#"breaking /a/kind: the value "y" is no longer allowed"#]);
}

#[test]
fn closed_branches_are_told_apart_by_what_they_require() {
    let branch = |name: &str, more: &str| {
        format!("{{ type: object, required: [{name}], {} }}", closed(&format!("{name}: {{}}, {more}")))
    };
    let union = |more| argument(&format!("oneOf: [{}, {}]", branch("id", more), branch("name", "")));
    input(&union(""), &union("note: {}"), &["compatible /a/note: the property was added"]);
}

#[test]
fn other_words_for_the_same_values_are_cosmetic() {
    for (old, new) in [
        ("enum: [x, y]", "enum: [y, x]"),
        ("enum: [x]", "const: x"),
        ("oneOf: [{ minimum: 1 }, { maximum: 2 }]", "oneOf: [{ maximum: 2 }, { minimum: 1 }]"),
        ("type: [string, 'null']", "anyOf: [{ type: 'null' }, { type: string }]"),
        ("type: integer, minimum: 1", "type: integer, exclusiveMinimum: 0"),
        ("type: string", "allOf: [{ type: string }], title: A, x-order: 1"),
    ] {
        input(&argument(old), &argument(new), &["cosmetic : its wording or layout changed"]);
    }
    let named = format!("{}, $defs: {{ a: {{ type: string }} }}", argument("$ref: '#/$defs/a'"));
    input(&argument("type: string"), &named, &["cosmetic : "]);
    input(&argument("description: Old"), &argument("description: New"), &["cosmetic /a: the description changed"]);
    input(&closed("a: {}, b: {}"), &closed("b: {}, a: {}"), &[]);
}

#[test]
fn a_property_named_like_an_annotation_counts() {
    input(&closed("title: { type: string }"), &closed("title: { type: number }"), &["breaking /title"]);
}

#[test]
fn what_cannot_be_decided_is_breaking_and_says_so() {
    let undecided = "breaking /a: the effect of `not` cannot be decided, so it counts as breaking";
    input(&argument("not: { enum: [x, y] }"), &argument("not: { enum: [x] }"), &[undecided]);
    input(&argument("not: { const: x }, maximum: 1"), &argument("not: { const: x }, maximum: 2"), &["compatible /a"]);
    input(
        &argument("pattern: '^a$'"),
        &argument("pattern: '^a+$'"),
        &["breaking /a: the effect of `pattern` cannot be decided"],
    );
}
