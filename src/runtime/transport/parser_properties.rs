//! No bytes from a client make a parser panic.

#[path = "../../../tests/support/mutations.rs"]
mod mutations;

use super::framing::Frames;
use crate::model::numbers::parse_exactly;
use crate::model::settings::{Limits, Settings};
use crate::model::uri_template::UriTemplate;
use crate::protocol::message::{check_depth, parse, split_batch, too_large};
use futures_util::FutureExt;
use mutations::for_any_bytes;
use serde_json::Value;

const MESSAGES: [&str; 5] = [
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":[1e30,-5,"é\"1"]}}}"#,
    r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a","_meta":{"progressToken":1}}}"#,
    r#"{"jsonrpc":"2.0","id":"a","result":{"n":100000000000000000000}}"#,
    r#"{"jsonrpc":"2.0","id":2,"error":{"code":1,"message":"no"}}"#,
    r#"[{"jsonrpc":"2.0","id":3,"method":"ping"},[[[[]]]]]"#,
];

#[test]
fn any_bytes_are_split_into_frames_within_the_limit() {
    let samples = ["\u{feff}{}\r\n\n[1]\n", "Content-Type: a\r\nContent-Length: 7\r\nOther: b\r\n\r\n{\"a\":1}{}\n"];
    for_any_bytes(&samples, |bytes| {
        for limit in [0, 5, 24, usize::MAX] {
            let mut frames = Frames::new(bytes, limit);
            let mut count = 0;
            while let Some(frame) = frames.next().now_or_never().expect("the bytes are all there").unwrap() {
                count += 1;
                assert!(count <= bytes.len() && (frame.too_large || frame.bytes.len() <= limit));
            }
        }
    });
}

#[test]
fn any_bytes_are_a_message_or_get_an_error_reply() {
    let limits = Limits { max_depth: 4, ..Settings::default().limits };
    for_any_bytes(&MESSAGES, |bytes| {
        let messages = split_batch(bytes).unwrap_or_else(|| vec![bytes]);
        let refusals = messages.into_iter().filter_map(|message| parse(message).err().flatten());
        for reply in refusals.chain(check_depth(bytes, &limits).err()).chain([too_large(bytes, &limits)]) {
            assert!(reply["error"]["code"].is_i64() && reply.get("id").is_some());
        }
    });
}

#[test]
fn any_text_is_parsed_as_usual_or_refused() {
    for_any_bytes(&MESSAGES, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        if let Ok(value) = parse_exactly(&text) {
            assert_eq!(value, serde_json::from_str::<Value>(&text).unwrap());
        }
    });
}

#[test]
fn any_template_and_any_uri_match_with_every_path_variable_or_not_at_all() {
    let templates = ["notes://{user}/{+path}{?sort,page}", "a://é/{b}.{c}"];
    let uris = ["notes://ann/a/b%20c?sort=up&page=2", "a://é/%C3%A9.txt"];
    let try_match = |template: &UriTemplate, uri: &str| {
        if let Some(variables) = template.matches(uri) {
            assert!(template.path_variables.iter().all(|name| variables.contains_key(name)));
        }
    };
    for_any_bytes(&templates, |bytes| {
        if let Ok(template) = UriTemplate::new(&String::from_utf8_lossy(bytes)) {
            for uri in uris {
                try_match(&template, uri);
            }
        }
    });
    for template in templates.map(|template| UriTemplate::new(template).unwrap()) {
        for_any_bytes(&uris, |bytes| try_match(&template, &String::from_utf8_lossy(bytes)));
    }
}
