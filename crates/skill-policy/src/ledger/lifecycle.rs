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
                None => {
                    ended.insert(record.skill.clone());
                }
            }
        }
        for held in std::mem::take(&mut self.withdrawals) {
            match held.lifetime.after_message() {
                Some(lifetime) => self.withdrawals.push(Withdrawal { lifetime, ..held }),
                None => {
                    ended.insert(held.skill);
                }
            }
        }
        for open in &mut self.requests {
            open.claim.lifetime = Lifetime::ThisTurn;
            open.is_of_turn = false;
        }
        self.mentioned.clear();
        if !ended.is_empty() {
            self.changes.push(LedgerChange::GrantsEnded(ended.into_iter().collect()));
        }
    }

    /// Every version that has powers, approvals or requests, each with the name that its skill had.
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

    /// Reports a version's provenance as it is now, or `None` if it is gone, switched off or
    /// withheld. If it is gone, or was trusted and no longer is, its powers, approvals and requests
    /// end.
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

    /// Ends the powers, approvals and requests of each version that has, or asks for, a forbidden
    /// hook.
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

    /// Ends everything, for a conversation that was cleared. Only the withdrawals that a subagent
    /// inherited stay.
    pub fn clear(&mut self) {
        for held in self.withdrawals.iter_mut().filter(|held| held.lifetime == Lifetime::NextTurn) {
            held.lifetime = Lifetime::ThisTurn;
        }
        self.begin_turn();
        self.end_all(EndReason::Cleared);
        self.remote_texts.clear();
    }

    /// Replaces this ledger with a stored one. If that is from another project, only its
    /// restrictions are kept. Afterwards [observe](Self::observe) each of its versions, and then
    /// call [`restore_hooks`](Self::restore_hooks).
    pub fn resume(&mut self, stored: Self) {
        // Requests and grants that the stored ledger has too are not reported as ended. Hooks
        // always are, and are handed over again.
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

    /// Moves the session to this project. If it was in another, only its restrictions are kept.
    pub fn move_to(&mut self, project: &str) {
        if self.project != project {
            self.end_all(EndReason::ForeignState);
            self.mentioned.clear();
            project.clone_into(&mut self.project);
        }
    }

    /// A ledger for a subagent, with this one's approvals and none of its grants. The withdrawals
    /// in force here last for the subagent's whole life, since no message of the user's can end
    /// them there.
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
            let mut record = Record {
                grants: None,
                hooks: powers.hooks.clone(),
                for_fork: None,
                ..record.clone()
            };
            if !powers.grants.is_empty() {
                record.grants = Some((powers.grants.clone().into(), Lifetime::NextTurn));
            }
            ledger.records.insert(version.clone(), record);
        } else if !powers.hooks.is_empty()
            && let Some(version) = powers.version.clone()
        {
            // The host got these hooks with the fork, so it must be told to drop them.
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

    fn end_all(&mut self, reason: EndReason) {
        for version in Vec::from_iter(self.records.keys().cloned()) {
            self.end(&version, reason);
        }
    }

    pub(super) fn end(&mut self, version: &SkillVersion, reason: EndReason) {
        let Some(record) = self.records.remove(version) else { return };
        if record.grants.is_some() {
            self.changes.push(LedgerChange::GrantsEnded(vec![record.skill.clone()]));
        }
        if !record.hooks.is_empty() {
            self.changes.push(LedgerChange::HooksWithdrawn(record.skill, version.clone(), reason));
        }
        self.lapse_requests(reason, |open| open.claim.version == *version);
    }

    pub(super) fn lapse_requests(
        &mut self,
        reason: EndReason,
        lapses: impl Fn(&OpenRequest) -> bool,
    ) {
        for OpenRequest { request, .. } in self.requests.extract_if(.., |open| lapses(open)) {
            self.changes.push(LedgerChange::RequestLapsed(request.skill, request.id, reason));
        }
    }
}
