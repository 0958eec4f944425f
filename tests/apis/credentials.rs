//! Credentials come from variables, go only to their API, and are never shown.

use crate::api::{Api, Reply, Request};
use crate::package::{Served, note, package, tool, with};
use crate::support::session::text;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const VARIABLES: [(&str, &str); 4] = [
    ("TRACKER_TOKEN", "token-of-the-tracker\n"),
    ("TRACKER_API_KEY", "key/of+the tracker"),
    ("TRACKER_USER", "ada"),
    ("TRACKER_PASSWORD", "open-sesame"),
];
const ENCODED_KEY: &str = "key%2Fof%2Bthe%20tracker";

fn serve(api: &Api, auth: Value, variables: &[(&str, &str)]) -> Served {
    let tools = [
        tool("get", json!("GET /start"), &["filter"]),
        tool("post", json!("POST /start"), &["title"]),
        tool("public", json!({ "request": "GET /public", "auth": {} }), &[]),
    ];
    Served::start(package(json!({ "url": api.url, "auth": auth }), &tools), variables)
}

fn basic() -> Value {
    json!({ "basic": { "user": "TRACKER_USER", "password": "TRACKER_PASSWORD" } })
}

fn keys() -> Value {
    let key = |name: &str| json!({ name: "TRACKER_API_KEY" });
    json!({ "header": key("X-Api-Key"), "query": key("key"), "cookie": { "session": "TRACKER_PASSWORD" } })
}

fn echo(request: &Request) -> Value {
    json!({ "line": request.line, "headers": request.headers, "user": "ada" })
}

#[test]
fn credentials_come_from_variables_and_never_from_arguments() {
    let api = Api::ok();
    let mut served = serve(&api, with(keys(), json!({ "bearer": "TRACKER_TOKEN" })), &VARIABLES);
    served.ok("get", json!({ "filter": "x" }));
    let sent = api.last();
    assert_eq!(sent.line, format!("GET /start?filter=x&key={ENCODED_KEY}"));
    assert_eq!(sent.header("authorization"), Some("Bearer token-of-the-tracker"));
    assert_eq!(sent.header("x-api-key"), Some("key/of+the tracker"));
    assert_eq!(sent.header("cookie"), Some("session=open-sesame"));
    served.fails("get", json!({ "filter": { "key": "mine" } }), "`key` is set by the server");
    assert!(!served.session.request("tools/list", json!({})).to_string().contains("TRACKER"));
    served.ok("public", json!({}));
    assert_eq!((api.last().line.as_str(), api.last().header("authorization")), ("GET /public", None));
}

#[test]
fn the_first_alternative_that_is_set_is_used() {
    let api = Api::ok();
    let either = json!([{ "bearer": "TRACKER_TOKEN" }, basic()]);
    serve(&api, either.clone(), &VARIABLES).ok("get", json!({}));
    assert_eq!(api.last().header("authorization"), Some("Bearer token-of-the-tracker"));
    serve(&api, either, &VARIABLES[2..]).ok("get", json!({}));
    assert_eq!(api.last().header("authorization"), Some("Basic YWRhOm9wZW4tc2VzYW1l"));
    let optional = json!([{}, { "bearer": "TRACKER_TOKEN" }]);
    serve(&api, optional.clone(), &VARIABLES).ok("get", json!({}));
    assert!(api.last().header("authorization").is_some());
    serve(&api, optional, &[]).ok("get", json!({}));
    assert_eq!(api.last().header("authorization"), None);
}

#[test]
fn a_missing_variable_is_named_and_nothing_is_sent() {
    let api = Api::ok();
    serve(&api, basic(), &VARIABLES[..3]).fails("get", json!({}), "set for the server: TRACKER_PASSWORD");
    let mut served = serve(&api, json!([{ "bearer": "TRACKER_TOKEN" }, basic()]), &[]);
    served.fails("get", json!({}), "set TRACKER_TOKEN, or TRACKER_USER and TRACKER_PASSWORD");
    let no_url = package(json!({ "url": { "env": "TRACKER_URL" } }), &[tool("get", json!("GET /"), &[])]);
    Served::start(no_url, &[]).fails("get", json!({}), "set for the server: TRACKER_URL");
    served.ok("public", json!({}));
    assert_eq!(api.lines(), ["GET /public"]);
}

