//! The ranker that joins the word index and the model.

use std::cell::{Cell, LazyCell};
use std::fmt;
use std::sync::Arc;

use skill_search::{Hit, Index, Query, Ranker, ReadBody, Similarity, Status, Step};
use skill_types::SkillInfo;

use crate::Options;
use crate::table::Table;
use crate::worker::{FEW, Worker};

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
}

impl Hybrid {
    /// Nothing is read or downloaded before the first update.
    pub fn new(options: Options) -> Self {
        let words = options.cache.clone().map(Index::with_cache).unwrap_or_default();
        Self { words, worker: Worker::new(options) }
    }

    /// Blocks until every skill of the last update is embedded, or the model has failed.
    pub fn wait(&self) {
        self.worker.wait_while(|_| true);
    }

    /// What `rank` makes of the similarities to a request. `None` if the model cannot give them.
    fn with_meaning(
        &self,
        text: &str,
        rank: impl FnOnce(Similarity<'_>) -> Vec<Hit>,
    ) -> Option<Vec<Hit>> {
        let table = self.worker.table().filter(|table| table.model.knows_language_of(text))?;
        let table: &Table = &table;
        // Small talk is turned away before any similarity is asked for.
        let request = LazyCell::new(|| table.model.embed(text));
        let may_embed = Cell::new(FEW);
        let similarity = |skill: &SkillInfo| {
            let request = request.as_ref().ok()?;
            if let Some(known) = table.similarity(request, skill) {
                return Some(known);
            }
            may_embed.set(may_embed.get().checked_sub(1)?);
            table.add_private(skill);
            table.similarity(request, skill)
        };
        let hits = rank(&|skill| similarity(skill).unwrap_or(0.0));
        if let Some(Err(error)) = LazyCell::get(&request) {
            self.worker.report(error);
            return None;
        }
        Some(hits)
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
        self.with_meaning(query.text, |similarity| self.words.search_with(query, similarity))
            .unwrap_or_else(|| self.words.search(query))
    }

    fn suggest(&self, query: &Query<'_>) -> Vec<Hit> {
        self.with_meaning(query.text, |similarity| self.words.suggest_with(query, similarity))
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
