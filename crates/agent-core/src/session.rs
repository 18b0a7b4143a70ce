//! The session for async hosts: the blocking one, moved off the runtime for each event.

use discovery_tracker::Touch;
use skill_expand::Cancel;
use skill_policy::{Invoker, ToolCall, Verdict};
use skill_search::Hit;
use skill_types::Effort;

use crate::blocking;
use crate::effect::Fork;
use crate::library::Library;
use crate::reply::{Reply, ToolResult};
use crate::state::SessionState;
use crate::threads::unblock;

/// One conversation's view of a [`Library`], for a tokio runtime.
///
/// Every method is cancel-safe: dropping its future kills any snippet that is running, and leaves
/// the session as it was. The methods that only look, such as `tool_definitions`, `commands` and
/// `save`, come from [`blocking::Session`] through `Deref`, and do not block.
#[derive(Clone, Debug)]
pub struct Session(blocking::Session);

impl Library {
    /// A new session. It reads no file and takes little memory.
    pub fn session(&self) -> Session {
        self.blocking_session().into()
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Session {
    /// Works on a clone, which becomes the session only if the caller is still waiting.
    async fn run<T: Send + 'static>(
        &mut self,
        event: impl FnOnce(&mut blocking::Session) -> T + Send + 'static,
    ) -> T {
        let (mut next, guard, span) =
            (self.0.clone(), CancelOnDrop(Cancel::default()), tracing::Span::current());
        let own = next.replace_cancel(guard.0.clone());
        let result;
        (result, self.0) = unblock(move || (span.in_scope(|| event(&mut next)), next)).await;
        self.0.set_cancel(own);
        result
    }

    /// Takes a user's message. The reply holds any reminder that is due, then that message with
    /// the skills that it invoked, then any suggestions. The last turn's grants end here.
    pub async fn prompt(&mut self, text: impl Into<String>) -> Reply {
        let text = text.into();
        self.run(move |session| session.prompt(&text)).await
    }

    /// Runs a call of the `skill` or `search_skills` tool. `None` for any other.
    pub async fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        let call = self.0.owns_tool(&call.name).then(|| call.clone())?;
        self.run(move |session| session.call_tool(&call)).await
    }

    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub async fn tools_finished(&mut self, calls: Vec<ToolCall>) -> Reply {
        self.run(move |session| session.tools_finished(&calls)).await
    }

    /// See [`blocking::Session::touched`].
    pub async fn touched(&mut self, touches: Vec<Touch>) -> Reply {
        self.run(move |session| session.touched(&touches)).await
    }

    /// The reminder that is due, if any: the listing at first, and then what has changed.
    pub async fn poll(&mut self) -> Reply {
        self.run(blocking::Session::poll).await
    }

    /// Waits until the library has moved on, after which [`poll`](Self::poll) may have news.
    pub async fn changed(&self) {
        let mut published = self.0.library().subscribe();
        // The sender lives as long as this session's library does.
        drop(published.wait_for(|snapshot| !self.0.is_current(snapshot)).await);
    }

    /// See [`blocking::Session::invoke`].
    pub async fn invoke(&mut self, name: &str, arguments: &str, invoker: Invoker) -> ToolResult {
        let (name, arguments) = (name.to_owned(), arguments.to_owned());
        self.run(move |session| session.invoke(&name, &arguments, invoker)).await
    }

    /// See [`blocking::Session::preload`].
    pub async fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
        self.run(move |session| session.preload(&names)).await
    }

    /// See [`blocking::Session::approve`].
    pub async fn approve(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(move |session| session.approve(&id)).await
    }

    /// See [`blocking::Session::decline`].
    pub async fn decline(&mut self, id: &str) -> Reply {
        self.0.decline(id)
    }

    /// See [`blocking::Session::permission`].
    pub async fn permission(&mut self, call: &ToolCall) -> Verdict {
        let call = call.clone();
        self.run(move |session| session.permission(&call)).await
    }

    /// See [`blocking::Session::search`].
    pub async fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        let query = query.to_owned();
        self.run(move |session| session.search(&query, limit)).await
    }

    /// See [`blocking::Session::compact`].
    pub async fn compact(&mut self) -> Reply {
        self.run(blocking::Session::compact).await
    }

    /// See [`blocking::Session::clear`].
    pub async fn clear(&mut self) -> Reply {
        self.run(blocking::Session::clear).await
    }

    /// See [`blocking::Session::reload`].
    pub async fn reload(&mut self) -> Reply {
        self.run(blocking::Session::reload).await
    }

    /// See [`blocking::Session::restore`].
    pub async fn restore(&mut self, state: SessionState) {
        self.run(move |session| session.restore(state)).await;
    }

    /// See [`blocking::Session::subagent`].
    pub fn subagent(&self) -> Self {
        Self(self.0.subagent())
    }

    /// See [`blocking::Session::fork`].
    pub fn fork(&self, fork: &Fork) -> Self {
        Self(self.0.fork(fork))
    }

    /// See [`blocking::Session::set_concise`].
    pub fn set_concise(&mut self, is_concise: bool) {
        self.0.set_concise(is_concise);
    }

    /// See [`blocking::Session::set_id`].
    pub fn set_id(&mut self, id: &str) {
        self.0.set_id(id);
    }

    /// See [`blocking::Session::set_effort`].
    pub fn set_effort(&mut self, effort: Effort) {
        self.0.set_effort(effort);
    }
}

#[cfg(feature = "improve")]
impl Session {
    /// See [`blocking::Session::wait_for_review`].
    pub async fn wait_for_review(&mut self) -> Reply {
        self.run(blocking::Session::wait_for_review).await
    }

    /// See [`blocking::Session::accept_improvement`]. Dropping the future does not stop the write.
    pub async fn accept_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(move |session| session.accept_improvement(&id)).await
    }

    /// See [`blocking::Session::reject_improvement`].
    pub async fn reject_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(move |session| session.reject_improvement(&id)).await
    }
}

impl std::ops::Deref for Session {
    type Target = blocking::Session;

    fn deref(&self) -> &blocking::Session {
        &self.0
    }
}

impl From<blocking::Session> for Session {
    fn from(session: blocking::Session) -> Self {
        Self(session)
    }
}
