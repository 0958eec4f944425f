//! Defaults that conflict, and defaults that multiply.

use crate::allocations::allocated_by;
use crate::prepare;
use serde_json::{Value, json};

fn purge(rule: Value) -> Value {
    let properties = json!({
        "folder": { "default": "trash" }, "id": { "type": "string" }, "dry_run": { "default": true },
    });
    json!({ "properties": properties, "allOf": [rule] })
}

#[test]
fn only_the_default_that_conflicts_is_left_out() {
    for rule in [
        json!({ "not": { "required": ["folder", "id"] } }),
        json!({ "oneOf": [{ "required": ["folder"] }, { "required": ["id"] }] }),
        json!({ "if": { "required": ["id"] }, "then": { "properties": { "folder": false } } }),
        json!({ "dependentRequired": { "folder": ["other"] }, "required": ["dry_run"] }),
    ] {
        assert_eq!(prepare(&purge(rule), json!({ "id": 7 })), Ok(json!({ "id": "7", "dry_run": true })));
    }
}

#[test]
fn several_conflicts_leave_the_other_defaults() {
    let mut schema = purge(json!({ "not": { "anyOf": [{ "required": ["folder"] }, { "required": ["last"] }] } }));
    schema["properties"]["last"] = json!({ "default": 1 });
    assert_eq!(prepare(&schema, json!({})), Ok(json!({ "dry_run": true })));
}

#[test]
fn a_conflict_in_one_item_leaves_the_defaults_of_the_others() {
    let schema = json!({ "items": purge(json!({ "not": { "required": ["folder", "id"] } })) });
    let repeated = |pair: [Value; 2]| Value::from_iter(pair.into_iter().cycle().take(200));
    let expected = repeated([json!({ "id": "7", "dry_run": true }), json!({ "folder": "trash", "dry_run": true })]);
    assert_eq!(prepare(&schema, repeated([json!({ "id": "7" }), json!({})])), Ok(expected));
}

#[test]
fn a_rule_further_up_leaves_out_only_what_it_forbids() {
    let schema = json!({
        "properties": { "inner": purge(json!({})) },
        "not": { "properties": { "inner": { "required": ["folder"] } } },
    });
    assert_eq!(prepare(&schema, json!({ "inner": {} })), Ok(json!({ "inner": { "dry_run": true } })));
}

#[test]
fn a_refusal_blames_no_default() {
    let schema = purge(json!({ "not": { "required": ["folder", "id"] }, "required": ["dry_run"] }));
    assert_eq!(prepare(&schema, json!({ "id": true })).unwrap_err(), [r#"/id: true is not of type "string""#]);
}

#[test]
fn defaults_that_multiply_are_refused_before_they_grow_large() {
    let mut schema = json!({ "$ref": "#/$defs/0", "$defs": { "40": {} } });
    for level in 0..40 {
        let next = json!({ "$ref": format!("#/$defs/{}", level + 1), "default": {} });
        schema["$defs"][level.to_string()] = json!({ "properties": { "a": next, "b": next } });
    }
    let large = json!({ "items": { "properties": { "text": { "default": "x".repeat(100_000) } } } });
    for (schema, mut arguments) in [(schema, json!({})), (large, json!(vec![json!({}); 10_000]))] {
        let schema = mcp_tools_runtime::schema::Schema::new(&schema).unwrap();
        let _ = schema.prepare(&mut arguments.clone());
        let (outcome, allocated) = allocated_by(|| schema.prepare(&mut arguments));
        assert!(outcome.unwrap_err()[0].contains("the defaults would make the arguments too large"));
        assert!(allocated < 64 << 20, "{allocated}");
    }
}

#[test]
fn many_items_each_gain_their_small_defaults() {
    let filled = prepare(&json!({ "items": purge(json!({})) }), json!(vec![json!({}); 30_000])).unwrap();
    assert_eq!(filled[29_999], json!({ "folder": "trash", "dry_run": true }));
}

#[test]
fn defaults_and_coercion_follow_the_branch_that_a_condition_chooses() {
    let item = json!({
        "properties": { "version": { "type": "integer", "default": 2 } },
        "if": { "properties": { "version": { "const": 1 } } },
        "then": { "properties": { "size": { "type": "string", "default": "small" } } },
        "else": { "properties": { "size": { "type": "integer", "default": 10 } } },
        "dependentSchemas": { "force": { "properties": { "dry_run": { "type": "boolean", "default": true } } } },
    });
    let schema = json!({ "properties": { "all": { "items": item } } });
    for (sent, expected) in [
        (json!({}), json!({ "version": 2, "size": 10 })),
        (json!({ "version": "1" }), json!({ "version": 1, "size": "small" })),
        (json!({ "version": "1", "size": 5 }), json!({ "version": 1, "size": "5" })),
        (json!({ "version": 3, "size": "5" }), json!({ "version": 3, "size": 5 })),
        (json!({ "force": 1 }), json!({ "force": 1, "version": 2, "size": 10, "dry_run": true })),
    ] {
        assert_eq!(prepare(&schema, json!({ "all": [sent] })), Ok(json!({ "all": [expected] })));
    }
}
