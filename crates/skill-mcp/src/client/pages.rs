//! Walks a paged listing to its end, or to a limit.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use rmcp::model::{ClientRequest, ListPromptsRequest, ListSkillsRequest, PaginatedRequestParams};
use serde_json::Value;

use super::connection::Connection;
use super::error::Error;
use crate::McpLimits;

#[derive(Clone, Copy)]
pub(super) enum Listed {
    Skills,
    Prompts,
}

/// Hands each item to `take` untyped, so that a faulty one does not cost its page. After an error,
/// the items taken so far stand.
pub(super) fn walk(
    connection: &Connection,
    listed: Listed,
    limits: &McpLimits,
    mut take: impl FnMut(Value),
) -> Result<(), Error> {
    let started = Instant::now();
    let (mut cursor, mut cursors, mut bytes) = (None, HashSet::new(), 0);
    for _ in 0..limits.pages {
        let params = PaginatedRequestParams::default().with_cursor(cursor);
        let (key, request): (_, ClientRequest) = match listed {
            Listed::Skills => ("skills", ListSkillsRequest::with_param(params).into()),
            Listed::Prompts => ("prompts", ListPromptsRequest::with_param(params).into()),
        };
        let page = connection.call(|peer| async move { peer.send_request(request).await })?;
        let mut page = serde_json::to_value(page)?;
        bytes += page.to_string().len();
        if bytes > limits.listing_bytes {
            return Err(Error::Limit { name: "listing_bytes", value: limits.listing_bytes });
        }
        let Some(Value::Array(items)) = page.get_mut(key).map(Value::take) else {
            return Err(Error::Malformed(format!("a page has no list `{key}`")));
        };
        items.into_iter().for_each(&mut take);
        let Some(next) = page.get("nextCursor").and_then(Value::as_str) else { return Ok(()) };
        if !cursors.insert(cursors.hasher().hash_one(next)) {
            return Err(Error::CursorLoop);
        }
        if started.elapsed() > 10 * Duration::from_secs(limits.seconds.into()) {
            return Err(Error::SlowListing(limits.seconds));
        }
        cursor = Some(next.to_owned());
    }
    Err(Error::Limit { name: "pages", value: limits.pages })
}
