//! Plain Rust types for JSON Schemas.
//!
//! A type may accept more than its schema, since the bridge validates first, but never less. What cannot be
//! modelled is a `serde_json::Value`.

use super::model::{Body, Definition, Fallback, Field, Id, Presence, Type, Variant};
use super::names::{self, Scope};
use super::unions::{self, Union};
use super::{rust_text, sharing};
use mcp_tools_runtime::schema::{Node, Schema, Types};
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

const STRING: Type = Type::Scalar("String");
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

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
}

pub struct Emitter<'a> {
    names: Scope,
    definitions: Vec<Definition>,
    /// Unions get their variants last. What is in one can then neither take another type's name nor change its fields.
    unfinished_unions: VecDeque<UnfinishedUnion<'a>>,
    /// Whether new definitions claim their names. Those of unions and their contents give way to titles.
    claims_names: bool,
    /// The type of each schema that a `$ref` can reach. Tools that repeat the same definitions share them.
    emitted: HashMap<(usize, String), Emitted>,
    definition_sets: HashMap<String, usize>,
    /// For each schema being emitted, outermost first, the height of its tallest child so far.
    heights: Vec<usize>,
}

struct UnfinishedUnion<'a> {
    id: Id,
    root: Rc<Root<'a>>,
    named: Named<'a>,
    union: Union<'a>,
}

#[derive(Clone)]
enum Emitted {
    /// Still being emitted, as this definition if it is a struct.
    InProgress(Option<Id>),
    /// The type, and how many schemas deep it goes.
    Done(Type, usize),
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
#[derive(Clone)]
struct Named<'a> {
    schema: Node<'a>,
    name: String,
}

impl<'a> Named<'a> {
    fn child(&self, schema: Node<'a>, suffix: &str) -> Self {
        Self { schema, name: format!("{}{suffix}", self.name) }
    }
}

impl Default for Emitter<'_> {
    fn default() -> Self {
        Self {
            names: Scope::without(&RESERVED),
            definitions: Vec::new(),
            unfinished_unions: VecDeque::new(),
            claims_names: true,
            emitted: HashMap::new(),
            definition_sets: HashMap::new(),
            heights: Vec::new(),
        }
    }
}

impl<'a> Emitter<'a> {
    pub fn claim(&mut self, name: &str) -> String {
        self.names.claim(name)
    }

    /// The source of all the types.
    pub fn finish(mut self) -> String {
        self.claims_names = false;
        while let Some(unfinished) = self.unfinished_unions.pop_front() {
            self.finish_union(&unfinished);
        }
        unions::make_finite(&mut self.definitions);
        rust_text::items(&self.definitions, &sharing::share(&self.definitions, self.names))
    }

    /// Defines `name`, which was claimed before, as the type of `schema`.
    pub fn root(&mut self, name: &str, summary: &str, schema: &'a Value, role: Role) {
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
        let root = Rc::new(Root {
            source: schema,
            role,
            id,
            definitions_id: if refers_outside { id } else { id_of(definitions) },
            compiled: OnceCell::new(),
        });
        let stem = name.strip_suffix("Args").unwrap_or(name);
        let named = Named { schema: Node::root(schema), name: stem.into() };
        let id = self.define(name.into(), true, &named.schema);
        self.definitions[id].summary = summary.into();
        let is_object = named.schema.allowed_types() == Types::OBJECT;
        if is_object && is_struct(&named.schema) {
            self.fill_struct(id, &root, &named);
        } else if is_object && let Some(union) = Union::of(&named.schema) {
            self.emitted.insert(root.key(""), Emitted::Done(Type::Defined(id), 1));
            self.unfinished_unions.push_back(UnfinishedUnion { id, root, named, union });
        } else {
            self.definitions[id].title = None;
            self.definitions[id].body = Body::Alias(self.type_of(&root, &named));
        }
    }

    /// Adds a definition whose body is still to come.
    fn define(&mut self, name: String, owns_name: bool, schema: &Node) -> Id {
        let title = schema["title"].as_str().map(String::from);
        let body = Body::Alias(Type::Any);
        self.definitions.push(Definition { name, owns_name, title, summary: description(schema), body });
        self.definitions.len() - 1
    }

    fn define_nested(&mut self, named: &Named) -> Id {
        let name = if self.claims_names { self.claim(&named.name) } else { named.name.clone() };
        self.define(name, self.claims_names, &named.schema)
    }

