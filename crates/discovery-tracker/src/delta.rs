//! What the model knows, and how that differs from what there is.

use std::collections::BTreeMap;
use std::sync::Arc;

use skill_types::{Catalog, SkillInfo, SkillName, Visibility};
use xxhash_rust::xxh3::Xxh3Default;

/// The skills that the model has been told of. Holding the shared catalogs, rather than an entry
/// for each skill, keeps a session small.
#[derive(Clone, Debug, Default)]
pub(crate) struct Told {
    /// The shared catalog and the session's nested one, as they were.
    pub(crate) catalogs: [Catalog; 2],
    /// Skills from a saved state, which those catalogs do not account for.
    pub(crate) saved: Arc<BTreeMap<SkillName, u64>>,
}

/// A hash of all that a listing can show of a skill. Saved states hold it, so it must not change.
pub(crate) fn fingerprint(skill: &SkillInfo) -> u64 {
    let mut hash = Xxh3Default::new();
    if skill.visibility != Visibility::NameOnly {
        let when = skill.fields.when_to_use.as_deref().unwrap_or_default();
        for part in [&*skill.description, when, &skill.location.to_text()] {
            hash.update(skill_types::text::one_line(part).as_bytes());
            hash.update(b"\n");
        }
    }
    // JSON readers in other languages round larger numbers.
    hash.digest() >> 11
}

pub(crate) fn find<'a>(catalogs: [&'a Catalog; 2], name: &SkillName) -> Option<&'a Arc<SkillInfo>> {
    catalogs.into_iter().find_map(|catalog| catalog.skills().get(catalog.position(name)?))
}
