//! Which grants, hooks and snippets have consent, and for how long.

mod change;
mod claim;
mod lifecycle;
mod request;
mod version;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use skill_types::{Hook, SkillName, ToolRule};

pub use self::change::{EndReason, LedgerChange};
pub use self::claim::{Claim, Invoker, Lifetime, Powers, Speaker};
pub use self::request::{ApprovalId, ApprovalRequest, Reason, UnknownApproval, Wanted};
pub use self::version::{Provenance, SkillVersion};
use crate::path_context::PathContext;
use crate::policy::{InForce, Policy, SnippetVerdict};
use crate::rules::RuleList;
use crate::shell::ShellCommand;
use crate::tool::Action;
use crate::verdict::{NotCoveredReason, Verdict};

/// Past this many open requests, the oldest lapses.
const MAX_OPEN: usize = 256;

/// One session's grants, withdrawals, hooks, approvals and open requests.
///
/// A version's powers have consent if the user typed its name and could have seen it, or approved
/// it. The caller reports what happens, [observes](Self::observe) whether each version is still
/// there, and passes the [changes](Self::take_changes) on to its host.
///
/// ```
/// use skill_policy::*;
///
/// let version = SkillVersion::new("/app/skills/ship/SKILL.md", "5e1f");
/// let mut claim = Claim::new("ship".parse()?, version.clone(), Provenance::Trusted, Invoker::Model);
/// claim.grants = vec!["Bash(git tag *)".parse()?].into();
/// let tag = ShellCommand::new(skill_types::Shell::Bash, "git tag v1");
/// let may_tag = |ledger: &Ledger| {
///     ledger.permission(&Action::run(&tag), &Policy::default(), &PathContext::at("/app")) == Verdict::Granted
/// };
///
/// // The model loaded the skill, so its grant waits for the user.
/// let mut ledger = Ledger::new("/app", Speaker::User);
/// let request = ledger.request_powers(&claim).unwrap();
/// ledger.activate(&claim);
/// assert!(!may_tag(&ledger));
/// ledger.approve(&request.id)?;
/// ledger.activate(&claim);
/// assert!(may_tag(&ledger));
///
/// // The grant lasts for one turn, and the approval for as long as the version.
/// ledger.begin_turn();
/// assert_eq!(ledger.take_changes(), [LedgerChange::GrantsEnded(vec![claim.skill.clone()])]);
/// assert_eq!(ledger.request_powers(&claim), None);
/// ledger.activate(&claim);
///
/// // A ledger is a serde value. Here one of the skill's files changed while it was stored.
/// let mut resumed = Ledger::new("/app", Speaker::User);
/// resumed.resume(serde_json::from_str(&serde_json::to_string(&ledger)?)?);
/// resumed.observe(&version, None);
/// assert!(!may_tag(&resumed));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    project: String,
    speaker: Speaker,
    records: BTreeMap<SkillVersion, Record>,
    /// Withdrawals outlive their skill. Otherwise the model could lift one by deleting a file.
    withdrawals: Vec<Withdrawal>,
    /// Oldest first.
    requests: Vec<OpenRequest>,
    /// Remote skills whose text the model has read without approval.
    remote_texts: BTreeSet<SkillName>,
    /// Skills that the user's current message names.
    mentioned: BTreeSet<SkillName>,
    #[serde(skip)]
    changes: Vec<LedgerChange>,
}

/// The powers and approvals of one version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    skill: SkillName,
    provenance: Provenance,
    grants: Option<(RuleList, Lifetime)>,
    /// The hooks that the host has been handed.
    hooks: Vec<Hook>,
    /// What a fork of this version may take into its subagent.
    for_fork: Option<Powers>,
    approved: BTreeSet<ApprovalId>,
    /// The ids of commands that ran without a yes of their own. Approving one later does nothing,
    /// and is no error.
    settled: BTreeSet<ApprovalId>,
    /// The command that was approved last, until it has run.
    just_approved: Option<ApprovalId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Withdrawal {
    skill: SkillName,
    rules: RuleList,
    lifetime: Lifetime,
}

/// A request, with the invocation that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OpenRequest {
    /// What the host was asked.
    pub request: ApprovalRequest,
    /// The invocation to continue once the request is approved.
    pub claim: Claim,
    /// The request was made in the current turn.
    #[serde(default)]
    is_of_turn: bool,
}

impl OpenRequest {
    fn is_for(&self, id: &ApprovalId, claim: &Claim) -> bool {
        self.request.id == *id && self.claim.fork_arguments == claim.fork_arguments
    }
}

/// The ledger's decision on one snippet.
#[derive(Clone, Debug, PartialEq)]
pub enum SnippetDecision {
    /// It has consent.
    Run,
    /// It waits for this request, which is now open.
    Ask(Box<ApprovalRequest>),
    /// This rule forbids it, approved or not.
    Refuse(ToolRule),
}

