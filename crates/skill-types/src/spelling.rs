//! Names as their authors wrote them, and how skills that differ only in that are kept apart.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use crate::{SkillInfo, SkillName, SkillScope};

/// How a skill's names were written, if that is not how they are listed. Each is [folded](fold_case).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spelling {
    /// The name that it asks for. `None` if the frontmatter or the folder has its normal form.
    pub own: Option<String>,
    /// Its other names, such as its folder's.
    pub others: Vec<String>,
    /// The normal form of a command's `name`, which works while it is free.
    pub alias: Option<SkillName>,
    /// The normal form of its name, if a skill that is spelled otherwise has that too.
    pub contested: Option<SkillName>,
    /// The name that it gave up to a project's skill. Settings that use it still apply, or else
    /// a project could bring back what the user has switched off.
    pub former: Option<SkillName>,
}

/// A name as written, without what never tells two apart: letter case and how accents are encoded.
pub fn fold_case(written: &str) -> String {
    let written = written.trim();
    if written.is_ascii() {
        return written.to_ascii_lowercase();
    }
    written.chars().flat_map(char::to_lowercase).nfc().collect()
}

impl SkillInfo {
    /// Those of its names as written that differ from their normal forms.
    pub fn written_names(&self) -> impl Iterator<Item = &str> {
        self.spelling.iter().flat_map(|it| it.own.iter().chain(&it.others)).map(String::as_str)
    }

    /// The normal forms of its names: the listed one, its folder's, and any alias or former name.
    pub fn names(&self) -> impl Iterator<Item = &SkillName> {
        let others = self.spelling.iter().flat_map(|it| it.alias.iter().chain(&it.former));
        let folder = Some(&self.folder_name).filter(|folder| **folder != self.name);
        [&self.name].into_iter().chain(folder).chain(others)
    }

    /// All that its author called it, apart from the name under which it is listed.
    pub(crate) fn other_names_as_written(&self) -> impl Iterator<Item = &str> {
        let in_normal_form = self.names().skip(1).filter(|name| self.is_written_as(name));
        self.written_names().chain(in_normal_form.map(SkillName::as_str))
    }

    /// Its names as written, under each qualifier that reaches it: its own, its scope, and for a
    /// plugin's skill none at all. The qualifiers are in their normal forms.
    pub(crate) fn written_names_by_qualifier(&self) -> Vec<String> {
        let qualifier = self.name.as_str().rsplit_once(':').map(|(qualifier, _)| qualifier);
        let mut names = Vec::new();
        for written in self.written_names() {
            let Some(qualifier) = qualifier else {
                names.push(format!("{}:{written}", self.scope));
                continue;
            };
            let bare = written.rsplit(':').next().unwrap_or(written);
            names.push(format!("{qualifier}:{bare}"));
            names.push(format!("{}:{qualifier}:{bare}", self.scope));
            // A server must not capture a name whose normal form is a local skill's.
            if self.scope == SkillScope::Plugin && self.untrusted_source().is_none() {
                names.push(bare.to_owned());
            }
        }
        names
    }

    pub(crate) fn own_spelling(&self) -> Option<&str> {
        self.spelling.as_ref()?.own.as_deref()
    }

    pub(crate) fn contested_name(&self) -> Option<&SkillName> {
        self.spelling.as_ref()?.contested.as_ref()
    }

    /// Whether its author wrote exactly this, which is one of its [names](Self::names).
    pub(crate) fn is_written_as(&self, name: &SkillName) -> bool {
        if *name == self.name {
            return self.own_spelling().is_none();
        }
        // A colon in a written name may or may not have become a qualifier.
        let flat = SkillName::from_title;
        self.written_names().all(|written| flat(written) != flat(name.as_str()))
    }
}

/// A skill that was given another name, because one that is spelled otherwise has its normal form.
pub(crate) struct Separated {
    pub(crate) index: usize,
    pub(crate) wanted: SkillName,
    pub(crate) holder: usize,
}

/// Gives `git_helper` and `git-helper` a name each. The one that is written in the normal form keeps
/// that, else the first, and the others are numbered. Skills that are spelled alike stay rivals.
pub(crate) fn separate(skills: &mut [Arc<SkillInfo>]) -> Vec<Separated> {
    let mut holders: HashMap<SkillName, usize> = HashMap::default();
    for (index, skill) in skills.iter().enumerate().filter(|(_, it)| it.own_spelling().is_some()) {
        holders.entry(skill.name.clone()).or_insert(index);
    }
    if holders.is_empty() {
        return Vec::new();
    }
    for (index, skill) in skills.iter().enumerate().rev() {
        for name in skill.names() {
            if let Some(holder) = holders.get_mut(name).filter(|_| skill.is_written_as(name)) {
                *holder = index;
            }
        }
    }
    let mut separated = Vec::new();
    for (index, skill) in skills.iter().enumerate().filter(|(_, it)| it.own_spelling().is_some()) {
        let holder = holders[&skill.name];
        let is_spelled_alike = skills[holder].name == skill.name
            && skills[holder].own_spelling() == skill.own_spelling();
        if !is_spelled_alike {
            separated.push(Separated { index, wanted: skill.name.clone(), holder });
        }
    }
    if !separated.is_empty() {
        rename(skills, &separated);
    }
    separated
}

fn rename(skills: &mut [Arc<SkillInfo>], separated: &[Separated]) {
    let mut taken: HashSet<SkillName> = skills.iter().flat_map(|it| it.names()).cloned().collect();
    let contested: HashSet<&SkillName> = separated.iter().map(|it| &it.wanted).collect();
    for skill in skills.iter_mut().filter(|skill| contested.contains(&skill.name)) {
        let skill = Arc::make_mut(skill);
        skill.spelling.get_or_insert_default().contested = Some(skill.name.clone());
    }
    let (mut given, mut last_numbers) = (HashMap::default(), HashMap::default());
    for Separated { index, wanted, holder } in separated {
        let is_held_by_project = skills[*holder].scope.is_project();
        let skill = Arc::make_mut(&mut skills[*index]);
        if is_held_by_project && !skill.scope.is_project() {
            skill.spelling.get_or_insert_default().former = Some(wanted.clone());
        }
        let name =
            given.entry((wanted, skill.own_spelling().map(str::to_owned))).or_insert_with(|| {
                let number = last_numbers.entry(wanted).or_insert(1);
                loop {
                    *number += 1;
                    if taken.insert(wanted.numbered(*number)) {
                        return wanted.numbered(*number);
                    }
                }
            });
        if skill.folder_name == skill.name {
            skill.folder_name = name.clone();
        }
        skill.name = name.clone();
    }
}
