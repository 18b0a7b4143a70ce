//! Keeps skills apart whose names differ only in spelling, such as `git_helper` and `git-helper`.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{SkillInfo, SkillName};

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
            if skill.is_written_as(name)
                && let Some(holder) = holders.get_mut(name)
            {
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
