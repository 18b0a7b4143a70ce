//! Deciding on the spot what would otherwise be held back.

use skill_policy::{ApprovalRequest, Reason};

/// Decides on the spot what would otherwise be held back. It is called on a thread that may
/// block, so it can ask the user. Any `Fn(&ApprovalRequest) -> bool` is one.
pub trait Approver: Send + Sync {
    /// Whether to allow it. The session remembers a yes for the same id. After a no, the request
    /// stays open and comes back as an effect.
    fn approve(&self, request: &ApprovalRequest) -> bool;
}

impl<F: Fn(&ApprovalRequest) -> bool + Send + Sync> Approver for F {
    fn approve(&self, request: &ApprovalRequest) -> bool {
        self(request)
    }
}

/// Approves snippets that [only look at a trusted project](Reason::ReadOnly), and nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOnlyCommands;

impl Approver for ReadOnlyCommands {
    fn approve(&self, request: &ApprovalRequest) -> bool {
        matches!(request.reason, Reason::ReadOnly(_))
    }
}
