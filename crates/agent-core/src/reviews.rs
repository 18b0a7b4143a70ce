//! The side channel that proposes improvements to the project skill in use.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use discovery_tracker::Tracker;
use skill_improve::{Proposal, ReviewSchedule, Target};
use skill_types::{SkillInfo, SkillName};

use crate::effect::{Effect, Improvement};
use crate::error::Error;
use crate::options::Improver;
use crate::threads::catch_panic;

type Outcome = Result<Option<Proposal>, String>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Reviews {
    /// `None` if the host wants no reviews, and in a subagent.
    improver: Option<Improver>,
    schedule: ReviewSchedule,
    stage: Stage,
}

#[derive(Clone, Debug, Default)]
enum Stage {
    #[default]
    Idle,
    /// A review is running. Its outcome is read and never taken, since an async event works on a
    /// clone that may be dropped.
    Reviewing(SkillName, Arc<OnceLock<Outcome>>),
    Offered(Arc<(Improvement, Proposal)>),
}

impl Reviews {
    pub(crate) fn new(improver: Option<Improver>, schedule: ReviewSchedule) -> Self {
        Self { improver, schedule, stage: Stage::Idle }
    }

    /// What a saved session keeps.
    pub(crate) fn schedule(&self) -> &ReviewSchedule {
        &self.schedule
    }

    pub(crate) fn clear(&mut self) {
        self.schedule.clear();
        self.stage = Stage::Idle;
    }

    pub(crate) fn skill_loaded(&mut self, skill: &SkillInfo) {
        if self.improver.is_some() {
            self.schedule.skill_loaded(skill);
        }
    }

    pub(crate) fn assistant_said(&mut self, text: &str) {
        self.schedule.assistant_said(text);
    }

    /// Counts a user's message, and starts a review if one is due and none is under way. `effects`
    /// are those of the reply to that message.
    pub(crate) fn user_said(&mut self, text: &str, effects: &[Effect], tracker: &Tracker) {
        let Some(improver) = &self.improver else { return };
        self.schedule.user_said(text);
        // A proposal must not lapse in the very reply that brings it.
        let brings_proposal =
            effects.iter().any(|effect| matches!(effect, Effect::ImprovementProposed(_)));
        if brings_proposal || matches!(self.stage, Stage::Reviewing(..)) {
            return;
        }
        let Some((name, review)) = self.schedule.take_review() else { return };
        let Some(skill) = tracker.get(name.as_str()).cloned() else { return };
        let (model, project) = (Arc::clone(&improver.model), tracker.workspace().root.clone());
        let outcome = Arc::new(OnceLock::new());
        let shared = Arc::clone(&outcome);
        let work = move || {
            let run = || review.run(&*model, &Target::open(&skill, &project)?);
            let result = match catch_panic(run) {
                Ok(result) => result.map_err(|error| error.to_string()),
                Err(_) => Err("the model panicked".to_owned()),
            };
            shared.get_or_init(|| result);
        };
        if let Err(error) = std::thread::Builder::new().name("skill-improve".into()).spawn(work) {
            outcome.get_or_init(|| Err(error.to_string()));
        }
        self.stage = Stage::Reviewing(name, outcome);
    }

    /// Blocks until any review that is under way has ended.
    pub(crate) fn wait(&self) {
        if let Stage::Reviewing(_, outcome) = &self.stage {
            outcome.wait();
        }
    }

    /// What a finished review has to tell the host, once.
    pub(crate) fn take_outcome(&mut self) -> Option<Effect> {
        let Stage::Reviewing(skill, outcome) = &self.stage else { return None };
        let (skill, outcome) = (skill.clone(), outcome.get()?.clone());
        self.stage = Stage::Idle;
        match outcome.transpose()? {
            Ok(proposal) => {
                let diff = proposal.edit.diff().to_owned();
                let id = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(diff.as_bytes()));
                let offer = Improvement { id, skill, updates: proposal.updates.clone(), diff };
                self.stage = Stage::Offered(Arc::new((offer.clone(), proposal)));
                Some(Effect::ImprovementProposed(offer.into()))
            }
            Err(reason) => Some(Effect::ImprovementFailed { skill, reason }),
        }
    }

    /// Writes the improvement that is on offer, and returns the path of its file.
    pub(crate) fn accept(
        &mut self,
        id: &str,
        is_listed: impl Fn(&Path) -> bool,
    ) -> Result<PathBuf, Error> {
        let (skill, proposal) = self.take_offer(id)?;
        let path = proposal.edit.path();
        let written = match &self.improver {
            Some(improver) if is_listed(path) => {
                improver.history.apply(&proposal.edit).map_err(|error| error.to_string())
            }
            _ => Err("it is no longer among the project's skills".to_owned()),
        };
        written.map_err(|cause| Error::NotImproved { skill, cause })?;
        Ok(path.to_owned())
    }

    pub(crate) fn reject(&mut self, id: &str) -> Result<(), Error> {
        let (skill, proposal) = self.take_offer(id)?;
        self.schedule.reject(skill, proposal.updates);
        Ok(())
    }

    fn take_offer(&mut self, id: &str) -> Result<(SkillName, Proposal), Error> {
        match &self.stage {
            Stage::Offered(offer) if offer.0.id == id => {
                let taken = (offer.0.skill.clone(), offer.1.clone());
                self.stage = Stage::Idle;
                Ok(taken)
            }
            _ => Err(Error::UnknownImprovement(id.to_owned())),
        }
    }
}