    /// The type to write for a value of `named`, defining whatever that needs.
    fn type_of(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>) -> Type {
        let types = named.schema.allowed_types();
        let written = self.non_null_type(root, named, types.without(Types::NULL));
        if types.has(Types::NULL) { written.nullable() } else { written }
    }

    fn non_null_type(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>, types: Types) -> Type {
        let key = root.key(&named.schema.pointer);
        match self.emitted.get(&key) {
            Some(Emitted::Done(_, height)) if self.heights.len() + height > MAX_DEPTH => return Type::Any,
            Some(Emitted::Done(written, height)) => {
                let written = written.clone();
                self.count_child(*height);
                return written;
            }
            Some(Emitted::InProgress(Some(id))) => return Type::Boxed(*id),
            Some(Emitted::InProgress(None)) => return Type::Any,
            None if self.heights.len() == MAX_DEPTH => return Type::Any,
            None => {}
        }
        self.heights.push(0);
        self.emitted.insert(key.clone(), Emitted::InProgress(None));
        let schema = &named.schema;
        let written = if let Some(inner) = equivalent_schema(named) {
            self.non_null_type(root, &inner, inner.schema.allowed_types().without(Types::NULL))
        } else {
            match types {
                Types::BOOLEAN => Type::Scalar("bool"),
                Types::INTEGER => Type::Scalar(integer_type(schema)),
                Types::NUMBER | Types::FRACTION => Type::Scalar("f64"),
                Types::STRING => self.string_type(named),
                Types::ARRAY => self.list_type(root, named),
                Types::OBJECT if is_struct(schema) => {
                    let id = self.define_nested(named);
                    self.fill_struct(id, root, named);
                    Type::Defined(id)
                }
                Types::OBJECT => self.union_type(root, named).unwrap_or_else(|| self.map_type(root, named)),
                _ => Type::Any,
            }
        };
        let height = self.heights.pop().unwrap_or_default() + 1;
        self.count_child(height);
        self.emitted.insert(key, Emitted::Done(written.clone().unboxed(), height));
        // A reference to a struct that is still being emitted needs its box every time, so it is not remembered.
        if matches!(written, Type::Boxed(_)) {
            self.emitted.remove(&root.key(&named.schema.pointer));
        }
        written
    }

    fn count_child(&mut self, height: usize) {
        if let Some(tallest) = self.heights.last_mut() {
            *tallest = height.max(*tallest);
        }
    }

    fn list_type(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>) -> Type {
        let items = match named.schema.items() {
            (leading, Some(items)) if leading.is_empty() && items.value.is_object() => {
                self.type_of(root, &named.child(items, "Item"))
            }
            _ => Type::Any,
        };
        Type::List(items.unboxed().into())
    }

    fn map_type(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>) -> Type {
        let values = match named.schema.child("additionalProperties") {
            Some(values) if values.value.is_object() && named.schema.get("patternProperties").is_none() => {
                self.type_of(root, &named.child(values, "Value"))
            }
            _ => Type::Any,
        };
        Type::Map(values.unboxed().into())
    }

    fn string_type(&mut self, named: &Named) -> Type {
        let Some(values) = named.schema["enum"].as_array() else { return STRING };
        let mut seen = HashSet::new();
        let values: Vec<_> = values.iter().filter_map(Value::as_str).filter(|value| seen.insert(*value)).collect();
        let id = self.define_nested(named);
        self.definitions[id].body = Body::Strings(variants(&values));
        Type::Defined(id)
    }

    fn union_type(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>) -> Option<Type> {
        let union = Union::of(&named.schema)?;
        let id = self.define(named.name.clone(), false, &named.schema);
        self.unfinished_unions.push_back(UnfinishedUnion { id, root: root.clone(), named: named.clone(), union });
        Some(Type::Defined(id))
    }

    fn finish_union(&mut self, UnfinishedUnion { id, root, named, union }: &UnfinishedUnion<'a>) {
        let mut variants = variants(&Vec::from_iter(union.branches.iter().map(|(value, _)| *value)));
        let asks_for_more = ["$ref", "allOf", "if"].iter().any(|keyword| named.schema.get(keyword).is_some());
        for (variant, (_, branch)) in variants.iter_mut().zip(&union.branches) {
            let is_open = is_open(branch, root.role)
                || (branch["additionalProperties"] != false
                    && (asks_for_more || named.schema.required().any(|key| branch.property(key).is_none())));
            variant.summary = description(branch);
            variant.fields = self.fields(root, &named.child(branch.clone(), &variant.name), Some(union.tag), is_open);
        }
        self.definitions[*id].body = Body::Union { tag: union.tag.into(), variants };
    }

