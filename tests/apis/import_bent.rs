//! Valid calls are sent as they were meant, where a document says things in an unusual way or against its rules.

use crate::document::{imported, imported_text, openapi, serve};
use serde_json::{Map, Value, json};

fn post(media_type: &str, media: Value) -> Value {
    json!({ "post": { "requestBody": { "required": true, "content": { media_type: media } } } })
}

#[test]
fn a_property_that_the_body_does_not_list_itself_is_sent() {
    let (kind, extra) = (json!({ "kind": { "type": "string" } }), json!({ "properties": { "extra": {} } }));
    let either = json!({ "anyOf": [{ "required": ["kind"] }, { "required": ["other"] }] });
    let schemas = [
        ("subtype", json!({ "properties": kind, "discriminator": { "propertyName": "kind" } })),
        ("required", json!({ "properties": kind, "required": ["kind", "extra"] })),
        ("branch", json!({ "properties": kind, "oneOf": [{ "required": ["extra"] }, { "required": ["other"] }] })),
        ("condition", json!({ "properties": kind, "if": { "required": ["kind"] }, "then": extra })),
        ("unions", json!({ "properties": kind, "allOf": [either, { "oneOf": [extra, { "required": ["other"] }] }] })),
    ];
    let path =
        |(name, schema): &(&str, Value)| (format!("/{name}"), post("application/json", json!({ "schema": schema })));
    let paths: Map<_, _> = schemas.iter().map(path).collect();
    let (mut served, api) = serve(imported(&openapi(json!({ "paths": paths }))), &[]);
    let body = json!({ "kind": "cat", "extra": 9 });
    for (name, _) in schemas {
        served.ok(&format!("post_{name}"), body.clone());
        assert_eq!(api.last().json(), body, "{name}");
    }
}

#[test]
fn other_kinds_of_json_have_properties_and_a_merge_patch_clears_any() {
    let inner = json!({ "properties": { "b": { "type": "integer" } } });
    let media = json!({ "schema": { "properties": { "a": { "type": "string" }, "inner": inner } } });
    let paths = json!({
        "/patch": post("application/merge-patch+json", media.clone()),
        "/aws": post("application/x-amz-json-1.1", media),
    });
    let (mut served, api) = serve(imported(&openapi(json!({ "paths": paths }))), &[]);
    for (tool, body) in
        [("post_patch", json!({ "a": null, "inner": { "b": null } })), ("post_aws", json!({ "a": "1" }))]
    {
        served.ok(tool, body.clone());
        assert_eq!(api.last().json(), body);
    }
}

#[test]
fn a_part_is_a_file_however_the_document_says_so() {
    let properties = json!({
        "typed": { "type": "string", "contentMediaType": "image/png" },
        "formatted": { "type": "string", "format": "file" },
        "encoded": {},
    });
    let encoding = json!({ "encoded": { "contentType": "image/png, image/gif" } });
    let upload = post("multipart/form-data", json!({ "schema": { "properties": properties }, "encoding": encoding }));
    let (mut served, api) = serve(imported(&openapi(json!({ "paths": { "/upload": upload } }))), &[]);
    for name in ["typed", "formatted", "encoded"] {
        served.ok("post_upload", json!({ name: { "filename": "a.png", "base64": "aGk=" } }));
        let sent = api.last().text();
        assert!(sent.contains(r#"filename="a.png""#) && sent.contains("\r\n\r\nhi\r\n"), "{sent}");
    }
}

#[test]
fn no_parameter_is_lost_for_where_or_how_it_is_written() {
    let document = "
openapi: 3.0.3
x-shared: { get: { operationId: shared } }
paths:
  /shared:
    $ref: '#/x-shared'
    parameters: [{ name: ids, in: query, explode: 'false', schema: { type: array, items: { type: integer } } }]
  /users/:id/<int:page>/:export:
    post:
      operationId: routed
      parameters:
        - { name: id, in: path, type: string }
        - { name: page, in: path, type: integer }
        - { name: X-Name, in: header, type: string }
        - { name: title, in: body, type: string, required: true }
        - { name: size, in: body, schema: { type: integer } }
";
    let (mut served, api) = serve(imported_text(document, &[]), &[]);
    served.ok("shared", json!({ "ids": [1, 2] }));
    served.ok("routed", json!({ "id": "ada", "page": 2, "X-Name": "Zoë", "title": "Leak", "size": 3 }));
    assert_eq!(api.lines(), ["GET /shared?ids=1,2", "POST /users/ada/2/:export"]);
    assert_eq!(api.last().json(), json!({ "title": "Leak", "size": 3 }));
    assert_eq!(api.last().header("x-name"), Some("Zoë"));
}

#[test]
fn a_reference_may_stand_for_all_properties_or_for_the_content() {
    let document = "
openapi: 3.0.3
x-properties: { ids: { type: array, items: { type: integer } } }
x-content: { application/json: { schema: { properties: { $ref: '#/x-properties' } } } }
paths: { /a: { post: { requestBody: { content: { $ref: '#/x-content' } } } } }
";
    let (mut served, api) = serve(imported_text(document, &[]), &[]);
    served.ok("post_a", json!({ "ids": [1] }));
    assert_eq!(api.last().json(), json!({ "ids": [1] }));
}
