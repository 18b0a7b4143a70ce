//! The changes that a ledger reports to the host.

use serde::{Deserialize, Serialize};
use skill_types::{Hook, SkillName};

use super::request::ApprovalId;
use super::version::SkillVersion;

/// A change that the host did not ask for, and must be told of: powers ended or came back.
#[derive(Clone, Debug, PartialEq)]
pub enum LedgerChange {
    /// The grants or the withdrawals of these skills are over.
    GrantsEnded(Vec<SkillName>),
    /// The host must drop the hooks that it registered for this version.
    HooksWithdrawn(SkillName, SkillVersion, EndReason),
    /// A resumed session still has these hooks, which the host must register again.
    HooksRestored(SkillName, SkillVersion, Vec<Hook>),
    /// This request can no longer be approved.
    RequestLapsed(SkillName, ApprovalId, EndReason),
}

/// Why hooks or a request came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EndReason {
    /// That version of the skill was changed, removed, switched off or withheld.
    VersionGone,
    /// The stored approval of that version was revoked.
    Revoked,
    /// A setting or a denial now forbids the hooks.
    Forbidden,
    /// The conversation was cleared, or a stored one took its place.
    Cleared,
    /// The state was stored in another project, or by a release that did not record versions.
    ForeignState,
    /// It was the oldest of more than 256 open requests.
    TooManyRequests,
}
