//! Sends requests over pooled connections.

use super::address::{is_same_origin, redirect_target};
use super::body::{self, Body};
use super::connector::{Connector, describe};
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use std::error::Error;
use std::io;

pub(crate) const MAX_REDIRECTS: usize = 10;
const USER_AGENT: &str = concat!("cargo-mcp/", env!("CARGO_PKG_VERSION"));

/// A pool of connections, which its clones share. Making one reads the proxy variables, and does no I/O.
#[derive(Clone)]
pub struct Client {
    pool: legacy::Client<Connector, Full<Bytes>>,
    connector: Connector,
}

impl Default for Client {
    fn default() -> Self {
        let connector = Connector::from_environment();
        let pool = legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector.clone());
        Self { pool, connector }
    }
}

impl Client {
    /// Sends one request. Any status is a response, and a redirect is not followed.
    ///
    /// An error of kind `NotConnected` means that nothing was sent.
    pub async fn send(&self, request: Request<Bytes>) -> io::Result<Response<Body>> {
        let (mut head, content) = request.into_parts();
        head.headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
        head.headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip"));
        if let Some(credentials) = credentials_in(&head.uri) {
            head.headers.entry(header::AUTHORIZATION).or_insert(credentials);
        }
        // For https the proxy gets its credentials when the tunnel is opened, and the server must not.
        if head.uri.scheme_str() == Some("http")
            && let Some(proxy) = self.connector.proxy_for(&head.uri)
            && let Some(credentials) = proxy.basic_auth()
        {
            head.headers.insert(header::PROXY_AUTHORIZATION, credentials.clone());
        }
        let response = self.pool.request(Request::from_parts(head, Full::new(content))).await;
        response.map(body::decoded).map_err(|error| {
            let mut why = describe(error.source().unwrap_or(&error));
            if why.contains("UnknownIssuer") {
                why += "; to trust a private certificate authority, name its PEM file in SSL_CERT_FILE";
            }
            io::Error::new(if error.is_connect() { io::ErrorKind::NotConnected } else { io::ErrorKind::Other }, why)
        })
    }

    /// Sends a request and follows each redirect whose target `may_follow` allows; any other is the response.
    ///
    /// Another origin gets none of the request's credentials.
    pub async fn follow(
        &self,
        mut request: Request<Bytes>,
        may_follow: impl Fn(&Uri) -> bool,
    ) -> io::Result<Response<Body>> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(request.clone()).await?;
            let Some(target) = redirect_target(request.uri(), &response).filter(&may_follow) else {
                return Ok(response);
            };
            redirect(&mut request, response.status(), target);
        }
        Err(io::Error::other(format!("it redirects more than {MAX_REDIRECTS} times")))
    }
}

/// Makes `request` the one that follows a redirect to `target`.
///
/// Another origin gets none of its headers but `Accept` and `Content-Type`, since any may be a secret.
pub(crate) fn redirect(request: &mut Request<Bytes>, status: StatusCode, target: Uri) {
    if !is_same_origin(request.uri(), &target) {
        let headers = std::mem::take(request.headers_mut());
        let kept = headers.iter().filter(|(name, _)| [header::ACCEPT, header::CONTENT_TYPE].contains(name));
        request.headers_mut().extend(kept.map(|(name, value)| (name.clone(), value.clone())));
    }
    let becomes_get = match status {
        StatusCode::SEE_OTHER => request.method() != Method::HEAD,
        StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => request.method() == Method::POST,
        _ => false,
    };
    if becomes_get {
        *request.method_mut() = Method::GET;
        *request.body_mut() = Bytes::new();
        request.headers_mut().remove(header::CONTENT_TYPE);
        request.headers_mut().remove(header::CONTENT_LENGTH);
    }
    *request.uri_mut() = target;
}

/// The `user:password@` of a URL, as Basic authentication.
fn credentials_in(url: &Uri) -> Option<HeaderValue> {
    let (credentials, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let pair: Vec<u8> = percent_encoding::percent_decode_str(&format!("{user}:{password}")).collect();
    format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into().ok()
}
