//! The credentials that requests carry, chosen from the manifest's alternatives.

use super::api::{Base, Values};
use super::oauth::TokenSource;
use super::style::{self, Pairs};
use crate::model::manifest::{Auth, Basic, Credentials};
use crate::support::outgoing::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use crate::support::secrets::{Secrets, is_credential_name};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

#[derive(Default)]
pub(super) struct Signature {
    pub headers: HeaderMap,
    /// Percent-encoded.
    pub query: Pairs,
    pub cookies: Pairs,
    pub oauth: Option<TokenSource>,
}

impl Signature {
    /// Takes the first alternative whose variables are all set. `{}` counts last, wherever it stands.
    pub fn choose(auth: &Auth, base: &Base, values: &Values, secrets: &Secrets) -> Result<Self, String> {
        mask_credentials_in_url(base, secrets);
        let mut lacking = Vec::new();
        let is_anonymous = |credentials: &Credentials| *credentials == Credentials::default();
        for credentials in auth.0.iter().filter(|credentials| !is_anonymous(credentials)) {
            let names = credentials.variables("").into_iter().map(|variable| variable.name);
            let unset: Vec<_> = names.filter(|name| !values.is_set(name)).collect();
            if unset.is_empty() || auth.0.len() == 1 {
                return Self::of(credentials, base, values, secrets);
            }
            lacking.push(unset.join(" and "));
        }
        if lacking.is_empty() || auth.0.iter().any(is_anonymous) {
            return Ok(Self::default());
        }
        Err(format!("its API needs credentials in the server's environment: set {}", lacking.join(", or ")))
    }

    fn of(credentials: &Credentials, base: &Base, values: &Values, secrets: &Secrets) -> Result<Self, String> {
        let mut signature = Self::default();
        for (name, variable) in &credentials.header {
            let name = HeaderName::try_from(name).map_err(|_| format!("`{name}` is not a header's name"))?;
            let value = values.get(variable)?;
            // The API may show the token without its scheme, as in `token abc`.
            if let Some((_, token)) = value.trim().split_once(' ').filter(|_| name == AUTHORIZATION) {
                secrets.add_variable(variable, token, true);
            }
            signature.headers.insert(name, header_value(&value, variable)?);
        }
        if let Some(Basic { user, password }) = &credentials.basic {
            let secret = password.as_deref().map(|name| values.get(name)).transpose()?.unwrap_or_default();
            let encoded = BASE64_STANDARD.encode(format!("{}:{secret}", values.get(user)?));
            secrets.add_variable(password.as_ref().unwrap_or(user), &encoded, true);
            signature.headers.insert(AUTHORIZATION, header_value(&format!("Basic {encoded}"), user)?);
        }
        if let Some(variable) = &credentials.bearer {
            let value = values.get(variable)?;
            let token = value.strip_prefix("Bearer ").unwrap_or(&value).trim();
            signature.headers.insert(AUTHORIZATION, header_value(&format!("Bearer {token}"), variable)?);
        }
        for (name, variable) in &credentials.query {
            signature.query.push((style::encode(name), style::encode(&values.get(variable)?)));
        }
        for (name, variable) in &credentials.cookie {
            let value = values.get(variable)?;
            header_value(&value, variable)?;
            signature.cookies.push((name.clone(), value));
        }
        signature.oauth = credentials.oauth.as_ref().map(|oauth| TokenSource::new(oauth, base, values)).transpose()?;
        Ok(signature)
    }
}

/// Some APIs hand out a base URL that holds a password or ends in `?api_key=...`, and repeat it in their replies.
fn mask_credentials_in_url(base: &Base, secrets: &Secrets) {
    let login = base.url.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let password = login.map(|(login, _)| ("password", login.split_once(':').map_or(login, |(_, password)| password)));
    let pairs = base.url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    for (name, value) in pairs.chain(password).filter(|(name, value)| is_credential_name(name) && !value.is_empty()) {
        secrets.add_variable(name, &percent_decode_str(value).decode_utf8_lossy(), true);
    }
}

fn header_value(text: &str, variable: &str) -> Result<HeaderValue, String> {
    HeaderValue::try_from(text.trim())
        .map_err(|_| format!("{variable} holds a line break or a control character, which a header cannot"))
}
