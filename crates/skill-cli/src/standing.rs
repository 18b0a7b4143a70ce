//! Where a skill stands with the model, for `list` and `why`.

use agent_core::{Detail, ListingReport};
use serde::Serialize;
use skill_types::{SkillInfo, Visibility};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    Listed,
    /// The model may use it, but the budget has no room for its name.
    Omitted,
    Pending,
    ManualOnly,
    Off,
    Shadowed,
}

/// A skill with its standing. In JSON these are more keys of the skill.
#[derive(Serialize)]
pub(crate) struct Standing<'a> {
    #[serde(flatten)]
    pub(crate) skill: &'a SkillInfo,
    pub(crate) state: State,
    pub(crate) listing: Option<Detail>,
}

impl<'a> Standing<'a> {
    /// In a session that has touched nothing yet.
    pub(crate) fn of(skill: &'a SkillInfo, report: &ListingReport) -> Self {
        let listing = report.listed.get(&skill.name).copied();
        let state = match skill.visibility {
            Visibility::Off => State::Off,
            _ if !skill.model_may_use() => State::ManualOnly,
            _ if skill.fields.is_gated() => State::Pending,
            _ if listing.is_none() => State::Omitted,
            _ => State::Listed,
        };
        Self { skill, state, listing }
    }

    pub(crate) fn shadowed(skill: &'a SkillInfo) -> Self {
        Self { skill, state: State::Shadowed, listing: None }
    }

    pub(crate) fn label(&self) -> String {
        match (self.state, self.listing) {
            (State::Listed, Some(Detail::Shortened { kept, of, .. })) if kept < of => {
                format!("cut to {}%", kept * 100 / of)
            }
            (State::Listed, Some(Detail::Shortened { .. })) => "no path".into(),
            (State::Listed, Some(Detail::NameOnly)) => "name only".into(),
            (State::Listed, _) if self.skill.visibility == Visibility::NameOnly => {
                "name only".into()
            }
            (State::Listed, _) => "listed".into(),
            (State::Omitted, _) => "search only".into(),
            (State::Pending, _) => "pending".into(),
            (State::ManualOnly, _) => "manual only".into(),
            (State::Off, _) => "off".into(),
            (State::Shadowed, _) => "shadowed".into(),
        }
    }
}

pub(crate) fn cost(report: &ListingReport) -> String {
    let count = |is_of_kind: fn(&Detail) -> bool| {
        report.listed.values().filter(|detail| is_of_kind(detail)).count()
    };
    let losses = [
        (count(|detail| matches!(detail, Detail::Shortened { .. })), "shortened"),
        (count(|detail| *detail == Detail::NameOnly), "named only"),
        (report.omitted.values().sum(), "left to search"),
    ];
    let losses = losses
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, loss)| format!("; {count} {loss}"));
    format!(
        "The listing takes {} of {} tokens{}.",
        report.tokens,
        report.budget,
        losses.collect::<String>()
    )
}
