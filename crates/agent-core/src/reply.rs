//! What a session hands back: messages for the model, and effects for the host.

use discovery_tracker::SkillUpdateEffects;
use serde::{Deserialize, Serialize};

use crate::effect::{Effect, Fork};
use crate::error::Error;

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
    /// All the messages as one, for an API that refuses two user messages in a row. For one that
    /// refuses a user message after a tool result, add its text to the last result.
    pub fn joined(&self) -> Option<Message> {
        match &self.messages[..] {
            [] => None,
            [only] => Some(only.clone()),
            several => {
                let texts: Vec<_> = several.iter().map(|message| &*message.content).collect();
                let content = texts.join("\n\n");
                Some(Message { role: Role::User, kind: MessageKind::Joined, content })
            }
        }
    }

    pub(crate) fn say(&mut self, kind: MessageKind, content: String) {
        self.messages.push(Message { role: Role::User, kind, content });
    }

    pub(crate) fn announce(&mut self, kind: MessageKind, update: Option<SkillUpdateEffects>) {
        let Some(update) = update else { return };
        if let Some(reminder) = update.reminder {
            self.say(kind, reminder);
        }
        self.effects.push(Effect::Listed(update.report));
    }
}

/// One message for the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Message {
    /// The role under which to send it.
    pub role: Role,
    /// What it is, so that a host can hide it from the user or keep it out of a summary.
    pub kind: MessageKind,
    /// Its text.
    pub content: String,
}

impl Message {
    /// A message with this text.
    pub fn new(role: Role, kind: MessageKind, content: impl Into<String>) -> Self {
        Self { role, kind, content: content.into() }
    }
}

/// What a [`Message`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MessageKind {
    /// The user's own message, with any skills that it invoked.
    Prompt,
    /// The reminder that lists all the skills.
    Listing,
    /// A reminder of the skills that are new, changed or gone.
    Update,
    /// A reminder of the skills that may bear on the user's message.
    Suggestion,
    /// A preloaded skill.
    Skill,
    /// Loaded skills that the context had lost.
    Reattached,
    /// What became of a command that was held back.
    Command,
    /// The result of one of the session's tools.
    ToolResult,
    /// Several of these, [joined](Reply::joined).
    Joined,
}

/// The role of a [`Message`]. Every message of a [`Reply`] is the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
            skill_types::text::escape_for_model(&format!("Error: {}", error.for_model()))
                .into_owned()
        });
        Self { content, error, effects }
    }

    /// The subagent to start, if the skill forks. Its answer should take the place of `content`.
    pub fn fork(&self) -> Option<&Fork> {
        self.effects.iter().find_map(Effect::as_fork)
    }
}
