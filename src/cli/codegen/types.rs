//! Plain Rust types for JSON Schemas.
//!
//! A type may accept more than its schema, since the bridge validates first, but never less. What cannot be
//! modelled is a `serde_json::Value`.

use super::names::{self, Scope};
use mcp_tools_runtime::schema::{Node, Schema, Types};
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
const MAX_DEPTH: usize = 40;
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
    emitted: HashMap<(usize, String), Emitted>,
    definition_sets: HashMap<String, usize>,
    /// For each schema being emitted, outermost first, the height of its tallest child so far.
    heights: Vec<usize>,
}

#[derive(Clone)]
enum Emitted {
    /// Still being emitted, under this name if it is a struct.
    InProgress(Option<String>),
    /// The type as it is written, and how many schemas deep it goes.
    Done(String, usize),
}

struct Root<'a> {
    source: &'a Value,
    role: Role,
    /// Identifies this schema among those in `emitted`.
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

/// A schema, and the preferred name of its type.
struct Named<'a> {
    schema: Node<'a>,
    name: String,
}

impl<'a> Named<'a> {
    fn child(&self, schema: Node<'a>, suffix: &str) -> Self {
        Self { schema, name: format!("{}{suffix}", self.name) }
    }
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            names: Scope::without(&RESERVED),
            default_functions: Scope::default(),
            items: Vec::new(),
            emitted: HashMap::new(),
            definition_sets: HashMap::new(),
            heights: Vec::new(),
        }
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
        let id = id_of(name.into());
        let definitions = format!("{}{}{}{}", role as u8, schema["$schema"], schema["$defs"], schema["definitions"]);
        let refers_outside = definitions
            .split(r#""$ref":"#)
            .skip(1)
            .any(|rest| !rest.starts_with("\"#/$defs/") && !rest.starts_with("\"#/definitions/"));
        let root = Root {
            source: schema,
            role,
            id,
            definitions_id: if refers_outside { id } else { id_of(definitions) },
            compiled: OnceCell::new(),
        };
        let stem = name.strip_suffix("Args").unwrap_or(name);
        let named = Named { schema: Node::root(schema), name: stem.into() };
        if named.schema.allowed_types() == Types::OBJECT && is_struct(&named.schema) {
            self.define_struct(&root, &named, name.into(), summary);
        } else {
            let written = self.type_of(&root, &named);
            self.items.push(format!("{}pub type {name} = {written};\n", doc_comment(summary, "")));
        }
    }

    /// The type to write for a value of `named`, defining whatever that needs.
    fn type_of(&mut self, root: &Root, named: &Named) -> String {
        let types = named.schema.allowed_types();
        let written = self.non_null_type(root, named, types.without(Types::NULL));
        if types.has(Types::NULL) { optional(written) } else { written }
    }

    fn non_null_type(&mut self, root: &Root, named: &Named, types: Types) -> String {
        let key = root.key(&named.schema.pointer);
        match self.emitted.get(&key) {
            Some(Emitted::Done(_, height)) if self.heights.len() + height > MAX_DEPTH => return ANY.into(),
            Some(Emitted::Done(written, height)) => {
                let written = written.clone();
                self.count_child(*height);
                return written;
            }
            Some(Emitted::InProgress(Some(name))) => return format!("Box<{name}>"),
            Some(Emitted::InProgress(None)) => return ANY.into(),
            None if self.heights.len() == MAX_DEPTH => return ANY.into(),
            None => {}
        }
        self.heights.push(0);
        self.emitted.insert(key.clone(), Emitted::InProgress(None));
        let schema = &named.schema;
        let summary = schema["description"].as_str().unwrap_or_default();
        let written = if let Some(inner) = equivalent_schema(named) {
            self.non_null_type(root, &inner, inner.schema.allowed_types().without(Types::NULL))
        } else {
            match types {
                Types::BOOLEAN => "bool".into(),
                Types::INTEGER => integer_type(schema).into(),
                Types::NUMBER | Types::FRACTION => "f64".into(),
                Types::STRING => self.string_type(named, summary),
                Types::ARRAY => self.list_type(root, named),
                Types::OBJECT if is_struct(schema) => {
                    let name = self.claim(&named.name);
                    self.define_struct(root, named, name, summary)
                }
                Types::OBJECT => self.map_type(root, named),
                _ => ANY.into(),
            }
        };
        let height = self.heights.pop().unwrap_or_default() + 1;
        self.count_child(height);
        self.emitted.insert(key, Emitted::Done(unboxed(&written).into(), height));
        // A reference to a struct that is still being emitted needs its box every time, so it is not remembered.
        if written.starts_with("Box<") {
            self.emitted.remove(&root.key(&named.schema.pointer));
        }
        written
    }

    fn count_child(&mut self, height: usize) {
        if let Some(tallest) = self.heights.last_mut() {
            *tallest = height.max(*tallest);
        }
    }

    fn list_type(&mut self, root: &Root, named: &Named) -> String {
        let items = match named.schema.items() {
            (leading, Some(items)) if leading.is_empty() && items.value.is_object() => {
                self.type_of(root, &named.child(items, "Item"))
            }
            _ => ANY.into(),
        };
        format!("Vec<{}>", unboxed(&items))
    }

    fn map_type(&mut self, root: &Root, named: &Named) -> String {
        let values = match named.schema.child("additionalProperties") {
            Some(values) if values.value.is_object() && named.schema.get("patternProperties").is_none() => {
                self.type_of(root, &named.child(values, "Value"))
            }
            _ => ANY.into(),
        };
        format!("::std::collections::BTreeMap<String, {}>", unboxed(&values))
    }

    fn string_type(&mut self, named: &Named, summary: &str) -> String {
        let Some(values) = named.schema["enum"].as_array() else { return "String".into() };
        let name = self.claim(&named.name);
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

    fn define_struct(&mut self, root: &Root, named: &Named, name: String, summary: &str) -> String {
        self.emitted.insert(root.key(&named.schema.pointer), Emitted::InProgress(Some(name.clone())));
        let (schema, slot) = (&named.schema, self.items.len());
        self.items.push(String::new());
        let mut item = format!("{}#[derive({DERIVES})]\npub struct {name} {{\n", doc_comment(summary, ""));
        let mut fields = Scope::default();
        let keys: Vec<_> = schema.property_names().collect();
        let field_names = fields.claim_all(keys.iter().copied(), names::identifier);
        for (key, child) in schema.named("properties") {
            let child = named.child(child, &names::pascal_case(key));
            let (field, mut written) = (&field_names[key], self.type_of(root, &child));
            let mut attributes: Vec<_> = (field != key).then(|| format!("rename = {key:?}")).into_iter().collect();
            if !schema.requires(key) {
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
            let (field, written) = (fields.claim("extra"), self.map_type(root, named));
            let _ = writeln!(
                item,
                "    /// The keys that the schema does not name.\n    #[serde(flatten)]\n    pub {field}: {written},"
            );
        }
        self.items[slot] = item + "}\n";
        name
    }

    /// The serde attribute that supplies a property's default, so that its field need not be an `Option`.
    fn default_for(&mut self, root: &Root, named: &Named, written: &str) -> Option<String> {
        let default = named.schema.default_value()?;
        if root.role == Role::Output
            || written == ANY
            || written.starts_with("Option<")
            || !root.accepts(&named.schema.pointer, default)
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
        let function = self.default_functions.claim(&format!("default_{}", names::snake_case(&named.name)));
        self.items.push(format!("fn {function}() -> {written} {{\n    {expression}\n}}\n"));
        Some(format!("default = {function:?}"))
    }
}

/// The schema whose type can be used in place of this one's: a `$ref`'s target, or the only branch that is not null.
fn equivalent_schema<'a>(named: &Named<'a>) -> Option<Named<'a>> {
    let schema = &named.schema;
    if let Some(target) = schema.target() {
        let name = target.pointer.rsplit_once('/').map_or(named.name.clone(), |(_, last)| names::pascal_case(last));
        // The keywords beside a `$ref` only narrow it, but they give a better type than a target that allows anything.
        let is_usable = schema.get("properties").is_none() && target.allowed_types() != Types::ANY;
        return is_usable.then_some(Named { schema: target, name });
    }
    let keyword = ["allOf", "anyOf", "oneOf"].into_iter().find(|keyword| schema.get(keyword).is_some())?;
    let mut branches = schema.list(keyword);
    branches.retain(|branch| branch.allowed_types() != Types::NULL);
    match &branches[..] {
        [only] if schema.declared_types() == Types::ANY => Some(named.child(only.clone(), "")),
        _ => None,
    }
}

fn integer_type(schema: &Node) -> &'static str {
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
fn asks_for_other_keys(schema: &Node) -> bool {
    ["$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"].iter().any(|keyword| schema.get(keyword).is_some())
        || schema.required().any(|key| schema["properties"].get(key).is_none())
}

fn is_struct(schema: &Node) -> bool {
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
