//! The keys of an example, for the manifest's JSON Schema. Examples are kept as plain JSON, so these are never built.
#![allow(dead_code)]

use super::schema::{self, Object};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

#[derive(JsonSchema)]
#[schemars(rename = "example")]
pub(super) struct ToolExample {
    arguments: Option<Object>,
    #[schemars(flatten)]
    shared: SharedKeys,
}

#[derive(JsonSchema)]
#[schemars(rename = "resourceExample")]
pub(super) struct ResourceExample {
    /// The address to read. A resource with a `uriTemplate` needs it.
    uri: Option<String>,
    #[schemars(flatten)]
    shared: SharedKeys,
}

#[derive(JsonSchema)]
#[schemars(rename = "promptExample")]
pub(super) struct PromptExample {
    #[schemars(schema_with = "texts_by_name", default)]
    arguments: Value,
    #[schemars(flatten)]
    shared: SharedKeys,
}

#[derive(JsonSchema)]
struct SharedKeys {
    /// A part of the result that must match.
    result: Option<Value>,
    /// Text that the result must contain.
    contains: Option<String>,
    /// Text that the error must contain.
    error: Option<String>,
    /// Variables for this example alone. `""` leaves one unset.
    #[schemars(schema_with = "variables", default)]
    environment: Value,
    /// The answer to each form, in order: a mapping of its fields, `decline` or `cancel`.
    #[schemars(schema_with = "answers", default)]
    answers: Value,
    /// The model's reply to each sampling request, in order.
    sampling: Option<Vec<String>>,
    /// The request that the API must get and its reply, or a list of them in order. No real API is then used.
    #[schemars(schema_with = "schema::one_or_list::<ApiExchange>", default)]
    api: Value,
    /// Why the example is not run.
    #[schemars(length(min = 1))]
    skip: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename = "apiExchange")]
struct ApiExchange {
    /// What must be sent.
    #[schemars(with = "ExpectedRequest", default)]
    expect: Value,
    /// What the API answers.
    #[schemars(with = "ApiReply", default)]
    reply: Value,
}

#[derive(JsonSchema)]
#[schemars(inline)]
struct ExpectedRequest {
    /// The method, and the path below the API's URL with its query, such as `GET /issues?state=open`.
    #[schemars(pattern("^[A-Z]+ /"))]
    request: Option<String>,
    /// Headers that it must have.
    #[schemars(schema_with = "texts_by_name", default)]
    headers: Value,
    /// A part of a JSON body, some fields of a form, or the whole body as text.
    body: Option<Value>,
}

#[derive(JsonSchema)]
#[schemars(inline)]
struct ApiReply {
    /// It is 200 by default.
    #[schemars(extend("type" = "integer", "minimum" = 200, "maximum" = 599))]
    status: Option<Value>,
    #[schemars(schema_with = "texts_by_name", default)]
    headers: Value,
    /// Text is sent as it is, and anything else as JSON.
    body: Option<Value>,
}

fn texts_by_name(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "object", "additionalProperties": { "type": ["string", "number", "boolean"] } })
}

fn variables(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": { "pattern": schema::VARIABLE_NAME },
        "additionalProperties": { "type": ["string", "number", "boolean"] },
    })
}

fn answers(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "items": {
            "type": ["object", "string"],
            "if": { "type": "string" },
            "then": { "enum": ["decline", "cancel"] },
        },
    })
}
