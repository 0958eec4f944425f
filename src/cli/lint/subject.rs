//! What rules look at: entries and schema nodes with their pointers, taken from a value that may hold any mistake.

use super::Client;
use super::policy::Policy;
use crate::document::{Document, child_pointer, tools_pointer};
use crate::package::project::Project;
use mcp_tools_runtime::schema::{Child, Node, Schema, compile_with};
use serde_json::{Map, Value};
use std::cell::OnceCell;

/// The manifest or `tools/list` result that is being linted.
pub struct Subject<'a> {
    pub document: &'a Document,
    pub value: &'a Value,
    /// Absent for a `tools/list` result.
    pub project: Option<&'a Project>,
    pub policy: &'a Policy,
    pub clients: &'a [Client],
    pub tools: Vec<Entry<'a>>,
    pub resources: Vec<Entry<'a>>,
    pub prompts: Vec<Entry<'a>>,
    pub schemas: Vec<Root<'a>>,
}

/// A tool, resource or prompt, or a mapping inside one.
#[derive(Clone)]
pub struct Entry<'a> {
    pub pointer: String,
    pub value: &'a Value,
}

/// A tool's input or output schema.
pub struct Root<'a> {
    pub tool: Entry<'a>,
    pub is_input: bool,
    pub pointer: String,
    pub value: &'a Value,
    /// The root and all its subschemas, the root first.
    pub nodes: Vec<Subschema<'a>>,
    compiled: OnceCell<Result<Schema, Box<jsonschema::ValidationError<'static>>>>,
}

/// A schema or a part of one, and the role that it has in its root.
pub struct Subschema<'a> {
    /// The pointer in the document.
    pub pointer: String,
    pub value: &'a Value,
    pub schema: Node<'a>,
    /// The keyword that holds this schema; empty for the root.
    pub keyword: &'a str,
    /// Its name, if it is a property's schema.
    pub property: Option<&'a str>,
    /// How many levels of properties it is below the root.
    pub depth: usize,
    /// It only adds constraints or a condition to a value that an enclosing schema describes, as `allOf` and `if` do.
    pub is_fragment: bool,
}

impl<'a> Entry<'a> {
    pub fn name(&self) -> &'a str {
        self.value["name"].as_str().unwrap_or_default()
    }

    pub fn at(&self, key: &str) -> String {
        child_pointer(&self.pointer, key)
    }

    /// The items of the list under `key`.
    pub fn items(&self, key: &str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let list = self.at(key);
        let items = self.value[key].as_array().into_iter().flatten().enumerate();
        items.map(move |(index, value)| Entry { pointer: format!("{list}/{index}"), value })
    }
}

impl<'a> Subschema<'a> {
    fn below(&self, Child { keyword, name, node }: Child<'a>) -> Self {
        let property = name.filter(|_| keyword == "properties");
        let adds_to_parent = match keyword {
            "anyOf" | "oneOf" => self.has("properties") || self.has("items"),
            "allOf" | "not" | "if" | "then" | "else" | "dependencies" | "dependentSchemas" | "contains" => true,
            _ => false,
        };
        Self {
            pointer: [&self.pointer, &node.pointer[self.schema.pointer.len()..]].concat(),
            value: node.value,
            schema: node,
            keyword,
            property,
            depth: self.depth + usize::from(property.is_some()),
            is_fragment: self.is_fragment || adds_to_parent,
        }
    }

    pub fn at(&self, key: &str) -> String {
        child_pointer(&self.pointer, key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.value["type"] == name
            || self.value["type"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
    }
}

impl<'a> Root<'a> {
    fn new(tool: &Entry<'a>, key: &str) -> Self {
        let (pointer, value) = (tool.at(key), &tool.value[key]);
        let schema = Node::root(value);
        let mut unvisited = vec![Subschema {
            pointer: pointer.clone(),
            value,
            schema,
            keyword: "",
            property: None,
            depth: 0,
            is_fragment: false,
        }];
        let mut nodes = Vec::new();
        while let Some(node) = unvisited.pop() {
            unvisited.extend(node.schema.children().into_iter().rev().map(|child| node.below(child)));
            nodes.push(node);
        }
        Self { tool: tool.clone(), is_input: key == "inputSchema", pointer, value, nodes, compiled: OnceCell::new() }
    }

    pub fn compiled(&self) -> Result<&Schema, &jsonschema::ValidationError<'static>> {
        self.compiled.get_or_init(|| Schema::new(self.value)).as_ref().map_err(AsRef::as_ref)
    }

    /// The index of each of `values` that `node` refuses, with the reason.
    pub fn refusals<'v>(&self, node: &Subschema, values: impl IntoIterator<Item = &'v Value>) -> Vec<(usize, String)> {
        let validator = self.compiled().ok().and_then(|schema| {
            // Compiling a subschema together with its root is slow for a large root, and only references need that.
            if has_reference(node.value) {
                return schema.part(&node.schema.pointer);
            }
            let draft = node.schema.dialect();
            compile_with(&jsonschema::options().with_draft(draft).should_validate_formats(false), node.value).ok()
        });
        let refusal = |(index, value)| Some((index, validator.as_ref()?.validate(value).err()?.to_string()));
        values.into_iter().enumerate().filter_map(refusal).collect()
    }
}

