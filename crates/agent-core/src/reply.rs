//! What a session hands back: messages for the model, and effects for the host.

use std::path::{Path, PathBuf};

use discovery_tracker::{ListingReport, SkillUpdateEffects};
use serde::{Deserialize, Serialize, Serializer};
use skill_types::{Effort, Hook, SkillName, ToolRule};

use crate::{ApprovalRequest, Error};

/// The answer to one event.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use = "the session takes it that these messages reach the model"]
#[non_exhaustive]
pub struct Reply {
    /// To append to the conversation, in order. Earlier messages never change.
    pub messages: Vec<Message>,
    /// For the host to act on or to show.
    pub effects: Vec<Effect>,
    /// What failed, for the user to see. The rest of the reply stands.
    pub errors: Vec<Error>,
}

impl Reply {
    pub(crate) fn say(&mut self, content: String) {
        self.messages.push(Message { role: Role::User, content });
    }

    pub(crate) fn announce(&mut self, update: Option<SkillUpdateEffects>) {
        if let Some(update) = update {
            update.reminder.into_iter().for_each(|reminder| self.say(reminder));
            self.effects.push(Effect::Listed(update.report));
        }
    }
}

/// One message for the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    /// Whose it is.
    pub role: Role,
    /// Its text.
    pub content: String,
}

/// The role of a [`Message`]. Every message of a [`Reply`] is the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The user's own message, or a reminder.
    User,
    /// The result of a tool call.
    Tool,
}

/// The result of a call to one of the session's own tools.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use = "the session takes it that this result reaches the model"]
#[non_exhaustive]
pub struct ToolResult {
    /// The text of the result, or of the error.
    pub content: String,
    /// Set if the call failed.
    pub error: Option<Error>,
    /// For the host to act on or to show.
    pub effects: Vec<Effect>,
}

impl ToolResult {
    pub(crate) fn new(outcome: Result<String, Error>, effects: Vec<Effect>) -> Self {
        let error = outcome.as_ref().err().cloned();
        let content = outcome.unwrap_or_else(|error| {
            skill_types::text::inert(&format!("Error: {error}")).into_owned()
        });
        Self { content, error, effects }
    }

    /// The subagent to start, if the skill forks. Its answer should take the place of `content`.
    pub fn fork(&self) -> Option<&Fork> {
        self.effects.iter().find_map(Effect::as_fork)
    }
}

/// Something that the host may have to do, or may want to show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// A reminder was sent; this is what it cost and cut.
    Listed(ListingReport),
    /// Gates opened.
    Activated {
        /// Their skills.
        skills: Vec<SkillName>,
    },
    /// A skill was loaded.
    Invoked(Box<Invocation>),
    /// A skill is to run in a subagent.
    Fork(Box<Fork>),
    /// Something was held back. [`Session::approve`](crate::Session::approve) lets it through.
    ApprovalNeeded(Box<ApprovalRequest>),
    /// An approval put a skill's grants and hooks in force.
    Approved {
        /// The skill.
        skill: SkillName,
        /// What now holds.
        #[serde(flatten)]
        powers: Powers,
    },
    /// The grants and withdrawals of these skills are over.
    GrantsEnded {
        /// The skills.
        skills: Vec<SkillName>,
    },
    /// [`Session::commands`](crate::blocking::Session::commands) would now answer differently.
    CommandsChanged,
    /// A review proposes a change to a skill. Nothing is written until the host accepts it.
    #[cfg(feature = "improve")]
    ImprovementProposed(Box<crate::Improvement>),
    /// A review came to nothing. This is for a log: the session is unaffected.
    #[cfg(feature = "improve")]
    ImprovementFailed {
        /// The skill.
        skill: SkillName,
        /// What went wrong, for a person.
        reason: String,
    },
}

impl Effect {
    /// The request for a subagent, if this is one.
    pub fn as_fork(&self) -> Option<&Fork> {
        if let Self::Fork(fork) = self { Some(fork) } else { None }
    }
}

/// Who invoked a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Invoker {
    /// The user typed `/name`.
    User,
    /// The model called the `skill` tool.
    Model,
    /// An agent's definition lists it.
    Preload,
}

/// What a skill changes about tools. Whatever lacks consent is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Powers {
    /// Approved in advance, until the next user message.
    pub grants: Vec<ToolRule>,
    /// Forbidden, until the next user message.
    pub withdrawals: Vec<ToolRule>,
    /// To register until the session ends. A skill's hooks come once, however often it loads.
    pub hooks: Vec<Hook>,
}

/// One invocation of a skill.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Invocation {
    /// The skill.
    pub skill: SkillName,
    /// Who invoked it.
    pub invoker: Invoker,
    /// What now holds in this session. A fork's powers are in its [`Fork`] instead.
    #[serde(flatten)]
    pub powers: Powers,
    /// The model for the rest of the turn.
    pub model: Option<String>,
    /// The effort for the rest of the turn.
    pub effort: Option<Effort>,
    /// The real paths of the `@path` files to attach. Each is in the skill, its plugin or the project.
    #[serde(serialize_with = "lossy_paths")]
    pub references: Vec<PathBuf>,
    /// The real path of the folder that the model may read without asking.
    #[serde(serialize_with = "lossy_path")]
    pub readable_dir: Option<PathBuf>,
    /// The same text was still in the context, so only a note was sent.
    pub already_loaded: bool,
}

/// A request to run a skill in a subagent that has none of the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fork {
    /// The skill.
    pub skill: SkillName,
    /// The type of subagent.
    pub agent: String,
    /// Its task.
    pub prompt: String,
    /// Whether the caller goes on without waiting.
    pub background: bool,
    /// Its model.
    pub model: Option<String>,
    /// Its effort.
    pub effort: Option<Effort>,
    /// What holds in its session.
    #[serde(flatten)]
    pub powers: Powers,
}

pub(crate) fn lossy_paths<S: Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn lossy_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
