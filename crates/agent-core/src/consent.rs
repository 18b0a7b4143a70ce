//! One session's ledger, kept true to the skills that are on disk.

use std::collections::BTreeSet;
use std::time::SystemTime;

use skill_expand::{Variables, build_declined_message};
use skill_policy::{
    ApprovalId, Ledger, LedgerChange, OpenRequest, PathContext, Speaker, ToolCall, UnknownApproval,
    Verdict, Wanted,
};

use crate::forks::WaitingForks;
use crate::state::{SavedConsent, version_1};
use crate::versions::Versions;
use crate::view::View;

/// A session's ledger, with what is needed to check it against the disk.
#[derive(Clone, Debug)]
pub(crate) struct Consent {
    pub(crate) ledger: Ledger,
    pub(crate) versions: Versions,
    pub(crate) forks: WaitingForks,
    /// What the user approved in an event that was then cancelled. Each answers one later request.
    pub(crate) unused_approvals: BTreeSet<ApprovalId>,
    /// The generation of the snapshot against which the whole ledger was last checked.
    checked: Option<u64>,
}

impl Consent {
    pub(crate) fn new(view: &View, started: SystemTime) -> Self {
        Self {
            ledger: Ledger::new(&project_of(view), Speaker::User),
            versions: Versions::new(view.library.opened(), started),
            forks: WaitingForks::default(),
            unused_approvals: BTreeSet::new(),
            checked: None,
        }
    }

    /// The consent of a subagent, which starts from this ledger.
    pub(crate) fn child(&self, ledger: Ledger) -> Self {
        Self {
            ledger,
            versions: self.versions.clone(),
            forks: WaitingForks::default(),
            unused_approvals: BTreeSet::new(),
            checked: None,
        }
    }

    /// Ends what the view's snapshot no longer allows.
    pub(crate) fn catch_up(&mut self, view: &View) {
        let (View { environment, tracker, .. }, snapshot) = (view, view.snapshot());
        if self.checked == Some(snapshot.generation) {
            return;
        }
        self.ledger.move_to(&project_of(view));
        self.ledger.forbid_hooks(|hook| environment.forbids_hook(hook).is_some());
        self.versions.check(&mut self.ledger, |_, _| true, tracker, snapshot);
        self.checked = Some(snapshot.generation);
    }

    /// Ends the powers of versions whose files have changed, and says whether any ended.
    pub(crate) fn check_files(&mut self, view: &View) -> bool {
        self.versions.check(&mut self.ledger, Ledger::is_active, &view.tracker, view.snapshot())
    }

    /// Whether any skill has been given anything, or asks for it.
    pub(crate) fn is_in_use(&self) -> bool {
        self.ledger.versions().next().is_some()
    }

    pub(crate) fn permission(
        &self,
        call: &ToolCall,
        view: &View,
        path_context: &PathContext<'_>,
    ) -> Verdict {
        self.ledger.permission(
            &view.options().tools.action(call),
            &view.environment.policy,
            path_context,
        )
    }

    /// Records a command that a cancelled event had started, and returns whether the model was
    /// waiting for its output. A fork's requests stay open, since the host has yet to get that
    /// fork, but the command will not run a second time.
    #[cfg(feature = "tokio")]
    pub(crate) fn note_started(
        &mut self,
        claim: &skill_policy::Claim,
        command: &skill_policy::ShellCommand,
        index: Option<usize>,
        outcome: &skill_expand::SnippetOutcome,
    ) -> bool {
        if claim.fork_arguments.is_none() {
            return self.ledger.close_for_started_command(claim, command);
        }
        let mut progress = self.forks.take(claim);
        progress.outcomes.extend(index.map(|index| (index, outcome.clone())));
        self.forks.put(claim, progress, self.ledger.open_requests());
        false
    }

    /// Closes a request, and returns what the model must be told, if anything.
    pub(crate) fn decline(&mut self, id: &str) -> Result<Option<String>, UnknownApproval> {
        let OpenRequest { request, claim, .. } = self.ledger.decline(id)?;
        self.unused_approvals.remove(id);
        if claim.fork_arguments.is_some() {
            let mut progress = self.forks.take(&claim);
            progress.declined.insert(request.id);
            self.forks.put(&claim, progress, self.ledger.open_requests());
            return Ok(None);
        }
        Ok(match &request.wanted {
            Wanted::Command { command } => Some(build_declined_message(&request.skill, command)),
            _ => None,
        })
    }

    pub(crate) fn clear(&mut self) {
        self.ledger.clear();
        self.forks = WaitingForks::default();
        self.unused_approvals.clear();
    }

    /// Takes up stored consent, as far as it still holds. Returns what a migration had to drop.
    pub(crate) fn restore(
        &mut self,
        saved: SavedConsent,
        started: SystemTime,
        view: &View,
        variables: &Variables,
    ) -> Vec<LedgerChange> {
        let (View { library, tracker, .. }, snapshot) = (view, view.snapshot());
        (self.versions, self.checked) = (Versions::new(library.opened(), started), None);
        let (stored, dropped) = match saved {
            SavedConsent::Ledger(ledger) => (ledger, Vec::new()),
            SavedConsent::ByName(old) => {
                let skills =
                    version_1::Skills { tracker, snapshot, versions: &self.versions, variables };
                old.migrate(&project_of(view), &skills)
            }
        };
        self.ledger.resume(stored);
        self.catch_up(view);
        self.ledger.restore_hooks();
        dropped
    }
}

fn project_of(view: &View) -> std::borrow::Cow<'_, str> {
    view.tracker.workspace().root.to_string_lossy()
}
