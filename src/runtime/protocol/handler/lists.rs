//! The four lists, holding only what the caller may use and its revision knows.

use crate::model::caller::Identity;
use crate::model::manifest::{Common, Resource, Tool};
use crate::model::revision::Revision;
use crate::state::catalog::{Catalog, Entries, Spec};
use serde_json::{Value, json};

pub(super) type List = fn(&Catalog, &Identity, Revision) -> Value;

fn visible<'a, T: Spec>(entries: &'a Entries<T>, caller: &'a Identity) -> impl Iterator<Item = &'a T> {
    entries.enabled().map(|entry| &entry.spec).filter(|spec| caller.may_use(spec.common()))
}

/// The shared keys, and those of `own` that are set.
fn describe<const N: usize>(common: &Common, revision: Revision, own: [(&str, Revision, Value); N]) -> Value {
    let shared = [
        ("name", Revision::V2024_11_05, json!(common.name)),
        ("title", Revision::V2025_06_18, json!(common.title)),
        ("description", Revision::V2024_11_05, json!(common.description)),
        ("icons", Revision::V2025_11_25, json!(common.icons)),
        ("_meta", Revision::V2025_06_18, json!(common.meta)),
    ];
    let known = shared.into_iter().chain(own).filter(|(_, since, value)| revision >= *since && !value.is_null());
    known.map(|(key, _, value)| (key, value)).collect()
}

pub(super) fn tool(tool: &Tool, revision: Revision) -> Value {
    let own = [
        ("inputSchema", Revision::V2024_11_05, tool.input_schema.clone()),
        ("outputSchema", Revision::V2025_06_18, tool.output_schema.clone().into()),
        ("annotations", Revision::V2025_03_26, json!(tool.common.annotations)),
    ];
    describe(&tool.common, revision, own)
}

pub(super) fn tools(catalog: &Catalog, caller: &Identity, revision: Revision) -> Value {
    let tools: Value = visible(&catalog.tools, caller).map(|spec| tool(spec, revision)).collect();
    Value::from_iter([("tools", tools)])
}

fn resources_with(
    key: &str,
    address: fn(&Resource) -> &Option<String>,
    catalog: &Catalog,
    caller: &Identity,
    revision: Revision,
) -> Value {
    let resources = visible(&catalog.resources, caller).filter(|resource| address(resource).is_some());
    let own = |resource: &Resource| {
        [
            (key, json!(address(resource))),
            ("mimeType", json!(resource.mime_type)),
            ("annotations", json!(resource.common.annotations)),
        ]
        .map(|(key, value)| (key, Revision::V2024_11_05, value))
    };
    resources.map(|resource| describe(&resource.common, revision, own(resource))).collect()
}

pub(super) fn resources(catalog: &Catalog, caller: &Identity, revision: Revision) -> Value {
    json!({ "resources": resources_with("uri", |resource| &resource.uri, catalog, caller, revision) })
}

pub(super) fn resource_templates(catalog: &Catalog, caller: &Identity, revision: Revision) -> Value {
    json!({
        "resourceTemplates": resources_with("uriTemplate", |resource| &resource.uri_template, catalog, caller, revision),
    })
}

pub(super) fn prompts(catalog: &Catalog, caller: &Identity, revision: Revision) -> Value {
    let prompts = visible(&catalog.prompts, caller).map(|prompt| {
        let arguments = prompt.arguments.iter();
        let arguments =
            arguments.map(|it| json!({ "name": it.name, "description": it.description, "required": it.required }));
        describe(&prompt.common, revision, [("arguments", Revision::V2024_11_05, arguments.collect())])
    });
    json!({ "prompts": prompts.collect::<Value>() })
}
