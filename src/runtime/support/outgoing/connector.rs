//! Opens connections: directly or through a proxy, with TLS or without.

use super::tls;
use crate::support::loopback;
use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio_rustls::rustls::pki_types::ServerName;
use tower_service::Service;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub(super) struct Connector {
    /// `None` for the connection to a proxy itself.
    proxies: Option<Arc<Matcher>>,
}

impl Connector {
    pub fn from_environment() -> Self {
        Self { proxies: Some(Arc::new(Matcher::from_env())) }
    }

    pub fn proxy_for(&self, url: &Uri) -> Option<Intercept> {
        self.proxies.as_ref()?.intercept(url).filter(|_| !url.host().is_some_and(loopback::is_this_machine))
    }

    async fn connect(self, url: Uri) -> Result<Stream, Failure> {
        let is_https = match url.scheme_str() {
            Some("https") => true,
            Some("http") => false,
            other => return Err(format!("only http and https are supported, not {}", other.unwrap_or("this")).into()),
        };
        let stream = match self.proxy_for(&url) {
            Some(proxy) => through(&proxy, &url, is_https)
                .await
                .map_err(|error| format!("the proxy {} failed: {}", proxy.uri(), describe(&*error)))?,
            None => {
                let mut tcp = HttpConnector::new();
                tcp.enforce_http(false);
                tcp.set_nodelay(true);
                Stream { io: Box::new(tcp.call(url.clone()).await?), is_forwarded: false }
            }
        };
        if !is_https {
            return Ok(stream);
        }
        let name = ServerName::try_from(url.host().unwrap_or_default().trim_matches(['[', ']']).to_owned())?;
        let secured = tls::connector().await?.connect(name, TokioIo::new(stream)).await?;
        Ok(Stream { io: Box::new(TokioIo::new(secured)), is_forwarded: false })
    }
}

async fn through(proxy: &Intercept, url: &Uri, is_https: bool) -> Result<Stream, Failure> {
    let mut direct = Connector { proxies: None };
    if !is_https {
        return Ok(Stream { is_forwarded: true, ..direct.call(proxy.uri().clone()).await? });
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    Ok(tunnel.call(url.clone()).await?)
}

/// An error with its causes, which is where hyper keeps what went wrong.
pub(super) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Stream, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, self.clone().connect(url));
        Box::pin(async { connecting.await.map_err(|_| format!("no connection within {CONNECT_TIMEOUT:?}"))? })
    }
}

trait Io: Read + Write + Send + Unpin {}

impl<T: Read + Write + Send + Unpin> Io for T {}

pub(super) struct Stream {
    io: Box<dyn Io>,
    /// Whether a proxy reads the requests, which must then name the whole URL.
    is_forwarded: bool,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl Read for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: ReadBufCursor<'_>) -> Poll<io::Result<()>> {
        // Many servers close without TLS's notice. hyper still sees a body that is shorter than its framing says.
        let read = Pin::new(&mut *self.io).poll_read(cx, buffer);
        read.map(|read| {
            read.or_else(|error| if error.kind() == ErrorKind::UnexpectedEof { Ok(()) } else { Err(error) })
        })
    }
}

impl Write for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.io).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.io).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_and_excepted_hosts_get_no_proxy() {
        let proxies = Matcher::builder().all("http://127.0.0.1:1").no(".inside.test").build_lossy();
        let connector = Connector { proxies: Some(Arc::new(proxies)) };
        let is_proxied = |host: &str| connector.proxy_for(&format!("https://{host}/").parse().unwrap()).is_some();
        for host in
            ["LOCALHOST.", "app.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "a.inside.test"]
        {
            assert!(!is_proxied(host), "{host}");
        }
        for host in ["localhost.test", "127.0.0.1.test", "outside.test"] {
            assert!(is_proxied(host), "{host}");
        }
    }
}
