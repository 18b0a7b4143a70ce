//! What the server tells a model before any call.

use agent_core::SessionOptions;

use super::Server;

/// Claude Code cuts a server's instructions here.
const MAX_BYTES: usize = 2048;
const SEARCH_FIRST: &str = "Before you start a task, call `search_skills` with it: a skill may say \
    how it is done here. An empty query lists the skills.\n\n";

impl Server {
    /// The pointer to the search, and as much of the listing as fits after it.
    pub(super) fn instructions(&self) -> Option<String> {
        let pointer = if self.can_search { SEARCH_FIRST } else { "" };
        let mut options = SessionOptions::default();
        // The default budget counts four bytes as a token.
        options.budget = Some(agent_core::Budget::tokens((MAX_BYTES - pointer.len()) / 4));
        let whole = self.library.listing()?;
        if pointer.len() + whole.len() <= MAX_BYTES {
            return Some(pointer.to_owned() + &whole);
        }
        let short = self.library.blocking_session_with(options).ok()?.listing();
        Some(pointer.to_owned() + &short.unwrap_or_default())
    }
}
