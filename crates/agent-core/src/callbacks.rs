//! What a host supplies to decide on approvals and to run commands.

use std::pin::Pin;

use skill_expand::{Job, Output, RunError};
use skill_policy::{ApprovalRequest, Reason};

/// What the methods of the async traits return. Write `Box::pin(async move { … })`.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The session on whose behalf the host is asked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its `${SESSION_ID}`, which its subagents share and its saved state keeps.
    pub id: String,
    /// The host's own [name](crate::SessionOptions::name) for it. A subagent starts with its parent's.
    pub name: Option<String>,
    /// Whether it is a subagent's or a fork's.
    pub is_subagent: bool,
}

/// Answers a request for approval during the event that raises it, so that nothing is held back. It
/// is called on a thread that may block, so it can ask the user. Any `Fn(&ApprovalRequest) -> bool`
/// is one.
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

/// An [`Approver`] that holds no thread while the user makes up their mind. Any
/// `Fn(ApprovalRequest, SessionInfo) -> impl Future<Output = bool>` is one.
pub trait AsyncApprover: Send + Sync {
    /// As [`Approver::approve`]. The future is dropped if the event is cancelled.
    fn approve<'a>(
        &'a self,
        request: &'a ApprovalRequest,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, bool>;
}

impl<F, Answer> AsyncApprover for F
where
    F: Fn(ApprovalRequest, SessionInfo) -> Answer + Send + Sync,
    Answer: Future<Output = bool> + Send + 'static,
{
    fn approve<'a>(
        &'a self,
        request: &'a ApprovalRequest,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, bool> {
        Box::pin(self(request.clone(), session.clone()))
    }
}

/// A [`Runner`](skill_expand::Runner) that holds no thread while a command runs.
pub trait AsyncRunner: Send + Sync {
    /// Runs `job.command.script` with `job.command.env` added to its environment. The future is
    /// dropped after the job's timeout and if the event is cancelled, which should kill the
    /// command. The session cuts the output to the job's limit.
    fn run<'a>(
        &'a self,
        job: &'a Job<'a>,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<Output, RunError>>;
}
