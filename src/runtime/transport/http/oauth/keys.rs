//! The issuer's keys, which a background task fetches and keeps fresh.

use super::jwt::PublicKey;
use crate::support::outgoing::{Bytes, Client, Request, Uri};
use crate::support::{loopback, stderr};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

/// A key that the issuer has withdrawn stops working within this time.
const KEY_LIFE: Duration = Duration::from_secs(300);
const RETRY_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// An unknown key id causes a fetch at most this often.
const FETCH_PAUSE: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a token with an unknown key id waits for a fetch, once there are keys.
const NEW_KEY_WAIT: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 4 << 20;

#[derive(Clone, Default)]
pub(super) struct KeySet {
    pub keys: Vec<PublicKey>,
    /// The issuer's name as its metadata spells it, which may differ from the flag by a trailing slash.
    pub issuer: Option<String>,
    /// When the last fetch began, whether or not it succeeded.
    asked_at: Option<Instant>,
}

pub(super) struct Keys {
    latest: watch::Receiver<Arc<KeySet>>,
    wanted: Arc<Notify>,
    _refreshing: AbortOnDropHandle<()>,
}

/// Requires HTTPS, except on loopback, because anyone on the way could replace keys that are sent without it.
pub(super) fn check_secure(url: &str) -> Result<Uri, String> {
    let uri: Uri = url.parse().map_err(|error| format!("`{url}` is not a URL: {error}"))?;
    match uri.scheme_str() {
        Some("https") => Ok(uri),
        Some("http") if uri.host().is_some_and(loopback::is_host) => Ok(uri),
        _ => Err(format!("`{url}` must be an https URL")),
    }
}

impl Keys {
    /// Nothing is fetched until the first token arrives.
    pub fn new(issuer: String, jwks_url: Option<String>) -> Self {
        let (publish, latest) = watch::channel(Arc::default());
        let wanted = Arc::new(Notify::new());
        let source = Source { client: Client::default(), issuer, jwks_url };
        let refreshing = tokio::spawn(source.refresh(publish, wanted.clone()));
        Self { latest, wanted, _refreshing: AbortOnDropHandle::new(refreshing) }
    }

    pub fn latest(&self) -> Arc<KeySet> {
        self.latest.borrow().clone()
    }

    /// The keys for a token that names the key `id`, or `None` if the issuer has not given any in time.
    ///
    /// Only an unknown id waits for a fetch, so that the first token signed by a new key is accepted.
    pub async fn for_key(&self, id: Option<&str>) -> Option<Arc<KeySet>> {
        let has_key = |set: &KeySet| set.keys.iter().any(|key| key.answers_to(id));
        let known = self.latest();
        if has_key(&known) {
            return Some(known);
        }
        let (arrived, mut latest) = (Instant::now(), self.latest.clone());
        self.wanted.notify_one();
        let patience = if known.keys.is_empty() { FETCH_TIMEOUT + FETCH_PAUSE } else { NEW_KEY_WAIT };
        let fetched = latest.wait_for(|set| has_key(set) || set.asked_at >= Some(arrived));
        let set = timeout(patience, fetched).await.ok()?.ok()?.clone();
        (!set.keys.is_empty()).then_some(set)
    }
}

struct Source {
    client: Client,
    issuer: String,
    jwks_url: Option<String>,
}

impl Source {
    async fn refresh(self, publish: watch::Sender<Arc<KeySet>>, wanted: Arc<Notify>) {
        wanted.notified().await;
        loop {
            let asked_at = Some(Instant::now());
            let (set, life) = match self.fetch_keys().await {
                Ok(set) => (set, KEY_LIFE),
                Err(why) => {
                    stderr::line(format_args!("warning: cannot fetch the issuer's keys: {why}"));
                    (KeySet::clone(&publish.borrow()), RETRY_AFTER_FAILURE)
                }
            };
            publish.send_replace(Arc::new(KeySet { asked_at, ..set }));
            sleep(FETCH_PAUSE).await;
            let _ = timeout(life - FETCH_PAUSE, wanted.notified()).await;
        }
    }

    async fn fetch_keys(&self) -> Result<KeySet, String> {
        let (url, issuer) = match &self.jwks_url {
            Some(url) => (url.clone(), None),
            None => self.discover().await?,
        };
        let document = self.fetch_json(&url).await?;
        let listed = document["keys"].as_array().ok_or_else(|| format!("{url} has no `keys`"))?;
        Ok(KeySet { keys: listed.iter().filter_map(PublicKey::from_jwk).collect(), issuer, asked_at: None })
    }

    /// The URL of the keys and the issuer's own spelling of its name, from the first metadata that has the URL.
    async fn discover(&self) -> Result<(String, Option<String>), String> {
        let base = self.issuer.trim_end_matches('/');
        let path = check_secure(base)?.path().trim_end_matches('/').to_owned();
        let origin = base.strip_suffix(&path).unwrap_or(base);
        // In the order that the MCP specification gives. Without a path, the last two are the same.
        let mut places = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{base}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut failures = Vec::new();
        for place in places {
            match self.fetch_json(&place).await {
                Ok(metadata) => match metadata["jwks_uri"].as_str() {
                    Some(url) => {
                        let issuer = metadata["issuer"].as_str().filter(|name| name.trim_end_matches('/') == base);
                        return Ok((url.into(), issuer.map(Into::into)));
                    }
                    None => failures.push(format!("{place} has no jwks_uri")),
                },
                Err(why) => failures.push(why),
            }
        }
        Err(format!("{}; check --oauth-issuer, or pass --oauth-jwks", failures.join("; ")))
    }

    async fn fetch_json(&self, url: &str) -> Result<Value, String> {
        let uri = check_secure(url)?;
        let is_https = uri.scheme_str() == Some("https");
        let stays_secure =
            |to: &Uri| to.scheme_str() == Some("https") || (!is_https && to.host().is_some_and(loopback::is_host));
        let fetch = async {
            let request = Request::get(uri).header("accept", "application/json").body(Bytes::new())?;
            let response = self.client.follow(request, stays_secure).await?;
            if !response.status().is_success() {
                return Err(format!("it answered {}", response.status()).into());
            }
            let body = response.into_body().bytes(MAX_DOCUMENT_BYTES).await?;
            Ok::<Value, Box<dyn std::error::Error + Send + Sync>>(serde_json::from_slice(&body)?)
        };
        let fetched = timeout(FETCH_TIMEOUT, fetch).await;
        fetched
            .map_err(|_| format!("{url}: no answer within {FETCH_TIMEOUT:?}"))?
            .map_err(|why| format!("{url}: {why}"))
    }
}
