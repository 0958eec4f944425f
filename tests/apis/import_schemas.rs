//! What an imported document's tools look like to a client.

use crate::api::{Api, Reply};
use crate::document::{argument_names, imported, imported_text, listed, names, openapi, schema, serve, with_body};
use crate::package::Served;
use serde_json::{Map, Value, json};

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

#[test]
fn a_recursive_schema_is_cut_and_accepts_any_depth() {
    let properties = json!({ "name": { "type": "string" }, "child": reference("Node"), "loop": reference("Loop") });
    let node = json!({ "properties": properties });
    let package =
        imported(&with_body(reference("Node"), json!({ "Node": node, "Loop": { "allOf": [reference("Loop")] } })));
    assert_eq!(schema(&package)["properties"]["child"]["properties"]["name"], json!({ "type": "string" }));
    let deep = (0..12).fold(json!({ "name": "leaf" }), |child, _| json!({ "child": child }));
    let (mut served, api) = serve(package, &[]);
    served.ok("send", deep.clone());
    assert_eq!(api.last().json(), deep);
}

#[test]
fn nullable_and_boolean_bounds_become_2020_12() {
    let properties = json!({
        "due": { "type": "string", "nullable": true, "example": "x", "title": "Due", "x-order": 1 },
        "state": { "type": "string", "enum": ["open"], "nullable": true },
        "size": {
            "type": "integer", "format": "int32",
            "minimum": 0, "exclusiveMinimum": true, "maximum": 9, "exclusiveMaximum": false,
        },
        "owner": { "nullable": true, "allOf": [reference("User")] },
        "note": { "anyOf": [{ "type": "string" }, { "type": "null" }] },
    });
    let package = imported(&with_body(json!({ "properties": properties }), json!({ "User": { "type": "object" } })));
    let expected = json!({
        "due": { "type": ["string", "null"] },
        "state": { "type": ["string", "null"], "enum": ["open", null] },
        "size": { "type": "integer", "exclusiveMinimum": 0, "maximum": 9 },
        "owner": { "type": ["object", "null"] },
        "note": { "type": ["string", "null"] },
    });
    assert_eq!(schema(&package)["properties"], expected);
    let (mut served, api) = serve(package, &[]);
    let cleared = json!({ "due": null, "state": null, "owner": null, "note": null });
    served.ok("send", cleared.clone());
    assert_eq!(api.last().json(), cleared);
}

#[test]
fn the_parts_of_an_all_of_body_are_merged() {
    let base =
        json!({ "properties": { "name": { "type": "string" } }, "required": ["name"], "additionalProperties": false });
    let more =
        json!({ "properties": { "age": { "type": "integer" }, "name": { "maxLength": 9 } }, "required": ["age"] });
    let package = imported(&with_body(json!({ "allOf": [reference("Base"), more] }), json!({ "Base": base })));
    let properties = json!({ "name": { "type": "string", "maxLength": 9 }, "age": { "type": "integer" } });
    let expected = json!({
        "type": "object", "properties": properties, "required": ["name", "age"], "additionalProperties": false,
    });
    assert_eq!(schema(&package), expected);
}

#[test]
fn a_union_is_kept_below_the_root() {
    let kind = |key: &str| {
        let own = json!({ "properties": { key: { "type": "boolean" } }, "required": [key] });
        json!({ "allOf": [reference("Pet"), own] })
    };
    let pet = json!({ "oneOf": [reference("Cat"), reference("Dog")], "discriminator": { "propertyName": "kind" } });
    let package =
        imported(&with_body(reference("Pet"), json!({ "Pet": pet, "Cat": kind("purrs"), "Dog": kind("barks") })));
    assert_eq!(argument_names(&schema(&package)), ["body"]);
    let (mut served, api) = serve(package, &[]);
    served.fails("send", json!({ "body": { "flies": true } }), "body");
    for pet in [json!({ "purrs": true }), json!({ "barks": true })] {
        served.ok("send", json!({ "body": pet }));
        assert_eq!(api.last().json(), pet);
    }
}

#[test]
fn read_only_fields_are_not_asked_for() {
    let id = json!({ "type": "integer", "readOnly": true });
    let owner =
        json!({ "properties": { "id": reference("Id"), "name": { "type": "string" } }, "required": ["id", "name"] });
    let body = json!({ "properties": { "id": id, "owner": owner }, "required": ["id", "owner"] });
    let schema = schema(&imported(&with_body(body, json!({ "Id": id }))));
    assert_eq!((argument_names(&schema), &schema["required"]), (vec!["owner"], &json!(["owner"])));
    let owner = &schema["properties"]["owner"];
    assert_eq!((argument_names(owner), &owner["required"]), (vec!["name"], &json!(["name"])));
}

#[test]
fn keys_beside_a_reference_count_only_from_3_1() {
    let mut name = reference("Name");
    name["maxLength"] = 3.into();
    let mut document = with_body(json!({ "properties": { "name": name } }), json!({ "Name": { "type": "string" } }));
    assert_eq!(schema(&imported(&document))["properties"]["name"], json!({ "type": "string" }));
    document["openapi"] = "3.1.0".into();
    assert_eq!(schema(&imported(&document))["properties"]["name"], json!({ "type": "string", "maxLength": 3 }));
}

