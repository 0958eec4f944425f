//! A refusal's allocations stay in proportion to the input.

use crate::allocations::allocated_by;
use crate::check;
use mcp_tools_runtime::schema::Schema;
use proptest::prelude::any;
use serde_json::{Value, json};

const OPERATORS: [&str; 3] = ["and", "or", "not"];

/// The same recursive expression, written in each way that makes a careless walk multiply its work.
fn expression_schemas() -> Vec<Value> {
    let own = json!({ "$ref": "#" });
    let args = json!({ "type": "array", "items": own });
    let integer = json!({ "type": "integer" });
    let branch = |op: Value, key: &str, schema: &Value| {
        let properties = json!({ key: schema, "op": op });
        json!({ "type": "object", "properties": properties, "required": ["op", key] })
    };
    let branches = |op: fn(&str) -> Value| {
        let mut branches = OPERATORS.map(|name| branch(op(name), "args", &args)).to_vec();
        branches.push(branch(op("eq"), "value", &integer));
        branches
    };
    let tagged = branches(|name| json!({ "const": name }));
    let untagged = branches(|name| json!({ "pattern": format!("^{name}$") }));
    let references: Vec<_> = (0..4).map(|index| json!({ "allOf": [{ "$ref": format!("#/$defs/{index}") }] })).collect();
    let definitions: Value = tagged.iter().enumerate().map(|(index, it)| (index.to_string(), it.clone())).collect();
    let condition = |it: &Value| json!({ "if": { "properties": { "op": it["properties"]["op"] } }, "then": it });
    let any = json!({ "properties": { "args": args, "value": integer } });
    vec![
        json!({ "oneOf": tagged }),
        json!({ "anyOf": tagged }),
        json!({ "oneOf": untagged }),
        json!({ "anyOf": untagged }),
        json!({ "anyOf": branches(|_| json!({})) }),
        json!({ "oneOf": references, "$defs": definitions }),
        json!({ "oneOf": tagged, "unevaluatedProperties": false }),
        json!({ "anyOf": untagged, "unevaluatedProperties": false }),
        json!({ "allOf": tagged.iter().map(condition).collect::<Vec<_>>(), "unevaluatedProperties": false }),
        json!({ "allOf": [any, any, { "oneOf": tagged }] }),
    ]
}

fn expression(depth: usize, width: usize, tag_first: bool, leaf: Value) -> Value {
    let node = |op: &str, key: &str, value: Value| {
        let members = [("op", op.into()), (key, value)].into_iter();
        if tag_first { Value::from_iter(members) } else { Value::from_iter(members.rev()) }
    };
    let mut args = vec![node("eq", "value", 1.into()); width];
    args.push(node("eq", "value", leaf));
    for level in 1..depth {
        args = vec![node(OPERATORS[level % 3], "args", args.into())];
    }
    node("or", "args", args.into())
}

/// The problems of `value`, as arguments and as a result. What compiles on first use is left out of the count.
fn cheap_refusal(schema: &Schema, value: &Value) -> Vec<String> {
    let _ = schema.prepare(&mut value.clone());
    let limit = 100_000 + 100 * value.to_string().len();
    let mut arguments = value.clone();
    let (refusal, allocated) = allocated_by(|| schema.prepare(&mut arguments));
    assert!(allocated < limit, "{allocated} bytes for the arguments, over {limit}");
    let (problems, allocated) = allocated_by(|| schema.problems(value));
    assert!(allocated < limit, "{allocated} bytes for the result, over {limit}");
    assert!(problems.len() <= 51 && problems.concat().len() < 20_000);
    assert_eq!(refusal, Err(problems.clone()));
    problems
}

#[test]
fn a_wrong_leaf_of_a_recursive_union_is_named_cheaply_and_a_quoted_one_is_coerced() {
    for source in expression_schemas() {
        let schema = Schema::new(&source).unwrap();
        check(6, (1..60_usize, 0..200_usize, any::<bool>()), |(depth, width, tag_first)| {
            let with_leaf = |leaf| expression(depth, width, tag_first, leaf);
            let problems = cheap_refusal(&schema, &with_leaf("x".into()));
            let path = format!("{}/args/{width}/value", "/args/0".repeat(depth - 1));
            let expected = format!(r#"{path}: "x" is not of type "integer""#);
            assert!(problems.contains(&expected) && problems.len() <= 3, "{source}: {problems:?}");

            let mut quoted = with_leaf("5".into());
            // Coercion does not look behind `then`.
            if source["allOf"][0].get("if").is_none() {
                assert_eq!(schema.prepare(&mut quoted), Ok(()), "{source}");
                assert_eq!(quoted, with_leaf(5.into()));
            }
        });
    }
}

#[test]
fn wide_input_costs_no_more_than_its_first_problems() {
    let wrong_items = json!(vec!["x"; 20_000]);
    let unknown_keys: Value = (0..20_000).map(|index| (format!("key{index}"), 1)).collect();
    for (source, value) in [
        (json!({ "items": { "type": "integer" } }), &wrong_items),
        (json!({ "anyOf": [{ "items": { "type": "integer" } }, { "items": { "type": "null" } }] }), &wrong_items),
        (json!({ "unevaluatedItems": false }), &wrong_items),
        (json!({ "additionalProperties": false }), &unknown_keys),
        (json!({ "unevaluatedProperties": false }), &unknown_keys),
        (json!({ "propertyNames": { "maxLength": 2 } }), &unknown_keys),
    ] {
        let schema = Schema::new(&source).unwrap();
        let problems = cheap_refusal(&schema, value);
        assert_eq!((problems.len(), problems[50].as_str()), (51, "and more"), "{source}");
        assert!(allocated_by(|| schema.problems(value)).1 < 200_000, "{source}");
    }
}

#[test]
fn huge_text_is_quoted_briefly_in_values_and_in_paths() {
    let huge = "é".repeat(200_000);
    let schema = Schema::new(&json!({ "additionalProperties": { "items": { "type": "integer" } } })).unwrap();
    assert!(cheap_refusal(&schema, &json!({ "a": [huge] }))[0].len() < 150);
    assert!(cheap_refusal(&schema, &json!({ huge: vec!["x"; 1000] }))[0].len() < 150);
}

#[test]
fn inexact_integers_obey_the_limit() {
    let problems = crate::prepare(&json!({ "items": { "type": "integer" } }), json!(vec![1e30; 1000])).unwrap_err();
    assert_eq!(problems.len(), 51);
}
