//! Packages that are imported from small OpenAPI documents.

use crate::api::Api;
use crate::package::{Served, with};
use crate::support::Scratch;
use serde_json::{Value, json};

/// An OpenAPI 3.0 document with these top-level keys.
pub fn openapi(keys: Value) -> Value {
    with(json!({ "openapi": "3.0.3", "info": { "title": "Tracker", "version": "1" } }), keys)
}

/// A document with one operation, `POST /things`, which is named `send` and has this JSON body.
pub fn with_body(schema: Value, schemas: Value) -> Value {
    let body = json!({ "required": true, "content": { "application/json": { "schema": schema } } });
    let paths = json!({ "/things": { "post": { "operationId": "send", "requestBody": body } } });
    openapi(json!({ "paths": paths, "components": { "schemas": schemas } }))
}

/// The package `tracker`, which must pass `validate` without a warning, and be in step with its `api.yaml`.
#[track_caller]
pub fn imported_text(document: &str, flags: &[&str]) -> Scratch {
    let package = Scratch::with(&[("api.yaml", document)]);
    package.mcp("", &[&["init", "--name", "tracker", "--from", "api.yaml"], flags].concat()).exits(0);
    package.mcp("", &["validate", "--deny-warnings"]).exits(0);
    package.mcp("", &["sync", "--check"]).exits(0);
    package
}

#[track_caller]
pub fn imported(document: &Value) -> Scratch {
    imported_text(&document.to_string(), &[])
}

/// The tools as a client lists them, each with a schema that is valid 2020-12.
#[track_caller]
pub fn listed(package: &Scratch, folder: &str) -> Vec<Value> {
    let tools = package.mcp(folder, &["list", "--format", "json"]).exits(0).json()["tools"].as_array().unwrap().clone();
    for tool in &tools {
        assert!(jsonschema::draft202012::meta::is_valid(&tool["inputSchema"]), "{tool}");
    }
    tools
}

#[track_caller]
pub fn names(package: &Scratch, folder: &str) -> Vec<String> {
    listed(package, folder).iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

/// The input schema of the package's first tool.
#[track_caller]
pub fn schema(package: &Scratch) -> Value {
    listed(package, "")[0]["inputSchema"].clone()
}

pub fn argument_names(schema: &Value) -> Vec<&str> {
    schema["properties"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// Serves the package, with its URL replaced by that of a new API.
pub fn serve(package: Scratch, variables: &[(&str, &str)]) -> (Served, Api) {
    let api = Api::ok();
    (Served::start(package, &[&[("TRACKER_URL", api.url.as_str())], variables].concat()), api)
}
