//! Stands in for all of a package's APIs on a loopback port, and answers as an example says.

use super::sent_request::SentRequest;
use crate::util::error::{Cannot, Result};
use crate::util::{count, plain_text};
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use mcp_tools_runtime::manifest::{Auth, Manifest, Url};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::runtime::Runtime;

const TOKEN_PATH: &str = "/.cargo-mcp/token";

type Reply = (StatusCode, HeaderMap, String);

#[derive(Default)]
struct Script {
    replies: Vec<Reply>,
    received: Vec<SentRequest>,
}

pub(super) struct MockApi {
    url: String,
    script: Arc<Mutex<Script>>,
    /// The query parameters that carry credentials.
    query_keys: Vec<String>,
    /// Dropping it closes the port.
    _runtime: Runtime,
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().unwrap_or_else(PoisonError::into_inner)
}

fn each_auth(manifest: &mut Manifest) -> impl Iterator<Item = &mut Auth> {
    let of_tools = manifest.tools.iter_mut().filter_map(|tool| tool.http.as_mut()?.auth.as_mut());
    manifest.apis.values_mut().map(|api| &mut api.auth).chain(of_tools)
}

/// A made-up value for each variable that holds a credential of an API.
pub fn stand_ins(manifest: &Manifest) -> BTreeMap<String, String> {
    let of_tools = manifest.tools.iter().filter_map(|tool| tool.http.as_ref()?.auth.as_ref());
    let variables = manifest.apis.values().map(|api| &api.auth).chain(of_tools).flat_map(|auth| auth.variables(""));
    variables.map(|variable| (variable.name.clone(), format!("test-{}", variable.name))).collect()
}

impl MockApi {
    /// Starts listening, and points the APIs of `manifest` here. `variables` gets their URLs and credentials.
    pub fn in_place_of_apis(manifest: &mut Manifest, variables: &mut BTreeMap<String, String>) -> Result<Self> {
        let mut mock = Self::start().cannot("listen on a loopback port for the examples' requests")?;
        for (name, value) in stand_ins(manifest) {
            variables.entry(name).or_insert(value);
        }
        let mut point = |url: &mut Url, to: String| match url {
            Url::Text(text) => *text = to,
            Url::Variable(variable) => variables.extend([(variable.env.clone(), to)]),
        };
        for api in manifest.apis.values_mut() {
            point(&mut api.url, mock.url.clone());
        }
        for credentials in each_auth(manifest).flat_map(|auth| &mut auth.0) {
            mock.query_keys.extend(credentials.query.keys().cloned());
            if let Some(oauth) = &mut credentials.oauth {
                point(&mut oauth.token_url, format!("{}{TOKEN_PATH}", mock.url));
            }
        }
        Ok(mock)
    }

    fn start() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let (url, script) = (format!("http://{}", listener.local_addr()?), Arc::<Mutex<Script>>::default());
        let shared = script.clone();
        let answer = move |method: Method, target: Uri, headers: HeaderMap, body: Bytes| {
            std::future::ready(if target.path() == TOKEN_PATH {
                (StatusCode::OK, HeaderMap::new(), json!({ "access_token": "test-oauth-token" }).to_string())
            } else {
                lock(&shared).answer(SentRequest { line: format!("{method} {target}"), headers, body })
            })
        };
        let app = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(listener, app).into_future());
        Ok(Self { url, script, query_keys: Vec::new(), _runtime: runtime })
    }

    /// Gives the replies of `exchanges` from now on, or says which of them cannot be given.
    pub fn begin(&self, exchanges: &[Value]) -> std::result::Result<(), String> {
        let replies =
            exchanges.iter().map(|exchange| reply(&exchange["reply"])).collect::<std::result::Result<_, _>>()?;
        *lock(&self.script) = Script { replies, received: Vec::new() };
        Ok(())
    }

    /// How the requests since [`Self::begin`] differ from those that `exchanges` expect.
    pub fn mismatches(&self, exchanges: &[Value]) -> Vec<String> {
        let received = std::mem::take(&mut lock(&self.script).received);
        let mut found = Vec::new();
        for (index, (exchange, sent)) in exchanges.iter().zip(&received).enumerate() {
            let mismatches = sent.mismatches(&exchange["expect"], &self.query_keys);
            if !mismatches.is_empty() {
                found.push(format!("request {} to the API is not as expected", index + 1));
                found.extend(mismatches);
            }
        }
        if received.len() != exchanges.len() {
            found.push(format!(
                "expected {} to the API, but it got {}",
                count(exchanges.len(), "request"),
                received.len()
            ));
            let unsent = exchanges.iter().skip(received.len()).filter_map(|it| it["expect"]["request"].as_str());
            found.extend(unsent.map(|line| format!("  not sent: {line}")));
            found.extend(received.iter().skip(exchanges.len()).map(|sent| format!("  also sent: {}", sent.line)));
        }
        found
    }
}

impl Script {
    fn answer(&mut self, request: SentRequest) -> Reply {
        // The server may retry after an error. An example that ends with one need not list each try.
        if self.received.len() == self.replies.len()
            && let Some((last, reply)) = self.received.last().zip(self.replies.last())
            && *last == request
            && matches!(reply.0.as_u16(), 401 | 408 | 429 | 502..=504)
        {
            return reply.clone();
        }
        let reply = self.replies.get(self.received.len()).cloned();
        self.received.push(request);
        let unexpected = || (StatusCode::NOT_IMPLEMENTED, HeaderMap::new(), "the example has no reply for this".into());
        reply.unwrap_or_else(unexpected)
    }
}

fn reply(given: &Value) -> std::result::Result<Reply, String> {
    let status = given["status"].as_f64().and_then(|code| StatusCode::from_u16(code as u16).ok()).unwrap_or_default();
    let mut headers = HeaderMap::new();
    if let Some(body) = given.get("body") {
        let media_type = if body.is_string() { "text/plain; charset=utf-8" } else { "application/json" };
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    }
    for (name, value) in given["headers"].as_object().into_iter().flatten() {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(plain_text(value)).ok());
        let (name, value) =
            header.ok_or_else(|| format!("the reply's header {name:?}: {value} is not valid in HTTP"))?;
        headers.insert(name, value);
    }
    // A reply that was copied from a real one has the length of another body.
    headers.remove(header::CONTENT_LENGTH);
    let is_path = |location: &HeaderValue| matches!(location.as_bytes(), [b'/', rest @ ..] if !rest.starts_with(b"/"));
    if status.is_redirection() && !headers.get(header::LOCATION).is_none_or(is_path) {
        return Err("the reply's redirect would lead to a real host; give its `Location` as a path".into());
    }
    Ok((status, headers, given.get("body").map(plain_text).unwrap_or_default()))
}
