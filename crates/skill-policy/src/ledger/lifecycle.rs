//! How consent ends, and how much of it passes to a subagent or a resumed session.

use std::collections::BTreeSet;

use skill_types::{Hook, SkillName};

use super::{
    EndReason, Ledger, LedgerChange, Lifetime, OpenRequest, Powers, Provenance, Record,
    SkillVersion, Speaker, Withdrawal,
};

impl Ledger {
    /// A message has arrived: the last turn's grants, withdrawals and mentions end. Hooks,
    /// approvals and open requests stay.
    pub fn begin_turn(&mut self) {
        let mut ended = BTreeSet::new();
        for record in self.records.values_mut() {
            let Some((rules, lifetime)) = record.grants.take() else { continue };
            match lifetime.after_message() {
                Some(lifetime) => record.grants = Some((rules, lifetime)),
                None => _ = ended.insert(record.skill.clone()),
            }
        }
        for held in std::mem::take(&mut self.withdrawals) {
            match held.lifetime.after_message() {
                Some(lifetime) => self.withdrawals.push(Withdrawal { lifetime, ..held }),
                None => _ = ended.insert(held.skill),
            }
        }
        for open in &mut self.requests {
            (open.claim.lifetime, open.is_of_turn) = (Lifetime::ThisTurn, false);
        }
        self.mentioned.clear();
        if !ended.is_empty() {
            self.changes.push(LedgerChange::GrantsEnded(ended.into_iter().collect()));
        }
    }

    /// Every version that has been given anything, or asks for it, with its skill's name then.
    pub fn versions(&self) -> impl Iterator<Item = (&SkillVersion, &SkillName)> {
        self.records.iter().map(|(version, record)| (version, &record.skill))
    }

    /// Whether the version has grants in force, hooks or an open request. Only these need watching
    /// from one event to the next.
    pub fn is_active(&self, version: &SkillVersion) -> bool {
        let holds = |record: &Record| record.grants.is_some() || !record.hooks.is_empty();
        self.records.get(version).is_some_and(holds)
            || self.requests.iter().any(|open| open.claim.version == *version)
    }

    /// Takes in how a version stands now: `None` if it is gone, switched off or withheld. Then, or
    /// if it was trusted and no longer is, all that it had ends.
    pub fn observe(&mut self, version: &SkillVersion, now: Option<Provenance>) {
        let Some(record) = self.records.get_mut(version) else { return };
        match (record.provenance, now) {
            (_, None) => self.end(version, EndReason::VersionGone),
            (Provenance::Trusted, Some(now)) if now != Provenance::Trusted => {
                self.end(version, EndReason::Revoked);
            }
            (_, Some(now)) => record.provenance = now,
        }
    }

    /// Ends all that a version has, if one of the hooks that it has or asks for is now forbidden.
    pub fn forbid_hooks(&mut self, is_forbidden: impl Fn(&Hook) -> bool) {
        let held = self.records.iter().flat_map(|(version, record)| {
            let for_fork = record.for_fork.iter().flat_map(|powers| &powers.hooks);
            record.hooks.iter().chain(for_fork).map(move |hook| (version, hook))
        });
        let wanted = self
            .requests
            .iter()
            .flat_map(|open| open.claim.hooks.iter().map(|hook| (&open.claim.version, hook)));
        let forbidden = held.chain(wanted).filter(|(_, hook)| is_forbidden(hook));
        for version in BTreeSet::from_iter(forbidden.map(|(version, _)| version.clone())) {
            self.end(&version, EndReason::Forbidden);
        }
    }

    /// The conversation was cleared: everything ends, but for what a subagent's parent withdrew.
    pub fn clear(&mut self) {
        for held in self.withdrawals.iter_mut().filter(|held| held.lifetime == Lifetime::NextTurn) {
            held.lifetime = Lifetime::ThisTurn;
        }
        self.begin_turn();
        self.end_all(EndReason::Cleared);
        self.remote_texts.clear();
    }

