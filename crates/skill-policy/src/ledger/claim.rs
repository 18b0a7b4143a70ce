//! Who invokes a skill, and what that skill would change about tools.

use serde::{Deserialize, Serialize};
use skill_types::{Hook, Repaired, SkillName, ToolRule};

use super::version::{Provenance, SkillVersion};
use crate::rules::RuleList;

/// Who writes the messages of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    /// The session is at the top, and its messages carry the user's authority.
    User,
    /// The session is a subagent's, whose tasks another model wrote.
    Model,
}

/// Who invoked a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Invoker {
    /// The user typed `/name`.
    User,
    /// The model called the `skill` tool, or wrote `/name` in a subagent's task.
    Model,
    /// An agent's definition lists it.
    Preload,
}

/// How long grants and withdrawals last. The variants are ordered from the shortest to the longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifetime {
    /// Until the next message.
    ThisTurn,
    /// Through the next message, until the one after it. It is for what a subagent is given ahead
    /// of its task.
    NextTurn,
    /// For as long as the session.
    Session,
}

impl Lifetime {
    /// The lifetime of what this invoker puts in force.
    pub fn of(invoker: Invoker) -> Self {
        if invoker == Invoker::Preload { Self::NextTurn } else { Self::ThisTurn }
    }

    /// The lifetime that remains after a message, or `None` if that message ends it.
    pub(super) fn after_message(self) -> Option<Self> {
        match self {
            Self::ThisTurn => None,
            Self::NextTurn => Some(Self::ThisTurn),
            Self::Session => Some(Self::Session),
        }
    }
}

/// One invocation of one version of a skill, with the powers that its frontmatter asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The skill's name, for messages only.
    pub skill: SkillName,
    /// What consent is keyed on.
    pub version: SkillVersion,
    /// Whether the user could have seen that version.
    pub provenance: Provenance,
    /// Who invoked it.
    pub invoker: Invoker,
    /// From `allowed-tools`, with their variables filled in.
    pub grants: RuleList,
    /// From `disallowed-tools`, with their variables filled in.
    pub withdrawals: RuleList,
    /// From `hooks`.
    pub hooks: Vec<Hook>,
    /// Which of these had to be guessed from damaged frontmatter.
    pub repaired: Repaired,
    /// The invocation's arguments, if the skill runs in a subagent. Its powers then go to that
    /// subagent.
    pub fork_arguments: Option<String>,
    /// How long its grants and withdrawals are to hold.
    pub lifetime: Lifetime,
    /// The skill is already loaded, and one of its scripts is to run. Its grants then also count
    /// for as long as they are in force.
    #[serde(default)]
    pub is_for_script: bool,
}

impl Claim {
    /// A claim without any powers. Set the fields for those that the skill has.
    pub fn new(
        skill: SkillName,
        version: SkillVersion,
        provenance: Provenance,
        invoker: Invoker,
    ) -> Self {
        Self {
            skill,
            version,
            provenance,
            invoker,
            grants: RuleList::default(),
            withdrawals: RuleList::default(),
            hooks: Vec::new(),
            repaired: Repaired::default(),
            fork_arguments: None,
            lifetime: Lifetime::of(invoker),
            is_for_script: false,
        }
    }
}

/// What a skill changes about tools. Whatever lacks consent is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Powers {
    /// Approved in advance, until the next user message.
    pub grants: Vec<ToolRule>,
    /// Forbidden until the next user message, or in a fork for its whole life.
    pub withdrawals: Vec<ToolRule>,
    /// To register until they are withdrawn. A version's hooks come once, however often it loads.
    pub hooks: Vec<Hook>,
    /// The version to which the grants and hooks belong. Keep it with the hooks: it names them
    /// when they are withdrawn. `None` for a skill without grants, hooks or snippets.
    #[serde(default)]
    pub version: Option<SkillVersion>,
}
