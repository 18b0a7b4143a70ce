//! The vectors of skills: what is embedded, how it is found again, and how it is cached.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use skill_search::{Cache, Pack};
use skill_types::text::cut;
use skill_types::{Diagnostic, SkillInfo};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Model, Vector};

/// The most vectors in one file of the cache, and so the most work that a killed process loses.
pub(crate) const PACK_VECTORS: usize = 1024;
/// The most vectors that are remembered of skills that are private to sessions.
const MOST_PRIVATE: usize = 1 << 16;

/// Vectors by [`key_of`] their skills.
pub(crate) type Vectors = HashMap<u64, Vector>;

fn parts_of(skill: &SkillInfo) -> [&str; 3] {
    let when_to_use = skill.fields.when_to_use.as_deref().unwrap_or_default();
    [skill.name.bare(), &skill.description, when_to_use].map(|part| cut(part, 2048))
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
    /// Keeps other skills from getting those addresses.
    _skills: Arc<[Arc<SkillInfo>]>,
    private: Arc<Mutex<Vectors>>,
}

fn address(skill: &SkillInfo) -> usize {
    std::ptr::from_ref(skill).addr()
}

impl Table {
    /// `keys` has one for each skill. The vectors of private skills are taken over from `earlier`.
    pub(crate) fn new(
        model: Arc<Model>,
        (skills, keys): (Arc<[Arc<SkillInfo>]>, &[u64]),
        by_key: Vectors,
        earlier: Option<&Self>,
    ) -> Self {
        let with_vector = |(skill, key): (&Arc<SkillInfo>, &u64)| {
            Some((address(skill), by_key.get(key)?.clone()))
        };
        let by_address = skills.iter().zip(keys).filter_map(with_vector).collect();
        let private = earlier.map(|earlier| Arc::clone(&earlier.private)).unwrap_or_default();
        Self { model, by_address, by_key, _skills: skills, private }
    }

    /// How near a skill is to a request. `None` if the skill has yet to be embedded.
    pub(crate) fn similarity(&self, request: &Vector, skill: &SkillInfo) -> Option<f32> {
        let near = |vector| self.model.similarity(request, vector);
        if let Some(vector) = self.by_address.get(&address(skill)) {
            return Some(near(vector));
        }
        let (key, private) = (key_of(skill), self.private.lock());
        let private = private.unwrap_or_else(PoisonError::into_inner);
        let vector = self.by_key.get(&key).or(private.get(&key))?;
        Some(self.model.similarity(request, vector))
    }

    /// Embeds a skill that is not in the catalog, on this thread.
    pub(crate) fn add_private(&self, skill: &SkillInfo) {
        let Ok(vector) = self.model.embed(&text_of(skill)) else { return };
        let mut private = self.private.lock().unwrap_or_else(PoisonError::into_inner);
        if private.len() >= MOST_PRIVATE {
            private.clear();
        }
        private.insert(key_of(skill), vector);
    }
}

/// Raise the number whenever the text or the rounding changes.
fn format_of(model: &Model) -> u64 {
    xxh3_64_with_seed(b"vectors 1", model.checksum)
}

/// The cached vectors for these keys, and perhaps some others.
pub(crate) fn load(cache: &Cache, model: &Model, keys: &[u64]) -> Vec<(u64, Vector)> {
    let packs = cache.load(format_of(model), keys.iter().copied());
    let mut vectors = Vec::new();
    for Pack { keys, data } in &packs {
        if data.len() == keys.len() * model.dimensions {
            let read = data.chunks(model.dimensions.max(1)).map(Vector::from_bytes);
            vectors.extend(keys.iter().copied().zip(read));
        }
    }
    // Each edit leaves a small file. Once there are many, full ones take their place.
    if packs.len() > vectors.len() / PACK_VECTORS + 32 {
        for full in vectors.chunks(PACK_VECTORS) {
            // The small files still serve.
            _ = store(cache, model, full);
        }
    }
    vectors
}

pub(crate) fn store(
    cache: &Cache,
    model: &Model,
    vectors: &[(u64, Vector)],
) -> Result<(), Diagnostic> {
    let keys = vectors.iter().map(|(key, _)| *key).collect();
    let data = vectors.iter().flat_map(|(_, vector)| vector.bytes()).collect();
    cache.store(format_of(model), &Pack { keys, data })
}