impl Record {
    fn new(skill: SkillName, provenance: Provenance) -> Self {
        Self {
            skill,
            provenance,
            grants: None,
            hooks: Vec::new(),
            for_fork: None,
            approved: BTreeSet::new(),
            settled: BTreeSet::new(),
            just_approved: None,
        }
    }
}

impl Ledger {
    /// A ledger with nothing in force. `project` is part of each approval's id.
    pub fn new(project: &str, speaker: Speaker) -> Self {
        Self {
            project: project.to_owned(),
            speaker,
            records: BTreeMap::new(),
            withdrawals: Vec::new(),
            requests: Vec::new(),
            remote_texts: BTreeSet::new(),
            mentioned: BTreeSet::new(),
            changes: Vec::new(),
        }
    }

    /// Who writes the session's messages.
    pub fn speaker(&self) -> Speaker {
        self.speaker
    }

    /// The invoker whose authority counts. In a subagent, the "user" is another model.
    pub fn invoker(&self, claimed: Invoker) -> Invoker {
        match (claimed, self.speaker) {
            (Invoker::User, Speaker::Model) => Invoker::Model,
            _ => claimed,
        }
    }

    /// Notes the skills that the current message names. Only the user's naming them counts.
    pub fn mention(&mut self, skills: impl IntoIterator<Item = SkillName>) {
        if self.speaker == Speaker::User {
            self.mentioned.extend(skills);
        }
    }

    /// Whether the user's current message names the skill, so that the model may load it.
    pub fn is_mentioned(&self, skill: &SkillName) -> bool {
        self.mentioned.contains(skill)
    }

    /// Call this when a skill is being loaded. It opens a request, and returns it, if any of the
    /// skill's powers lacks consent. Any other version at the same place counts as gone.
    pub fn request_powers(&mut self, claim: &Claim) -> Option<ApprovalRequest> {
        let is_replaced =
            |old: &&SkillVersion| old.place() == claim.version.place() && **old != claim.version;
        for old in Vec::from_iter(self.records.keys().filter(is_replaced).cloned()) {
            self.end(&old, EndReason::VersionGone);
        }
        self.observe(&claim.version, Some(claim.provenance));
        // Even with no powers, a remote skill needs approval before the model runs code on its word.
        let is_remote = claim.provenance == Provenance::Remote;
        let reason = if is_remote && !self.has_approved_powers(claim) {
            Reason::Remote
        } else {
            self.grants_need_approval(claim).or_else(|| self.hooks_need_approval(claim))?
        };
        let (id, wanted) = self.powers_wanted(claim);
        if is_remote {
            self.note_remote_text(claim.skill.clone());
        }
        Some(self.open(claim, id, reason, wanted))
    }

    /// Puts in force those of the powers that have consent, and returns them. Withdrawals need
    /// none. A fork's powers are kept for [`fork`](Self::fork) instead.
    pub fn activate(&mut self, claim: &Claim) -> Powers {
        let has_grants = self.grants_need_approval(claim).is_none() && !claim.grants.is_empty();
        let mut powers = Powers {
            grants: if has_grants { claim.grants.clone().into() } else { Vec::new() },
            withdrawals: claim.withdrawals.clone().into(),
            hooks: if self.hooks_need_approval(claim).is_none() {
                claim.hooks.clone()
            } else {
                Vec::new()
            },
            version: Some(claim.version.clone()),
        };
        if claim.fork_arguments.is_some() {
            if has_grants || !powers.hooks.is_empty() {
                self.record(claim).for_fork = Some(powers.clone());
            }
            return powers;
        }
        self.withdraw(&claim.skill, claim.withdrawals.clone(), claim.lifetime);
        let record = self.record(claim);
        if has_grants {
            let earlier = record.grants.take().map_or(claim.lifetime, |(_, lifetime)| lifetime);
            record.grants = Some((claim.grants.clone(), earlier.max(claim.lifetime)));
        }
        if record.hooks.is_empty() {
            record.hooks.clone_from(&powers.hooks);
        } else {
            powers.hooks.clear();
        }
        powers
    }

    /// Forbids tool calls for a time. A skill with no other powers needs no version for this.
    pub fn withdraw(&mut self, skill: &SkillName, rules: RuleList, lifetime: Lifetime) {
        let same =
            self.withdrawals.iter_mut().find(|held| held.skill == *skill && held.rules == rules);
        match same {
            Some(held) => held.lifetime = held.lifetime.max(lifetime),
            None if rules.is_empty() => {}
            None => self.withdrawals.push(Withdrawal { skill: skill.clone(), rules, lifetime }),
        }
    }

