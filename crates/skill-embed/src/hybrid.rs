//! The ranker that joins the word index and the model.

use std::cell::{Cell, LazyCell};
use std::fmt;
use std::sync::{Arc, Mutex};

use skill_search::{Hit, Index, Query, Ranker, ReadBody, Similarity, Status, Step};
use skill_support::sync::lock;
use skill_types::SkillInfo;

use crate::table::{Vectors, key_of, text_of};
use crate::worker::{FEW, Worker};
use crate::{Model, Options};

/// The most vectors that are remembered of skills that are private to callers.
const MAX_PRIVATE: usize = 1 << 16;

/// A [`Ranker`] that adds a model's sense of meaning to the built-in [`Index`].
///
/// It answers exactly as that index does while the model is being downloaded, while more than 16
/// skills wait to be embedded, when the model has failed, and when the model does not know the
/// request's language. [`status`](Ranker::status) tells of the first three.
///
/// An update waits for a model that is on the disk, but never for a download or for much embedding:
/// those go on in the background, until the ranker is dropped.
pub struct Hybrid {
    words: Index,
    worker: Arc<Worker>,
    /// The vectors of the skills that queries brought as `extra`.
    private: Mutex<Vectors>,
}

impl Hybrid {
    /// Nothing is read or downloaded before the first update.
    pub fn new(options: Options) -> Self {
        let words = options.cache.clone().map(Index::with_cache).unwrap_or_default();
        Self { words, worker: Worker::new(options), private: Mutex::default() }
    }

    /// Blocks until every skill of the last update is embedded, or the model has failed.
    pub fn wait(&self) {
        self.worker.wait_while(|_| true);
    }

    /// What `rank` makes of the similarities to a request. `None` unless the model can give them for
    /// every skill, since those that had one would be favoured.
    fn with_meaning(
        &self,
        query: &Query<'_>,
        rank: impl FnOnce(Similarity<'_>) -> Vec<Hit>,
    ) -> Option<Vec<Hit>> {
        let table = self.worker.table().filter(|it| it.model.knows_language_of(query.text))?;
        let model = &*table.model;
        let private = self.private_vectors(model, query.extra)?;
        // Small talk is turned away before any similarity is asked for.
        let request = LazyCell::new(|| model.embed(query.text));
        let is_complete = Cell::new(true);
        let hits = rank(&|skill| {
            let vector = table.get(skill).or_else(|| private.get(&key_of(skill)));
            if let (Ok(request), Some(vector)) = (&*request, vector) {
                return model.similarity(request, vector);
            }
            is_complete.set(false);
            0.0
        });
        if let Some(Err(error)) = LazyCell::get(&request) {
            self.worker.report(error);
        }
        is_complete.get().then_some(hits)
    }

    /// The vectors of all these skills. If many are new, it embeds a few and gives `None`.
    fn private_vectors(&self, model: &Model, skills: &[Arc<SkillInfo>]) -> Option<Vectors> {
        let remembered = || lock(&self.private);
        let (mut vectors, mut embedded) = (Vectors::default(), 0);
        for skill in skills {
            let key = key_of(skill);
            if let Some(vector) = remembered().get(&key) {
                vectors.insert(key, vector.clone());
                continue;
            }
            if embedded == FEW {
                return None;
            }
            embedded += 1;
            let vector =
                model.embed(&text_of(skill)).inspect_err(|it| self.worker.report(it)).ok()?;
            let mut remembered = remembered();
            if remembered.len() >= MAX_PRIVATE {
                remembered.clear();
            }
            remembered.insert(key, vector.clone());
            vectors.insert(key, vector);
        }
        Some(vectors)
    }
}

impl Ranker for Hybrid {
    fn update_without_bodies(&self, skills: &[Arc<SkillInfo>]) -> Option<usize> {
        self.worker.follow(skills);
        self.words.update_without_bodies(skills)
    }

    fn update(&self, skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) {
        self.worker.follow(skills);
        self.words.update(skills, read_body);
        self.worker.wait_while(|step| step == Step::Loading);
    }

    fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        self.with_meaning(query, |similarity| self.words.search_with(query, similarity))
            .unwrap_or_else(|| self.words.search(query))
    }

    fn suggest(&self, query: &Query<'_>) -> Vec<Hit> {
        self.with_meaning(query, |similarity| self.words.suggest_with(query, similarity))
            .unwrap_or_else(|| self.words.suggest(query))
    }

    fn status(&self) -> Status {
        let mut status = self.words.status();
        self.worker.add_to(&mut status);
        status
    }
}

impl Drop for Hybrid {
    fn drop(&mut self) {
        self.worker.stop();
    }
}

impl fmt::Debug for Hybrid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hybrid").field("words", &self.words).finish_non_exhaustive()
    }
}
