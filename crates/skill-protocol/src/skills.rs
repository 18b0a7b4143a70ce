//! What answers say of skills.

use agent_core::skill_types::{SkillKind, Visibility};
use agent_core::{
    Explanation, Hit, SkillName, SkillScope, SkillState, SkillStatus, Trial, Unloaded, blocking,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A skill that matches a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// Its name.
    pub name: SkillName,
    /// Empty if the settings show only its name.
    pub description: String,
    /// As the model is told it, if it is told any.
    pub path: Option<String>,
    /// Where it comes from.
    pub scope: SkillScope,
    /// Higher is better. Scores compare only within one answer.
    pub score: f32,
}

impl Found {
    /// A hit of this session's.
    pub fn new(Hit { skill, score, .. }: &Hit, session: &blocking::Session) -> Self {
        let is_described = skill.visibility != Visibility::NameOnly;
        Self {
            name: skill.name.clone(),
            description: if is_described { skill.description.clone() } else { String::new() },
            path: session.shown_path(skill),
            scope: skill.scope,
            score: *score,
        }
    }
}

/// One skill of a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SkillEntry {
    /// Its name.
    pub name: SkillName,
    /// What it is for.
    pub description: String,
    /// As the model is told it, if it is told any.
    pub path: Option<String>,
    /// Where it comes from.
    pub scope: SkillScope,
    /// A skill proper, or a command.
    pub kind: SkillKind,
    /// Its state in the settings.
    pub visibility: Visibility,
    /// Whether the model may be shown it, and may load it, now.
    pub offered: bool,
    /// `listed` or `omitted` if it is offered. Else `pending`, `manual-only`, `off`, `denied`,
    /// `unmet`, `no-path` or `shadowed`.
    pub state: String,
    /// That state, for a person.
    pub reason: String,
    /// What its line takes of a whole listing.
    pub listing_tokens: usize,
    /// The rest of its frontmatter, with the keys in snake case.
    pub fields: Value,
}

impl SkillEntry {
    pub(crate) fn new(status: &SkillStatus, session: &blocking::Session) -> Self {
        let skill = &*status.skill;
        Self {
            name: skill.name.clone(),
            description: skill.description.clone(),
            path: session.shown_path(skill),
            scope: skill.scope,
            kind: skill.kind,
            visibility: skill.visibility,
            offered: matches!(status.state, SkillState::Listed(_) | SkillState::Omitted),
            state: status.state.code().into(),
            reason: status.reason(),
            listing_tokens: status.listing_tokens,
            fields: serde_json::to_value(&skill.fields).unwrap_or_default(),
        }
    }
}

/// All that is known about one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Why {
    /// The skill that it reaches.
    pub skill: Option<SkillEntry>,
    /// Those that asked for the same name, and are renamed or shadowed.
    pub namesakes: Vec<SkillEntry>,
    /// Those of that name on the disk that were not loaded.
    pub unloaded: Vec<UnloadedEntry>,
    /// Close names, if it reaches no skill.
    pub near: Vec<SkillName>,
}

impl Why {
    pub(crate) fn new(explanation: Explanation, session: &blocking::Session) -> Self {
        let entry = |status: &SkillStatus| SkillEntry::new(status, session);
        Self {
            skill: explanation.status.as_ref().map(entry),
            namesakes: explanation.namesakes.iter().map(entry).collect(),
            unloaded: explanation.unloaded.iter().map(UnloadedEntry::from).collect(),
            near: explanation.near,
        }
    }
}

/// A skill on the disk that was not loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UnloadedEntry {
    /// Where it is on this disk.
    pub path: String,
    /// A stable name for the cause, such as `plugin-disabled`, or a diagnostic's code.
    pub code: String,
    /// The cause, for a person.
    pub reason: String,
}

impl From<&Unloaded> for UnloadedEntry {
    fn from(Unloaded { path, reason, .. }: &Unloaded) -> Self {
        let path = path.to_string_lossy().into_owned();
        Self { path, code: reason.code().into(), reason: reason.to_string() }
    }
}

/// How one skill ranks for a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// Its place, counted from one, if it is among the first 100.
    pub rank: Option<usize>,
    /// The skills that come before it, best first.
    pub ahead: Vec<Found>,
    /// Whether the match is good enough for a suggestion.
    pub suggested: bool,
}

impl Ranking {
    pub(crate) fn new(trial: &Trial, session: &blocking::Session) -> Self {
        let ahead = trial.ahead.iter().map(|hit| Found::new(hit, session)).collect();
        Self { rank: trial.rank, ahead, suggested: trial.is_suggested }
    }
}
