//! Who is calling: a single token, a tokens file, or OAuth.

use super::oauth::{OAuth, Rejection};
use super::response::{Refusal, single_header};
use crate::model::caller::Identity;
use crate::model::settings::HttpOptions;
use crate::state::server::ServerState;
use crate::support::invalid;
use axum::http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;
use subtle::ConstantTimeEq;

pub(super) struct Auth {
    /// By digest, so that a comparison takes the same time whatever the lengths.
    tokens: Vec<(Vec<u8>, Arc<Identity>)>,
    pub oauth: Option<OAuth>,
    anonymous: Option<Arc<Identity>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensFile {
    tokens: Vec<Token>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Token {
    name: String,
    token: String,
    #[serde(default)]
    permissions: Vec<String>,
}

fn read_tokens(path: &Path) -> io::Result<Vec<Token>> {
    let fault = |why: String| invalid(format!("cannot use the tokens file {}: {why}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| fault(error.to_string()))?;
    // serde's own message could quote a token.
    let TokensFile { tokens } = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let shape = r#"{"tokens": [{"name": "...", "token": "...", "permissions": ["..."]}]}"#;
        fault(format!("at line {}, column {}, it departs from the form {shape}", error.line(), error.column()))
    })?;
    let mut seen = HashSet::new();
    match tokens.iter().find(|entry| entry.token.trim().is_empty() || !seen.insert(entry.token.trim())) {
        Some(entry) => Err(fault(format!("the token of `{}` is empty, or is used twice", entry.name))),
        None if tokens.is_empty() => Err(fault("it has no tokens".into())),
        None => Ok(tokens),
    }
}

impl Auth {
    pub fn new(server: &ServerState, options: &HttpOptions) -> io::Result<Self> {
        let single = ["MCP_TOKEN", "MCP_SSE_TOKEN"].into_iter().filter_map(|name| server.credential(name));
        if single.clone().any(|token| token.trim().is_empty()) {
            return Err(invalid("MCP_TOKEN or MCP_SSE_TOKEN holds only white space"));
        }
        let single = single.map(|token| (token, Identity::new(&server.settings, "variable", "token", [])));
        let listed = options.tokens_file.as_deref().map(read_tokens).transpose()?.into_iter().flatten();
        let listed =
            listed.map(|entry| (entry.token, Identity::new(&server.settings, "file", &entry.name, entry.permissions)));
        let tokens = single.chain(listed).inspect(|(token, _)| server.secrets.add(token));
        let tokens: Vec<_> = tokens.map(|(token, caller)| (Sha256::digest(token.trim()).to_vec(), caller)).collect();
        let oauth = OAuth::new(options)?;
        let is_open = tokens.is_empty() && oauth.is_none();
        if is_open && !options.host.is_loopback() && !options.allow_anonymous {
            return Err(invalid(format!(
                "refusing to listen on {} without authentication: set MCP_TOKEN, or pass --tokens-file, --oauth-issuer or --allow-anonymous",
                options.host
            )));
        }
        Ok(Self { tokens, oauth, anonymous: is_open.then(|| Identity::new(&server.settings, "open", "anonymous", [])) })
    }

    pub fn is_required(&self) -> bool {
        self.anonymous.is_none()
    }

    pub async fn identify(&self, server: &ServerState, headers: &HeaderMap) -> Result<Arc<Identity>, Box<Refusal>> {
        if let Some(anonymous) = &self.anonymous {
            return Ok(anonymous.clone());
        }
        let credentials = single_header(headers, "authorization").and_then(|value| value.split_once(' '));
        let Some((_, token)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(self.challenge(StatusCode::UNAUTHORIZED, "send a token as `Authorization: Bearer TOKEN`", &[]));
        };
        let digest = Sha256::digest(token.trim());
        // A fold, not a search, so that the time does not tell which token matched.
        let known = self
            .tokens
            .iter()
            .fold(None, |found, (known, caller)| if known.ct_eq(&digest).into() { Some(caller) } else { found });
        let verified = match (known, &self.oauth) {
            (Some(caller), _) => Ok(caller.clone()),
            (None, Some(oauth)) => oauth.verify(server, token.trim()).await,
            (None, None) => Err("the token is not known".into()),
        };
        verified.map_err(|rejection| match rejection {
            Rejection::Invalid(why) => self.challenge(StatusCode::UNAUTHORIZED, &why, &[("error", "invalid_token")]),
            Rejection::NoKeys => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the issuer's keys are not available"),
        })
    }

    /// OAuth clients can go and get more scopes, so they are told which in the way that they expect.
    pub fn check_scopes(&self, caller: &Identity, entry: &crate::model::manifest::Common) -> Result<(), Box<Refusal>> {
        if caller.may_use(entry) {
            return Ok(());
        }
        let scopes = entry.permissions.join(" ");
        let why = format!("permission denied: `{}` needs the scopes {scopes}", entry.name);
        Err(self.challenge(StatusCode::FORBIDDEN, &why, &[("error", "insufficient_scope"), ("scope", &scopes)]))
    }

    fn challenge(&self, status: StatusCode, why: &str, parameters: &[(&str, &str)]) -> Box<Refusal> {
        let metadata = self.oauth.as_ref().map_or(("realm", "mcp"), |oauth| ("resource_metadata", &oauth.metadata_url));
        let parameters = parameters.iter().chain([&metadata]).map(|(name, value)| format!("{name}={value:?}"));
        let mut refusal = Refusal::new(status, why);
        refusal.header =
            Some((header::WWW_AUTHENTICATE, format!("Bearer {}", parameters.collect::<Vec<_>>().join(", "))));
        refusal
    }
}
