//! The tracker, with no file in sight.
#![cfg(test)]

mod catalogs;
mod listing;
mod suggestions;
mod updates;
mod wording;

use std::sync::Arc;

use discovery_tracker::*;
use skill_types::*;

fn skill(name: &str, scope: SkillScope, description: &str, paths: &[&str]) -> SkillInfo {
    let location = Location::File(format!("/skills/{name}/SKILL.md").into());
    let mut skill = SkillInfo::new(name.parse().unwrap(), description, scope, location);
    skill.fields.paths = paths.iter().map(|&pattern| pattern.into()).collect();
    skill
}

fn many(count: usize, scope: SkillScope, description: &str) -> Vec<SkillInfo> {
    (0..count).map(|n| skill(&format!("{scope}-{n:04}"), scope, description, &[])).collect()
}

fn tracker(skills: impl IntoIterator<Item = SkillInfo>) -> Tracker {
    Tracker::new(Catalog::from_iter(skills), Workspace::at("/p"))
}

fn resumed(saved: &Tracker, catalogs: impl Into<Catalogs>) -> Tracker {
    let mut tracker = Tracker::new(catalogs, Workspace::at("/p"));
    tracker.restore(saved.save());
    tracker
}

/// A user's skill without a gate, described as `About NAME`.
fn plain(name: &str) -> SkillInfo {
    skill(name, SkillScope::User, &format!("About {name}"), &[])
}

fn catalog(skills: impl IntoIterator<Item = SkillInfo>) -> Catalog {
    Catalog::from_iter(skills)
}

/// The next reminder, without its tags. Empty if there is nothing to say.
fn said(tracker: &mut Tracker) -> String {
    let reminder =
        tracker.next_announcement().and_then(|update| update.reminder).unwrap_or_default();
    reminder.replace("<system-reminder>\n", "").replace("\n</system-reminder>", "")
}

fn names<'a>(skills: impl IntoIterator<Item = &'a Arc<SkillInfo>>) -> Vec<&'a str> {
    skills.into_iter().map(|skill| skill.name.as_str()).collect()
}