    /// Takes up a stored ledger in place of this one. If it is from another project, only its
    /// restrictions stay. Next [observe](Self::observe) its versions, and then
    /// [`restore_hooks`](Self::restore_hooks).
    pub fn resume(&mut self, stored: Self) {
        // What the stored ledger has too does not end, but hooks are always handed over afresh.
        self.requests.retain(|open| !stored.requests.contains(open));
        for (version, record) in &mut self.records {
            if stored.records.get(version).is_some_and(|stored| stored.grants.is_some()) {
                record.grants = None;
            }
        }
        self.end_all(EndReason::Cleared);
        let own = std::mem::replace(self, stored);
        self.changes = own.changes;
        if own.speaker == Speaker::Model {
            self.speaker = Speaker::Model;
            for held in
                own.withdrawals.into_iter().filter(|held| held.lifetime == Lifetime::Session)
            {
                self.withdraw(&held.skill, held.rules, held.lifetime);
            }
        }
        self.move_to(&own.project);
    }

    /// Reports each registered hook again, for a host that has just resumed the session.
    pub fn restore_hooks(&mut self) {
        for (version, record) in self.records.iter().filter(|(_, record)| !record.hooks.is_empty())
        {
            let (skill, hooks) = (record.skill.clone(), record.hooks.clone());
            self.changes.push(LedgerChange::HooksRestored(skill, version.clone(), hooks));
        }
    }

    /// The session is now in this project. If that is another, only the restrictions stay.
    pub fn move_to(&mut self, project: &str) {
        if self.project != project {
            self.end_all(EndReason::ForeignState);
            self.mentioned.clear();
            project.clone_into(&mut self.project);
        }
    }

    /// The ledger of a subagent. It has the approvals, and no grant. What is withdrawn here stays
    /// withdrawn there for good, since none of its messages is the user's.
    #[must_use]
    pub fn subagent(&self) -> Self {
        let mut ledger = Self::new(&self.project, Speaker::Model);
        for (version, record) in
            self.records.iter().filter(|(_, record)| !record.approved.is_empty())
        {
            let blank = Record::new(record.skill.clone(), record.provenance);
            ledger
                .records
                .insert(version.clone(), Record { approved: record.approved.clone(), ..blank });
        }
        for held in &self.withdrawals {
            ledger.withdraw(&held.skill, held.rules.clone(), Lifetime::Session);
        }
        ledger.remote_texts.clone_from(&self.remote_texts);
        ledger
    }

    /// The ledger of a fork's subagent. Of `powers` it gets only what this ledger
    /// [activated](Self::activate) for that version, if the version is still there.
    #[must_use]
    pub fn fork(&self, skill: &SkillName, powers: &Powers) -> Self {
        let mut ledger = self.subagent();
        ledger.withdraw(skill, powers.withdrawals.clone().into(), Lifetime::Session);
        if let Some((version, record)) =
            powers.version.as_ref().and_then(|it| self.records.get_key_value(it))
            && record.for_fork.as_ref() == Some(powers)
        {
            let grants = (!powers.grants.is_empty())
                .then(|| (powers.grants.clone().into(), Lifetime::NextTurn));
            let record =
                Record { grants, hooks: powers.hooks.clone(), for_fork: None, ..record.clone() };
            ledger.records.insert(version.clone(), record);
        } else if let Some(version) = powers.version.clone().filter(|_| !powers.hooks.is_empty()) {
            // The host has the hooks from the fork itself.
            ledger.changes.push(LedgerChange::HooksWithdrawn(
                skill.clone(),
                version,
                EndReason::VersionGone,
            ));
        }
        ledger
    }

    /// What has ended or come back since the last call, in order.
    pub fn take_changes(&mut self) -> Vec<LedgerChange> {
        std::mem::take(&mut self.changes)
    }

    fn end_all(&mut self, ending: EndReason) {
        for version in Vec::from_iter(self.records.keys().cloned()) {
            self.end(&version, ending);
        }
    }

    pub(super) fn end(&mut self, version: &SkillVersion, ending: EndReason) {
        let Some(record) = self.records.remove(version) else { return };
        if record.grants.is_some() {
            self.changes.push(LedgerChange::GrantsEnded(vec![record.skill.clone()]));
        }
        if !record.hooks.is_empty() {
            self.changes.push(LedgerChange::HooksWithdrawn(record.skill, version.clone(), ending));
        }
        self.lapse_requests(ending, |open| open.claim.version == *version);
    }

    pub(super) fn lapse_requests(
        &mut self,
        ending: EndReason,
        lapses: impl Fn(&OpenRequest) -> bool,
    ) {
        for OpenRequest { request, .. } in self.requests.extract_if(.., |open| lapses(open)) {
            self.changes.push(LedgerChange::RequestLapsed(request.skill, request.id, ending));
        }
    }
}
