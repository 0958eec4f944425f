//! Reads a document's schema into a draft, with a bound on the work, whatever its references do.

use super::merge::{Draft, OtherKeys};
use crate::openapi::media::is_binary;
use crate::openapi::operation::{entries, is_true, items};
use crate::openapi::source::Source;
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap};

/// Levels of properties and items to read. The first that takes no more than `MAX_STEPS` is used.
const DEPTHS: [usize; 5] = [10, 6, 4, 2, 1];
/// Subschemas read for one parameter or body.
const MAX_STEPS: usize = 3000;
/// Subschemas read for one operation, which bounds the memory, and for a whole document, which bounds the time.
const MAX_OPERATION_STEPS: usize = 100_000;
const MAX_TOTAL_STEPS: usize = 2_000_000;
/// So much text in names and enums counts as a step, since references could repeat any amount of it.
const BYTES_PER_STEP: usize = 200;
/// A larger `enum` is left out.
const MAX_ENUM_BYTES: usize = 20_000;
/// Subschemas within one another, counting references and unions. It keeps the stack from overflowing.
const MAX_NESTING: usize = 60;
/// A recursive schema is written out this many times, which shows a model that it recurs.
const MAX_REPEATS: usize = 2;

pub struct Reader<'a> {
    source: &'a Source,
    reads_beside_references: bool,
    /// The schemas that are being read, outermost first.
    open: Vec<&'a Value>,
    steps: usize,
    total_steps: usize,
    /// What `total_steps` may reach within the current operation.
    step_limit: usize,
    /// The size of what each schema holds besides its subschemas, by its address.
    sizes: HashMap<*const Value, Sizes>,
    /// Why references could not be followed. Anything is accepted in their place.
    pub broken_references: BTreeSet<String>,
}

