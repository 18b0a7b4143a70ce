//! A segment together with the skills that it still stands for, and how shards are made and merged.

use std::sync::Arc;
use std::{iter, mem};

use skill_types::SkillInfo;

use crate::ReadBody;
use crate::segment::{Builder, MAX_DOCS, Segment};

/// Cheap to clone, so that an update shares all that it leaves alone with running searches.
#[derive(Clone)]
pub(crate) struct Shard {
    pub(crate) segment: Arc<Segment>,
    /// One for each of the segment's docs; `None` once that skill has changed or gone.
    skills: Arc<[Option<Arc<SkillInfo>>]>,
    pub(crate) totals: Totals,
}

/// Sums over the skills that are still there.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) skills: usize,
    pub(crate) head_len: u64,
    pub(crate) body_len: u64,
}

impl Shard {
    /// Indexes skills into as many shards as they need.
    pub(crate) fn build<'a>(
        mut skills: impl Iterator<Item = &'a Arc<SkillInfo>>,
        read_body: ReadBody<'_>,
    ) -> Vec<Self> {
        let next_shard = || {
            let (mut builder, mut added) = (Builder::default(), Vec::new());
            while !builder.is_full()
                && let Some(skill) = skills.next()
            {
                builder.add(skill, &read_body(skill).unwrap_or_default());
                added.push(Arc::clone(skill));
            }
            (!added.is_empty()).then(|| Self::new(builder.finish(), added))
        };
        iter::from_fn(next_shard).collect()
    }

    fn new(segment: Segment, skills: Vec<Arc<SkillInfo>>) -> Self {
        let totals = Totals {
            skills: skills.len(),
            head_len: segment.docs.iter().map(|doc| u64::from(doc.head_len)).sum(),
            body_len: segment.docs.iter().map(|doc| u64::from(doc.body_len)).sum(),
        };
        Self { segment: Arc::new(segment), skills: skills.into_iter().map(Some).collect(), totals }
    }

    pub(crate) fn skill(&self, doc: usize) -> Option<&Arc<SkillInfo>> {
        self.skills[doc].as_ref()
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
            let doc = &self.segment.docs[doc];
            self.totals.skills -= 1;
            self.totals.head_len -= u64::from(doc.head_len);
            self.totals.body_len -= u64::from(doc.body_len);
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
                compacted.push(Self::merge(&mem::take(&mut group)));
                size = 0;
            }
            group.push(shard);
            size += added;
        }
        compacted.extend((size > 0).then(|| Self::merge(&group)));
        compacted
    }

    fn merge(group: &[Self]) -> Self {
        if let [shard] = group
            && shard.totals.skills * 4 >= shard.skills.len() * 3
        {
            return shard.clone();
        }
        let (mut builder, mut skills) = (Builder::default(), Vec::new());
        for shard in group {
            builder.absorb(&shard.segment, |doc| shard.skill(doc).is_some());
            skills.extend(shard.skills().map(|(_, skill)| Arc::clone(skill)));
        }
        Self::new(builder.finish(), skills)
    }
}

#[cfg(test)]
mod tests {
    use skill_types::{Location, SkillScope};

    use super::*;

    fn shard_of_one(n: usize) -> Vec<Shard> {
        let (name, file) = (format!("s{n}"), Location::File("SKILL.md".into()));
        let skill = SkillInfo::new(name.parse().unwrap(), "", SkillScope::User, file);
        Shard::build(iter::once(&Arc::new(skill)), &|_| None)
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
