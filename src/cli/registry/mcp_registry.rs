//! The MCP Registry's API.

use crate::util::error::{Cannot, Error, Result};
use mcp_tools_runtime::environment::value_of;
use mcp_tools_runtime::loopback;
use serde_json::{Value, json};
use std::time::Duration;

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder()
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(60)))
        .build()
        .into()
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

/// Tries the login, so that a bad one is found before the package is uploaded.
pub fn check_login(registry: &str, is_dry_run: bool) -> Result {
    let is_local_http = registry.starts_with("http://") && loopback::is_url(registry);
    if !registry.starts_with("https://") && !is_local_http {
        return Err(Error::usage(format!("the MCP Registry's URL must be https, and `{registry}` is not")));
    }
    if is_dry_run { Ok(()) } else { log_in(registry).map(drop) }
}

/// The registry refuses a bundle that it cannot download, and by then the crate could not be taken back.
///
/// The check is skipped for a registry on this machine, which is used for trying things out before a release.
pub fn check_downloads(registry: &str, listing: &Value) -> Result {
    let bundles =
        listing["packages"].as_array().into_iter().flatten().filter(|package| package["registryType"] == "mcpb");
    for url in bundles.filter_map(|bundle| bundle["identifier"].as_str()).filter(|_| !loopback::is_url(registry)) {
        let status = agent().head(url).call().cannot(format_args!("reach {url}"))?.status();
        if !status.is_success() {
            return Err(
                Error::package(format!("{url} answers {status}")).help("attach the bundle to that release first")
            );
        }
    }
    Ok(())
}

fn answer(url: &str, response: std::result::Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Result<Value> {
    let mut response = response.cannot(format_args!("reach {url}"))?;
    let body: Value =
        serde_json::from_str(&response.body_mut().read_to_string().cannot(format_args!("read from {url}"))?)
            .unwrap_or_default();
    if response.status().is_success() {
        return Ok(body);
    }
    let reasons =
        body["errors"].as_array().into_iter().flatten().map(|error| &error["message"]).chain([&body["detail"]]);
    let message = format!(
        "{url} answered {}: {}",
        response.status(),
        reasons.filter_map(Value::as_str).collect::<Vec<_>>().join("; ")
    );
    Err(if matches!(response.status().as_u16(), 400 | 422) {
        Error::package(message)
    } else {
        Error::environment(message)
    })
}

fn send(registry: &str, path: &str, token: Option<&str>, body: &Value) -> Result<Value> {
    let url = format!("{}/v0.1/{path}", registry.trim_end_matches('/'));
    let mut request = agent().post(&url);
    if let Some(token) = token {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    answer(&url, request.content_type("application/json").send(body.to_string()))
}

/// Returns the registry's own token.
fn log_in(registry: &str) -> Result<String> {
    let granted = match login()? {
        Login::RegistryToken(token) => return Ok(token),
        Login::GitHubToken(token) => send(registry, "auth/github-at", None, &json!({ "github_token": token }))?,
        Login::Actions(url, token) => {
            let request = agent().get(&url).query("audience", registry.trim_end_matches('/'));
            let identity = answer("GitHub Actions", request.header("authorization", format!("Bearer {token}")).call())?;
            send(registry, "auth/github-oidc", None, &json!({ "oidc_token": identity["value"] }))?
        }
    };
    let token = granted["registry_token"].as_str().map(String::from);
    token.ok_or_else(|| Error::environment("the MCP Registry's login gave no token"))
}

/// Logs in anew, because the registry's token lasts five minutes.
pub fn post(registry: &str, listing: &Value) -> Result {
    send(registry, "publish", Some(&log_in(registry)?), listing).map(drop)
}
