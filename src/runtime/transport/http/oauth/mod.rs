//! OAuth as a resource server: JWTs checked against the issuer's keys.

mod jwt;
mod keys;
mod refusal_log;

use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::state::server::ServerState;
use crate::support::invalid;
use hyper::Uri;
use jwt::{Token, quoted};
use keys::{Keys, check_secure};
use refusal_log::RefusalLog;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
const CLOCK_SKEW_SECONDS: f64 = 5.0;

pub(super) struct OAuth {
    issuer: String,
    /// This server's public URL.
    audience: String,
    extra_audiences: Vec<String>,
    pub metadata_url: String,
    keys: Keys,
    refusals: RefusalLog,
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
                invalid(
                    "--oauth-audience must be this server's public URL, such as https://mcp.example.com/mcp; \
                     pass any other audience as --oauth-extra-audience",
                )
            })?;
        Ok(Some(Self {
            keys: Keys::new(issuer.clone(), options.oauth_jwks.clone()),
            issuer,
            audience,
            extra_audiences: options.oauth_extra_audience.clone(),
            metadata_url,
            refusals: RefusalLog::default(),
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
            "authorization_servers": [self.keys.latest().issuer.as_ref().unwrap_or(&self.issuer)],
            "bearer_methods_supported": ["header"],
            "scopes_supported": entries.flat_map(|entry| &entry.permissions).collect::<BTreeSet<_>>(),
        }))
    }

    pub async fn verify(&self, server: &ServerState, token: &str) -> Result<Arc<Identity>, Rejection> {
        self.identify(server, token).await.inspect_err(|rejection| match rejection {
            Rejection::Invalid(why) => self.refusals.record(why),
            Rejection::NoKeys => self.refusals.record("the issuer's keys are not available"),
        })
    }

    async fn identify(&self, server: &ServerState, token: &str) -> Result<Arc<Identity>, Rejection> {
        let token = Token::parse(token)?;
        let set = self.keys.for_key(token.key_id.as_deref()).await.ok_or(Rejection::NoKeys)?;
        let claims = token.claims(&set.keys)?;
        if !set.issuer.iter().chain([&self.issuer]).any(|issuer| claims["iss"] == *issuer) {
            return Err(format!("the token's issuer is {}, not {:?}", quoted(&claims["iss"]), self.issuer).into());
        }
        self.check_audience(&claims["aud"])?;
        check_times(&claims)?;
        let name = claims["sub"].as_str().or(claims["client_id"].as_str()).ok_or("the token has no subject")?;
        let scopes = match claims.get("scope").unwrap_or(&claims["scp"]) {
            Value::String(scopes) => scopes.split_whitespace().map(Into::into).collect(),
            list => Vec::<String>::deserialize(list).unwrap_or_default(),
        };
        let name = name.to_owned();
        Ok(Identity::with_claims(&server.settings, "oauth", &name, scopes, Some(claims)))
    }

    fn check_audience(&self, claim: &Value) -> Result<(), String> {
        let named = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        if self.extra_audiences.iter().chain([&self.audience]).any(|ours| named.iter().any(|name| name == ours)) {
            return Ok(());
        }
        Err(format!("the token's audience is {}, not {:?} or an --oauth-extra-audience", quoted(claim), self.audience))
    }
}

fn check_times(claims: &Value) -> Result<(), String> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let expiry = claims["exp"].as_f64().ok_or("the token has no expiry time")?;
    if expiry + CLOCK_SKEW_SECONDS < now {
        return Err(format!("the token expired at Unix time {expiry}"));
    }
    match claims.get("nbf") {
        Some(start) if start.as_f64().is_none_or(|start| start - CLOCK_SKEW_SECONDS > now) => {
            Err(format!("the token is not valid before Unix time {}", quoted(start)))
        }
        _ => Ok(()),
    }
}
