//! A session for hosts without an async runtime. [`crate::Session`] wraps this one.

use std::sync::Arc;

use discovery_tracker::{ListingReport, Touch};
use pollster::block_on;
use skill_expand::Cancel;
use skill_policy::{ApprovalRequest, Invoker, ToolCall, Verdict};
use skill_search::Hit;
use skill_types::{Effort, SkillInfo, SkillName};

use crate::admission;
use crate::conversation::Conversation;
use crate::effect::Fork;
use crate::error::Error;
use crate::events::Events;
use crate::library::Library;
use crate::outside::ThisThread;
use crate::reply::{Reply, ToolResult};
use crate::slash::SlashCommand;
use crate::snapshot::Snapshot;
use crate::state::SessionState;
use crate::tools::{self, ToolDefinition};

/// One conversation's view of a [`Library`]. Its methods may read files and run snippets.
///
/// A clone is cheap, and goes its own way from there.
#[derive(Clone, Debug)]
pub struct Session {
    parts: Conversation,
    cancel: Cancel,
}

impl Library {
    /// A new session that does its disk work on the calling thread.
    pub fn blocking_session(&self) -> Session {
        Session::new(Conversation::new(self.clone()))
    }
}

impl Session {
    /// The reminder that is due, if any: the listing at first, and then what has changed.
    /// [`prompt`](Self::prompt) and [`tools_finished`](Self::tools_finished) include it.
    pub fn poll(&mut self) -> Reply {
        self.parts.poll()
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
        self.owns_tool(&call.name).then(|| block_on(self.events().call_tool(call)))
    }

    /// Loads a skill for one of the three invokers, in that invoker's envelope. In a subagent,
    /// [`Invoker::User`] has no more authority than the model.
    pub fn invoke(&mut self, name: &str, arguments: &str, invoker: Invoker) -> ToolResult {
        block_on(self.events().invoke(name, arguments, invoker))
    }

