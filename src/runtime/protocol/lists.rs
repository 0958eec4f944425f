//! The four lists, holding only what the caller may use and its revision knows.

use crate::call::offer::{self, without_own_keys};
use crate::call::reply::Reply;
use crate::call::request::Request;
use crate::call::search;
use crate::model::manifest::{Argument, Common, Tool};
use crate::model::revision::Revision;
use crate::state::catalog::{Catalog, Entries, Spec};
use crate::state::server::ServerState;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashMap;

pub(super) type List = fn(&ServerState, &Catalog, &Request) -> Reply;

/// An entry of any kind. It borrows, because a list can hold megabytes of schemas.
#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
struct Listed<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uri_template: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    icons: Option<Value>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<&'a Value>,
}

impl<'a> Listed<'a> {
    fn new(common: &'a Common, revision: Revision) -> Self {
        Self {
            name: &common.name,
            title: common.title.as_deref().filter(|_| revision >= Revision::V2025_06_18),
            description: common.description.as_deref(),
            icons: without_own_keys(&common.icons).filter(|_| revision >= Revision::V2025_11_25),
            meta: common.meta.as_ref().filter(|_| revision >= Revision::V2025_06_18),
            ..Self::default()
        }
    }
}

fn visible<'a, T: Spec>(entries: &'a Entries<T>, request: &'a Request) -> impl Iterator<Item = &'a T> {
    entries.enabled().map(|entry| &entry.spec).filter(|spec| request.caller.may_use(spec.common()))
}

fn reply<'a>(key: &str, entries: impl Iterator<Item = Listed<'a>>) -> Reply {
    Reply::cacheable(&HashMap::from([(key, entries.collect::<Vec<_>>())]))
}

pub(super) fn tools(server: &ServerState, catalog: &Catalog, request: &Request) -> Reply {
    if server.settings.choice.search {
        list_tools(search::listed(server, catalog, &request.caller).iter(), request.revision)
    } else {
        list_tools(offer::all(server, catalog, &request.caller).map(|tool| &tool.spec), request.revision)
    }
}

fn list_tools<'a>(tools: impl Iterator<Item = &'a Tool>, revision: Revision) -> Reply {
    let knows =
        |schema: &&Value| revision.is_modern() || (revision >= Revision::V2025_06_18 && schema["type"] == "object");
    let tools = tools.map(|tool| Listed {
        input_schema: Some(&tool.input_schema),
        output_schema: tool.output_schema.as_ref().filter(knows),
        annotations: without_own_keys(&tool.common.annotations).filter(|_| revision >= Revision::V2025_03_26),
        ..Listed::new(&tool.common, revision)
    });
    reply("tools", tools)
}

fn all_resources<'a>(catalog: &'a Catalog, request: &'a Request) -> impl Iterator<Item = Listed<'a>> {
    visible(&catalog.resources, request).map(|resource| {
        let annotations = without_own_keys(&resource.common.annotations);
        Listed {
            uri: resource.uri.as_deref(),
            uri_template: resource.uri_template.as_deref(),
            mime_type: resource.mime_type.as_deref(),
            annotations,
            ..Listed::new(&resource.common, request.revision)
        }
    })
}

pub(super) fn resources(_: &ServerState, catalog: &Catalog, request: &Request) -> Reply {
    reply("resources", all_resources(catalog, request).filter(|resource| resource.uri.is_some()))
}

pub(super) fn resource_templates(_: &ServerState, catalog: &Catalog, request: &Request) -> Reply {
    reply("resourceTemplates", all_resources(catalog, request).filter(|resource| resource.uri_template.is_some()))
}

pub(super) fn prompts(_: &ServerState, catalog: &Catalog, request: &Request) -> Reply {
    let argument = |Argument { name, description, required, .. }: &Argument| match description {
        Some(description) => json!({ "name": name, "description": description, "required": required }),
        None => json!({ "name": name, "required": required }),
    };
    let prompts = visible(&catalog.prompts, request).map(|prompt| Listed {
        arguments: Some(prompt.arguments.iter().map(argument).collect()),
        ..Listed::new(&prompt.common, request.revision)
    });
    reply("prompts", prompts)
}
