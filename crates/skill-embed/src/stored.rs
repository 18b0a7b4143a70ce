//! Vectors in the cache.

use skill_search::{Cache, Pack};
use skill_types::Diagnostic;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Model, Vector};

/// A file that has this many vectors gets no more.
const FULL_PACK: usize = 1024;
/// Each process may leave one small file. Beyond this many, full ones take their place.
const MAX_SMALL_PACKS: usize = 32;

/// Raise the number whenever the text or the rounding changes.
fn format_of(model: &Model) -> u64 {
    xxh3_64_with_seed(b"vectors 1", model.checksum)
}

/// The cached vectors for these keys, and perhaps some others.
pub(crate) fn load(cache: &Cache, model: &Model, keys: &[u64]) -> Vec<(u64, Vector)> {
    let packs = cache.load(format_of(model), keys.iter().copied());
    let mut vectors = Vec::new();
    for Pack { keys, data, .. } in &packs {
        if data.len() == keys.len() * model.dimensions {
            let read = data.chunks(model.dimensions.max(1)).map(Vector::from_bytes);
            vectors.extend(keys.iter().copied().zip(read));
        }
    }
    if packs.len() > vectors.len() / FULL_PACK + MAX_SMALL_PACKS {
        for full in vectors.chunks(FULL_PACK) {
            // If this fails, the small files still serve.
            _ = Writer::default().add(cache, model, full.to_vec());
        }
    }
    vectors
}

/// Stores vectors as they come, so that a process that ends early loses few. It replaces its last
/// file with a fuller one, so that many small additions do not make many files.
#[derive(Default)]
pub(crate) struct Writer {
    last: Pack,
}

impl Writer {
    pub(crate) fn add(
        &mut self,
        cache: &Cache,
        model: &Model,
        mut vectors: Vec<(u64, Vector)>,
    ) -> Result<(), Diagnostic> {
        if self.last.keys.len() >= FULL_PACK {
            self.last = Pack::default();
        }
        // Processes that start together then write the same file.
        vectors.sort_unstable_by_key(|(key, _)| *key);
        let mut pack = self.last.clone();
        pack.keys.extend(vectors.iter().map(|(key, _)| *key));
        pack.data.extend(vectors.iter().flat_map(|(_, vector)| vector.bytes()));
        let replaced = std::mem::replace(&mut self.last, pack);
        cache.store(format_of(model), &self.last)?;
        cache.remove(format_of(model), &replaced);
        Ok(())
    }
}
