//! Skills for a framework that owns the message history and the loop.
//!
//! Frameworks trim and summarise their histories, and many do not store what a plug-in adds. So a
//! [`Chat`] leaves the stored history alone. Before each model request it is shown that history, and
//! answers with [`Edit`]s for that request. It repeats its earlier edits in the same places, which
//! keeps the prompt cache valid, and sends again whatever went with a message that was dropped.
//!
//! ```
//! use agent_core::chat::{Chat, Entry};
//! use agent_core::{Library, Options, Skill, Source};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let library = Library::without_disk(Options::default());
//! library.attach("own".parse()?, Source::skills([Skill::new("tone", "Answer in French.")]));
//! let mut chat = Chat::new(library.session());
//!
//! let step = chat.step(&[Entry::user("Hello")], Some(0)).await;
//! assert!(step.edits[0].text.contains("- tone") && step.edits[0].text.ends_with("Hello"));
//! # Ok(()) }
//! ```

mod additions;
mod entry;
mod notice;
mod state;

use serde::{Deserialize, Serialize};
use skill_policy::{NotCoveredReason, ToolCall, Verdict};
use skill_types::text::escape_for_model;

use self::additions::{Additions, Key};
pub use self::entry::{Edit, Entry, Placement, Speaker};
pub use self::notice::{Notice, NoticeCode};
pub use self::state::ChatState;
use crate::effect::{Effect, Fork};
use crate::reply::{Reply, ToolResult};
use crate::session::Session;

/// A [`Session`], with what it has added to a framework's history.
///
/// A new chat that is shown a history with earlier turns goes through them first, without running
/// or asking anything. So gates, loaded skills and restrictions come back even if no state was
/// kept. Only a [saved](Self::save) state also has the approvals, the output of snippets, and
/// whatever the history no longer holds. A history that goes back to an earlier turn, as when the
/// user retries or edits a message, is gone through afresh in the same way.
#[derive(Clone, Debug)]
pub struct Chat {
    session: Session,
    /// The session before any event, from which a chat starts again when the user retries a turn.
    unused: Session,
    additions: Additions,
    /// The last entry of the latest step. `None` before the first.
    last_seen: Option<Key>,
    /// For each of the latest turns, the history that came before it.
    turn_starts: Vec<Key>,
    /// Messages that wait for the next step.
    unsent: Vec<String>,
    notices: Vec<Notice>,
}

/// What one model request needs.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use = "the chat takes it that these edits reach the model"]
#[non_exhaustive]
pub struct Step {
    /// Every edit for this request, earlier ones included, in the order of the entries. An entry
    /// has at most one.
    pub edits: Vec<Edit>,
    /// For the host to act on or to show.
    pub effects: Vec<Effect>,
}

/// Whether a call of one of the framework's own tools may run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "verdict", content = "message", rename_all = "snake_case")]
pub enum Clearance {
    /// A skill's grant covers it, so the user need not be asked.
    Granted,
    /// No grant or denial applies, so the framework decides.
    NotCovered,
    /// It must not run. The model gets this text as the result.
    Refused(String),
}

