//! Schemas that mean the same get the same defaults and coercion, however they are written.

use mcp_tools_runtime::schema::{Node, Schema};
use serde_json::{Value, json};

const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

fn prepared(schema: &Value, mut arguments: Value) -> Value {
    assert_eq!(Schema::new(schema).unwrap().prepare(&mut arguments), Ok(()), "{schema}");
    arguments
}

#[test]
fn defaults_and_coercion_follow_every_form_of_reference() {
    let forms = [
        ("#/$defs/count", "title", "plain"),
        ("#count", "$anchor", "count"),
        ("urn:example:count", "$id", "urn:example:count"),
        ("count.json", "$id", "count.json"),
    ];
    for (reference, keyword, name) in forms {
        let schema = json!({
            "properties": { "d": { "$ref": reference } },
            "$defs": { "count": { keyword: name, "type": "integer", "default": 7 } },
        });
        assert_eq!(prepared(&schema, json!({})), json!({ "d": 7 }), "{reference}");
        assert_eq!(prepared(&schema, json!({ "d": "5" })), json!({ "d": 5 }), "{reference}");
    }
}

#[test]
fn below_an_id_a_pointer_starts_at_that_id() {
    let inner = json!({
        "$id": "inner",
        "properties": { "d": { "$ref": "#/$defs/it" } },
        "$defs": { "it": { "type": "integer", "default": 7 } },
    });
    let schema = json!({
        "$id": "https://example.com/outer",
        "properties": { "inner": inner },
        "$defs": { "it": { "type": "string", "default": "outer" } },
    });
    assert_eq!(prepared(&schema, json!({ "inner": {} })), json!({ "inner": { "d": 7 } }));
    assert_eq!(prepared(&schema, json!({ "inner": { "d": "5" } })), json!({ "inner": { "d": 5 } }));
}

#[test]
fn the_known_properties_below_an_id_are_its_own() {
    let closed = |name: &str| json!({ "properties": { name: {} }, "additionalProperties": false });
    let schema = json!({
        "properties": { "inner": { "$ref": "urn:example:inner" } },
        "$defs": {
            "it": closed("outer"),
            "inner": { "$id": "urn:example:inner", "$ref": "#/$defs/it", "$defs": { "it": closed("own") } },
        },
    });
    let problems = Schema::new(&schema).unwrap().problems(&json!({ "inner": { "x": 1 } }));
    assert_eq!(problems, ["/inner/x: no such property (known: own)"]);
}

#[test]
fn in_draft_7_a_keyword_beside_a_reference_has_no_effect() {
    let schema = json!({
        "$schema": DRAFT_7,
        "properties": { "d": { "$ref": "#/definitions/count", "type": "string" } },
        "definitions": { "count": { "type": "integer", "default": 7 } },
    });
    assert_eq!(prepared(&schema, json!({})), json!({ "d": 7 }));
    assert_eq!(prepared(&schema, json!({ "d": "5" })), json!({ "d": 5 }));
}

#[test]
fn the_items_after_a_draft_7_tuple_are_coerced() {
    let list = json!({ "items": [{ "type": "boolean" }], "additionalItems": { "type": "integer" } });
    let schema = json!({ "$schema": DRAFT_7, "properties": { "list": list } });
    assert_eq!(prepared(&schema, json!({ "list": ["true", "5"] })), json!({ "list": [true, 5] }));
}

#[test]
fn a_pattern_that_looks_ahead_selects_its_properties() {
    let page = json!({ "type": "object", "properties": { "size": { "default": 7 } } });
    let schema = json!({ "patternProperties": { "^(?!page|text)": { "type": "integer" }, "^(?=page)": page } });
    assert_eq!(
        prepared(&schema, json!({ "n": "5", "text": "5", "page": {} })),
        json!({ "n": 5, "text": "5", "page": { "size": 7 } })
    );
}

#[test]
fn a_mistake_in_a_schema_does_not_stop_its_good_references() {
    let mistakes = [
        json!({ "$ref": "urn:example:elsewhere" }),
        json!({ "$ref": "#/nowhere" }),
        json!({ "$ref": "::not a URI[" }),
        json!({ "$ref": 1, "$id": [], "properties": 2, "allOf": {} }),
        json!({ "$id": "::not a URI[" }),
        json!({ "$schema": "urn:example:dialect" }),
    ];
    for mistake in mistakes {
        let schema =
            json!({ "properties": { "bad": mistake, "good": { "$ref": "#/$defs/a%20b" } }, "$defs": { "a b": {} } });
        let target = |name| Some(Node::root(&schema).property(name)?.target()?.pointer);
        assert_eq!(target("good").as_deref(), Some("/$defs/a b"), "{mistake}");
        assert_eq!(target("bad"), None, "{mistake}");
    }
}

#[test]
fn a_remote_reference_does_not_stop_an_anchor_from_resolving() {
    let remote = json!({ "$ref": "urn:example:elsewhere" });
    let schema = json!({ "$ref": "#it", "not": remote, "$defs": { "a": { "$anchor": "it" } } });
    assert_eq!(Node::root(&schema).target().unwrap().pointer, "/$defs/a");
}
