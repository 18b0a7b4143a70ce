//! Finds the skills of plugins that are also installed as a plain copy.

use std::sync::Arc;

use foldhash::HashMap;
use skill_types::{Duplicate, SkillInfo};

use crate::{Limits, read_skill_file};

/// Only skills whose names and descriptions are equal are read, to compare their text.
pub(crate) fn duplicates(skills: &[Arc<SkillInfo>], limits: &Limits) -> Vec<Duplicate> {
    let is_of_plugin = |skill: &&Arc<SkillInfo>| skill.scope == skill_types::SkillScope::Plugin;
    let mut of_plugins: HashMap<&str, Vec<&SkillInfo>> = HashMap::default();
    // Plugins come last, and most users have none.
    for skill in skills.iter().rev().take_while(is_of_plugin) {
        of_plugins.entry(skill.name.bare()).or_default().push(skill);
    }
    let mut duplicates = Vec::new();
    if of_plugins.is_empty() {
        return duplicates;
    }
    for copy in skills.iter().filter(|skill| !is_of_plugin(skill)) {
        for skill in of_plugins.remove(copy.name.as_str()).unwrap_or_default() {
            if is_identical(skill, copy, limits) {
                duplicates.push(Duplicate::new(skill.name.clone(), copy.location.clone()));
            }
        }
    }
    duplicates
}

fn is_identical(of_plugin: &SkillInfo, copy: &SkillInfo, limits: &Limits) -> bool {
    let text = |skill| {
        Some(skill_parse::decode(&read_skill_file(skill, limits).ok()?.bytes).trim().to_owned())
    };
    // The copy cannot do what the plugin's skill does with these.
    let needs_plugin = |text: &str| text.contains("_PLUGIN_") || text.contains("${user_config.");
    of_plugin.description == copy.description
        && text(of_plugin).is_some_and(|own| !needs_plugin(&own) && text(copy) == Some(own))
}
