//! The built-in ranker, and how it follows a changing catalog.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, iter, mem, panic, thread};

use foldhash::HashMap;
use skill_types::SkillInfo;

use crate::request::Request;
use crate::shard::Shard;
use crate::{Hit, Query, Ranker, ReadBody, rank, suggest};

/// A thread pays for itself from about this many skills.
const SKILLS_PER_THREAD: usize = 128;
const MAX_THREADS: usize = 8;

/// An index in memory over each skill's name, description, when-to-use and body.
///
/// It ranks by BM25 and by matching phrases, stems English, and handles Chinese and Japanese. Ties
/// go to the higher scope, then by name. Answers depend on the current skills alone, not on their
/// order or on earlier updates.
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
}

impl Index {
    /// An empty index, for [`update`](Ranker::update) to fill.
    pub fn new() -> Self {
        Self::default()
    }

    /// An index of these skills.
    pub fn of(skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) -> Self {
        let index = Self::new();
        index.update(skills, read_body);
        index
    }

    fn shards(&self) -> Arc<[Shard]> {
        Arc::clone(&self.shards.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn rank(&self, request: &Request, query: &Query<'_>) -> Vec<rank::Match> {
        let (indexed, extra) = (self.shards(), Shard::build(query.extra.iter(), query.extra_body));
        let shards: Vec<_> = indexed.iter().chain(&extra).collect();
        rank::best(&shards, request, query)
    }
}

impl Ranker for Index {
    fn update(&self, skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) {
        let (kept, unread) = carry_over(&self.shards(), skills);
        let mut shards = Shard::compact(kept);
        shards.extend(build_in_parallel(&unread, read_body));
        let shards = shards.into();
        // Bound to a name, so that the old shards are freed after the lock is released.
        let _old =
            mem::replace(&mut *self.shards.write().unwrap_or_else(PoisonError::into_inner), shards);
    }

    fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        self.rank(&Request::new(query.text), query).into_iter().map(|found| found.hit).collect()
    }

    fn suggest(&self, query: &Query<'_>) -> Vec<Hit> {
        let request = Request::new(query.text);
        if request.subjects() == 0 {
            return Vec::new();
        }
        suggest::relevant(&request, self.rank(&request, query))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skills: usize = self.shards().iter().map(|shard| shard.totals.skills).sum();
        f.debug_struct("Index").field("skills", &skills).finish_non_exhaustive()
    }
}

/// The shards with only what holds for `skills`, and the skills that they do not cover.
fn carry_over<'a>(
    shards: &[Shard],
    skills: &'a [Arc<SkillInfo>],
) -> (Vec<Shard>, Vec<&'a Arc<SkillInfo>>) {
    // Most skills come back as the same `Arc`, and are recognised without being looked at.
    let mut unread: HashMap<_, _> =
        skills.iter().map(|skill| (Arc::as_ptr(skill), skill)).collect();
    let mut missing = Vec::new();
    for (at, shard) in shards.iter().enumerate() {
        let gone = shard.skills().filter(|(_, old)| unread.remove(&Arc::as_ptr(old)).is_none());
        missing.extend(gone.map(|(doc, old)| (at, doc, old)));
    }

    let mut kept = shards.to_vec();
    if !missing.is_empty() {
        let mut by_text: HashMap<_, _> = unread.values().map(|&new| (text_of(new), new)).collect();
        for (at, doc, old) in missing {
            match by_text.remove(&text_of(old)).and_then(|new| unread.remove(&Arc::as_ptr(new))) {
                Some(new) => kept[at].replace(doc, Arc::clone(new)),
                None => kept[at].remove(doc),
            }
        }
    }
    let unread = skills.iter().filter_map(|skill| unread.remove(&Arc::as_ptr(skill))).collect();
    (kept, unread)
}

/// Equal for two skills that would be indexed alike.
fn text_of(skill: &SkillInfo) -> impl Eq + std::hash::Hash {
    let stamp = skill.revision.map(|revision| revision.stamp);
    (&skill.location, stamp, &skill.name, &skill.description, &skill.fields.when_to_use)
}

fn build_in_parallel(skills: &[&Arc<SkillInfo>], read_body: ReadBody<'_>) -> Vec<Shard> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = (skills.len() / SKILLS_PER_THREAD).min(cores).min(MAX_THREADS);
    let next = AtomicUsize::new(0);
    let take = || skills.get(next.fetch_add(1, Ordering::Relaxed)).copied();
    let work = || Shard::build(iter::from_fn(take), read_body);
    thread::scope(|scope| {
        // The share of a thread that cannot be started falls to the others.
        let others: Vec<_> =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
        let mut shards = work();
        for other in others {
            shards.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        shards
    })
}
