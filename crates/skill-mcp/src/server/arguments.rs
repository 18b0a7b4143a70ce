//! A prompt's arguments, declared so that each client passes on all that the user typed.

use rmcp::ErrorData;
use rmcp::model::{JsonObject, PromptArgument};
use serde_json::Value;

const FIRST: &str = "args";
/// How many words a client of the kind [`ClientKind::WordByWord`] can pass.
const MAX_WORDS: usize = 100;

/// How a client turns the text after `/name` into arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ClientKind {
    /// It asks for each argument, or gives a lone one the whole text.
    #[default]
    Usual,
    /// Claude Code gives each declared argument one word, and drops the rest.
    WordByWord,
    /// Gemini CLI gives the words to the required arguments only. A lone one gets them all, or none.
    RequiredOnly,
}

impl ClientKind {
    pub(super) fn named(name: &str) -> Self {
        [Self::WordByWord, Self::RequiredOnly]
            .into_iter()
            .find(|client| name.starts_with(client.name()))
            .unwrap_or_default()
    }

    /// The start of the name that it greets a server with.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Usual => "",
            Self::WordByWord => "claude-code",
            Self::RequiredOnly => "gemini-cli",
        }
    }

    pub(super) fn declared(self, hint: &str) -> Vec<PromptArgument> {
        let first = PromptArgument::new(FIRST).with_description(hint);
        let mut arguments = vec![first.with_required(self == Self::RequiredOnly)];
        if self == Self::WordByWord {
            arguments.extend((2..=MAX_WORDS).map(|number| PromptArgument::new(name_of(number))));
        }
        arguments
    }
}

/// Not a bare number, which JavaScript would sort ahead of the first.
fn name_of(number: usize) -> String {
    format!("w{number}")
}

/// The text that the user typed, from the arguments of any client.
pub(super) fn typed(given: &JsonObject) -> Result<String, ErrorData> {
    let names = [FIRST.to_owned()].into_iter().chain((2..=MAX_WORDS).map(name_of));
    let words = Vec::from_iter(names.filter_map(|name| given.get(&name).and_then(Value::as_str)));
    if words.len() != given.len() {
        let message = format!("a prompt takes one argument, `{FIRST}`, which is text");
        return Err(ErrorData::invalid_params(message, None));
    }
    if given.contains_key(&name_of(MAX_WORDS)) {
        let message = format!(
            "this client drops all words after the first {MAX_WORDS}: use fewer, and send the rest \
             as a message"
        );
        return Err(ErrorData::invalid_params(message, None));
    }
    Ok(words.join(" "))
}
