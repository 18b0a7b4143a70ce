//! A session for hosts without an async runtime. The async `Session` wraps this one.

use std::sync::Arc;

use discovery_tracker::{ListingReport, Touch};
use pollster::block_on;
use skill_expand::Cancel;
use skill_policy::{ApprovalRequest, Invoker, ToolCall, Verdict};
use skill_search::Hit;
use skill_types::{Diagnostic, Effort, SkillInfo, SkillName};

use crate::access_check::{self, AccessCheck};
use crate::callbacks::SessionInfo;
use crate::conversation::Conversation;
use crate::effect::Fork;
use crate::error::{Error, Restriction};
use crate::events::Events;
use crate::library::Library;
use crate::reply::{MessageKind, Reply, ToolResult};
use crate::search::Trial;
use crate::session_options::{ResolvedOptions, SessionOptions};
use crate::slash::SlashCommand;
use crate::state::SessionState;
use crate::status::{self, Explanation, SkillStatus};
use crate::tools::{SchemaStyle, Tool, ToolDefinition};

/// One conversation's view of a [`Library`]. Its methods may read files and run snippets, and wait
/// on the calling thread for any async callback.
///
/// Cloning is cheap, and the clone is independent of the original.
#[derive(Clone, Debug)]
pub struct Session {
    pub(crate) conversation: Conversation,
    cancel: Cancel,
}

impl Library {
    /// A new session that sees every skill, and does its disk work on the calling thread.
    pub fn blocking_session(&self) -> Session {
        Session::new(Conversation::new(
            self.clone(),
            ResolvedOptions::of_library(self.shared_options()),
        ))
    }

    /// A new blocking session with options of its own. It copies nothing of the shared catalog.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] for a private skill that cannot be loaded, a malformed denial, a
    /// working directory that is no folder, or a relative path where an absolute one is needed.
    pub fn blocking_session_with(&self, options: SessionOptions) -> Result<Session, Error> {
        let resolved = ResolvedOptions::new(options, self.options(), &self.snapshot())?;
        Ok(Session::new(Conversation::new(self.clone(), resolved)))
    }

    /// The [listing](Session::listing) of a session that has seen nothing yet.
    pub fn listing(&self) -> Option<String> {
        self.blocking_session().listing()
    }

    /// A skill as such a session [renders](Session::render) it. This reads its file.
    ///
    /// # Errors
    ///
    /// If there is no such skill, the invoker may not use it, or it cannot be read.
    pub fn render(&self, name: &str, arguments: &str, invoker: Invoker) -> Result<String, Error> {
        self.blocking_session().render(name, arguments, invoker)
    }
}

impl Session {
    /// The reminder that is due, if any: the listing at first, and then what has changed.
    /// [`prompt`](Self::prompt) and [`tools_finished`](Self::tools_finished) include it.
    pub fn poll(&mut self) -> Reply {
        block_on(self.events().poll())
    }

    /// Brings the methods that only look, such as [`listing`](Self::listing), up to date with the
    /// library, as any event does. The model's reminder stays due.
    pub fn catch_up(&mut self) {
        block_on(self.events().catch_up());
    }

    /// Takes a user's message, or in a subagent its task. The reply holds any reminder that is due,
    /// then that message with the skills that it invoked, then any suggestions. The last turn's
    /// grants end here.
    pub fn prompt(&mut self, text: &str) -> Reply {
        let _span = tracing::debug_span!("prompt").entered();
        block_on(self.events().prompt(text))
    }

