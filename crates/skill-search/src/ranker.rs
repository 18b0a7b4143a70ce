//! The interface between a session and whatever ranks its skills.

use std::fmt;
use std::sync::Arc;

use skill_types::{Diagnostic, SkillInfo};

/// Ranks skills against a request. [`Index`](crate::Index) is the built-in one.
pub trait Ranker: Send + Sync {
    /// Makes the ranker cover exactly these skills. Later hits carry these very `Arc`s.
    ///
    /// One thread at a time calls this, in the background, while others search. Most of the skills
    /// are usually those of the last call.
    fn update(&self, skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>);

    /// Answers an explicit search: whatever matches at all, the best first. Equal input gives an
    /// equal order.
    fn search(&self, query: &Query<'_>) -> Vec<Hit>;

    /// Answers a user's message: nothing, unless a skill is really relevant to it.
    fn suggest(&self, query: &Query<'_>) -> Vec<Hit>;

    /// Called before each [`update`](Self::update), on the same thread, so that answers need not
    /// wait for the bodies. Users' messages do wait for this, so it must be quick.
    ///
    /// Returns how many bodies are still to be read. `None`, the default, says that the ranker
    /// cannot cover these skills before `update`.
    fn update_without_bodies(&self, _skills: &[Arc<SkillInfo>]) -> Option<usize> {
        None
    }

    /// What the ranker is still doing after `update` has returned, and what has gone wrong.
    fn status(&self) -> Status {
        Status::default()
    }
}

/// What a ranker is doing, and what has gone wrong. The default is ready, with no diagnostics.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// `None` once answers are as good as they will get.
    pub work: Option<Work>,
    /// Whatever makes answers worse or slower than they should be.
    pub diagnostics: Vec<Diagnostic>,
}

/// Work that goes on in the background, and how far it has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// What is being done.
    pub step: Step,
    /// How much is done: bytes of a download, and otherwise skills.
    pub done: u64,
    /// How much there is to do, in the same unit. Zero if it is not known.
    pub total: u64,
}

impl Work {
    /// A step, of which `done` of `total` units are done.
    pub fn new(step: Step, done: u64, total: u64) -> Self {
        Self { step, done, total }
    }
}

/// The kinds of [`Work`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Reading and indexing bodies.
    Indexing,
    /// Downloading a model.
    Downloading,
    /// Reading a model from the disk, and its vectors from the cache.
    Loading,
    /// Embedding descriptions.
    Embedding,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Indexing => "Indexing",
            Self::Downloading => "Downloading the model",
            Self::Loading => "Loading the model",
            Self::Embedding => "Embedding",
        })
    }
}

/// How near in meaning a skill is to the request: 0 for unrelated texts, and 1 for equal ones. It is
/// called once for every skill.
pub type Similarity<'a> = &'a dyn Fn(&SkillInfo) -> f32;

/// Reads a skill's body, or gives `None` if it is not at hand or is no longer that of the skill's
/// [`revision`](SkillInfo::revision). Several threads may call it at once.
pub type ReadBody<'a> = &'a (dyn Fn(&SkillInfo) -> Option<String> + Sync);

/// What to look for, and among which skills.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The request, in plain words. There are no operators.
    pub text: &'a str,
    /// The most hits to return.
    pub limit: usize,
    /// Only skills that pass may be returned. It applies before the limit.
    pub offer: &'a dyn Fn(&SkillInfo) -> bool,
    /// A few skills that are private to the caller and not in the index. They are ranked on the
    /// same scale, and must pass `offer` too.
    pub extra: &'a [Arc<SkillInfo>],
    /// Gives the bodies of those of `extra` that are at hand. It is called for each query.
    pub extra_body: ReadBody<'a>,
}

impl<'a> Query<'a> {
    /// Asks for the five best of all indexed skills, hidden and gated ones included. Set `offer`
    /// before showing the hits to a model.
    pub fn new(text: &'a str) -> Self {
        Self { text, limit: 5, offer: &|_| true, extra: &[], extra_body: &|_| None }
    }
}

impl fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query")
            .field("text", &self.text)
            .field("limit", &self.limit)
            .field("extra", &self.extra)
            .finish_non_exhaustive()
    }
}

/// A skill that matches a query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The skill.
    pub skill: Arc<SkillInfo>,
    /// Higher is better. Scores compare only within one answer.
    pub score: f32,
}

impl Hit {
    /// A skill with its score.
    pub fn new(skill: Arc<SkillInfo>, score: f32) -> Self {
        Self { skill, score }
    }
}
