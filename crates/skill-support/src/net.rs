//! Network addresses.

use std::net::IpAddr;

/// Whether the host of a URL is this machine. An IPv6 address may have its brackets.
pub fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
