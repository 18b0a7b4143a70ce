//! The [`Visibility`] that settings give to skills.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{NamePattern, SkillInfo, SkillName, Visibility};

/// Name patterns with a [`Visibility`] for each, indexed for looking up many skills. Cheap to
/// clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkillStates(Arc<Entries>);

type Entry = (NamePattern, Visibility);

#[derive(Debug, Default, PartialEq, Eq)]
struct Entries {
    /// Those without a wildcard, under their normal form and as they were written.
    by_name: HashMap<String, Vec<Entry>>,
    with_wildcard: Vec<Entry>,
}

impl SkillStates {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.by_name.is_empty() && self.0.with_wildcard.is_empty()
    }

    /// The most restrictive state that the skill has, or that any of its names is given. `wanted` is
    /// the name that it asked for.
    pub(crate) fn of(&self, skill: &SkillInfo, wanted: &SkillName) -> Visibility {
        // A skill that was renamed after its folder is no longer the one that `wanted` names.
        let wanted = if skill.name == skill.folder_name { &skill.name } else { wanted };
        let names = || skill.names().chain([wanted]);
        let keys = names().map(SkillName::as_str).chain(skill.written_names());
        let exact = keys.filter_map(|key| self.0.by_name.get(key)).flatten();

        // `On` is only the default, so it must not outrank a `Pinned` from the settings.
        let mut strictest = Some(skill.visibility).filter(|own| *own != Visibility::On);
        for (pattern, state) in exact.chain(&self.0.with_wildcard) {
            if names().any(|name| pattern.matches_skill(skill, name)) {
                strictest = strictest.max(Some(*state));
            }
        }
        strictest.unwrap_or_default()
    }
}

impl FromIterator<Entry> for SkillStates {
    fn from_iter<I: IntoIterator<Item = Entry>>(all: I) -> Self {
        let mut entries = Entries::default();
        for (pattern, state) in all {
            if pattern.has_wildcard() {
                entries.with_wildcard.push((pattern, state));
                continue;
            }
            for key in [pattern.normal(), pattern.written()] {
                entries.by_name.entry(key.to_owned()).or_default().push((pattern.clone(), state));
            }
        }
        Self(entries.into())
    }
}
