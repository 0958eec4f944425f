//! Whenever an input change is not called breaking, no argument is accepted by the old schema and refused by the new.
//!
//! Schemas and values come from small pools, so that they meet at their edges. `DIFF_SEEDS=N` tries more seeds.

use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::HashSet;

const PAIRS_A_SEED: usize = 1500;
const VALUES_A_SEED: usize = 400;
const NAMES: [&str; 3] = ["a", "b", "xa"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(super) fn pick(rng: &mut Rng, pool: Value) -> Value {
    rng.choice(pool.as_array().unwrap()).unwrap().clone()
}

fn some<'a>(rng: &mut Rng, pool: &[&'a str]) -> Vec<&'a str> {
    pool.iter().copied().filter(|_| rng.bool()).collect()
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 2 } else { 5 }) {
        0 => pick(rng, json!([-1, 0, 0.5, 1, 1.0, 1.5, 2, 3, 4])),
        1 => pick(rng, json!([null, true, false, "", "a", "b", "ab", "xab"])),
        2 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => some(rng, &NAMES).into_iter().map(|name| (name, value(rng, depth - 1))).collect(),
    }
}

/// `may_refer` is false where a reference would come back to the same value, for which validation is undefined.
fn keyword(rng: &mut Rng, depth: u32, may_refer: bool) -> (&'static str, Value) {
    let one_of = |rng: &mut Rng, keywords: &[&'static str]| *rng.choice(keywords).unwrap();
    let below = |rng: &mut Rng| schema(rng, depth - 1, true);
    let beside = |rng: &mut Rng| schema(rng, depth - 1, may_refer);
    match rng.u8(..if depth == 0 { 12 } else { 26 }) {
        0..=2 => ("type", one_of(rng, &TYPES).into()),
        3 => ("type", json!([one_of(rng, &TYPES[..3]), one_of(rng, &TYPES[3..])])),
        4 => ("enum", (0..rng.u8(1..4)).map(|_| value(rng, 0)).collect()),
        5 => ("const", value(rng, 1)),
        6 => (
            one_of(rng, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]),
            pick(rng, json!([0, 0.5, 1, 2])),
        ),
        7 => {
            let counts =
                ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "maxContains"];
            (one_of(rng, &counts), rng.u8(..3).into())
        }
        8 => match rng.u8(..4) {
            0 => ("multipleOf", pick(rng, json!([0.5, 1, 2, 4]))),
            1 => ("pattern", pick(rng, json!(["^a", "b$"]))),
            2 => ("uniqueItems", rng.bool().into()),
            _ => ("dependentRequired", json!({ "a": some(rng, &NAMES) })),
        },
        9 => ("required", some(rng, &NAMES).into()),
        10 if may_refer => ("$ref", pick(rng, json!(["#/$defs/one", "#/$defs/two"]))),
        10 | 11 => ("additionalProperties", false.into()),
        12..=15 => ("properties", some(rng, &NAMES).into_iter().map(|name| (name, below(rng))).collect()),
        16 | 17 => (one_of(rng, &["items", "additionalProperties"]), below(rng)),
        18 => (one_of(rng, &["contains", "propertyNames", "unevaluatedProperties", "unevaluatedItems"]), below(rng)),
        19 => ("prefixItems", (0..rng.u8(1..3)).map(|_| below(rng)).collect()),
        20 => ("patternProperties", json!({ "^x": below(rng) })),
        21 => (one_of(rng, &["not", "if", "then", "else"]), beside(rng)),
        _ => (one_of(rng, &["anyOf", "anyOf", "oneOf", "allOf"]), (0..rng.u8(1..4)).map(|_| beside(rng)).collect()),
    }
}

fn schema(rng: &mut Rng, depth: u32, may_refer: bool) -> Value {
    match rng.u8(..20) {
        0 => rng.bool().into(),
        _ => (0..rng.u8(1..4)).map(|_| keyword(rng, depth, may_refer)).collect(),
    }
}

