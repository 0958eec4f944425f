//! The MCP Registry's API.

use crate::util::error::{Cannot, Error, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hyper::http::request::Builder;
use mcp_tools_runtime::environment::value_of;
use mcp_tools_runtime::loopback;
use mcp_tools_runtime::outgoing::{self, Client, Method, Request, StatusCode, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::io;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(60);
const NOT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const MAX_ANSWER_BYTES: usize = 10 << 20;

/// Sends `request`, and gives the status and the JSON of the answer, or null if it has none.
fn fetch(request: Builder, content: String) -> io::Result<(StatusCode, Value)> {
    let request = request.body(content.into()).map_err(io::Error::other)?;
    let from = request.uri().clone();
    // A download may be anywhere, but what is posted holds a token.
    let is_post = request.method() == Method::POST;
    let may_follow =
        move |to: &Uri| outgoing::is_same_origin(&from, to) || (!is_post && to.scheme_str() == Some("https"));
    let exchange = async {
        let response = Client::default().follow(request, may_follow).await?;
        let status = response.status();
        let body = response.into_body().bytes(MAX_ANSWER_BYTES).await?;
        Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(async { tokio::time::timeout(TIMEOUT, exchange).await });
    runtime.shutdown_background();
    answer.map_err(|_| io::Error::other(format!("no answer within {TIMEOUT:?}")))?
}

enum Login {
    RegistryToken(String),
    GitHubToken(String),
    /// The URL and token with which a GitHub Actions job asks for its identity.
    Actions(String, String),
}

/// GITHUB_TOKEN is not read: a token is sent to a registry only if it was set for that.
fn login() -> Result<Login> {
    let in_actions =
        || Some(Login::Actions(value_of("ACTIONS_ID_TOKEN_REQUEST_URL")?, value_of("ACTIONS_ID_TOKEN_REQUEST_TOKEN")?));
    let login = value_of("MCP_REGISTRY_TOKEN")
        .map(Login::RegistryToken)
        .or_else(|| value_of("MCP_GITHUB_TOKEN").map(Login::GitHubToken));
    login.or_else(in_actions).ok_or_else(|| {
        Error::usage("there is no login for the MCP Registry")
            .help("set MCP_GITHUB_TOKEN or MCP_REGISTRY_TOKEN, or give a GitHub Actions job `id-token: write`")
    })
}

/// Tries the login, so that a bad one, or one that may not publish `name`, is found before the package is uploaded.
pub fn check_login(registry: &str, name: &str, is_dry_run: bool) -> Result {
    let is_local_http = registry.starts_with("http://") && loopback::is_url(registry);
    if !registry.starts_with("https://") && !is_local_http {
        return Err(Error::usage(format!("the MCP Registry's URL must be https, and `{registry}` is not")));
    }
    if is_dry_run { Ok(()) } else { check_namespace(&log_in(registry)?, name) }
}

/// The registry's token is a JWT that lists the names it may publish. One that does not is left to the registry.
fn check_namespace(token: &str, name: &str) -> Result {
    let payload = token.split('.').nth(1).and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok());
    let claims: Value = payload.and_then(|payload| serde_json::from_slice(&payload).ok()).unwrap_or_default();
    let Some(permissions) = claims.get("permissions") else { return Ok(()) };
    let to_publish = permissions.as_array().into_iter().flatten().filter(|granted| granted["action"] == "publish");
    let patterns: Vec<_> = to_publish.filter_map(|granted| granted["resource"].as_str()).collect();
    let covers = |pattern: &&str| pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start));
    if patterns.iter().any(covers) {
        return Ok(());
    }
    let allowed = if patterns.is_empty() { "nothing".into() } else { patterns.join(", ") };
    Err(Error::package(format!("this login may not publish `{name}` in the MCP Registry; it may publish {allowed}"))
        .help("capitals matter, and an organisation's namespace needs its Owner role and a token with `read:org`"))
}

/// The registry refuses a bundle that it cannot download, and by then the crate could not be taken back.
///
/// The check is skipped for a registry on this machine, which is used for trying things out before a release.
pub fn check_downloads(registry: &str, listing: &Value) -> Result {
    let bundles =
        listing["packages"].as_array().into_iter().flatten().filter(|package| package["registryType"] == "mcpb");
    for url in bundles.filter_map(|bundle| bundle["identifier"].as_str()).filter(|_| !loopback::is_url(registry)) {
        let (status, _) = fetch(Request::head(url), String::new()).cannot(format_args!("reach {url}"))?;
        if !status.is_success() {
            return Err(
                Error::package(format!("{url} answers {status}")).help("attach the bundle to that release first")
            );
        }
    }
    Ok(())
}

fn answer(url: &str, response: io::Result<(StatusCode, Value)>) -> Result<Value> {
    let (status, body) = response.cannot(format_args!("reach {url}"))?;
    if status.is_success() {
        return Ok(body);
    }
    let reasons =
        body["errors"].as_array().into_iter().flatten().map(|error| &error["message"]).chain([&body["detail"]]);
    let message =
        format!("{url} answered {status}: {}", reasons.filter_map(Value::as_str).collect::<Vec<_>>().join("; "));
    Err(if matches!(status.as_u16(), 400 | 422) { Error::package(message) } else { Error::environment(message) })
}

fn send(registry: &str, path: &str, token: Option<&str>, body: &Value) -> Result<Value> {
    let url = format!("{}/v0.1/{path}", registry.trim_end_matches('/'));
    let mut request = Request::post(&url).header("content-type", "application/json");
    if let Some(token) = token {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    answer(&url, fetch(request, body.to_string()))
}

/// Returns the registry's own token.
fn log_in(registry: &str) -> Result<String> {
    let granted = match login()? {
        Login::RegistryToken(token) => return Ok(token),
        Login::GitHubToken(token) => send(registry, "auth/github-at", None, &json!({ "github_token": token }))?,
        Login::Actions(url, token) => {
            let audience = utf8_percent_encode(registry.trim_end_matches('/'), NOT_UNRESERVED);
            let separator = if url.contains('?') { '&' } else { '?' };
            let request = Request::get(format!("{url}{separator}audience={audience}"));
            let identity = answer(
                "GitHub Actions",
                fetch(request.header("authorization", format!("Bearer {token}")), String::new()),
            )?;
            send(registry, "auth/github-oidc", None, &json!({ "oidc_token": identity["value"] }))?
        }
    };
    let token = granted["registry_token"].as_str().map(String::from);
    token.ok_or_else(|| Error::environment("the MCP Registry's login gave no token"))
}

pub fn is_listed(registry: &str, name: &str, version: &str) -> Result<bool> {
    let [name, version] = [name, version].map(|step| utf8_percent_encode(step, NOT_UNRESERVED));
    let url = format!("{}/v0.1/servers/{name}/versions/{version}", registry.trim_end_matches('/'));
    match fetch(Request::get(&url), String::new()) {
        Ok((StatusCode::NOT_FOUND, _)) => Ok(false),
        response => answer(&url, response).map(|_| true),
    }
}

/// Logs in anew, because the registry's token lasts five minutes.
pub fn post(registry: &str, listing: &Value) -> Result {
    send(registry, "publish", Some(&log_in(registry)?), listing).map(drop)
}