impl<'a> Subject<'a> {
    pub fn new(
        document: &'a Document,
        value: &'a Value,
        project: Option<&'a Project>,
        policy: &'a Policy,
        clients: &'a [Client],
    ) -> Self {
        let pointer = if project.is_some() { "" } else { tools_pointer(value).trim_end_matches("/tools") };
        let top = Entry { pointer: pointer.into(), value: value.pointer(pointer).unwrap_or(value) };
        let entries = |key| {
            top.items(key).filter(|entry| entry.value.is_object() && (project.is_some() || key == "tools")).collect()
        };
        let tools: Vec<Entry> = entries("tools");
        let roots = tools.iter().flat_map(|tool| [(tool, "inputSchema"), (tool, "outputSchema")]);
        let schemas =
            roots.filter(|(tool, key)| tool.value[key].is_object()).map(|(tool, key)| Root::new(tool, key)).collect();
        Self {
            document,
            value,
            project,
            policy,
            clients,
            tools,
            resources: entries("resources"),
            prompts: entries("prompts"),
            schemas,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.tools.iter().chain(&self.resources).chain(&self.prompts)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Root<'a>> {
        self.schemas.iter().filter(|root| root.is_input)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&Root<'a>, &Subschema<'a>)> {
        self.schemas.iter().flat_map(|root| root.nodes.iter().map(move |node| (root, node)))
    }

    pub fn input_nodes(&self) -> impl Iterator<Item = &Subschema<'a>> {
        self.inputs().flat_map(|root| &root.nodes)
    }

    /// Each entry or `complete` mapping that names a function, with its file and the function's name.
    /// A `tools/list` result has none.
    pub fn functions(&self) -> impl Iterator<Item = (Entry<'a>, &'a str, &'a str)> {
        let completer = |entry: &Entry<'a>| Entry { pointer: entry.at("complete"), value: &entry.value["complete"] };
        let owners =
            self.entries().filter(|_| self.project.is_some()).flat_map(move |entry| [entry.clone(), completer(entry)]);
        owners.filter_map(|owner| {
            Some((owner.clone(), owner.value["implementation"].as_str()?, owner.value["function"].as_str()?))
        })
    }

    /// Those functions, and then `start`.
    pub fn functions_and_start(&self) -> impl Iterator<Item = (Entry<'a>, &'a str, &'a str)> {
        let start = Entry { pointer: "/start".into(), value: &self.value["start"] };
        let named = start.value["implementation"].as_str().zip(start.value["function"].as_str());
        let start = named.filter(|_| self.project.is_some()).map(|(file, function)| (start, file, function));
        self.functions().chain(start)
    }

    /// Each item of an `environment`, at the top level or in an entry. A `tools/list` result has none.
    pub fn variables(&self) -> impl Iterator<Item = Entry<'a>> {
        let shared = Entry { pointer: String::new(), value: self.value }.items("environment");
        shared.chain(self.entries().flat_map(|entry| entry.items("environment"))).filter(|_| self.project.is_some())
    }

    /// Each `lints` mapping, of an entry or the top level, with its pointer. A `tools/list` result has none.
    pub fn lint_settings(&self) -> impl Iterator<Item = (String, &'a Map<String, Value>)> {
        let owners = self.entries().map(|entry| (entry.pointer.as_str(), entry.value)).chain([("", self.value)]);
        owners
            .filter(|_| self.project.is_some())
            .filter_map(|(pointer, owner)| owner["lints"].as_object().map(|lints| (format!("{pointer}/lints"), lints)))
    }

    /// Every key and string in the document, with its pointer.
    pub fn each_text(&self, mut visit: impl FnMut(&dyn Fn() -> String, &str)) {
        fn walk(value: &Value, pointer: &dyn Fn() -> String, visit: &mut dyn FnMut(&dyn Fn() -> String, &str)) {
            match value {
                Value::String(text) => visit(pointer, text),
                Value::Array(items) => {
                    for (index, item) in items.iter().enumerate() {
                        walk(item, &|| format!("{}/{index}", pointer()), visit);
                    }
                }
                Value::Object(map) => {
                    for (key, child) in map {
                        let pointer = || child_pointer(&pointer(), key);
                        visit(&pointer, key);
                        walk(child, &pointer, visit);
                    }
                }
                _ => {}
            }
        }
        walk(self.value, &String::new, &mut visit);
    }

    pub fn targets(&self, client: Client) -> bool {
        self.clients.contains(&client)
    }
}

fn has_reference(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_reference),
        Value::Object(map) => map.iter().any(|(key, child)| {
            matches!(key.as_str(), "$ref" | "$dynamicRef" | "$recursiveRef") || has_reference(child)
        }),
        _ => false,
    }
}
