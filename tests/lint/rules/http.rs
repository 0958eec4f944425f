//! The rules for HTTP tools, and those that only a team's policy sets off.

use super::{finds, passes};
use crate::package::*;

const URL: &str = "url: 'https://api.example/v1'";

/// With one API of these keys, and one tool that has the required `id`, the optional `page`, and these keys.
fn with_api(api: &str, keys: &str) -> Package {
    let properties = "{ id: { description: Its id }, page: { description: A page } }";
    let input = format!("{{ <<: *input, properties: {properties}, required: [id] }}");
    top(&format!(
        "apis: {{ main: {{ {api} }} }}\ntools:\n  \
         - {{ name: get, description: Gets a thing, inputSchema: {input}, {keys} }}"
    ))
}

fn api(keys: &str) -> Package {
    with_api(keys, "http: GET /things")
}

fn request(line: &str) -> Package {
    with_api(URL, &format!("http: '{line}'"))
}

fn long(keys: &str) -> Package {
    with_api(URL, &format!("http: {{ request: 'POST /things/{{id}}', {keys} }}"))
}

fn changed(package: Package, old: &str, new: &str) -> Package {
    package.scratch.replace(MANIFEST, old, new);
    package
}

/// The package is the root of its own workspace.
fn under(policy: &str, package: Package) -> Package {
    package.file("package.json", &format!(r#"{{ "name": "demo", "workspaces": [], "mcp": {{ {policy} }} }}"#))
}

rules! {
    unknown_api: [
        finds(long("api: mian"), "/http/api", "did you mean `main`?"),
        finds(changed(request("GET /"), "apis:", "x-apis:"), "/http", "there is no API"),
        finds(changed(request("GET /"), "apis: {", "apis: { b: { url: 'https://b.example' },"), "/http", "b, main"),
        passes(long("api: main")),
    ],
    invalid_api: [
        finds(api("url: api.example"), "/main/url", "write it in full"),
        finds(api("url: 'ftp://api.example'"), "/main/url", "write it in full"),
        finds(api("url: '${API_URL}'"), "/main/url", "url: { env: NAME }"),
        finds(api("url: { env: API_URL, default: 'https://api.example/#top' }"), "/url/default", "remove the `#`"),
        passes(api("url: { env: API_URL }")),
        passes(api("url: 'http://[::1]:8080/'")),
    ],
    invalid_request: [
        finds(request("get /things"), "/http", "did you mean `GET`?"),
        finds(request("/things"), "/http", "starts with its method"),
        finds(request("GET https://other.example/things"), "/http", "must start with `/`"),
        finds(request("GET /things/{id"), "/http", "braces"),
        finds(long("headers: { 'X Trace': a }"), "/headers/X Trace", "cannot name a header"),
        finds(api(&format!("{URL}, headers: {{ Accept: \"a\\nb\" }}")), "/main/headers/Accept", "line break"),
        passes(request("GET /things/{id}.json?full=1")),
    ],
    path_variable: [
        finds(request("GET /things/{ID}"), "/http", "did you mean `id`?"),
        finds(request("GET /things/{page}"), "/http", "may leave out"),
        finds(long("arguments: { id: { in: query } }"), "/http/request", "sends `id` elsewhere"),
        passes(changed(request("GET /things/{page}"), "A page", "A page, default: 1")),
        passes(changed(request("GET /things/{id}"), "required: [id]", "allOf: [{ required: [id] }]")),
        passes(changed(long("arguments: { id: { name: thing-id } }"), "{id}", "{thing-id}")),
    ],
    http_argument: [
        finds(long("arguments: { pgae: { in: query } }"), "/arguments/pgae", "did you mean `page`?"),
        finds(long("body: { argument: data }"), "/body/argument", "not a property"),
        finds(long("arguments: { page: { in: path } }"), "/arguments/page", "has no `{page}`"),
        finds(long("arguments: { page: { in: header, name: 'a b' } }"), "/arguments/page", "cannot name a header"),
        finds(long("arguments: { page: { in: query, file: true } }"), "/arguments/page", "must be `in: body`"),
        finds(long("arguments: { page: { in: body } }, body: { argument: id }"), "/arguments/page", "the whole body"),
        passes(long("arguments: { page: { file: true } }, body: { argument: page, type: image/png }")),
    ],
    argument_style: [
        finds(long("arguments: { page: { in: query, style: matrix } }"), "/page/style", "`matrix` is for: path"),
        finds(long("arguments: { id: { style: deepObject } }"), "/id/style", "goes in the path"),
        passes(long("arguments: { id: { style: label }, page: { in: header, style: pipeDelimited } }")),
    ],
    plain_http: [
        finds(api("url: 'http://api.example', auth: { bearer: TOKEN }"), "/main/url", "unencrypted"),
        finds(changed(long("auth: [{}, { query: { key: KEY } }]"), "https:", "http:"), "/main/url", "unencrypted"),
        finds(
            long("auth: { oauth: { tokenUrl: 'http://id.example/token', clientId: ID, clientSecret: SECRET } }"),
            "/http/auth",
            "client secret",
        ),
        passes(api("url: 'http://api.example', auth: {}")),
        passes(api("url: 'http://localhost:3000', auth: { bearer: TOKEN }")),
    ],
    token_budget: [
        finds(under(r#""token-budget": 30"#, tools(2)), "/tools", "the team's budget is 30"),
        passes(under(r#""token-budget": 30"#, tools(1))),
    ],
    forbidden_level: [
        finds(
            under(r#""lints": { "type-array": "forbid" }"#, tool("lints: { type-array: warn }")),
            "/lints/type-array",
            "cannot lower",
        ),
        passes(under(r#""lints": { "type-array": "forbid" }"#, tool("lints: { type-array: deny }"))),
    ],
}

#[test]
fn a_request_takes_the_place_of_a_function() {
    check(with_api(URL, "http: GET /things, function: greet"), &["error entry-source /tools/0/function"]);
    check(with_api("url: { env: API_URL }, auth: { bearer: TOKEN }", "http: GET /, reveals: [TOKEN]"), &[]);
}

#[test]
fn hints_must_suit_the_method() {
    let hinted = |method: &str, hints: &str| with_api(URL, &format!("http: {method} /a, annotations: {{ {hints} }}"));
    let at = |hint: &str| format!("warning contradictory-annotations /tools/0/annotations/{hint}");
    check(hinted("PUT", "readOnlyHint: true"), &[&at("readOnlyHint")]);
    check(hinted("DELETE", "destructiveHint: false"), &[&at("destructiveHint")]);
    check(hinted("GET", "destructiveHint: true"), &[&at("destructiveHint")]);
    check(hinted("POST", "readOnlyHint: true"), &[]);
}

#[test]
fn a_written_credential_is_reported_and_not_printed() {
    for (package, finding) in [
        (long("headers: { Authorization: Bearer opensesame }"), "warning[literal-credential]"),
        (api(&format!("{URL}, headers: {{ X-Api-Key: opensesame }}")), "warning[literal-credential]"),
        (api("url: 'https://me:opensesame@api.example'"), "warning[literal-credential]"),
        (request("GET /things?api_key=opensesame"), "warning[literal-credential]"),
        (api(&format!("{URL}, auth: {{ bearer: opensesame-1 }}")), "must be a variable's name"),
        (api(&format!("{URL}, auth: opensesame")), "must be a mapping or a list"),
    ] {
        let ran = package.validate(&[]).says(finding);
        assert!(!ran.stderr.contains("opensesame"), "{}", ran.stderr);
    }
    check(with_api(URL, "http: { request: 'GET /a?page_token=1', headers: { Idempotency-Key: a } }"), &[]);
}

#[test]
fn the_wording_of_an_imported_document_is_judged_only_on_request() {
    let imported =
        || changed(with_api(URL, "http: GET /things, derived: true"), "description: A page", "type: integer");
    check(imported(), &[]);
    imported().validate(&["--deny", "undescribed-property"]).exits(1).says("change the API's document");
}
