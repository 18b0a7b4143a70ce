//! The built-in ranker, and how it follows a changing catalog.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::{fmt, mem};

use foldhash::HashMap;
use skill_support::sync::lock;
use skill_types::{Diagnostic, SkillInfo};

use crate::request::Request;
use crate::segment::{FORMAT, Segment};
use crate::shard::{Bodies, Shard, key_of};
use crate::{Cache, Hit, Query, Ranker, ReadBody, Similarity, Status, rank, suggest};

/// A batch of fewer skills is not cached, unless it is the whole catalog: indexing it again is
/// quicker than a file.
const MIN_CACHED_SKILLS: usize = 64;

/// An index in memory over each skill's name, description, when-to-use and body.
///
/// It ranks by BM25 and by matching phrases, stems English, and handles Chinese and Japanese. Ties
/// go to the higher scope, then by name. After an [`update`](Ranker::update), answers depend on the
/// current skills alone: not on their order, on earlier updates or on the cache.
///
/// A search never waits for an update: it sees the skills from before it, or those from after. An
/// update reads a body again only if the skill's location, revision, name, description or
/// when-to-use has changed, and uses up to eight threads.
///
/// The first 128 KiB of a body count, and the first 8 KiB of each other field. Of a query over
/// 4 KiB, the first and the last 2 KiB count.
#[derive(Default)]
pub struct Index {
    shards: RwLock<Arc<[Shard]>>,
    cache: Option<Cache>,
    /// Why the last write to the cache failed.
    diagnostic: Mutex<Option<Diagnostic>>,
}

type Skills<'a> = Vec<&'a Arc<SkillInfo>>;

impl Index {
    /// An empty index, for [`update`](Ranker::update) to fill.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty index that takes what it can from a cache, and adds what it has to build. Only
    /// skills with a [`revision`](SkillInfo::revision) are cached.
    pub fn with_cache(cache: Cache) -> Self {
        Self { cache: Some(cache), ..Self::default() }
    }

    /// An index of these skills.
    pub fn of(skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) -> Self {
        let index = Self::new();
        index.update(skills, read_body);
        index
    }

    /// [`search`](Ranker::search), where nearness in meaning decides if the words are weak.
    pub fn search_with(&self, query: &Query<'_>, similarity: Similarity<'_>) -> Vec<Hit> {
        self.find(query, Some(similarity))
    }

    /// [`suggest`](Ranker::suggest), where nearness in meaning can also make a skill relevant.
    /// For small talk, `similarity` is not called.
    pub fn suggest_with(&self, query: &Query<'_>, similarity: Similarity<'_>) -> Vec<Hit> {
        self.find_relevant(query, Some(similarity))
    }

    fn find(&self, query: &Query<'_>, similarity: Option<Similarity<'_>>) -> Vec<Hit> {
        let matches = self.rank(&Request::new(query.text), query, similarity);
        matches.into_iter().map(|found| found.hit).collect()
    }

    fn find_relevant(&self, query: &Query<'_>, similarity: Option<Similarity<'_>>) -> Vec<Hit> {
        let request = Request::new(query.text);
        if request.subjects() == 0 {
            return Vec::new();
        }
        suggest::relevant(&request, self.rank(&request, query, similarity))
    }

    fn rank(
        &self,
        request: &Request,
        query: &Query<'_>,
        similarity: Option<Similarity<'_>>,
    ) -> Vec<rank::Match> {
        let indexed = self.shards();
        let extra = Shard::build(query.extra.iter(), Bodies::Read(query.extra_body));
        let shards: Vec<_> = indexed.iter().chain(&extra).collect();
        rank::best(&shards, request, query, similarity)
    }

