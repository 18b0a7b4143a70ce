//! Migrates the consent of a state of version 1, which was keyed on names and named no project.
//!
//! Restrictions all stay. A skill keeps its grants, hooks and approval only if it is provably the
//! one that had them: it is this project's, it lies where it did, and none of its files has changed
//! since the session began. Open requests and approved commands lapse, and ask again on loading.

use std::collections::{BTreeMap, BTreeSet};

use discovery_tracker::Tracker;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skill_expand::Variables;
use skill_policy::RuleList;
use skill_policy::{
    Claim, EndReason, Invoker, Ledger, LedgerChange, Lifetime, Provenance, Speaker,
};
use skill_support::digest::Digest;
use skill_types::{SkillInfo, SkillName, ToolRule};

use crate::consent_flow::claim_of;
use crate::fetched::Fetched;
use crate::snapshot::Snapshot;
use crate::versions::Versions;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ByName {
    is_subagent: bool,
    consent: Consent,
    history: Vec<Loaded>,
    mentioned: Vec<SkillName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Consent {
    in_force: BTreeMap<SkillName, InForce>,
    approved: BTreeSet<String>,
    pending: Vec<Pending>,
    registered: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct InForce {
    grants: Vec<ToolRule>,
    withdrawals: Vec<ToolRule>,
    awaits_prompt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pending {
    request: Request,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Request {
    id: String,
    skill: SkillName,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Loaded {
    skill: SkillName,
    text: Option<String>,
    remote: Option<Remote>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Remote {
    approval: String,
}

/// Gathers the keys that [`ByName`] reads under one, which gives the state the present shape.
pub(super) fn reshape(state: &mut Value, version: u64) {
    let history = state["history"].clone();
    let [is_subagent, consent, mentioned] =
        ["is_subagent", "consent", "mentioned"].map(|key| state[key].take());
    state["version"] = version.into();
    state["by_name"] = json!({"is_subagent": is_subagent, "consent": consent, "history": history, "mentioned": mentioned});
}

/// The skills as they are now.
pub(crate) struct Skills<'a> {
    pub(crate) tracker: &'a Tracker,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) versions: &'a Versions,
    pub(crate) variables: &'a Variables,
}

impl InForce {
    fn lifetime(&self) -> Lifetime {
        if self.awaits_prompt { Lifetime::NextTurn } else { Lifetime::ThisTurn }
    }
}

impl ByName {
    /// The ledger, and what did not make it into that.
    pub(crate) fn migrate(
        &self,
        project: &str,
        skills: &Skills<'_>,
    ) -> (Ledger, Vec<LedgerChange>) {
        let Consent { in_force, approved, pending, .. } = &self.consent;
        let mut ledger =
            Ledger::new(project, if self.is_subagent { Speaker::Model } else { Speaker::User });
        ledger.mention(self.mentioned.iter().cloned());
        for (skill, held) in in_force {
            ledger.withdraw(skill, held.withdrawals.clone().into(), held.lifetime());
        }
        for Loaded { skill, remote, .. } in &self.history {
            if remote.as_ref().is_some_and(|remote| !approved.contains(&remote.approval)) {
                ledger.note_remote_text(skill.clone());
            }
        }
        let mut ended = Vec::new();
        let names: BTreeSet<_> =
            in_force.keys().chain(self.history.iter().map(|it| &it.skill)).collect();
        for name in names {
            let has_kept_grants = self.carry_over(name, &mut ledger, skills).unwrap_or(false);
            if !has_kept_grants && in_force.get(name).is_some_and(|held| !held.grants.is_empty()) {
                ended.push(name.clone());
            }
        }
        let lapse = |Pending { request }: &Pending| {
            LedgerChange::RequestLapsed(
                request.skill.clone(),
                request.id.clone().into(),
                EndReason::ForeignState,
            )
        };
        let mut changes: Vec<_> = pending.iter().map(lapse).collect();
        if !ended.is_empty() {
            changes.push(LedgerChange::GrantsEnded(ended));
        }
        (ledger, changes)
    }

    /// Gives one skill back what it provably had, and says whether that includes its grants.
    fn carry_over(
        &self,
        name: &SkillName,
        ledger: &mut Ledger,
        skills: &Skills<'_>,
    ) -> Option<bool> {
        let Skills { tracker, snapshot, versions, variables } = *skills;
        let listed = tracker.named(name).filter(|skill| snapshot.scan.needs_trust(skill))?;
        let fetched = Fetched::from_disk(listed, &snapshot.limits).ok()?;
        let (skill, body) = fetched.read(listed, &snapshot.limits.file).ok()?;
        let id = content_id(&skill, fetched.bytes());
        let (was_approved, had_hooks) =
            (self.consent.approved.contains(&id), self.consent.registered.contains(&id));
        let held = self.consent.in_force.get(name).filter(|held| !held.grants.is_empty());
        let is_same_skill =
            was_approved || had_hooks || (held.is_some() && self.was_loaded_from_here(&skill));
        let now = is_same_skill
            .then(|| versions.of_fetched(listed, &skill, &fetched, &body, snapshot))?
            .ok()?;
        if !now.is_older_than_session {
            return None;
        }
        let mut claim = claim_of(&skill, now, Invoker::Model, variables);
        if let Some(request) = ledger.request_powers(&claim) {
            if was_approved {
                ledger.approve(&request.id).ok()?;
            } else {
                ledger.decline(&request.id).ok()?;
            }
        }
        let has_grants =
            held.is_some_and(|held| claim.grants.iter().all(|rule| held.grants.contains(rule)));
        keep_only(&mut claim, has_grants, had_hooks);
        claim.lifetime = held.map_or(Lifetime::ThisTurn, InForce::lifetime);
        let powers = ledger.activate(&claim);
        Some(!powers.grants.is_empty())
    }

    fn was_loaded_from_here(&self, skill: &SkillInfo) -> bool {
        let start = format!("Base directory for this skill: {}\n", skill.location.base());
        let mut loads = self.history.iter().filter(|loaded| loaded.skill == skill.name);
        loads.any(|loaded| loaded.text.as_ref().is_some_and(|text| text.starts_with(&start)))
    }
}

/// Narrows a claim to what was in force. That had the user's consent, as a typed name has.
fn keep_only(claim: &mut Claim, grants: bool, hooks: bool) {
    (claim.provenance, claim.invoker) = (Provenance::Trusted, Invoker::User);
    claim.repaired = Default::default();
    if !grants {
        claim.grants = RuleList::default();
        claim.withdrawals = RuleList::default();
    }
    if !hooks {
        claim.hooks.clear();
    }
}

/// The id under which version 1 knew the powers of a local skill.
fn content_id(skill: &SkillInfo, bytes: &[u8]) -> String {
    let mut digest = Digest::default();
    for part in [skill.name.as_str().as_bytes(), skill.location.to_text().as_bytes(), b"", bytes] {
        digest.add(part);
    }
    digest.finish()
}
