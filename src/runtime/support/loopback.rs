//! Whether an address stays on this machine.

use axum::http::Uri;
use std::net::IpAddr;

/// The address that `host` spells, with or without the brackets of IPv6.
pub(crate) fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

/// Whether `host` is `localhost` or a loopback address.
pub fn is_host(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || ip_address(host).is_some_and(|address| address.is_loopback())
}

/// Whether `host` can only mean this machine, which a proxy would take to mean its own.
pub(crate) fn is_this_machine(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    match ip_address(host) {
        Some(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => host.rsplit('.').next().is_some_and(is_host),
    }
}

/// Whether the host of `url` is `localhost` or a loopback address.
pub fn is_url(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_host))
}
