//! Seeded arguments that a schema accepts, drawn from its boundary values.

use fastrand::Rng;
use mcp_tools_runtime::schema::{Node, Schema, Types};
use serde_json::{Map, Value, json};

const TRIES_PER_CALL: usize = 50;
const MAX_OPTIONAL_DEPTH: usize = 6;
const MAX_LENGTH: u64 = 10_000;
/// The largest integer that JavaScript holds exactly.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
const TEXTS: [&str; 12] = [
    "",
    " ",
    "a",
    "0",
    "-1",
    "null",
    "héllo wörld",
    "日本語",
    "🙂",
    "two\nlines",
    "\"quoted\" 'text' \\",
    "%s {0} <b>",
];
const NUMBERS: [f64; 12] =
    [0.0, 1.0, -1.0, 2.0, 0.5, -0.1, 255.0, 65_536.0, 2_147_483_648.0, -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER, 1e100];

/// Up to `count` different sets of arguments. A schema with few valid ones, or a strict pattern, gives fewer.
pub fn arguments(schema: &Value, count: usize, seed: u64) -> Vec<Value> {
    let Ok(compiled) = Schema::new(schema) else { return Vec::new() };
    let root = Node::root(schema);
    let mut generator = Generator { random: Rng::with_seed(seed) };
    let mut seen = std::collections::HashSet::new();
    let candidates = (0..count.saturating_mul(TRIES_PER_CALL)).map(|_| generator.value(&root, 0));
    candidates
        .filter(|candidate| compiled.problems(candidate).is_empty() && seen.insert(candidate.to_string()))
        .take(count)
        .collect()
}

struct Generator {
    random: Rng,
}

impl Generator {
    fn value(&mut self, schema: &Node, depth: usize) -> Value {
        if depth > 4 * MAX_OPTIONAL_DEPTH {
            return Value::Null;
        }
        let suggested = schema["examples"].as_array().into_iter().flatten().chain(schema.get("default"));
        let suggested =
            suggested.filter(|_| schema.get("pattern").is_some() || self.random.u8(..4) == 0).collect::<Vec<_>>();
        let listed = schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(schema.get("const"))
            .chain(suggested)
            .collect::<Vec<_>>();
        if let Some(value) = self.random.choice(listed) {
            return value.clone();
        }
        let inner: Vec<_> = schema.branches().into_iter().chain(schema.target()).collect();
        if let Some(inner) = self.random.choice(inner).filter(|_| schema.get("properties").is_none()) {
            return self.value(&inner, depth + 1);
        }
        let kinds = [Types::NULL, Types::BOOLEAN, Types::NUMBER, Types::STRING, Types::ARRAY, Types::OBJECT];
        let allowed = schema.declared_types();
        match self.random.choice(kinds.into_iter().filter(|&kind| allowed.has(kind)).collect::<Vec<_>>()) {
            Some(Types::BOOLEAN) => self.random.bool().into(),
            Some(Types::NUMBER) => self.number(schema, !allowed.has(Types::FRACTION)),
            Some(Types::STRING) if self.random.u8(..4) == 0 => {
                "x".repeat(self.length(schema, "minLength", "maxLength")).into()
            }
            Some(Types::STRING) => self.random.choice(TEXTS).into(),
            Some(Types::ARRAY) => self.array(schema, depth),
            Some(Types::OBJECT) => self.object(schema, depth).into(),
            _ => Value::Null,
        }
    }

    fn array(&mut self, schema: &Node, depth: usize) -> Value {
        let (leading, rest) = schema.items();
        let rest = rest.unwrap_or_else(|| Node::root(&Value::Bool(true)));
        // Long lists of nested values would make the arguments huge.
        let max_length = if depth <= 1 && !rest["properties"].is_object() { 2000 } else { 3 };
        let length = self.length(schema, "minItems", "maxItems").min(max_length);
        (0..length).map(|index| self.value(leading.get(index).unwrap_or(&rest), depth + 1)).collect()
    }

    fn object(&mut self, schema: &Node, depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        for (name, property) in schema.named("properties") {
            if schema.requires(name) || (depth < MAX_OPTIONAL_DEPTH && self.random.bool()) {
                object.insert(name.into(), self.value(&property, depth + 1));
            }
        }
        object
    }

    fn length(&mut self, schema: &Node, least: &str, most: &str) -> usize {
        let (least, most) = (
            schema[least].as_u64().unwrap_or(0).min(MAX_LENGTH),
            schema[most].as_u64().unwrap_or(1000).min(MAX_LENGTH),
        );
        self.random.choice([least, least, least + 1, least + 2, most]).unwrap_or(least).min(most.max(least)) as usize
    }

    fn number(&mut self, schema: &Node, is_whole: bool) -> Value {
        let bound = |keyword: &str| schema[keyword].as_f64();
        let (least, most) = (
            bound("minimum").or(bound("exclusiveMinimum").map(|it| it + 1.0)),
            bound("maximum").or(bound("exclusiveMaximum").map(|it| it - 1.0)),
        );
        let middle = bound("minimum")
            .or(bound("exclusiveMinimum"))
            .zip(bound("maximum").or(bound("exclusiveMaximum")))
            .map(|(low, high)| (low + high) / 2.0);
        let edges: Vec<_> =
            NUMBERS.into_iter().chain([least, most, middle, bound("multipleOf")].into_iter().flatten()).collect();
        let number =
            self.random.choice(edges).unwrap_or(0.0).min(most.unwrap_or(f64::MAX)).max(least.unwrap_or(f64::MIN));
        let number = middle.filter(|_| least > most).unwrap_or(number);
        if is_whole { json!(number.clamp(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER) as i64) } else { json!(number) }
    }
}
