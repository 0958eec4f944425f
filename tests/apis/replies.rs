//! What a reply becomes.

use crate::api::{Api, Reply};
use crate::package::{Served, note, package, tool, with};
use crate::support::session::text;
use serde_json::{Value, json};
use std::io::Write;

fn get(reply: Value) -> Value {
    tool("get", json!({ "request": "GET /", "reply": reply }), &[])
}

/// The results of one call for each reply.
fn results<const N: usize>(tool: Value, replies: [Reply; N]) -> [Value; N] {
    let api = Api::replying(replies);
    let mut served = Served::at(&api.url, &[tool]);
    [(); N].map(|()| served.session.call("get", json!({})))
}

fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Reply {
    Reply::status(200).body(content_type, body)
}

fn gzipped(bytes: &[u8]) -> Reply {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    ok("application/json", encoder.finish().unwrap()).header("content-encoding", "gzip")
}

fn issues(count: usize) -> Value {
    (0..count).map(|id| json!({ "id": id, "title": "x".repeat(100), "user": { "name": "ada", "id": 1 } })).collect()
}

#[track_caller]
fn parsed(result: &Value) -> Value {
    serde_json::from_str(text(result)).unwrap()
}

#[test]
fn any_2xx_succeeds_with_a_body_or_without() {
    let replies =
        [Reply::json(201, json!({ "id": 1 })), Reply::status(204), Reply::status(202).body("application/json", "")];
    let [created, empty, accepted] = results(get(json!({})), replies);
    let content = json!([{ "type": "text", "text": r#"{"id":1}"# }]);
    assert_eq!(created, json!({ "content": content, "structuredContent": { "id": 1 } }));
    assert_eq!(empty, json!({ "content": [{ "type": "text", "text": "204 No Content" }] }));
    assert_eq!(text(&accepted), "202 Accepted");
}

#[test]
fn any_other_status_is_an_error_with_the_status_and_the_body() {
    let page = Reply::status(500).body("text/html", format!("<h1>Oops</h1>{}", "x".repeat(200_000)));
    let replies = [Reply::json(404, json!({ "message": "no such issue" })), page, Reply::status(304)];
    let results = results(get(json!({ "select": "/data" })), replies);
    assert!(results.iter().all(|result| result["isError"] == true));
    assert_eq!(text(&results[0]), "the API answered 404 Not Found\n{\"message\":\"no such issue\"}");
    assert!(text(&results[1]).starts_with("the API answered 500 Internal Server Error\n<h1>Oops</h1>"));
    assert!(text(&results[1]).ends_with("shortened to the first 100000 of its 200013 bytes."));
    assert_eq!(text(&results[2]), "the API answered 304 Not Modified");
}

#[test]
fn a_reply_is_read_by_its_content_type() {
    let replies = [
        ok("text/plain; charset=ISO-8859-1", *b"caf\xe9"),
        ok("application/x-ndjson", "{}\n{}\n"),
        ok("application/json", "not JSON"),
        ok("image/png; charset=utf-8", *b"\x89PNG"),
        ok("audio/wav", "RIFF"),
        ok("application/pdf", "%PDF"),
        ok("application/zip", vec![0; 100_001]),
    ];
    let [latin, lines, mislabelled, image, audio, blob, large] = results(get(json!({})), replies);
    assert_eq!([text(&latin), text(&lines), text(&mislabelled)], ["café", "{}\n{}\n", "not JSON"]);
    assert_eq!(image["content"], json!([{ "type": "image", "data": "iVBORw==", "mimeType": "image/png" }]));
    assert_eq!(audio["content"], json!([{ "type": "audio", "data": "UklGRg==", "mimeType": "audio/wav" }]));
    let resource = json!({ "uri": "reply:get", "mimeType": "application/pdf", "blob": "JVBERg==" });
    assert_eq!(blob["content"], json!([{ "type": "resource", "resource": resource }]));
    assert!(text(&large).contains("100001 bytes of application/zip, is left out"));
}

#[test]
fn json_keeps_its_digits_and_loses_its_spaces() {
    let pretty =
        "\u{feff}{\r\n  \"data\": {\"id\": 123456789012345678901234567890, \"price\": 1.10, \"a b\": \"\\\" c\"}\n}";
    let cut_emoji = r#"{"data":{"text":"\ud83d\ude00 \ud83d"}}"#;
    let deep = format!("{}{}", r#"{"a":"#.repeat(500) + "1", "}".repeat(500));
    let replies =
        [gzipped(pretty.as_bytes()), ok("application/problem+json", cut_emoji), ok("application/json", &*deep)];
    let [exact, mended, nested] = results(get(json!({ "select": "/data" })), replies);
    assert_eq!(text(&exact), r#"{"id":123456789012345678901234567890,"price":1.10,"a b":"\" c"}"#);
    assert_eq!(mended["structuredContent"], json!({ "text": "😀 \u{fffd}" }));
    assert_eq!(text(&nested), deep);
}

#[test]
fn a_reply_that_lacks_the_selected_part_is_given_whole() {
    let replies = [json!({ "a/b": [1, 2] }), json!({ "errors": [] })].map(|body| Reply::json(200, body));
    let [part, whole] = results(get(json!({ "select": "/a~1b/1" })), replies);
    assert_eq!((text(&part), text(&whole)), ("2", r#"{"errors":[]}"#));
    assert!(note(&whole).contains("nothing at /a~1b/1"));
}

#[test]
fn headers_for_paging_are_passed_on_after_the_body() {
    let page = Reply::json(200, json!([1])).header("link", "</?page=2>; rel=\"next\"").header("x-total-count", "9");
    let page = page.header("etag", "abc").header("set-cookie", "session=1");
    let [usual] = results(get(json!({})), [page.clone()]);
    assert_eq!((text(&usual), note(&usual)), ("[1]", "Link: </?page=2>; rel=\"next\"\nX-Total-Count: 9"));
    let [chosen] = results(get(json!({ "headers": ["ETag"] })), [page.clone()]);
    assert_eq!(note(&chosen), "ETag: abc");
    let [head] = results(tool("get", json!("HEAD /"), &[]), [page]);
    assert!(note(&head).starts_with("Content-Type: application/json\nContent-Length: 3\nETag: abc"));
}

#[test]
fn a_huge_reply_is_shortened_to_valid_json_and_says_what_is_left_out() {
    let page = json!({ "total": 5000, "items": issues(5000), "next": "cursor" });
    let replies = [Reply::json(200, page), ok("text/plain", "é".repeat(60_000))];
    let [list, prose] = results(get(json!({})), replies);
    let kept = parsed(&list)["items"].as_array().unwrap().len();
    assert!((99_000..=100_000).contains(&text(&list).len()));
    assert_eq!(parsed(&list), json!({ "total": 5000, "items": issues(kept), "next": "cursor" }));
    assert_eq!(list["structuredContent"], parsed(&list));
    assert!(note(&list).contains(&format!("the last {} of the 5000 items of /items", 5000 - kept)));
    assert_eq!(text(&prose), "é".repeat(50_000));
    assert!(note(&prose).contains("the first 100000 of its 120000 bytes"));
}

#[test]
fn the_limit_can_be_set_and_a_cut_leaves_no_half_of_a_secret() {
    let api = Api::replying([Reply::json(200, json!({ "log": "token-of-the-tracker".repeat(100) }))]);
    let settings = json!({ "url": api.url, "auth": { "bearer": "TRACKER_TOKEN" }, "maxReplyBytes": 500 });
    let tools = [with(get(json!({})), json!({ "name": "usual" })), get(json!({ "maxBytes": 100 }))];
    let mut served = Served::start(package(settings, &tools), &[("TRACKER_TOKEN", "token-of-the-tracker")]);
    for (name, limit) in [("usual", 500), ("get", 100)] {
        let result = served.ok(name, json!({}));
        assert_eq!(text(&result).len(), limit);
        assert!(text(&result).starts_with(r#"{"log":"[secret]"#) && !text(&result).contains("tok"), "{result}");
    }
}

#[test]
fn without_an_output_schema_a_reply_of_any_shape_succeeds() {
    let bodies = [json!({ "id": null, "new": 1 }), json!([]), json!(7), Value::Null];
    let results = results(get(json!({})), bodies.clone().map(|body| Reply::json(200, body)));
    assert!(results.iter().all(|result| result.get("isError").is_none()));
    assert_eq!(results.map(|result| parsed(&result)), bodies);
}

#[test]
fn a_cut_never_breaks_the_output_schema() {
    let with_schema = |items: Value| {
        let schema = json!({ "type": "object", "properties": { "items": items }, "required": ["items"] });
        with(get(json!({ "maxBytes": 1000 })), json!({ "outputSchema": schema }))
    };
    let page = json!({ "items": issues(50) });
    let [cut, unfit] = results(with_schema(json!({})), [Reply::json(200, page.clone()), Reply::json(200, json!({}))]);
    assert!(text(&cut).len() <= 1000 && note(&cut).contains("shortened"));
    assert!(unfit["isError"] == true && text(&unfit).contains("does not match its outputSchema"));
    let [whole] = results(with_schema(json!({ "minItems": 50 })), [Reply::json(200, page.clone())]);
    assert_eq!((&whole["structuredContent"], whole["content"].as_array().unwrap().len()), (&page, 1));
}

#[test]
fn a_caller_picks_fields_where_the_manifest_allows_it() {
    let api = Api::replying([Reply::json(200, json!({ "total": 2, "items": issues(2) }))]);
    let mut served = Served::at(&api.url, &[get(json!({ "fields": true })), tool("plain", json!("GET /"), &[])]);
    let listed = served.session.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(listed[0]["inputSchema"]["properties"]["_fields"]["type"], "array");
    assert_eq!(listed[1]["inputSchema"]["properties"], json!({}));
    let picked = served.ok("get", json!({ "_fields": ["items.id", "items.user.name", "colour"] }));
    let item = |id| json!({ "id": id, "user": { "name": "ada" } });
    assert_eq!(parsed(&picked), json!({ "items": [item(0), item(1)] }));
    assert_eq!(note(&picked), "The reply has no field colour.");
    assert_eq!(parsed(&served.ok("get", json!({ "_fields": ["id"] })))["items"], issues(2));
    assert_eq!(api.lines(), ["GET /", "GET /"]);
}

#[test]
fn a_download_is_bounded_even_if_it_is_compressed() {
    let [result] = results(get(json!({})), [gzipped(&vec![b' '; 70 << 20])]);
    assert_eq!(result["isError"], true);
    assert!(text(&result).starts_with("the API answered 200 OK, but the response is larger than"), "{result}");
}

#[test]
fn an_error_that_is_text_is_shown_whatever_type_it_claims() {
    let api = Api::replying([Reply::status(404).body("application/octet-stream", "no such file")]);
    Served::at(&api.url, &[tool("get", json!("GET /file"), &[])]).fails("get", json!({}), "no such file");
}
