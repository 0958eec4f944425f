//! Checks on every request: Host, Origin, and the caller's rate.

use super::response::{Refusal, single_header};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::support::invalid;
use crate::support::loopback;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A caller may use a whole second's requests at once.
const BURST: Duration = Duration::from_secs(1);

pub(super) struct Gate {
    hosts: Vec<String>,
    origins: Vec<String>,
    any_host: bool,
    is_public: bool,
    request_cost: Option<Duration>,
    /// The rate limiter's state (GCRA): for each caller, the time when its allowance is full again.
    full_at_by_caller: Mutex<HashMap<Arc<str>, Instant>>,
}

impl Gate {
    pub fn new(options: &HttpOptions, needs_token: bool) -> io::Result<Self> {
        // A value that no header can equal would only show as refused requests.
        if let Some(host) = options.allowed_host.iter().find(|host| host.parse::<Authority>().is_err()) {
            return Err(invalid(format!("--allowed-host `{host}` must be a host's name, such as mcp.example.com")));
        }
        let is_origin = |uri: Uri| uri.scheme().is_some() && uri.path_and_query().is_some_and(|rest| rest == "/");
        if let Some(origin) = options.allowed_origin.iter().find(|origin| !origin.parse().is_ok_and(is_origin)) {
            return Err(invalid(format!("--allowed-origin `{origin}` must have the form https://app.example.com")));
        }
        let is_public = !options.host.is_loopback();
        let mut hosts = options.allowed_host.clone();
        // The Host check stops DNS rebinding. It is not needed where the rebinding page would still lack a token.
        let any_host = hosts.iter().any(|host| host == "*") || (is_public && needs_token && hosts.is_empty());
        hosts.extend(options.oauth_audience.iter().filter_map(|url| Some(url.parse::<Uri>().ok()?.host()?.to_owned())));
        let origins = options.allowed_origin.iter().map(|origin| origin.trim_end_matches('/').into()).collect();
        let request_cost = options.rate_limit.map(|rate| BURST / rate.max(1));
        Ok(Self { hosts, origins, any_host, is_public, request_cost, full_at_by_caller: Mutex::default() })
    }

    /// Whether `--allowed-origin` names this origin, whose pages may then read our replies.
    pub fn lists_origin(&self, origin: &HeaderValue) -> bool {
        self.origins.iter().any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    }

    pub fn check_host_and_origin(&self, headers: &HeaderMap) -> Result<(), Box<Refusal>> {
        let host = single_header(headers, "host").and_then(|host| host.parse::<Authority>().ok());
        let is_ours = |host: Authority| {
            let is_listed =
                |allowed: &String| [host.host(), host.as_str()].iter().any(|form| allowed.eq_ignore_ascii_case(form));
            loopback::is_host(host.host())
                || (self.is_public && loopback::ip_address(host.host()).is_some())
                || self.hosts.iter().any(is_listed)
        };
        if !self.any_host && !host.is_some_and(is_ours) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "this Host is not allowed; the server takes --allowed-host",
            ));
        }
        let is_local = |origin: &HeaderValue| {
            Uri::try_from(origin.as_bytes()).is_ok_and(|uri| uri.host().is_some_and(loopback::is_host))
        };
        if !headers
            .get_all(header::ORIGIN)
            .iter()
            .all(|origin| self.lists_origin(origin) || (!self.is_public && is_local(origin)))
        {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "this Origin is not allowed; the server takes --allowed-origin",
            ));
        }
        Ok(())
    }

    pub fn check_rate(&self, caller: &Identity) -> Result<(), Box<Refusal>> {
        let Some(cost) = self.request_cost else { return Ok(()) };
        let (now, mut full_at_by_caller) = (Instant::now(), lock(&self.full_at_by_caller));
        if full_at_by_caller.len() == full_at_by_caller.capacity() {
            full_at_by_caller.retain(|_, full_at| *full_at > now);
        }
        let full_at = full_at_by_caller.entry(caller.owner.clone()).or_insert(now);
        let due = (*full_at).max(now) + cost;
        if due > now + BURST {
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many requests; try again in a second"));
        }
        *full_at = due;
        Ok(())
    }
}

pub(super) fn allow_cross_origin(headers: &mut HeaderMap, origin: HeaderValue) {
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(
        header::ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static("mcp-session-id, www-authenticate, retry-after"),
    );
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
}

/// Browsers send no credentials with a preflight, so it is answered without them.
pub(super) fn preflight(headers: &HeaderMap) -> Response {
    let mut response =
        (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")]).into_response();
    let wanted = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    response.headers_mut().extend(wanted.map(|wanted| (header::ACCESS_CONTROL_ALLOW_HEADERS, wanted)));
    response
}

/// The rules for an address other than loopback, which tests do not listen on.
#[cfg(test)]
mod tests {
    use super::*;

    fn public_gate_passes(allowed: &[&str], needs_token: bool, headers: &[(&'static str, &'static str)]) -> bool {
        let allowed_host = allowed.iter().map(|&host| host.into()).collect();
        let options = HttpOptions { host: [0, 0, 0, 0].into(), allowed_host, ..HttpOptions::default() };
        let headers = headers.iter().map(|&(name, value)| (name.parse().unwrap(), HeaderValue::from_static(value)));
        Gate::new(&options, needs_token).unwrap().check_host_and_origin(&headers.collect()).is_ok()
    }

    #[test]
    fn any_name_passes_only_with_authentication_and_no_list() {
        let named = [("host", "mcp.example")];
        assert!(public_gate_passes(&[], true, &named));
        assert!(!public_gate_passes(&[], false, &named));
        assert!(!public_gate_passes(&["other.example"], true, &named));
        assert!(public_gate_passes(&["*"], false, &named));
        assert!(public_gate_passes(&[], false, &[("host", "192.0.2.1:3000")]));
    }

    #[test]
    fn a_local_origin_is_foreign_to_a_public_server() {
        assert!(!public_gate_passes(&[], true, &[("host", "mcp.example"), ("origin", "http://localhost")]));
    }
}
