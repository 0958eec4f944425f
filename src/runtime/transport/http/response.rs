//! Refusals, and small helpers for headers and responses.

use crate::protocol::message;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde_json::{Value, json};
use std::convert::Infallible;
use std::time::Duration;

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

    pub fn bad_request(error: ErrorData) -> Box<Self> {
        Self::with_body(StatusCode::BAD_REQUEST, json!({ "jsonrpc": "2.0", "id": null, "error": error }))
    }

    /// For what [`message::parse`] refuses.
    pub fn malformed(reply: Option<Value>) -> Box<Self> {
        match reply {
            Some(reply) => Self::with_body(StatusCode::BAD_REQUEST, reply),
            None => Self::new(StatusCode::BAD_REQUEST, "the notification is not valid JSON-RPC"),
        }
    }

    pub fn answering(mut self: Box<Self>, id: &RequestId) -> Box<Self> {
        self.body["id"] = json!(id);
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

/// A body of this size or more counts against its caller's share of memory.
pub(super) const LARGE_BODY: usize = 64 << 10;
/// How often a quiet stream gets a comment, so that clients and proxies keep it open.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) fn event_stream(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let headers = [("content-type", "text/event-stream"), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
}

/// Keeps `held` until a streamed response has been sent, or the client has gone.
pub(super) fn holding(response: Response, held: impl Send + 'static) -> Response {
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _ = &held;
        }))
    })
}
