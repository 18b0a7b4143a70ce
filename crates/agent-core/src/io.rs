//! All that a session waits for: the disk, a source, the host's answer and a command's output.
//!
//! The logic that needs these is written once, as `async` functions. A blocking session polls them
//! on the calling thread. An async session polls them on the caller's task until they
//! [need a thread](Io::allow_blocking).

use std::future::poll_fn;
use std::path::Path;
use std::sync::Arc;
use std::task::Poll;

use skill_expand::{Cancel, Job, Output, RunError, SnippetOutcome, runnable};
use skill_policy::{ApprovalId, ApprovalRequest, Claim, ShellCommand};
use skill_support::text::truncate;
use skill_types::{Diagnostic, Location, SkillInfo, SkillName};
use tracing::Instrument;

use crate::callbacks::SessionInfo;
use crate::fetched::Fetched;
use crate::journal::{Journal, StartedCommand};
use crate::library::Library;
use crate::options::Snippets;
use crate::session_options::ResolvedOptions;
use crate::source::attached::Attached;
use crate::source::listing::failure;
use crate::threads::timeout;

/// What one event uses to reach the disk, the sources, the approver and the runner.
pub(crate) struct Io {
    pub(crate) library: Library,
    pub(crate) resolved: Arc<ResolvedOptions>,
    pub(crate) session: Arc<SessionInfo>,
    pub(crate) cancel: Cancel,
    /// `None` in a blocking session.
    pub(crate) journal: Option<Arc<Journal>>,
    /// A stored history is being replayed, so nothing is run and no one is asked.
    pub(crate) is_replaying: bool,
}

/// One command that has consent.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) claim: &'a Claim,
    pub(crate) command: &'a ShellCommand,
    /// Its place among its skill's snippets, if it runs as part of a load.
    pub(crate) index: Option<usize>,
}

impl Io {
    /// Must be awaited before any work on the disk, and before any of the host's code that may
    /// block. The rest of the event then runs where that does no harm.
    pub(crate) async fn allow_blocking(&self) {
        // The driver sees the request when this yields, so nothing needs waking.
        poll_fn(|_| match &self.journal {
            Some(journal) if !journal.ask_for_thread() => Poll::Pending,
            _ => Poll::Ready(()),
        })
        .await;
    }

    pub(crate) fn is_blocking_session(&self) -> bool {
        self.journal.is_none()
    }

    /// The skill as it is now.
    pub(crate) async fn fetch(
        &self,
        skill: &SkillInfo,
        arguments: &str,
    ) -> Result<Fetched, Diagnostic> {
        let limits = self.library.snapshot().limits;
        match &skill.location {
            Location::Remote { source, uri } => {
                let source = self.source(source, skill)?;
                let remote = source.fetch(uri, arguments, &self.session).await?;
                limits.file.check_file(remote.text.len() as u64)?;
                Ok(Fetched::Remote(remote))
            }
            Location::File(path) => {
                self.allow_blocking().await;
                let fetched = Fetched::from_disk(skill, &limits);
                if !fetched.as_ref().is_ok_and(Fetched::is_as_listed) {
                    self.library.refresh(std::slice::from_ref(path));
                }
                fetched
            }
        }
    }

    /// The source of a skill. It counts as detached if one of another authority has taken its
    /// label.
    pub(crate) fn source(
        &self,
        label: &SkillName,
        skill: &SkillInfo,
    ) -> Result<Arc<Attached>, Diagnostic> {
        let private = self.resolved.private_source(label).map(|it| Arc::clone(&it.source));
        let source = private.or_else(|| self.library.source(label));
        let source = source.filter(|source| source.authority() == skill.origin.authority);
        source.ok_or_else(|| failure(label, "it was detached"))
    }

    /// Whether the host approves on the spot.
    pub(crate) async fn ask(&self, request: &ApprovalRequest) -> bool {
        if self.is_replaying {
            return false;
        }
        let options = &self.resolved.options;
        let mut is_approved = false;
        if let Some(approver) = &options.approver {
            self.allow_blocking().await;
            is_approved = approver.approve(request);
        }
        if !is_approved && let Some(approver) = options.async_approver.as_ref() {
            is_approved = approver.approve(request, &self.session).await;
        }
        if is_approved {
            self.note_approval(&request.id);
        }
        is_approved
    }

    /// Records an approval in the journal, in case the event is cancelled.
    pub(crate) fn note_approval(&self, id: &ApprovalId) {
        if let Some(journal) = &self.journal {
            journal.approved(id.clone());
        }
    }

    /// Keeps the user's yes to one version of a project's skill, for later runs.
    pub(crate) async fn store_approval(&self, skill: &SkillInfo, digest: &str) {
        self.allow_blocking().await;
        self.library.store_approval(skill, digest);
    }

    pub(crate) async fn run(
        &self,
        run: Run<'_>,
        cwd: &Path,
        snippets: &Snippets,
    ) -> SnippetOutcome {
        let Run { claim, command, index } = run;
        if snippets.async_runner.is_none() {
            self.allow_blocking().await;
        }
        if let Some(journal) = &self.journal {
            let (claim, command) = (claim.clone(), command.clone());
            if !journal.starting(StartedCommand { claim, command, index, outcome: None }) {
                return SnippetOutcome::Failed(RunError::Cancelled);
            }
        }
        let (timeout, output_bytes) = (snippets.timeout, snippets.output_bytes);
        let command = &*runnable(command);
        let job = Job::new(command, cwd, &self.cancel).with_bounds(timeout, output_bytes);
        let span = tracing::info_span!("snippet", script = command.script);
        let outcome = self.run_job(&job, snippets).instrument(span).await.into();
        if let Some(journal) = &self.journal {
            journal.finished(&outcome);
        }
        outcome
    }

    async fn run_job(&self, job: &Job<'_>, snippets: &Snippets) -> Result<Output, RunError> {
        let Some(runner) = &snippets.async_runner else { return snippets.runner.run(job) };
        if job.cancel.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let ran = timeout(job.timeout, runner.run(job, &self.session)).await;
        let mut output = ran.ok_or(RunError::TimedOut(job.timeout))??;
        output.is_cut |= output.text.len() > job.output_bytes;
        output.text.truncate(truncate(&output.text, job.output_bytes).len());
        Ok(output)
    }
}
