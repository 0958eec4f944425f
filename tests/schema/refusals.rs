//! What a refusal says.

use crate::{check, prepare};
use mcp_tools_runtime::schema::Schema;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

#[test]
fn a_tagged_union_names_the_wrong_field() {
    let shape = |kind: &str, size: &str| {
        let properties =
            json!({ size: { "type": "number" }, "kind": { "const": kind }, "filled": { "type": "boolean" } });
        json!({ "type": "object", "properties": properties, "required": ["kind", size], "additionalProperties": false })
    };
    let schema = json!({ "oneOf": [shape("circle", "radius"), shape("square", "side"), { "type": "null" }] });
    for (sent, problem) in [
        (json!({ "kind": "square", "side": "x", "filled": "true" }), r#"/side: "x" is not of type "number""#),
        (json!({ "kind": "square" }), "/side: is required"),
        (json!({ "kind": "square", "side": 1, "radius": 1 }), "/radius: no such property (known: side, kind, filled)"),
        (json!({ "kind": "oval", "side": 1 }), r#"/kind: "oval" is not one of ["circle","square"]"#),
        (json!({ "side": 1 }), r#"/kind: is required (one of ["circle","square"])"#),
        (json!(5), r#"/: 5 is not of type "object" or "null""#),
    ] {
        assert_eq!(prepare(&schema, sent).unwrap_err(), [problem]);
    }
}

#[test]
fn a_tag_is_coerced_too() {
    let version = |number: u8| json!({ "properties": { "version": { "const": number } } });
    let schema = json!({ "oneOf": [version(1), version(2)] });
    assert_eq!(prepare(&schema, json!({ "version": "2" })), Ok(json!({ "version": 2 })));
}

#[test]
fn a_dynamic_reference_is_followed() {
    let schema = json!({ "$dynamicAnchor": "tree", "type": "array", "items": { "$dynamicRef": "#tree" } });
    assert_eq!(prepare(&schema, json!([[1]])).unwrap_err(), [r#"/0/0: 1 is not of type "array""#]);
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaves = vec![json!(null), json!(1), json!(2.0), json!("a"), json!("1"), json!("[1]"), json!(true)];
    select(leaves).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map("[ab]", inner, 0..3).prop_map(Value::from_iter)
        ]
    })
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaves = json!([
        true, false, { "type": "integer" }, { "type": "object" }, { "const": 1 }, { "enum": ["a", 2] },
        { "required": ["a"] }, { "maxProperties": 1 }, { "uniqueItems": true }, { "items": { "$ref": "#" } },
        { "properties": { "b": { "default": 1 } } },
    ]);
    let keywords = "not if then else items contains additionalProperties propertyNames unevaluatedProperties \
        unevaluatedItems allOf anyOf oneOf prefixItems properties patternProperties dependentSchemas";
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 20, 4, move |inner| {
        let entry = (select(keywords.split(' ').collect::<Vec<_>>()), inner.clone(), inner);
        let entry = entry.prop_map(|(keyword, first, second)| match keyword {
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => (keyword, json!([first, second])),
            "properties" | "patternProperties" | "dependentSchemas" => (keyword, json!({ "a": first, "b": second })),
            _ => (keyword, first),
        });
        vec(entry, 1..4).prop_map(Value::from_iter)
    })
}

#[test]
fn every_refusal_has_a_reason_and_no_valid_value_is_refused() {
    check(1500, (any_schema(), vec(any_value(), 8)), |(source, values)| {
        let schema = Schema::new(&source).unwrap();
        for mut value in values {
            let problems = schema.problems(&value);
            assert!(!problems.concat().contains("does not fit the schema"), "{source} {value}");
            match schema.prepare(&mut value) {
                Ok(()) => assert_eq!(schema.problems(&value), [""; 0]),
                Err(refusal) => assert!(!problems.is_empty(), "{source} {value} {refusal:?}"),
            }
        }
    });
}
