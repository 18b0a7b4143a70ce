//! What a review reads of a conversation.

use serde::{Deserialize, Serialize};
use skill_support::text::truncate;

const MAX_MESSAGES: usize = 50;
const MAX_USER_BYTES: usize = 4096;
const MAX_ASSISTANT_BYTES: usize = 600;

/// One message of the user's, with what the assistant said just before it.
///
/// Only the user's words can justify an update. The assistant's are context, without which a message
/// such as "yes, do that every time" means nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct UserMessage {
    assistant: String,
    user: String,
}

/// Saved sessions hold a message without context as a plain string.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Alone(String),
    WithContext { assistant: String, user: String },
}

impl UserMessage {
    /// A message as the user typed it. Its first 4 KiB are kept.
    pub fn new(user: &str) -> Self {
        Self { assistant: String::new(), user: truncate(user.trim(), MAX_USER_BYTES).to_owned() }
    }

    /// Adds the assistant's words that the message answers. Their last 600 bytes are kept.
    #[must_use]
    pub fn after(self, assistant: &str) -> Self {
        Self { assistant: context_from(assistant), ..self }
    }

    /// The user's words.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The assistant's words before them. Empty if there were none.
    pub fn assistant(&self) -> &str {
        &self.assistant
    }
}

/// The end of an assistant's message, where its question or its summary stands.
pub(crate) fn context_from(assistant: &str) -> String {
    let text = assistant.trim();
    text[text.ceil_char_boundary(text.len().saturating_sub(MAX_ASSISTANT_BYTES))..].to_owned()
}

/// Adds a message unless it is empty, and keeps only the last 50.
pub(crate) fn push_bounded(user_messages: &mut Vec<UserMessage>, user_message: UserMessage) {
    if user_message.user.is_empty() {
        return;
    }
    if user_messages.len() >= MAX_MESSAGES {
        user_messages.remove(0);
    }
    user_messages.push(user_message);
}

impl<T: AsRef<str>> From<T> for UserMessage {
    fn from(user: T) -> Self {
        Self::new(user.as_ref())
    }
}

impl From<Stored> for UserMessage {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Alone(user) => Self::new(&user),
            Stored::WithContext { assistant, user } => Self::new(&user).after(&assistant),
        }
    }
}

impl From<UserMessage> for Stored {
    fn from(UserMessage { assistant, user }: UserMessage) -> Self {
        if assistant.is_empty() { Self::Alone(user) } else { Self::WithContext { assistant, user } }
    }
}
