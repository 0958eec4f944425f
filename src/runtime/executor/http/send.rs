//! Sends a request: through its redirects, and again where that is safe.

use super::api::{is_web_url, origin};
use super::credentials::Signature;
use super::error::HttpError;
use super::style;
use crate::support::loopback;
use crate::support::outgoing::header::{AUTHORIZATION, RETRY_AFTER};
use crate::support::outgoing::{
    Body, Bytes, Client, MAX_REDIRECTS, Method, Request, Response, StatusCode, Uri, is_same_origin, redirect,
    redirect_target,
};
use crate::support::secrets::Secrets;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// The wait before each retry, unless the API names one.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
/// Bounds `Retry-After` for a call that has no time limit.
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

pub(super) const OUTCOME_UNKNOWN: &str =
    "its outcome is unknown: the API may have acted on it, so check before you send it again";

pub(super) struct Sender<'a> {
    pub client: &'a Client,
    pub signature: &'a Signature,
    pub secrets: &'a Secrets,
    pub is_idempotent: bool,
    pub deadline: Option<Instant>,
    pub max_download: usize,
}

/// One try at a request.
struct Attempt {
    outcome: io::Result<Response<Vec<u8>>>,
    /// The API has then had the request, whatever happened afterwards.
    was_redirected: bool,
}

impl Sender<'_> {
    /// The last reply, whatever its status.
    pub async fn send(&self, mut request: Request<Bytes>) -> Result<Response<Vec<u8>>, HttpError> {
        let (mut pauses, mut refused_token) = (PAUSES.into_iter(), None);
        loop {
            if let Some(oauth) = &self.signature.oauth {
                let token = Box::pin(oauth.authorization(self.client, self.secrets, refused_token.as_ref())).await;
                request.headers_mut().insert(AUTHORIZATION, token.map_err(HttpError::Failed)?);
            }
            let Attempt { outcome, was_redirected } = self.attempt(&request).await;
            // A 401 says that the request was not applied, so even a POST can be sent with a new token.
            let is_unauthorized = outcome.as_ref().is_ok_and(|reply| reply.status() == StatusCode::UNAUTHORIZED);
            let may_repeat = self.is_idempotent || !was_redirected;
            if is_unauthorized && may_repeat && self.signature.oauth.is_some() && refused_token.is_none() {
                refused_token = request.headers().get(AUTHORIZATION).cloned();
                continue;
            }
            match pauses.next().and_then(|usual| self.pause_after(&outcome, usual)) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return outcome.map_err(|error| self.failure(request.uri(), &error, was_redirected)),
            }
        }
    }

    /// How long to wait before a retry, if there is to be one.
    fn pause_after(&self, outcome: &io::Result<Response<Vec<u8>>>, usual: Duration) -> Option<Duration> {
        let pause = match outcome {
            _ if !self.is_idempotent => return None,
            Ok(reply) if matches!(reply.status().as_u16(), 408 | 429 | 502..=504) => {
                retry_after(reply).unwrap_or(usual)
            }
            Err(error) if matches!(error.kind(), ErrorKind::Other | ErrorKind::NotConnected) => usual,
            _ => return None,
        };
        let is_in_time = pause <= LONGEST_PAUSE && self.deadline.is_none_or(|end| Instant::now() + pause < end);
        is_in_time.then_some(pause)
    }

    fn failure(&self, url: &Uri, error: &io::Error, was_redirected: bool) -> HttpError {
        let origin = origin(url);
        HttpError::Failed(match error.kind() {
            ErrorKind::NotConnected if !was_redirected => {
                format!("cannot reach {origin}, so nothing was sent: {error}")
            }
            ErrorKind::FileTooLarge => error.to_string(),
            _ if self.is_idempotent => format!("the request to {origin} failed: {error}"),
            _ => format!("the request to {origin} failed ({error}), and {OUTCOME_UNKNOWN}"),
        })
    }

    async fn attempt(&self, request: &Request<Bytes>) -> Attempt {
        let mut was_redirected = false;
        let outcome = async {
            let mut response = self.client.send(request.clone()).await?;
            if response.status().is_redirection() {
                was_redirected = true;
                response = Box::pin(self.follow(request.clone(), response)).await?;
            }
            self.download(response).await
        };
        Attempt { outcome: outcome.await, was_redirected }
    }

    /// A redirect that is not safe to follow is the response.
    async fn follow(&self, mut request: Request<Bytes>, mut response: Response<Body>) -> io::Result<Response<Body>> {
        let mut is_at_home = true;
        for _ in 0..MAX_REDIRECTS {
            let target = redirect_target(request.uri(), &response).filter(|target| may_follow(request.uri(), target));
            let Some(target) = target else { return Ok(response) };
            // It would go on as a GET, whose success would hide that nothing was written.
            if response.status() == StatusCode::MOVED_PERMANENTLY && request.method() == Method::POST {
                return Ok(response);
            }
            is_at_home &= is_same_origin(request.uri(), &target);
            // A secret can be taken out of the query, but not out of the path.
            if !is_at_home && self.secrets.mask(target.path()) != target.path() {
                return Ok(response);
            }
            redirect(&mut request, response.status(), self.with_own_query(&target, is_at_home)?);
            response = self.client.send(request.clone()).await?;
        }
        Err(io::Error::new(ErrorKind::InvalidData, format!("it redirects {MAX_REDIRECTS} times or more")))
    }

    /// A redirect may drop the query or copy it. The API's origin gets the keys again, and any other gets no secret.
    fn with_own_query(&self, target: &Uri, is_at_home: bool) -> io::Result<Uri> {
        let keys = &self.signature.query;
        let keeps = |pair: &&str| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let is_key = keys.iter().any(|key| key.0 == name && (is_at_home || key.1 == value));
            !pair.is_empty() && !is_key && (is_at_home || self.secrets.mask(value) == value)
        };
        let signed = style::join(keys, "&");
        let mut query: Vec<_> = target.query().unwrap_or_default().split('&').filter(keeps).collect();
        if is_at_home && !signed.is_empty() {
            query.push(&signed);
        }
        let whole = target.to_string();
        let (address, mark) = (whole.split('?').next().unwrap_or_default(), if query.is_empty() { "" } else { "?" });
        format!("{address}{mark}{}", query.join("&")).parse().map_err(|why| io::Error::new(ErrorKind::InvalidData, why))
    }

    async fn download(&self, response: Response<Body>) -> io::Result<Response<Vec<u8>>> {
        let (head, body) = response.into_parts();
        match body.bytes(self.max_download).await {
            Ok(bytes) => Ok(Response::from_parts(head, bytes)),
            Err(error) => {
                let advice = if error.kind() == ErrorKind::FileTooLarge { "; ask for less" } else { "" };
                Err(io::Error::new(error.kind(), format!("the API answered {}, but {error}{advice}", head.status)))
            }
        }
    }
}

