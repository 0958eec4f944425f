//! An HTTP server on a free loopback port, which stops when dropped.

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use std::sync::Arc;

pub struct Request {
    /// Such as `GET /index/config.json`.
    pub line: String,
    pub authorization: String,
    pub body: Bytes,
}

pub struct Loopback {
    pub url: String,
    _runtime: tokio::runtime::Runtime,
}

impl Loopback {
    /// `answer` gets the server's own URL and a request, and gives a status and a body.
    pub fn start(answer: impl Fn(&str, Request) -> (u16, Vec<u8>) + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (own_url, answer) = (url.clone(), Arc::new(answer));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let authorization = headers.get("authorization").map_or("", |value| value.to_str().unwrap()).into();
            let (status, body) = answer(&own_url, Request { line: format!("{method} {uri}"), authorization, body });
            (StatusCode::from_u16(status).unwrap(), body)
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, _runtime: runtime }
    }
}
