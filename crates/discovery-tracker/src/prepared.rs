//! A catalog with the indexes that all its sessions share.

use std::sync::{Arc, OnceLock};

use skill_types::{Authority, Catalog, SkillInfo, SkillName, SkillScope, Visibility};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::context::json_safe;
use crate::gate::GateIndex;
use crate::sketch::Key;

/// A catalog with indexes that are built on first use, such as that of its gates. Make one for each
/// catalog and give a clone to every [`Tracker`](crate::Tracker), so that they share the work.
#[derive(Clone, Debug, Default)]
pub struct PreparedCatalog {
    catalog: Catalog,
    derived: Arc<Derived>,
    awaited: Arc<[(SkillName, Authority)]>,
}

#[derive(Debug, Default)]
struct Derived {
    gate: OnceLock<GateIndex>,
    keys: OnceLock<Vec<Key>>,
    flags: OnceLock<Vec<SkillFlags>>,
}

/// The few facts that a listing needs about most skills. They are copied into one array, since a
/// large catalog's skills do not fit the processor's cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SkillFlags {
    pub(crate) scope: SkillScope,
    /// The model may use the skill, and it has no gate and no requirements.
    pub(crate) is_always_usable: bool,
    pub(crate) is_pinned_or_gated: bool,
}

impl SkillFlags {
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

impl PreparedCatalog {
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

    /// The label and the authority of each source that has yet to answer.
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

    pub(crate) fn gate(&self) -> &GateIndex {
        self.derived.gate.get_or_init(|| GateIndex::new(self.catalog.skills()))
    }

    /// The flags of each skill, in the catalog's order.
    pub(crate) fn flags(&self) -> &[SkillFlags] {
        let skills = self.catalog.skills();
        self.derived
            .flags
            .get_or_init(|| skills.iter().map(|skill| SkillFlags::of(skill)).collect())
    }

    /// For each skill, a hash of its name and its [`entry_hash`].
    pub(crate) fn keys(&self) -> &[Key] {
        let key = |skill: &Arc<SkillInfo>| {
            Key::new(xxh3_64_with_seed(skill.name.as_str().as_bytes(), entry_hash(skill)))
        };
        self.derived.keys.get_or_init(|| self.catalog.skills().iter().map(key).collect())
    }
}

impl From<Catalog> for PreparedCatalog {
    fn from(catalog: Catalog) -> Self {
        Self { catalog, derived: Arc::default(), awaited: Arc::default() }
    }
}

/// A hash of all that a listing can show of a skill. Saved states hold it, so it must not change.
pub(crate) fn entry_hash(skill: &SkillInfo) -> u64 {
    let mut hash = Xxh3Default::new();
    if skill.visibility != Visibility::NameOnly {
        let when = skill.fields.when_to_use.as_deref().unwrap_or_default();
        for part in [&*skill.description, when, &skill.location.to_text()] {
            hash.update(skill_support::text::one_line(part).as_bytes());
            hash.update(b"\n");
        }
    }
    json_safe(hash.digest())
}
