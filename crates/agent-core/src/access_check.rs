//! Who may load which skill.

use std::sync::Arc;

use discovery_tracker::Tracker;
use skill_policy::{Invoker, Ledger};
use skill_support::text::truncate;
use skill_types::{SkillInfo, Visibility};

use crate::environment::Environment;
use crate::error::{Error, Restriction};

/// Decides whether an invoker may load a skill now, from the tracker's gates, the ledger and the
/// rules.
#[derive(Clone, Copy)]
pub(crate) struct AccessCheck<'a> {
    pub(crate) tracker: &'a Tracker,
    pub(crate) ledger: &'a Ledger,
    pub(crate) environment: &'a Environment,
}

impl AccessCheck<'_> {
    /// Finds a skill by a name as someone typed it. The error names only skills that they may use.
    pub(crate) fn find(&self, name: &str, invoker: Invoker) -> Result<Arc<SkillInfo>, Error> {
        if let Some(skill) = find_typed(self.tracker, name) {
            let is_user = self.ledger.invoker(invoker) == Invoker::User;
            let for_user = || self.tracker.catalogs().for_user(skill, without_slash(name));
            let skill = if is_user { for_user() } else { skill };
            return Ok(Arc::clone(skill));
        }
        let offer = |skill: &SkillInfo| self.restriction(skill, invoker).is_none();
        let near = self.tracker.catalogs().similar_names(name, offer);
        Err(Error::UnknownSkill { name: truncate(name, 200).to_owned(), near })
    }

    pub(crate) fn check(&self, skill: &SkillInfo, invoker: Invoker) -> Result<(), Error> {
        match self.restriction(skill, invoker) {
            Some(why) => Err(Error::NotAllowed { skill: skill.name.clone(), why }),
            None => Ok(()),
        }
    }

    fn restriction(&self, skill: &SkillInfo, invoker: Invoker) -> Option<Restriction> {
        let invoker = self.ledger.invoker(invoker);
        if skill.visibility == Visibility::Off {
            return Some(Restriction::TurnedOff);
        }
        if invoker == Invoker::User {
            return (!skill.user_may_use()).then_some(Restriction::ModelOnly);
        }
        if let Some(rule) = self.environment.forbids_loading(skill, &self.ledger.withdrawn()) {
            return Some(Restriction::Forbidden(rule));
        }
        match invoker {
            Invoker::Model if self.ledger.is_mentioned(&skill.name) => None,
            _ if !skill.model_may_use() => Some(Restriction::UserOnly),
            _ if let Some(unmet) = self.environment.unmet(skill) => Some(Restriction::Unmet(unmet)),
            Invoker::Model if self.tracker.is_gate_closed(skill) => Some(Restriction::Gated),
            _ => None,
        }
    }
}

/// The skill that a name reaches, with or without a slash before it.
pub(crate) fn find_typed<'t>(tracker: &'t Tracker, name: &str) -> Option<&'t Arc<SkillInfo>> {
    tracker.get(without_slash(name))
}

/// A name as someone typed it, without the `/` of a slash command.
pub(crate) fn without_slash(typed: &str) -> &str {
    typed.trim().trim_start_matches('/')
}
