//! The vectors of skills: what is embedded, and how it is found again.

use std::sync::Arc;

use foldhash::HashMap;
use skill_support::text::truncate;
use skill_types::SkillInfo;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Model, Vector};

/// Vectors by [`key_of`] their skills.
pub(crate) type Vectors = HashMap<u64, Vector>;

fn parts_of(skill: &SkillInfo) -> [&str; 3] {
    let when_to_use = skill.fields.when_to_use.as_deref().unwrap_or_default();
    [skill.name.bare(), &skill.description, when_to_use].map(|part| truncate(part, 2048))
}

/// What is embedded of a skill.
pub(crate) fn text_of(skill: &SkillInfo) -> String {
    let [name, description, when_to_use] = parts_of(skill);
    format!("{name}: {description} {when_to_use}").trim_end().to_owned()
}

/// A hash of [`text_of`]. A skill keeps its vector when it moves, or when its body changes.
pub(crate) fn key_of(skill: &SkillInfo) -> u64 {
    parts_of(skill).into_iter().fold(0, |key, part| xxh3_64_with_seed(part.as_bytes(), key))
}

/// A vector for every skill of one catalog.
pub(crate) struct Table {
    pub(crate) model: Arc<Model>,
    /// A query looks up every skill, and an address is much quicker to hash than a text.
    by_address: HashMap<usize, Vector>,
    by_key: Vectors,
    /// Keeps the skills alive, so that no other skill gets one of those addresses.
    _skills: Arc<[Arc<SkillInfo>]>,
}

fn address(skill: &SkillInfo) -> usize {
    std::ptr::from_ref(skill).addr()
}

impl Table {
    /// `keys` has one for each skill.
    pub(crate) fn new(
        model: Arc<Model>,
        skills: Arc<[Arc<SkillInfo>]>,
        keys: &[u64],
        by_key: Vectors,
    ) -> Self {
        let with_vector = |(skill, key): (&Arc<SkillInfo>, &u64)| {
            Some((address(skill), by_key.get(key)?.clone()))
        };
        let by_address = skills.iter().zip(keys).filter_map(with_vector).collect();
        Self { model, by_address, by_key, _skills: skills }
    }

    /// The vector of this skill, or of one with the same text.
    pub(crate) fn get(&self, skill: &SkillInfo) -> Option<&Vector> {
        self.by_address.get(&address(skill)).or_else(|| self.by_key.get(&key_of(skill)))
    }
}
