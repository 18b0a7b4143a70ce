//! Asking the host before a skill gets more than its text.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skill_expand::ShellCommand;
use skill_types::{Hook, SkillName, ToolRule};

/// Decides on the spot what would otherwise be held back. It is called on a thread that may
/// block, so it can ask the user. Any `Fn(&ApprovalRequest) -> bool` is one.
pub trait Approver: Send + Sync {
    /// Whether to allow it. The session remembers a yes for the same id.
    fn approve(&self, request: &ApprovalRequest) -> bool;
}

impl<F: Fn(&ApprovalRequest) -> bool + Send + Sync> Approver for F {
    fn approve(&self, request: &ApprovalRequest) -> bool {
        self(request)
    }
}

/// Approves snippets that [only look at the project](ShellCommand::is_read_only), and nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOnlyCommands;

impl Approver for ReadOnlyCommands {
    fn approve(&self, request: &ApprovalRequest) -> bool {
        matches!(&request.wanted, Wanted::Command { command } if command.is_read_only())
    }
}

/// Something that a skill wants and has no consent for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// A hash of the skill's content and of what it wants. Any edit gives another, so a host can
    /// store the ids that its user approved for good.
    pub id: String,
    /// The skill.
    pub skill: SkillName,
    /// Why approval is needed, for a person.
    pub reason: String,
    /// What it wants.
    #[serde(flatten)]
    pub wanted: Wanted,
}

/// What an [`ApprovalRequest`] is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

pub(crate) fn approval_id<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
