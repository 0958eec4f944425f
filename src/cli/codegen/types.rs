//! Plain Rust types for JSON Schemas.
//!
//! A type may accept more than its schema, since the bridge validates first, but never less. What cannot be
//! modelled is a `serde_json::Value`.

use super::names::{self, Scope};
use mcp_tools_runtime::schema::{Schema, Types, escape_pointer, resolve};
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt::Write;

const ANY: &str = "serde_json::Value";
const DERIVES: &str = "Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize";
/// What the generated file uses or defines besides these types.
const RESERVED: [&str; 20] = [
    "Answer",
    "Box",
    "Bridge",
    "Caller",
    "Context",
    "ContextError",
    "Elicited",
    "Err",
    "Fn",
    "From",
    "None",
    "Ok",
    "Option",
    "Result",
    "Self",
    "Send",
    "Some",
    "String",
    "Sync",
    "Vec",
];
/// How many schemas deep a type may go. Past it, rustc would meet its recursion limit.
const DEEPEST: usize = 40;
const DOC_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
}

pub struct Emitter {
    names: Scope,
    default_functions: Scope,
    items: Vec<String>,
    /// The type of each schema that a `$ref` can reach. Tools that repeat the same definitions share them.
    known: HashMap<(usize, String), Known>,
    definition_sets: HashMap<String, usize>,
    /// For each schema being emitted, outermost first, the height of its tallest child so far.
    heights: Vec<usize>,
}

#[derive(Clone)]
enum Known {
    /// Still being emitted, under this name if it is a struct.
    Open(Option<String>),
    /// With its height in schemas.
    Done(String, usize),
}

struct Root<'a> {
    source: &'a Value,
    /// `source` without what the emitter would misread.
    value: &'a Value,
    role: Role,
    /// Identifies this schema among those in `known`.
    id: usize,
    definitions_id: usize,
    compiled: OnceCell<Option<Schema>>,
}

impl Root<'_> {
    fn key(&self, pointer: &str) -> (usize, String) {
        let is_definition = pointer.starts_with("/$defs/") || pointer.starts_with("/definitions/");
        (if is_definition { self.definitions_id } else { self.id }, pointer.into())
    }

    fn accepts(&self, pointer: &str, value: &Value) -> bool {
        let compiled = self.compiled.get_or_init(|| Schema::new(self.source).ok());
        compiled.as_ref().and_then(|schema| schema.part(pointer)).is_some_and(|validator| validator.is_valid(value))
    }
}

/// A schema, where it is, and the name that a type for it would like.
#[derive(Clone)]
struct Place<'a> {
    schema: &'a Value,
    pointer: String,
    name: String,
}

impl<'a> Place<'a> {
    fn below(&self, steps: &str, schema: &'a Value, suffix: &str) -> Self {
        Self { schema, pointer: format!("{}/{steps}", self.pointer), name: format!("{}{suffix}", self.name) }
    }
}

impl Default for Emitter {
    fn default() -> Self {
        let (default_functions, items, known, definition_sets, heights) = Default::default();
        Self { names: Scope::without(&RESERVED), default_functions, items, known, definition_sets, heights }
    }
}

impl Emitter {
    pub fn claim(&mut self, name: &str) -> String {
        self.names.claim(name)
    }

    pub fn finish(self) -> String {
        self.items.iter().map(|item| format!("\n{item}")).collect()
    }

