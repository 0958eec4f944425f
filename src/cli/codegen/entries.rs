//! The schemas of a manifest that get a type, in any language.

use mcp_tools_runtime::manifest::{Argument, Common, Manifest, Source, Tool};
use mcp_tools_runtime::uri_template::UriTemplate;
use serde_json::{Value, json};
use std::collections::HashMap;

pub struct Generated {
    pub source: String,
    /// The type of each function's first parameter, by the entry's kind and name.
    pub parameter_types: HashMap<(&'static str, String), String>,
    /// The type of each tool's result, where it has a schema.
    pub result_types: HashMap<String, String>,
}

/// A derived schema comes from a type that the package already has, and an HTTP tool has no function.
fn written_by_hand<'a>(manifest: &'a Manifest, key: &'static str) -> impl Iterator<Item = &'a Tool> + Clone {
    manifest.tools.iter().filter(move |tool| tool.http.is_none() && !tool.derived.has(key))
}

/// What each function is given: the entry's kind, the entry, the end of the type's name, and the schema.
pub fn inputs(manifest: &Manifest) -> Vec<(&'static str, &Common, &'static str, Value)> {
    let mut inputs: Vec<_> = written_by_hand(manifest, "inputSchema")
        .map(|tool| ("tool", &tool.common, "Args", tool.input_schema.clone()))
        .collect();
    for resource in manifest.resources.iter().filter(|resource| matches!(resource.source(), Some(Source::Function(_))))
    {
        let Ok(template) = UriTemplate::new(resource.address()) else { continue };
        let variables = template.path_variables.iter().map(|name| (name, true));
        let variables =
            variables.chain(template.query_variables.iter().map(|name| (name, false))).map(|(name, required)| {
                let described =
                    resource.arguments.iter().find(|argument| argument.name == *name).cloned().unwrap_or_default();
                Argument { name: name.clone(), required, ..described }
            });
        inputs.push(("resource", &resource.common, "Variables", strings_schema(&variables.collect::<Vec<_>>())));
    }
    let prompts = manifest.prompts.iter().filter(|prompt| matches!(prompt.source(), Some(Source::Function(_))));
    inputs.extend(prompts.map(|prompt| ("prompt", &prompt.common, "PromptArgs", strings_schema(&prompt.arguments))));
    inputs
}

/// Each tool that has an output schema, by name.
pub fn outputs(manifest: &Manifest) -> impl Iterator<Item = (&String, &Value)> + Clone {
    written_by_hand(manifest, "outputSchema").filter_map(|tool| Some((&tool.common.name, tool.output_schema.as_ref()?)))
}

/// Whether any entry has a `complete` function.
pub fn completes(manifest: &Manifest) -> bool {
    manifest.resources.iter().any(|it| it.complete.is_some()) || manifest.prompts.iter().any(|it| it.complete.is_some())
}

fn strings_schema(arguments: &[Argument]) -> Value {
    let properties = arguments.iter().map(|it| {
        (it.name.clone(), json!({ "type": "string", "description": it.description.as_deref().unwrap_or_default() }))
    });
    let required: Vec<_> =
        arguments.iter().filter(|argument| argument.required).map(|argument| &argument.name).collect();
    json!({
        "type": "object",
        "properties": properties.collect::<Value>(),
        "required": required,
        "additionalProperties": false,
    })
}

pub fn completion_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "argument": { "type": "string", "description": "The argument being completed" },
            "value": { "type": "string", "description": "What has been typed so far" },
            "arguments": {
                "type": "object",
                "additionalProperties": { "type": "string" },
                "description": "The arguments already filled in",
            },
        },
        "required": ["argument", "value", "arguments"],
        "additionalProperties": false,
    })
}
