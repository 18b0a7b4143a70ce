//! A catalog together with what all its sessions can share.

use std::sync::{Arc, OnceLock};

use skill_types::{Authority, Catalog, SkillInfo, SkillName, SkillScope, Visibility};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::gate::Gate;
use crate::sketch::Key;

/// A catalog with its gates, which are prepared on the first touch. Make one for a catalog and
/// give a clone to each [`Tracker`](crate::Tracker), so that they share that work.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    catalog: Catalog,
    prepared: Arc<Prepared>,
    awaited: Arc<[(SkillName, Authority)]>,
}

#[derive(Debug, Default)]
struct Prepared {
    gate: OnceLock<Gate>,
    keys: OnceLock<Vec<Key>>,
    traits: OnceLock<Vec<Traits>>,
}

/// What a pass over a whole catalog asks of most skills. A large catalog's skills do not fit the
/// processor's cache, and these few bytes do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub(crate) scope: SkillScope,
    /// The model may use the skill, and it has no gate and no requirements.
    pub(crate) is_always_usable: bool,
    pub(crate) is_pinned_or_gated: bool,
}

impl Traits {
    pub(crate) fn of(skill: &SkillInfo) -> Self {
        let is_gated = skill.fields.is_gated();
        Self {
            scope: skill.scope,
            is_always_usable: skill.model_may_use()
                && !is_gated
                && skill.fields.requirements.is_none(),
            is_pinned_or_gated: is_gated || skill.visibility == Visibility::Pinned,
        }
    }
}

impl Roster {
    /// The skills.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Names the sources that have yet to answer. A resumed session does not report skills that
    /// may be theirs as gone meanwhile.
    #[must_use]
    pub fn awaiting(self, sources: impl IntoIterator<Item = (SkillName, Authority)>) -> Self {
        Self { awaited: sources.into_iter().collect(), ..self }
    }

    /// The labels of those sources, each with its authority.
    pub fn awaited(&self) -> &[(SkillName, Authority)] {
        &self.awaited
    }

    /// Whether a source that has yet to answer may have a skill of this name.
    pub(crate) fn awaits(&self, name: &SkillName) -> bool {
        let namespace = name.as_str().split_once(':').map(|(namespace, _)| namespace);
        self.awaited.iter().any(|(label, authority)| {
            *authority == Authority::Host || Some(label.as_str()) == namespace
        })
    }

    pub(crate) fn gate(&self) -> &Gate {
        self.prepared.gate.get_or_init(|| Gate::new(self.catalog.skills()))
    }

    /// One for each skill.
    pub(crate) fn traits(&self) -> &[Traits] {
        let skills = self.catalog.skills();
        self.prepared.traits.get_or_init(|| skills.iter().map(|skill| Traits::of(skill)).collect())
    }

    /// For each skill, a hash of its name and its [`fingerprint`].
    pub(crate) fn keys(&self) -> &[Key] {
        let key = |skill: &Arc<SkillInfo>| {
            Key::new(xxh3_64_with_seed(skill.name.as_str().as_bytes(), fingerprint(skill)))
        };
        self.prepared.keys.get_or_init(|| self.catalog.skills().iter().map(key).collect())
    }
}

impl From<Catalog> for Roster {
    fn from(catalog: Catalog) -> Self {
        Self { catalog, prepared: Arc::default(), awaited: Arc::default() }
    }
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
