//! The value that an agent is given, and where each of its runs gets its chat from.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_core::chat::{Chat, ChatState, Notice, NoticeCode};
use agent_core::{Effect, Error, Library, SessionOptions, ToolDefinition};
use rig_core::id::RunId;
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
    role: Role,
    /// The chat of all runs, if they are one conversation.
    conversation: Option<SharedChat>,
    /// The run that has started last in that conversation.
    latest_run: Arc<Mutex<Option<RunId>>>,
    on_notice: Arc<dyn Fn(&Notice) + Send + Sync>,
    has_reported_library: Arc<AtomicBool>,
    /// A subagent was made that cannot know which run has called it.
    has_unlinked_subagent: Arc<AtomicBool>,
    pub(crate) definitions: Arc<[ToolDefinition]>,
}

#[derive(Clone)]
enum Role {
    TopLevel,
    /// With the chat of the conversation that calls it, if that is known.
    Subagent(Option<SharedChat>),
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
            role: Role::TopLevel,
            conversation: None,
            latest_run: Arc::default(),
            on_notice: Arc::new(|notice| drop(writeln!(std::io::stderr(), "skillgate: {notice}"))),
            has_reported_library: Arc::default(),
            has_unlinked_subagent: Arc::default(),
            definitions: library.session().tool_definitions().into(),
        }
    }

    /// The same with options of its own, such as denials, a filter or an approver.
    ///
    /// # Errors
    ///
    /// If an option cannot be used.
    pub fn with_options(library: &Library, mut options: SessionOptions) -> Result<Self, Error> {
        options.forks = Some(false);
        let definitions = library.blocking_session_with(options.clone())?.tool_definitions().into();
        Ok(Self { options, definitions, ..Self::new(library) })
    }

    /// Hears of what did not load, and of what a skill asks for and does not get. By default that
    /// goes to standard error.
    #[must_use]
    pub fn on_notice(self, hear: impl Fn(&Notice) + Send + Sync + 'static) -> Self {
        Self { on_notice: Arc::new(hear), ..self }
    }

    /// For an agent that another calls as a tool. Its prompts are a model's words, so a `/name` in
    /// them has no more authority than the `skill` tool. It has the same options. Made from a
    /// [`conversation`](Self::conversation), it also keeps to the `disallowed-tools` in force there.
    #[must_use]
    pub fn for_subagent(&self) -> Self {
        if self.conversation.is_none() {
            self.has_unlinked_subagent.store(true, Ordering::Relaxed);
        }
        Self { role: Role::Subagent(self.conversation.clone()), conversation: None, ..self.clone() }
    }

    /// For an agent whose runs are all one conversation, which goes on from `state` if there is one.
    /// It keeps what a history cannot hold: approvals, the output of snippets, and the skills that
    /// a summary has dropped. Its clones share it, and it serves one run at a time.
    ///
    /// # Errors
    ///
    /// If an option can no longer be used, such as a `cwd` that is gone.
    pub async fn conversation(&self, state: Option<ChatState>) -> Result<Self, Error> {
        let mut chat = self.new_chat().await?;
        if let Some(state) = state {
            chat.restore(state).await;
        }
        Ok(Self {
            conversation: Some(Arc::new(chat.into())),
            latest_run: Arc::default(),
            ..self.clone()
        })
    }

    /// The state of a [`conversation`](Self::conversation), to store beside its history. `None` for
    /// any other.
    pub async fn save(&self) -> Option<ChatState> {
        Some(self.conversation.as_ref()?.lock().await.save())
    }

    /// `resumed` is the state that a paused run has carried.
    pub(crate) async fn chat_for_run(
        &self,
        resumed: Option<ChatState>,
    ) -> Result<SharedChat, Error> {
        let chat = match &self.conversation {
            Some(chat) => Arc::clone(chat),
            None => Arc::new(self.new_chat().await?.into()),
        };
        if let Some(state) = resumed {
            let mut chat = chat.lock().await;
            if !chat.has_begun() {
                chat.restore(state).await;
            }
        }
        Ok(chat)
    }

    pub(crate) async fn note_start(&self, run: RunId) {
        *self.latest_run.lock().await = Some(run);
    }

    /// A later run's message has ended this one's turn, and with it what its skills forbid.
    pub(crate) async fn is_overtaken(&self, run: RunId) -> bool {
        self.conversation.is_some() && *self.latest_run.lock().await != Some(run)
    }

    /// An agent may be built for each conversation, and this need not be said each time.
    pub(crate) fn report_library(&self) {
        if !self.has_reported_library.swap(true, Ordering::Relaxed) {
            Notice::of_library(&self.library).iter().for_each(&*self.on_notice);
        }
    }

    pub(crate) fn report(&self, chat: &mut Chat, effects: &[Effect]) {
        chat.take_notices().iter().for_each(&*self.on_notice);
        let withdraws = |effect: &Effect| matches!(effect, Effect::Invoked(it) if !it.powers.withdrawals.is_empty());
        if self.conversation.is_none()
            && self.has_unlinked_subagent.load(Ordering::Relaxed)
            && effects.iter().any(withdraws)
        {
            self.report_unguarded(
                "a skill's `disallowed-tools` reach only the subagents of a `conversation`",
            );
        }
    }

    pub(crate) fn report_unguarded(&self, message: &str) {
        (self.on_notice)(&Notice::new(NoticeCode::Unguarded, message));
    }

    async fn new_chat(&self) -> Result<Chat, Error> {
        if let Role::Subagent(Some(parent)) = &self.role {
            return Ok(parent.lock().await.subagent(None));
        }
        let chat = Chat::new(self.library.session_with(self.options.clone()).await?);
        Ok(if matches!(self.role, Role::TopLevel) { chat } else { chat.subagent(None) })
    }
}

impl fmt::Debug for Skills {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skills").field("library", &self.library).finish_non_exhaustive()
    }
}
