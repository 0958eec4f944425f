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

#[test]
fn a_default_counts_where_the_server_applies_it() {
    let changed = "breaking /a: the default changed from";
    let referring = |keywords| format!("{}, $defs: {{ n: {{ default: 5 }} }}", argument(keywords));
    input(&referring("$ref: '#/$defs/n'"), &referring("$ref: '#/$defs/n', default: 500"), &[changed]);
    input(&argument("default: null"), &argument("default: 10"), &[changed]);
    let (plain, widened) = (argument("type: integer, default: 5"), "compatible /a");
    let in_branch = argument("anyOf: [{ type: integer, default: 5 }, { type: 'null' }]");
    input(&plain, &in_branch, &["breaking /a: the default 5 no longer applies", widened]);
    input(&plain, &argument("type: [integer, 'null'], default: 5"), &["breaking /a: null gave the default 5", widened]);
    let union = |defaults: &[bool]| {
        let branch = |(kind, default)| {
            let properties = closed(&format!("kind: {{ const: {kind} }}, force: {{ default: {default} }}"));
            format!("{{ type: object, required: [kind], {properties} }}, ")
        };
        argument(&format!("oneOf: [{}]", defaults.iter().enumerate().map(branch).collect::<String>()))
    };
    input(&union(&[false, false, true]), &union(&[true, false, true]), &["breaking /a/force: the default changed"]);
    input(&union(&[false, true]), &union(&[false, true, true]), &["compatible /a/kind"]);
    input(&closed("a: { default: 1 }"), &closed("a: { default: 1 }, b: { default: 2 }"), &["compatible /b"]);
}

#[test]
fn a_value_that_is_no_longer_converted_is_another_call() {
    let either = argument("type: [integer, string]");
    input(&argument("type: integer"), &either, &["breaking /a: a string that holds JSON", "compatible /a"]);
    input(&argument("type: string"), &either, &["breaking /a: an integer was converted", "compatible /a"]);
    input(&argument("enum: [x]"), &argument("enum: [x, 1]"), &["compatible /a"]);
}

#[test]
fn a_new_variant_of_a_result_may_not_change_a_type() {
    let with_id = |kind| format!("{{ required: [id], {} }}", closed(&format!("id: {{ type: {kind} }}")));
    let union = |more: &str| argument(&format!("anyOf: [{{ {} }}, {}, {more}]", closed(""), with_id("integer")));
    output(&union(""), &union(&with_id("string")), &["breaking /a/id: `type` changed", "compatible /a/id"]);
}

#[test]
fn dialects_and_unusual_references_are_not_guessed_at() {
    let draft = |number: u8, keywords| {
        format!("$schema: 'http://json-schema.org/draft-0{number}/schema#', {}", argument(keywords))
    };
    input(&draft(4, "type: integer"), &draft(7, "type: integer"), &["breaking : the effect of `$schema`"]);
    input(&draft(7, ""), &draft(7, "contentEncoding: base64"), &["breaking /a: `contentEncoding"]);
    input(&draft(4, "const: 1"), &draft(4, "enum: [1]"), &["breaking : the effect of `const`"]);
    let above_zero = "minimum: 0, exclusiveMinimum: true";
    input(&draft(4, "minimum: 0"), &draft(4, above_zero), &["breaking /a: `exclusiveMinimum"]);
    input(&draft(4, "minimum: 1, exclusiveMinimum: true"), &draft(4, above_zero), &["compatible /a"]);
    for (template, keyword) in [
        ("properties: { a: { $ref: '#/x-types/title' } }, x-types: { title: { maxLength: N } }", "$ref"),
        ("properties: { a: { $dynamicRef: '#t' } }, $defs: { t: { $dynamicAnchor: t, maxLength: N } }", "$dynamicRef"),
    ] {
        let expected = format!("breaking : the effect of `{keyword}`");
        input(&template.replace('N', "9"), &template.replace('N', "8"), &[&expected]);
    }
}
