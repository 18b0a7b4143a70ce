//! What the dispatcher asks of a host that supplies its own approver, runner or source.

use agent_core::skill_expand::ShellCommand;
use agent_core::{ApprovalRequest, RemoteListing, RemoteSkill, SkillName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A question to the host, which it answers with a reply of the same number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// Identifies the call. The reply repeats it.
    pub call: u64,
    /// The session that asks: empty for the main one, and `null` when a source is listed.
    pub session: Option<String>,
    /// That session's `${SESSION_ID}`.
    pub session_id: Option<String>,
    /// What is asked.
    #[serde(flatten)]
    pub asks: Asks,
}

/// What a call asks. In JSON its name is under `asks`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "asks", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Asks {
    /// Reply with `approved`. After anything but a yes, the request stays open.
    Approve {
        /// What to put to the user.
        request: ApprovalRequest,
    },
    /// Run `command.script` with `command.env` added to its environment, and reply with `output`.
    Run {
        /// The command.
        command: ShellCommand,
        /// The working directory.
        cwd: String,
        /// After this long the call is cancelled.
        seconds: f64,
        /// The most output that is kept.
        output_bytes: usize,
    },
    /// Reply with the source's `listing`.
    List {
        /// The label of the source.
        source: SkillName,
    },
    /// Reply with the `skill`.
    Fetch {
        /// The label of its source.
        source: SkillName,
        /// As it was listed.
        uri: String,
        /// What it was invoked with.
        arguments: String,
    },
    /// Reply with the `text` of one of a skill's files.
    Read {
        /// The label of its source.
        source: SkillName,
        /// The skill's, as it was listed.
        uri: String,
        /// As it was fetched.
        version: Option<String>,
        /// The file's relative path.
        file: String,
    },
}

/// The host's answer to a call. It is not itself answered, and a late one is passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CallReply {
    /// The call's number.
    pub reply: u64,
    /// What came of it.
    #[serde(flatten)]
    pub result: CallResult,
}

impl CallReply {
    /// The reply to the call with this number.
    pub fn new(call: u64, result: CallResult) -> Self {
        Self { reply: call, result }
    }
}

/// What came of a call. In JSON it is one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallResult {
    /// For `approve`.
    Approved(bool),
    /// For `run`.
    Output(agent_core::Output),
    /// For `list`.
    Listing(RemoteListing),
    /// For `fetch`.
    Skill(RemoteSkill),
    /// For `read`.
    Text(String),
    /// For any call that failed.
    Error(String),
}