/// Makes one edit somewhere in `node`.
fn mutate(rng: &mut Rng, node: &mut Value, may_refer: bool) {
    let Some(keywords) = node.as_object_mut().filter(|keywords| !keywords.is_empty()) else {
        return *node = schema(rng, 1, may_refer);
    };
    let chosen = rng.choice(keywords.keys()).unwrap().clone();
    let children: Vec<_> = match (chosen.as_str(), &mut keywords[&chosen]) {
        ("properties" | "patternProperties", Value::Object(named)) => named.values_mut().collect(),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(list)) => list.iter_mut().collect(),
        ("const" | "dependentRequired", _) => Vec::new(),
        (_, child) => child.is_object().then_some(child).into_iter().collect(),
    };
    match (rng.u8(..6), rng.choice(children)) {
        (0..=3, Some(child)) => mutate(rng, child, may_refer),
        (0 | 4, _) => drop(keywords.remove(&chosen)),
        (1, _) => keywords.extend([keyword(rng, 1, may_refer)].map(|(key, value)| (key.into(), value))),
        (2, _) => *node = json!({ "anyOf": [node.take(), schema(rng, 1, may_refer)] }),
        _ => {
            let redrawn = (0..200).map(|_| keyword(rng, 1, may_refer)).find(|(key, _)| *key == chosen);
            keywords.extend(redrawn.map(|(key, value)| (key.into(), value)));
        }
    }
}

fn pair(rng: &mut Rng) -> [Value; 2] {
    let definitions = json!({ "one": schema(rng, 1, false), "two": schema(rng, 2, false) });
    let mut old = json!({ "type": "object", "properties": { "a": schema(rng, 2, true) }, "$defs": definitions });
    let mut new = old.clone();
    for _ in 0..rng.u8(1..3) {
        let place =
            *rng.choice(&["/properties/a", "/properties/a", "/properties/a", "/$defs/one", "/$defs/two"]).unwrap();
        mutate(rng, new.pointer_mut(place).unwrap(), place == "/properties/a");
    }
    for root in [&mut old, &mut new].into_iter().filter(|_| rng.u8(..8) == 0) {
        root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    }
    if rng.bool() { [old, new] } else { [new, old] }
}

pub(super) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DIFF_SEEDS").map_or(3, |count| count.parse().unwrap())
}

/// The positions of the pairs of input schemas that have a breaking change, and of those that have a compatible one.
pub(super) fn verdicts(pairs: &[[Value; 2]]) -> (HashSet<usize>, HashSet<usize>) {
    let [old_list, new_list] = [0, 1].map(|side| {
        let tool =
            |(index, pair): (usize, &[Value; 2])| json!({ "name": index.to_string(), "inputSchema": pair[side] });
        json!({ "tools": pairs.iter().enumerate().map(tool).collect::<Value>() }).to_string()
    });
    let changes = super::changes("json", &old_list, &new_list);
    let tools_with = |kind: &str| -> HashSet<usize> {
        let paths =
            changes.iter().filter(|change| change["kind"] == kind).map(|change| change["path"].as_str().unwrap());
        paths.map(|path| path.split('/').nth(2).unwrap().parse().unwrap()).collect()
    };
    (tools_with("breaking"), tools_with("compatible"))
}

#[test]
fn no_compatible_change_refuses_an_argument() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let pairs: Vec<_> = (0..PAIRS_A_SEED).map(|_| pair(rng)).filter(|[old, new]| old != new).collect();
        let arguments: Vec<_> = (0..VALUES_A_SEED).map(|_| json!({ "a": value(rng, 2) })).collect();
        let (breaking, compatible) = verdicts(&pairs);
        let (mut widened, mut refuted) = (0, 0);
        for (index, [old, new]) in pairs.iter().enumerate() {
            let [before, after] = [old, new].map(|schema| jsonschema::validator_for(schema).unwrap());
            let lost = arguments.iter().find(|argument| before.is_valid(argument) && !after.is_valid(argument));
            assert!(
                lost.is_none() || breaking.contains(&index),
                "seed {seed}: {} is lost from\n{old}\nto\n{new}",
                json!(lost)
            );
            refuted += usize::from(lost.is_some());
            widened += usize::from(compatible.contains(&index) && !breaking.contains(&index));
        }
        // Calling everything breaking would pass too, and so would arguments that tell no schemas apart.
        assert!(widened > pairs.len() / 20 && refuted > pairs.len() / 10, "{widened} and {refuted} of {}", pairs.len());
        println!(
            "seed {seed}: {} pairs, {} breaking, {refuted} refuted, {widened} compatible",
            pairs.len(),
            breaking.len()
        );
    }
}