    /// Runs a call of one of the [session's tools](Self::tool_definitions). `None` for any other.
    pub fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        let tool = self.own_tool(&call.name)?;
        Some(block_on(self.events().call_tool(tool, call)))
    }

    /// Loads a skill for one of the three invokers, in that invoker's envelope. In a subagent,
    /// [`Invoker::User`] has no more authority than the model.
    pub fn invoke(&mut self, name: &str, arguments: &str, invoker: Invoker) -> ToolResult {
        block_on(self.events().invoke(name, arguments, invoker))
    }

    /// The text that [`invoke`](Self::invoke) would give, for a host that keeps no state. It leaves
    /// the session as it is: no snippet runs, no power starts, nothing forks, and the text is whole
    /// each time.
    ///
    /// # Errors
    ///
    /// If there is no such skill, the invoker may not use it, or it cannot be read.
    pub fn render(&self, name: &str, arguments: &str, invoker: Invoker) -> Result<String, Error> {
        block_on(self.clone().events().render(name, arguments, invoker))
    }

    /// Loads the skills that an agent's definition lists. Put the messages ahead of its prompt.
    /// A skill that is missing or hidden from the model is left out, with an error.
    pub fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
        block_on(self.events().preload(&names))
    }

    /// Approves what an [`ApprovalNeeded`](crate::Effect::ApprovalNeeded) asked for. A command runs now, and the reply
    /// holds its output. Grants come into force, and the skill's held-back commands that they cover
    /// run too. For a fork, the reply holds a [`Fork`] to start in place of the first. Approving
    /// twice does nothing more.
    pub fn approve(&mut self, id: &str) -> Reply {
        block_on(self.events().approve(id))
    }

    /// Declines what an [`ApprovalNeeded`](crate::Effect::ApprovalNeeded) asked for. For a command, the reply tells the
    /// model to go on without it. Loading the skill again asks again.
    pub fn decline(&mut self, id: &str) -> Reply {
        let mut reply = Reply::default();
        match self.conversation.consent.decline(id) {
            Ok(Some(message)) => reply.say(MessageKind::Command, message),
            Ok(None) => {}
            Err(_) => reply.errors.push(Error::unknown_approval(id)),
        }
        reply
    }

    /// Judges a call by the grants and withdrawals in force, and by the host's deny rules.
    /// [`Verdict::NotCovered`] leaves it to the host's own permission check.
    pub fn permission(&mut self, call: &ToolCall) -> Verdict {
        block_on(self.events().permission(call))
    }

    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        block_on(self.events().tools_finished(calls))
    }

    /// Takes paths that were touched in some other way, such as files that the user attached.
    pub fn touched(&mut self, touches: &[Touch]) -> Reply {
        block_on(self.events().touched(touches))
    }

    /// The skills that the model may use, ranked against a query. Waits for the index. If the ranker
    /// panics there are no hits, and the library has a diagnostic.
    pub fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        block_on(self.events().search(query, limit)).unwrap_or_default()
    }

    /// Looks at the disk, the settings and the trust again, and asks each source anew.
    pub fn reload(&mut self) -> Reply {
        block_on(self.events().reload())
    }

    /// Takes the texts that the model has now, tool results included, however they are split or
    /// joined. The reply holds what it was told and has lost, as after [`compact`](Self::compact),
    /// and any reminder that is due. A text that was cut or reworded counts as lost.
    pub fn context(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
        let texts = Vec::from_iter(texts);
        block_on(self.events().context(texts.iter().map(AsRef::as_ref).collect()))
    }

    /// The conversation was compacted. The reply holds the listing again, gated and nested skills
    /// included, and then the loaded skills: newest first, at most 5,000 tokens each and 25,000 in
    /// all. Only those that were loaded since the last user message keep their arguments.
    pub fn compact(&mut self) -> Reply {
        block_on(self.events().context(Vec::new()))
    }

    /// Keeps a loaded skill out of what [`compact`](Self::compact) and [`context`](Self::context)
    /// bring back, until it is loaded again. Its powers are as they were.
    ///
    /// # Errors
    ///
    /// If there is no such skill, or it is not loaded.
    pub fn unload(&mut self, name: &str) -> Result<(), Error> {
        let Conversation { view, consent, loaded, .. } = &mut self.conversation;
        let access_check = AccessCheck {
            tracker: &view.tracker,
            environment: &view.environment,
            ledger: &consent.ledger,
        };
        let skill = access_check.find(name, Invoker::User)?.name.clone();
        // The user and the model may mean two skills by one name.
        let of_model = access_check::find_typed(&view.tracker, name);
        if loaded.unload(&skill) || of_model.is_some_and(|it| loaded.unload(&it.name)) {
            Ok(())
        } else {
            Err(Error::NotAllowed { skill, why: Restriction::NotLoaded })
        }
    }

    /// The conversation was cleared: gated and nested skills hide again, grants, approvals, requests
    /// and hooks end, and the reply holds a fresh listing.
    pub fn clear(&mut self) -> Reply {
        block_on(self.events().clear())
    }

    /// A session of its own for a subagent, with the same options and the same nested skills.
    /// It has been told nothing, and has no grants. What is withdrawn here stays withdrawn there,
    /// and its messages are the model's words, never the user's.
    pub fn subagent(&self) -> Self {
        Self::new(self.conversation.child(self.conversation.consent.ledger.subagent(), None))
    }

    /// The session for the subagent of a [`Fork`] that this session made. The fork's grants are in
    /// force there, for as long as that version of its skill is.
    pub fn fork(&self, fork: &Fork) -> Self {
        let ledger = self.conversation.consent.ledger.fork(&fork.skill, &fork.powers);
        Self::new(self.conversation.child(ledger, self.skill(fork.skill.as_str()).map(Arc::as_ref)))
    }

    /// The state, to store beside the conversation.
    pub fn save(&self) -> SessionState {
        SessionState(self.conversation.save())
    }

    /// Replaces this session's state with a stored one. No message is sent again. The next reply
    /// holds what changed on disk meanwhile, and hands over the hooks that still hold. If the state
    /// was saved in another project, its restrictions hold and its grants do not.
    pub fn restore(&mut self, state: SessionState) {
        block_on(self.events().restore(state.0));
    }

    /// Blocks until any review that is under way has ended, then [polls](Self::poll). Without
    /// this, the outcome comes with the first reply after the review's end.
    #[cfg(feature = "improve")]
    pub fn wait_for_review(&mut self) -> Reply {
        block_on(self.events().wait_for_review())
    }

    /// Writes a proposed improvement, unless the file has changed meanwhile or the skill is no
    /// longer the project's. Call it only once the user has seen the diff and agreed.
    #[cfg(feature = "improve")]
    pub fn accept_improvement(&mut self, id: &str) -> Reply {
        block_on(self.events().accept_improvement(id))
    }

    /// Passes on the assistant's last words, so that a review can understand an answer such as "yes,
    /// do that every time". They are context only, and never justify an update.
    #[cfg(feature = "improve")]
    pub fn assistant_said(&mut self, text: &str) {
        self.conversation.reviews.assistant_said(text);
    }

    /// Drops a proposed improvement. Its updates are not proposed again in this session.
    #[cfg(feature = "improve")]
    pub fn reject_improvement(&mut self, id: &str) -> Reply {
        block_on(self.events().reject_improvement(id))
    }

    /// The tools that the options turn on: by default `skill` and `search_skills`. They never change.
    pub fn tool_definitions(&self) -> Vec<ToolDefinition> {
        self.tool_definitions_in(SchemaStyle::Standard)
    }

    /// The same tools, with their schemas in the style that one API needs.
    pub fn tool_definitions_in(&self, style: SchemaStyle) -> Vec<ToolDefinition> {
        let options = self.conversation.view.options();
        Tool::all(options).map(|tool| tool.definition(options, style)).collect()
    }

    /// The slash commands for a menu, as of the last event. Pending skills are among them.
    pub fn commands(&self) -> Vec<SlashCommand> {
        let catalogs = self.conversation.view.tracker.catalogs();
        self.skills().filter_map(|skill| SlashCommand::of(skill, catalogs)).collect()
    }

    /// Every skill that exists for this session, gated and manual ones included, as of the last event.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.conversation.view.tracker.catalogs().skills()
    }

    /// Finds a skill by a name as someone typed it.
    pub fn skill(&self, name: &str) -> Option<&Arc<SkillInfo>> {
        access_check::find_typed(&self.conversation.view.tracker, name)
    }

    /// Whether the model may be shown the skill, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        let tracker = &self.conversation.view.tracker;
        tracker.get(skill.name.as_str()).is_some() && tracker.is_offered(skill)
    }

    /// The status of each of its skills as of the last event, shadowed ones last.
    pub fn statuses(&self) -> Vec<SkillStatus> {
        status::all(&self.conversation.view)
    }

    /// Why the skill of this name is offered or not, and what became of any other on the disk that
    /// has the name. This searches the project, and so is slow. A [narrowed
    /// view](Self::has_narrowed_view) is told only of its own skills.
    pub fn why(&self, name: &str) -> Explanation {
        block_on(self.clone().events().why(name))
    }

    /// Ranks a skill for a request among all that are on offer, as if its gate were open. It waits for
    /// the index, and leaves the session as it is.
    ///
    /// # Errors
    ///
    /// If there is no such skill, the model may not use it, or the ranker panics.
    pub fn trial(&self, name: &str, request: &str) -> Result<Trial, Error> {
        block_on(self.clone().events().trial(name, request))
    }

    /// The whole listing as of the last event, within the budget and without a reminder's tags, for
    /// a system prompt. It leaves the session as it is. `None` if no skill is on offer.
    pub fn listing(&self) -> Option<String> {
        self.conversation.view.tracker.listing()
    }

    /// The diagnostics about this session's skills. Unless its [view is
    /// narrowed](Self::has_narrowed_view), all the library's others are among them.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.conversation.view.diagnostics()
    }

    /// Whether its options keep any of the library's skills from it.
    pub fn has_narrowed_view(&self) -> bool {
        self.conversation.view.tracker.catalogs().is_filtered()
    }

    /// The path of a skill's file as this session's model is told it, if it is told any.
    pub fn shown_path(&self, skill: &SkillInfo) -> Option<String> {
        Some(skill.shown_path(self.conversation.view.environment.paths())?.into_owned())
    }

    /// Where its relative paths start and its commands run.
    pub fn cwd(&self) -> &std::path::Path {
        self.conversation.view.environment.cwd()
    }

    /// The session's identity, as the host's async callbacks get it.
    pub fn info(&self) -> &SessionInfo {
        &self.conversation.info
    }

    /// What a whole listing would cost and cut now.
    pub fn listing_report(&self) -> ListingReport {
        self.conversation.view.tracker.preview()
    }

    /// The requests that await [`approve`](Self::approve) or [`decline`](Self::decline), oldest
    /// first. A resumed session still has them.
    pub fn open_requests(&self) -> impl Iterator<Item = &ApprovalRequest> {
        self.conversation.consent.ledger.open_requests().iter().map(|open| &open.request)
    }

    /// A remote skill whose text the model has read without approval. While there is one, ask the
    /// user before running any code for the model, whatever the host would otherwise allow.
    pub fn unapproved_remote_skill(&self) -> Option<&SkillName> {
        self.conversation.consent.ledger.unapproved_remote_skill()
    }

    /// The library that the session was made from.
    pub fn library(&self) -> &Library {
        &self.conversation.view.library
    }

    /// While concise, no reminder is sent. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.conversation.view.tracker.set_concise(is_concise);
    }

    /// Sets `${SESSION_ID}`, which is otherwise made up.
    pub fn set_id(&mut self, id: &str) {
        self.conversation.set_id(id.to_owned());
    }

    /// Sets the name that the host's async callbacks are told, as for a subagent.
    pub fn set_name(&mut self, name: &str) {
        Arc::make_mut(&mut self.conversation.info).name = Some(name.to_owned());
    }

    /// Sets `${CLAUDE_EFFORT}`.
    pub fn set_effort(&mut self, effort: Effort) {
        Arc::make_mut(&mut self.conversation.variables).effort = Some(effort);
    }

    /// Lets another thread stop this session's snippets by raising `cancel`.
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    pub(crate) fn own_tool(&self, name: &str) -> Option<Tool> {
        Tool::named(name, self.conversation.view.options())
    }

    fn new(conversation: Conversation) -> Self {
        Self { conversation, cancel: Cancel::default() }
    }

    fn events(&mut self) -> Events<'_> {
        Events::new(&mut self.conversation, self.cancel.clone(), None)
    }
}
