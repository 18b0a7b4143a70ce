//! A framework's history as a chat sees it, and the changes that it asks for.

use serde::{Deserialize, Serialize};
use skill_policy::ToolCall;

/// One message of a history, or one tool result of a message that has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// Who wrote it.
    pub speaker: Speaker,
    /// Its text. Of a user's message with several parts, the first text.
    pub text: String,
    /// The framework's id for the message or the tool call, which tells equal texts apart.
    #[serde(default)]
    pub id: Option<String>,
    /// The call that a tool result answers.
    #[serde(default)]
    pub call: Option<ToolCall>,
}

/// Whose words an [`Entry`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// The user's own, or in a subagent its task.
    User,
    /// The model's, a tool's, a summary or the system prompt.
    Other,
}

impl Entry {
    /// A message of the user's own.
    pub fn user(text: impl Into<String>) -> Self {
        Self { speaker: Speaker::User, ..Self::other(text) }
    }

    /// The result of a tool call.
    pub fn tool(call: ToolCall, result: impl Into<String>) -> Self {
        Self { call: Some(call), ..Self::other(result) }
    }

    /// Any other message.
    pub fn other(text: impl Into<String>) -> Self {
        Self { speaker: Speaker::Other, text: text.into(), id: None, call: None }
    }

    /// The same, with the framework's id for it.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    pub(super) fn is_users(&self) -> bool {
        self.speaker == Speaker::User
    }
}

/// One change to a request. It is not for the stored history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Edit {
    /// The index of an entry.
    pub index: usize,
    /// Where the text goes.
    pub placement: Placement,
    /// The text.
    pub text: String,
}

/// Where the text of an [`Edit`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// In place of the text of the entry, which is the user's.
    Instead,
    /// As a user's message after the entry.
    After,
}
