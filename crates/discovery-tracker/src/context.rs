//! Remembers which reminders were sent, to notice when the model's context has lost one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skill_types::SkillName;
use xxhash_rust::xxh3::xxh3_64;

/// A short hash by which a text that was sent to the model is recognised later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextHash(u64);

impl TextHash {
    /// The hash of a text. Saved states hold these, so the function never changes.
    pub fn of(text: &str) -> Self {
        Self(json_safe(xxh3_64(text.as_bytes())))
    }
}

/// Cuts a hash to 53 bits, since JSON readers in other languages round larger numbers.
pub(crate) fn json_safe(hash: u64) -> u64 {
    hash >> 11
}

/// The reminders since the last whole listing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SentReminders {
    /// That listing, and each update to it.
    listings: Arc<Vec<TextHash>>,
    /// Each suggestion, with the skills that it described.
    suggestions: Arc<Vec<(TextHash, Vec<SkillName>)>>,
}

impl SentReminders {
    pub(crate) fn add_listing(&mut self, text: &str) {
        Arc::make_mut(&mut self.listings).push(TextHash::of(text));
    }

    pub(crate) fn add_suggestion(&mut self, text: &str, skills: Vec<SkillName>) {
        Arc::make_mut(&mut self.suggestions).push((TextHash::of(text), skills));
    }

    /// Whether the listing and all its updates are present. It is `false` for a saved state without
    /// hashes, since nothing can be checked then.
    pub(crate) fn has_whole_listing(&self, is_present: impl Fn(TextHash) -> bool) -> bool {
        !self.listings.is_empty() && self.listings.iter().copied().all(is_present)
    }

    /// Forgets the suggestions that are gone, and returns the skills that they described.
    pub(crate) fn take_lost_suggestions(
        &mut self,
        is_present: impl Fn(TextHash) -> bool,
    ) -> Vec<SkillName> {
        let lost = Arc::make_mut(&mut self.suggestions).extract_if(.., |it| !is_present(it.0));
        lost.flat_map(|(_, skills)| skills).collect()
    }
}