    /// Loads the skills that an agent's definition lists. Put the messages ahead of its prompt.
    /// A skill that is missing or hidden from the model is left out, with an error.
    pub fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        block_on(self.events().preload(names))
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
        match self.parts.consent.decline(id) {
            Ok(Some(message)) => reply.say(message),
            Ok(None) => {}
            Err(_) => reply.errors.push(Error::unknown_approval(id)),
        }
        reply
    }

    /// Judges a call by the grants and withdrawals in force, and by the host's deny rules.
    /// [`Verdict::NotCovered`] leaves it to the host's own permission check.
    pub fn permission(&mut self, call: &ToolCall) -> Verdict {
        self.parts.permission(call)
    }

    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        block_on(self.events().tools_finished(calls))
    }

    /// Takes paths that were touched in some other way, such as files that the user attached.
    pub fn touched(&mut self, touches: &[Touch]) -> Reply {
        let workspace = self.parts.view.tracker.workspace();
        let absolute = |touch: &Touch| Touch { path: workspace.absolute(&touch.path), ..*touch };
        let opened = self.parts.view.touch(touches.iter().map(absolute).collect());
        self.parts.report_opened_gates(opened);
        self.poll()
    }

    /// The skills that the model may use, ranked against a query. Waits for the index.
    pub fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        self.parts.catch_up();
        self.parts.view.search(query, limit)
    }

    /// Looks at the disk, the settings and the trust again, and asks each source anew.
    pub fn reload(&mut self) -> Reply {
        self.parts.view.reload();
        self.poll()
    }

    /// The conversation was compacted. The reply holds the listing again, gated and nested skills
    /// included, and then the loaded skills as history: newest first, without their arguments, at
    /// most 5,000 tokens each and 25,000 in all.
    pub fn compact(&mut self) -> Reply {
        self.parts.compact()
    }

    /// The conversation was cleared: gated and nested skills hide again, grants, approvals, requests
    /// and hooks end, and the reply holds a fresh listing.
    pub fn clear(&mut self) -> Reply {
        self.parts.clear();
        self.poll()
    }

    /// A session of its own for a subagent, on the same library and with the same nested skills.
    /// It has been told nothing, and has no grants. What is withdrawn here stays withdrawn there,
    /// and its messages are the model's words, never the user's.
    pub fn subagent(&self) -> Self {
        Self::new(self.parts.child(self.parts.consent.ledger.subagent()))
    }

    /// The session for the subagent of a [`Fork`] that this session made. The fork's grants are in
    /// force there, for as long as that version of its skill is.
    pub fn fork(&self, fork: &Fork) -> Self {
        Self::new(self.parts.child(self.parts.consent.ledger.fork(&fork.skill, &fork.powers)))
    }

    /// The state, to store beside the conversation.
    pub fn save(&self) -> SessionState {
        SessionState(self.parts.save())
    }

    /// Takes up a stored state in place of this session's own. No message is sent again. The next
    /// reply holds what changed on disk meanwhile, and hands over the hooks that still hold. In
    /// another project than the state's, only its restrictions hold.
    pub fn restore(&mut self, state: SessionState) {
        self.parts.restore(state.0);
    }

    /// Blocks until any review that is under way has ended, then [polls](Self::poll). Without
    /// this, the outcome comes with the first reply after the review's end.
    #[cfg(feature = "improve")]
    pub fn wait_for_review(&mut self) -> Reply {
        self.parts.reviews.wait();
        self.poll()
    }

    /// Writes a proposed improvement, unless the file has changed meanwhile or the skill is no
    /// longer the project's. Call it only once the user has seen the diff and agreed.
    #[cfg(feature = "improve")]
    pub fn accept_improvement(&mut self, id: &str) -> Reply {
        self.parts.catch_up();
        let Conversation { view, reviews, .. } = &mut self.parts;
        let written = reviews.accept(id, |path| view.skill_in(path).is_some());
        let outcome = written.map(|path| view.library.refresh(&[path]));
        Reply { errors: outcome.err().into_iter().collect(), ..self.poll() }
    }

    /// Drops a proposed improvement. Its updates are not proposed again in this session.
    #[cfg(feature = "improve")]
    pub fn reject_improvement(&mut self, id: &str) -> Reply {
        Reply { errors: self.parts.reviews.reject(id).err().into_iter().collect(), ..self.poll() }
    }

    /// The `skill` tool and, unless it is turned off, `search_skills`. They never change.
    pub fn tool_definitions(&self) -> Vec<ToolDefinition> {
        tools::definitions(self.library().options().search_tool)
    }

    /// The slash commands for a menu, as of the last event. Pending skills are among them.
    pub fn commands(&self) -> Vec<SlashCommand> {
        self.skills().filter_map(|skill| SlashCommand::of(skill)).collect()
    }

    /// Every skill of this session, hidden ones included, as of the last event.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.parts.view.skills()
    }

    /// Finds a skill by a name as someone typed it.
    pub fn skill(&self, name: &str) -> Option<&Arc<SkillInfo>> {
        admission::typed(&self.parts.view.tracker, name)
    }

    /// Whether the model may be shown the skill, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        self.parts.view.tracker.is_offered(skill)
    }

    /// What a whole listing would cost and cut now.
    pub fn listing_report(&self) -> ListingReport {
        self.parts.view.tracker.preview()
    }

    /// The requests that await [`approve`](Self::approve) or [`decline`](Self::decline), oldest
    /// first. A resumed session still has them.
    pub fn open_requests(&self) -> impl Iterator<Item = &ApprovalRequest> {
        self.parts.consent.ledger.open_requests().iter().map(|open| &open.request)
    }

    /// A remote skill whose text the model has read without approval. While there is one, ask the
    /// user before running any code for the model, whatever the host would otherwise allow.
    pub fn unapproved_remote_skill(&self) -> Option<&SkillName> {
        self.parts.consent.ledger.unapproved_remote_skill()
    }

    /// The library that it draws on.
    pub fn library(&self) -> &Library {
        &self.parts.view.library
    }

    /// While concise, no reminder is sent. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.parts.view.tracker.set_concise(is_concise);
    }

    /// Sets `${SESSION_ID}`, which is otherwise made up.
    pub fn set_id(&mut self, id: &str) {
        Arc::make_mut(&mut self.parts.variables).session_id = Some(id.to_owned());
    }

    /// Sets `${CLAUDE_EFFORT}`.
    pub fn set_effort(&mut self, effort: Effort) {
        Arc::make_mut(&mut self.parts.variables).effort = Some(effort);
    }

    /// Lets another thread stop this session's snippets by raising `cancel`.
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    pub(crate) fn replace_cancel(&mut self, cancel: Cancel) -> Cancel {
        std::mem::replace(&mut self.cancel, cancel)
    }

    pub(crate) fn owns_tool(&self, name: &str) -> bool {
        name == tools::SKILL || (name == tools::SEARCH && self.library().options().search_tool)
    }

    pub(crate) fn is_current(&self, snapshot: &Arc<Snapshot>) -> bool {
        Arc::ptr_eq(&self.parts.view.snapshot, snapshot)
    }

    fn new(parts: Conversation) -> Self {
        Self { parts, cancel: Cancel::default() }
    }

    fn events(&mut self) -> Events<'_, ThisThread<'_>> {
        let outside = ThisThread { library: self.library().clone(), cancel: &self.cancel };
        Events { parts: &mut self.parts, outside }
    }
}
