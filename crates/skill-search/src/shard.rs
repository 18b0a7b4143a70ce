//! A segment together with the skills that it still stands for, and how shards are made and merged.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;
use std::{iter, mem};

use skill_support::fs::has_reliable_stamp;
use skill_support::parallel;
use skill_types::{Location, SkillInfo};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::builder::Builder;
use crate::segment::{MAX_DOCS, NO_KEY, Segment};
use crate::{Pack, ReadBody};

/// Starting a thread is worth its cost from about this many skills.
const SKILLS_PER_THREAD: usize = 128;

/// Cheap to clone, so that an update shares all that it leaves alone with running searches.
#[derive(Clone)]
pub(crate) struct Shard {
    pub(crate) segment: Arc<Segment>,
    /// One for each of the segment's docs; `None` once that skill has changed or gone.
    skills: Arc<[Option<Arc<SkillInfo>>]>,
    pub(crate) totals: Totals,
    /// Whether its bodies are indexed. A shard without them serves only until they have been read.
    pub(crate) has_bodies: bool,
    /// The segment came from the cache, or has been handed to it.
    is_stored: Arc<AtomicBool>,
}

/// Whether a shard gets its skills' bodies.
#[derive(Clone, Copy)]
pub(crate) enum Bodies<'a> {
    Read(ReadBody<'a>),
    Later,
}

/// Sums over the skills that are still there.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) skills: usize,
    pub(crate) head_len: u64,
    pub(crate) body_len: u64,
}

/// A key that is equal for two skills that would be indexed alike.
pub(crate) fn key_of(skill: &SkillInfo) -> u64 {
    let (source, place) = match &skill.location {
        Location::File(path) => ("", path.as_os_str().as_encoded_bytes()),
        Location::Remote { source, uri } => (source.as_str(), uri.as_bytes()),
    };
    let when_to_use = skill.fields.when_to_use.as_deref().unwrap_or_default();
    let texts = [source, skill.name.as_str(), &skill.description, when_to_use].map(str::as_bytes);
    let stamp = skill.revision.map_or(0, |revision| revision.stamp);
    texts.into_iter().chain([place]).fold(stamp, |key, part| xxh3_64_with_seed(part, key))
}

/// A skill's body, and the key under which a later process may use what is made of it.
fn read(skill: &SkillInfo, bodies: Bodies<'_>) -> (String, u64) {
    let Bodies::Read(read_body) = bodies else { return (String::new(), NO_KEY) };
    let can_be_checked =
        skill.revision.is_some_and(|it| has_reliable_stamp(it.since, SystemTime::now()));
    match read_body(skill) {
        Some(body) if can_be_checked => (body, key_of(skill)),
        body => (body.unwrap_or_default(), NO_KEY),
    }
}

