//! What the tools of an imported document send.

use crate::api::Api;
use crate::document::{argument_names, imported, imported_text, listed, openapi, schema, serve, with_body};
use crate::package::Served;
use serde_json::{Value, json};

fn parameter(name: &str, place: &str) -> Value {
    json!({ "name": name, "in": place, "schema": { "type": "string" } })
}

#[test]
fn the_nearest_server_wins_and_keeps_its_base_path() {
    let api = Api::ok();
    let port = api.url.rsplit(':').next().unwrap();
    let variables = json!({ "port": { "default": port }, "version": { "default": "v1" } });
    let package = imported(&openapi(json!({
        "servers": [{ "url": "http://127.0.0.1:{port}/api/{version}/", "variables": variables }],
        "paths": {
            "/a": { "get": { "operationId": "ofDocument" } },
            "/b": {
                "servers": [{ "url": format!("{}/files", api.url) }],
                "get": { "operationId": "ofPath" },
                "put": { "operationId": "ofOperation", "servers": [{ "url": "/uploads" }] },
            },
        },
    })));
    assert_eq!(schema(&package)["properties"], json!({}));
    let mut served = Served::start(package, &[]);
    for tool in ["of_document", "of_path", "of_operation"] {
        served.ok(tool, json!({}));
    }
    assert_eq!(api.lines(), ["GET /api/v1/a", "GET /files/b", "PUT /uploads/b"]);
}

#[test]
fn a_document_without_a_whole_url_needs_the_variable() {
    let document = openapi(json!({ "servers": [{ "url": "/v3" }], "paths": { "/a": { "get": {} } } }));
    Served::start(imported(&document), &[]).fails("get_a", json!({}), "TRACKER_URL");
    let (mut served, api) = serve(imported(&document), &[]);
    served.ok("get_a", json!({}));
    assert_eq!(api.lines(), ["GET /a"]);
}

#[test]
fn arguments_of_one_name_all_reach_their_places() {
    let body =
        json!({ "content": { "application/json": { "schema": { "properties": { "id": { "type": "string" } } } } } });
    let parameters = [parameter("id", "header"), parameter("id", "query"), parameter("id", "path")];
    let put = json!({ "operationId": "send", "parameters": parameters, "requestBody": body });
    let (mut served, api) = serve(imported(&openapi(json!({ "paths": { "/things/{id}": { "put": put } } }))), &[]);
    served.ok("send", json!({ "id": "p", "query_id": "q", "header_id": "h", "body_id": "b" }));
    let sent = api.last();
    assert_eq!((sent.line.as_str(), sent.header("id")), ("PUT /things/p?id=q", Some("h")));
    assert_eq!(sent.json(), json!({ "id": "b" }));
}

#[test]
fn a_list_a_scalar_or_a_map_is_the_whole_body() {
    for (body, value) in [
        (json!({ "type": "array", "items": { "type": "integer" } }), json!([1, 2])),
        (json!({ "type": "string" }), json!("text")),
        (json!({ "type": "object", "additionalProperties": { "type": "integer" } }), json!({ "a": 1 })),
    ] {
        let (mut served, api) = serve(imported(&with_body(body, json!({}))), &[]);
        served.ok("send", json!({ "body": value }));
        assert_eq!(api.last().json(), value);
    }
}

#[test]
fn a_body_that_welcomes_other_keys_gets_them() {
    let body = json!({ "properties": { "name": { "type": "string" } }, "additionalProperties": { "type": "integer" } });
    let (mut served, api) = serve(imported(&with_body(body, json!({}))), &[]);
    served.ok("send", json!({ "name": "a", "size": 2 }));
    assert_eq!(api.last().json(), json!({ "name": "a", "size": 2 }));
}

#[test]
fn names_that_clients_refuse_are_changed_and_mapped_back() {
    let mut parameters =
        ["StartTime<", "StartTime", "StartTime>", "ids[]", "$top"].map(|it| parameter(it, "query")).to_vec();
    parameters.push(parameter("user name", "path"));
    let package = imported(&openapi(
        json!({ "paths": { "/{user name}": { "get": { "operationId": "find", "parameters": parameters } } } }),
    ));
    assert_eq!(
        argument_names(&schema(&package)),
        ["user_name", "StartTime_lt", "StartTime", "StartTime_gt", "ids", "top"]
    );
    let (mut served, api) = serve(package, &[]);
    served.ok("find", json!({ "user_name": "ada", "StartTime_lt": "1", "StartTime": "2", "ids": "3", "top": "4" }));
    assert_eq!(api.lines(), ["GET /ada?StartTime%3C=1&StartTime=2&ids%5B%5D=3&%24top=4"]);
}

