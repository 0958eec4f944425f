//! Whenever an input change is not called breaking, a call that the old server accepts reaches the new server's
//! function with the same values. It may gain defaults, and a null that was dropped. `DIFF_SEEDS=N` tries more seeds.

use super::soundness::{pick, seeds, verdicts};
use fastrand::Rng;
use mcp_tools_runtime::schema::Schema;
use serde_json::{Value, json};

const PAIRS_A_SEED: usize = 400;
const CALLS_A_SEED: usize = 150;
const NAMES: [&str; 3] = ["a", "b", "kind"];
const DIALECTS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

fn scalar(rng: &mut Rng) -> Value {
    pick(rng, json!([null, null, 1, 2, 1.0, 1.5, true, "1", "true", "x", "y", "{}", "[1]"]))
}

fn members(rng: &mut Rng, mut member: impl FnMut(&mut Rng) -> Value) -> Value {
    let mut members = json!({});
    for name in NAMES {
        if rng.bool() {
            members[name] = member(rng);
        }
    }
    members
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 1 } else { 6 }) {
        0 | 1 => scalar(rng),
        2 => (0..rng.u8(..3)).map(|_| value(rng, depth - 1)).collect(),
        _ => members(rng, |rng| value(rng, depth - 1)),
    }
}

fn object(rng: &mut Rng, depth: u32, may_refer: bool) -> Value {
    let mut object = json!({ "type": "object", "properties": members(rng, |rng| schema(rng, depth, may_refer)) });
    match rng.u8(..12) {
        0..=2 => object["required"] = json!([rng.choice(NAMES)]),
        3..=5 => {
            object["properties"]["kind"] = json!({ "enum": [pick(rng, json!(["x", "y", 1, "1"]))] });
            object["required"] = json!(["kind"]);
        }
        6 => object["maxProperties"] = rng.u8(1..3).into(),
        7 => object["oneOf"] = json!([{ "required": ["a"] }, { "required": ["b"] }]),
        _ => {}
    }
    if rng.u8(..3) > 0 {
        object["additionalProperties"] = false.into();
    }
    object
}

fn schema(rng: &mut Rng, depth: u32, may_refer: bool) -> Value {
    let mut schema = match rng.u8(..if depth == 0 { 6 } else { 14 }) {
        0 if may_refer => json!({ "$ref": "#/definitions/one" }),
        0..=3 => json!({ "type": pick(rng, json!(["integer", "number", "string", "boolean"])) }),
        4 => json!({ "type": [pick(rng, json!(["integer", "boolean"])), pick(rng, json!(["string", "null"]))] }),
        5 => pick(rng, json!([{}, { "enum": ["x", "1"] }, { "const": 1 }, { "type": "integer", "maximum": 1 }])),
        6 => json!({ "type": "array", "items": schema(rng, depth - 1, may_refer) }),
        7..=9 => object(rng, depth - 1, may_refer),
        _ => {
            let branch = |rng: &mut Rng| if rng.bool() { object(rng, 0, may_refer) } else { schema(rng, 0, may_refer) };
            let keyword = rng.choice(["anyOf", "anyOf", "oneOf", "allOf"]).unwrap();
            json!({ keyword: (0..rng.u8(1..4)).map(|_| branch(rng)).collect::<Value>() })
        }
    };
    if rng.u8(..3) == 0 {
        schema["default"] = pick(rng, json!([null, 1, 1, 2, "x", true, {}]));
    }
    schema
}

