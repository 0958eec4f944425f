//! OAuth as a resource server: JWTs checked against the issuer's keys.

use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::state::server::ServerState;
use crate::support::invalid;
use axum::http::Uri;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk};
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
/// A key that the issuer has withdrawn stops working within this time.
const KEY_LIFE: Duration = Duration::from_secs(300);
/// An unknown key id causes a fetch at most this often.
const FETCH_PAUSE: Duration = Duration::from_secs(1);
const CLOCK_SKEW_SECONDS: u64 = 5;

type Keys = Arc<Vec<(Option<String>, DecodingKey)>>;

pub(super) struct OAuth {
    issuer: String,
    audience: String,
    jwks_url: Option<String>,
    pub metadata_url: String,
    /// The last keys that arrived, and when they were last asked for.
    keys: Arc<Mutex<Option<(Instant, Keys)>>>,
    fetching: Arc<tokio::sync::Mutex<()>>,
}

/// Why a token was not accepted.
pub(super) enum Rejection {
    Invalid(String),
    /// The token may be good, so the client should keep it.
    NoKeys,
}

impl<T: Into<String>> From<T> for Rejection {
    fn from(why: T) -> Self {
        Self::Invalid(why.into())
    }
}

/// Requires HTTPS, except on loopback, because anyone on the way could replace keys that are sent without it.
fn check_secure(url: &str) -> Result<Uri, String> {
    let uri: Uri = url.parse().map_err(|error| format!("`{url}` is not a URL: {error}"))?;
    let is_local = uri.host().is_some_and(crate::support::loopback::is_host);
    match uri.scheme_str() {
        Some("https") => Ok(uri),
        Some("http") if is_local => Ok(uri),
        _ => Err(format!("`{url}` must be an https URL")),
    }
}

impl OAuth {
    pub fn new(options: &HttpOptions) -> io::Result<Option<Self>> {
        let Some(issuer) = options.oauth_issuer.clone() else { return Ok(None) };
        let audience =
            options.oauth_audience.clone().ok_or_else(|| invalid("--oauth-issuer needs --oauth-audience"))?;
        options.oauth_jwks.iter().chain([&issuer]).try_for_each(|url| check_secure(url).map(drop)).map_err(invalid)?;
        let public = audience.parse::<Uri>().ok();
        let metadata_url = public
            .and_then(|uri| {
                Some(format!(
                    "{}://{}{WELL_KNOWN}{}",
                    uri.scheme()?,
                    uri.authority()?,
                    uri.path().trim_end_matches('/')
                ))
            })
            .ok_or_else(|| {
                invalid("--oauth-audience must be this server's public URL, such as https://mcp.example.com/mcp")
            })?;
        Ok(Some(Self {
            issuer,
            audience,
            jwks_url: options.oauth_jwks.clone(),
            metadata_url,
            keys: Arc::default(),
            fetching: Arc::default(),
        }))
    }

    /// RFC 9728's document, if `path` asks for it.
    pub fn metadata_at(&self, path: &str, server: &ServerState) -> Option<Value> {
        path.strip_prefix(WELL_KNOWN)?;
        let catalog = server.catalog();
        let tools = catalog.tools.enabled().map(|tool| &tool.spec.common);
        let resources = catalog.resources.enabled().map(|resource| &resource.spec.common);
        let entries = tools.chain(resources).chain(catalog.prompts.enabled().map(|prompt| &prompt.spec.common));
        Some(json!({
            "resource": self.audience,
            "authorization_servers": [self.issuer],
            "bearer_methods_supported": ["header"],
            "scopes_supported": entries.flat_map(|entry| &entry.permissions).collect::<BTreeSet<_>>(),
        }))
    }

