//! Whether each skill is offered to the model, and why.

use std::collections::BTreeMap;
use std::sync::Arc;

use discovery_tracker::{Detail, ListingReport};
use skill_discovery::{NotLoaded, StateSetting, Unloaded};
use skill_types::{Clash, ClashOutcome, Code, SkillInfo, SkillName, ToolRule, Unmet, Visibility};

use crate::access_check;
use crate::view::View;

/// One skill, with whether a session's model is offered it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkillStatus {
    /// The skill.
    pub skill: Arc<SkillInfo>,
    /// Whether it is offered, or else the first reason why not.
    pub state: SkillState,
    /// What its line takes of a whole listing. Zero unless it is listed.
    pub listing_tokens: usize,
}

/// Whether a skill is offered to the model. It is if it is `Listed` or `Omitted`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SkillState {
    /// A whole listing shows this much of it.
    Listed(Detail),
    /// The budget has no room for its name. Search and suggestions reach it.
    Omitted,
    /// Its `paths` gate is closed.
    Pending,
    /// Only the user can start it.
    ManualOnly(HiddenBy),
    /// No one can start it.
    Off(HiddenBy),
    /// This denial, the host's or another agent's, keeps it from the model.
    Denied(ToolRule),
    /// It requires something that the model's system lacks.
    Unmet(Unmet),
    /// The model has no `skill` tool, and no path to it.
    NoPath,
    /// Another skill has its name, or is an identical copy.
    Shadowed {
        /// That skill. `None` if it lies outside the session's view.
        by: Option<Arc<SkillInfo>>,
    },
}

/// What hides a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HiddenBy {
    /// Its own `disable-model-invocation`.
    Frontmatter,
    /// Its `agents/openai.yaml`.
    PolicyFile,
    /// The settings, with the entry if one can be named.
    Settings(Option<StateSetting>),
}

/// All that is known about one name.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The skill that the name reaches.
    pub status: Option<SkillStatus>,
    /// Those that asked for the same name, and are renamed or shadowed.
    pub namesakes: Vec<SkillStatus>,
    /// Those of that name on the disk that were not loaded.
    pub unloaded: Vec<Unloaded>,
    /// Close names, if it reaches no skill.
    pub near: Vec<SkillName>,
}

impl SkillState {
    /// A stable name, such as `manual-only`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Listed(_) => "listed",
            Self::Omitted => "omitted",
            Self::Pending => "pending",
            Self::ManualOnly(_) => "manual-only",
            Self::Off(_) => "off",
            Self::Denied(_) => "denied",
            Self::Unmet(_) => "unmet",
            Self::NoPath => "no-path",
            Self::Shadowed { .. } => "shadowed",
        }
    }
}

impl SkillStatus {
    /// Its state as a clause, such as "it needs the program `jq`, which is not installed". This quotes
    /// files: filter it before it reaches a terminal.
    pub fn reason(&self) -> String {
        let SkillInfo { fields, visibility, .. } = &*self.skill;
        match &self.state {
            SkillState::Listed(Detail::Full) if *visibility == Visibility::NameOnly => {
                "it is listed by name only, as the settings say".into()
            }
            SkillState::Listed(Detail::Full) => "it is listed in full".into(),
            SkillState::Listed(Detail::NameOnly) => {
                "it is listed by name only, to fit the budget".into()
            }
            SkillState::Listed(Detail::Shortened { kept, of, has_path }) => {
                let path = if *has_path { "" } else { " and no path" };
                format!("it is listed with {kept} of the {of} bytes of its description{path}, to fit the budget")
            }
            SkillState::Omitted => {
                "the budget has no room for its name, so the model reaches it through search and suggestions".into()
            }
            SkillState::Pending if fields.paths.is_empty() => {
                "it is pending, and no file can open it, because its `paths` cannot be read".into()
            }
            SkillState::Pending => format!(
                "it is pending until the agent touches a file that matches its `paths`: {}",
                fields.paths.join(", ")
            ),
            SkillState::ManualOnly(cause) => format!("it is hidden from the model by {cause}"),
            SkillState::Off(cause) => format!("it is turned off by {cause}"),
            SkillState::Denied(rule) => format!("it is kept from the model by the denial `{rule}`"),
            SkillState::Unmet(unmet) => format!("it is hidden from the model, because it {unmet}"),
            SkillState::NoPath => "the model has no `skill` tool, and no path to it".into(),
            SkillState::Shadowed { by: Some(holder) } => {
                format!("it is shadowed by the {} skill `{}`", holder.scope, holder.name)
            }
            SkillState::Shadowed { by: None } => "it is shadowed by another skill".into(),
        }
    }
}

impl std::fmt::Display for HiddenBy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Frontmatter => f.write_str("its `disable-model-invocation`"),
            Self::PolicyFile => f.write_str("its agents/openai.yaml"),
            Self::Settings(Some(StateSetting { pattern, file: Some(file), .. })) => {
                write!(f, "`{pattern}` in {}", file.display())
            }
            Self::Settings(Some(setting)) => write!(f, "`{}` in the settings", setting.pattern),
            Self::Settings(None) => f.write_str("the settings"),
        }
    }
}

