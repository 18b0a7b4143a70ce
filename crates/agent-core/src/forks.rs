//! Forks that wait for approvals. Each approval builds the fork's task again, and what has already
//! run or been declined must not come up a second time.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use skill_expand::SnippetOutcome;
use skill_policy::{ApprovalId, Claim, OpenRequest, SkillVersion};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WaitingForks(Vec<WaitingFork>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct WaitingFork {
    version: SkillVersion,
    arguments: String,
    progress: ForkProgress,
}

/// The snippets of one fork that have already run or been declined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ForkProgress {
    /// Keyed on the snippet's position in the body.
    pub(crate) outcomes: BTreeMap<usize, SnippetOutcome>,
    pub(crate) declined: BTreeSet<ApprovalId>,
}

impl WaitingFork {
    fn is_for(&self, claim: &Claim) -> bool {
        self.version == claim.version && claim.fork_arguments.as_ref() == Some(&self.arguments)
    }
}

impl WaitingForks {
    pub(crate) fn take(&mut self, claim: &Claim) -> ForkProgress {
        let waiting = self.0.extract_if(.., |fork| fork.is_for(claim)).last();
        waiting.map(|fork| fork.progress).unwrap_or_default()
    }

    /// Keeps the progress of a fork. Of all the forks, only those with an open request are kept.
    pub(crate) fn put(&mut self, claim: &Claim, progress: ForkProgress, open: &[OpenRequest]) {
        if let Some(arguments) = claim.fork_arguments.clone() {
            self.take(claim);
            self.0.push(WaitingFork { version: claim.version.clone(), arguments, progress });
        }
        self.0.retain(|fork| open.iter().any(|open| fork.is_for(&open.claim)));
    }
}
