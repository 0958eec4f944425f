//! HTTP tools and their APIs.

use super::check_manifests;

const URL: &str = "url: 'https://api.example'";

/// Two tools of one API, of which `a` has these keys in its `http`.
fn manifest(api: &str, http: &str) -> String {
    let input = "inputSchema: { type: object, properties: { id: {}, page: {} } }";
    format!(
        "apis: {{ main: {{ {api} }} }}\ntools:\n\
         - {{ name: a, {input}, http: {{ request: 'POST /a/{{id}}', {http} }} }}\n\
         - {{ name: b, {input}, http: GET /b }}"
    )
}

#[track_caller]
fn api(old: &str, new: &str, expected: &[&str]) {
    check_manifests("/apis/main", &manifest(old, ""), &manifest(new, ""), expected);
}

#[track_caller]
fn auth(old: &str, new: &str, expected: &[&str]) {
    api(&format!("{URL}, auth: {old}"), &format!("{URL}, auth: {new}"), expected);
}

#[track_caller]
fn http(old: &str, new: &str, expected: &[&str]) {
    check_manifests("/tools/a/http", &manifest(URL, old), &manifest(URL, new), expected);
}

#[test]
fn a_url_is_listed_once_for_all_its_tools() {
    let settable = "url: { env: API_URL, default: 'https://api.example' }";
    api(URL, "url: 'https://api.example/v2'", &["breaking /url: requests go to another URL"]);
    api(URL, "url: 'https://api.example/'", &[]);
    api(URL, settable, &["compatible /url"]);
    api(settable, URL, &["breaking /url: API_URL is no longer read"]);
    api(settable, &settable.replace("API_URL", "BASE"), &["breaking /url: API_URL is no longer read"]);
    api(settable, "url: { env: API_URL }", &["breaking /url: the variable API_URL is now required"]);
    api(URL, "url: { env: API_URL }", &["breaking /url: the variable API_URL is now required"]);
    api("url: { env: API_URL }", settable, &["compatible /url: a default was added"]);
}

#[test]
fn whoever_could_sign_in_must_still_send_the_same_credentials() {
    let (token, key) = ("{ bearer: TOKEN }", "{ header: { X-Key: KEY } }");
    auth("{}", token, &["breaking /auth: the variable TOKEN is now required"]);
    auth(token, "{}", &["breaking /auth"]);
    auth(token, "{ header: { X-Key: TOKEN } }", &["breaking /auth"]);
    auth(token, &format!("[{token}]"), &[]);
    auth(token, &format!("[{key}, {token}]"), &["compatible /auth"]);
    auth(token, &format!("[{token}, {{}}]"), &["compatible /auth"]);
    auth(token, &format!("[{{}}, {token}]"), &["breaking /auth"]);
    auth("{}", &format!("[{token}, {{}}]"), &["compatible /auth"]);
    auth(&format!("[{token}, {key}]"), &format!("[{key}, {token}]"), &["breaking /auth"]);
    auth(&format!("[{token}, {{}}]"), token, &["breaking /auth: the variable TOKEN is now required"]);
    http("", &format!("auth: {token}"), &["breaking /auth: the variable TOKEN is now required"]);
}

#[test]
fn another_request_is_breaking() {
    let old = manifest(URL, "");
    check_manifests("/tools/b/http", &old, &old.replace("GET /b", "GET /v2/b"), &["breaking /request"]);
    http("", "arguments: { page: { in: query } }", &["breaking /arguments/page"]);
    http("", "arguments: { page: { name: p } }", &["breaking /arguments/page"]);
    http("", "body: { type: multipart/form-data }", &["breaking /body"]);
    http("", "headers: { Accept: text/csv }", &["breaking /headers/accept"]);
    api(URL, &format!("{URL}, headers: {{ Version: '2' }}"), &["breaking /headers/version"]);
}

#[test]
fn the_same_request_in_other_words_is_no_change() {
    http("", "api: main, operation: makeA, arguments: { page: { in: body } }, body: { type: application/json }", &[]);
    api(URL, &format!("{URL}, openapi: {{ document: api.yaml }}, maxReplyBytes: 100000"), &[]);
    let old = manifest(URL, "");
    check_manifests("", &old, &old.replace("main:", "renamed:"), &[]);
    check_manifests("", &old, &old.replace("GET /b", "{ request: GET /b }"), &[]);
}

#[test]
fn less_of_the_reply_is_breaking() {
    http("", "reply: { select: /data }", &["breaking /reply/select"]);
    http("reply: { select: /data }", "", &["breaking /reply/select"]);
    http("", "reply: { headers: [ETag] }", &["breaking /reply/headers"]);
    http("reply: { headers: [ETag] }", "reply: { headers: [etag, Link] }", &["compatible /reply/headers"]);
    http("", "reply: { maxBytes: 500 }", &["breaking /reply/maxBytes"]);
    api(URL, &format!("{URL}, maxReplyBytes: 200000"), &["compatible /maxReplyBytes"]);
    http("reply: { fields: true }", "", &["breaking /reply/fields"]);
    api(URL, &format!("{URL}, replyFields: true"), &["compatible /replyFields"]);
}

#[test]
fn a_function_and_a_request_do_not_stand_in_for_each_other() {
    let request = manifest(URL, "");
    let function = request.replace("http: GET /b", "implementation: b.js, function: b");
    check_manifests("/tools/b", &function, &request, &["breaking /http: a request replaces the function"]);
    check_manifests("/tools/b", &request, &function, &["breaking /http: a function replaces the request"]);
}
