//! An item of `apis`: where an HTTP API is, and how to sign in to it.

use super::Variable;
#[cfg(feature = "cli")]
use super::schema;
use crate::support::secrets::is_credential_name;
#[cfg(feature = "cli")]
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How long a result may be when neither its tool nor its API says.
pub const DEFAULT_MAX_REPLY_BYTES: usize = 100_000;

/// An HTTP API that tools send requests to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "api", extend("required" = ["url"])))]
pub struct Api {
    /// The base URL, to which a tool's path is appended.
    #[cfg_attr(feature = "cli", schemars(with = "UrlVariable"))]
    pub url: Url,
    /// The credentials to send, or a list of alternatives, of which the first whose variables are all set is used.
    #[serde(skip_serializing_if = "Auth::is_none")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::one_or_list::<Credentials>"))]
    pub auth: Auth,
    /// Headers with fixed text, for every request.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The size over which a result is shortened. It is 100000 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(range(min = 100)))]
    pub max_reply_bytes: Option<usize>,
    /// `true` gives each of its tools the argument `_fields`, with which a caller picks fields of the reply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reply_fields: bool,
    /// The OpenAPI document that `cargo mcp sync` writes its derived tools from.
    #[serde(skip_serializing)]
    pub openapi: Option<OpenApiImport>,
}

/// What was imported from an OpenAPI document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline, extend("required" = ["document"])))]
pub struct OpenApiImport {
    /// The document, relative to the package.
    pub document: String,
    /// Only operations with one of these tags are imported.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Only operations that match one of these globs are imported.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<String>,
    /// Whether only operations that change nothing are imported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// Of `url` and `auth` as they were imported. `sync` rewrites those two only until they are edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
}

/// A URL that the manifest states, or that a variable holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a URL must be text, or a mapping such as `{ env: API_URL }`")]
pub enum Url {
    /// The URL itself.
    Text(String),
    /// The variable that holds it.
    Variable(UrlVariable),
}

/// A URL, or the variable that holds one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "url", extend("type" = ["string", "object"])))]
pub struct UrlVariable {
    /// The variable's name.
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub env: String,
    /// The URL while the variable is unset. Without it, the variable is required.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
}

/// Alternative credentials, in order of preference. With none, requests carry no credentials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "AuthForm", into = "AuthForm")]
pub struct Auth(pub Vec<Credentials>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "`auth` must be a mapping such as `{ bearer: API_TOKEN }`, or a list of them")]
enum AuthForm {
    // The list comes first, because serde would also read a struct from a list.
    Alternatives(Vec<Credentials>),
    One(Box<Credentials>),
}

/// Credentials that are sent together. Each value is the name of a variable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "credentials"))]
pub struct Credentials {
    /// The variable with a token for `Authorization: Bearer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub bearer: Option<String>,
    /// The variables for `Authorization: Basic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basic: Option<Basic>,
    /// Headers, each with the variable that holds its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::variables_by_name"))]
    pub header: BTreeMap<String, String>,
    /// Query parameters, each with the variable that holds its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::variables_by_name"))]
    pub query: BTreeMap<String, String>,
    /// Cookies, each with the variable that holds its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::variables_by_name"))]
    pub cookie: BTreeMap<String, String>,
    /// OAuth client credentials, with which the server fetches a token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
}

/// HTTP basic authentication.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
pub struct Basic {
    /// The variable with the user's name.
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub user: String,
    /// The variable with the password. Leave it out for an API that takes its key as the user's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub password: Option<String>,
}

/// OAuth's client credentials grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
pub struct OAuth {
    /// Where tokens are fetched. A relative URL is resolved against the API's.
    #[cfg_attr(feature = "cli", schemars(with = "UrlVariable"))]
    pub token_url: Url,
    /// The variable with the client's id.
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub client_id: String,
    /// The variable with the client's secret.
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    pub client_secret: String,
    /// The scopes to ask for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

impl Default for Url {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl Url {
    /// The URL that the manifest states: the text, or the variable's default.
    pub fn stated(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Variable(variable) => variable.default.as_deref(),
        }
    }

    /// The variable that it declares, if it has one.
    pub fn variable(&self, description: String) -> Option<Variable> {
        let Self::Variable(UrlVariable { env, default }) = self else { return None };
        Some(Variable { required: default.is_none(), default: default.clone(), ..declared(env, false, description) })
    }
}

impl From<AuthForm> for Auth {
    fn from(form: AuthForm) -> Self {
        match form {
            AuthForm::Alternatives(alternatives) => Self(alternatives),
            AuthForm::One(credentials) => Self(vec![*credentials]),
        }
    }
}

impl From<Auth> for AuthForm {
    fn from(Auth(mut alternatives): Auth) -> Self {
        match alternatives.len() {
            0 | 1 => Self::One(Box::new(alternatives.pop().unwrap_or_default())),
            _ => Self::Alternatives(alternatives),
        }
    }
}

impl Auth {
    fn is_none(&self) -> bool {
        self.0.is_empty()
    }

    /// The variables that it declares for the API named `api`. One is required if every alternative needs it.
    pub fn variables(&self, api: &str) -> Vec<Variable> {
        let alternatives: Vec<_> = self.0.iter().map(|credentials| credentials.variables(api)).collect();
        let is_in_all = |name: &str| alternatives.iter().all(|other| other.iter().any(|other| other.name == name));
        let all = alternatives.iter().flatten();
        all.map(|variable| Variable { required: variable.required && is_in_all(&variable.name), ..variable.clone() })
            .collect()
    }
}

impl Credentials {
    /// The variables that it needs, for the API named `api`.
    pub fn variables(&self, api: &str) -> Vec<Variable> {
        let describe = |what: &str| format!("The {what} for the {api} API");
        let mut variables = Vec::from_iter(self.bearer.iter().map(|name| declared(name, true, describe("token"))));
        if let Some(Basic { user, password }) = &self.basic {
            // A user's name belongs in replies, unless it is really a key.
            variables.push(declared(user, password.is_none() || is_credential_name(user), describe("user")));
            variables.extend(password.iter().map(|name| declared(name, true, describe("password"))));
        }
        for (kind, keys) in [("header", &self.header), ("query parameter", &self.query), ("cookie", &self.cookie)] {
            variables.extend(keys.iter().map(|(key, name)| declared(name, true, describe(&format!("{kind} {key}")))));
        }
        if let Some(oauth) = &self.oauth {
            variables.extend(oauth.token_url.variable(describe("OAuth token URL")));
            variables.push(declared(&oauth.client_id, false, describe("OAuth client id")));
            variables.push(declared(&oauth.client_secret, true, describe("OAuth client secret")));
        }
        variables
    }
}

impl Api {
    /// The variables that a request needs: the URL's, and those of `auth` or else of the API's own credentials.
    pub fn variables(&self, name: &str, auth: Option<&Auth>) -> Vec<Variable> {
        let url = self.url.variable(format!("The base URL of the {name} API"));
        url.into_iter().chain(auth.unwrap_or(&self.auth).variables(name)).collect()
    }
}

fn declared(name: &str, secret: bool, description: String) -> Variable {
    let description = Some(description);
    Variable { name: name.into(), required: true, secret, masked_in_results: secret, description, default: None }
}
