//! Where an API is, once the server's variables are known.

use crate::model::environment::{CREDENTIALS, Environment};
use crate::model::manifest::{Url, UrlVariable, Variable};
use crate::support::outgoing::Uri;

/// The values of a package's variables.
pub(super) struct Values<'a> {
    pub environment: &'a Environment,
    pub declared: &'a [Variable],
}

impl Values<'_> {
    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_ok()
    }

    pub fn get(&self, name: &str) -> Result<String, String> {
        if CREDENTIALS.contains(&name) {
            return Err(format!("{name} is the server's own credential, and is never sent; name another variable"));
        }
        let default = || self.declared.iter().find(|variable| variable.name == name)?.default.clone();
        let value = self.environment.get(name).or_else(default);
        // A value that was read from a file often ends in a line break.
        let value = value.map(|value| value.trim_end_matches(['\r', '\n']).into());
        value.ok_or_else(|| format!("the environment variable {name} must be set for the server"))
    }

    /// A URL's text, and the words for it in an error. Errors leave the text out, since it may hold a password.
    pub fn url(&self, url: &Url, key: &str) -> Result<(String, String), String> {
        match url {
            Url::Text(text) => Ok((text.trim().into(), format!("the API's `{key}`"))),
            // APIs that share a variable each keep their own default.
            Url::Variable(UrlVariable { env, default: Some(default) }) if self.environment.get(env).is_none() => {
                Ok((default.trim().into(), format!("the default of {env}")))
            }
            Url::Variable(UrlVariable { env, .. }) => Ok((self.get(env)?.trim().into(), env.clone())),
        }
    }
}

/// An API's base URL.
pub(super) struct Base {
    pub url: Uri,
    /// All that comes before a tool's path, with no slash at its end.
    pub prefix: String,
}

impl Base {
    pub fn of(url: &Url, values: &Values) -> Result<Self, String> {
        let (text, source) = values.url(url, "url")?;
        let url = text.parse().ok().filter(|url| is_web_url(url) && !text.contains(['{', '}']));
        let url = url.ok_or_else(|| format!("{source} must be a whole URL that starts with https:// or http://"))?;
        let prefix = text.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/').into();
        Ok(Self { url, prefix })
    }
}

pub(super) fn is_web_url(url: &Uri) -> bool {
    matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some_and(|host| !host.is_empty())
}

/// The scheme, host and port, without a user or a password.
pub(super) fn origin(url: &Uri) -> String {
    let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    format!("{}://{}", url.scheme_str().unwrap_or_default(), host.unwrap_or_default())
}
