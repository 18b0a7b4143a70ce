//! The typed fields of a skill's frontmatter.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{Diagnostic, Hook, PathPattern, Requirements, Shell, ToolRule};

/// Every frontmatter field but the name and the description, with defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SkillFields {
    /// Shown after the description in the listing.
    pub when_to_use: Option<String>,
    /// Shown beside the slash command in a menu.
    pub argument_hint: Option<String>,
    /// Names for the arguments, by position.
    pub arguments: Vec<String>,
    /// The version, as written.
    pub version: Option<String>,
    /// Tool calls that the skill asks to have approved in advance.
    pub allowed_tools: Vec<ToolRule>,
    /// Tool calls that the skill withdraws.
    pub disallowed_tools: Vec<ToolRule>,
    /// The model to use for the rest of the turn. `inherit` reads as `None`.
    pub model: Option<String>,
    /// The reasoning effort for the rest of the turn.
    pub effort: Option<Effort>,
    /// Keeps the skill from the model.
    pub disable_model_invocation: bool,
    /// Whether the user may type `/name`.
    pub user_invocable: bool,
    /// Hooks to register on invocation.
    pub hooks: Vec<Hook>,
    /// Whether the body joins the conversation or goes to a subagent.
    pub context: Context,
    /// The subagent's type, in a fork.
    pub agent: Option<String>,
    /// Whether a fork runs without the caller waiting for it.
    pub background: bool,
    /// The shell for snippets.
    pub shell: Shell,
    /// Patterns that gate the skill until a matching file is touched.
    pub paths: Vec<PathPattern>,
    /// `paths` was present but could not be read, so the skill is gated even without a pattern.
    pub paths_unreadable: bool,
    /// The licence, as written.
    pub license: Option<String>,
    /// What the skill needs of its environment.
    pub compatibility: Option<String>,
    /// The system and the programs without which it is hidden from the model.
    pub requirements: Option<Box<Requirements>>,
    /// Which of the fields that give powers were guessed from damaged frontmatter.
    pub repaired: Repaired,
    /// `metadata`, and the keys that Skillgate does not know.
    #[serde(flatten)]
    pub extras: Extras,
}

impl SkillFields {
    /// Whether the frontmatter asks for anything that needs the user's consent.
    pub fn has_grants_or_hooks(&self) -> bool {
        !self.allowed_tools.is_empty() || !self.hooks.is_empty()
    }

    /// Whether the skill waits for a matching file. A lone `**` is no gate.
    pub fn is_gated(&self) -> bool {
        self.paths_unreadable || self.paths.iter().any(|pattern| *pattern != "**")
    }
}

impl Default for SkillFields {
    fn default() -> Self {
        Self {
            when_to_use: None,
            argument_hint: None,
            arguments: Vec::new(),
            version: None,
            allowed_tools: Vec::new(),
            disallowed_tools: Vec::new(),
            model: None,
            effort: None,
            disable_model_invocation: false,
            user_invocable: true,
            hooks: Vec::new(),
            context: Context::Inline,
            agent: None,
            background: true,
            shell: Shell::Bash,
            paths: Vec::new(),
            paths_unreadable: false,
            license: None,
            compatibility: None,
            requirements: None,
            repaired: Repaired::default(),
            extras: Extras::default(),
        }
    }
}

/// The fields that give powers and were salvaged, duplicated or found between guessed fences. A
/// repair must not give a skill more power, so these take effect only with approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repaired {
    /// `allowed-tools` was repaired.
    pub allowed_tools: bool,
    /// `hooks` was repaired.
    pub hooks: bool,
}

/// How hard the model should think.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// `low`
    Low,
    /// `medium`
    Medium,
    /// `high`
    High,
    /// `xhigh`
    XHigh,
    /// `max`
    Max,
}

impl Effort {
    /// The spelling used in frontmatter.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }
}

/// Where a skill's body goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Context {
    /// Into the conversation.
    #[default]
    Inline,
    /// To a subagent.
    Fork,
}

/// The frontmatter that Skillgate passes on to the host without acting on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ExtraFields {
    /// The `metadata` map, nested values included.
    pub metadata: Map<String, Value>,
    /// Keys that Skillgate does not know, as they were spelled.
    #[serde(rename = "unknown_keys")]
    pub unknown: Map<String, Value>,
    /// The diagnostics from parsing these keys.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

type ReadExtras = Box<dyn FnOnce() -> ExtraFields + Send>;

/// [`ExtraFields`] that are parsed only when [`get`](Self::get) is first called.
///
/// No listing needs them, and they hold most of a typical file's YAML. Parsing them with the rest
/// would add about a quarter to the time to the first reminder.
#[derive(Clone, Default)]
pub struct Extras(Option<Arc<LazyLock<ExtraFields, ReadExtras>>>);

impl Extras {
    /// Fields that `read` supplies when they are first asked for.
    pub fn lazy(read: impl FnOnce() -> ExtraFields + Send + 'static) -> Self {
        Self(Some(Arc::new(LazyLock::new(Box::new(read)))))
    }

    /// The fields. The first call parses them, and clones share the result.
    pub fn get(&self) -> &ExtraFields {
        static EMPTY: LazyLock<ExtraFields> = LazyLock::new(ExtraFields::default);
        match &self.0 {
            Some(fields) => fields,
            None => &EMPTY,
        }
    }
}

impl PartialEq for Extras {
    fn eq(&self, other: &Self) -> bool {
        let (own, other) = (self.get(), other.get());
        own.metadata == other.metadata && own.unknown == other.unknown
    }
}

impl fmt::Debug for Extras {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl Serialize for Extras {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}
