//! Hooks that a skill asks the host to register. Running them is the host's work.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Shell, ToolRule};

/// One validated handler, with the event and matcher under which it stood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hook {
    /// When it fires.
    pub event: HookEvent,
    /// Exact names joined by `|` or `,`, or else a regular expression. `None` matches everything.
    #[serde(default)]
    pub matcher: Option<String>,
    /// What it does.
    #[serde(flatten)]
    pub action: HookAction,
    /// Seconds after which to give up.
    #[serde(default)]
    pub timeout: Option<f64>,
    /// Fire only for tool calls that this rule matches.
    #[serde(default, rename = "if")]
    pub condition: Option<ToolRule>,
    /// Text to show while it runs.
    #[serde(default, alias = "statusMessage")]
    pub status_message: Option<String>,
    /// Remove the hook after its first successful run.
    #[serde(default)]
    pub once: bool,
    /// What a failure means.
    #[serde(default, alias = "onFailure")]
    pub on_failure: Option<OnFailure>,
    /// When it blocks, tell the model why and go on, rather than end the turn.
    #[serde(default, alias = "continueOnBlock")]
    pub continue_on_block: bool,
    /// Variables to add to a command's environment: the folders of its skill, plugin and project.
    /// A session fills them in, and frontmatter cannot.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// What a hook does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookAction {
    /// Run a program.
    Command {
        /// A shell line, or the program when `args` is given.
        command: String,
        /// With these, the program is started without a shell.
        #[serde(default)]
        args: Option<Vec<String>>,
        /// Do not wait for it.
        #[serde(default, rename = "async")]
        detached: bool,
        /// Wake the model when a detached run blocks.
        #[serde(default, alias = "asyncRewake")]
        async_rewake: bool,
        /// The shell for the line.
        #[serde(default)]
        shell: Option<Shell>,
    },
    /// Post the event to an address.
    Http {
        /// The address.
        url: String,
        /// Headers to send.
        #[serde(default)]
        headers: BTreeMap<String, String>,
        /// Environment variables that the headers may name.
        #[serde(default, alias = "allowedEnvVars")]
        allowed_env_vars: Vec<String>,
    },
    /// Call a tool of an MCP server.
    McpTool {
        /// The server's label.
        server: String,
        /// The tool's name.
        tool: String,
        /// The tool's input.
        #[serde(default)]
        input: serde_json::Value,
    },
    /// Ask a model.
    Prompt {
        /// The question.
        prompt: String,
        /// The model to ask.
        #[serde(default)]
        model: Option<String>,
    },
    /// Start a subagent.
    Agent {
        /// Its task.
        prompt: String,
        /// Its model.
        #[serde(default)]
        model: Option<String>,
    },
}

/// Leaves out an address, its headers and a tool's input, which may hold secrets.
impl fmt::Debug for HookAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command { command, .. } => {
                f.debug_struct("Command").field("command", command).finish_non_exhaustive()
            }
            Self::Http { .. } => f.debug_struct("Http").finish_non_exhaustive(),
            Self::McpTool { server, tool, .. } => {
                let mut hook = f.debug_struct("McpTool");
                hook.field("server", server).field("tool", tool).finish_non_exhaustive()
            }
            Self::Prompt { prompt, .. } => {
                f.debug_struct("Prompt").field("prompt", prompt).finish_non_exhaustive()
            }
            Self::Agent { prompt, .. } => {
                f.debug_struct("Agent").field("prompt", prompt).finish_non_exhaustive()
            }
        }
    }
}

/// What the failure of a hook means for the action that fired it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    /// The action goes ahead.
    Continue,
    /// The action is stopped.
    Block,
}

/// The events that a hook can name, spelled as in frontmatter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each name says when it fires, and the host defines the moment")]
pub enum HookEvent {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    PermissionRequest,
    PermissionDenied,
    SessionStart,
    SessionEnd,
    Setup,
    SubagentStart,
    SubagentStop,
    PreCompact,
    PostCompact,
    PreModelSwitch,
    PostModelSwitch,
    UserPromptSubmit,
    UserPromptExpansion,
    ConfigChange,
    Elicitation,
    ElicitationResult,
    Notification,
    Stop,
    StopFailure,
    InstructionsLoaded,
    DirectoryAdded,
    FileChanged,
    CwdChanged,
    TeammateIdle,
    TaskCreated,
    TaskCompleted,
    WorktreeCreate,
    WorktreeRemove,
    MessageDisplay,
}
