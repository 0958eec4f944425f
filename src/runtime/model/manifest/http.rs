//! A tool's `http`: the request that a call becomes, and what is kept of the reply.

use super::api::Auth;
#[cfg(feature = "cli")]
use super::{api::Credentials, schema};
#[cfg(feature = "cli")]
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;

/// The argument with which a caller picks fields of the reply, where the manifest allows that.
pub const FIELDS_ARGUMENT: &str = "_fields";

/// An HTTP request, such as `GET /projects/{project}/issues`, or a mapping that has one under `request`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "http", extend("type" = ["string", "object"], "required" = ["request"])))]
pub struct Http {
    /// The method and the path, such as `POST /projects/{project}/issues`.
    pub request: String,
    /// Its key under `apis`. It may be left out if there is only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
    /// The OpenAPI operation that it was imported from, where the request does not identify that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// Credentials in place of the API's. `{}` sends none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::one_or_list::<Credentials>"))]
    pub auth: Option<Auth>,
    /// Headers with fixed text, on top of the API's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// How arguments are sent. One that is not listed fills the path, or else goes to the query (GET, HEAD, DELETE)
    /// or the body.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, HttpArgument>,
    /// How the body is written.
    #[serde(skip_serializing_if = "is_default")]
    pub body: HttpBody,
    /// What is kept of the reply.
    #[serde(skip_serializing_if = "is_default")]
    pub reply: HttpReply,
}

/// How one argument is sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "httpArgument"))]
pub struct HttpArgument {
    /// The part of the request that carries it.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Place"))]
    pub place: Option<Place>,
    /// Its name in the request, if that is not the argument's. In the path, it is the name between the braces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How a list or an object is written, as in OpenAPI: `simple` in a path or header by default, and else `form`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(with = "Style"))]
    pub style: Option<Style>,
    /// Whether each item or property is written on its own. By default only `form` does so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explode: Option<bool>,
    /// In the path: the value may span several segments, as a file's path does.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_slashes: bool,
    /// In the body: the value is a file's content, as text or as `{ filename, text or base64, contentType }`.
    #[serde(skip_serializing_if = "is_default")]
    pub file: bool,
    /// The media type of its part in a multipart body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
}

/// A part of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
#[allow(missing_docs)] // With a comment on each variant, the editor's schema would be a `oneOf` and not an `enum`.
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

/// One of OpenAPI's parameter styles, or `json` for the value's JSON text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
#[allow(missing_docs)] // As for `Place`.
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    Json,
}

/// How a request's body is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
pub struct HttpBody {
    /// Its media type, which is application/json by default.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// The one argument that is the whole body. Other arguments then go to the query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// `true` sends no body when a call gives none of its arguments, in place of an empty one such as `{}`.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
}

/// What is kept of a reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline))]
pub struct HttpReply {
    /// A JSON pointer to the part to keep, such as `/data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(pattern("^(/|$)")))]
    pub select: Option<String>,
    /// The headers to pass on, in place of the usual ones for paging.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<Vec<String>>,
    /// The size over which the result is shortened, in place of the API's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", schemars(range(min = 100)))]
    pub max_bytes: Option<usize>,
    /// `true` gives the tool the argument `_fields`, with which a caller picks fields of the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<bool>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Http {
    /// The methods that a request may have.
    pub const METHODS: [&'static str; 9] =
        ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"];

    /// The short form, such as `GET /issues/{id}`.
    pub fn new(request: impl Into<String>) -> Self {
        Self { request: request.into(), ..Self::default() }
    }

    /// The method, as it is written.
    pub fn method(&self) -> &str {
        self.request.split_whitespace().next().unwrap_or_default()
    }

    /// The path, with its `{placeholders}` and any fixed query.
    pub fn path(&self) -> &str {
        self.request.trim()[self.method().len()..].trim_start()
    }

    /// The names between braces in the path.
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.path().split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// Says what is wrong with the method or the path.
    pub fn check_request(&self) -> Result<(), String> {
        let (path, placeholders) = (self.path(), self.placeholders().count());
        if !Self::METHODS.contains(&self.method()) {
            let methods = Self::METHODS.join(", ");
            Err(format!("a request starts with its method, as in `GET /issues`. The methods are {methods}"))
        } else if !path.starts_with('/') {
            Err("the path must start with `/`. The scheme and the host belong in the API's `url`".into())
        } else if ['{', '}'].iter().any(|&brace| path.matches(brace).count() != placeholders) {
            Err("the braces in the path do not match".into())
        } else {
            Ok(())
        }
    }

    /// An argument's name in the request.
    pub fn wire_name<'a>(&'a self, argument: &'a str) -> &'a str {
        self.arguments.get(argument).and_then(|listed| listed.name.as_deref()).unwrap_or(argument)
    }

    /// The part of the request that carries an argument.
    pub fn place_of(&self, argument: &str) -> Place {
        if let Some(place) = self.arguments.get(argument).and_then(|listed| listed.place) {
            place
        } else if self.body.argument.as_deref() == Some(argument) {
            Place::Body
        } else if self.placeholders().any(|name| name == self.wire_name(argument)) {
            Place::Path
        } else if self.body.argument.is_some() || matches!(self.method(), "GET" | "HEAD" | "DELETE") {
            Place::Query
        } else {
            Place::Body
        }
    }
}

/// Reads the short form or the long one.
pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Http>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(request) => Ok(Some(Http::new(request))),
        long => Option::deserialize(long).map_err(serde::de::Error::custom),
    }
}

/// Writes the short form where that says everything.
pub(super) fn serialize<S: Serializer>(http: &Option<Http>, serializer: S) -> Result<S::Ok, S::Error> {
    match http {
        Some(http) if *http == Http::new(&http.request) => http.request.serialize(serializer),
        long => long.serialize(serializer),
    }
}
