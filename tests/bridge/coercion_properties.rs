//! Seeded properties of coercion, over random schemas and values that fit them.

use crate::runner::{Calls, Runner};
use mcp_tools_runtime::schema::Schema;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Map, Value, json};
use std::cell::RefCell;

everywhere!(valid_arguments_reach_the_function_unchanged);

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let passes = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, passes).unwrap();
}

/// Mostly text that a careless coercion would decode.
fn tempting_text() -> impl Strategy<Value = String> {
    let tempting = ["007", "5", "5.0", "1e3", "true", "null", "", "[1]", "{\"a\":1}", "\"x\""];
    prop_oneof![3 => proptest::sample::select(tempting.to_vec()).prop_map(String::from), 1 => ".{0,8}"]
}

fn fraction() -> impl Strategy<Value = f64> {
    (-1e9..1e9_f64).prop_filter("not whole", |number| number.fract() != 0.0)
}

#[derive(Clone, Debug)]
struct Case {
    schema: Value,
    valid: Value,
    /// `valid` with the defaults that it should gain.
    filled: Value,
    /// `valid` as a client that quotes everything would send it.
    quoted: Value,
}

fn leaf() -> impl Strategy<Value = Case> {
    let quotable = |kind: &str, value: Value| Case {
        schema: json!({ "type": kind }),
        quoted: value.to_string().into(),
        filled: value.clone(),
        valid: value,
    };
    let fixed =
        |schema: Value, value: Value| Case { schema, quoted: value.clone(), filled: value.clone(), valid: value };
    let allow_text = vec![
        json!({}),
        json!({ "type": "string" }),
        json!({ "type": ["integer", "boolean", "array", "object", "null", "string"] }),
        json!({ "anyOf": [{ "type": "number" }, { "type": "array" }, { "type": "string" }] }),
        json!({ "oneOf": [{ "type": "boolean" }, { "$ref": "#/$defs/text" }] }),
    ];
    prop_oneof![
        any::<i64>().prop_map(move |integer| quotable("integer", integer.into())),
        any::<u64>().prop_map(move |integer| quotable("integer", integer.into())),
        fraction().prop_map(move |number| quotable("number", number.into())),
        any::<bool>().prop_map(move |flag| quotable("boolean", flag.into())),
        Just(fixed(json!({ "type": ["integer", "null"], "default": 1 }), Value::Null)),
        (proptest::sample::select(allow_text), tempting_text())
            .prop_map(move |(schema, text)| fixed(schema, text.into())),
    ]
}

fn object(members: impl IntoIterator<Item = (String, Case)>) -> Case {
    let properties = json!({ "omitted": { "type": "integer", "default": 7 } });
    let schema = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let mut object =
        Case { schema, valid: json!({}), filled: json!({ "omitted": 7 }), quoted: json!({ "omitted": null }) };
    for (name, Case { schema, valid, filled, quoted }) in members {
        object.schema["properties"][&name] = schema;
        (object.valid[&name], object.filled[&name], object.quoted[&name]) = (valid, filled, quoted);
    }
    object
}

/// Moves the schemas marked `hoist` into `$defs`.
fn hoist(schema: &mut Value, definitions: &mut Map<String, Value>) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| hoist(item, definitions)),
        Value::Object(map) => {
            map.values_mut().for_each(|child| hoist(child, definitions));
            if let Some(target) = map.remove("hoist") {
                let name = format!("d{}", definitions.len());
                *schema = json!({ "$ref": format!("#/$defs/{name}") });
                definitions.insert(name, target);
            }
        }
        _ => {}
    }
}

fn case() -> impl Strategy<Value = Case> {
    let tree = leaf().prop_recursive(4, 24, 3, |inner| {
        let members = btree_map("[a-c/~ ]{1,2}", inner.clone(), 0..4);
        prop_oneof![
            members.clone().prop_map(object),
            members.prop_map(object).prop_map(|it| Case { quoted: it.quoted.to_string().into(), ..it }),
            (inner.clone(), 0..3_usize).prop_map(|(item, count)| Case {
                schema: json!({ "type": "array", "items": item.schema }),
                valid: vec![item.valid; count].into(),
                filled: vec![item.filled; count].into(),
                quoted: vec![item.quoted; count].into(),
            }),
            inner.clone().prop_map(|it| Case { schema: json!({ "hoist": it.schema }), ..it }),
            inner.clone().prop_map(|it| Case { schema: json!({ "allOf": [it.schema] }), ..it }),
            inner.prop_map(|it| Case { schema: json!({ "anyOf": [{ "type": "null" }, it.schema] }), ..it }),
        ]
    });
    btree_map("[a-c]", tree, 1..4).prop_map(object).prop_map(|mut root| {
        let mut definitions = Map::from_iter([("text".into(), json!({ "type": "string" }))]);
        hoist(&mut root.schema, &mut definitions);
        root.schema["$defs"] = definitions.into();
        root
    })
}

#[test]
fn valid_values_only_gain_defaults_and_quoted_ones_are_restored() {
    check(1500, case(), |Case { schema, valid, filled, quoted }| {
        let schema = Schema::new(&schema).unwrap();
        assert_eq!(schema.problems(&valid), [""; 0]);
        for mut sent in [valid, quoted, filled.clone()] {
            assert_eq!(schema.prepare(&mut sent), Ok(()));
            assert_eq!(sent, filled);
        }
    });
}

#[test]
fn whatever_is_accepted_fits_the_schema() {
    check(1000, (case(), case()), |(case, other)| {
        let (schema, mut sent) = (Schema::new(&case.schema).unwrap(), other.quoted);
        match schema.prepare(&mut sent) {
            Ok(()) => assert_eq!(schema.problems(&sent), [""; 0]),
            Err(problems) => assert!(!problems.is_empty() && problems.iter().all(|it| it.starts_with('/'))),
        }
    });
}

fn valid_arguments_reach_the_function_unchanged(runner: Runner) {
    let server = RefCell::new(runner.start());
    let integers = vec(-(1_i64 << 53)..1 << 53, 0..4);
    let strategy = (fraction(), integers, tempting_text(), proptest::option::of(tempting_text()));
    check(200, strategy, |(number, integers, text, nullable)| {
        let pages: Vec<_> = integers.iter().map(|size| json!({ "size": size })).collect();
        let mut arguments = json!({
            "number": number, "integers": integers, "text": text, "either": text, "nullable": nullable, "pages": pages,
        });
        let received = server.borrow_mut().value("typed", arguments.clone());
        arguments["precision"] = 2.into();
        arguments["pages"].as_array_mut().unwrap().iter_mut().for_each(|page| page["order"] = "up".into());
        assert_eq!(received, arguments);
    });
}
