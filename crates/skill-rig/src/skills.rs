//! The value that an agent is given, and where each of its runs gets its chat from.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_core::chat::{Chat, ChatState, Notice};
use agent_core::{Error, Library, SessionOptions, ToolDefinition};
use tokio::sync::Mutex;

pub(crate) type SharedChat = Arc<Mutex<Chat>>;

/// The skills of a library, for a rig agent. Give it to [`WithSkills::skills`](crate::WithSkills).
///
/// One agent may serve any number of conversations: each run learns what it needs from its
/// history. For one that keeps its approvals too, see [`conversation`](Self::conversation).
#[derive(Clone)]
pub struct Skills {
    library: Library,
    options: SessionOptions,
    is_for_subagent: bool,
    /// The chat of all runs, if they are one conversation.
    conversation: Option<SharedChat>,
    on_notice: Arc<dyn Fn(&Notice) + Send + Sync>,
    has_reported_library: Arc<AtomicBool>,
    pub(crate) tools: Arc<[ToolDefinition]>,
}

impl Skills {
    /// All the skills of the library, under its options.
    pub fn new(library: &Library) -> Self {
        let mut options = SessionOptions::default();
        // rig has no subagents of its own.
        options.forks = Some(false);
        Self {
            library: library.clone(),
            options,
            is_for_subagent: false,
            conversation: None,
            on_notice: Arc::new(|notice| drop(writeln!(std::io::stderr(), "skillgate: {notice}"))),
            has_reported_library: Arc::default(),
            tools: library.session().tool_definitions().into(),
        }
    }

    /// The same with options of its own, such as denials, a filter or an approver.
    ///
    /// # Errors
    ///
    /// If an option cannot be used.
    pub fn with_options(library: &Library, mut options: SessionOptions) -> Result<Self, Error> {
        options.forks = Some(false);
        let tools = library.blocking_session_with(options.clone())?.tool_definitions().into();
        Ok(Self { options, tools, ..Self::new(library) })
    }

    /// Hears of what did not load, and of what a skill asks for and does not get. By default that
    /// goes to standard error.
    #[must_use]
    pub fn on_notice(self, hear: impl Fn(&Notice) + Send + Sync + 'static) -> Self {
        Self { on_notice: Arc::new(hear), ..self }
    }

    /// For an agent that another calls as a tool. Its prompts are a model's words, so a `/name` in
    /// them has no more authority than the `skill` tool.
    #[must_use]
    pub fn for_subagent(&self) -> Self {
        Self { is_for_subagent: true, conversation: None, ..self.clone() }
    }

    /// For an agent whose runs are all one conversation, which goes on from `state` if there is one.
    /// It keeps what a history cannot hold: approvals, the output of snippets, and the skills that
    /// a summary has dropped. Its clones share it.
    ///
    /// # Errors
    ///
    /// If an option can no longer be used, such as a `cwd` that is gone.
    pub async fn conversation(&self, state: Option<ChatState>) -> Result<Self, Error> {
        let mut chat = self.new_chat().await?;
        if let Some(state) = state {
            chat.restore(state).await;
        }
        Ok(Self { conversation: Some(Arc::new(chat.into())), ..self.clone() })
    }

    /// The state of a [`conversation`](Self::conversation), to store beside its history. `None` for
    /// any other.
    pub async fn save(&self) -> Option<ChatState> {
        Some(self.conversation.as_ref()?.lock().await.save())
    }

    pub(crate) async fn chat_for_run(&self) -> Result<SharedChat, Error> {
        match &self.conversation {
            Some(chat) => Ok(Arc::clone(chat)),
            None => Ok(Arc::new(self.new_chat().await?.into())),
        }
    }

    /// An agent may be built for each conversation, and this need not be said each time.
    pub(crate) fn report_library(&self) {
        if !self.has_reported_library.swap(true, Ordering::Relaxed) {
            Notice::of_library(&self.library).iter().for_each(&*self.on_notice);
        }
    }

    pub(crate) fn report(&self, chat: &mut Chat) {
        chat.take_notices().iter().for_each(&*self.on_notice);
    }

    async fn new_chat(&self) -> Result<Chat, Error> {
        let chat = Chat::new(self.library.session_with(self.options.clone()).await?);
        Ok(if self.is_for_subagent { chat.subagent(None) } else { chat })
    }
}

impl fmt::Debug for Skills {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skills").field("library", &self.library).finish_non_exhaustive()
    }
}
