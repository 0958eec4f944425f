//! Schemas of the commonest keywords take a shortcut, which must agree with the validator.

use crate::{check, prepare};
use mcp_tools_runtime::schema::Schema;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn scalar() -> impl Strategy<Value = Value> {
    let numbers = json!([-1, 0, 1, 2, 1.0, 1.5, 9007199254740992_u64, 9007199254740993_u64, u64::MAX, 1e300]);
    let others = json!([null, true, false, "", "a", "é😀", "integer"]);
    select([numbers, others].iter().flat_map(|all| all.as_array().unwrap().clone()).collect::<Vec<_>>())
}

fn object(inner: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((select(&NAMES[..]), inner), 0..3).prop_map(Value::from_iter)
}

fn value() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(2, 8, 3, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    })
}

/// Some of its keywords are not well formed.
fn schema() -> impl Strategy<Value = Value> {
    Just(json!({})).prop_recursive(3, 12, 3, |inner| {
        let types = || select(&["null", "boolean", "integer", "number", "string", "array", "object", "text"][..]);
        let by_value = &["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "default", "format"];
        let keyword = prop_oneof![
            types().prop_map(|name| ("type", name.into())),
            prop::collection::vec(types(), 0..4).prop_map(|names| ("type", names.into())),
            (select(&by_value[..]), scalar()),
            prop::collection::vec(value(), 0..4).prop_map(|choices| ("enum", choices.into())),
            prop::collection::vec(select(&NAMES[..]), 0..3).prop_map(|names| ("required", names.into())),
            any::<bool>().prop_map(|is_open| ("additionalProperties", is_open.into())),
            inner.clone().prop_map(|items| ("items", items)),
            object(inner).prop_map(|properties| ("properties", properties)),
        ];
        prop::collection::vec(keyword, 1..4).prop_map(Value::from_iter)
    })
}

#[test]
fn the_shortcut_changes_no_answer() {
    let accepted = std::cell::Cell::new(0);
    check(3000, (schema(), prop::collection::vec(value(), 8)), |(plain, values)| {
        // This keyword means nothing, and is not among the commonest.
        let mut other = plain.clone();
        other["$comment"] = "".into();
        assert_eq!(Schema::new(&plain).is_ok(), Schema::new(&other).is_ok(), "{plain}");
        for value in values.into_iter().filter(|_| Schema::new(&plain).is_ok()) {
            let prepared = prepare(&plain, value.clone());
            assert_eq!(prepared, prepare(&other, value.clone()), "{plain} and {value}");
            accepted.set(accepted.get() + usize::from(prepared.is_ok()));
        }
    });
    assert!(accepted.get() > 3000, "only {} values were accepted", accepted.get());
}
