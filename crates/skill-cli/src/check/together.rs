//! The diagnostics that come from comparing the skills that are loaded together.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use skill_types::{Catalog, ClashOutcome, Code, Diagnostic, NameSettings, SkillInfo};

use super::file::Checked;
use super::short_paths::ShortPaths;
use super::similar;

pub(super) fn check(files: &mut [Checked]) {
    let mut groups: BTreeMap<&Path, Vec<&Checked>> = BTreeMap::new();
    for file in &*files {
        if let Some(home) = file.skill.as_deref().and_then(collection_of) {
            groups.entry(home).or_default().push(file);
        }
    }
    let paths = ShortPaths::new();
    let mut by_path: HashMap<String, Vec<Diagnostic>> = HashMap::new();
    for group in groups.values().filter(|group| group.len() > 1) {
        for (file, diagnostic) in check_group(group, &paths) {
            by_path.entry(file.path.clone()).or_default().push(diagnostic.at(&file.path));
        }
    }
    for file in files {
        file.diagnostics.extend(by_path.remove(&file.path).into_iter().flatten());
    }
}

/// The plugin, project or collection that a skill is loaded with.
fn collection_of(skill: &SkillInfo) -> Option<&Path> {
    let (origin, file) = (&skill.origin, skill.location.file()?);
    if let Some(home) = origin.plugin.as_ref().map(|it| &it.root).or(origin.owner.as_ref()) {
        return Some(home);
    }
    let root = origin.root.as_deref()?;
    match file.strip_prefix(root).map(|inside| inside.iter().count()) {
        // The file was named by itself.
        Ok(0) if skill.kind == skill_types::SkillKind::Skill => root.parent()?.parent(),
        _ => root.parent(),
    }
}

fn check_group<'f>(group: &[&'f Checked], paths: &ShortPaths) -> Vec<(&'f Checked, Diagnostic)> {
    let skills: Vec<Arc<SkillInfo>> = group.iter().filter_map(|file| file.skill.clone()).collect();
    let by_path: HashMap<&str, &Checked> = group.iter().map(|file| (&*file.path, *file)).collect();
    let file_of = |skill: &SkillInfo| by_path[&*skill.location.to_text()];
    let shown = |skill: &SkillInfo| paths.shorten(Path::new(&file_of(skill).path)).display();
    let catalog = Catalog::resolve(skills, &NameSettings::default());

    let mut diagnostics = Vec::new();
    for clash in catalog.clashes() {
        let (Some(holder), file) = (&clash.holder, file_of(&clash.skill)) else { continue };
        // A copy for each agent is meant, and so is a command that starts a model-only skill.
        let is_copy = file_of(holder).hash == file.hash
            && holder.origin.root != clash.skill.origin.root
            && clash.outcome == ClashOutcome::Shadowed
            && holder.origin.owner.is_some();
        if is_copy
            || catalog.user_fallback_for(holder).is_some_and(|it| Arc::ptr_eq(it, &clash.skill))
        {
            continue;
        }
        let outcome = match clash.outcome {
            ClashOutcome::Renamed => format!("is listed as `{}`", clash.skill.name),
            ClashOutcome::Shadowed => "is not listed".to_owned(),
        };
        let message =
            format!("{} has the name `{}` too, so this one {outcome}", shown(holder), clash.wanted);
        let mut diagnostic = Diagnostic::new(Code::NameClash, message);
        diagnostic.line = file.name_line;
        diagnostics.push((file, diagnostic));
    }

    let is_described = |skill: &&SkillInfo| {
        let is_poor =
            |it: &Diagnostic| matches!(it.code, Code::NoDescription | Code::PlaceholderDescription);
        skill.model_may_use() && !file_of(skill).diagnostics.iter().any(is_poor)
    };
    let offered = Vec::from_iter(catalog.skills().iter().map(Arc::as_ref).filter(is_described));
    for (skill, earlier) in similar::pairs(&offered) {
        let message = format!(
            "the description is nearly that of `{}` in {}; say when to use which",
            earlier.name,
            shown(earlier)
        );
        let mut diagnostic = Diagnostic::new(Code::SimilarDescription, message);
        diagnostic.line = file_of(skill).description_line;
        diagnostics.push((file_of(skill), diagnostic));
    }
    diagnostics
}