    /// Defines `name`, which was claimed before, as the type of `schema`.
    pub fn root(&mut self, name: &str, summary: &str, schema: &Value, role: Role) {
        let mut id_of = |text: String| {
            let next = self.definition_sets.len();
            *self.definition_sets.entry(text).or_insert(next)
        };
        let (id, definitions) = (
            id_of(name.into()),
            format!("{}{}{}{}", role as u8, schema["$schema"], schema["$defs"], schema["definitions"]),
        );
        let refers_outside = definitions
            .split(r#""$ref":"#)
            .skip(1)
            .any(|rest| !rest.starts_with("\"#/$defs/") && !rest.starts_with("\"#/definitions/"));
        let source = schema;
        let schema = &as_validated(source);
        let root = Root {
            source,
            value: schema,
            role,
            id,
            definitions_id: if refers_outside { id } else { id_of(definitions) },
            compiled: OnceCell::new(),
        };
        let stem = name.strip_suffix("Args").unwrap_or(name);
        let place = Place { schema, pointer: String::new(), name: stem.into() };
        if Types::allowed(schema, schema) == Types::OBJECT && is_struct(schema) {
            self.define_struct(&root, &place, name.into(), summary);
        } else {
            let written = self.type_of(&root, &place);
            self.items.push(format!("{}pub type {name} = {written};\n", doc_comment(summary, "")));
        }
    }

    /// The type to write for a value at `place`, defining whatever that needs.
    fn type_of(&mut self, root: &Root, place: &Place) -> String {
        let types = Types::allowed(root.value, place.schema);
        let written = self.non_null_type(root, place, types.without(Types::NULL));
        if types.has(Types::NULL) { optional(written) } else { written }
    }

    fn non_null_type(&mut self, root: &Root, place: &Place, types: Types) -> String {
        let key = root.key(&place.pointer);
        match self.known.get(&key) {
            Some(Known::Done(_, height)) if self.heights.len() + height > DEEPEST => return ANY.into(),
            Some(Known::Done(written, height)) => {
                let written = written.clone();
                self.count_child(*height);
                return written;
            }
            Some(Known::Open(Some(name))) => return format!("Box<{name}>"),
            Some(Known::Open(None)) => return ANY.into(),
            None if self.heights.len() == DEEPEST => return ANY.into(),
            None => {}
        }
        self.heights.push(0);
        self.known.insert(key.clone(), Known::Open(None));
        let schema = place.schema;
        let summary = schema["description"].as_str().unwrap_or_default();
        let written = if let Some(inner) = stand_in(root, place) {
            self.non_null_type(root, &inner, Types::allowed(root.value, inner.schema).without(Types::NULL))
        } else {
            match types {
                Types::BOOLEAN => "bool".into(),
                Types::INTEGER => integer_type(schema).into(),
                Types::NUMBER | Types::FRACTION => "f64".into(),
                Types::STRING => self.string_type(place, summary),
                Types::ARRAY if schema["items"].is_object() && schema.get("prefixItems").is_none() => {
                    format!("Vec<{}>", unboxed(&self.type_of(root, &place.below("items", &schema["items"], "Item"))))
                }
                Types::ARRAY => format!("Vec<{ANY}>"),
                Types::OBJECT if is_struct(schema) => {
                    let name = self.claim(&place.name);
                    self.define_struct(root, place, name, summary)
                }
                Types::OBJECT => self.map_type(root, place),
                _ => ANY.into(),
            }
        };
        let height = self.heights.pop().unwrap_or_default() + 1;
        self.count_child(height);
        self.known.insert(key, Known::Done(unboxed(&written).into(), height));
        // A stand-in for a struct that is still open must be boxed each time that it is met.
        if written.starts_with("Box<") {
            self.known.remove(&root.key(&place.pointer));
        }
        written
    }

    fn count_child(&mut self, height: usize) {
        if let Some(tallest) = self.heights.last_mut() {
            *tallest = height.max(*tallest);
        }
    }

    fn map_type(&mut self, root: &Root, place: &Place) -> String {
        let values = &place.schema["additionalProperties"];
        let is_typed = values.is_object() && place.schema.get("patternProperties").is_none();
        let values = if is_typed {
            self.type_of(root, &place.below("additionalProperties", values, "Value"))
        } else {
            ANY.into()
        };
        format!("::std::collections::BTreeMap<String, {}>", unboxed(&values))
    }

    fn string_type(&mut self, place: &Place, summary: &str) -> String {
        let Some(values) = place.schema["enum"].as_array() else { return "String".into() };
        let name = self.claim(&place.name);
        let mut item =
            format!("{}#[derive({DERIVES}, Copy, Eq, Hash)]\npub enum {name} {{\n", doc_comment(summary, ""));
        let mut seen = std::collections::HashSet::new();
        let values: Vec<_> = values.iter().filter_map(Value::as_str).filter(|value| seen.insert(*value)).collect();
        let variants = Scope::without(&["Self"]).claim_all(values.iter().copied(), names::pascal_case);
        for value in values {
            let _ = writeln!(item, "    #[serde(rename = {value:?})]\n    {},", variants[value]);
        }
        self.items.push(item + "}\n");
        name
    }

    fn define_struct(&mut self, root: &Root, place: &Place, name: String, summary: &str) -> String {
        self.known.insert(root.key(&place.pointer), Known::Open(Some(name.clone())));
        let (schema, slot) = (place.schema, self.items.len());
        self.items.push(String::new());
        let mut item = format!("{}#[derive({DERIVES})]\npub struct {name} {{\n", doc_comment(summary, ""));
        let (mut fields, properties) = (Scope::default(), schema["properties"].as_object().into_iter().flatten());
        let field_names = fields.claim_all(properties.clone().map(|(key, _)| key.as_str()), names::identifier);
        for (key, child) in properties {
            let child = place.below(&format!("properties/{}", escape_pointer(key)), child, &names::pascal_case(key));
            let (field, mut written) = (&field_names[key.as_str()], self.type_of(root, &child));
            let mut attributes: Vec<_> = (field != key).then(|| format!("rename = {key:?}")).into_iter().collect();
            if !schema["required"].as_array().is_some_and(|required| required.iter().any(|other| other == key)) {
                if let Some(default) = self.default_for(root, &child, &written) {
                    attributes.push(default);
                } else {
                    written = if written == ANY { format!("Option<{ANY}>") } else { optional(written) };
                    attributes.push(r#"skip_serializing_if = "Option::is_none""#.into());
                }
            }
            item += &doc_comment(child.schema["description"].as_str().unwrap_or_default(), "    ");
            if !attributes.is_empty() {
                let _ = writeln!(item, "    #[serde({})]", attributes.join(", "));
            }
            let _ = writeln!(item, "    pub {field}: {written},");
        }
        let is_open_by_default = root.role == Role::Input || asks_for_other_keys(schema);
        let is_open = schema.get("additionalProperties").map_or(is_open_by_default, |others| others != false);
        if is_open || schema.get("patternProperties").is_some() {
            let (field, written) = (fields.claim("extra"), self.map_type(root, place));
            let _ = writeln!(
                item,
                "    /// The keys that the schema does not name.\n    #[serde(flatten)]\n    pub {field}: {written},"
            );
        }
        self.items[slot] = item + "}\n";
        name
    }

    /// The serde attribute that supplies a property's default, so that its field need not be an `Option`.
    fn default_for(&mut self, root: &Root, place: &Place, written: &str) -> Option<String> {
        let default = place.schema.get("default").or_else(|| resolve(root.value, place.schema)?.1.get("default"))?;
        if root.role == Role::Output
            || written == ANY
            || written.starts_with("Option<")
            || !root.accepts(&place.pointer, default)
        {
            return None;
        }
        let expression = match (default, written) {
            (Value::Bool(value), _) => value.to_string(),
            (Value::Number(_), "f64") => format!("{:?}", default.as_f64()?),
            (Value::Number(_), "u64") => default.as_u64()?.to_string(),
            (Value::Number(_), "i64") => default.as_i64()?.to_string(),
            (Value::String(text), "String") => format!("{text:?}.into()"),
            (Value::Array(items), _) if items.is_empty() => return Some("default".into()),
            (Value::String(_), _) | (Value::Array(_), "Vec<String>") => {
                format!("serde_json::from_str({:?}).expect(\"the default fits its schema\")", default.to_string())
            }
            _ => return None,
        };
        let function = self.default_functions.claim(&format!("default_{}", names::snake_case(&place.name)));
        self.items.push(format!("fn {function}() -> {written} {{\n    {expression}\n}}\n"));
        Some(format!("default = {function:?}"))
    }
}

/// A copy of `root` in which every keyword means what it does in a plain 2020-12 schema.
fn as_validated(root: &Value) -> Value {
    fn clean(schema: &mut Value, ignores_siblings: bool, is_nested: bool, is_rebased: bool) {
        // Below an `$id`, a `#` no longer means the root.
        let is_rebased = is_rebased || is_nested && schema["$id"].as_str().is_some_and(|id| !id.starts_with('#'));
        let children: Vec<_> = match schema {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(map) => {
                if map.get("$ref").is_some_and(Value::is_string) {
                    let kept = ["$ref", "$defs", "definitions", "default", "description"];
                    map.retain(|key, _| {
                        (!ignores_siblings || kept.contains(&&**key)) && !(is_rebased && key == "$ref")
                    });
                }
                map.values_mut().collect()
            }
            _ => return,
        };
        children.into_iter().for_each(|child| clean(child, ignores_siblings, true, is_rebased));
    }
    let mut copy = root.clone();
    // Up to draft 7, whatever stands beside a `$ref` has no effect.
    clean(&mut copy, root["$schema"].as_str().is_some_and(|dialect| dialect.contains("/draft-0")), false, false);
    copy
}

/// The one schema that says all about a non-null value here: a `$ref`'s target, or a lone branch.
fn stand_in<'a>(root: &Root<'a>, place: &Place<'a>) -> Option<Place<'a>> {
    if let Some((pointer, schema)) = resolve(root.value, place.schema) {
        let name = pointer.rsplit_once('/').map_or(place.name.clone(), |(_, last)| names::pascal_case(last));
        // Siblings of a `$ref` only narrow it. A `type` among them is worth more than a target without one.
        return (place.schema.get("properties").is_none() && Types::allowed(root.value, schema) != Types::ANY)
            .then_some(Place { schema, pointer, name });
    }
    let keyword = ["allOf", "anyOf", "oneOf"].into_iter().find(|keyword| place.schema.get(keyword).is_some())?;
    let branches = place.schema[keyword].as_array()?.iter().enumerate();
    let branches: Vec<_> = branches.filter(|(_, branch)| Types::allowed(root.value, branch) != Types::NULL).collect();
    match branches[..] {
        [(index, only)] if Types::declared(place.schema) == Types::ANY => {
            Some(place.below(&format!("{keyword}/{index}"), only, ""))
        }
        _ => None,
    }
}

fn integer_type(schema: &Value) -> &'static str {
    let bound = |keys: [&str; 2]| keys.into_iter().find_map(|key| schema[key].as_f64());
    let listed = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let mut reachable = listed.filter_map(Value::as_f64).chain(bound(["maximum", "exclusiveMaximum"]));
    if bound(["minimum", "exclusiveMinimum"]).is_some_and(|least| least >= 0.0) {
        "u64"
    } else if reachable.any(|number| number > i64::MAX as f64) || schema["format"] == "uint64" {
        "serde_json::Number"
    } else {
        "i64"
    }
}

/// Whether a valid object may need keys that `properties` does not name.
fn asks_for_other_keys(schema: &Value) -> bool {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    ["$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"].iter().any(|keyword| schema.get(keyword).is_some())
        || required.into_iter().any(|key| schema["properties"].get(key).is_none())
}

fn is_struct(schema: &Value) -> bool {
    let has_fields = schema["properties"].as_object().is_some_and(|properties| !properties.is_empty());
    has_fields || (schema["additionalProperties"] == false && schema.get("patternProperties").is_none())
}

fn optional(written: String) -> String {
    if written == ANY || written.starts_with("Option<") { written } else { format!("Option<{written}>") }
}

/// Inside a list or a map, a recursive type needs no box.
fn unboxed(written: &str) -> &str {
    written.strip_prefix("Box<").and_then(|inner| inner.strip_suffix('>')).unwrap_or(written)
}

/// One paragraph, with nothing in it that rustdoc would run as a test or rustc would refuse.
pub fn doc_comment(text: &str, indent: &str) -> String {
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ");
    let text = crate::util::regex!("(`)``+|(~)~~+").replace_all(&text, "$1$2");
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < DOC_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}/// {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