#[test]
fn parameters_of_the_path_are_inherited_and_the_operations_own_win() {
    let own = json!({ "name": "limit", "in": "query", "required": true, "schema": { "type": "integer" } });
    let item = json!({
        "parameters": [{ "$ref": "#/components/parameters/Id" }, parameter("limit", "query")],
        "get": { "operationId": "find", "parameters": [own] },
    });
    let components = json!({ "parameters": { "Id": parameter("id", "path") } });
    let (mut served, api) =
        serve(imported(&openapi(json!({ "paths": { "/{id}": item }, "components": components }))), &[]);
    served.fails("find", json!({ "id": "a" }), "limit");
    served.fails("find", json!({ "id": "a", "limit": "many" }), "limit");
    served.ok("find", json!({ "id": "a", "limit": 2 }));
    assert_eq!(api.lines(), ["GET /a?limit=2"]);
}

#[test]
fn a_default_is_told_of_and_never_sent() {
    let properties = json!({ "title": { "type": "string" }, "state": { "type": "string", "default": "open" } });
    let mut document = with_body(json!({ "properties": properties }), json!({}));
    document["paths"]["/things"]["post"]["parameters"] =
        json!([{ "name": "page", "in": "query", "schema": { "default": 1 } }]);
    let package = imported(&document);
    assert_eq!(schema(&package)["properties"]["state"], json!({ "type": "string", "description": "Default: open" }));
    let (mut served, api) = serve(package, &[]);
    served.ok("send", json!({ "title": "New" }));
    assert_eq!((api.last().line.as_str(), api.last().json()), ("POST /things", json!({ "title": "New" })));
}

#[test]
fn an_optional_body_may_be_left_out() {
    let mut document =
        with_body(json!({ "properties": { "why": { "type": "string" } }, "required": ["why"] }), json!({}));
    document["paths"]["/things"]["post"]["requestBody"]["required"] = false.into();
    let (mut served, api) = serve(imported(&document), &[]);
    served.ok("send", json!({}));
    assert_eq!(api.last().text(), "");
}

