//! What the path, the query, the headers and the cookies of a request hold.

use crate::api::Api;
use crate::package::{Served, package, tool, with};
use crate::support::session::{SOON, eventually};
use crate::support::{Scratch, cargo_mcp, run};
use serde_json::{Value, json};

/// Sends each value as the argument `v` of a tool of its own, and compares the request's line.
#[track_caller]
fn assert_sent(request: &str, cases: &[(Value, Value, &str)]) {
    let api = Api::ok();
    let one = |(index, (how, ..)): (usize, &(Value, _, _))| {
        tool(&format!("case_{index}"), json!({ "request": request, "arguments": { "v": how } }), &["v"])
    };
    let mut served = Served::at(&api.url, &cases.iter().enumerate().map(one).collect::<Vec<_>>());
    for (index, (how, value, expected)) in cases.iter().enumerate() {
        served.ok(&format!("case_{index}"), json!({ "v": value }));
        assert_eq!(api.last().line, format!("GET {expected}"), "{how}");
    }
}

#[test]
fn a_manifest_alone_is_called_with_no_compiler_and_no_node() {
    let api = Api::ok();
    let issues = tool("list_issues", json!("GET /projects/{project}/issues"), &["project", "state"]);
    let package = package(json!({ "url": api.url }), &[issues]);
    let arguments = ["call", "list_issues", "project=7", "state=open"];
    let ran = run(cargo_mcp(package.path(), &arguments).env("PATH", "").env_remove("CARGO")).exits(0);
    assert_eq!(ran.json(), json!({ "ok": true }));
    assert_eq!(api.lines(), ["GET /projects/7/issues?state=open"]);
    assert_eq!(std::fs::read_dir(package.path()).unwrap().count(), 1);
}

#[test]
fn a_list_in_the_query_is_joined_by_its_style_and_only_form_explodes() {
    let list = json!(["a", "b,c"]);
    let cases = [
        (json!({}), list.clone(), "/?v=a&v=b%2Cc"),
        (json!({ "name": "v[]" }), list.clone(), "/?v%5B%5D=a&v%5B%5D=b%2Cc"),
        (json!({ "explode": false }), list.clone(), "/?v=a,b%2Cc"),
        (json!({ "style": "spaceDelimited" }), list.clone(), "/?v=a%20b%2Cc"),
        (json!({ "style": "pipeDelimited" }), list.clone(), "/?v=a%7Cb%2Cc"),
        (json!({ "style": "tabDelimited" }), list.clone(), "/?v=a%09b%2Cc"),
        (json!({ "style": "pipeDelimited", "explode": true }), list.clone(), "/?v=a&v=b%2Cc"),
        (json!({ "style": "json" }), json!(["a"]), "/?v=%5B%22a%22%5D"),
        (json!({}), json!({ "x": 1, "y": true }), "/?x=1&y=true"),
        (json!({ "explode": false }), json!({ "x": 1, "y": true }), "/?v=x,1,y,true"),
        (json!({}), json!("a&b=c #+é"), "/?v=a%26b%3Dc%20%23%2B%C3%A9"),
    ];
    assert_sent("GET /", &cases);
}

#[test]
fn a_deep_object_keeps_its_name_at_every_depth() {
    let filter = json!({ "eq": "x", "age": { "in": [1, 2] } });
    let expected = "/?v%5Beq%5D=x&v%5Bage%5D%5Bin%5D%5B0%5D=1&v%5Bage%5D%5Bin%5D%5B1%5D=2";
    let deep = json!({ "style": "deepObject" });
    assert_sent("GET /", &[(deep.clone(), filter, expected), (deep, json!(5), "/?v=5")]);
}

#[test]
fn a_list_or_an_object_in_the_path_is_written_by_its_style() {
    let (list, object) = (json!(["a", "b"]), json!({ "x": 1, "y": 2 }));
    let cases = [
        (json!({}), list.clone(), "/at/a,b"),
        (json!({}), object.clone(), "/at/x,1,y,2"),
        (json!({ "explode": true }), object.clone(), "/at/x=1,y=2"),
        (json!({ "style": "label" }), list.clone(), "/at/.a,b"),
        (json!({ "style": "label", "explode": true }), list.clone(), "/at/.a.b"),
        (json!({ "style": "matrix" }), list.clone(), "/at/;v=a,b"),
        (json!({ "style": "matrix", "explode": true }), list, "/at/;v=a;v=b"),
        (json!({ "style": "matrix", "explode": true }), object, "/at/;x=1;y=2"),
        (json!({ "allowSlashes": true }), json!("docs/a b.md"), "/at/docs/a%20b.md"),
    ];
    assert_sent("GET /at/{v}", &cases);
}

#[test]
fn a_value_in_the_path_cannot_reach_another_endpoint() {
    let api = Api::ok();
    let slashes = json!({ "request": "GET /files/{id}", "arguments": { "id": { "allowSlashes": true } } });
    let tools = [tool("get", json!("GET /{id}/notes"), &["id"]), tool("file", slashes, &["id"])];
    let mut served = Served::at(&api.url, &tools);
    for id in [json!(""), json!("."), json!(".."), json!([]), json!([".."]), Value::Null] {
        served.fails("get", json!({ "id": id }), "invalid arguments for `get`:\n- id: ");
    }
    for id in ["a/../b", "/a", "a//b"] {
        served.fails("file", json!({ "id": id }), "cannot be empty, `.` or `..`");
    }
    for id in ["../admin", "a?b#c", "%2e%2e", "@b\\"] {
        served.ok("get", json!({ "id": id }));
    }
    let encoded = ["..%2Fadmin", "a%3Fb%23c", "%252e%252e", "%40b%5C"];
    assert_eq!(api.lines(), encoded.map(|id| format!("GET /{id}/notes")));
}

