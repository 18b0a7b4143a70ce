//! One session's ledger, kept true to the skills that are on disk.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;

use skill_expand::{Variables, build_declined_message};
use skill_policy::{
    Change, Ledger, OpenRequest, Speaker, ToolCall, UnknownApproval, Verdict, Wanted,
};

use crate::forks::WaitingForks;
use crate::snapshot::Snapshot;
use crate::state::{SavedConsent, version_1};
use crate::versions::Versions;
use crate::view::View;

#[derive(Clone, Debug)]
pub(crate) struct Consent {
    pub(crate) ledger: Ledger,
    pub(crate) versions: Versions,
    pub(crate) forks: WaitingForks,
    /// The snapshot against which the whole ledger was last checked.
    checked: Option<Arc<Snapshot>>,
}

impl Consent {
    pub(crate) fn new(view: &View, started: SystemTime) -> Self {
        Self {
            ledger: Ledger::new(&project_of(&view.snapshot), Speaker::User),
            versions: Versions::new(view.library.opened(), started),
            forks: WaitingForks::default(),
            checked: None,
        }
    }

    /// For a subagent that has this ledger.
    pub(crate) fn child(&self, ledger: Ledger) -> Self {
        Self {
            ledger,
            versions: self.versions.clone(),
            forks: WaitingForks::default(),
            checked: None,
        }
    }

    /// Ends what the view's snapshot no longer allows.
    pub(crate) fn catch_up(&mut self, view: &View) {
        let View { snapshot, tracker, .. } = view;
        if self.checked.as_ref().is_some_and(|checked| Arc::ptr_eq(checked, snapshot)) {
            return;
        }
        self.ledger.move_to(&project_of(snapshot));
        self.ledger.forbid_hooks(|hook| snapshot.forbids_hook(hook).is_some());
        self.versions.check(&mut self.ledger, |_, _| true, tracker, snapshot);
        self.checked = Some(Arc::clone(snapshot));
    }

    /// Ends the powers of versions whose files have changed, and says whether any ended.
    pub(crate) fn check_files(&mut self, view: &View) -> bool {
        self.versions.check(&mut self.ledger, Ledger::is_active, &view.tracker, &view.snapshot)
    }

    /// Whether any skill has been given anything, or asks for it.
    pub(crate) fn is_in_use(&self) -> bool {
        self.ledger.versions().next().is_some()
    }

    pub(crate) fn permission(&self, call: &ToolCall, view: &View) -> Verdict {
        let action = view.library.options().tools.action(call);
        self.ledger.permission(&action, &view.snapshot.policy, &view.snapshot.places())
    }

    /// Closes a request, and returns what the model must be told, if anything.
    pub(crate) fn decline(&mut self, id: &str) -> Result<Option<String>, UnknownApproval> {
        let OpenRequest { request, claim, .. } = self.ledger.decline(id)?;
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
    }

    /// Takes up stored consent, as far as it still holds. Returns what a migration had to drop.
    pub(crate) fn restore(
        &mut self,
        saved: SavedConsent,
        started: SystemTime,
        view: &View,
        variables: &Variables,
    ) -> Vec<Change> {
        let View { library, snapshot, tracker, .. } = view;
        (self.versions, self.checked) = (Versions::new(library.opened(), started), None);
        let (stored, dropped) = match saved {
            SavedConsent::Ledger(ledger) => (ledger, Vec::new()),
            SavedConsent::ByName(old) => {
                let skills =
                    version_1::Skills { tracker, snapshot, versions: &self.versions, variables };
                old.migrate(&project_of(snapshot), &skills)
            }
        };
        self.ledger.resume(stored);
        self.catch_up(view);
        self.ledger.restore_hooks();
        dropped
    }
}

fn project_of(snapshot: &Snapshot) -> Cow<'_, str> {
    snapshot.scan.project().root.to_string_lossy()
}
