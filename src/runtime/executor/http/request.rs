//! Turns a call's arguments into a request, in which each stays in its own place.

use super::api::Base;
use super::body;
use super::credentials::Signature;
use super::error::HttpError;
use super::path::{self, Given};
use super::style::{self, Pairs};
use crate::model::manifest::{Api, Http, HttpArgument, Place, Style};
use crate::support::outgoing::header::{self, HeaderMap, HeaderName, HeaderValue};
use crate::support::outgoing::{Bytes, Method, Request};
use serde_json::{Map, Value};

/// These say where a request goes or where it ends, so no argument may set them.
const NOT_FOR_ARGUMENTS: [HeaderName; 5] =
    [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::CONNECTION, header::UPGRADE];

/// All of a tool's request that does not depend on a call.
pub(super) struct Template {
    pub http: Http,
    method: Method,
    headers: HeaderMap,
    /// Whether a call with no argument for the body still sends one, such as `{}`.
    sends_empty_body: bool,
}

impl Template {
    pub fn new<'a>(http: &Http, api: &Api, mut arguments: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        http.check_request()?;
        let mut headers = HeaderMap::new();
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, */*;q=0.8"));
        for (name, text) in api.headers.iter().chain(&http.headers) {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text).ok());
            let (name, value) =
                header.ok_or_else(|| format!("the name or the text of the header `{name}` is not valid"))?;
            headers.insert(name, value);
        }
        let has_body = http.body.media_type.is_some() || arguments.any(|name| http.place_of(name) == Place::Body);
        Ok(Self {
            method: http.method().parse().map_err(|_| "its method is not valid")?,
            headers,
            sends_empty_body: has_body && !http.body.optional && http.body.argument.is_none(),
            http: http.clone(),
        })
    }

    pub fn is_idempotent(&self) -> bool {
        !matches!(self.method, Method::POST | Method::PATCH)
    }

    pub fn fill(
        &self,
        arguments: &Map<String, Value>,
        base: &Base,
        signature: &Signature,
    ) -> Result<Request<Bytes>, HttpError> {
        self.refuse_wire_names(arguments)?;
        let unlisted = HttpArgument::default();
        let given_in = |place: Place| -> Vec<Given> {
            // Only a body can say null. Elsewhere it means that the argument is left out.
            let is_sent = |value: &Value| place == Place::Body || !value.is_null();
            let sent = arguments.iter().filter(|(name, value)| is_sent(value) && self.http.place_of(name) == place);
            sent.map(|(argument, value)| {
                let how = self.http.arguments.get(argument).unwrap_or(&unlisted);
                Given { argument, wire_name: self.http.wire_name(argument), value, how }
            })
            .collect()
        };
        let (path, fixed_query) = path::fill(&self.http, &given_in(Place::Path))?;
        let signed = style::join(&signature.query, "&");
        let fixed = [base.url.query().unwrap_or_default(), &fixed_query, &signed];
        let is_fixed =
            |name: &str| fixed.iter().flat_map(|it| it.split('&')).any(|it| it.split('=').next() == Some(name));
        let query = style::join(&pairs(&given_in(Place::Query), is_fixed)?, "&");
        let query: Vec<_> = [fixed[0], fixed[1], &query, fixed[2]].into_iter().filter(|it| !it.is_empty()).collect();
        let url = format!("{}{path}{}{}", base.prefix, if query.is_empty() { "" } else { "?" }, query.join("&"));

        let mut request = Request::new(Bytes::new());
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = url
            .try_into()
            .map_err(|why| HttpError::Arguments(format!("they make a URL that cannot be sent: {why}")))?;
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        add_headers(headers, &given_in(Place::Header))?;
        headers.extend(signature.headers.clone());
        add_cookies(headers, &given_in(Place::Cookie), &signature.cookies)?;
        self.add_body(&mut request, &given_in(Place::Body))?;
        Ok(request)
    }

    /// An argument that the schema leaves open must not take the place of a renamed one, and so pass its checks by.
    fn refuse_wire_names(&self, arguments: &Map<String, Value>) -> Result<(), HttpError> {
        let http = &self.http;
        for listed in http.arguments.keys() {
            let wire_name = http.wire_name(listed);
            if arguments.contains_key(wire_name)
                && !http.arguments.contains_key(wire_name)
                && http.place_of(wire_name) == http.place_of(listed)
            {
                return Err(HttpError::argument(wire_name, format_args!("send it as `{listed}`")));
            }
        }
        Ok(())
    }

    fn add_body(&self, request: &mut Request<Bytes>, given: &[Given]) -> Result<(), HttpError> {
        if !given.is_empty() || self.sends_empty_body {
            let body::Written { media_type, bytes } = body::write(&self.http.body, given)?;
            // A header of the manifest's or an argument's wins, but cannot know the boundary.
            if media_type.contains("boundary=") || !request.headers().contains_key(header::CONTENT_TYPE) {
                let invalid = |_| HttpError::Setup(format!("`{media_type}` is not a media type"));
                request.headers_mut().insert(header::CONTENT_TYPE, media_type.as_str().try_into().map_err(invalid)?);
            }
            *request.body_mut() = bytes.into();
        }
        // Without it, some servers answer 411.
        if request.body().is_empty() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            request.headers_mut().insert(header::CONTENT_LENGTH, 0.into());
        }
        Ok(())
    }
}

/// The keys of an exploded object are the caller's choice, and must not stand in for a name that `is_fixed`.
fn pairs(given: &[Given], is_fixed: impl Fn(&str) -> bool) -> Result<Pairs, HttpError> {
    let mut all = Vec::new();
    for Given { argument, wire_name, value, how } in given {
        let style = how.style.unwrap_or(Style::Form);
        if style != Style::Json && style::is_empty(value) {
            continue;
        }
        let pairs = style::pairs(wire_name, value, style, how.explode, style::encode);
        if let Some((name, _)) = pairs.iter().find(|(name, _)| is_fixed(name)) {
            return Err(HttpError::argument(
                argument,
                format_args!("`{name}` is set by the server, and not by a call"),
            ));
        }
        all.extend(pairs);
    }
    Ok(all)
}

fn add_headers(headers: &mut HeaderMap, given: &[Given]) -> Result<(), HttpError> {
    for Given { argument, wire_name, value, how } in given {
        let name = HeaderName::try_from(*wire_name).ok().filter(|name| !NOT_FOR_ARGUMENTS.contains(name));
        let name = name.ok_or_else(|| HttpError::argument(argument, format_args!("no call can set `{wire_name}`")))?;
        let value = HeaderValue::from_bytes(style::text(wire_name, value, how, str::to_owned).as_bytes())
            .map_err(|_| HttpError::argument(argument, "a header cannot hold a line break or a control character"))?;
        headers.insert(name, value);
    }
    Ok(())
}

fn add_cookies(headers: &mut HeaderMap, given: &[Given], credentials: &Pairs) -> Result<(), HttpError> {
    let mut cookies = pairs(given, |name| credentials.iter().any(|(taken, _)| taken == name))?;
    cookies.extend_from_slice(credentials);
    if cookies.is_empty() {
        return Ok(());
    }
    let earlier = headers.get(header::COOKIE).map(|value| format!("{}; ", String::from_utf8_lossy(value.as_bytes())));
    let value = HeaderValue::try_from(earlier.unwrap_or_default() + &style::join(&cookies, "; "));
    headers.insert(header::COOKIE, value.map_err(|_| HttpError::Setup("a cookie's name is not valid".into()))?);
    Ok(())
}
