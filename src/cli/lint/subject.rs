//! What rules look at: entries and schema nodes with their pointers, taken from a value that may hold any mistake.

use super::Client;
use crate::document::{Document, child_pointer};
use crate::package::project::Project;
use mcp_tools_runtime::schema::Schema;
use serde_json::Value;
use std::cell::OnceCell;

const ONE_SCHEMA: [&str; 12] = [
    "additionalItems",
    "additionalProperties",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const SCHEMA_LISTS: [&str; 5] = ["allOf", "anyOf", "items", "oneOf", "prefixItems"];
const SCHEMA_MAPS: [&str; 5] = ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

pub struct Subject<'a> {
    pub document: &'a Document,
    pub value: &'a Value,
    /// Absent for a `tools/list` result.
    pub project: Option<&'a Project>,
    pub clients: &'a [Client],
    pub tools: Vec<Entry<'a>>,
    pub resources: Vec<Entry<'a>>,
    pub prompts: Vec<Entry<'a>>,
    pub schemas: Vec<Root<'a>>,
}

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
    /// The root first.
    pub nodes: Vec<Node<'a>>,
    compiled: OnceCell<Result<Schema, Box<jsonschema::ValidationError<'static>>>>,
}

pub struct Node<'a> {
    pub pointer: String,
    pub value: &'a Value,
    /// The keyword that holds this schema; empty for the root.
    pub keyword: &'static str,
    /// Its name, if it is a property's schema.
    pub property: Option<&'a str>,
    /// How many properties lie on the way to it.
    pub depth: usize,
    /// It adds to, or tests, a value that a schema above it describes.
    pub is_fragment: bool,
}

/// Where the list of tools is, in a manifest, a bare result or a JSON-RPC reply.
pub fn tools_pointer(value: &Value) -> &'static str {
    if value["result"].is_object() { "/result/tools" } else { "/tools" }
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

impl Node<'_> {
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

impl Root<'_> {
    pub fn compiled(&self) -> Result<&Schema, &jsonschema::ValidationError<'static>> {
        self.compiled.get_or_init(|| Schema::new(self.value)).as_ref().map_err(AsRef::as_ref)
    }

    /// Those of `values` that `node` refuses, by index, each with the reason.
    pub fn refusals<'v>(&self, node: &Node, values: impl IntoIterator<Item = &'v Value>) -> Vec<(usize, String)> {
        let validator = self.compiled().ok().and_then(|schema| {
            // Compiling a part in place takes time in proportion to the whole schema, and only references need it.
            if has_reference(node.value) {
                return schema.part(&node.pointer[self.pointer.len()..]);
            }
            let draft = jsonschema::Draft::default().detect(self.value);
            jsonschema::options().with_draft(draft).should_validate_formats(false).build(node.value).ok()
        });
        let refusal = |(index, value)| Some((index, validator.as_ref()?.validate(value).err()?.to_string()));
        values.into_iter().enumerate().filter_map(refusal).collect()
    }
}

