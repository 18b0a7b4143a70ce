//! The session for async hosts.

use std::path::PathBuf;

use discovery_tracker::Touch;
use skill_policy::{Invoker, ToolCall, Verdict};
use skill_search::Hit;
use skill_types::Effort;

use crate::blocking;
use crate::callbacks::BoxFuture;
use crate::driver;
use crate::effect::Fork;
use crate::error::Error;
use crate::events::Events;
use crate::library::Library;
use crate::reply::{Reply, ToolResult};
use crate::search::Trial;
use crate::session_options::SessionOptions;
use crate::state::SessionState;
use crate::status::Explanation;

/// One conversation's view of a [`Library`], for a tokio runtime.
///
/// An event stays on the caller's task unless it needs the disk or one of the host's blocking
/// callbacks, and holds no thread while it waits for an async one.
///
/// Every method is cancel-safe. Dropping its future kills any command that is running, and undoes
/// the event apart from what really happened: a yes is not asked for again, a request whose command
/// started is closed, and the next reply has an [`Interrupted`](crate::Effect::Interrupted) for each
/// such command.
///
/// The methods that only look, such as `tool_definitions`, `commands`, `listing` and `save`, come
/// from [`blocking::Session`] through `Deref`, and do not block.
#[derive(Clone, Debug)]
pub struct Session(blocking::Session);

impl Library {
    /// A new session that sees every skill. It reads no file and takes little memory.
    pub fn session(&self) -> Session {
        self.blocking_session().into()
    }

    /// A new session with options of its own.
    ///
    /// # Errors
    ///
    /// As [`blocking_session_with`](Self::blocking_session_with).
    pub async fn session_with(&self, options: SessionOptions) -> Result<Session, Error> {
        let names_folders = options.cwd.is_some() || options.paths.is_some();
        let library = self.clone();
        let open = move || library.blocking_session_with(options).map(Session);
        if names_folders && self.snapshot().scan.has_disk() {
            crate::threads::unblock(open).await
        } else {
            open()
        }
    }
}

