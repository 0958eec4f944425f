//! Reads a reply by its status and its content type.

use super::shorten::{shorten_json, shorten_text};
use super::{json_text, media};
use crate::support::outgoing::header::{CONTENT_TYPE, HeaderMap};
use crate::support::outgoing::{Response, StatusCode};
use crate::support::secrets::Secrets;
use encoding_rs::{Encoding, UTF_8};

/// Passed on unless a tool names others: they lead to the next page, or to what was just made.
const USUAL_HEADERS: [&str; 9] = [
    "Link",
    "Location",
    "Content-Range",
    "X-Total-Count",
    "X-Total",
    "X-Total-Pages",
    "X-Next-Page",
    "X-Next-Cursor",
    "X-HasMore",
];
/// The reply to HEAD has nothing but its headers.
const HEADERS_OF_HEAD: [&str; 4] = ["Content-Type", "Content-Length", "ETag", "Last-Modified"];
const HEADERS_OF_ERRORS: [&str; 3] = ["Location", "Retry-After", "WWW-Authenticate"];

pub(crate) enum Content {
    Empty,
    /// Valid and compact.
    Json(String),
    Text(String),
    Bytes {
        media_type: String,
        bytes: Vec<u8>,
    },
}

/// A successful reply. Its secrets are not masked yet.
pub(crate) struct Received {
    pub status: StatusCode,
    pub content: Content,
    /// Lines for a block after the content, such as the headers that are passed on.
    pub notes: Vec<String>,
}

impl Content {
    fn of(headers: &HeaderMap, bytes: Vec<u8>) -> Self {
        let declared = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let essence = media::essence(declared);
        let is_text = match essence.split_once('/').unwrap_or_default() {
            _ if bytes.is_empty() => return Self::Empty,
            (kind, subtype) if kind == "text" || subtype == "xml" || subtype.ends_with("+xml") => true,
            ("image" | "audio" | "video" | "font", _) | (_, "octet-stream" | "pdf") => false,
            // There are too many names for text to list, such as application/x-ndjson and application/yaml.
            _ => media::is_json(&essence) || is_plain_text(&bytes),
        };
        if !is_text {
            return Self::Bytes { media_type: if essence.is_empty() { media::BYTES.into() } else { essence }, bytes };
        }
        let encoding = media::charset(declared).and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        let (text, ..) = encoding.unwrap_or(UTF_8).decode(&bytes);
        let json = (media::is_json(&essence) || essence.is_empty()).then(|| json_text::compact(&text)).flatten();
        json.map_or_else(|| Self::Text(text.into()), Self::Json)
    }
}

impl Received {
    /// `chosen` are the headers that the tool names.
    pub(super) fn of(reply: Response<Vec<u8>>, chosen: Option<&[String]>, is_head: bool) -> Self {
        let (head, bytes) = reply.into_parts();
        let notes = match chosen {
            Some(names) => header_lines(&head.headers, names),
            None if is_head => header_lines(&head.headers, &[&HEADERS_OF_HEAD[..], &USUAL_HEADERS].concat()),
            None => header_lines(&head.headers, &USUAL_HEADERS),
        };
        Self { status: head.status, content: Content::of(&head.headers, bytes), notes }
    }
}

fn is_plain_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0'))
}

fn header_lines(headers: &HeaderMap, names: &[impl AsRef<str>]) -> Vec<String> {
    let mut lines = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let values = headers.get_all(name).iter().filter(|value| !value.is_empty());
        lines.extend(values.map(|value| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))));
    }
    lines
}

/// The status, the body and the headers that help, of a reply that is no success.
pub(super) fn describe_refusal(reply: Response<Vec<u8>>, limit: usize, secrets: &Secrets) -> String {
    let (head, bytes) = reply.into_parts();
    let mut lines = vec![format!("the API answered {}", head.status)];
    let content = match Content::of(&head.headers, bytes) {
        // An endpoint for downloads may give its errors the type of its files.
        Content::Bytes { bytes, .. } if is_plain_text(&bytes) => Content::Text(String::from_utf8_lossy(&bytes).into()),
        content => content,
    };
    // Masked before it is cut, or half of a secret could be left.
    let (whole, shortened) = match content {
        Content::Empty => (None, None),
        Content::Bytes { media_type, bytes } => (Some(format!("({} bytes of {media_type})", bytes.len())), None),
        Content::Json(json) => {
            let json = secrets.in_logs().json(json);
            let shortened = shorten_json(&json, limit);
            (Some(json), shortened)
        }
        Content::Text(text) => {
            let text = secrets.mask(text.trim());
            (Some(text.to_string()), shorten_text(&text, limit))
        }
    };
    match shortened {
        Some(shortened) => lines.extend([shortened.text, shortened.note]),
        None => lines.extend(whole),
    }
    lines.extend(header_lines(&head.headers, &HEADERS_OF_ERRORS));
    lines.join("\n")
}
