//! The side channel that proposes improvements to the project skill in use.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use skill_improve::{Gate, History, Model, Proposal, Target, Update};
use skill_types::{SkillInfo, SkillName};

use super::Session;
use crate::{Effect, Error, Reply};

/// What [`Options::improve`](crate::Options::improve) needs.
#[derive(Clone)]
pub struct Improver {
    /// Reads the skill and the user's messages, on a thread of its own.
    pub model: Arc<dyn Model>,
    /// Writes what the user accepts, and can take it back.
    pub history: History,
}

impl fmt::Debug for Improver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Improver").field("history", &self.history).finish_non_exhaustive()
    }
}

/// A proposed change to a skill. Show it to the user, then accept or reject it by its `id`.
///
/// It lapses when the next review begins, and on `clear` and `restore`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Improvement {
    /// Stands for this very diff.
    pub id: String,
    /// The skill.
    pub skill: SkillName,
    /// What the model proposes, and why.
    pub updates: Vec<Update>,
    /// The change to the skill's file, as a unified diff.
    pub diff: String,
}

type Outcome = Result<Option<Proposal>, String>;

#[derive(Clone, Debug, Default)]
pub(super) struct Channel {
    pub(super) gate: Gate,
    stage: Stage,
}

#[derive(Clone, Debug, Default)]
enum Stage {
    #[default]
    Idle,
    /// The outcome is only ever read, since an async session's clone may be dropped unseen.
    Reviewing(SkillName, Arc<OnceLock<Outcome>>),
    Offered(Arc<(Improvement, Proposal)>),
}

impl Channel {
    pub(super) fn clear(&mut self) {
        self.gate.clear();
        self.stage = Stage::Idle;
    }

    /// What a finished review has to tell the host, once.
    pub(super) fn news(&mut self) -> Option<Effect> {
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

impl Session {
    /// Blocks until any review that is under way has ended, then [polls](Self::poll). Without
    /// this, the outcome comes with the first reply after the review's end.
    pub fn wait_for_review(&mut self) -> Reply {
        if let Stage::Reviewing(_, outcome) = &self.channel.stage {
            outcome.wait();
        }
        self.poll()
    }

    /// Writes a proposed improvement, unless the file has changed meanwhile or the skill is no
    /// longer the project's. Call it only once the user has seen the diff and agreed.
    pub fn accept_improvement(&mut self, id: &str) -> Reply {
        self.catch_up();
        let outcome = self.channel.take_offer(id).and_then(|(skill, proposal)| {
            let path = proposal.edit.path();
            let is_listed = self.skills().any(|skill| skill.location.file() == Some(path));
            let written = match self.improver().filter(|_| is_listed) {
                Some(improver) => improver.history.apply(&proposal.edit).map_err(|e| e.to_string()),
                None => Err("it is no longer among the project's skills".to_owned()),
            };
            written.map_err(|cause| Error::NotImproved { skill, cause })?;
            self.library.update(|discovery| discovery.refresh(&[PathBuf::from(path)]));
            Ok(())
        });
        Reply { errors: outcome.err().into_iter().collect(), ..self.poll() }
    }

    /// Drops a proposed improvement. Its updates are not proposed again in this session.
    pub fn reject_improvement(&mut self, id: &str) -> Reply {
        let taken = self.channel.take_offer(id);
        let outcome =
            taken.map(|(skill, proposal)| self.channel.gate.reject(skill, proposal.updates));
        Reply { errors: outcome.err().into_iter().collect(), ..self.poll() }
    }

    fn improver(&self) -> Option<&Improver> {
        self.options().improve.as_ref().filter(|_| !self.is_subagent)
    }

    pub(super) fn note_use(&mut self, skill: &SkillInfo) {
        if self.improver().is_some() {
            self.channel.gate.skill_loaded(skill);
        }
    }

    /// Counts a user's message, and starts a review if one is due and none is under way.
    pub(super) fn review_if_due(&mut self, text: &str, effects: &[Effect]) -> Option<()> {
        let model = Arc::clone(&self.improver()?.model);
        self.channel.gate.user_said(text);
        // A proposal must not lapse in the very reply that brings it.
        let is_news = effects.iter().any(|effect| matches!(effect, Effect::ImprovementProposed(_)));
        if is_news || matches!(self.channel.stage, Stage::Reviewing(..)) {
            return None;
        }
        let (name, review) = self.channel.gate.take_review()?;
        let skill = Arc::clone(self.skill(name.as_str())?);
        let project = self.snapshot.scan.project().root.clone();
        let outcome = Arc::new(OnceLock::new());
        let shared = Arc::clone(&outcome);
        let work = move || {
            let run = || review.run(&*model, &Target::open(&skill, &project)?);
            let result = match catch_unwind(AssertUnwindSafe(run)) {
                Ok(result) => result.map_err(|error| error.to_string()),
                Err(_) => Err("the model panicked".to_owned()),
            };
            shared.get_or_init(|| result);
        };
        if let Err(error) = std::thread::Builder::new().name("skill-improve".into()).spawn(work) {
            outcome.get_or_init(|| Err(error.to_string()));
        }
        self.channel.stage = Stage::Reviewing(name, outcome);
        Some(())
    }
}

impl crate::Session {
    /// See [`blocking::Session::wait_for_review`](Session::wait_for_review).
    pub async fn wait_for_review(&mut self) -> Reply {
        self.run(Session::wait_for_review).await
    }

    /// See [`blocking::Session::accept_improvement`](Session::accept_improvement). Dropping the
    /// future does not stop the write.
    pub async fn accept_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(move |session| session.accept_improvement(&id)).await
    }

    /// See [`blocking::Session::reject_improvement`](Session::reject_improvement).
    pub async fn reject_improvement(&mut self, id: &str) -> Reply {
        let id = id.to_owned();
        self.run(move |session| session.reject_improvement(&id)).await
    }
}