impl Session {
    async fn run<T: Send + 'static>(
        &mut self,
        event: impl for<'a> FnOnce(&'a mut Events<'_>) -> BoxFuture<'a, T> + Send + 'static,
    ) -> T {
        driver::run(&mut self.0.conversation, event).await
    }

    pub(crate) fn set_replaying(&mut self, is_replaying: bool) {
        self.0.conversation.is_replaying = is_replaying;
    }

    /// Whether the call is a shell's, or may be.
    pub(crate) fn runs_code(&self, call: &ToolCall) -> bool {
        self.0.conversation.view.options().tools.action(call).runs_code()
    }

    /// Takes a user's message. The reply holds any reminder that is due, then that message with
    /// the skills that it invoked, then any suggestions. The last turn's grants end here.
    pub async fn prompt(&mut self, text: impl Into<String>) -> Reply {
        let text = text.into();
        self.run(|it| Box::pin(async move { it.prompt(&text).await })).await
    }

    /// Runs a call of one of the session's own tools. `None` for any other.
    pub async fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        let (tool, call) = (self.0.own_tool(&call.name)?, call.clone());
        Some(self.run(move |it| Box::pin(async move { it.call_tool(tool, &call).await })).await)
    }

    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub async fn tools_finished(&mut self, calls: Vec<ToolCall>) -> Reply {
        self.run(|it| Box::pin(async move { it.tools_finished(&calls).await })).await
    }

    /// See [`blocking::Session::touched`].
    pub async fn touched(&mut self, touches: Vec<Touch>) -> Reply {
        self.run(|it| Box::pin(async move { it.touched(&touches).await })).await
    }

    /// The same for paths that may be files or folders. If the model's files are elsewhere, a
    /// folder's path must end in `/`.
    pub async fn touched_paths(&mut self, paths: Vec<PathBuf>) -> Reply {
        self.run(|it| Box::pin(it.touched_paths(paths))).await
    }

    /// The reminder that is due, if any: the listing at first, and then what has changed.
    pub async fn poll(&mut self) -> Reply {
        self.run(|it| Box::pin(it.poll())).await
    }

    /// See [`blocking::Session::catch_up`].
    pub async fn catch_up(&mut self) {
        self.run(|it| Box::pin(it.catch_up())).await;
    }

    /// Waits until the library has moved on since the last reminder was due, after which
    /// [`poll`](Self::poll) may have news.
    pub async fn changed(&self) {
        self.0.library().newer_than(self.0.conversation.polled).await;
    }

    /// See [`blocking::Session::invoke`].
    pub async fn invoke(&mut self, name: &str, arguments: &str, invoker: Invoker) -> ToolResult {
        let (name, arguments) = (name.to_owned(), arguments.to_owned());
        self.run(move |it| Box::pin(async move { it.invoke(&name, &arguments, invoker).await }))
            .await
    }

    /// See [`blocking::Session::render`].
    ///
    /// # Errors
    ///
    /// If there is no such skill, the invoker may not use it, or it cannot be read.
    pub async fn render(
        &self,
        name: &str,
        arguments: &str,
        invoker: Invoker,
    ) -> Result<String, Error> {
        let (name, arguments, mut copy) = (name.to_owned(), arguments.to_owned(), self.clone());
        copy.run(move |it| Box::pin(async move { it.render(&name, &arguments, invoker).await }))
            .await
    }

    /// See [`blocking::Session::preload`].
    pub async fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
        self.run(|it| Box::pin(async move { it.preload(&names).await })).await
    }

    /// See [`blocking::Session::approve`].
    pub async fn approve(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(|it| Box::pin(async move { it.approve(&id).await })).await
    }

    /// See [`blocking::Session::decline`].
    pub async fn decline(&mut self, id: &str) -> Reply {
        self.0.decline(id)
    }

    /// See [`blocking::Session::permission`].
    pub async fn permission(&mut self, call: &ToolCall) -> Verdict {
        let call = call.clone();
        self.run(|it| Box::pin(async move { it.permission(&call).await })).await
    }

    /// See [`blocking::Session::search`].
    pub async fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        let query = query.to_owned();
        let hits = self.run(move |it| Box::pin(async move { it.search(&query, limit).await }));
        hits.await.unwrap_or_default()
    }

    /// See [`blocking::Session::why`].
    pub async fn why(&self, name: &str) -> Explanation {
        let (name, mut copy) = (name.to_owned(), self.clone());
        copy.run(move |it| Box::pin(async move { it.why(&name).await })).await
    }

    /// See [`blocking::Session::trial`].
    ///
    /// # Errors
    ///
    /// If there is no such skill, the model may not use it, or the ranker panics.
    pub async fn trial(&self, name: &str, request: &str) -> Result<Trial, Error> {
        let (name, request, mut copy) = (name.to_owned(), request.to_owned(), self.clone());
        copy.run(move |it| Box::pin(async move { it.trial(&name, &request).await })).await
    }

    /// See [`blocking::Session::context`].
    pub async fn context(&mut self, texts: impl IntoIterator<Item = impl Into<String>>) -> Reply {
        let texts: Vec<String> = texts.into_iter().map(Into::into).collect();
        self.run(|it| {
            Box::pin(async move { it.context(texts.iter().map(String::as_str).collect()).await })
        })
        .await
    }

    /// See [`blocking::Session::compact`].
    pub async fn compact(&mut self) -> Reply {
        self.run(|it| Box::pin(it.context(Vec::new()))).await
    }

    /// See [`blocking::Session::clear`].
    pub async fn clear(&mut self) -> Reply {
        self.run(|it| Box::pin(it.clear())).await
    }

    /// See [`blocking::Session::reload`].
    pub async fn reload(&mut self) -> Reply {
        self.run(|it| Box::pin(it.reload())).await
    }

    /// See [`blocking::Session::restore`].
    pub async fn restore(&mut self, state: SessionState) {
        self.run(|it| Box::pin(it.restore(state.0))).await;
    }

    /// See [`blocking::Session::subagent`].
    pub fn subagent(&self) -> Self {
        Self(self.0.subagent())
    }

    /// See [`blocking::Session::fork`].
    pub fn fork(&self, fork: &Fork) -> Self {
        Self(self.0.fork(fork))
    }

    /// See [`blocking::Session::unload`].
    ///
    /// # Errors
    ///
    /// If there is no such skill, or it is not loaded.
    pub fn unload(&mut self, name: &str) -> Result<(), Error> {
        self.0.unload(name)
    }

    /// See [`blocking::Session::set_concise`].
    pub fn set_concise(&mut self, is_concise: bool) {
        self.0.set_concise(is_concise);
    }

    /// See [`blocking::Session::set_id`].
    pub fn set_id(&mut self, id: &str) {
        self.0.set_id(id);
    }

    /// See [`blocking::Session::set_name`].
    pub fn set_name(&mut self, name: &str) {
        self.0.set_name(name);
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
        self.run(|it| Box::pin(it.wait_for_review())).await
    }

    /// See [`blocking::Session::accept_improvement`]. Dropping the future does not stop the write.
    pub async fn accept_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(|it| Box::pin(async move { it.accept_improvement(&id).await })).await
    }

    /// See [`blocking::Session::assistant_said`].
    pub fn assistant_said(&mut self, text: &str) {
        self.0.assistant_said(text);
    }

    /// See [`blocking::Session::reject_improvement`].
    pub async fn reject_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(|it| Box::pin(async move { it.reject_improvement(&id).await })).await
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
