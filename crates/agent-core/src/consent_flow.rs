//! Carries out the ledger's decisions: asks the host, runs what may run, and reports it all.

use std::collections::BTreeSet;

use discovery_tracker::Tracker;
use skill_expand::{RefusalReason, SnippetOutcome, Variables};
use skill_policy::RuleList;
use skill_policy::{
    ApprovalId, ApprovalRequest, Claim, Invoker, Ledger, NotCoveredReason, OpenRequest, Powers,
    Provenance, Reason, ShellCommand, SnippetDecision, Wanted,
};
use skill_types::SkillInfo;

use crate::effect::Effect;
use crate::environment::Environment;
use crate::forks::ForkProgress;
use crate::io::{Io, Run};
use crate::versions::{Observed, Versions};

/// What one event needs in order to get consent for a skill's powers.
pub(crate) struct ConsentFlow<'a> {
    pub(crate) io: &'a Io,
    pub(crate) environment: &'a Environment,
    pub(crate) tracker: &'a Tracker,
    pub(crate) versions: &'a Versions,
    pub(crate) ledger: &'a mut Ledger,
    pub(crate) unused_approvals: &'a mut BTreeSet<ApprovalId>,
    pub(crate) effects: &'a mut Vec<Effect>,
}

/// What came of putting a request to the host.
enum Answer {
    Approved,
    StillOpen,
    Declined,
    /// The skill changed while the host was making up its mind.
    VersionGone,
}

/// What a skill's frontmatter asks for, with its variables filled in.
pub(crate) fn claim_of(
    skill: &SkillInfo,
    now: Observed,
    invoker: Invoker,
    variables: &Variables,
) -> Claim {
    let fields = &skill.fields;
    let mut claim = Claim::new(skill.name.clone(), now.version, now.provenance, invoker);
    claim.grants = variables.fill_rules(&fields.allowed_tools, skill).into();
    claim.withdrawals = variables.fill_rules(&fields.disallowed_tools, skill).into();
    claim.hooks = variables.fill_hooks(skill);
    claim.repaired = fields.repaired;
    claim
}

