//! What has been announced to the model, and how that differs from the skills that exist now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use skill_types::{SkillInfo, SkillName};

use crate::ModelAccess;
use crate::catalogs::Catalogs;
use crate::prepared::entry_hash;
use crate::sketch::Sketch;

/// What the model has been told. There is an entry for each skill that a reminder named. Skills
/// that were only counted take no memory here: the [`Baseline`] knows them.
#[derive(Clone, Debug)]
pub(crate) struct Announced {
    /// In order of name.
    named: Arc<Vec<Named>>,
    baseline: Baseline,
}

/// Every skill that was on offer at the last announcement, named or not.
#[derive(Clone, Debug)]
enum Baseline {
    /// The catalogs as they were, and their sketch if a comparison has already worked that out.
    Catalogs(Catalogs, Option<Arc<Sketch>>),
    /// From a saved state that has not been compared with the catalogs yet.
    Sketch(Arc<Sketch>),
    /// Nothing beyond the named skills.
    OnlyNamed,
}

#[derive(Clone, Debug)]
enum Named {
    Skill(Arc<SkillInfo>),
    /// From a saved state: the name and the [`entry_hash`].
    Stored(Box<(SkillName, u64)>),
}

impl Named {
    fn name(&self) -> &SkillName {
        match self {
            Self::Skill(skill) => &skill.name,
            Self::Stored(stored) => &stored.0,
        }
    }

    fn entry_hash(&self) -> u64 {
        match self {
            Self::Skill(skill) => entry_hash(skill),
            Self::Stored(stored) => stored.1,
        }
    }

    fn has_same_entry_as(&self, skill: &Arc<SkillInfo>) -> bool {
        matches!(self, Self::Skill(own) if Arc::ptr_eq(own, skill))
            || self.entry_hash() == entry_hash(skill)
    }
}

/// The session's present skills, to compare with what was announced.
#[derive(Clone, Copy)]
pub(crate) struct Current<'a> {
    pub(crate) catalogs: &'a Catalogs,
    pub(crate) is_offered: &'a dyn Fn(&SkillInfo) -> bool,
    pub(crate) access: &'a ModelAccess,
    /// The skills whose gates opened since the last announcement.
    pub(crate) opened: &'a BTreeSet<SkillName>,
}

impl Current<'_> {
    pub(crate) fn offers(&self, name: &SkillName) -> bool {
        self.catalogs.named(name).is_some_and(|skill| (self.is_offered)(skill))
    }

    fn awaits_sources(&self) -> bool {
        !self.catalogs.shared().awaited().is_empty()
    }

    fn offered_before(&self, skill: &SkillInfo) -> bool {
        (self.is_offered)(skill) && !(skill.fields.is_gated() && self.opened.contains(&skill.name))
    }

    fn sketch_of(&self, catalogs: &Catalogs) -> Sketch {
        let offered = catalogs.keyed().filter(|(skill, flags, _)| {
            if flags.is_always_usable {
                self.access.is_allowed(skill)
            } else {
                self.offered_before(skill)
            }
        });
        offered.map(|(.., key)| key).collect()
    }
}

/// The skills that are new to the model, or whose entries have changed.
pub(crate) struct Changes<'a> {
    pub(crate) skills: Vec<&'a Arc<SkillInfo>>,
    /// Too much changed for a saved state's sketch to tell what, so these are all the skills that
    /// were never named.
    pub(crate) is_guess: bool,
    /// The sketch of what is on offer now, if the comparison had to compute it.
    sketch: Option<Arc<Sketch>>,
}

impl<'a> Changes<'a> {
    pub(crate) fn all(skills: Vec<&'a Arc<SkillInfo>>) -> Self {
        Self { skills, is_guess: false, sketch: None }
    }
}

impl Announced {
    /// Before the first listing.
    pub(crate) fn nothing() -> Self {
        Self { named: Arc::default(), baseline: Baseline::OnlyNamed }
    }

