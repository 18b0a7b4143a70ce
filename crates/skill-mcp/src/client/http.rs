//! Streamable HTTP.

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use skill_support::net::is_loopback;

use super::error::Error;
use crate::McpServer;

pub(super) fn transport(
    url: &str,
    server: &McpServer,
) -> Result<StreamableHttpClientTransport<Client>, Error> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| Error::Settings("`url` must begin with http:// or https://".into()))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.max_sse_event_size = server.limits.message_bytes;
    config.max_json_response_size = server.limits.message_bytes;
    for (name, value) in &server.headers {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, mut value) = header
            .ok_or_else(|| Error::Settings(format!("the header `{name}` is not valid HTTP")))?;
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    // This fails only if the host has chosen a provider already, and then that one is used.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    drop(rustls::crypto::ring::default_provider().install_default());
    // A connection whose event stream was not read to its end stalls the next request.
    let mut client = Client::builder().pool_max_idle_per_host(0).redirect(same_origin());
    if url.host_str().is_some_and(is_loopback) {
        client = client.no_proxy();
    }
    let client = client
        .build()
        .map_err(|error| Error::Start { what: "the HTTP client".into(), why: error.to_string() })?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// Headers, and with them the user's keys, go to no other server.
fn same_origin() -> Policy {
    Policy::custom(|attempt| match attempt.previous() {
        [first] if first.origin() == attempt.url().origin() => attempt.follow(),
        _ => attempt.stop(),
    })
}
