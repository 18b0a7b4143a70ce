//! Which reminders must still be in the model's context for the tracker's view of it to be true.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skill_types::SkillName;
use xxhash_rust::xxh3::xxh3_64;

/// A short hash by which a text that was sent to the model is recognised later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextHash(u64);

impl TextHash {
    /// The mark of a text. Saved states hold marks, so this never changes.
    pub fn of(text: &str) -> Self {
        // JSON readers in other languages round larger numbers.
        Self(xxh3_64(text.as_bytes()) >> 11)
    }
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

    /// `false` also for a state from before marks were kept, of which nothing can be shown.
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