impl Shard {
    /// Indexes skills into as many shards as they need.
    pub(crate) fn build<'a>(
        mut skills: impl Iterator<Item = &'a Arc<SkillInfo>>,
        bodies: Bodies<'_>,
    ) -> Vec<Self> {
        let next_shard = || {
            let (mut builder, mut added) = (Builder::default(), Vec::new());
            while !builder.is_full()
                && let Some(skill) = skills.next()
            {
                let (body, key) = read(skill, bodies);
                builder.add(skill, &body, key);
                added.push(Some(Arc::clone(skill)));
            }
            if added.is_empty() {
                return None;
            }
            let has_bodies = matches!(bodies, Bodies::Read(_));
            Some(Self { has_bodies, ..Self::new(builder.finish()?, added) })
        };
        iter::from_fn(next_shard).collect()
    }

    /// Gives each thread equal parts. They are the same in every process, so that processes which
    /// start together write the same files to the cache.
    pub(crate) fn build_in_parallel(skills: &[&Arc<SkillInfo>], bodies: Bodies<'_>) -> Vec<Self> {
        let threads = (skills.len() / SKILLS_PER_THREAD).clamp(1, parallel::max_threads());
        let parts = skills.len().div_ceil(MAX_DOCS).max(1).next_multiple_of(threads);
        let parts = skills.chunks(skills.len().div_ceil(parts).max(1));
        let built = parallel::map(parts, threads, |part| Self::build(part.iter().copied(), bodies));
        built.into_iter().flatten().collect()
    }

    /// `take` gives the skill that has a key, if it is wanted.
    pub(crate) fn from_cache(
        segment: Segment,
        take: impl FnMut(u64) -> Option<Arc<SkillInfo>>,
    ) -> Self {
        let skills = segment.pack.keys.iter().copied().map(take).collect();
        Self { is_stored: Arc::new(true.into()), ..Self::new(segment, skills) }
    }

    fn new(segment: Segment, skills: Vec<Option<Arc<SkillInfo>>>) -> Self {
        let mut totals = Totals::default();
        for (lengths, _) in segment.lengths.iter().zip(&skills).filter(|(_, skill)| skill.is_some())
        {
            totals.skills += 1;
            totals.head_len += u64::from(lengths.head);
            totals.body_len += u64::from(lengths.body);
        }
        let (segment, skills) = (Arc::new(segment), skills.into());
        Self { segment, skills, totals, has_bodies: true, is_stored: Arc::default() }
    }

    /// The pack to store in the cache, if it is not there yet. Later calls give `None`.
    pub(crate) fn take_unstored(&self) -> Option<&Pack> {
        let pack = &self.segment.pack;
        let is_new = !self.is_stored.swap(true, Ordering::Relaxed);
        (is_new && pack.keys.iter().any(|key| *key != NO_KEY)).then_some(pack)
    }

    /// Whether over a quarter of its docs are of skills that have changed or gone.
    pub(crate) fn is_wasteful(&self) -> bool {
        self.totals.skills * 4 < self.skills.len() * 3
    }

    pub(crate) fn skill(&self, doc: usize) -> Option<&Arc<SkillInfo>> {
        self.skills.get(doc)?.as_ref()
    }

    /// The skills that are still there, each with its number in the segment.
    pub(crate) fn skills(&self) -> impl Iterator<Item = (usize, &Arc<SkillInfo>)> {
        self.skills.iter().enumerate().filter_map(|(doc, skill)| Some((doc, skill.as_ref()?)))
    }

    /// Swaps a skill for one with the same text.
    pub(crate) fn replace(&mut self, doc: usize, skill: Arc<SkillInfo>) {
        Arc::make_mut(&mut self.skills)[doc] = Some(skill);
    }

    pub(crate) fn remove(&mut self, doc: usize) {
        if Arc::make_mut(&mut self.skills)[doc].take().is_some() {
            let lengths = self.segment.lengths[doc];
            self.totals.skills -= 1;
            self.totals.head_len -= u64::from(lengths.head);
            self.totals.body_len -= u64::from(lengths.body);
        }
    }

    /// Keeps the shards few and their dead weight low. Only shards of like size are merged, so a
    /// skill is copied a logarithmic number of times however the changes arrive.
    pub(crate) fn compact(mut shards: Vec<Self>) -> Vec<Self> {
        shards.retain(|shard| shard.totals.skills > 0);
        shards.sort_by_key(|shard| shard.totals.skills);
        let (mut compacted, mut group, mut size) = (Vec::new(), Vec::new(), 0);
        for shard in shards {
            let added = shard.totals.skills;
            if size > 0 && (added > 2 * size || size + added > MAX_DOCS) {
                compacted.extend(Self::merge(&mem::take(&mut group)));
                size = 0;
            }
            group.push(shard);
            size += added;
        }
        if size > 0 {
            compacted.extend(Self::merge(&group));
        }
        compacted
    }

    fn merge(group: &[Self]) -> Option<Self> {
        if let [shard] = group
            && !shard.is_wasteful()
        {
            return Some(shard.clone());
        }
        let (mut builder, mut skills) = (Builder::default(), Vec::new());
        for shard in group {
            builder.absorb(&shard.segment, |doc| shard.skill(doc).is_some());
            skills.extend(shard.skills().map(|(_, skill)| Some(Arc::clone(skill))));
        }
        Some(Self::new(builder.finish()?, skills))
    }
}

#[cfg(test)]
mod tests {
    use skill_types::{Location, SkillScope};

    use super::*;

    fn shard_of_one(n: usize) -> Vec<Shard> {
        let (name, file) = (format!("s{n}"), Location::File("SKILL.md".into()));
        let skill = SkillInfo::new(name.parse().unwrap(), "", SkillScope::User, file);
        Shard::build(iter::once(&Arc::new(skill)), Bodies::Read(&|_| None))
    }

    #[test]
    fn endless_changes_leave_few_shards_and_little_dead_weight() {
        const SKILLS: usize = 200;
        let mut shards: Vec<_> = (0..SKILLS).flat_map(shard_of_one).collect();
        for n in SKILLS..10 * SKILLS {
            let at = n % shards.len();
            let (doc, _) = shards[at].skills().next().unwrap();
            shards[at].remove(doc);
            shards.extend(shard_of_one(n));
            shards = Shard::compact(shards);

            let docs: usize = shards.iter().map(|shard| shard.segment.docs.len()).sum();
            assert!(shards.len() <= 8 && docs <= SKILLS * 4 / 3, "{docs} in {}", shards.len());
            assert_eq!(shards.iter().flat_map(Shard::skills).count(), SKILLS);
        }
    }
}
