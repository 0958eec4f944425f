//! Fetches tokens with OAuth's client credentials grant, and keeps each until it runs out.

use super::api::{Base, Values, is_web_url, origin};
use super::{media, style};
use crate::model::manifest::OAuth;
use crate::support::outgoing::header::{self, HeaderValue};
use crate::support::outgoing::{Client, Request, StatusCode, Uri, resolve};
use crate::support::secrets::Secrets;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::collections::VecDeque;
use std::io;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::Instant;

/// A token is replaced this long before it runs out, or halfway if that is later.
const MARGIN: Duration = Duration::from_secs(30);
/// A fetch holds up other calls, so it has a limit even if its own call has none.
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Masking every token that a long-lived server ever had would slow it down without end.
const MASKED_TOKENS: usize = 16;

pub(super) struct TokenSource {
    url: Uri,
    client_id: String,
    client_secret: String,
    secret_variable: String,
    scopes: String,
    /// Held during a fetch, so that calls which come meanwhile share its token.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Token>,
    masked: VecDeque<String>,
    /// Servers must take the client's credentials as basic authentication, but some take them only in the form.
    signs_in_form: bool,
}

struct Token {
    authorization: HeaderValue,
    renew_at: Option<Instant>,
}

impl TokenSource {
    pub fn new(oauth: &OAuth, base: &Base, values: &Values) -> Result<Self, String> {
        let (text, source) = values.url(&oauth.token_url, "tokenUrl")?;
        let folder = format!("{}/", base.prefix).parse().ok();
        let url = folder.and_then(|folder| resolve(&folder, &text)).filter(is_web_url);
        Ok(Self {
            url: url.ok_or_else(|| format!("{source} must be an http or https URL"))?,
            client_id: style::encode(&values.get(&oauth.client_id)?),
            client_secret: style::encode(&values.get(&oauth.client_secret)?),
            secret_variable: oauth.client_secret.clone(),
            scopes: style::encode(&oauth.scopes.join(" ")),
            state: Mutex::default(),
        })
    }

    /// The `Authorization` header. A token that the API has `refused` is replaced, unless another call has done so.
    pub async fn authorization(
        &self,
        client: &Client,
        secrets: &Secrets,
        refused: Option<&HeaderValue>,
    ) -> Result<HeaderValue, String> {
        let mut state = self.state.lock().await;
        state.current.take_if(|token| {
            Some(&token.authorization) == refused || token.renew_at.is_some_and(|time| time <= Instant::now())
        });
        if let Some(token) = &state.current {
            return Ok(token.authorization.clone());
        }
        let fetched = tokio::time::timeout(FETCH_TIMEOUT, self.fetch(client, secrets, &mut state)).await;
        let token = fetched.unwrap_or_else(|_| Err(format!("it did not answer within {FETCH_TIMEOUT:?}")));
        let token = token.map_err(|why| format!("cannot get an OAuth token from {}: {why}", origin(&self.url)))?;
        Ok(state.current.insert(token).authorization.clone())
    }

    async fn fetch(&self, client: &Client, secrets: &Secrets, state: &mut State) -> Result<Token, String> {
        let asked_at = Instant::now();
        let (mut status, mut body) = self.ask(client, state.signs_in_form).await.map_err(|error| error.to_string())?;
        if matches!(status.as_u16(), 400 | 401 | 403)
            && let Ok(other) = self.ask(client, !state.signs_in_form).await
            && other.0.is_success()
        {
            (status, body) = other;
            state.signs_in_form = !state.signs_in_form;
        }
        if !status.is_success() {
            // Masked before it is cut, or half of a secret could be left.
            return Err(format!("it answered {status}: {:.1000}", secrets.mask(&String::from_utf8_lossy(&body))));
        }
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        let token = reply["access_token"].as_str().ok_or("its reply is not JSON with an `access_token`")?;
        if !state.masked.iter().any(|known| known == token) {
            secrets.add_variable(&self.secret_variable, token, true);
            state.masked.push_front(token.into());
            for old in state.masked.split_off(MASKED_TOKENS.min(state.masked.len())) {
                secrets.forget(&old);
            }
        }
        // Some servers write the number as a string.
        let seconds = style::plain(&reply["expires_in"]).parse().ok();
        let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(Token {
            authorization: format!("Bearer {token}").try_into().map_err(|_| "its token does not fit in a header")?,
            renew_at: lifetime.and_then(|lifetime| asked_at.checked_add(lifetime - MARGIN.min(lifetime / 2))),
        })
    }

    /// A redirect is not followed, because it would carry the secret along.
    async fn ask(&self, client: &Client, signs_in_form: bool) -> io::Result<(StatusCode, Vec<u8>)> {
        let Self { client_id, client_secret, scopes, .. } = self;
        let mut request =
            Request::post(&self.url).header(header::CONTENT_TYPE, media::FORM).header(header::ACCEPT, media::JSON);
        let mut form = String::from("grant_type=client_credentials");
        if !scopes.is_empty() {
            form += &format!("&scope={scopes}");
        }
        if signs_in_form {
            form += &format!("&client_id={client_id}&client_secret={client_secret}");
        } else {
            let pair = BASE64_STANDARD.encode(format!("{client_id}:{client_secret}"));
            request = request.header(header::AUTHORIZATION, format!("Basic {pair}"));
        }
        let response = client.send(request.body(form.into()).map_err(io::Error::other)?).await?;
        Ok((response.status(), response.into_body().bytes(MAX_REPLY_BYTES).await?))
    }
}
