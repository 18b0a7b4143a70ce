//! What a request is answered with.

use std::time::Duration;

use agent_core::skill_types::ToolRule;
use agent_core::{
    ApprovalRequest, Diagnostic, Effect, Error, ListingReport, Message, MessageKind, Reply, Role,
    SkillName, SlashCommand, ToolDefinition, ToolResult, UnreadVendor, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skill_support::text::truncate;

use crate::skills::{Found, Ranking, SkillEntry, Why};

/// The answer to one request. Each operation fills in the keys that it names. Later versions may
/// add keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The `id` of the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// To append to the conversation, in order. They stand even beside an error.
    pub messages: Vec<Message>,
    /// For the host to act on or to show, in order.
    pub effects: Vec<Effect>,
    /// What failed, or the first thing that did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// All that failed, where several skills can.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
    /// The protocol's version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The tools to give the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Tool>>,
    /// Whether the project is trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// What is not read for want of trust.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Vec<String>>,
    /// Diagnostics about settings, sources and skills.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Vec<Diagnostic>>,
    /// The best matches, in order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hits: Option<Vec<Found>>,
    /// What the rules say of a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<Permission>,
    /// The requests that await approval, oldest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<Vec<ApprovalRequest>>,
    /// While this is set, ask the user before running any code for the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unapproved_remote_skill: Option<SkillName>,
    /// The entries of a `/` menu.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commands: Option<Vec<SlashCommand>>,
    /// The skills that exist for the session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skills: Option<Vec<SkillEntry>>,
    /// All that is known about one name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    /// How one skill ranks for a request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Ranking>,
    /// The agents whose folders hold skills and are not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_vendors: Option<Vec<UnreadVendor>>,
    /// A rendered skill, or a listing. A listing of no skills is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What that listing costs and cuts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<ListingReport>,
    /// The session's state, to store as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
    /// The sources that have yet to answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaited: Option<Vec<SkillName>>,
    /// Whether the search index was finished in time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub indexed: Option<bool>,
    /// Whether `cancel` found a request that it could stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancelled: Option<bool>,
}

/// Why a request failed, in whole or in part. The session goes on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    /// A stable name for its kind, such as `unknown-skill`.
    pub code: String,
    /// What went wrong, in a sentence for a person.
    pub message: String,
}

impl Failure {
    /// A failure. The message is cut at 1,000 bytes, since it may quote the request.
    pub fn new(code: &str, message: impl std::fmt::Display) -> Self {
        Self { code: code.to_owned(), message: truncate(&message.to_string(), 1000).to_owned() }
    }

    pub(crate) fn invalid_request(message: impl std::fmt::Display) -> Self {
        Self::new("invalid-request", message)
    }

    pub(crate) fn invalid_option(message: impl std::fmt::Display) -> Self {
        Self::new("invalid-option", message)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// A number of seconds from a request, which `key` names in a failure.
pub(crate) fn duration(key: &str, seconds: f64) -> Result<Duration, Failure> {
    let invalid =
        |_| Failure::invalid_option(format!("`{key}`: {seconds} is not a length of time"));
    Duration::try_from_secs_f64(seconds).map_err(invalid)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.code(), error)
    }
}

impl From<Failure> for Answer {
    fn from(failure: Failure) -> Self {
        Self { error: Some(failure), ..Self::default() }
    }
}

impl From<Reply> for Answer {
    fn from(Reply { messages, effects, errors, .. }: Reply) -> Self {
        let errors: Vec<Failure> = errors.into_iter().map(Failure::from).collect();
        Self { messages, effects, error: errors.first().cloned(), errors, ..Self::default() }
    }
}

impl From<ToolResult> for Answer {
    fn from(ToolResult { content, effects, error, .. }: ToolResult) -> Self {
        let messages = vec![Message::new(Role::Tool, MessageKind::ToolResult, content)];
        Self { messages, effects, error: error.map(Failure::from), ..Self::default() }
    }
}

/// A tool, ready to hand to a model API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What the model is told of it.
    pub description: String,
    /// The JSON schema of its input.
    pub input_schema: Value,
}

impl From<ToolDefinition> for Tool {
    fn from(ToolDefinition { name, description, input_schema, .. }: ToolDefinition) -> Self {
        Self { name: name.into(), description: description.into(), input_schema }
    }
}

/// What the rules say of a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", content = "detail", rename_all = "snake_case")]
pub enum Permission {
    /// The grants cover all of it.
    Granted,
    /// This rule forbids it.
    Denied(ToolRule),
    /// It is for the host to decide, for this reason.
    NotCovered(String),
}

impl From<Verdict> for Permission {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Granted => Self::Granted,
            Verdict::Denied(rule) => Self::Denied(rule),
            Verdict::NotCovered(reason) => Self::NotCovered(reason.to_string()),
        }
    }
}
