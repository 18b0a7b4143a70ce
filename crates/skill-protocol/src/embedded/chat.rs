//! What an adapter for a framework asks of a [`Chat`].

use agent_core::chat::{Chat, Clearance, Edit, Entry, Notice};
use agent_core::{Effect, Fork, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::json::to_json;

/// One call of a method of [`Chat`]. In JSON its name is the only key.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum ChatRequest {
    /// Answers with `edits`.
    Step {
        /// The messages of the request.
        history: Vec<Entry>,
        /// The index of the user's new message.
        prompt: Option<usize>,
    },
    /// Answers with the `text` of the result, if the tool is the session's.
    CallTool(ToolCall),
    /// Answers with a `clearance`.
    Check(ToolCall),
    /// Says yes to the request with this id.
    Approve(String),
    /// Says no to it.
    Decline(String),
    /// Answers with the state as `text`.
    Save {},
    /// Answers with the state with which to open a subagent's chat.
    Subagent(Option<Box<Fork>>),
}

/// The answer to a request of a chat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChatAnswer {
    /// The changes to the model request.
    pub edits: Vec<Edit>,
    /// For the adapter to act on.
    pub effects: Vec<Effect>,
    /// For the framework's user.
    pub notices: Vec<Notice>,
    /// A tool's result or its error, or a state.
    pub text: String,
    /// Whether the tool failed.
    pub failed: bool,
    /// Whether a call may run.
    pub clearance: Option<Clearance>,
}

impl ChatRequest {
    pub(super) async fn perform(self, chat: &mut Chat) -> ChatAnswer {
        let mut answer = ChatAnswer::default();
        match self {
            Self::Step { history, prompt } => {
                let step = chat.step(&history, prompt).await;
                (answer.edits, answer.effects) = (step.edits, step.effects);
            }
            Self::CallTool(call) => {
                let result = chat.call_tool(&call).await;
                answer.failed = result.as_ref().is_none_or(|result| result.error.is_some());
                if let Some(result) = result {
                    (answer.text, answer.effects) = (result.content, result.effects);
                }
            }
            Self::Check(call) => answer.clearance = Some(chat.check(&call).await),
            Self::Approve(id) => answer.effects = chat.approve(&id).await,
            Self::Decline(id) => answer.effects = chat.decline(&id).await,
            Self::Save {} => answer.text = to_json(&chat.save()),
            Self::Subagent(fork) => answer.text = to_json(&chat.subagent(fork.as_deref()).save()),
        }
        answer.notices = chat.take_notices();
        answer
    }
}
