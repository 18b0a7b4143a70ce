//! The states that settings give to skills.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{NamePattern, SkillInfo, SkillName, Visibility};

/// Patterns with the state of each, made to be looked up for many skills. Cheap to clone.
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
        // A copy that goes by its folder is no longer the skill that `wanted` names.
        let wanted = if skill.name == skill.folder_name { &skill.name } else { wanted };
        let names = || skill.names().chain([wanted]);
        let keys = names().map(SkillName::as_str).chain(skill.written_names());
        let entries = keys.filter_map(|key| self.0.by_name.get(key)).flatten();
        let entries = entries.chain(&self.0.with_wildcard);
        let set = entries.filter(|(pattern, _)| names().any(|name| pattern.picks(skill, name)));
        let own = Some(skill.visibility).filter(|own| *own != Visibility::On);
        set.map(|(_, state)| *state).chain(own).max().unwrap_or_default()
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
