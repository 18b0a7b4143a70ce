//! Remembers the kind of client in a header, since a server over HTTP keeps no state.

use std::sync::{Arc, OnceLock};

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::service::RequestContext;

use super::arguments::ClientKind;

/// A client from before 2026-07-28 gives its name only once, but repeats this header. So the header
/// holds the kind of client, and no process has to.
pub(super) const SESSION_ID: &str = "mcp-session-id";

/// Takes the kind of client from the handler of `initialize` to the response's headers.
#[derive(Clone, Default)]
pub(super) struct Handshake(pub(super) Arc<OnceLock<ClientKind>>);

pub(super) fn remember(client: ClientKind, context: &RequestContext<RoleServer>) {
    let parts = context.extensions.get::<Parts>();
    if let Some(Handshake(slot)) = parts.and_then(|parts| parts.extensions.get()) {
        slot.get_or_init(|| client);
    }
}

pub(super) fn remembered(context: &RequestContext<RoleServer>) -> Option<ClientKind> {
    let header = context.extensions.get::<Parts>()?.headers.get(SESSION_ID)?;
    Some(ClientKind::named(header.to_str().ok()?))
}
