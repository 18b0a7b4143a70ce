//! What a host may ask for.

use std::path::PathBuf;

use agent_core::skill_types::Effort;
use agent_core::{
    Authority, Fork, Invoker, SchemaStyle, Settings, Skill, SkillName, SkillScope, ToolCall,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::open::Open;

/// One operation, for one session. Unknown keys are an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// Any value. The answer echoes it, and `cancel` names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The name of an opened session or a subagent. Default: the main session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// What to do.
    #[serde(flatten)]
    pub operation: Operation,
}

impl From<Operation> for Request {
    fn from(operation: Operation) -> Self {
        Self { id: None, session: None, operation }
    }
}

/// What a request asks for. In JSON its name is under `op`.
//
// The variants without keys have braces, since serde refuses unknown keys only then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Operation {
    /// Gives the session these options, if there are any. Answers with its listing and its tools.
    Start(Box<Open>),
    /// Opens a further top-level session under `name`, and answers as `start` does.
    Open(Box<Open>),
    /// Opens a session for a subagent of this one, with the same options.
    Subagent {
        /// What later requests give as `session`.
        name: String,
        /// The `fork` effect that it is to carry out.
        #[serde(default)]
        fork: Option<Box<Fork>>,
    },
    /// Ends the session, which must not be the main one. Its subagents stay.
    Close {},
    /// Stops a request that is waiting or under way, which then fails as `cancelled`.
    Cancel {
        /// The `id` of the request to stop.
        request: Value,
    },
    /// Answers with any reminder that is due.
    Poll {},
    /// Answers once `poll` may have news. It holds up no other request, and so answers out of turn.
    Changed {},
    /// Takes a user's message, or in a subagent its task.
    Prompt {
        /// The message.
        text: String,
    },
    /// Runs a call of one of the session's tools, or takes in a call of the host's that has run.
    Tool(ToolUse),
    /// Takes in all the calls of one model turn that the host has run.
    Tools {
        /// The calls.
        calls: Vec<ToolUse>,
    },
    /// Takes in paths that were touched in some other way.
    Touch {
        /// If the model's files are elsewhere, a folder's path ends in `/`.
        paths: Vec<PathBuf>,
    },
    /// Loads a skill, or reads one of its files.
    Skill {
        /// The skill.
        name: String,
        /// Its arguments.
        #[serde(default, alias = "arguments")]
        args: Option<String>,
        /// One of its files, to read instead.
        #[serde(default)]
        file: Option<String>,
        /// Default: the model.
        #[serde(default)]
        invoker: Option<Invoker>,
    },
    /// Answers with the `text` that loading a skill would give. It runs nothing and changes nothing.
    Render {
        /// The skill.
        name: String,
        /// Its arguments.
        #[serde(default)]
        args: Option<String>,
        /// Default: the model.
        #[serde(default)]
        invoker: Option<Invoker>,
    },
    /// Answers with the whole listing as `text`, and its `report`. It changes nothing.
    Listing {},
    /// Loads the skills that an agent's definition lists.
    Preload {
        /// Their names.
        skills: Vec<String>,
    },
    /// Keeps a loaded skill out of what `compact` and `context` bring back.
    Unload {
        /// The skill.
        name: String,
    },
    /// Answers with `hits`.
    Search {
        /// The task, in plain words.
        query: String,
        /// The most hits. Default: 10.
        #[serde(default)]
        limit: Option<usize>,
    },
    /// Judges a call before the host runs it.
    Permission(ToolUse),
    /// Says yes to a request for approval.
    Approve {
        /// The request's `id`.
        approval: String,
    },
    /// Says no to a request for approval.
    Decline {
        /// The request's `id`.
        approval: String,
    },
    /// Answers with the open `requests`, and any `unapproved_remote_skill`.
    Requests {},
    /// Passes on the assistant's last words, as context for a review.
    Assistant {
        /// What it said, without its tool calls.
        text: String,
    },
    /// Waits for a review that is under way.
    AwaitReview {},
    /// Writes a proposed improvement.
    Accept {
        /// The `id` of the improvement.
        improvement: String,
    },
    /// Drops a proposed improvement.
    Reject {
        /// The `id` of the improvement.
        improvement: String,
    },
    /// Answers with the slash `commands`.
    Commands {},
    /// Answers with all the `skills` that exist for the session.
    Skills {},
    /// Answers with `why` a skill is offered or not. This searches the disk.
    Why {
        /// The skill's name, or its folder's.
        name: String,
    },
    /// Answers with a `trial`: how a skill ranks for a request, as if its gate were open.
    Trial {
        /// The skill.
        name: String,
        /// The request.
        query: String,
    },
    /// Answers with the session's `tools`.
    ToolDefinitions {
        /// Default: the session's.
        #[serde(default)]
        schema: Option<SchemaStyle>,
    },
    /// Answers with the session's `diagnostics`.
    Diagnostics {},
    /// Changes what is given, and answers with any reminder that was held back.
    Mode {
        /// Whether to hold back all reminders.
        #[serde(default)]
        concise: Option<bool>,
        /// `${CLAUDE_EFFORT}`.
        #[serde(default)]
        effort: Option<Effort>,
    },
    /// Takes the texts that the model has now, and answers with what it has lost.
    Context {
        /// All of them, tool results included.
        texts: Vec<String>,
    },
    /// The conversation was compacted.
    Compact {},
    /// The conversation was cleared.
    Clear {},
    /// Answers with the `state`.
    Save {},
    /// Takes up a stored state, and answers with what has changed since.
    Restore {
        /// As `save` gave it.
        state: Value,
    },
    /// Looks at the disk again, and asks each source anew.
    Reload {
        /// The label of the only source to ask. The disk is then left alone.
        #[serde(default)]
        source: Option<SkillName>,
    },
    /// Trusts the project or withdraws that, for all sessions.
    Trust {
        /// The user's decision.
        trusted: bool,
        /// Whether to store it for later runs, as `skillgate trust` does.
        #[serde(default)]
        store: bool,
    },
    /// Changes where all sessions' skills are looked for.
    Configure(Box<Configure>),
    /// Adds a source for all sessions, or replaces the one with this label.
    Attach(Attach),
    /// Removes a source.
    Detach {
        /// Its label.
        label: SkillName,
    },
    /// Waits until every source has answered. Those that have not are in `awaited`.
    WaitForSources {
        /// The longest wait.
        seconds: f64,
    },
    /// Has the search index built, with any model's download and vectors. The answer has `indexed`,
    /// and the index's own `diagnostics`.
    WaitForIndex {
        /// The longest wait. The work goes on afterwards.
        seconds: f64,
    },
}

