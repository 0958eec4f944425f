//! A manifest's `apis` and HTTP tools, as far as their structure allows. The rule `structure` reports the rest.

use super::subject::{Entry, Subject};
use crate::document::child_pointer;
use mcp_tools_runtime::manifest::{Api, Http, Url};
use mcp_tools_runtime::schema::Node;
use serde::Deserialize;
use std::collections::{BTreeSet, HashSet};

pub struct NamedApi<'a> {
    pub name: &'a str,
    pub pointer: String,
    pub api: Api,
}

pub struct HttpTool<'a> {
    pub tool: &'a Entry<'a>,
    /// The pointer of its `http`.
    pub pointer: String,
    pub http: Http,
}

/// What an input schema says of a tool's arguments, at its root or in a part of it.
#[derive(Default)]
pub struct Arguments<'a> {
    pub names: BTreeSet<&'a str>,
    /// Those that are required, or have a default.
    pub always_given: HashSet<&'a str>,
}

pub fn apis<'a>(subject: &Subject<'a>) -> impl Iterator<Item = NamedApi<'a>> {
    let listed = subject.value["apis"].as_object().filter(|_| subject.project.is_some()).into_iter().flatten();
    listed.filter_map(|(name, api)| {
        Some(NamedApi { name, pointer: child_pointer("/apis", name), api: Api::deserialize(api).ok()? })
    })
}

pub fn tools<'a>(subject: &'a Subject<'a>) -> impl Iterator<Item = HttpTool<'a>> {
    subject.tools.iter().filter(|_| subject.project.is_some()).filter_map(|tool| {
        let written = tool.value.get("http")?;
        let http = match written.as_str() {
            Some(request) => Http::new(request),
            None => Http::deserialize(written).ok().filter(|_| written.get("request").is_some())?,
        };
        Some(HttpTool { tool, pointer: tool.at("http"), http })
    })
}

/// The URL that the manifest states at `pointer`, and the pointer of that text.
pub fn stated_url<'a>(url: &'a Url, pointer: &str) -> Option<(&'a str, String)> {
    let below = if matches!(url, Url::Variable(_)) { "/default" } else { "" };
    url.stated().map(|text| (text, format!("{pointer}{below}")))
}

impl<'a> HttpTool<'a> {
    pub fn request_pointer(&self) -> String {
        if self.tool.value["http"].is_string() { self.pointer.clone() } else { format!("{}/request", self.pointer) }
    }

    pub fn argument_pointer(&self, name: &str) -> String {
        child_pointer(&format!("{}/arguments", self.pointer), name)
    }

    /// `None` without an input schema, as before the first `sync`.
    pub fn arguments(&self) -> Option<Arguments<'a>> {
        let schema = self.tool.value.get("inputSchema").filter(|schema| schema.is_object())?;
        let (mut arguments, mut seen) = (Arguments::default(), HashSet::new());
        // Each part of the schema, and whether every call must satisfy it.
        let mut unvisited = vec![(Node::root(schema), true)];
        while let Some((node, always_applies)) = unvisited.pop() {
            if !seen.insert((node.pointer.clone(), always_applies)) {
                continue;
            }
            let properties = node.named("properties");
            arguments.names.extend(properties.iter().map(|(name, _)| name));
            if always_applies {
                let with_default = properties.iter().filter(|(_, property)| property.default_value().is_some());
                arguments.always_given.extend(with_default.map(|(name, _)| *name).chain(node.required()));
            }
            unvisited.extend(node.target().into_iter().chain(node.list("allOf")).map(|part| (part, always_applies)));
            let alternatives = node.list("anyOf").into_iter().chain(node.list("oneOf"));
            let conditional = ["then", "else"].into_iter().filter_map(|keyword| node.child(keyword));
            unvisited.extend(alternatives.chain(conditional).map(|part| (part, false)));
        }
        Some(arguments)
    }
}
