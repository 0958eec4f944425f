//! How an imported document's security schemes become credentials.

use crate::api::{Api, Reply};
use crate::document::{imported, listed, openapi, serve};
use serde_json::{Value, json};

fn secured(schemes: Value, security: Value, paths: Value) -> Value {
    openapi(json!({ "components": { "securitySchemes": schemes }, "security": security, "paths": paths }))
}

fn key(place: &str, name: &str) -> Value {
    json!({ "type": "apiKey", "in": place, "name": name })
}

#[test]
fn credentials_come_from_variables_and_are_never_arguments() {
    let schemes = json!({ "key": key("query", "key"), "jwt": { "type": "http", "scheme": "Bearer" } });
    let get =
        json!({ "parameters": [{ "name": "key", "in": "query", "required": true, "schema": { "type": "string" } }] });
    let package = imported(&secured(schemes, json!([{ "jwt": [] }]), json!({ "/a": { "get": get } })));
    assert_eq!(listed(&package, "")[0]["inputSchema"]["properties"], json!({}));
    let (mut served, api) = serve(package, &[("TRACKER_TOKEN", "the-token"), ("TRACKER_API_KEY", "the-key")]);
    served.ok("get_a", json!({}));
    assert_eq!(api.last().line, "GET /a?key=the-key");
    assert_eq!(api.last().header("authorization"), Some("Bearer the-token"));
}

#[test]
fn entries_are_alternatives_whose_schemes_are_all_needed_and_an_empty_list_is_none() {
    let basic = json!({ "type": "http", "scheme": "basic" });
    let schemes = json!({ "key": key("header", "X-Key"), "app": key("header", "X-App"), "basic": basic });
    let paths = json!({ "/a": { "get": {} }, "/open": { "get": { "security": [] } } });
    let document = secured(schemes, json!([{ "key": [], "app": [] }, { "basic": [] }]), paths);

    let (mut served, api) = serve(imported(&document), &[("TRACKER_API_KEY", "the-key"), ("TRACKER_APP", "the-app")]);
    served.ok("get_a", json!({}));
    assert_eq!((api.last().header("x-key"), api.last().header("x-app")), (Some("the-key"), Some("the-app")));
    served.ok("get_open", json!({}));
    assert_eq!((api.last().header("x-key"), api.last().header("x-app")), (None, None));

    let variables = [("TRACKER_API_KEY", "the-key"), ("TRACKER_USER", "ada"), ("TRACKER_PASSWORD", "secret")];
    let (mut served, api) = serve(imported(&document), &variables);
    served.ok("get_a", json!({}));
    assert_eq!(
        (api.last().header("x-key"), api.last().header("authorization")),
        (None, Some("Basic YWRhOnNlY3JldA=="))
    );
}

#[test]
fn optional_credentials_are_sent_when_they_are_set() {
    let paths = json!({ "/a": { "get": {} } });
    let stated = secured(json!({ "jwt": { "type": "openIdConnect" } }), json!([{}, { "jwt": [] }]), paths.clone());
    for document in [stated, openapi(json!({ "paths": paths }))] {
        for (variables, sent) in [(&[("TRACKER_TOKEN", "the-token")][..], Some("Bearer the-token")), (&[], None)] {
            let (mut served, api) = serve(imported(&document), variables);
            served.ok("get_a", json!({}));
            assert_eq!(api.last().header("authorization"), sent);
        }
    }
}

#[test]
fn a_key_is_never_sent_as_an_unrelated_scheme() {
    let document = json!({
        "swagger": "2.0",
        "securityDefinitions": {
            "Sudo": key("query", "sudo"), "Otp": key("header", "X-OTP"), "Token": key("header", "Authorization"),
        },
        "security": [{ "Sudo": [] }, { "Otp": [] }, { "Token": [] }],
        "paths": { "/a": { "get": {} } },
    });
    for (variable, value, sent) in
        [("TRACKER_API_KEY", "token the-key", "token the-key"), ("TRACKER_TOKEN", "the-key", "Bearer the-key")]
    {
        let (mut served, api) = serve(imported(&document), &[(variable, value)]);
        served.ok("get_a", json!({}));
        let request = api.last();
        assert_eq!(
            (request.line.as_str(), request.header("x-otp"), request.header("authorization")),
            ("GET /a", None, Some(sent))
        );
    }
}

#[test]
fn oauth_takes_a_token_or_fetches_one_with_client_credentials() {
    let issuer = Api::replying([Reply::json(200, json!({ "access_token": "fetched-token", "token_type": "Bearer" }))]);
    let flows = json!({ "clientCredentials": { "tokenUrl": format!("{}/token", issuer.url), "scopes": {} } });
    let schemes = json!({ "oauth": { "type": "oauth2", "flows": flows } });
    let document = secured(schemes, json!([{ "oauth": ["read"] }]), json!({ "/a": { "get": {} } }));
    let client = [("TRACKER_CLIENT_ID", "the-id"), ("TRACKER_CLIENT_SECRET", "the-secret")];
    for (variables, sent) in
        [(&[("TRACKER_TOKEN", "the-token")][..], "Bearer the-token"), (&client, "Bearer fetched-token")]
    {
        let (mut served, api) = serve(imported(&document), variables);
        served.ok("get_a", json!({}));
        assert_eq!(api.last().header("authorization"), Some(sent));
    }
    assert!(issuer.last().text().contains("scope=read"));
}

#[test]
fn a_token_url_on_the_apis_server_follows_it_to_another_installation() {
    let original = Api::ok();
    let flows = json!({ "clientCredentials": { "tokenUrl": format!("{}/token", original.url), "scopes": {} } });
    let schemes = json!({ "oauth": { "type": "oauth2", "flows": flows } });
    let mut document = secured(schemes, json!([{ "oauth": [] }]), json!({ "/a": { "get": {} } }));
    document["servers"] = json!([{ "url": format!("{}/v1", original.url) }]);
    let staging = Api::start(|_| Reply::json(200, json!({ "access_token": "fetched-token", "token_type": "Bearer" })));
    let url = format!("{}/v1", staging.url);
    let variables = [("TRACKER_URL", &*url), ("TRACKER_CLIENT_ID", "the-id"), ("TRACKER_CLIENT_SECRET", "the-secret")];
    crate::package::Served::start(imported(&document), &variables).ok("get_a", json!({}));
    assert_eq!(staging.lines(), ["POST /token", "GET /v1/a"]);
    assert!(original.requests().is_empty());
}
