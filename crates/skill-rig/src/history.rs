//! Reads rig's messages, and edits them for one request.

use std::collections::HashMap;

use agent_core::ToolCall;
use agent_core::chat::{Edit, Entry, Placement, Speaker};
use rig_core::message::{AssistantContent, Message, ToolResult, ToolResultContent, UserContent};
use serde_json::Value;

/// The messages of one request as entries.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) entries: Vec<Entry>,
    /// The index of the message that each entry came from.
    places: Vec<usize>,
}

impl History {
    pub(crate) fn of(messages: &[Message]) -> Self {
        let (mut history, mut inputs) = (Self::default(), HashMap::new());
        for (index, message) in messages.iter().enumerate() {
            let mut add = |entry| {
                history.entries.push(entry);
                history.places.push(index);
            };
            if let Some(text) = users_text(message) {
                add(Entry::user(text));
                continue;
            }
            match message {
                Message::User { content } => {
                    for result in content.iter().filter_map(as_result) {
                        let input = inputs.remove(&result.call).unwrap_or_default();
                        add(entry_of(result, input));
                    }
                }
                Message::Assistant(assistant) => {
                    let mut text = String::new();
                    for part in &assistant.content {
                        match part {
                            AssistantContent::ToolCall(call) => {
                                inputs
                                    .insert(&call.id, Value::from(call.function.arguments.clone()));
                            }
                            AssistantContent::Text(part) => text.push_str(&part.text),
                            _ => {}
                        }
                    }
                    add(Entry::other(text));
                }
                Message::System { content } => add(Entry::other(content)),
            }
        }
        history
    }

    /// The last message of the user's with this text, to which another hook may have added.
    pub(crate) fn index_of(&self, text: &str) -> Option<usize> {
        self.entries
            .iter()
            .rposition(|entry| entry.speaker == Speaker::User && entry.text.contains(text))
    }

    pub(crate) fn apply(&self, edits: Vec<Edit>, messages: &mut Vec<Message>) {
        // From the last, since an inserted message moves those after it.
        for Edit { index, placement, text, .. } in edits.into_iter().rev() {
            let place = self.places[index];
            let Message::User { content } = &mut messages[place] else {
                messages.insert(place + 1, Message::user(text));
                continue;
            };
            let first_text = content.iter_mut().find(|part| matches!(part, UserContent::Text(_)));
            match (placement, first_text) {
                (Placement::Instead, Some(part)) => *part = UserContent::text(text),
                _ => content.push(UserContent::text(text)),
            }
        }
    }
}

/// The first text of a message, if that is the user's own and not a tool's result.
pub(crate) fn users_text(message: &Message) -> Option<&str> {
    let Message::User { content } = message else { return None };
    if content.iter().any(|part| as_result(part).is_some()) {
        return None;
    }
    let first = content.iter().find_map(|part| match part {
        UserContent::Text(text) => Some(text.text.as_str()),
        _ => None,
    });
    Some(first.unwrap_or_default())
}

fn as_result(part: &UserContent) -> Option<&ToolResult> {
    if let UserContent::ToolResult(result) = part { Some(result) } else { None }
}

fn entry_of(result: &ToolResult, input: Value) -> Entry {
    let texts = result.content.iter().filter_map(|part| match part {
        ToolResultContent::Text(text) => Some(text.text.as_str()),
        _ => None,
    });
    let call = ToolCall::new(result.name.as_str(), input).with_failed(result.is_error);
    Entry::tool(call, String::from_iter(texts)).with_id(result.call.to_string())
}