impl<'a> Subject<'a> {
    pub fn new(document: &'a Document, value: &'a Value, project: Option<&'a Project>, clients: &'a [Client]) -> Self {
        let owner = if project.is_some() { "" } else { tools_pointer(value).trim_end_matches("/tools") };
        let top = Entry { pointer: owner.into(), value: value.pointer(owner).unwrap_or(value) };
        let entries = |key| {
            top.items(key).filter(|entry| entry.value.is_object() && (project.is_some() || key == "tools")).collect()
        };
        let tools: Vec<Entry> = entries("tools");
        let roots = tools.iter().flat_map(|tool| [(tool, "inputSchema"), (tool, "outputSchema")]);
        let schemas = roots.filter(|(tool, key)| tool.value[key].is_object()).map(|(tool, key)| {
            let (pointer, value, mut nodes) = (tool.at(key), &tool.value[key], Vec::new());
            collect(
                Node { pointer: pointer.clone(), value, keyword: "", property: None, depth: 0, is_fragment: false },
                &mut nodes,
            );
            Root {
                tool: tool.clone(),
                is_input: key == "inputSchema",
                pointer,
                value,
                nodes,
                compiled: OnceCell::new(),
            }
        });
        let schemas = schemas.collect();
        Self {
            document,
            value,
            project,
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

    pub fn nodes(&self) -> impl Iterator<Item = (&Root<'a>, &Node<'a>)> {
        self.schemas.iter().flat_map(|root| root.nodes.iter().map(move |node| (root, node)))
    }

    pub fn input_nodes(&self) -> impl Iterator<Item = &Node<'a>> {
        self.inputs().flat_map(|root| &root.nodes)
    }

    /// Each place that names a function, with its file and the function's name. A `tools/list` result has none.
    pub fn functions(&self) -> impl Iterator<Item = (Entry<'a>, &'a str, &'a str)> {
        let completer = |entry: &Entry<'a>| Entry { pointer: entry.at("complete"), value: &entry.value["complete"] };
        let places =
            self.entries().filter(|_| self.project.is_some()).flat_map(move |entry| [entry.clone(), completer(entry)]);
        places.filter_map(|place| {
            Some((place.clone(), place.value["implementation"].as_str()?, place.value["function"].as_str()?))
        })
    }

    /// Every key and string in the document, with its pointer.
    pub fn each_text(&self, mut visit: impl FnMut(&dyn Fn() -> String, &str)) {
        fn walk(value: &Value, pointer: &dyn Fn() -> String, visit: &mut dyn FnMut(&dyn Fn() -> String, &str)) {
            match value {
                Value::String(text) => visit(pointer, text),
                Value::Array(items) => items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| walk(item, &|| format!("{}/{index}", pointer()), visit)),
                Value::Object(map) => map.iter().for_each(|(key, child)| {
                    let pointer = || child_pointer(&pointer(), key);
                    visit(&pointer, key);
                    walk(child, &pointer, visit);
                }),
                _ => {}
            }
        }
        walk(self.value, &String::new, &mut visit);
    }

    pub fn targets(&self, client: Client) -> bool {
        self.clients.contains(&client)
    }
}

fn collect<'a>(node: Node<'a>, nodes: &mut Vec<Node<'a>>) {
    let (pointer, value, depth, in_fragment) = (node.pointer.clone(), node.value, node.depth, node.is_fragment);
    nodes.push(node);
    let mut child = |keyword: &'static str, step: Option<&str>, name: Option<&'a str>, child: &'a Value| {
        let holder = child_pointer(&pointer, keyword);
        let property = name.filter(|_| keyword == "properties");
        let adds_to_parent = match keyword {
            "anyOf" | "oneOf" => value.get("properties").is_some() || value.get("items").is_some(),
            _ => ["allOf", "not", "if", "then", "else", "dependentSchemas", "contains"].contains(&keyword),
        };
        let pointer = step.map_or(holder.clone(), |step| child_pointer(&holder, step));
        let (depth, is_fragment) = (depth + usize::from(property.is_some()), in_fragment || adds_to_parent);
        if child.is_object() || child.is_boolean() {
            collect(Node { pointer, value: child, keyword, property, depth, is_fragment }, nodes);
        }
    };
    for (key, held) in value.as_object().into_iter().flatten() {
        let among = |keywords: &[&'static str]| keywords.iter().copied().find(|keyword| keyword == key);
        match (held, among(&SCHEMA_LISTS), among(&SCHEMA_MAPS), among(&ONE_SCHEMA)) {
            (Value::Array(items), Some(keyword), ..) => {
                items.iter().enumerate().for_each(|(index, item)| child(keyword, Some(&index.to_string()), None, item));
            }
            (Value::Object(map), _, Some(keyword), _) => {
                map.iter().for_each(|(name, item)| child(keyword, Some(name), Some(name), item))
            }
            (.., Some(keyword)) => child(keyword, None, None, held),
            _ => {}
        }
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

/// Many servers write `null` for what they leave out. Only where a value is data does it mean something.
pub fn without_nulls(value: &Value) -> Value {
    fn strip(value: &Value, keys_are_names: bool) -> Value {
        let kept = |(key, child): (&String, &Value)| {
            let child = match if keys_are_names { "" } else { key.as_str() } {
                "const" => child.clone(),
                _ if child.is_null() => return None,
                "default" | "enum" | "examples" => child.clone(),
                keyword => strip(child, SCHEMA_MAPS.contains(&keyword)),
            };
            Some((key.clone(), child))
        };
        match value {
            Value::Array(items) => items.iter().map(|item| strip(item, false)).collect(),
            Value::Object(map) => map.iter().filter_map(kept).collect(),
            other => other.clone(),
        }
    }
    strip(value, false)
}
