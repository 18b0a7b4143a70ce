//! Requests for the user's approval.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skill_support::digest::Digest;
use skill_types::{Hook, SkillName, ToolRule};

use super::version::SkillVersion;
use crate::shell::ShellCommand;
use crate::verdict::NotCoveredReason;

/// A hash of a skill's version, of exactly what it wants, and of the project. A host can store the
/// ids that its user approved for good. It is a `str` through `Deref`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ApprovalId(String);

impl ApprovalId {
    pub(super) fn new(project: &str, version: &SkillVersion, wanted: &impl Serialize) -> Self {
        let mut digest = Digest::default();
        digest.add(project);
        digest.add(version.to_string());
        // Through a `Value`, the order of the keys would depend on the features of serde_json.
        digest.add(serde_json::to_string(wanted).unwrap_or_default());
        Self(digest.finish())
    }
}

impl Deref for ApprovalId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for ApprovalId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<String> for ApprovalId {
    fn from(id: String) -> Self {
        Self(id)
    }
}

impl From<ApprovalId> for String {
    fn from(id: ApprovalId) -> Self {
        id.0
    }
}

impl fmt::Display for ApprovalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Something that a skill wants and has no consent for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The id to pass to `approve` or `decline`.
    pub id: ApprovalId,
    /// The skill.
    pub skill: SkillName,
    /// Why approval is needed. In JSON, `reason` has it in words and `cause` as data.
    #[serde(flatten, serialize_with = "write_reason", deserialize_with = "read_reason")]
    #[cfg_attr(feature = "schema", schemars(with = "ReasonFields"))]
    pub reason: Reason,
    /// What it wants.
    #[serde(flatten)]
    pub wanted: Wanted,
}

/// What an [`ApprovalRequest`] is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "wants", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Wanted {
    /// To have its grants and hooks in force. A remote skill asks even if it has none, because
    /// approval also lets the model run code while the skill is in the context.
    Powers {
        /// From `allowed-tools`.
        grants: Vec<ToolRule>,
        /// From `hooks`.
        hooks: Vec<Hook>,
    },
    /// To run a snippet.
    Command {
        /// Show its `display` to the user.
        command: ShellCommand,
    },
}

/// As a noun phrase, for a person. It quotes the skill: filter it before it reaches a terminal.
impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command { command } => write!(f, "the command `{}`", command.display),
            Self::Powers { grants, hooks } => {
                let mut parts = Vec::from_iter(grants.iter().map(|rule| format!("`{rule}`")));
                if !hooks.is_empty() {
                    parts.push("its hooks".into());
                }
                if parts.is_empty() {
                    parts.push("running code".into());
                }
                f.write_str(&parts.join(", "))
            }
        }
    }
}

/// Why approval is needed. It displays as a clause, for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// The model invoked the skill.
    ModelInvoked,
    /// An agent's definition loaded it.
    Preloaded,
    /// This version came after the project was trusted. A yes is stored with that trust.
    NewInProject,
    /// One of its files was written or moved after the run began.
    WrittenDuringRun,
    /// It comes from a remote source.
    Remote,
    /// What it grants was guessed from damaged frontmatter.
    Repaired,
    /// No grant covers the snippet.
    NotCovered(NotCoveredReason),
    /// No grant covers the snippet, but it only looks at a trusted project, as `git status` does,
    /// and no rule restricts it. A host may approve these without asking.
    ReadOnly(NotCoveredReason),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ModelInvoked => "the model invoked it",
            Self::Preloaded => "an agent's definition loaded it",
            Self::NewInProject => "this version was not there when the project was trusted",
            Self::WrittenDuringRun => "its file was written during this session",
            Self::Remote => "it comes from a remote source",
            Self::Repaired => "its frontmatter is damaged, and what it grants was guessed",
            Self::NotCovered(uncovered) | Self::ReadOnly(uncovered) => return uncovered.fmt(f),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct ReasonFields {
    reason: String,
    cause: Reason,
}

fn write_reason<S: Serializer>(reason: &Reason, serializer: S) -> Result<S::Ok, S::Error> {
    ReasonFields { reason: reason.to_string(), cause: reason.clone() }.serialize(serializer)
}

fn read_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Reason, D::Error> {
    ReasonFields::deserialize(deserializer).map(|fields| fields.cause)
}

/// No request is open under this id, and none was approved under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("nothing awaits approval under this id")]
pub struct UnknownApproval;
