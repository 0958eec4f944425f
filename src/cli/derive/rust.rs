//! Puts a Rust function's doc comment and the schemas that schemars gave for its types together.

use super::doc_comment::DocComment;
use super::missing_derives::Definitions;
use super::update::Described;
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::{count, regex};
use mcp_tools_runtime::manifest::{Manifest, Returns, Tool};
use mcp_tools_runtime::schema::Node;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

/// What a worker says about one function.
#[derive(Deserialize)]
pub struct Signature {
    input: Types,
    output: Types,
}

/// A function's parameters, or its result.
#[derive(Deserialize)]
struct Types {
    types: Vec<Type>,
    definitions: Value,
    /// Whether schemars told serializing from deserializing, which 0.8 does not.
    has_contract: bool,
}

#[derive(Deserialize)]
struct Type {
    /// The name of the parameter that has it.
    parameter: String,
    name: String,
    /// Absent if the type lacks `JsonSchema`.
    schema: Option<Value>,
}

impl Signature {
    pub fn described(&self, doc_comment: &str) -> Described {
        let DocComment { description, arguments } = DocComment::parse(doc_comment);
        let mut input = self.input.schema(true).map(|schema| self.input.cleaned(schema, true));
        for (name, text) in arguments {
            let property = input.as_mut().and_then(|input| input.get_mut("properties")?.get_mut(&name));
            if let Some(Value::Object(property)) = property {
                property.entry("description").or_insert(text.into());
            }
        }
        Described {
            description,
            input,
            output: self.output.schema(false).map(|schema| self.output.cleaned(schema, false)),
        }
    }
}

impl Types {
    fn schema(&self, is_input: bool) -> Option<Value> {
        let mut root = match self.types.as_slice() {
            [result] if !is_input => self.resolved(result.schema.as_ref()?).clone(),
            [only] if self.as_all_arguments(only).is_some() => self.as_all_arguments(only)?,
            arguments => {
                let (mut properties, mut required) = (Map::new(), Vec::new());
                for Type { parameter, name, schema } in arguments {
                    let schema = schema.as_ref()?.as_object().cloned().unwrap_or_default();
                    properties.insert(parameter.clone(), schema.into());
                    required.extend(Some(parameter.clone()).filter(|_| !name.starts_with("core::option::Option<")));
                }
                let mut object = json!({ "type": "object", "properties": properties });
                if !required.is_empty() {
                    object["required"] = required.into();
                }
                object
            }
        };
        root.as_object_mut()?.insert("$defs".into(), self.definitions.clone());
        Some(root)
    }

    /// A function's only parameter is all the arguments if it is an object, an `Option` of one, or any JSON.
    fn as_all_arguments(&self, only: &Type) -> Option<Value> {
        let mut schema = self.resolved(only.schema.as_ref()?);
        if let Some([some, none]) = schema["anyOf"].as_array().map(Vec::as_slice)
            && none["type"] == "null"
        {
            schema = self.resolved(some);
        }
        if schema == true {
            return Some(json!({ "type": "object", "additionalProperties": true }));
        }
        let mut object =
            (self.is_object(schema, 0) || schema["type"] == json!(["object", "null"])).then(|| schema.clone())?;
        object["type"] = "object".into();
        Some(object)
    }

    /// Clients need the root to be written out, even that of a recursive type.
    fn resolved<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs"));
        let target = pointer.and_then(|pointer| self.definitions.pointer(pointer));
        target.filter(|&target| target != schema).map_or(schema, |target| self.resolved(target))
    }

    fn is_object(&self, schema: &Value, depth: usize) -> bool {
        /// An untagged enum may be a variant of itself.
        const MAX_DEPTH: usize = 8;
        let schema = self.resolved(schema);
        let branches = ["oneOf", "anyOf", "allOf"].into_iter().find_map(|keyword| schema[keyword].as_array());
        let are_objects = |branches: &Vec<Value>| branches.iter().all(|branch| self.is_object(branch, depth + 1));
        schema["type"] == "object" || (depth < MAX_DEPTH && branches.is_some_and(are_objects))
    }

    fn cleaned(&self, mut schema: Value, is_input: bool) -> Value {
        let (mut unvisited, mut pointers) = (vec![Node::root(&schema)], Vec::new());
        while let Some(node) = unvisited.pop() {
            unvisited.extend(node.children().into_iter().map(|child| child.node));
            pointers.push(node.pointer.to_string());
        }
        for pointer in pointers {
            let Some(Value::Object(part)) = schema.pointer_mut(&pointer) else { continue };
            match part.get("description").and_then(Value::as_str).and_then(|it| DocComment::parse(it).description) {
                Some(text) => part.insert("description".into(), text.into()),
                None => part.shift_remove("description"),
            };
            if !self.has_contract {
                apply_contract(part, is_input);
            }
        }
        schema
    }

    fn lacking(&self) -> impl Iterator<Item = &Type> {
        self.types.iter().filter(|it| it.schema.is_none())
    }
}

/// Does for schemars 0.8 what later versions do themselves.
fn apply_contract(schema: &mut Map<String, Value>, is_input: bool) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|_, property| property[if is_input { "readOnly" } else { "writeOnly" }] != true);
    }
    // It does not see `skip_serializing_if`, so a result may lack any field.
    if !is_input {
        schema.shift_remove("required");
    }
}

/// Fails with one report of every type that needs `JsonSchema` for the derived keys of `tools`.
///
/// A result whose type is another crate's needs none: its tool just has no output schema.
pub fn require_derives(project: &Project, manifest: &Manifest, tools: &[(&Tool, Signature)]) -> Result {
    let definitions = std::cell::LazyCell::new(|| Definitions::read(project, &manifest.features));
    let (mut own, mut foreign) = (BTreeMap::new(), Vec::new());
    for (tool, Signature { input, output, .. }) in tools {
        for Type { name, .. } in input.lacking().filter(|_| tool.derived.has("inputSchema")) {
            let advice = definitions.advice(name);
            if advice.is_empty() {
                foreign.push(format!(
                    "`{}`, which `{}` takes: turn on its crate's feature for schemars, or take a type of your own",
                    regex!(r"\b(?:core|alloc|std)::(?:[a-z_]+::)*").replace_all(name, ""),
                    tool.common.function.as_deref().unwrap_or_default()
                ));
            }
            own.extend(advice);
        }
        if tool.derived.has("outputSchema") && tool.common.returns == Returns::Value {
            own.extend(output.lacking().flat_map(|it| definitions.advice(&it.name)));
        }
    }
    let lines: Vec<_> = own.into_values().chain(foreign).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let error = Error::package(format!(
        "`JsonSchema` is missing for {}:\n  {}",
        count(lines.len(), "type"),
        lines.join("\n  ")
    ));
    let has_schemars = project.package_file().is_some_and(|file| file["dependencies"].get("schemars").is_some());
    Err(if has_schemars { error } else { error.help("`cargo add schemars` brings the derive") })
}
