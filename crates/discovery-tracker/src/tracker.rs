//! The state of one session.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use skill_types::{Catalog, SkillInfo, SkillName, Visibility};

use crate::delta::{Told, find, fingerprint};
use crate::listing::{Entry, Listing, Occasion};
use crate::{Budget, Detail, ListingReport, Roster, SkillUpdateEffects, Touch, Workspace};

/// Which skills are pending, active and announced in one session. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tracker {
    /// The shared catalog, and the session's nested skills.
    rosters: [Roster; 2],
    workspace: Arc<Workspace>,
    budget: Budget,
    can_search: bool,
    is_concise: bool,
    /// Gated skills whose gate is open.
    active: Arc<HashSet<SkillName>>,
    /// Those of them that opened since the last announcement.
    opened: BTreeSet<SkillName>,
    /// `None` until the first listing.
    told: Option<Told>,
    described: Arc<BTreeSet<SkillName>>,
    has_dropped_descriptions: bool,
}

/// A [`Tracker`] as a serde value, without its catalog and its budget.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrackerState {
    concise: bool,
    active: BTreeSet<SkillName>,
    opened: BTreeSet<SkillName>,
    told: Option<BTreeMap<SkillName, u64>>,
    described: BTreeSet<SkillName>,
    dropped_descriptions: bool,
}

impl Tracker {
    /// A session that has been told nothing yet.
    pub fn new(roster: impl Into<Roster>, workspace: Workspace) -> Self {
        Self {
            rosters: [roster.into(), Roster::default()],
            workspace: workspace.into(),
            budget: Budget::default(),
            can_search: false,
            is_concise: false,
            active: Arc::default(),
            opened: BTreeSet::new(),
            told: None,
            described: Arc::default(),
            has_dropped_descriptions: false,
        }
    }

    /// Sets the size of the reminders to come.
    pub fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    /// The size of a reminder.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Says whether the model has a `search_skills` tool, to which a cut listing can point.
    pub fn set_can_search(&mut self, can_search: bool) {
        self.can_search = can_search;
    }