impl Operation {
    /// Whether it can be stopped once it has begun. The others are quick, or cannot be undone.
    pub(crate) fn can_be_interrupted(&self) -> bool {
        matches!(
            self,
            Self::Changed {}
                | Self::Prompt { .. }
                | Self::Tool(_)
                | Self::Tools { .. }
                | Self::Skill { .. }
                | Self::Render { .. }
                | Self::Preload { .. }
                | Self::Search { .. }
                | Self::Trial { .. }
                | Self::Approve { .. }
                | Self::AwaitReview {}
                | Self::WaitForSources { .. }
                | Self::WaitForIndex { .. }
        )
    }
}

/// One call of any tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolUse {
    /// The tool.
    pub name: String,
    /// Its input: an object, or a string that holds one.
    #[serde(default)]
    pub input: Value,
    /// A call that failed touches nothing.
    #[serde(default, alias = "is_error")]
    pub failed: bool,
}

impl ToolUse {
    /// A call that did not fail.
    pub fn new(name: impl Into<String>, input: Value) -> Self {
        Self { name: name.into(), input, failed: false }
    }
}

impl From<ToolUse> for ToolCall {
    fn from(ToolUse { name, input, failed }: ToolUse) -> Self {
        Self::new(name, input).with_failed(failed)
    }
}

/// A source of skills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attach {
    /// Names it, and is the namespace of an untrusted source's skills.
    pub label: SkillName,
    /// Its skills. Without them, the host is called to `list`, `fetch` and `read`.
    #[serde(default)]
    pub skills: Option<Vec<Skill>>,
    /// Default: `host` with `skills`, and otherwise `untrusted`.
    #[serde(default)]
    pub authority: Option<Authority>,
    /// Default: `user` with the host's authority, and otherwise `plugin`.
    #[serde(default)]
    pub scope: Option<SkillScope>,
    /// How long the host may take over one call. Default: 60.
    #[serde(default)]
    pub seconds: Option<f64>,
}

impl Attach {
    /// An untrusted source that the host serves through calls.
    pub fn new(label: SkillName) -> Self {
        Self { label, skills: None, authority: None, scope: None, seconds: None }
    }
}

/// The parts of the library's configuration to replace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Configure {
    /// The working directory, and with it the project.
    pub cwd: Option<PathBuf>,
    /// The host's built-in commands, whose names no skill takes.
    pub reserved_names: Option<Vec<SkillName>>,
    /// Other agents whose dot-folders are read.
    pub vendors: Option<Vec<String>>,
    /// Further folders that hold dot-folders, and count as the project's.
    pub added_dirs: Option<Vec<PathBuf>>,
    /// A folder with this user's own dot-folders for the workspace.
    pub workspace_user_dir: Option<PathBuf>,
    /// Folders of the host's own skills.
    pub skills_dirs: Option<Vec<PathBuf>>,
    /// Folders of an administrator's skills.
    pub managed_dirs: Option<Vec<PathBuf>>,
    /// The folders of plugins that the host trusts.
    pub plugins: Option<Vec<PathBuf>>,
    /// Settings that count as the user's.
    pub settings: Option<Settings>,
}
