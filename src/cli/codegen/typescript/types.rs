//! Writes JSON Schemas as TypeScript types.

use super::text::{doc_comment, literal, property_name};
use crate::codegen::names::{self, Scope};
use mcp_tools_runtime::schema::Node;
use serde_json::Value;
use std::collections::{HashMap, HashSet, VecDeque};

/// Our own names, and the global types that they mention.
const RESERVED: [&str; 10] = [
    "Caller",
    "Context",
    "Elicited",
    "State",
    "AbortSignal",
    "Awaited",
    "Promise",
    "Record",
    "ReturnType",
    "Uint8Array",
];
const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Defaults have been filled in, so a property with one is always there.
    Input,
    Output,
}

/// A type's text.
struct Type {
    text: String,
    /// A union or an intersection, which needs parentheses inside another type.
    is_compound: bool,
}

impl Type {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_compound: false }
    }

    fn nested(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }

    fn union(mut members: Vec<Self>) -> Self {
        let mut seen = HashSet::new();
        members.retain(|member| seen.insert(member.text.clone()));
        match members.len() {
            _ if seen.contains(UNKNOWN) => Self::plain(UNKNOWN),
            0 => Self::plain("never"),
            1 => members.remove(0),
            _ => {
                Self { text: members.into_iter().map(|it| it.text).collect::<Vec<_>>().join(" | "), is_compound: true }
            }
        }
    }

    fn intersection(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| part.text != UNKNOWN);
        match parts.len() {
            0 => Self::plain(UNKNOWN),
            1 => parts.remove(0),
            _ => Self { text: parts.iter().map(Self::nested).collect::<Vec<_>>().join(" & "), is_compound: true },
        }
    }
}

pub struct Emitter<'a> {
    scope: Scope,
    /// The name of each shared type, by its title and its [`fingerprint`].
    shared: HashMap<(String, String), String>,
    /// The same for the current root, by pointer, because a fingerprint is dear.
    named_here: HashMap<String, String>,
    /// Shared types that have a name, and are yet to be written.
    pending: VecDeque<(String, Node<'a>)>,
    role: Role,
    source: String,
}

impl<'a> Emitter<'a> {
    pub fn new() -> Self {
        Self {
            scope: Scope::without(&RESERVED),
            shared: HashMap::new(),
            named_here: HashMap::new(),
            pending: VecDeque::new(),
            role: Role::Input,
            source: String::new(),
        }
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        self.scope.claim(wanted)
    }

    /// Declares `name`, which has been claimed, and the shared types that it is the first to use.
    pub fn root(&mut self, name: &str, summary: &str, schema: &'a Value, role: Role) {
        let node = Node::root(schema);
        self.role = role;
        self.named_here = HashMap::new();
        let is_own_title = title(&node).is_none_or(|title| title == name);
        if is_own_title && !is_its_own_member(&node) {
            self.named_here.insert(String::new(), name.into());
        }
        let body = if is_own_title { self.spelt_out(&node, "") } else { self.type_of(&node, "") };
        self.declare(name, summary, &body);
        while let Some((name, node)) = self.pending.pop_front() {
            let body = self.spelt_out(&node, "");
            self.declare(&name, node["description"].as_str().unwrap_or_default(), &body);
        }
    }

    pub fn finish(self) -> String {
        self.source
    }

    fn declare(&mut self, name: &str, summary: &str, body: &Type) {
        self.source += &format!("\n{}export type {name} = {};\n", doc_comment(summary, ""), body.text);
    }

    fn type_of(&mut self, node: &Node<'a>, indent: &str) -> Type {
        // Some generators give every string and number its property's name as a title.
        let has_shape = ["properties", "enum", "oneOf"].iter().any(|keyword| node.get(keyword).is_some())
            || node.list("anyOf").iter().filter(|branch| branch["type"] == "object").count() > 1;
        if has_shape && title(node).is_some() { self.named(node) } else { self.spelt_out(node, indent) }
    }

    fn named(&mut self, node: &Node<'a>) -> Type {
        if let Some(name) = self.named_here.get(&node.pointer) {
            return Type::plain(name);
        }
        if is_its_own_member(node) {
            return Type::plain(UNKNOWN);
        }
        let key = node.pointer.rsplit('/').next().unwrap_or_default();
        let wanted = title(node).unwrap_or_else(|| names::pascal_case(key));
        let name = self.shared.entry((wanted.clone(), fingerprint(node, self.role))).or_insert_with(|| {
            let name = self.scope.claim(&wanted);
            self.pending.push_back((name.clone(), node.clone()));
            name
        });
        self.named_here.insert(node.pointer.clone(), name.clone());
        Type::plain(name.as_str())
    }

    fn spelt_out(&mut self, node: &Node<'a>, indent: &str) -> Type {
        if node.value == false {
            return Type::plain("never");
        }
        let mut parts = Vec::from_iter(node.target().map(|target| self.named(&target)));
        parts.extend(node.list("allOf").iter().map(|part| self.type_of(part, indent)));
        for branches in [node.list("anyOf"), node.list("oneOf")].iter().filter(|branches| !branches.is_empty()) {
            parts.push(Type::union(branches.iter().map(|branch| self.type_of(branch, indent)).collect()));
        }
        // An index signature beside the parts would let any misspelt property pass.
        let is_told_by_parts = node["type"] == "object"
            && node.get("properties").is_none()
            && parts.iter().any(|part| part.text != UNKNOWN);
        if !is_told_by_parts {
            parts.insert(0, self.own_type(node, indent));
        }
        Type::intersection(parts)
    }

