//! What a session hands back: messages for the model, and effects for the host.

use discovery_tracker::SkillUpdateEffects;
use serde::Serialize;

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
