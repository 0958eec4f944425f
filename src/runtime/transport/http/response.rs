//! Refusals, and small helpers for headers and responses.

use crate::protocol::message;
use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

/// A request that is turned away before it reaches the protocol.
pub(super) struct Refusal {
    pub status: StatusCode,
    pub body: Value,
    pub header: Option<(HeaderName, String)>,
}

impl Refusal {
    pub fn new(status: StatusCode, why: &str) -> Box<Self> {
        Self::with_body(status, message::error_reply(&Value::Null, message::INVALID_REQUEST, why))
    }

    pub fn with_body(status: StatusCode, body: Value) -> Box<Self> {
        let is_temporary = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        Box::new(Self { status, body, header: is_temporary.then(|| (header::RETRY_AFTER, "1".into())) })
    }

    pub fn answering(mut self: Box<Self>, id: Value) -> Box<Self> {
        self.body["id"] = id;
        self
    }
}

pub(super) type Handled = Result<Response, Box<Refusal>>;

pub(super) fn json_response(status: StatusCode, json: impl Into<Body>) -> Response {
    (status, [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], json.into()).into_response()
}

/// A header that is present exactly once, as text.
pub(super) fn single_header<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