fn retry_after<B>(reply: &Response<B>) -> Option<Duration> {
    let text = reply.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

/// A redirect may not give up TLS, nor lead from outside to this machine or a private address.
fn may_follow(from: &Uri, to: &Uri) -> bool {
    let loses_tls = from.scheme_str() == Some("https") && to.scheme_str() != Some("https");
    is_web_url(to) && !loses_tls && (is_private(from) || !is_private(to))
}

fn is_private(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    loopback::is_this_machine(host)
        || match loopback::ip_address(host).map(|address| address.to_canonical()) {
            Some(IpAddr::V4(address)) => address.is_private() || address.is_link_local(),
            Some(IpAddr::V6(address)) => address.is_unique_local() || address.is_unicast_link_local(),
            None => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_neither_gives_up_tls_nor_leads_inside() {
        let follows = |from: &str, to: &str| may_follow(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("https://api.test/", "https://files.test/"));
        assert!(follows("http://api.test/", "https://api.test/"));
        assert!(follows("http://10.0.0.1/", "http://10.0.0.2/"));
        for to in
            ["http://api.test/", "ftp://api.test/", "https://localhost/", "https://10.0.0.1/", "https://[fe80::1]/"]
        {
            assert!(!follows("https://api.test/", to), "{to}");
        }
    }
}