    /// Decides whether a snippet may run now. Its own skill's grants count, and no other's.
    pub fn decide_snippet(
        &mut self,
        claim: &Claim,
        command: &ShellCommand,
        policy: &Policy,
        path_context: &PathContext<'_>,
    ) -> SnippetDecision {
        let is_in_force = self.records.get(&claim.version).is_some_and(|it| it.grants.is_some());
        let lacks_grants =
            self.grants_need_approval(claim).is_some() && !(claim.is_for_script && is_in_force);
        let grants = if lacks_grants { Vec::new() } else { vec![&claim.grants] };
        let mut withdrawals = self.withdrawn();
        withdrawals.push(&claim.withdrawals);
        let verdict = policy.judge_snippet(command, &InForce { grants, withdrawals }, path_context);

        let what =
            (path_context.cwd.to_string_lossy(), command.shell, &command.script, &command.env);
        let id = ApprovalId::new(&self.project, &claim.version, &what);
        // A model that has read a remote skill may be following it, so no earlier approval counts.
        let is_typed = self.invoker(claim.invoker) == Invoker::User;
        let remote = self.unapproved_remote_skill().filter(|_| !is_typed).cloned();
        let record = self.record(claim);
        let is_just_approved = record.just_approved.take_if(|last| *last == id).is_some();
        let is_approved = record.approved.contains(&id);
        let reason = match (verdict, remote) {
            (SnippetVerdict::Denied(rule), _) => return SnippetDecision::Refuse(rule),
            _ if is_just_approved => None,
            (_, Some(remote)) => Some(Reason::NotCovered(NotCoveredReason::RemoteSkill(remote))),
            _ if is_approved => None,
            (SnippetVerdict::Granted, None) => None,
            (SnippetVerdict::NotCovered { reason: mut uncovered, is_read_only }, None) => {
                // "No rule covers it" would mislead an author whose rule only waits for approval.
                if lacks_grants && matches!(uncovered, NotCoveredReason::Command(_)) {
                    uncovered = NotCoveredReason::GrantsNotInForce;
                }
                Some(if is_read_only {
                    Reason::ReadOnly(uncovered)
                } else {
                    Reason::NotCovered(uncovered)
                })
            }
        };
        if let Some(reason) = reason {
            let wanted = Wanted::Command { command: command.clone() };
            return SnippetDecision::Ask(self.open(claim, id, reason, wanted).into());
        }
        // A yes to the grants has answered this request too.
        if self.has_approved_powers(claim) && self.close(|open| open.is_for(&id, claim)).is_some() {
            self.record(claim).settled.insert(id);
        }
        SnippetDecision::Run
    }

    /// Records the user's yes, and returns the request that it closes. Continue with its claim:
    /// [`activate`](Self::activate) the powers, or [decide](Self::decide_snippet) the command
    /// again. It returns `None` if there is nothing to continue, as after a second yes.
    ///
    /// # Errors
    ///
    /// If the id was never asked about, or its request was declined or has lapsed.
    pub fn approve(&mut self, id: &str) -> Result<Option<OpenRequest>, UnknownApproval> {
        let Some(open) = self.close(|open| *open.request.id == *id) else {
            let has_id =
                |record: &Record| record.approved.contains(id) || record.settled.contains(id);
            return if self.records.values().any(has_id) { Ok(None) } else { Err(UnknownApproval) };
        };
        if let Wanted::Powers { .. } = open.request.wanted {
            self.remote_texts.remove(&open.claim.skill);
        }
        let record = self.record(&open.claim);
        record.approved.insert(open.request.id.clone());
        if let Wanted::Command { .. } = open.request.wanted {
            record.just_approved = Some(open.request.id.clone());
        }
        Ok(Some(open))
    }

    /// Records the user's no, and returns the request that it closes. The next load asks again.
    ///
    /// # Errors
    ///
    /// If no request is open under the id.
    pub fn decline(&mut self, id: &str) -> Result<OpenRequest, UnknownApproval> {
        self.close(|open| *open.request.id == *id).ok_or(UnknownApproval)
    }

    /// Closes the request for a command that has already started, so that a yes does not run it a
    /// second time. Returns whether there was such a request.
    pub fn close_for_started_command(&mut self, claim: &Claim, command: &ShellCommand) -> bool {
        let is_for_it = |open: &OpenRequest| {
            open.claim.version == claim.version
                && open.claim.fork_arguments == claim.fork_arguments
                && matches!(&open.request.wanted, Wanted::Command { command: it } if it == command)
        };
        let Some(open) = self.close(is_for_it) else { return false };
        self.record(claim).settled.insert(open.request.id);
        true
    }

    /// The requests that await an answer, oldest first.
    pub fn open_requests(&self) -> &[OpenRequest] {
        &self.requests
    }

