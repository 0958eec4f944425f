//! URLs that a server names.

use hyper::{Response, Uri, header};

/// The URL that `reference` means in an answer from `base`.
pub fn resolve(base: &Uri, reference: &str) -> Option<Uri> {
    let base = fluent_uri::Iri::parse(base.to_string()).ok()?;
    let target = fluent_uri::IriRef::parse(reference).ok()?.resolve_against(&base).ok()?;
    target.to_uri().as_str().parse().ok()
}

/// Where `response` redirects a request for `from`, if it does.
pub fn redirect_target<B>(from: &Uri, response: &Response<B>) -> Option<Uri> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(header::LOCATION).filter(|_| is_redirect)?;
    resolve(from, str::from_utf8(location.as_bytes()).ok()?)
}

/// Whether two URLs have the same scheme, host and port, so that one may get the other's credentials.
pub fn is_same_origin(one: &Uri, other: &Uri) -> bool {
    let origin = |url: &Uri| {
        let default_port = if url.scheme_str() == Some("https") { 443 } else { 80 };
        (url.scheme().cloned(), url.host().map(str::to_ascii_lowercase), url.port_u16().unwrap_or(default_port))
    };
    origin(one) == origin(other)
}
