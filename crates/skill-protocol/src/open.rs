//! The options of `start` and `open`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_core::skill_types::ToolRule;
use agent_core::{Access, ApprovalId, NamePattern, SchemaStyle, Skill, System};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answer::Failure;

/// A session's options. Whatever is left out or empty is as the session, or else the library, has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Open {
    /// What later requests give as `session`. `open` needs it, and `start` takes none.
    pub name: Option<String>,
    /// From this request on, sessions do not wait for each other. Each keeps its own order.
    pub concurrent: Option<bool>,
    /// `${SESSION_ID}`.
    pub session_id: Option<String>,
    /// A state from `save`, to go on from. The answer then holds only what has changed since.
    pub state: Option<Value>,
    /// Whether the messages of each answer come as one.
    pub join: Option<bool>,
    /// The style of the tools' schemas.
    pub schema: Option<SchemaStyle>,
    /// Only the skills whose names fit one of these exist for the session. `*` spans anything.
    pub only: Option<Vec<NamePattern>>,
    /// Skills whose names fit one of these do not exist for the session.
    pub except: Vec<NamePattern>,
    /// Skills that only this session has.
    pub skills: Vec<Skill>,
    /// Makes `skills` untrusted, with the names `local:NAME`.
    pub skills_are_untrusted: bool,
    /// Denials that hold beside the library's.
    pub deny: Vec<ToolRule>,
    /// The ids of requests that the user has approved for good.
    pub approved: Vec<ApprovalId>,
    /// The size of a reminder, in tokens.
    pub budget: Option<usize>,
    /// The model's context window. Without `budget`, a reminder takes 2% of it.
    pub context_window: Option<usize>,
    /// What the host's own tools do, by name.
    pub tool_map: BTreeMap<String, ToolMappings>,
    /// Where relative paths start and commands run. With `paths` it is the model's path.
    pub cwd: Option<PathBuf>,
    /// Says that the model's files are elsewhere. It maps folders of this disk to the model's, and
    /// any other path is left out.
    pub paths: Option<BTreeMap<PathBuf, PathBuf>>,
    /// The model's system, against which skills' requirements are judged.
    pub system: Option<System>,
    /// Who answers requests for approval at once.
    pub approver: Option<ApproverChoice>,
    /// Who runs snippets and scripts.
    pub runner: Option<RunnerChoice>,
    /// After this long a command is stopped.
    pub snippet_seconds: Option<f64>,
    /// The most output that is kept of a command.
    pub output_bytes: Option<usize>,
    /// Whether the host starts subagents for forks.
    pub forks: Option<bool>,
    /// Whether the model has the `skill` tool. Without it, it is told to read each skill's path.
    pub skill_tool: Option<bool>,
    /// Whether the model has `search_skills`.
    pub search_tool: Option<bool>,
    /// Whether the model has `run_skill_script`.
    pub script_tool: Option<bool>,
    /// `false` turns suggestions off.
    pub suggestions: Option<bool>,
    /// Bounds on one expansion.
    pub expansion: Option<Expansion>,
    /// Values for `${user_config.KEY}`, by plugin and then by key.
    pub plugin_options: Option<BTreeMap<String, BTreeMap<String, String>>>,
}

/// Who decides on the spot what would otherwise come back as `approval_needed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApproverChoice {
    /// Nobody.
    None,
    /// Snippets that only look at a trusted project are approved.
    ReadOnly,
    /// The host is called, for whatever the library's own approver leaves.
    Host,
}

/// Who runs snippets and scripts. If the library runs none, no session does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunnerChoice {
    /// Nobody.
    None,
    /// The host is called.
    Host,
}

/// Bounds on one expansion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Expansion {
    /// The body with its arguments filled in.
    pub expanded_bytes: Option<usize>,
    /// Snippets that may run.
    pub snippets: Option<usize>,
}

/// What one tool does: always the same, or according to one of its fields.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ToolMappings {
    /// One mapping.
    One(ToolMapping),
    /// Several, of which those with `when` are tried first.
    Several(Vec<ToolMapping>),
}

/// An untagged enum's own error would not say what is wrong with a mapping.
impl<'de> Deserialize<'de> for ToolMappings {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mappings = match Value::deserialize(deserializer)? {
            several @ Value::Array(_) => Vec::deserialize(several).map(Self::Several),
            one => ToolMapping::deserialize(one).map(Self::One),
        };
        mappings.map_err(serde::de::Error::custom)
    }
}

/// What a tool does with one field of its input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolMapping {
    /// The kind of tool.
    pub access: Access,
    /// It holds a path, a list of paths, a patch, a command line or an argv. Dots name a nested field.
    pub field: String,
    /// For a shell: whether it stands in for file tools, and so touches what it plainly reads.
    #[serde(default)]
    pub touches: bool,
    /// One field, with the text that it must have for this mapping to apply.
    #[serde(default)]
    pub when: Option<BTreeMap<String, String>>,
}

impl ToolMapping {
    /// A tool that always does this with one field.
    pub fn new(access: Access, field: impl Into<String>) -> Self {
        Self { access, field: field.into(), touches: false, when: None }
    }
}

impl Open {
    /// Whether it has any option that only a new session can have.
    pub(crate) fn needs_new_session(&self) -> bool {
        let Self { name, concurrent, session_id, state, join, schema, .. } = self.clone();
        *self != Self { name, concurrent, session_id, state, join, schema, ..Self::default() }
    }

    /// These options, with `earlier` ones wherever these leave a key out or empty.
    pub(crate) fn merged_with(&self, earlier: &Self) -> Result<Self, Failure> {
        let as_json = |open: &Self| serde_json::to_value(open).map_err(Failure::invalid_option);
        let (unset, own, mut all) = (as_json(&Self::default())?, as_json(self)?, as_json(earlier)?);
        for (key, value) in own.as_object().into_iter().flatten() {
            if *value != unset[key] {
                all[key] = value.clone();
            }
        }
        Self::deserialize(all).map_err(Failure::invalid_option)
    }
}
