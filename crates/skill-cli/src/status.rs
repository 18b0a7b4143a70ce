//! A skill's status and cost, as `list` and `why` show them.

use agent_core::{Budget, Detail, ListingReport, SkillState, SkillStatus};
use serde::Serialize;
use skill_discovery::Limits;
use skill_types::{SkillInfo, Visibility};

/// In JSON these are more keys of the skill.
#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    #[serde(flatten)]
    pub(crate) skill: &'a SkillInfo,
    state: &'static str,
    reason: String,
    listing: Option<Detail>,
    pub(crate) tokens: Tokens,
    #[serde(skip)]
    pub(crate) status: &'a SkillStatus,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Tokens {
    pub(crate) listing: usize,
    /// The tokens of its body. `None` for a skill that is not on this disk, or cannot be read.
    pub(crate) loaded: Option<usize>,
}

impl<'a> Entry<'a> {
    /// This reads the skill's file.
    pub(crate) fn of(status: &'a SkillStatus, limits: &Limits) -> Self {
        let tokens =
            Tokens { listing: status.listing_tokens, loaded: body_tokens(&status.skill, limits) };
        let listing =
            if let SkillState::Listed(detail) = status.state { Some(detail) } else { None };
        Self {
            skill: &status.skill,
            state: status.state.code(),
            reason: status.reason(),
            listing,
            tokens,
            status,
        }
    }

    pub(crate) fn label(&self) -> String {
        match self.status.state {
            SkillState::Listed(Detail::Shortened { kept, of, .. }) if kept < of => {
                format!("cut to {}%", kept * 100 / of)
            }
            SkillState::Listed(Detail::Shortened { .. }) => "no path".into(),
            SkillState::Listed(detail)
                if detail == Detail::NameOnly || self.skill.visibility == Visibility::NameOnly =>
            {
                "name only".into()
            }
            SkillState::Omitted => "search only".into(),
            _ => self.state.replace('-', " "),
        }
    }
}

fn body_tokens(skill: &SkillInfo, limits: &Limits) -> Option<usize> {
    let file = skill_discovery::read_skill_file(skill, limits).ok()?;
    let body = skill_parse::parse_body(&file.bytes, &limits.file).ok()?;
    Some(Budget::default().count(body.trim()))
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