impl Chat {
    /// A chat on a session that has had no event yet.
    pub fn new(session: Session) -> Self {
        Self {
            unused: session.clone(),
            session,
            additions: Additions::default(),
            last_seen: None,
            turn_starts: Vec::new(),
            unsent: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Whether it has seen a history, or was restored from a chat that had. Until then it does not
    /// know which skills are loaded, and so what they forbid.
    pub fn has_begun(&self) -> bool {
        self.last_seen.is_some()
    }

    /// Its session, for the tool definitions and other questions.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Prepares one model request, which is to hold `history`.
    ///
    /// `prompt` is the index of the user's new message. Give it once, at the first request of a
    /// turn, and never for a summary: that message has the user's authority.
    pub async fn step(&mut self, history: &[Entry], prompt: Option<usize>) -> Step {
        let keys = Key::of_each(history);
        let Some(&last) = keys.last() else { return Step::default() };
        let prompt = prompt.filter(|&at| history.get(at).is_some_and(Entry::is_users));
        let earlier = prompt.unwrap_or(history.len());
        // A subagent's restrictions come from its parent, and not from its history.
        if prompt.is_some()
            && self.turn_starts.contains(&Key::of_all(&keys[..earlier]))
            && !self.session.info().is_subagent
        {
            *self = Self::new(self.unused.clone());
        }
        // The work is done on a copy, so that a dropped future leaves no half of a replay.
        if !self.has_begun() && earlier > 0 {
            *self = self.clone().replayed(history, &keys, earlier).await;
        }
        self.additions.keep_only(&keys, prompt);

        let mut replies = vec![self.session.context(self.additions.texts(history, &keys)).await];
        let calls = self.new_calls(history, &keys);
        if !calls.is_empty() {
            replies.push(self.session.tools_finished(calls).await);
        }
        if let Some(at) = prompt {
            replies.push(self.session.prompt(&history[at].text).await);
            self.note_turn(&keys[..at]);
            self.notices.extend(notice::of_passed_over(&history[..at]));
        }

        let mut effects = Vec::new();
        for reply in replies {
            effects.extend(self.apply(reply));
        }
        let text = std::mem::take(&mut self.unsent).join("\n\n");
        match prompt {
            Some(at) => self.additions.replace(keys[at], &history[at], text),
            None => self.additions.append(last, &history[keys.len() - 1], &text),
        }
        self.last_seen = Some(last);
        Step { edits: self.additions.edits(history, &keys), effects }
    }

    /// Runs a call of one of the session's own tools. `None` for any other.
    pub async fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        let result = self.session.call_tool(call).await?;
        self.notices.extend(notice::of_effects(&result.effects, &self.session));
        self.notices.extend(notice::of_text(&result.content));
        Some(result)
    }

    /// Judges a call before the framework runs it. A framework has no one to ask about a doubtful
    /// call, so one that a denial may cover is refused too.
    pub async fn check(&mut self, call: &ToolCall) -> Clearance {
        let verdict = self.session.permission(call).await;
        let remote = self.session.unapproved_remote_skill();
        let refusal = match (verdict, remote) {
            (Verdict::Denied(rule), _) => {
                format!("the rule `{rule}` forbids it. Do not try to get around that.")
            }
            (Verdict::NotCovered(NotCoveredReason::MayBreak(rule)), _) => {
                self.notices.push(notice::of_doubt(&call.name, &rule));
                format!(
                    "it cannot be told whether the rule `{rule}` forbids it. Write it out plainly."
                )
            }
            (_, Some(skill)) if self.session.runs_code(call) => {
                format!("no code runs until the user approves the remote skill `{skill}`.")
            }
            (Verdict::Granted, _) => return Clearance::Granted,
            (Verdict::NotCovered(_), _) => return Clearance::NotCovered,
        };
        Clearance::Refused(
            escape_for_model(&format!("This call was not run: {refusal}")).into_owned(),
        )
    }

    /// Says yes to a request. The model hears of the outcome at the next step.
    pub async fn approve(&mut self, id: &str) -> Vec<Effect> {
        let reply = self.session.approve(id).await;
        self.apply(reply)
    }

    /// Says no to a request.
    pub async fn decline(&mut self, id: &str) -> Vec<Effect> {
        let reply = self.session.decline(id).await;
        self.apply(reply)
    }

    /// What has failed since the last call, or was asked for by a skill and is not carried out.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// The chat of a subagent, whose task has no more authority than the model. `fork` is the one
    /// that it carries out, if any.
    pub fn subagent(&self, fork: Option<&Fork>) -> Self {
        Self::new(fork.map_or_else(|| self.session.subagent(), |fork| self.session.fork(fork)))
    }

    /// The state, to store beside the history.
    pub fn save(&self) -> ChatState {
        ChatState {
            version: state::Version,
            session: self.session.save(),
            additions: self.additions.clone(),
            last_seen: self.last_seen,
            turn_starts: self.turn_starts.clone(),
            unsent: self.unsent.clone(),
        }
    }

    /// Takes up a stored state in place of this chat's own.
    pub async fn restore(&mut self, state: ChatState) {
        self.session.restore(state.session).await;
        self.additions = state.additions;
        self.last_seen = state.last_seen;
        self.turn_starts = state.turn_starts;
        self.unsent = state.unsent;
    }

    fn apply(&mut self, reply: Reply) -> Vec<Effect> {
        self.notices.extend(notice::of_effects(&reply.effects, &self.session));
        self.notices.extend(reply.errors.iter().map(Notice::from));
        for message in reply.messages {
            self.notices.extend(notice::of_text(&message.content));
            self.unsent.push(message.content);
        }
        reply.effects
    }

    fn note_turn(&mut self, before_it: &[Key]) {
        const MAX_TURN_STARTS: usize = 64;
        self.turn_starts.drain(..self.turn_starts.len().saturating_sub(MAX_TURN_STARTS - 1));
        self.turn_starts.push(Key::of_all(before_it));
    }

    /// The tool calls since the last step. Reporting one twice does no harm, so if the last step's
    /// entry is gone, this returns all of them.
    fn new_calls(&self, history: &[Entry], keys: &[Key]) -> Vec<ToolCall> {
        let after_last_step = keys.iter().position(|key| Some(*key) == self.last_seen);
        let last_batch = history.iter().rposition(|entry| entry.call.is_none());
        let seen = after_last_step.min(last_batch).map_or(0, |at| at + 1);
        history[seen..].iter().filter_map(|entry| entry.call.clone()).collect()
    }

    /// Replays the first `count` entries, which this chat has not seen, without running or asking
    /// anything.
    async fn replayed(mut self, history: &[Entry], keys: &[Key], count: usize) -> Self {
        let earlier = &history[..count];
        self.session.set_replaying(true);
        let mut calls = Vec::new();
        for (at, entry) in earlier.iter().enumerate() {
            // Of several messages in a row, only the last has started a turn.
            if entry.is_users() && !history.get(at + 1).is_some_and(Entry::is_users) {
                self.note_turn(&keys[..at]);
                let joined = self.session.prompt(&entry.text).await.joined();
                self.additions.replace(
                    keys[at],
                    entry,
                    joined.map(|it| it.content).unwrap_or_default(),
                );
            }
            if let Some(call) = entry.call.as_ref().filter(|call| !call.failed) {
                // The history has the result already.
                drop(self.session.call_tool(call).await);
                calls.push(call.clone());
            }
            let ends_batch = earlier.get(at + 1).is_none_or(|next| next.call.is_none());
            if ends_batch && !calls.is_empty() {
                let reply = self.session.tools_finished(std::mem::take(&mut calls)).await;
                if let Some(reminder) = reply.joined() {
                    self.additions.append(keys[at], entry, &reminder.content);
                }
            }
            self.last_seen = Some(keys[at]);
        }
        self.session.set_replaying(false);
        self
    }
}
