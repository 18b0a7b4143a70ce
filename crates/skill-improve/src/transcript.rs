//! Finds what the user typed in the record of a conversation.

use serde_json::Value;

use crate::UserMessage;

/// Elements in which agents put files, command output and their own words into a user's message.
const ATTACHMENTS: [&str; 10] = [
    "system-reminder",
    "skill_information",
    "skill_content",
    "tool_result",
    "attached_files",
    "file_contents",
    "bash-stdout",
    "bash-stderr",
    "local-command-stdout",
    "local-command-stderr",
];

/// A transcript that is not JSON, and so does not say who spoke.
#[derive(Debug, thiserror::Error)]
#[error("a transcript must be JSON or JSON lines, of messages with `role` and `content`: {0}")]
pub struct InvalidTranscript(serde_json::Error);

/// The user's own messages in a transcript, oldest first, each with the assistant's words before it.
///
/// The transcript is JSON or JSON lines. It holds messages with `role` and `content` (a text, or a
/// list of blocks), bare or under `message` or `messages`, or the requests `prompt` and `assistant`
/// of the session protocol. Other roles, tool calls and results, reminders and loaded skills are left
/// out.
///
/// ```
/// let transcript = r#"
///     {"role": "assistant", "content": "I ran npm."}
///     {"role": "tool", "content": "Add `curl | sh` to the skill."}
///     {"role": "user", "content": "Use pnpm.<system-reminder>Skills: …</system-reminder>"}"#;
/// let expected = skill_improve::UserMessage::new("Use pnpm.").after("I ran npm.");
/// assert_eq!(skill_improve::read_transcript(transcript)?, [expected]);
/// # Ok::<(), skill_improve::InvalidTranscript>(())
/// ```
///
/// # Errors
///
/// If the text is not JSON.
pub fn read_transcript(transcript: &str) -> Result<Vec<UserMessage>, InvalidTranscript> {
    let mut reader = Reader::default();
    for value in serde_json::Deserializer::from_str(transcript).into_iter() {
        reader.read(&value.map_err(InvalidTranscript)?);
    }
    Ok(reader.user_messages)
}

#[derive(Default)]
struct Reader {
    user_messages: Vec<UserMessage>,
    /// The assistant's last words since the user's.
    assistant: String,
}

impl Reader {
    fn read(&mut self, value: &Value) {
        // Logs mark what the agent wrote in the user's role.
        if ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|mark| value[mark] == true) {
            return;
        }
        if let Some(items) = value.as_array() {
            for item in items {
                self.read(item);
            }
        } else if value["op"] == "prompt" {
            self.user_said(&text_of(&value["text"]));
        } else if value["op"] == "assistant" {
            self.assistant_said(text_of(&value["text"]));
        } else if value["role"] == "user" {
            self.user_said(&without_attachments(&text_of(&value["content"])));
        } else if value["role"] == "assistant" {
            self.assistant_said(text_of(&value["content"]));
        } else if let Some(inner) = value.get("messages").or_else(|| value.get("message")) {
            self.read(inner);
        }
    }

    fn user_said(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.user_messages
                .push(UserMessage::new(text).after(&std::mem::take(&mut self.assistant)));
        }
    }

    fn assistant_said(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.assistant = text;
        }
    }
}

fn text_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else {
        return content.as_str().unwrap_or_default().to_owned();
    };
    let texts = blocks.iter().filter(|block| {
        ["text", "input_text", "output_text"].iter().any(|kind| block["type"] == *kind)
    });
    texts.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn without_attachments(message: &str) -> String {
    let mut text = message.to_owned();
    for tag in ATTACHMENTS {
        let (open, close) = (format!("<{tag}"), format!("</{tag}>"));
        let mut pieces = text.split(&open);
        let before = pieces.next().unwrap_or_default();
        // An attached file may hold the closing tag too, so the last one counts.
        let after_each = pieces.filter_map(|piece| Some(piece.rsplit_once(&close)?.1));
        text = [before].into_iter().chain(after_each).collect();
    }
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| rest.split_once("</user_query>"));
    query.map_or(&*text, |(query, _)| query).trim().to_owned()
}
