//! What a host may have to do, or may want to show.

use std::path::{Path, PathBuf};

use discovery_tracker::ListingReport;
use serde::{Deserialize, Serialize, Serializer};
use skill_policy::{
    ApprovalId, ApprovalRequest, EndReason, Invoker, LedgerChange, Powers, SkillVersion,
};
use skill_types::{Effort, Hook, SkillName};

use crate::environment::HooksForbidden;

/// Something that the host may have to do, or may want to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// A reminder was sent; this is what it cost and cut.
    Listed(ListingReport),
    /// Gates opened.
    Activated {
        /// The skills that are now offered.
        skills: Vec<SkillName>,
    },
    /// A skill was loaded.
    Invoked(Box<Invocation>),
    /// A skill is to run in a subagent.
    Fork(Box<Fork>),
    /// Something was held back. [`Session::approve`](crate::blocking::Session::approve) lets it through,
    /// and [`Session::decline`](crate::blocking::Session::decline) closes the request.
    ApprovalNeeded(Box<ApprovalRequest>),
    /// A request can no longer be approved.
    ApprovalLapsed {
        /// The skill.
        skill: SkillName,
        /// The request's id.
        approval: ApprovalId,
        /// Why.
        reason: EndReason,
    },
    /// An approval put a skill's grants and hooks in force.
    Approved {
        /// The skill.
        skill: SkillName,
        /// The grants, withdrawals and hooks that are now in force.
        #[serde(flatten)]
        powers: Powers,
    },
    /// The grants and withdrawals of these skills are over.
    GrantsEnded {
        /// The skills.
        skills: Vec<SkillName>,
    },
    /// The host must drop the hooks that it registered for this version of a skill.
    HooksWithdrawn {
        /// The skill.
        skill: SkillName,
        /// The version that the hooks were handed over with.
        version: SkillVersion,
        /// Why.
        reason: EndReason,
    },
    /// A resumed session still has these hooks, so the host must register them again.
    HooksRestored {
        /// The skill.
        skill: SkillName,
        /// The version, by which a later `HooksWithdrawn` names these hooks.
        version: SkillVersion,
        /// The hooks.
        hooks: Vec<Hook>,
    },
    /// A skill was loaded without its hooks.
    HooksWithheld {
        /// The skill.
        skill: SkillName,
        /// Why.
        reason: HooksForbidden,
    },
    /// A command was started by an event that was then cancelled. Whatever it did is done.
    Interrupted {
        /// Its skill.
        skill: SkillName,
        /// The command, to show to a person.
        command: String,
        /// Whether it had run to its end. If not, it was stopped.
        has_finished: bool,
    },
    /// [`Session::commands`](crate::blocking::Session::commands) would now answer differently.
    CommandsChanged,
    /// A review proposes a change to a skill. Nothing is written until the host accepts it.
    #[cfg(feature = "improve")]
    ImprovementProposed(Box<Improvement>),
    /// A review came to nothing. This is for a log: the session is unaffected.
    #[cfg(feature = "improve")]
    ImprovementFailed {
        /// The skill.
        skill: SkillName,
        /// What went wrong, for a person.
        reason: String,
    },
}

impl Effect {
    /// The request for a subagent, if this is one.
    pub fn as_fork(&self) -> Option<&Fork> {
        if let Self::Fork(fork) = self { Some(fork) } else { None }
    }
}

impl From<LedgerChange> for Effect {
    fn from(change: LedgerChange) -> Self {
        match change {
            LedgerChange::GrantsEnded(skills) => Self::GrantsEnded { skills },
            LedgerChange::HooksWithdrawn(skill, version, reason) => {
                Self::HooksWithdrawn { skill, version, reason }
            }
            LedgerChange::HooksRestored(skill, version, hooks) => {
                Self::HooksRestored { skill, version, hooks }
            }
            LedgerChange::RequestLapsed(skill, approval, reason) => {
                Self::ApprovalLapsed { skill, approval, reason }
            }
        }
    }
}

/// One invocation of a skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Invocation {
    /// The skill.
    pub skill: SkillName,
    /// Who invoked it.
    pub invoker: Invoker,
    /// What now holds in this session. A fork's powers are in its [`Fork`] instead.
    #[serde(flatten)]
    pub powers: Powers,
    /// The model for the rest of the turn.
    pub model: Option<String>,
    /// The effort for the rest of the turn.
    pub effort: Option<Effort>,
    /// The real paths of the `@path` files to attach. Each is in the skill, its plugin or a trusted
    /// project, and no rule denies reading it. If the model's files are elsewhere, these are its paths.
    #[serde(serialize_with = "lossy_paths")]
    pub references: Vec<PathBuf>,
    /// The real path of the folder that the model may read without asking. If the model's files are
    /// elsewhere, this is its path.
    #[serde(serialize_with = "lossy_path")]
    pub readable_dir: Option<PathBuf>,
    /// The same text was still in the context, so only a note was sent.
    pub already_loaded: bool,
}

/// A request to run a skill in a subagent that has none of the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fork {
    /// The skill.
    pub skill: SkillName,
    /// The type of subagent.
    pub agent: String,
    /// Its task.
    pub prompt: String,
    /// Whether the caller goes on without waiting.
    pub background: bool,
    /// Its model.
    pub model: Option<String>,
    /// Its effort.
    pub effort: Option<Effort>,
    /// The grants, withdrawals and hooks for the subagent's session.
    #[serde(flatten)]
    pub powers: Powers,
}

/// A proposed change to a skill. Show it to the user, then accept or reject it by its `id`.
///
/// It lapses when the next review begins, and on `clear` and `restore`.
#[cfg(feature = "improve")]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Improvement {
    /// Identifies this exact diff.
    pub id: String,
    /// The skill.
    pub skill: SkillName,
    /// What the model proposes, and why.
    pub updates: Vec<skill_improve::Update>,
    /// The change to the skill's file, as a unified diff.
    pub diff: String,
}

pub(crate) fn lossy_paths<S: Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn lossy_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