    pub async fn verify(&self, server: &ServerState, token: &str) -> Result<Arc<Identity>, Rejection> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| "the token is not a signed JWT")?;
        let keys = self.keys(header.kid.as_deref()).await;
        if keys.is_empty() {
            return Err(Rejection::NoKeys);
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        // The library refuses an algorithm that is not of the key's family, and no key here is symmetric.
        let candidates = keys.iter().filter(|(id, _)| header.kid.is_none() || *id == header.kid);
        let tries = candidates.map(|(_, key)| jsonwebtoken::decode::<Value>(token, key, &validation));
        let decoded = tries.reduce(Result::or).ok_or("the issuer has no key for this token")?;
        let claims = decoded.map_err(|error| format!("the token is not valid: {error}"))?.claims;
        let name = claims["sub"].as_str().or(claims["client_id"].as_str()).ok_or("the token has no subject")?;
        let scopes = match claims.get("scope").unwrap_or(&claims["scp"]) {
            Value::String(scopes) => scopes.split_whitespace().map(Into::into).collect(),
            list => Vec::<String>::deserialize(list).unwrap_or_default(),
        };
        Ok(Identity::new(&server.settings, "oauth", name, scopes))
    }

    async fn keys(&self, wanted: Option<&str>) -> Keys {
        let cached = || {
            let (fetched, keys) = lock(&self.keys).clone()?;
            let has_wanted = keys.iter().any(|(id, _)| wanted.is_none() || id.as_deref() == wanted);
            (has_wanted && fetched.elapsed() < KEY_LIFE).then_some(keys)
        };
        if let Some(keys) = cached() {
            return keys;
        }
        let arrived = Instant::now();
        let fetching = self.fetching.clone().lock_owned().await;
        let last = lock(&self.keys).clone();
        if let Some((fetched, keys)) = &last {
            if *fetched > arrived {
                return keys.clone();
            }
            // Waits for the pause to end, and does not refuse, so that the first token signed by a new key is accepted.
            tokio::time::sleep(FETCH_PAUSE.saturating_sub(fetched.elapsed())).await;
        }
        let (issuer, jwks_url, cache) = (self.issuer.clone(), self.jwks_url.clone(), self.keys.clone());
        // The thread holds the lock and keeps the result, so that a client who hangs up causes no second fetch.
        let fetch = tokio::task::spawn_blocking(move || {
            let keys = fetch_keys(&issuer, jwks_url).unwrap_or_else(|why| {
                crate::support::stderr::line(format_args!("warning: cannot fetch the issuer's keys: {why}"));
                last.map(|(_, keys)| keys).unwrap_or_default()
            });
            *lock(&cache) = Some((Instant::now(), keys.clone()));
            drop(fetching);
            keys
        });
        fetch.await.unwrap_or_default()
    }
}

fn fetch_json(url: &str) -> Result<Value, String> {
    let is_https = check_secure(url)?.scheme_str() == Some("https");
    let request = ureq::get(url).config().timeout_global(Some(Duration::from_secs(10))).https_only(is_https).build();
    let text = request.call().and_then(|mut response| response.body_mut().read_to_string());
    serde_json::from_str(&text.map_err(|error| format!("{url}: {error}"))?).map_err(|error| format!("{url}: {error}"))
}

fn fetch_keys(issuer: &str, jwks_url: Option<String>) -> Result<Keys, String> {
    let discover = || {
        let base = issuer.trim_end_matches('/');
        let path = check_secure(base)?.path().trim_end_matches('/').to_owned();
        let origin = base.strip_suffix(&path).unwrap_or(base);
        let metadata = fetch_json(&format!("{origin}/.well-known/oauth-authorization-server{path}"))
            .or_else(|_| fetch_json(&format!("{base}/.well-known/openid-configuration")))?;
        metadata["jwks_uri"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| "its metadata has no jwks_uri; pass --oauth-jwks".to_owned())
    };
    let set = fetch_json(&jwks_url.map_or_else(discover, Ok)?)?;
    let keys = set["keys"].as_array().ok_or("the document has no `keys`")?.iter().filter(|key| key["use"] != "enc");
    let keys = keys
        .filter_map(|key| Jwk::deserialize(key).ok())
        .filter(|key| !matches!(key.algorithm, AlgorithmParameters::OctetKey(_)));
    Ok(Arc::new(keys.filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?))).collect()))
}