    /// While concise, nothing is announced. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.is_concise = is_concise;
    }

    /// Moves to a newer catalog. The next announcement holds the difference.
    pub fn set_roster(&mut self, roster: impl Into<Roster>) {
        self.rosters[0] = roster.into();
    }

    /// Sets the skills that only this session has found, as [`Catalog::beside`] names them.
    pub fn set_nested(&mut self, nested: Catalog) {
        self.rosters[1] = nested.into();
    }

    /// The shared catalog, then the nested one.
    pub fn catalogs(&self) -> [&Catalog; 2] {
        self.rosters.each_ref().map(Roster::catalog)
    }

    /// Where touched paths are judged.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The skill of either catalog that has exactly this name.
    pub fn named(&self, name: &SkillName) -> Option<&Arc<SkillInfo>> {
        find(self.catalogs(), name)
    }

    /// Finds a skill of either catalog by a name as someone typed it.
    pub fn get(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        let exact = || self.named(&typed.parse().ok()?);
        exact().or_else(|| self.catalogs().into_iter().find_map(|catalog| catalog.get(typed)))
    }

    /// Whether the skill of this name is waiting for a matching file.
    pub fn is_pending(&self, name: &str) -> bool {
        self.get(name).is_some_and(|skill| self.is_closed(skill))
    }

    /// Whether the model may be shown the skill, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        skill.model_may_use() && !self.is_closed(skill)
    }

    fn is_closed(&self, skill: &SkillInfo) -> bool {
        skill.fields.is_gated() && !self.active.contains(&skill.name)
    }

    /// Opens the gates that these paths match, and returns their skills' names.
    pub fn activate_for_paths(&mut self, touches: &[Touch]) -> Vec<SkillName> {
        let mut names = Vec::new();
        for touch in touches {
            let path = self.workspace.absolute(&touch.path);
            for roster in self.rosters.iter().filter(|roster| !roster.catalog().skills().is_empty())
            {
                let skills = roster.catalog().skills();
                let is_pending = |at: usize| !self.active.contains(&skills[at].name);
                for at in
                    roster.gate().opened_by(&path, touch.is_folder, &self.workspace, is_pending)
                {
                    Arc::make_mut(&mut self.active).insert(skills[at].name.clone());
                    names.push(skills[at].name.clone());
                }
            }
        }
        self.opened.extend(names.iter().cloned());
        names
    }

    /// Opens one skill's gate, as when the user types its name. Says whether it was closed.
    pub fn activate(&mut self, skill: &SkillInfo) -> bool {
        let was_closed = self.is_closed(skill);
        if was_closed {
            Arc::make_mut(&mut self.active).insert(skill.name.clone());
            self.opened.insert(skill.name.clone());
        }
        was_closed
    }

    /// The whole listing the first time, and from then on what was added, changed or removed.
    /// `None` when there is nothing to say.
    pub fn next_announcement(&mut self) -> Option<SkillUpdateEffects> {
        if self.is_concise {
            return None;
        }
        let (occasion, skills, removed) = match &self.told {
            None => (Occasion::First, self.offered(), Vec::new()),
            Some(told) => (Occasion::Update, self.news(told), self.losses(told)),
        };
        let is_outdated = |skill: &&&SkillInfo| self.described.contains(&skill.name);
        let outdated: Vec<_> =
            skills.iter().filter(is_outdated).map(|skill| skill.name.clone()).collect();
        let listing = (!skills.is_empty() || !removed.is_empty())
            .then(|| self.list(occasion, skills, &removed));
        self.mark_told(listing.is_some());
        let (reminder, report) = listing?;
        let described = Arc::make_mut(&mut self.described);
        for name in outdated.iter().chain(&removed) {
            described.remove(name);
        }
        self.note_described(&report);
        self.has_dropped_descriptions |= report.drops_descriptions();
        Some(SkillUpdateEffects { reminder, report, removed })
    }

    /// What a whole listing would cost and cut now. This changes nothing.
    pub fn preview(&self) -> ListingReport {
        let skills = self.offered();
        let empty = ListingReport { budget: self.budget.limit(), ..ListingReport::default() };
        if skills.is_empty() { empty } else { self.list(Occasion::First, skills, &[]).1 }
    }

    /// Whether some skill went undescribed, so that a user's message should bring suggestions.
    pub fn wants_suggestions(&self) -> bool {
        self.has_dropped_descriptions && !self.is_concise
    }

    /// A short reminder of those of `relevant` that the model may use and has not had described.
    pub fn suggest(&mut self, relevant: &[Arc<SkillInfo>]) -> Option<SkillUpdateEffects> {
        let is_news = |skill: &&SkillInfo| {
            self.is_offered(skill)
                && skill.visibility != Visibility::NameOnly
                && !self.described.contains(&skill.name)
        };
        let entries: Vec<_> = relevant
            .iter()
            .map(|skill| &**skill)
            .filter(is_news)
            .map(|skill| Entry::new(skill, true))
            .collect();
        if entries.is_empty() || self.is_concise {
            return None;
        }
        let listing = Listing {
            occasion: Occasion::Suggestion,
            entries,
            removed: &[],
            budget: &self.budget,
            can_search: false,
        };
        let (reminder, report) = listing.fit();
        self.note_described(&report);
        Some(SkillUpdateEffects { reminder, report, removed: Vec::new() })
    }

    /// The context was compacted: gates stay open, and the whole listing is due again.
    pub fn compacted(&mut self) {
        self.told = None;
        self.described = Arc::default();
        self.has_dropped_descriptions = false;
    }

    /// Starts afresh: gates close, nested skills go, and the whole listing is due again.
    pub fn clear(&mut self) {
        self.compacted();
        self.active = Arc::default();
        self.opened.clear();
        self.rosters[1] = Roster::default();
    }

    /// The state, to store.
    pub fn save(&self) -> TrackerState {
        let told = self.told.as_ref().map(|told| {
            let skills = told
                .catalogs
                .iter()
                .rev()
                .flat_map(Catalog::skills)
                .filter(|skill| self.was_offered(skill));
            let listed = skills.map(|skill| (skill.name.clone(), fingerprint(skill)));
            listed.chain(told.saved.iter().map(|(name, print)| (name.clone(), *print))).collect()
        });
        TrackerState {
            concise: self.is_concise,
            active: self.active.iter().cloned().collect(),
            opened: self.opened.clone(),
            told,
            described: (*self.described).clone(),
            dropped_descriptions: self.has_dropped_descriptions,
        }
    }

    /// Takes up a stored state. The next announcement holds only what has changed since.
    pub fn restore(&mut self, state: TrackerState) {
        self.is_concise = state.concise;
        self.active = Arc::new(state.active.into_iter().collect());
        self.opened = state.opened;
        self.told = state.told.map(|saved| Told { saved: saved.into(), ..Told::default() });
        self.described = state.described.into();
        self.has_dropped_descriptions = state.dropped_descriptions;
    }

    fn offered(&self) -> Vec<&SkillInfo> {
        let [shared, nested] = self.catalogs().map(Catalog::skills);
        nested
            .iter()
            .chain(shared)
            .map(|skill| &**skill)
            .filter(|skill| self.is_offered(skill))
            .collect()
    }

    fn was_offered(&self, skill: &SkillInfo) -> bool {
        self.is_offered(skill) && !(skill.fields.is_gated() && self.opened.contains(&skill.name))
    }

    /// Skills that are new to the model, or whose entry has changed.
    fn news(&self, told: &Told) -> Vec<&SkillInfo> {
        let now = self.catalogs();
        let touched = told.catalogs.iter().zip(now).flat_map(|(old, new)| old.differing(new).1);
        let names = touched.map(|skill| &skill.name).chain(&self.opened);
        let is_news = |skill: &&Arc<SkillInfo>| {
            let before =
                find(told.catalogs.each_ref(), &skill.name).filter(|old| self.was_offered(old));
            let saved = || told.saved.get(&skill.name).copied();
            self.is_offered(skill)
                && !before.is_some_and(|old| Arc::ptr_eq(old, skill))
                && before
                    .map(|old| fingerprint(old))
                    .or_else(saved)
                    .is_none_or(|print| print != fingerprint(skill))
        };
        let mut news: Vec<_> = names
            .filter_map(|name| find(now, name))
            .filter(is_news)
            .map(|skill| &**skill)
            .collect();
        news.sort_by(|a, b| (a.scope, &a.name).cmp(&(b.scope, &b.name)));
        news.dedup_by_key(|skill| &skill.name);
        news
    }

    /// Skills that the model was told of and can no longer use.
    fn losses(&self, told: &Told) -> Vec<SkillName> {
        let now = self.catalogs();
        let touched = told.catalogs.iter().zip(now).flat_map(|(old, new)| old.differing(new).0);
        let listed = touched.filter(|old| self.was_offered(old)).map(|old| &old.name);
        let saved = told.saved.keys().filter(|name| !self.rosters[0].awaits(name));
        let is_lost =
            |name: &&SkillName| !find(now, name).is_some_and(|skill| self.is_offered(skill));
        Vec::from_iter(listed.chain(saved).filter(is_lost).cloned().collect::<BTreeSet<_>>())
    }

    fn list(
        &self,
        occasion: Occasion,
        skills: Vec<&SkillInfo>,
        removed: &[SkillName],
    ) -> (Option<String>, ListingReport) {
        let entries =
            skills.into_iter().map(|skill| Entry::new(skill, skill.fields.is_gated())).collect();
        Listing { occasion, entries, removed, budget: &self.budget, can_search: self.can_search }
            .fit()
    }

    fn mark_told(&mut self, has_spoken: bool) {
        self.opened.clear();
        // Until there is a skill to list, the first listing is still to come.
        if self.told.is_none() && !has_spoken {
            return;
        }
        let mut saved = self.told.take().unwrap_or_default().saved;
        if !saved.is_empty() {
            Arc::make_mut(&mut saved).retain(|name, _| self.rosters[0].awaits(name));
        }
        self.told = Some(Told { catalogs: self.catalogs().map(Catalog::clone), saved });
    }

    fn note_described(&mut self, report: &ListingReport) {
        let described = report.listed.iter().filter(|(_, detail)| **detail != Detail::NameOnly);
        Arc::make_mut(&mut self.described).extend(described.map(|(name, _)| name.clone()));
    }
}