    /// The type that the node's own keywords give, without references and combinators.
    fn own_type(&mut self, node: &Node<'a>, indent: &str) -> Type {
        if let Some(values) = node.get("const").map(std::slice::from_ref).or(node["enum"].as_array().map(Vec::as_slice))
        {
            return Type::union(values.iter().map(|value| Type::plain(literal(value))).collect());
        }
        let kinds = match node.get("type") {
            Some(Value::Array(kinds)) => kinds.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(kind)) => vec![kind.as_str()],
            _ if node.get("properties").or(node.get("required")).is_some() => vec!["object"],
            _ => vec![UNKNOWN],
        };
        let type_of_kind = |kind| match kind {
            "object" => self.object(node, indent),
            "array" => self.array(node, indent),
            "integer" | "number" => "number".into(),
            "string" | "boolean" | "null" => kind.into(),
            _ => UNKNOWN.into(),
        };
        Type::union(kinds.into_iter().map(type_of_kind).map(Type::plain).collect())
    }

    fn object(&mut self, node: &Node<'a>, indent: &str) -> String {
        let (inner, mut members) = (format!("{indent}  "), String::new());
        for (name, property) in node.named("properties") {
            let is_filled_in = self.role == Role::Input && property.default_value().is_some();
            let mark = if node.requires(name) || is_filled_in { "" } else { "?" };
            members += &doc_comment(property["description"].as_str().unwrap_or_default(), &inner);
            members += &format!("{inner}{}{mark}: {};\n", property_name(name), self.type_of(&property, &inner).text);
        }
        let mut unlisted = HashSet::new();
        for name in node.required().filter(|name| node.property(name).is_none() && unlisted.insert(*name)) {
            members += &format!("{inner}{}: unknown;\n", property_name(name));
        }
        let others = node.child("additionalProperties");
        let patterns = node.named("patternProperties").into_iter().map(|(_, schema)| schema);
        let extras: Vec<_> = patterns.chain(others.clone().filter(|others| others.value != false)).collect();
        if members.is_empty() {
            let values = match others {
                Some(_) => Type::union(extras.iter().map(|extra| self.type_of(extra, indent)).collect()),
                None => Type::plain(UNKNOWN),
            };
            return format!("{{ [key: string]: {} }}", values.text);
        }
        if !extras.is_empty() {
            // It has to cover the listed properties too.
            members += &format!("{inner}[key: string]: unknown;\n");
        }
        format!("{{\n{members}{indent}}}")
    }

    fn array(&mut self, node: &Node<'a>, indent: &str) -> String {
        let (leading, rest) = node.items();
        let is_full = node["maxItems"].as_u64().is_some_and(|most| most <= leading.len() as u64);
        let rest = rest.map_or(Type::plain(UNKNOWN), |rest| self.type_of(&rest, indent));
        if leading.is_empty() {
            return format!("{}[]", rest.nested());
        }
        let required = node["minItems"].as_u64().unwrap_or(0) as usize;
        let mut items = Vec::new();
        for (index, item) in leading.iter().enumerate() {
            items.push(self.type_of(item, indent).nested() + if index < required { "" } else { "?" });
        }
        if !is_full && rest.text != "never" {
            items.push(format!("...{}[]", rest.nested()));
        }
        format!("[{}]", items.join(", "))
    }
}

fn title(node: &Node) -> Option<String> {
    let title = node["title"].as_str().filter(|title| title.contains(|c: char| c.is_ascii_alphabetic()))?;
    let is_name = crate::util::regex!("^[A-Z][A-Za-z0-9]*$").is_match(title);
    Some(if is_name { title.into() } else { names::pascal_case(title) })
}

/// Equal for two schemas that give the same type, wherever they stand and however their place describes them.
fn fingerprint(start: &Node, role: Role) -> String {
    let mut text = String::new();
    let mut order = HashMap::from([(start.pointer.clone(), 0)]);
    let mut unvisited = vec![start.clone()];
    while let Some(node) = unvisited.pop() {
        let is_filled_in = role == Role::Input && node.pointer != start.pointer && node.get("default").is_some();
        let keywords = ["type", "enum", "const", "required", "minItems", "maxItems", "title"].map(|it| &node[it]);
        text += &format!("({:?} {is_filled_in} {:?}", node.value.as_bool(), keywords.map(Value::to_string));
        for child in node.children().into_iter().filter(|child| !matches!(child.keyword, "$defs" | "definitions")) {
            text += &format!(" {}:{:?}", child.keyword, child.name);
            unvisited.push(child.node);
        }
        if let Some(target) = node.target() {
            let next = order.len();
            let number = order.entry(target.pointer.clone()).or_insert_with(|| {
                unvisited.push(target);
                next
            });
            text += &format!(" ref:{number}");
        }
    }
    text
}

/// Whether it leads back to itself with no object or array between, which TypeScript refuses.
fn is_its_own_member(start: &Node) -> bool {
    let (mut unvisited, mut seen) = (vec![start.clone()], HashSet::new());
    while let Some(node) = unvisited.pop() {
        for next in node.branches().into_iter().chain(node.target()) {
            if next.pointer == start.pointer {
                return true;
            }
            if seen.insert(next.pointer.clone()) {
                unvisited.push(next);
            }
        }
    }
    false
}