    /// Notes that the model has read a remote skill's text without approval.
    pub fn note_remote_text(&mut self, skill: SkillName) {
        self.remote_texts.insert(skill);
    }

    /// A remote skill whose text the model has read without approval. A summary may keep what it
    /// said, so only a yes to its powers or [`clear`](Self::clear) ends this.
    pub fn unapproved_remote_skill(&self) -> Option<&SkillName> {
        self.remote_texts.first()
    }

    /// Judges a tool call by what is in force, and by the policy.
    pub fn permission(
        &self,
        action: &Action<'_>,
        policy: &Policy,
        path_context: &PathContext<'_>,
    ) -> Verdict {
        let grants: Vec<_> =
            self.records.values().filter_map(|record| Some(&record.grants.as_ref()?.0)).collect();
        let verdict =
            policy.judge(action, &InForce { grants, withdrawals: self.withdrawn() }, path_context);
        match (verdict, self.unapproved_remote_skill()) {
            (Verdict::Granted, Some(skill)) if action.runs_code() => {
                Verdict::NotCovered(NotCoveredReason::RemoteSkill(skill.clone()))
            }
            (verdict, _) => verdict,
        }
    }

    /// The withdrawals in force.
    pub fn withdrawn(&self) -> Vec<&RuleList> {
        self.withdrawals.iter().map(|held| &held.rules).collect()
    }

    fn grants_need_approval(&self, claim: &Claim) -> Option<Reason> {
        if claim.grants.is_empty() {
            None
        } else {
            self.needs_approval(claim, claim.repaired.allowed_tools)
        }
    }

    fn hooks_need_approval(&self, claim: &Claim) -> Option<Reason> {
        if claim.hooks.is_empty() { None } else { self.needs_approval(claim, claim.repaired.hooks) }
    }

    /// Why a power needs approval, or `None` if it has consent. This is the one place that decides.
    fn needs_approval(&self, claim: &Claim, is_repaired: bool) -> Option<Reason> {
        let reason = match (claim.provenance, self.invoker(claim.invoker)) {
            (Provenance::Remote, _) => Reason::Remote,
            (Provenance::NewInProject, _) => Reason::NewInProject,
            (Provenance::WrittenDuringRun, _) => Reason::WrittenDuringRun,
            (Provenance::Trusted, Invoker::Model) => Reason::ModelInvoked,
            (Provenance::Trusted, Invoker::Preload) => Reason::Preloaded,
            (Provenance::Trusted, Invoker::User) if is_repaired => Reason::Repaired,
            (Provenance::Trusted, Invoker::User) => return None,
        };
        if self.has_approved_powers(claim) { None } else { Some(reason) }
    }

    fn has_approved_powers(&self, claim: &Claim) -> bool {
        let record = self.records.get(&claim.version).filter(|record| !record.approved.is_empty());
        record.is_some_and(|record| record.approved.contains(&self.powers_wanted(claim).0))
    }

    fn powers_wanted(&self, claim: &Claim) -> (ApprovalId, Wanted) {
        let wanted =
            Wanted::Powers { grants: claim.grants.clone().into(), hooks: claim.hooks.clone() };
        (ApprovalId::new(&self.project, &claim.version, &wanted), wanted)
    }

    fn record(&mut self, claim: &Claim) -> &mut Record {
        let new = || Record::new(claim.skill.clone(), claim.provenance);
        self.records.entry(claim.version.clone()).or_insert_with(new)
    }

    fn open(
        &mut self,
        claim: &Claim,
        id: ApprovalId,
        reason: Reason,
        wanted: Wanted,
    ) -> ApprovalRequest {
        self.record(claim);
        let request = ApprovalRequest { id, skill: claim.skill.clone(), reason, wanted };
        let open = OpenRequest { request: request.clone(), claim: claim.clone(), is_of_turn: true };
        // Two forks of one turn share an id, and each needs its answer to go on.
        let is_replaced = |earlier: &&mut OpenRequest| {
            earlier.is_for(&request.id, claim)
                || (earlier.request.id == request.id && !earlier.is_of_turn)
        };
        match self.requests.iter_mut().find(is_replaced) {
            Some(earlier) => *earlier = open,
            None => self.requests.push(open),
        }
        if self.requests.len() > MAX_OPEN {
            let oldest = self.requests[0].request.id.clone();
            self.lapse_requests(EndReason::TooManyRequests, |open| open.request.id == oldest);
        }
        request
    }

    /// Closes the oldest request that matches.
    fn close(&mut self, is_picked: impl Fn(&OpenRequest) -> bool) -> Option<OpenRequest> {
        let index = self.requests.iter().position(is_picked)?;
        Some(self.requests.remove(index))
    }
}
