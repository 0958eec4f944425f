//! What the body of a request holds.

use crate::api::{Api, Request};
use crate::package::{Served, tool};
use serde_json::{Value, json};

const FORM: &str = "application/x-www-form-urlencoded";

/// The request that one call of a tool with this `http` makes.
#[track_caller]
fn sent(http: Value, arguments: Value) -> Request {
    let api = Api::ok();
    let names: Vec<_> = arguments.as_object().unwrap().keys().map(String::as_str).collect();
    Served::at(&api.url, &[tool("send", http, &names)]).ok("send", arguments.clone());
    api.last()
}

/// A multipart body, with `B` for its boundary and plain line ends.
fn parts(request: &Request) -> String {
    let boundary = request.header("content-type").unwrap().strip_prefix("multipart/form-data; boundary=").unwrap();
    request.text().replace(boundary, "B").replace("\r\n", "\n").replace("Content-Disposition: form-data; ", "")
}

#[test]
fn a_json_body_keeps_null_apart_from_absent() {
    let api = Api::ok();
    let renamed = json!({ "new_id": { "in": "body", "name": "id" }, "notify": { "in": "query" } });
    let http = json!({ "request": "PATCH /issues/{id}", "arguments": renamed });
    let mut served = Served::at(&api.url, &[tool("edit", http, &["id", "new_id", "notify", "due", "title"])]);
    served.ok("edit", json!({ "id": 1, "new_id": u64::MAX, "notify": false, "due": null }));
    let sent = api.last();
    assert_eq!(sent.line, "PATCH /issues/1?notify=false");
    assert_eq!(sent.header("content-type"), Some("application/json"));
    assert_eq!(sent.json(), json!({ "id": u64::MAX, "due": null }));
}

#[test]
fn a_call_with_no_arguments_sends_a_body_only_if_the_tool_needs_one() {
    let api = Api::ok();
    let tools = [
        tool("required", json!("POST /"), &["title"]),
        tool("optional", json!({ "request": "POST /", "body": { "optional": true } }), &["title"]),
        tool("whole", json!({ "request": "POST /", "body": { "argument": "body" } }), &["body"]),
        tool("none", json!("POST /"), &[]),
    ];
    let mut served = Served::at(&api.url, &tools);
    served.ok("required", json!({}));
    assert_eq!(api.last().text(), "{}");
    for name in ["optional", "whole", "none"] {
        served.ok(name, json!({}));
        let sent = api.last();
        assert_eq!((sent.header("content-length"), sent.header("content-type")), (Some("0"), None), "{name}");
    }
}

#[test]
fn a_form_is_sent_as_a_form_with_brackets_for_what_is_nested() {
    let styles = json!({ "expand": { "style": "deepObject" }, "ids": { "explode": false } });
    let http = json!({ "request": "POST /charges", "body": { "type": FORM }, "arguments": styles });
    let arguments = json!({
        "note": "a b&c", "to": ["x", "y"], "ids": [1, 2], "expand": ["customer"], "cleared": null,
        "items": [{ "price": { "amount": 5 } }],
    });
    let sent = sent(http, arguments);
    assert_eq!(sent.header("content-type"), Some(FORM));
    let expected = "note=a%20b%26c&to=x&to=y&ids=1,2&expand[0]=customer&cleared=&items[0][price][amount]=5";
    assert_eq!(sent.text().replace("%5B", "[").replace("%5D", "]"), expected);
}

#[test]
fn multipart_has_a_part_for_each_field_and_file() {
    let how = json!({ "files": { "file": true, "contentType": "image/png" } });
    let http = json!({ "request": "POST /", "body": { "type": "multipart/form-data" }, "arguments": how });
    let files = json!([{ "filename": "a.png", "base64": "UE5H" }, { "text": "b", "contentType": "text/csv" }]);
    let sent = sent(http, json!({ "tags": ["x", 2], "meta": { "a": 1 }, "files": files }));
    let expected = "--B\nname=\"tags\"\n\nx\n--B\nname=\"tags\"\n\n2\n\
        --B\nname=\"meta\"\nContent-Type: application/json\n\n{\"a\":1}\n\
        --B\nname=\"files\"; filename=\"a.png\"\nContent-Type: image/png\n\nPNG\n\
        --B\nname=\"files\"; filename=\"files\"\nContent-Type: text/csv\n\nb\n--B--\n";
    assert_eq!(parts(&sent), expected);
}

#[test]
fn an_upload_takes_content_and_never_reads_a_path() {
    let api = Api::ok();
    let how = json!({ "file": { "file": true } });
    let http = json!({ "request": "POST /", "body": { "type": "multipart/form-data" }, "arguments": how });
    let mut served = Served::at(&api.url, &[tool("upload", http, &["file"])]);
    served.fails("upload", json!({ "file": { "filename": "mcp-tools.yaml" } }), "a path is not read");
    served.fails("upload", json!({ "file": { "base64": "no!" } }), "not valid base64");
    served.fails("upload", json!({ "file": { "text": "", "contentType": "a/b\r\nX: y" } }), "not a media type");
    assert!(api.requests().is_empty());
    served.ok("upload", json!({ "file": "mcp-tools.yaml" }));
    assert!(parts(&api.last()).ends_with("octet-stream\n\nmcp-tools.yaml\n--B--\n"));
    served.ok("upload", json!({ "file": { "filename": "../up/a\"; name=\"b\r\n.txt", "text": "x" } }));
    assert!(parts(&api.last()).starts_with("--B\nname=\"file\"; filename=\"a%22; name=%22b%0D%0A.txt\"\n"));
}

#[test]
fn one_argument_can_be_the_whole_body() {
    let cases: [(&str, bool, Value, &[u8]); 5] = [
        ("application/json", false, json!([1, null]), b"[1,null]"),
        ("application/merge-patch+json", false, json!("text"), b"\"text\""),
        ("text/markdown", false, json!("# é\n"), "# é\n".as_bytes()),
        ("application/octet-stream", true, json!({ "base64": "AP8=" }), &[0, 255]),
        (FORM, false, json!({ "a": "b c" }), b"a=b%20c"),
    ];
    for (media_type, file, value, expected) in cases {
        let body = json!({ "type": media_type, "argument": "body" });
        let http = json!({ "request": "PUT /", "body": body, "arguments": { "body": { "file": file } } });
        let sent = sent(http, json!({ "body": value, "mode": "raw" }));
        assert_eq!((sent.line.as_str(), sent.header("content-type")), ("PUT /?mode=raw", Some(media_type)));
        assert_eq!(sent.body, expected, "{media_type}");
    }
}