    fn shards(&self) -> Arc<[Shard]> {
        Arc::clone(&self.shards.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn publish(&self, shards: Arc<[Shard]>) {
        // Bound to a name, so that the old shards are freed after the lock is released.
        let _old =
            mem::replace(&mut *self.shards.write().unwrap_or_else(PoisonError::into_inner), shards);
    }

    /// What the shards and the cache have of `skills`, and the skills that neither has.
    fn reuse<'a>(
        &self,
        shards: Vec<Shard>,
        skills: &'a [Arc<SkillInfo>],
    ) -> (Vec<Shard>, Skills<'a>) {
        let (mut shards, mut unread) = carry_over(shards, skills);
        if let Some(cache) = self.cache_for(unread.len(), skills.len()) {
            shards.extend(take_cached(cache, &mut unread));
        }
        (shards, unread)
    }

    fn store(&self, shards: &[Shard], all_skills: usize) {
        for shard in shards {
            if let Some(cache) = self.cache_for(shard.totals.skills, all_skills)
                && let Some(pack) = shard.take_unstored()
            {
                let stored = cache.store(FORMAT, pack);
                *lock(&self.diagnostic) = stored.err();
            }
        }
    }

    fn cache_for(&self, skills: usize, all_skills: usize) -> Option<&Cache> {
        self.cache.as_ref().filter(|_| skills > 0 && skills >= MIN_CACHED_SKILLS.min(all_skills))
    }
}

impl Ranker for Index {
    fn update_without_bodies(&self, skills: &[Arc<SkillInfo>]) -> Option<usize> {
        let (mut shards, unread) = self.reuse(self.shards().to_vec(), skills);
        shards.extend(Shard::build_in_parallel(&unread, Bodies::Later));
        let without_bodies = shards.iter().filter(|shard| !shard.has_bodies);
        let backlog = without_bodies.map(|shard| shard.totals.skills).sum();
        self.publish(shards.into());
        Some(backlog)
    }

    fn update(&self, skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) {
        let complete = self.shards().iter().filter(|shard| shard.has_bodies).cloned().collect();
        let (mut shards, unread) = self.reuse(complete, skills);
        // A process that found everything in the cache should be ready without merging anything.
        if !unread.is_empty() || shards.iter().any(Shard::is_wasteful) {
            shards = Shard::compact(shards);
        }
        shards.extend(Shard::build_in_parallel(&unread, Bodies::Read(read_body)));
        self.publish(shards.into());
        self.store(&self.shards(), skills.len());
    }

    fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        self.find(query, None)
    }

    fn suggest(&self, query: &Query<'_>) -> Vec<Hit> {
        self.find_relevant(query, None)
    }

    fn status(&self) -> Status {
        let diagnostic = lock(&self.diagnostic).clone();
        Status { diagnostics: Vec::from_iter(diagnostic), ..Status::default() }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skills: usize = self.shards().iter().map(|shard| shard.totals.skills).sum();
        f.debug_struct("Index").field("skills", &skills).finish_non_exhaustive()
    }
}

/// The shards without the skills that changed or went, and the skills that they do not cover.
fn carry_over(mut shards: Vec<Shard>, skills: &[Arc<SkillInfo>]) -> (Vec<Shard>, Skills<'_>) {
    // Most skills come back as the same `Arc`, and are recognised without being looked at.
    let mut unread: HashMap<_, _> =
        skills.iter().map(|skill| (Arc::as_ptr(skill), skill)).collect();
    let mut missing = Vec::new();
    for (at, shard) in shards.iter().enumerate() {
        let gone = shard.skills().filter(|(_, old)| unread.remove(&Arc::as_ptr(old)).is_none());
        missing.extend(gone.map(|(doc, old)| (at, doc, key_of(old))));
    }

    if !missing.is_empty() {
        let mut by_key: HashMap<_, _> = unread.values().map(|&new| (key_of(new), new)).collect();
        for (at, doc, key) in missing {
            match by_key.remove(&key).and_then(|new| unread.remove(&Arc::as_ptr(new))) {
                Some(new) => shards[at].replace(doc, Arc::clone(new)),
                None => shards[at].remove(doc),
            }
        }
    }
    let unread = skills.iter().filter_map(|skill| unread.remove(&Arc::as_ptr(skill))).collect();
    (shards, unread)
}

/// The cache's shards for these skills. Only those that it lacks are left in `unread`.
fn take_cached(cache: &Cache, unread: &mut Skills<'_>) -> Vec<Shard> {
    let places: HashMap<_, usize> = unread.iter().map(|skill| key_of(skill)).zip(0..).collect();
    let mut left: Vec<_> = unread.drain(..).map(Some).collect();
    let mut take = |key: u64| left[*places.get(&key)?].take().cloned();
    let segments =
        cache.load(FORMAT, places.keys().copied()).into_iter().filter_map(Segment::from_pack);
    let shards = segments.map(|segment| Shard::from_cache(segment, &mut take)).collect();
    unread.extend(left.into_iter().flatten());
    shards
}