pub(crate) fn all(view: &View) -> Vec<SkillStatus> {
    let (builder, catalogs) = (StatusBuilder::new(view), view.tracker.catalogs());
    let shadowed = catalogs.clashes().filter(|clash| clash.outcome == ClashOutcome::Shadowed);
    let with_names = catalogs.skills().map(|skill| builder.status(skill));
    with_names.chain(shadowed.map(|clash| builder.of_clash(clash))).collect()
}

pub(crate) fn explain(name: &str, view: &View) -> Explanation {
    let (builder, catalogs) = (StatusBuilder::new(view), view.tracker.catalogs());
    let skill = access_check::find_typed(&view.tracker, name);
    let name = access_check::without_slash(name);
    let is_it = |other: &SkillInfo| skill.is_some_and(|skill| skill.location == other.location);
    let normal = name.parse::<SkillName>().ok();

    let mut explanation = Explanation::default();
    for clash in catalogs.clashes() {
        if is_it(&clash.skill) {
            explanation.status = Some(builder.of_clash(clash));
        } else if normal.as_ref() == Some(&clash.wanted)
            || clash.holder.as_deref().is_some_and(is_it)
        {
            explanation.namesakes.push(builder.of_clash(clash));
        }
    }
    match skill {
        Some(_) if explanation.status.is_some() => {}
        Some(skill) => explanation.status = Some(builder.status(skill)),
        None => explanation.near = catalogs.similar_names(name, |_| true),
    }
    if !catalogs.is_filtered() {
        explanation.unloaded = view.snapshot().scan.find_unloaded(name, &view.library.config());
        // The library's scan lacks the nested skills that this session has come across.
        explanation.unloaded.retain(|unloaded| {
            let is_nested = matches!(unloaded.reason, NotLoaded::Nested { .. });
            !is_nested || view.skill_on_disk(&unloaded.path).is_none()
        });
    }
    explanation
}

struct StatusBuilder<'a> {
    view: &'a View,
    listing: ListingReport,
    tokens: BTreeMap<SkillName, usize>,
}

impl<'a> StatusBuilder<'a> {
    fn new(view: &'a View) -> Self {
        Self { view, listing: view.tracker.preview(), tokens: view.tracker.tokens_by_skill() }
    }

    fn of_clash(&self, clash: &Clash) -> SkillStatus {
        if clash.outcome == ClashOutcome::Renamed {
            return self.status(&clash.skill);
        }
        let by = clash.holder.clone().filter(|it| self.view.tracker.catalogs().passes_filter(it));
        let state = SkillState::Shadowed { by };
        SkillStatus { skill: Arc::clone(&clash.skill), state, listing_tokens: 0 }
    }

    fn status(&self, skill: &Arc<SkillInfo>) -> SkillStatus {
        let state = self.state(skill);
        let is_listed = matches!(state, SkillState::Listed(_));
        let tokens = self.tokens.get(&skill.name).filter(|_| is_listed);
        SkillStatus {
            skill: Arc::clone(skill),
            state,
            listing_tokens: tokens.copied().unwrap_or(0),
        }
    }

    /// The first reason that applies. Lasting reasons come before a closed gate, which may yet
    /// open.
    fn state(&self, skill: &SkillInfo) -> SkillState {
        let View { tracker, environment, .. } = self.view;
        if skill.visibility == Visibility::Off {
            SkillState::Off(self.hidden_by_settings(skill))
        } else if skill.fields.disable_model_invocation {
            SkillState::ManualOnly(HiddenBy::Frontmatter)
        } else if skill
            .file_diagnostics
            .iter()
            .any(|diagnostic| diagnostic.code == Code::HiddenByPolicy)
        {
            SkillState::ManualOnly(HiddenBy::PolicyFile)
        } else if !skill.model_may_use() {
            SkillState::ManualOnly(self.hidden_by_settings(skill))
        } else if let Some(rule) = environment.forbids_loading(skill, &[]) {
            SkillState::Denied(rule)
        } else if let Some(unmet) = environment.unmet(skill) {
            SkillState::Unmet(unmet)
        } else if !tracker.model_access().has_route_to(skill) {
            SkillState::NoPath
        } else if tracker.is_gate_closed(skill) {
            SkillState::Pending
        } else {
            self.listing
                .listed
                .get(&skill.name)
                .map_or(SkillState::Omitted, |it| SkillState::Listed(*it))
        }
    }

    /// A pattern may name skills that a narrowed view must not hear of.
    fn hidden_by_settings(&self, skill: &SkillInfo) -> HiddenBy {
        let setting = self.view.snapshot().scan.setting_for(skill).cloned();
        HiddenBy::Settings(setting.filter(|_| !self.view.tracker.catalogs().is_filtered()))
    }
}