#[test]
fn swagger_joins_lists_with_commas_and_has_its_own_bodies_and_base() {
    let api = Api::ok();
    let document = r"
swagger: 2.0
host: HOST
basePath: /v2
schemes: [http]
consumes: [application/xml, application/json]
paths:
  /lists:
    get:
      parameters:
        - { name: csv, in: query, type: array, items: { type: string } }
        - { name: multi, in: query, type: array, items: { type: string }, collectionFormat: multi }
        - { name: pipes, in: query, type: array, items: { type: string }, collectionFormat: pipes }
  /json:
    post:
      parameters: [{ name: pet, in: body, required: true, schema: { properties: { name: { type: string } } } }]
  /form:
    post:
      consumes: [application/x-www-form-urlencoded]
      parameters: [{ name: ids, in: formData, type: array, items: { type: integer } }]
  /file:
    post:
      parameters: [{ name: photo, in: formData, type: file }, { name: note, in: query, type: string }]
";
    let mut served = Served::start(imported_text(&document.replace("HOST", &api.url["http://".len()..]), &[]), &[]);
    served.ok("get_lists", json!({ "csv": ["a", "b"], "multi": ["a", "b"], "pipes": ["a", "b"] }));
    assert_eq!(api.last().line, "GET /v2/lists?csv=a,b&multi=a&multi=b&pipes=a%7Cb");
    served.ok("post_json", json!({ "name": "Rex" }));
    assert_eq!(
        (api.last().header("content-type"), api.last().json()),
        (Some("application/json"), json!({ "name": "Rex" }))
    );
    served.ok("post_form", json!({ "ids": [1, 2] }));
    assert_eq!(api.last().text(), "ids=1,2");
    served.ok("post_file", json!({ "photo": { "filename": "a.txt", "text": "hello" }, "note": "n" }));
    let sent = api.last();
    assert_eq!(sent.line, "POST /v2/file?note=n");
    assert!(
        sent.text().contains(r#"name="photo"; filename="a.txt""#) && sent.text().contains("hello"),
        "{}",
        sent.text()
    );
}

#[test]
fn openapi_3_repeats_a_key_unless_a_style_says_otherwise() {
    let document = r"
openapi: 3.0.0
paths:
  /find/{at}/{file}:
    get:
      operationId: find
      parameters:
        - { name: at, in: path, style: matrix, schema: { type: integer } }
        - { name: file, in: path, x-multi-segment: true, schema: { type: string } }
        - { name: a, in: query, schema: { type: array, items: { type: integer } } }
        - { name: b, in: query, explode: false, schema: { type: array, items: { type: integer } } }
        - { name: c, in: query, style: deepObject, explode: true, schema: { type: object } }
        - { name: d, in: query, content: { application/json: { schema: { type: array, items: { type: integer } } } } }
        - { name: e, in: cookie, schema: { type: string } }
";
    let (mut served, api) = serve(imported_text(document, &[]), &[]);
    served.ok("find", json!({ "at": 5, "file": "x/y", "a": [1, 2], "b": [1, 2], "c": { "k": 1 }, "d": [1], "e": "v" }));
    assert_eq!(api.last().line, "GET /find/;at=5/x/y?a=1&a=2&b=1,2&c%5Bk%5D=1&d=%5B1%5D");
    assert_eq!(api.last().header("cookie"), Some("e=v"));
}

#[test]
fn headers_named_accept_content_type_or_authorization_are_no_arguments() {
    let parameters = ["Accept", "content-type", "Authorization", "X-Trace"].map(|name| parameter(name, "header"));
    let package = imported(&openapi(json!({ "paths": { "/a": { "get": { "parameters": parameters } } } })));
    assert_eq!(argument_names(&schema(&package)), ["X-Trace"]);
}

#[test]
fn bodies_of_other_media_types_are_sent_as_declared() {
    let post = |media_type: &str, schema: Value| {
        let content = json!({ media_type: { "schema": schema } });
        json!({ "post": { "requestBody": { "content": content } } })
    };
    let binary = json!({ "type": "string", "format": "binary" });
    let object = json!({ "properties": { "a": { "type": "string" } } });
    let files = json!({ "oneOf": [object, { "properties": { "files": { "type": "array", "items": binary } } }] });
    let (mut served, api) = serve(
        imported(&openapi(json!({ "paths": {
            "/bytes": post("application/octet-stream", binary.clone()),
            "/xml": post("application/xml", object.clone()),
            "/any": post("*/*", object.clone()),
            "/parts": post("multipart/form-data", files),
        } }))),
        &[],
    );
    served.ok("post_bytes", json!({ "body": { "base64": "AP8=" } }));
    assert_eq!(api.last().body, [0, 255]);
    served.ok("post_xml", json!({ "body": "<a/>" }));
    assert_eq!((api.last().header("content-type"), api.last().text().as_str()), (Some("application/xml"), "<a/>"));
    served.ok("post_any", json!({ "a": "b" }));
    assert_eq!((api.last().header("content-type"), api.last().json()), (Some("application/json"), json!({ "a": "b" })));
    served.ok("post_parts", json!({ "a": "b", "files": ["one", "two"] }));
    assert_eq!(api.last().text().matches(r#"name="files"; filename="#).count(), 2);
}

#[test]
fn a_document_that_bends_its_rules_still_gives_working_tools() {
    let document = r##"
openapi: 3.0.1
info: { title: Old, title: Odd, version: 2024-01-01 }
x-shared: &paging
  name: page
  in: query
  schema: { type: int, maximum: 99999999999999999999999, minimum: -.inf }
paths:
  x-note: not a path
  /users/{id}/posts/{post}:
    GET:
      parameters:
        - *paging
        - { <<: *paging, name: size }
        - { name: stray, in: path, schema: { type: string } }
        - { name: since, in: query, schema: { type: string, enum: [2024-01-01, 2, true], default: never } }
        - { name: level, in: query, schema: { type: integer, enum: ["1", "2"] } }
        - { name: code, in: query, type: string, pattern: "(?i)^[\\w-.]+\\z", minLength: 5, maxLength: 2 }
      responses: { 200: { description: fine }, 404: { description: gone } }
  "/#Action=Start":
    post:
      operationId: start
      requestBody:
        content:
          application/json:
            schema: { properties: { name: { type: string, required: true } }, required: [missing] }
        required: true
  "/#Action=Stop":
    post: { operationId: stop }
  "search?beta=true&q={text}":
    get: { operationId: search }
"##;
    let package = imported_text(&document.replace("Odd", "O\u{80}d"), &[]);
    assert_eq!(listed(&package, "")[1]["inputSchema"]["required"], json!(["name"]));
    let (mut served, api) = serve(package, &[]);
    let arguments =
        json!({ "id": "7", "post": "8", "page": 1, "size": 3, "since": "2024-01-01", "level": 2, "code": "x" });
    served.ok("get_users_by_id_posts_by_post", arguments);
    served.ok("start", json!({ "name": "a" }));
    served.ok("stop", json!({}));
    served.ok("search", json!({ "q": "x" }));
    let first = "GET /users/7/posts/8?page=1&size=3&since=2024-01-01&level=2&code=x";
    assert_eq!(api.lines(), [first, "POST /", "POST /", "GET /search?beta=true&q=x"]);
}