#[derive(Clone, Copy)]
struct Sizes {
    values: usize,
    names: usize,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            reads_beside_references: source.reads_beside_references(),
            open: Vec::new(),
            steps: 0,
            total_steps: 0,
            step_limit: 0,
            sizes: HashMap::new(),
            broken_references: BTreeSet::new(),
        }
    }

    pub fn start_operation(&mut self) {
        self.broken_references.clear();
        self.step_limit = MAX_TOTAL_STEPS.min(self.total_steps + MAX_OPERATION_STEPS);
    }

    /// Whether the document has asked for more work than any API needs.
    pub fn is_exhausted(&self) -> bool {
        self.total_steps > self.step_limit
    }

    pub fn read(&mut self, schema: &'a Value) -> Result<Draft<'a>, String> {
        for depth in DEPTHS {
            self.steps = 0;
            let draft = self.subschema(schema, depth);
            if self.is_exhausted() {
                break;
            } else if self.steps <= MAX_STEPS {
                return Ok(draft);
            }
        }
        Err(format!("a schema has over {MAX_STEPS} parts at its top level"))
    }

    fn subschema(&mut self, schema: &'a Value, depth: usize) -> Draft<'a> {
        self.steps += 1;
        self.total_steps += 1;
        let repeats = self.open.iter().filter(|open| std::ptr::eq(**open, schema)).count();
        if self.steps > MAX_STEPS || self.is_exhausted() || self.open.len() > MAX_NESTING || repeats > MAX_REPEATS {
            return Draft::default();
        }
        self.open.push(schema);
        let depth = if repeats == MAX_REPEATS { 0 } else { depth };
        let draft = match schema["$ref"].as_str() {
            Some(reference) => self.referred(schema, reference, depth),
            None => self.written_out(schema, depth),
        };
        self.open.pop();
        draft
    }

    fn referred(&mut self, schema: &'a Value, reference: &str, depth: usize) -> Draft<'a> {
        let mut draft = if self.reads_beside_references {
            self.written_out(schema, depth)
        } else {
            // These two refuse nothing, and authors who write them there mean them.
            let (description, is_nullable) = (schema["description"].as_str(), is_nullable(schema));
            Draft { description, is_nullable, ..Draft::default() }
        };
        match self.source.target(reference) {
            Ok(target) => draft.merge(self.subschema(target, depth)),
            Err(why) => _ = self.broken_references.insert(why),
        }
        draft
    }

    fn written_out(&mut self, schema: &'a Value, depth: usize) -> Draft<'a> {
        // Documents that are split into files also refer to a whole mapping of properties.
        let properties = self.source.resolved(&schema["properties"]).unwrap_or_else(|why| {
            self.broken_references.insert(why);
            &Value::Null
        });
        let sizes = *self.sizes.entry(schema).or_insert_with(|| sizes(schema, properties));
        let keeps_values = sizes.values <= MAX_ENUM_BYTES;
        self.total_steps += (sizes.names + if keeps_values { sizes.values } else { 0 }) / BYTES_PER_STEP;
        let mut draft = own_keywords(schema, keeps_values);
        if let Some(depth) = depth.checked_sub(1) {
            self.read_children(schema, properties, &mut draft, depth);
        }
        for part in items(&schema["allOf"]).take(MAX_STEPS) {
            // A subtype names its parent, whose `oneOf` names the subtype.
            if !self.is_open_at_this_level(part) {
                draft.merge(self.subschema(part, depth));
            }
        }
        // Loosened branches may overlap, so `oneOf` is read as `anyOf`.
        let union = schema.get("oneOf").unwrap_or(&schema["anyOf"]);
        let mut branches: Vec<_> = items(union).take(MAX_STEPS).map(|branch| self.subschema(branch, depth)).collect();
        draft.is_nullable |= branches.iter().any(|branch| branch.is_nullable);
        branches.retain(|branch| branch.types != ["null"]);
        if branches.len() == 1 {
            draft.merge(branches.remove(0));
        } else if !branches.is_empty() {
            draft.branches = branches;
        }
        draft
    }

    /// Whether `part` is a union that is being read, and that led here without passing through a property.
    fn is_open_at_this_level(&self, part: &Value) -> bool {
        let Ok(target) = self.source.resolved(part) else { return false };
        let is_union = target.get("oneOf").or(target.get("anyOf")).is_some();
        // The last three are the union, the branch that refers to the subtype, and the subtype.
        is_union && self.open.iter().rev().take(3).any(|open| std::ptr::eq(*open, target))
    }

    fn read_children(&mut self, schema: &'a Value, properties: &'a Value, draft: &mut Draft<'a>, depth: usize) {
        draft.required = items(&schema["required"]).filter_map(Value::as_str).take(MAX_STEPS).collect();
        for (name, property) in entries(properties).filter(|(_, property)| *property != false).take(MAX_STEPS) {
            if property["required"] == true {
                draft.required.push(name);
            }
            draft.properties.push((name, self.subschema(property, depth)));
        }
        // The items of a tuple are left unchecked.
        if schema["items"].is_object() && schema.get("prefixItems").is_none() {
            draft.items = Some(Box::new(self.subschema(&schema["items"], depth)));
        }
        draft.other_keys = match &schema["additionalProperties"] {
            _ if schema.get("patternProperties").is_some() => OtherKeys::Allowed(Box::default()),
            Value::Bool(false) => OtherKeys::Refused,
            others @ (Value::Bool(true) | Value::Object(_)) => {
                OtherKeys::Allowed(Box::new(self.subschema(others, depth)))
            }
            _ if may_gain_properties(schema) => OtherKeys::Allowed(Box::default()),
            _ => OtherKeys::Unstated,
        };
    }
}

/// Whether a subtype or a condition, neither of which is read, may bring properties of its own.
fn may_gain_properties(schema: &Value) -> bool {
    let has = |keyword: &str| schema.get(keyword).is_some_and(|value| *value != false);
    let has_unlisted_subtypes = has("discriminator") && !has("oneOf") && !has("anyOf");
    has_unlisted_subtypes
        || (has("oneOf") && has("anyOf"))
        || ["then", "else", "dependentSchemas", "dependencies", "unevaluatedProperties"].into_iter().any(has)
}

fn is_nullable(schema: &Value) -> bool {
    is_true(&schema["nullable"]) || is_true(&schema["x-nullable"])
}

fn sizes(schema: &Value, properties: &Value) -> Sizes {
    let size = |keyword: &str| schema.get(keyword).map_or(0, |value| value.to_string().len());
    let property_names: usize = entries(properties).map(|(name, _)| name.len()).sum();
    Sizes { values: size("enum") + size("const"), names: property_names + size("required") + size("type") }
}

/// The keywords that hold no subschema.
fn own_keywords(schema: &Value, keeps_values: bool) -> Draft<'_> {
    let written: Vec<_> = items(&schema["type"]).chain(schema.get("type").filter(|it| !it.is_array())).collect();
    let mut types: Vec<_> = written.iter().map(|name| type_named(name)).collect::<Option<_>>().unwrap_or_default();
    let values = schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice));
    let values = values.filter(|_| keeps_values);
    let is_nullable =
        is_nullable(schema) || types.contains(&"null") || values.is_some_and(|all| all.contains(&Value::Null));
    types.sort_unstable();
    types.dedup();
    if types.len() > 1 {
        types.retain(|name| *name != "null");
    } else if types.is_empty() && values == Some(&[Value::Null]) {
        types.push("null");
    } else if written.is_empty() && schema["properties"].is_object() {
        types.push("object");
    } else if written.is_empty() && schema["items"].is_object() {
        types.push("array");
    }
    let is_file = schema["type"] == "file"
        || schema["format"] == "file"
        || (schema["contentMediaType"].as_str().is_some_and(is_binary) && schema.get("contentEncoding").is_none());
    Draft {
        types,
        is_nullable,
        is_read_only: is_true(&schema["readOnly"]),
        is_deprecated: is_true(&schema["deprecated"]),
        description: schema["description"].as_str(),
        default: schema.get("default"),
        format: if is_file { Some("binary") } else { schema["format"].as_str() },
        pattern: schema["pattern"].as_str(),
        values,
        limits: limits(schema),
        ..Draft::default()
    }
}