#[test]
fn an_absent_parameter_is_left_out_and_a_default_is_sent() {
    let api = Api::ok();
    let mut list = tool("list", json!("GET /issues"), &["page", "labels", "q"]);
    list["inputSchema"]["properties"]["limit"] = json!({ "type": "integer", "default": 30 });
    let mut served = Served::at(&api.url, &[list]);
    served.ok("list", json!({}));
    served.ok("list", json!({ "page": null, "labels": [], "q": "", "limit": "5" }));
    assert_eq!(api.lines(), ["GET /issues?limit=30", "GET /issues?q=&limit=5"]);
}

#[test]
fn a_number_is_written_in_digits() {
    let cases = [
        (json!({}), json!(2.1e7), "/21000000"),
        (json!({}), json!(u64::MAX), "/18446744073709551615"),
        (json!({}), json!(1e21), "/1000000000000000000000"),
        (json!({}), json!(1.5e-7), "/0.00000015"),
    ];
    assert_sent("GET /{v}", &cases);
}

#[test]
fn the_path_is_appended_to_the_base_url_that_the_environment_chooses() {
    let (usual, other) = (Api::ok(), Api::ok());
    let api = json!({ "url": { "env": "TRACKER_URL", "default": format!("{}/v1/", usual.url) } });
    let tools = [tool("list", json!("GET /issues?all=1#variant"), &["q"])];
    Served::start(package(api.clone(), &tools), &[]).ok("list", json!({ "q": "x" }));
    let chosen = format!("{}/api/v2?version=3", other.url);
    Served::start(package(api.clone(), &tools), &[("TRACKER_URL", &chosen)]).ok("list", json!({}));
    assert_eq!(usual.lines(), ["GET /v1/issues?all=1&q=x"]);
    assert_eq!(other.lines(), ["GET /api/v2/issues?version=3&all=1"]);
    let mut served = Served::start(package(api, &tools), &[("TRACKER_URL", "127.0.0.1/v1")]);
    served.fails("list", json!({}), "TRACKER_URL must be a whole URL");
}

#[test]
fn each_tool_goes_to_its_own_api_with_that_apis_credentials() {
    let (main, uploads) = (Api::ok(), Api::ok());
    let apis = json!({
        "main": { "url": main.url, "auth": { "bearer": "TRACKER_TOKEN" } },
        "uploads": { "url": uploads.url },
    });
    let tools = ["main", "uploads"].map(|api| tool(api, json!({ "request": format!("GET /{api}"), "api": api }), &[]));
    let manifest = json!({ "version": "1.0", "name": "tracker", "apis": apis, "tools": tools });
    let package =
        Scratch::with(&[("mcp-tools.yaml", &manifest.to_string()), (".env", "TRACKER_TOKEN=from-the-file\n")]);
    let mut served = Served::start(package, &[]);
    served.ok("main", json!({}));
    served.ok("uploads", json!({}));
    assert_eq!([main.lines(), uploads.lines()], [["GET /main"], ["GET /uploads"]]);
    assert_eq!(main.last().header("authorization"), Some("Bearer from-the-file"));
    assert_eq!(uploads.last().header("authorization"), None);
}

#[test]
fn headers_and_cookies_are_sent_and_stay_in_their_place() {
    let api = Api::ok();
    let arguments = json!({
        "trace": { "in": "header", "name": "X-Trace" },
        "theme": { "in": "cookie" },
        "size": { "in": "cookie", "name": "page_size" },
    });
    let http = json!({ "request": "GET /", "headers": { "Accept": "text/plain" }, "arguments": arguments });
    let fixed = json!({ "headers": { "Accept": "application/xml", "X-Version": "3" } });
    let tools = [tool("get", http, &["trace", "theme", "size"])];
    let mut served = Served::start(package(with(json!({ "url": api.url }), fixed), &tools), &[]);
    served.fails("get", json!({ "trace": "a\r\nX-Admin: 1" }), "trace: a header cannot hold a line break");
    served.ok("get", json!({ "trace": ["a b", "c"], "theme": "dark; admin=1", "size": 5 }));
    let sent = api.last();
    assert_eq!(api.lines(), ["GET /"]);
    assert_eq!(sent.header("x-trace"), Some("a b,c"));
    assert_eq!(sent.header("cookie"), Some("theme=dark%3B%20admin%3D1; page_size=5"));
    assert_eq!((sent.header("accept"), sent.header("x-version")), (Some("text/plain"), Some("3")));
}

#[test]
fn calls_share_a_connection() {
    let api = Api::ok();
    let mut served = Served::at(&api.url, &[tool("one", json!("GET /1"), &[]), tool("two", json!("GET /2"), &[])]);
    // A connection goes back to the pool a moment after its reply, so the very next call may still open another.
    eventually("two tools have used one connection", SOON, || {
        served.ok("one", json!({}));
        let first = api.last().connection;
        served.ok("two", json!({}));
        api.last().connection == first
    });
}