    fn fill_struct(&mut self, id: Id, root: &Rc<Root<'a>>, named: &Named<'a>) {
        let key = root.key(&named.schema.pointer);
        self.emitted.insert(key, Emitted::InProgress(Some(id)));
        self.definitions[id].body = Body::Struct(self.fields(root, named, None, is_open(&named.schema, root.role)));
    }

    /// A field for each property but a union's `tag`, and one for other keys if the object `is_open`.
    fn fields(&mut self, root: &Rc<Root<'a>>, named: &Named<'a>, tag: Option<&str>, is_open: bool) -> Vec<Field> {
        let mut properties = named.schema.named("properties");
        properties.retain(|(key, _)| Some(*key) != tag);
        let mut scope = Scope::default();
        let field_names = scope.claim_all(properties.iter().map(|(key, _)| *key), names::identifier);
        let mut fields = Vec::new();
        for (key, child) in properties {
            let child = named.child(child, &names::pascal_case(key));
            let required = self.type_of(root, &child);
            let (rust_type, presence) = if named.schema.requires(key) {
                (required, Presence::Required)
            } else if let Some(fallback) = self.fallback(root, &child.schema, &required) {
                (required, Presence::Defaulted(fallback))
            } else if required == Type::Any {
                (Type::Optional(required.into()), Presence::Optional)
            } else {
                (required.nullable(), Presence::Optional)
            };
            let (name, summary) = (field_names[key].clone(), description(&child.schema));
            fields.push(Field { name, key: key.into(), summary, rust_type, presence });
        }
        if is_open {
            let name = scope.claim("extra");
            fields.push(Field {
                key: name.clone(),
                name,
                summary: "The keys that the schema does not name.".into(),
                rust_type: self.map_type(root, named),
                presence: Presence::OtherKeys,
            });
        }
        fields
    }

    /// A property's default, if its field can start with it and so need not be an `Option`.
    fn fallback(&self, root: &Root, schema: &Node, field: &Type) -> Option<Fallback> {
        let default = schema.default_value()?;
        if root.role == Role::Output || matches!(field, Type::Any | Type::Optional(_)) {
            return None;
        }
        let fallback = match (default, field) {
            (Value::Bool(value), _) => Fallback::Literal(value.to_string()),
            (Value::Number(_), Type::Scalar("f64")) => Fallback::Literal(format!("{:?}", default.as_f64()?)),
            (Value::Number(_), Type::Scalar("u64")) => Fallback::Literal(default.as_u64()?.to_string()),
            (Value::Number(_), Type::Scalar("i64")) => Fallback::Literal(default.as_i64()?.to_string()),
            (Value::String(text), Type::Defined(id)) => {
                let Body::Strings(variants) = &self.definitions[*id].body else { return None };
                Fallback::Variant(variants.iter().find(|variant| variant.value == *text)?.name.clone())
            }
            (Value::String(text), _) => Fallback::Text(text.clone()),
            (Value::Array(items), _) if items.is_empty() => Fallback::EmptyList,
            (Value::Array(items), Type::List(item)) if **item == STRING => {
                Fallback::Texts(items.iter().filter_map(Value::as_str).map(String::from).collect())
            }
            _ => return None,
        };
        root.accepts(&schema.pointer, default).then_some(fallback)
    }
}

fn description(schema: &Node) -> String {
    schema["description"].as_str().unwrap_or_default().into()
}

/// A variant with no fields for each of `values`, which are distinct.
fn variants(values: &[&str]) -> Vec<Variant> {
    let names = Scope::without(&["Self"]).claim_all(values.iter().copied(), names::pascal_case);
    let variant = |&value: &&str| Variant {
        name: names[value].clone(),
        value: value.into(),
        summary: String::new(),
        fields: Vec::new(),
    };
    values.iter().map(variant).collect()
}

/// Whether an object's type needs a field for the keys that `properties` does not name.
fn is_open(schema: &Node, role: Role) -> bool {
    let by_default = role == Role::Input || asks_for_other_keys(schema);
    schema.get("additionalProperties").map_or(by_default, |others| others != false)
        || schema.get("patternProperties").is_some()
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