fn type_named(name: &Value) -> Option<&'static str> {
    let Some(name) = name.as_str() else { return name.is_null().then_some("null") };
    Some(match name.to_ascii_lowercase().as_str() {
        "string" | "file" => "string",
        "integer" | "int" | "long" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "array" => "array",
        "object" => "object",
        "null" => "null",
        _ => return None,
    })
}

/// Those that are well formed, and that a model could come near.
fn limits(schema: &Value) -> Map<String, Value> {
    const LONG: u64 = 1000;
    let mut limits = Map::new();
    let mut bounds = Vec::new();
    for (inclusive, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        let (keyword, bound) = match &schema[exclusive] {
            bound @ Value::Number(_) => (exclusive, bound),
            Value::Bool(true) => (exclusive, &schema[inclusive]),
            _ => (inclusive, &schema[inclusive]),
        };
        if let Some(number) = bound.as_f64().filter(|number| number.abs() < f64::from(i32::MAX)) {
            limits.insert(keyword.into(), bound.clone());
            bounds.push(number);
        }
    }
    if bounds.len() == 2 && bounds[0] > bounds[1] {
        limits.clear();
    }
    for (lower, upper) in [("minLength", "maxLength"), ("minItems", "maxItems")] {
        let (least, most) = (schema[lower].as_u64(), schema[upper].as_u64());
        if least.unwrap_or(0) <= most.unwrap_or(u64::MAX) {
            limits.extend(least.filter(|least| *least > 0).map(|least| (lower.into(), least.into())));
            limits.extend(most.filter(|most| *most < LONG).map(|most| (upper.into(), most.into())));
        }
    }
    limits
}