/// Makes one edit somewhere in `node`, most often one that accepts more.
fn mutate(rng: &mut Rng, node: &mut Value, may_refer: bool) {
    let mut children = Vec::new();
    for (keyword, held) in node.as_object_mut().unwrap() {
        match (keyword.as_str(), held) {
            ("properties", Value::Object(named)) => children.extend(named.values_mut()),
            ("anyOf" | "oneOf" | "allOf", Value::Array(list)) => children.extend(list),
            ("items", item) => children.push(item),
            _ => {}
        }
    }
    if let Some(child) = rng.choice(children).filter(|_| rng.u8(..3) > 0) {
        return mutate(rng, child, may_refer);
    }
    let (other, keywords) = (schema(rng, 1, may_refer), node.as_object_mut().unwrap());
    match rng.u8(..7) {
        0 => node["default"] = pick(rng, json!([null, 1, 2, "x"])),
        1 => *node = json!({ "anyOf": [node.take(), other] }),
        2 => *node = json!({ "anyOf": [other, node.take()] }),
        3 if keywords.contains_key("properties") => node["properties"][rng.choice(NAMES).unwrap()] = other,
        3 if keywords.contains_key("anyOf") => node["anyOf"].as_array_mut().unwrap().reverse(),
        4 if keywords.get("type").is_some_and(Value::is_string) => node["type"] = json!([node["type"], "null"]),
        _ => {
            let removed = rng.choice(keywords.keys()).cloned().unwrap_or_default();
            keywords.remove(&removed);
        }
    }
}

fn pair(rng: &mut Rng) -> [Value; 2] {
    let definitions = json!({ "one": schema(rng, 1, false) });
    let mut old = json!({ "type": "object", "properties": { "a": schema(rng, 2, true) }, "definitions": definitions });
    if rng.bool() {
        old["$schema"] = rng.choice(DIALECTS).into();
    }
    let mut new = old.clone();
    for _ in 0..rng.u8(1..3) {
        match rng.u8(..20) {
            0 => new["$schema"] = rng.choice(DIALECTS).into(),
            1..=3 => mutate(rng, &mut new["definitions"]["one"], false),
            _ => mutate(rng, &mut new["properties"]["a"], true),
        }
    }
    if rng.u8(..4) > 0 { [old, new] } else { [new, old] }
}

fn delivered(schema: &Schema, call: &Value) -> Option<Value> {
    let mut arguments = call.clone();
    schema.prepare(&mut arguments).ok().map(|()| arguments)
}

fn keeps_values(was: &Value, is: &Value) -> bool {
    match (was, is) {
        (Value::Object(was), Value::Object(is)) => {
            was.iter().all(|(key, was)| is.get(key).is_some_and(|is| keeps_values(was, is)))
        }
        (Value::Array(was), Value::Array(is)) => {
            was.len() == is.len() && was.iter().zip(is).all(|(was, is)| keeps_values(was, is))
        }
        (Value::Number(was), Value::Number(is)) => was.as_f64() == is.as_f64(),
        _ => was == is,
    }
}

#[test]
fn no_compatible_change_alters_a_call() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let pairs: Vec<_> = (0..PAIRS_A_SEED).map(|_| pair(rng)).filter(|[old, new]| old != new).collect();
        let calls: Vec<_> = (0..CALLS_A_SEED).map(|_| json!({ "a": value(rng, 2) })).chain([json!({})]).collect();
        let (breaking, compatible) = verdicts(&pairs);
        let (mut widened, mut repaired, mut altered) = (0, 0, Vec::new());
        for (index, [old, new]) in pairs.iter().enumerate().filter(|(index, _)| !breaking.contains(index)) {
            let [before, after] = [old, new].map(|schema| Schema::new(schema).unwrap());
            widened += usize::from(compatible.contains(&index));
            for call in &calls {
                let Some(was) = delivered(&before, call) else { continue };
                repaired += usize::from(was != *call);
                let is = delivered(&after, call);
                if !is.as_ref().is_some_and(|is| keeps_values(&was, is)) {
                    altered.push(format!("{call} gave {was}, and gives {}, from\n{old}\nto\n{new}", json!(is)));
                    break;
                }
            }
        }
        assert!(altered.is_empty(), "seed {seed}:\n{}", altered.join("\n\n"));
        // Calling everything breaking would pass too, and so would calls that the server never changes.
        assert!(widened > pairs.len() / 10 && repaired > pairs.len(), "{widened} and {repaired} of {}", pairs.len());
        println!("seed {seed}: {} pairs, {widened} compatible, {repaired} calls repaired or filled", pairs.len());
    }
}