#[test]
fn only_long_names_are_shortened_and_all_are_stable_and_distinct() {
    let long = "actions/listSelectedRepositoriesEnabledGithubActionsOrganizationFor";
    let get = |id: &str| json!({ "get": { "operationId": id } });
    let mut paths = json!({
        "/a": get(&format!("{long}Owners")),
        "/b": get(&format!("{long}Members")),
        "/c": get("getHTTPStatus"),
        "/d": get("get-http-status"),
        "/e": get("2fa.enable"),
    });
    let all = names(&imported(&openapi(json!({ "paths": paths }))), "");
    assert_eq!(all[2..], ["get_http_status", "get_http_status_get", "n2fa_enable"]);
    assert_ne!(all[0], all[1]);
    assert!(all[..2].iter().all(|name| name.len() <= 64 && name.starts_with("actions_list_selected_repositories_")));
    paths.as_object_mut().unwrap().shift_remove("/a");
    assert_eq!(names(&imported(&openapi(json!({ "paths": paths }))), ""), all[1..]);
}

#[test]
fn annotations_follow_from_the_method() {
    let item = json!({ "get": {}, "head": {}, "post": {}, "patch": {}, "put": {}, "delete": {} });
    let tools = listed(&imported(&openapi(json!({ "paths": { "/a": item } }))), "");
    let hints = |key: &str| tools.iter().map(|tool| tool["annotations"][key] == true).collect::<Vec<_>>();
    assert_eq!(hints("readOnlyHint"), [true, true, false, false, false, false]);
    assert_eq!(hints("idempotentHint")[2..], [false, false, true, true]);
    assert_eq!(tools[5]["annotations"]["destructiveHint"], true);
}

#[test]
fn a_tool_carries_only_the_schemas_that_it_reaches() {
    let schemas =
        json!({ "Used": { "type": "integer" }, "Unused": { "properties": { "stray": { "type": "string" } } } });
    let package = imported(&with_body(json!({ "properties": { "size": reference("Used") } }), schemas));
    let expected =
        json!({ "type": "object", "properties": { "size": { "type": "integer" } }, "additionalProperties": false });
    assert_eq!(schema(&package), expected);
}

#[test]
fn a_reply_that_breaks_the_documents_schema_is_still_the_result() {
    let response = json!({ "content": { "application/json": { "schema": { "type": "object", "required": ["id"] } } } });
    let package = imported(&openapi(json!({ "paths": { "/a": { "get": { "responses": { "200": response } } } } })));
    assert_eq!(listed(&package, "")[0].get("outputSchema"), None);
    let api = Api::replying([Reply::json(200, json!({ "other": 1 }))]);
    let result = Served::start(package, &[("TRACKER_URL", &api.url)]).ok("get_a", json!({}));
    assert_eq!(result["content"][0]["text"], r#"{"other":1}"#);
}

#[test]
fn a_large_schema_is_loosened_and_still_accepts_a_valid_call() {
    let level = |below: Value| {
        let properties: Map<_, _> = (0..12).map(|index| (format!("field{index}"), below.clone())).collect();
        json!({ "properties": properties, "required": ["field0"], "additionalProperties": false })
    };
    let mut schemas: Map<_, _> = (0..30).map(|n| (format!("L{n}"), level(reference(&format!("L{}", n + 1))))).collect();
    schemas.insert("L30".into(), json!({ "type": "integer" }));
    let package = imported(&with_body(reference("L0"), schemas.into()));
    let size = schema(&package).to_string().len();
    assert!((1000..8000).contains(&size), "{size}");
    let valid = (0..30).fold(json!(1), |inner, _| json!({ "field0": inner }));
    let (mut served, api) = serve(package, &[]);
    served.ok("send", valid.clone());
    assert_eq!(api.last().json(), valid);
}

#[test]
fn descriptions_are_short_plain_text() {
    let description =
        "<p>Lists **open** [issues](https://example.com/x):\u{202e} see #1.</p>\n\n## More\n\nA long story.";
    let long = "This sentence says a little. ".repeat(50);
    let paths = json!({
        "/a": { "get": { "summary": "Find issues", "description": description, "deprecated": true } },
        "/b": { "get": { "description": long } },
        "/c": { "get": { "summary": "Ping" } },
    });
    let tools = listed(&imported(&openapi(json!({ "paths": paths }))), "");
    assert_eq!(tools[0]["description"], "Deprecated. Find issues. Lists open issues: see #1.");
    assert_eq!(tools[1]["description"], "This sentence says a little. ".repeat(10).trim());
    assert_eq!(tools[2]["description"], "Ping. Sends GET /c");
}

#[test]
fn any_text_survives_the_manifest() {
    let texts = [
        "no",
        "1e3",
        "a: b",
        "a #b",
        "a, b",
        "- a",
        "it's so:",
        "\"a\" b\\",
        "é 😀 b",
        "{a} b",
        "a\tb c",
        "Null ",
        "a [b] {c}",
    ];
    let properties: Map<_, _> =
        texts.iter().enumerate().map(|(n, text)| (format!("p{n}"), json!({ "const": text }))).collect();
    let keys: Map<_, _> = texts.iter().map(|text| (text.to_string(), json!({}))).collect();
    let tags = json!({ "type": "object", "properties": keys });
    let mut document = with_body(json!({ "properties": properties }), json!({}));
    document["paths"]["/things"]["post"]["parameters"] = json!([{ "name": "keys", "in": "query", "schema": tags }]);
    let schema = schema(&imported_text(&format!("\u{feff}{document:#}").replace('\n', "\r\n"), &[]));
    assert_eq!(argument_names(&schema["properties"]["keys"]), texts);
    for (index, text) in texts.iter().enumerate() {
        assert_eq!(schema["properties"][format!("p{index}")]["enum"], json!([text]));
    }
}