#[test]
fn a_redirect_to_another_origin_is_followed_without_credentials() {
    let files = Api::ok();
    let elsewhere = files.url.clone();
    let api = Api::start(move |request| match request.line.split_once('?').unwrap() {
        ("GET /start", _) => Reply::status(302).header("location", "/moved"),
        (_, query) => Reply::status(307).header("location", &format!("{elsewhere}/file?signed=1&{query}")),
    });
    let mut served = serve(&api, with(keys(), json!({ "bearer": "TRACKER_TOKEN" })), &VARIABLES);
    assert_eq!(text(&served.ok("get", json!({}))), r#"{"ok":true}"#);
    let (moved, fetched) = (api.last(), files.last());
    assert_eq!((moved.line, fetched.line.as_str()), (format!("GET /moved?key={ENCODED_KEY}"), "GET /file?signed=1"));
    for name in ["authorization", "x-api-key", "cookie"] {
        assert!(api.last().header(name).is_some() && fetched.header(name).is_none(), "{name}");
    }
}

#[test]
fn secrets_are_masked_in_replies_and_errors_in_every_form() {
    let api = Api::start(|request| {
        let status = if request.line.starts_with("GET") { 200 } else { 403 };
        Reply::json(status, echo(request)).header("link", &format!("<{}>; rel=next", &request.line[4..]))
    });
    let mut served = serve(&api, with(keys(), basic()), &VARIABLES);
    let result = served.ok("get", json!({}));
    assert_eq!(note(&result), "Link: </start?key=[secret]>; rel=next");
    for shown in [text(&result).into(), served.fails("post", json!({}), "403 Forbidden")] {
        for masked in ["/start?key=[secret]\"", "\"Basic [secret]\"", "\"session=[secret]\"", "\"user\":\"ada\""] {
            assert!(shown.contains(masked), "{masked} is not in {shown}");
        }
        assert!(!shown.contains("tracker"), "{shown}");
    }
}

#[test]
fn a_key_in_the_base_url_is_masked() {
    let api = Api::start(|request| Reply::json(200, json!({ "asked": request.line })));
    let manifest = package(json!({ "url": { "env": "TRACKER_URL" } }), &[tool("get", json!("GET /start"), &[])]);
    let url = format!("{}?version=2&api_key={ENCODED_KEY}", api.url);
    let result = Served::start(manifest, &[("TRACKER_URL", &url)]).ok("get", json!({}));
    assert_eq!(text(&result), r#"{"asked":"GET /start?version=2&api_key=[secret]"}"#);
}

#[test]
fn a_password_in_the_base_url_is_masked() {
    let api = Api::start(|request| Reply::json(200, json!([request.header("authorization"), "open-sesame"])));
    let manifest = package(json!({ "url": { "env": "TRACKER_URL" } }), &[tool("get", json!("GET /start"), &[])]);
    let url = api.url.replace("://", "://ada:open-sesame@");
    let result = Served::start(manifest, &[("TRACKER_URL", &url)]).ok("get", json!({}));
    assert_eq!(text(&result).matches("[secret]").count(), 2, "{result}");
}

#[test]
fn a_token_is_masked_without_the_scheme_that_its_variable_holds() {
    let api = Api::replying([Reply::json(401, json!({ "unknown": "0123abcd" }))]);
    let auth = json!({ "header": { "Authorization": "TRACKER_API_KEY" } });
    let mut served = serve(&api, auth, &[("TRACKER_API_KEY", "token 0123abcd")]);
    served.fails("get", json!({}), r#"{"unknown":"[secret]"}"#);
    assert_eq!(api.last().header("authorization"), Some("token 0123abcd"));
}

/// Gives the tokens `fetched-token-0`, `fetched-token-1` and so on, to requests that `accepts`.
fn issuer(expires_in: u32, accepts: fn(&Request) -> bool) -> Api {
    let issued = AtomicUsize::new(0);
    Api::start(move |request| match accepts(request) {
        true => {
            let token = format!("fetched-token-{}", issued.fetch_add(1, SeqCst));
            Reply::json(200, json!({ "access_token": token, "token_type": "bearer", "expires_in": expires_in }))
        }
        false => Reply::json(401, json!({ "error": "invalid_client", "got": echo(request) })),
    })
}

fn serve_with_oauth(api: &Api, issuer: &Api) -> Served {
    let client = json!({ "clientId": "TRACKER_USER", "clientSecret": "TRACKER_PASSWORD", "scopes": ["read", "write"] });
    serve(api, json!({ "oauth": with(client, json!({ "tokenUrl": format!("{}/token", issuer.url) })) }), &VARIABLES)
}

fn tokens(api: &Api) -> Vec<String> {
    api.requests()
        .iter()
        .map(|sent| sent.header("authorization").unwrap().replace("Bearer fetched-token-", ""))
        .collect()
}

#[test]
fn calls_at_once_share_one_oauth_token_which_is_masked() {
    let (api, issuer) = (Api::start(|request| Reply::json(200, echo(request))), issuer(3600, |_| true));
    let mut served = serve_with_oauth(&api, &issuer);
    let calls = ["get", "post", "get", "post"].map(|name| served.session.begin("tools/call", json!({ "name": name })));
    for id in calls {
        assert!(text(&served.session.reply(id)["result"]).contains("\"Bearer [secret]\""));
    }
    assert_eq!(tokens(&api), ["0"; 4]);
    assert_eq!(issuer.lines(), ["POST /token"]);
    assert_eq!(issuer.last().text(), "grant_type=client_credentials&scope=read%20write");
    assert_eq!(issuer.last().header("authorization"), Some("Basic YWRhOm9wZW4tc2VzYW1l"));
}

#[test]
fn an_oauth_token_is_replaced_once_it_runs_out_or_is_refused() {
    let api = Api::start(|request| Reply::json(200, echo(request)));
    let mut served = serve_with_oauth(&api, &issuer(0, |_| true));
    for _ in 0..20 {
        assert!(text(&served.ok("get", json!({}))).contains("\"Bearer [secret]\""));
    }
    assert_eq!(tokens(&api), (0..20).map(|number| number.to_string()).collect::<Vec<_>>());

    let api = Api::replying([200, 401, 200, 401].map(Reply::status));
    let mut served = serve_with_oauth(&api, &issuer(3600, |_| true));
    served.ok("get", json!({}));
    served.ok("post", json!({}));
    served.fails("get", json!({}), "401 Unauthorized");
    assert_eq!(tokens(&api), ["0", "0", "1", "1", "2"]);
}

#[test]
fn an_oauth_server_may_want_the_secret_in_the_form_or_refuse_it() {
    let api = Api::ok();
    let in_form = issuer(3600, |request| request.text().ends_with("&client_id=ada&client_secret=open-sesame"));
    serve_with_oauth(&api, &in_form).ok("get", json!({}));
    let refusal = serve_with_oauth(&api, &issuer(3600, |_| false)).fails("get", json!({}), "cannot get an OAuth token");
    assert!(refusal.contains("invalid_client") && refusal.contains("[secret]"), "{refusal}");
    assert!(!refusal.contains(&BASE64_STANDARD.encode("ada:open-sesame")), "{refusal}");
    assert_eq!(tokens(&api), ["0"]);
}

#[test]
fn a_redirect_that_would_take_a_secret_elsewhere_in_its_path_is_not_followed() {
    let elsewhere = Api::ok();
    let location = format!("{}/made-up-token/file", elsewhere.url);
    let api = Api::replying([Reply::status(302).header("location", &location)]);
    let entry = json!({ "url": api.url, "auth": { "bearer": "TOKEN" } });
    let package = package(entry, &[tool("get", json!("GET /file"), &[])]);
    Served::start(package, &[("TOKEN", "made-up-token")]).fails("get", json!({}), "/[secret]/file");
    assert!(elsewhere.requests().is_empty());
}