impl ConsentFlow<'_> {
    /// Takes a skill's hooks out of its claim if any is forbidden, since they may work only together.
    pub(crate) fn withhold_forbidden_hooks(&mut self, claim: &mut Claim) {
        if let Some(reason) =
            claim.hooks.iter().find_map(|hook| self.environment.forbids_hook(hook))
        {
            claim.hooks.clear();
            self.effects.push(Effect::HooksWithheld { skill: claim.skill.clone(), reason });
        }
    }

    /// Asks for what lacks consent, and puts in force what has it.
    pub(crate) async fn powers(
        &mut self,
        skill: &SkillInfo,
        claim: &Claim,
        progress: &ForkProgress,
    ) -> Powers {
        let request = self.ledger.request_powers(claim);
        self.report_changes();
        if let Some(request) = request
            && let Answer::VersionGone = self.ask(request, skill, claim, progress).await
        {
            let mut only_withdrawals = claim.clone();
            only_withdrawals.grants = RuleList::default();
            only_withdrawals.hooks.clear();
            return self.ledger.activate(&only_withdrawals);
        }
        self.ledger.activate(claim)
    }

    /// Runs a snippet if it has consent or gets it on the spot. Otherwise says why it did not run.
    pub(crate) async fn snippet(
        &mut self,
        skill: &SkillInfo,
        run: Run<'_>,
        progress: &ForkProgress,
    ) -> SnippetOutcome {
        let request = match self.run_or_request(skill, run).await {
            Ok(outcome) => return outcome,
            Err(request) => request,
        };
        let waiting = SnippetOutcome::AwaitsApproval(self.for_model(&request.reason));
        match self.ask(*request, skill, run.claim, progress).await {
            Answer::Approved => self.run_or_request(skill, run).await.unwrap_or(waiting),
            Answer::StillOpen => waiting,
            Answer::Declined => SnippetOutcome::Refused(RefusalReason::Declined),
            Answer::VersionGone => SnippetOutcome::Refused(RefusalReason::SkillChanged),
        }
    }

    /// Carries out a request that the ledger has just approved, outside a fork. Returns the
    /// held-back commands that have now run or been refused.
    pub(crate) async fn carry_out(
        &mut self,
        skill: &SkillInfo,
        approved: OpenRequest,
    ) -> Vec<(ShellCommand, SnippetOutcome)> {
        let mut unblocked = Vec::new();
        if let Wanted::Powers { .. } = approved.request.wanted {
            let powers = self.ledger.activate(&approved.claim);
            self.effects.push(Effect::Approved { skill: approved.claim.skill.clone(), powers });
            let is_related = |open: &&OpenRequest| {
                open.claim.version == approved.claim.version && open.claim.fork_arguments.is_none()
            };
            unblocked.extend(self.ledger.open_requests().iter().filter(is_related).cloned());
        } else {
            unblocked.push(approved);
        }
        let mut settled = Vec::new();
        for OpenRequest { request, claim, .. } in unblocked {
            if let Wanted::Command { command } = request.wanted
                && let Ok(outcome) = self
                    .run_or_request(skill, Run { claim: &claim, command: &command, index: None })
                    .await
            {
                // If it ran, the ledger has closed the request. This closes it after a refusal.
                drop(self.ledger.decline(&request.id));
                settled.push((command, outcome));
            }
        }
        settled
    }

    /// Stores the approval of a version that came after the project was trusted, so that it holds
    /// in later runs.
    pub(crate) async fn store(&self, skill: &SkillInfo, approved: &OpenRequest) {
        let is_for_powers = matches!(approved.request.wanted, Wanted::Powers { .. });
        // A stored yes covers the whole version, so the user must have been shown all of it.
        let is_whole = approved.claim.hooks.len() == skill.fields.hooks.len();
        if is_for_powers && is_whole && approved.claim.provenance == Provenance::NewInProject {
            self.io.store_approval(skill, approved.claim.version.digest()).await;
        }
    }

    /// The snippet's outcome, or the request that it waits for.
    async fn run_or_request(
        &mut self,
        skill: &SkillInfo,
        run: Run<'_>,
    ) -> Result<SnippetOutcome, Box<ApprovalRequest>> {
        let (Run { claim, command, .. }, io, environment) = (run, self.io, self.environment);
        let Some(snippets) = &io.resolved.options.snippets else {
            return Ok(SnippetOutcome::Refused(RefusalReason::SnippetsOff));
        };
        if io.is_replaying {
            return Ok(SnippetOutcome::Refused(RefusalReason::Replayed));
        }
        if !environment.is_local() && snippets.runs_on_this_disk() {
            return Ok(SnippetOutcome::Refused(RefusalReason::NoRunner));
        }
        if environment.is_local() {
            io.allow_blocking().await;
        }
        if let Some(reason) = environment.forbids_snippets(skill) {
            return Ok(SnippetOutcome::Refused(reason));
        }
        // An earlier snippet may have rewritten the script that this one runs.
        if self.is_gone(claim) {
            return Ok(SnippetOutcome::Refused(RefusalReason::SkillChanged));
        }
        match self.ledger.decide_snippet(
            claim,
            command,
            &environment.policy,
            &environment.path_context(),
        ) {
            SnippetDecision::Run => Ok(io.run(run, environment.cwd(), snippets).await),
            SnippetDecision::Refuse(rule) if environment.is_local() => {
                Ok(SnippetOutcome::Refused(RefusalReason::Rule(rule)))
            }
            SnippetDecision::Refuse(_) => Ok(SnippetOutcome::Refused(RefusalReason::UnnamedRule)),
            SnippetDecision::Ask(request) => Err(request),
        }
    }

    async fn ask(
        &mut self,
        request: ApprovalRequest,
        skill: &SkillInfo,
        claim: &Claim,
        progress: &ForkProgress,
    ) -> Answer {
        if progress.declined.contains(&request.id) {
            drop(self.ledger.decline(&request.id));
            return Answer::Declined;
        }
        if !self.was_approved(&request) && !self.io.ask(&request).await {
            self.report_changes();
            self.effects.push(Effect::ApprovalNeeded(request.into()));
            return Answer::StillOpen;
        }
        if self.is_gone(claim) {
            return Answer::VersionGone;
        }
        let Ok(Some(approved)) = self.ledger.approve(&request.id) else {
            return Answer::VersionGone;
        };
        self.store(skill, &approved).await;
        Answer::Approved
    }

    /// The reason for a request, as the model may read it. A rule may spell a path of this disk,
    /// which a model whose files are elsewhere must not see.
    fn for_model(&self, reason: &Reason) -> String {
        match reason {
            Reason::NotCovered(
                NotCoveredReason::MayBreak(_)
                | NotCoveredReason::VendorRule(_)
                | NotCoveredReason::ProtectedPath(_),
            ) if !self.environment.is_local() => "a rule may stand against it".to_owned(),
            _ => reason.to_string(),
        }
    }

    /// Whether the user has said yes before: for good, or in an event that was cancelled.
    fn was_approved(&mut self, request: &ApprovalRequest) -> bool {
        // A model that has read a remote skill may be acting on its word, so no earlier yes counts.
        if matches!(request.reason, Reason::NotCovered(NotCoveredReason::RemoteSkill(_))) {
            return false;
        }
        self.unused_approvals.remove(&request.id) || self.io.resolved.approved.contains(&request.id)
    }

    /// Looks at the claim's files again, and ends all that its version has if they changed.
    fn is_gone(&mut self, claim: &Claim) -> bool {
        let now = self.versions.observe(
            &claim.version,
            &claim.skill,
            self.tracker,
            &self.environment.snapshot,
        );
        if now.is_none() {
            self.ledger.observe(&claim.version, None);
            self.report_changes();
        }
        now.is_none()
    }

    fn report_changes(&mut self) {
        self.effects.extend(self.ledger.take_changes().into_iter().map(Effect::from));
    }
}