    pub(crate) fn changes<'a>(&self, now: Current<'a>) -> Changes<'a> {
        let by_name = |name: &SkillName| now.catalogs.named(name);
        let mut changes = match &self.baseline {
            Baseline::Catalogs(old, _) => {
                Changes::all(now.catalogs.names_changed_since(old).filter_map(by_name).collect())
            }
            Baseline::Sketch(saved) => {
                let mut changes = changes_since(saved, now);
                changes.skills.extend(self.named.iter().map(Named::name).filter_map(by_name));
                changes
            }
            Baseline::OnlyNamed => Changes::all(now.catalogs.skills().collect()),
        };
        changes.skills.extend(now.opened.iter().filter_map(by_name));
        changes.skills.retain(|skill| (now.is_offered)(skill) && !self.knows(skill, now));
        changes.skills.sort_by(|a, b| (a.scope, &a.name).cmp(&(b.scope, &b.name)));
        changes.skills.dedup_by_key(|skill| &skill.name);
        changes
    }

    /// The named skills that the model can no longer use.
    pub(crate) fn removed(&self, now: Current<'_>) -> Vec<SkillName> {
        let is_lost = |named: &&Named| {
            let may_come =
                matches!(named, Named::Stored(_)) && now.catalogs.shared().awaits(named.name());
            !may_come && !now.offers(named.name())
        };
        if self.is_up_to_date(now) {
            return Vec::new();
        }
        self.named.iter().filter(is_lost).map(|named| named.name().clone()).collect()
    }

    /// What the model knows after a reminder that reports `changes` and `lost`, and names `listed`.
    pub(crate) fn after<'a>(
        &self,
        now: Current<'_>,
        changes: &Changes<'_>,
        lost: &[SkillName],
        listed: impl Iterator<Item = &'a Arc<SkillInfo>>,
    ) -> Self {
        let as_now = |sketch: Option<Arc<Sketch>>| {
            // A sketch leaves out the gates that had only just opened, so it cannot be kept then.
            let sketch = if now.opened.is_empty() { sketch } else { None };
            Baseline::Catalogs(now.catalogs.clone(), sketch)
        };
        let baseline = match &self.baseline {
            Baseline::Sketch(_) if now.awaits_sources() => self.baseline.clone(),
            Baseline::Catalogs(_, sketch) if self.is_up_to_date(now) => as_now(sketch.clone()),
            _ => as_now(changes.sketch.clone()),
        };
        let mut next = Self { named: Arc::clone(&self.named), baseline };
        // An entry that changed is brought up to date even if there was no room to say so.
        let renewed = changes.skills.iter().filter(|skill| self.entry(&skill.name).is_some());
        next.add_named(renewed.copied().cloned().chain(listed.cloned()).collect());
        if !lost.is_empty() {
            Arc::make_mut(&mut next.named).retain(|it| lost.binary_search(it.name()).is_err());
        }
        next
    }

    /// Notes that a reminder has named these skills as they are now.
    pub(crate) fn add_named(&mut self, skills: Vec<Arc<SkillInfo>>) {
        if skills.is_empty() {
            return;
        }
        let earlier = self.named.iter().cloned();
        let mut named: Vec<_> = skills.into_iter().map(Named::Skill).chain(earlier).collect();
        named.sort_by(|a, b| a.name().cmp(b.name()));
        named.dedup_by(|later, first| later.name() == first.name());
        self.named = named.into();
    }

    pub(crate) fn has_named(&self, name: &SkillName) -> bool {
        self.entry(name).is_some()
    }

    /// What a saved state holds: the hash of each named skill's entry, and a sketch if any skill on
    /// offer is not among them.
    pub(crate) fn save(&self, now: Current<'_>) -> (BTreeMap<SkillName, u64>, Option<Sketch>) {
        let named = self.named.iter().map(|it| (it.name().clone(), it.entry_hash())).collect();
        let sketch = match &self.baseline {
            Baseline::Sketch(saved) => Some(Sketch::clone(saved)),
            Baseline::OnlyNamed => None,
            Baseline::Catalogs(catalogs, known) => {
                let mut offered = catalogs.skills().filter(|skill| now.offered_before(skill));
                let has_unnamed = offered.any(|skill| !self.has_named(&skill.name));
                let sketch =
                    || known.as_deref().cloned().unwrap_or_else(|| now.sketch_of(catalogs));
                has_unnamed.then(sketch)
            }
        };
        (named, sketch)
    }

    pub(crate) fn restore(named: BTreeMap<SkillName, u64>, sketch: Option<Sketch>) -> Self {
        let named = Vec::from_iter(named.into_iter().map(|stored| Named::Stored(stored.into())));
        let baseline = sketch.map_or(Baseline::OnlyNamed, |sketch| Baseline::Sketch(sketch.into()));
        Self { named: named.into(), baseline }
    }

    fn is_up_to_date(&self, now: Current<'_>) -> bool {
        let Baseline::Catalogs(old, _) = &self.baseline else { return false };
        now.catalogs.names_changed_since(old).next().is_none()
            && old.shared().awaited() == now.catalogs.shared().awaited()
    }

    fn knows(&self, skill: &Arc<SkillInfo>, now: Current<'_>) -> bool {
        if !now.offered_before(skill) {
            return false;
        }
        if let Some(named) = self.entry(&skill.name) {
            return named.has_same_entry_as(skill);
        }
        let Baseline::Catalogs(old, _) = &self.baseline else { return false };
        let before = old.named(&skill.name).filter(|old| now.offered_before(old));
        before.is_some_and(|old| Named::Skill(Arc::clone(old)).has_same_entry_as(skill))
    }

    fn entry(&self, name: &SkillName) -> Option<&Named> {
        self.named.get(self.named.binary_search_by(|it| it.name().cmp(name)).ok()?)
    }
}

/// The skills that may have come or changed since a sketch was saved.
fn changes_since<'a>(saved: &Sketch, now: Current<'a>) -> Changes<'a> {
    // It can be compared only with a catalog that is complete.
    if now.awaits_sources() {
        return Changes::all(Vec::new());
    }
    let sketch = now.sketch_of(now.catalogs);
    let (skills, is_guess) = match saved.difference(&sketch) {
        None => (now.catalogs.skills().collect(), true),
        Some(keys) if keys.is_empty() => (Vec::new(), false),
        Some(keys) => {
            let differing = now.catalogs.keyed().filter(|(.., key)| keys.contains(key));
            (differing.map(|(skill, ..)| skill).collect(), false)
        }
    };
    Changes { skills, is_guess, sketch: Some(sketch.into()) }
}
