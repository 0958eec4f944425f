//! Which certificates are trusted.

use std::io;
use std::sync::Arc;
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

/// Reading the certificates takes milliseconds, so it waits for the first https request, and has its own thread.
pub(super) async fn connector() -> io::Result<&'static TlsConnector> {
    static CONNECTOR: OnceCell<TlsConnector> = OnceCell::const_new();
    CONNECTOR.get_or_try_init(async || tokio::task::spawn_blocking(load).await?).await
}

fn load() -> io::Result<TlsConnector> {
    // Mozilla's roots serve a container that has no certificates of its own.
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    let mut found = rustls_native_certs::load_native_certs();
    if std::env::var_os("SSL_CERT_FILE").is_some() {
        for error in &found.errors {
            crate::support::stderr::line(format_args!("warning: cannot use SSL_CERT_FILE or SSL_CERT_DIR: {error}"));
        }
        // The library has read that file in place of the system's certificates.
        for folder in openssl_probe::candidate_cert_dirs() {
            found.certs.extend(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
        }
    }
    roots.add_parsable_certificates(found.certs);
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds much faster than aws-lc")]
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into())
}
