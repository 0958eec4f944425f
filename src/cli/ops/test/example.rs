//! One example of a tool, resource or prompt: what it asks the server, and whether the answer is right.

use super::compare::differences;
use super::formats;
use crate::client::{self, Client, Listener};
use crate::util::error::Result;
use crate::util::plain_text;
use mcp_tools_runtime::manifest::{Common, Manifest, Prompt, Resource, Returns, Tool};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Tool(&'a Tool),
    Resource(&'a Resource),
    Prompt(&'a Prompt),
}

/// The keys of an example, which the manifest's schema has checked.
#[derive(Clone, Copy)]
pub struct Example<'a>(&'a Map<String, Value>);

/// What an entry gave.
pub(super) type Outcome = std::result::Result<Value, CallError>;

pub(super) struct CallError {
    pub text: String,
    /// The function did not mean to give this error: it crashed or timed out, or something did not fit its manifest.
    pub is_fault: bool,
}

impl<'a> Entry<'a> {
    pub fn all_of(manifest: &'a Manifest) -> impl Iterator<Item = Self> {
        let (tools, resources) = (manifest.tools.iter().map(Self::Tool), manifest.resources.iter().map(Self::Resource));
        tools.chain(resources).chain(manifest.prompts.iter().map(Self::Prompt))
    }

    pub fn common(self) -> &'a Common {
        match self {
            Self::Tool(tool) => &tool.common,
            Self::Resource(resource) => &resource.common,
            Self::Prompt(prompt) => &prompt.common,
        }
    }

    /// How reports name it. A resource or a prompt may have the name of a tool.
    pub(super) fn label(self) -> String {
        let name = &self.common().name;
        match self {
            Self::Tool(_) => name.clone(),
            Self::Resource(_) => format!("resource {name}"),
            Self::Prompt(_) => format!("prompt {name}"),
        }
    }

    pub(super) fn examples(self) -> impl Iterator<Item = Example<'a>> {
        let examples = match self {
            Self::Tool(tool) => &tool.examples,
            Self::Resource(resource) => &resource.examples,
            Self::Prompt(prompt) => &prompt.examples,
        };
        examples.iter().map(Example)
    }

    /// Calls, reads or gets it as `example` says.
    pub(super) fn ask(self, client: &mut Client, example: Example, listener: &mut dyn Listener) -> Result<Outcome> {
        let (no_arguments, is_plain) = (json!({}), self.common().returns == Returns::Value);
        let arguments = example.get("arguments").unwrap_or(&no_arguments);
        let (method, params, list, text) = match self {
            Self::Tool(tool) => return call(client, tool, arguments, listener),
            Self::Resource(resource) => {
                let Some(uri) = example.text("uri").or(resource.uri.as_deref()) else {
                    let text = "the example needs a `uri`, since the resource has a `uriTemplate`".into();
                    return Ok(Err(CallError { text, is_fault: true }));
                };
                ("resources/read", json!({ "uri": uri }), "contents", "/0/text")
            }
            Self::Prompt(prompt) => {
                let params = json!({ "name": prompt.common.name, "arguments": arguments });
                ("prompts/get", params, "messages", "/0/content/text")
            }
        };
        Ok(request(client, method, params, listener)?.map(|mut result| {
            let parts = result[list].take();
            let only_text = parts.pointer(text).filter(|_| is_plain && parts.get(1).is_none()).cloned();
            only_text.unwrap_or(parts)
        }))
    }
}

fn request(client: &mut Client, method: &str, params: Value, listener: &mut dyn Listener) -> Result<Outcome> {
    match client.request(method, params, listener) {
        Err(client::Error::Refused(_, text)) => Ok(Err(CallError { text, is_fault: false })),
        result => Ok(Ok(result?)),
    }
}

pub(super) fn call(
    client: &mut Client,
    tool: &Tool,
    arguments: &Value,
    listener: &mut dyn Listener,
) -> Result<Outcome> {
    let params = json!({ "name": tool.common.name, "arguments": arguments });
    Ok(request(client, "tools/call", params, listener)?.and_then(|mut result| {
        if result["isError"] == true {
            let text = result["content"][0]["text"].as_str().unwrap_or_default().into();
            Err(CallError { text, is_fault: result["_meta"]["cargo-mcp/fault"].is_string() })
        } else if let Some((schema, content)) = tool.output_schema.as_ref().zip(result.get("structuredContent"))
            && let Some(text) = formats::refusal(schema, content)
        {
            Err(CallError { text, is_fault: true })
        } else if tool.common.returns == Returns::Content || result["content"][0]["type"] != "text" {
            Ok(result["content"].take())
        } else {
            Ok(result["content"][0]["text"].take())
        }
    }))
}

impl<'a> Example<'a> {
    pub(super) fn get(self, key: &str) -> Option<&'a Value> {
        self.0.get(key)
    }

    pub(super) fn text(self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// The variables that it sets. An empty value leaves one unset.
    pub fn variables(self) -> BTreeMap<String, String> {
        let given = self.get("environment").and_then(Value::as_object).into_iter().flatten();
        given.map(|(name, value)| (name.clone(), plain_text(value))).collect()
    }

    /// The requests that it expects and their replies, or `None` if it uses the real APIs.
    pub fn exchanges(self) -> Option<&'a [Value]> {
        self.get("api").map(|api| api.as_array().map_or(std::slice::from_ref(api), Vec::as_slice))
    }

    /// How `outcome` differs from what it expects.
    pub(super) fn mismatches(self, outcome: Outcome) -> Vec<String> {
        match (self.text("error"), outcome.map_err(|error| error.text)) {
            (Some(wanted), Err(error)) if error.contains(wanted) => Vec::new(),
            (Some(wanted), Err(error)) => vec![format!("expected an error that contains {wanted:?}, but got: {error}")],
            (Some(wanted), Ok(value)) => {
                vec![format!("expected an error that contains {wanted:?}, but the call gave {value}")]
            }
            (None, Err(error)) => vec![format!("the call failed: {error}")],
            (None, Ok(value)) => self.result_mismatches(value),
        }
    }

    fn result_mismatches(self, value: Value) -> Vec<String> {
        let mut found = Vec::new();
        if let Some(wanted) = self.text("contains").filter(|wanted| !has_text(&value, wanted)) {
            found.push(format!("expected a result that contains {wanted:?}, but got: {:.2000}", plain_text(&value)));
        }
        if let Some(expected) = self.get("result") {
            // Whatever is not a string arrives as JSON text.
            let parsed =
                value.as_str().filter(|_| !expected.is_string()).and_then(|text| serde_json::from_str(text).ok());
            differences(expected, Some(&parsed.unwrap_or(value)), "result", &mut found);
        }
        found
    }
}

fn has_text(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted),
        Value::Array(items) => items.iter().any(|item| has_text(item, wanted)),
        Value::Object(members) => members.values().any(|member| has_text(member, wanted)),
        _ => false,
    }
}
