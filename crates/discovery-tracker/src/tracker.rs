//! The tracker: which skills one session's model may see, and which it has been told of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use skill_types::{Catalog, SkillInfo, SkillName, Visibility};

use crate::announced::{Announced, Changes, Current};
use crate::catalogs::Catalogs;
use crate::context::{SentReminders, TextHash};
use crate::listing::{self, Entry, Reminder, ReminderKind, Removed};
use crate::prepared::SkillFlags;
use crate::state::TrackerState;
use crate::{Budget, Detail, ListingReport, ModelAccess, SkillUpdateEffects, Touch, Workspace};

/// Which skills are pending, active and announced in one session. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tracker {
    catalogs: Catalogs,
    workspace: Arc<Workspace>,
    budget: Budget,
    access: ModelAccess,
    is_concise: bool,
    /// Gated skills whose gate is open.
    active: Arc<HashSet<SkillName>>,
    /// The active skills whose gates opened since the last announcement.
    opened: BTreeSet<SkillName>,
    /// `None` until the first listing.
    announced: Option<Announced>,
    /// Skills that no reminder has named, but that the model has found or loaded.
    discovered: Arc<BTreeSet<SkillName>>,
    /// Skills whose whole description the model has, and which so need no suggestion.
    described: Arc<BTreeSet<SkillName>>,
    has_cut_descriptions: bool,
    sent: SentReminders,
}

/// An announcement that has been worded, and has not yet changed the tracker.
struct Composed {
    /// `None` if there is nothing to say.
    update: Option<SkillUpdateEffects>,
    /// What the model knows after it.
    announced: Announced,
    /// The skills whose earlier descriptions it makes out of date.
    outdated: Vec<SkillName>,
}

impl Tracker {
    /// A session that has been told nothing yet.
    pub fn new(catalogs: impl Into<Catalogs>, workspace: Workspace) -> Self {
        Self {
            catalogs: catalogs.into(),
            workspace: workspace.into(),
            budget: Budget::default(),
            access: ModelAccess::default(),
            is_concise: false,
            active: Arc::default(),
            opened: BTreeSet::new(),
            announced: None,
            discovered: Arc::default(),
            described: Arc::default(),
            has_cut_descriptions: false,
            sent: SentReminders::default(),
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

    /// Sets which tools and paths the model has. After the first announcement, use this only if the
    /// same skills stay on offer, and otherwise [`change_model_access`](Self::change_model_access).
    pub fn set_model_access(&mut self, access: ModelAccess) {
        self.access = access;
    }

    /// Like [`set_model_access`](Self::set_model_access), when other skills may be on offer
    /// afterwards. The next announcement reports the difference.
    pub fn change_model_access(&mut self, access: ModelAccess) {
        // What was announced is recorded relative to the old access. Saving it makes it stand
        // alone.
        let state = self.save();
        self.access = access;
        self.restore(state);
    }

    /// Which tools and paths the model has.
    pub fn model_access(&self) -> &ModelAccess {
        &self.access
    }

    /// While concise, nothing is announced. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.is_concise = is_concise;
    }

    /// Moves to newer catalogs, under the same filter. The next announcement holds the difference.
    pub fn set_catalogs(&mut self, catalogs: impl Into<Catalogs>) {
        self.catalogs = catalogs.into();
    }

    /// The skills that exist for this session.
    pub fn catalogs(&self) -> &Catalogs {
        &self.catalogs
    }

    /// Moves to another project or working directory. Open gates stay open.
    pub fn set_workspace(&mut self, workspace: Workspace) {
        self.workspace = workspace.into();
    }

    /// Where touched paths are judged.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The skill that has exactly this name.
    pub fn named(&self, name: &SkillName) -> Option<&Arc<SkillInfo>> {
        self.catalogs.named(name)
    }

    /// Finds a skill by a name as someone typed it.
    pub fn get(&self, typed: &str) -> Option<&Arc<SkillInfo>> {
        self.catalogs.get(typed)
    }

    /// Whether the skill of this name is waiting for a matching file.
    pub fn is_pending(&self, name: &str) -> bool {
        self.get(name).is_some_and(|skill| self.is_gate_closed(skill))
    }

    /// Whether the model may be shown one of this session's skills, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        skill.model_may_use()
            && !self.is_gate_closed(skill)
            && self.access.is_allowed(skill)
            && self.access.meets_requirements_of(skill)
    }

    /// Whether the skill has a gate that has not opened.
    pub fn is_gate_closed(&self, skill: &SkillInfo) -> bool {
        skill.fields.is_gated() && !self.active.contains(&skill.name)
    }

    /// Opens the gates that these paths match, and returns their skills' names.
    pub fn activate_for_paths(&mut self, touches: &[Touch]) -> Vec<SkillName> {
        let mut names = Vec::new();
        for touch in touches {
            let path = self.workspace.absolute(&touch.path);
            for (layer, prepared) in self.catalogs.layers() {
                let skills = prepared.catalog().skills();
                if skills.is_empty() {
                    continue;
                }
                let is_pending = |at: usize| {
                    !self.active.contains(&skills[at].name)
                        && self.catalogs.sees(layer, &skills[at])
                };
                for at in prepared.gate().activated_by(
                    &path,
                    touch.is_folder,
                    &self.workspace,
                    is_pending,
                ) {
                    Arc::make_mut(&mut self.active).insert(skills[at].name.clone());
                    names.push(skills[at].name.clone());
                }
            }
        }
        self.opened.extend(names.iter().cloned());
        names
    }

    /// Opens one skill's gate, as when the user types its name. Returns whether it was closed.
    pub fn activate(&mut self, skill: &SkillInfo) -> bool {
        let was_closed = self.is_gate_closed(skill);
        if was_closed {
            Arc::make_mut(&mut self.active).insert(skill.name.clone());
            self.opened.insert(skill.name.clone());
        }
        was_closed
    }

    /// Notes that the model has found or loaded a skill, so that it hears when that is gone.
    pub fn note_discovered(&mut self, skill: &SkillInfo) {
        let is_new = self.announced.as_ref().is_some_and(|it| !it.has_named(&skill.name));
        let is_listable = self.named(&skill.name).is_some() && self.is_offered(skill);
        if is_new && is_listable && !self.discovered.contains(&skill.name) {
            Arc::make_mut(&mut self.discovered).insert(skill.name.clone());
        }
    }

    /// Notes that a text of the host's, such as a search's result, has described these skills whole.
    /// They are not suggested until [`check_context`](Self::check_context) misses that text.
    pub fn note_described_in(&mut self, text: &str, skills: impl IntoIterator<Item = SkillName>) {
        let names: Vec<_> =
            skills.into_iter().filter(|name| !self.described.contains(name)).collect();
        Arc::make_mut(&mut self.described).extend(names.iter().cloned());
        if !names.is_empty() {
            self.sent.add_suggestion(text, names);
        }
    }

    /// The whole listing the first time. From then on what was added or changed, and which of the
    /// skills that the model knows by name are gone. `None` when there is nothing to say.
    pub fn next_announcement(&mut self) -> Option<SkillUpdateEffects> {
        if self.is_concise {
            return None;
        }
        let Composed { update, announced, outdated } = match &self.announced {
            Some(announced) => self.compose_update(announced),
            None => self.compose_first_listing(),
        };
        self.opened.clear();
        // Until there is a skill to list, the first listing is still to come.
        if self.announced.is_some() || update.is_some() {
            self.announced = Some(announced);
        }
        let update = update?;
        for name in outdated.iter().chain(&update.removed) {
            Arc::make_mut(&mut self.described).remove(name);
        }
        Arc::make_mut(&mut self.discovered).retain(|name| !update.removed.contains(name));
        self.note_described(&update.report);
        self.has_cut_descriptions |= update.report.cuts_descriptions();
        if let Some(reminder) = &update.reminder {
            self.sent.add_listing(reminder);
        }
        Some(update)
    }

    /// Whether the whole listing has been sent, so that the next announcement is an update.
    pub fn has_listed(&self) -> bool {
        self.announced.is_some()
    }

    /// What a whole listing would cost and cut now. This changes nothing.
    pub fn preview(&self) -> ListingReport {
        let empty = ListingReport { budget: self.budget.limit(), ..ListingReport::default() };
        self.whole_listing().map_or(empty, |(_, report)| report)
    }

    /// The tokens that each named skill would take of that listing. This changes nothing.
    pub fn tokens_by_skill(&self) -> BTreeMap<SkillName, usize> {
        self.draft(ReminderKind::First, self.offered(), Removed::default()).tokens_by_skill()
    }

    /// The whole listing as it would be now, without a reminder's tags. This changes nothing.
    pub fn listing(&self) -> Option<String> {
        Some(listing::without_tags(&self.whole_listing()?.0?).to_owned())
    }

    /// Whether some description was shortened or dropped, so that a user's message should bring
    /// suggestions.
    pub fn wants_suggestions(&self) -> bool {
        self.has_cut_descriptions && !self.is_concise
    }

    /// A reminder with the whole descriptions of those of `relevant` that the model may use and has
    /// not yet had whole. Give the best first: the last are left out if the budget is too small.
    pub fn suggest(&mut self, relevant: &[Arc<SkillInfo>]) -> Option<SkillUpdateEffects> {
        let is_worth_suggesting = |skill: &&Arc<SkillInfo>| {
            self.is_offered(skill)
                && skill.visibility != Visibility::NameOnly
                && !self.described.contains(&skill.name)
        };
        let skills: Vec<_> = relevant.iter().filter(is_worth_suggesting).collect();
        if skills.is_empty() || self.is_concise {
            return None;
        }
        let entries = skills.iter().map(|skill| Entry::new(skill, SkillFlags::of(skill), true));
        let mut listing =
            self.draft(ReminderKind::Suggestion, entries.collect(), Removed::default());
        listing.keep_those_that_fit_whole();
        let (reminder, report) = listing.fit();
        // With no room for any of a description, there is nothing to add to the listing.
        if report.listed.values().all(|detail| *detail == Detail::NameOnly) {
            return None;
        }
        let listed = skills.into_iter().filter(|skill| report.listed.contains_key(&skill.name));
        if let Some(announced) = &mut self.announced {
            announced.add_named(listed.cloned().collect());
        }
        // Even if it was cut: another suggestion could show no more.
        Arc::make_mut(&mut self.described).extend(report.listed.keys().cloned());
        if let Some(reminder) = &reminder {
            self.sent.add_suggestion(reminder, report.listed.keys().cloned().collect());
        }
        Some(SkillUpdateEffects { reminder, report, removed: Vec::new() })
    }

    /// Checks which reminders are still in the model's context. If the listing or an update to it
    /// is gone, the whole listing is due again. The skills of a lost suggestion may be suggested
    /// again.
    pub fn check_context(&mut self, is_present: impl Fn(TextHash) -> bool) {
        if !self.sent.has_whole_listing(&is_present) {
            return self.compacted();
        }
        for name in self.sent.take_lost_suggestions(is_present) {
            Arc::make_mut(&mut self.described).remove(&name);
        }
    }

    /// The context was compacted: gates stay open, and the whole listing is due again.
    pub fn compacted(&mut self) {
        self.announced = None;
        self.discovered = Arc::default();
        self.described = Arc::default();
        self.sent = SentReminders::default();
        self.has_cut_descriptions = false;
    }

    /// Starts afresh: gates close, nested skills go, and the whole listing is due again.
    pub fn clear(&mut self) {
        self.compacted();
        self.active = Arc::default();
        self.opened.clear();
        self.catalogs = self.catalogs.clone().with_nested(Catalog::default());
    }

    /// The state, to store.
    pub fn save(&self) -> TrackerState {
        let is_offered = |skill: &SkillInfo| self.is_offered(skill);
        let saved = self.announced.as_ref().map(|it| it.save(self.now(&is_offered)));
        let (announced_hashes, offered) = saved.unzip();
        TrackerState {
            concise: self.is_concise,
            active: self.active.iter().cloned().collect(),
            opened: self.opened.clone(),
            announced_hashes,
            offered: offered.flatten(),
            discovered: (*self.discovered).clone(),
            described: (*self.described).clone(),
            dropped_descriptions: self.has_cut_descriptions,
            sent: self.sent.clone(),
        }
    }

    /// Replaces the state with a stored one. The next announcement reports only what has changed
    /// since. If more than about 15 skills that were never named have changed, all of those are
    /// counted or listed afresh.
    pub fn restore(&mut self, state: TrackerState) {
        self.is_concise = state.concise;
        self.active = Arc::new(state.active.into_iter().collect());
        self.opened = state.opened;
        self.announced =
            state.announced_hashes.map(|named| Announced::restore(named, state.offered));
        self.discovered = state.discovered.into();
        self.described = state.described.into();
        self.has_cut_descriptions = state.dropped_descriptions;
        self.sent = state.sent;
    }

    fn now<'a>(&'a self, is_offered: &'a dyn Fn(&SkillInfo) -> bool) -> Current<'a> {
        Current { catalogs: &self.catalogs, is_offered, access: &self.access, opened: &self.opened }
    }

    /// Words the whole listing.
    fn compose_first_listing(&self) -> Composed {
        let is_offered = |skill: &SkillInfo| self.is_offered(skill);
        let update = self.whole_listing().map(|(reminder, report)| SkillUpdateEffects {
            reminder,
            report,
            removed: Vec::new(),
        });
        let names = update.iter().flat_map(|update| update.report.listed.keys());
        let listed = names.filter_map(|name| self.named(name));
        let nothing = Changes::all(Vec::new());
        let announced = Announced::nothing().after(self.now(&is_offered), &nothing, &[], listed);
        Composed { update, announced, outdated: Vec::new() }
    }

    /// Words the update that is due.
    fn compose_update(&self, before: &Announced) -> Composed {
        let is_offered = |skill: &SkillInfo| self.is_offered(skill);
        let now = self.now(&is_offered);
        let changes = before.changes(now);
        let is_lost = |name: &&SkillName| !now.offers(name) && !self.catalogs.shared().awaits(name);
        let mut removed = before.removed(now);
        removed.extend(self.discovered.iter().filter(is_lost).cloned());
        removed.sort();
        removed.dedup();
        if changes.skills.is_empty() && removed.is_empty() {
            let announced = before.after(now, &changes, &[], [].into_iter());
            return Composed { update: None, announced, outdated: Vec::new() };
        }
        let kind = if changes.is_guess { ReminderKind::First } else { ReminderKind::Update };
        let entries = changes.skills.iter().map(|skill| self.entry(skill, SkillFlags::of(skill)));
        let (reminder, report) = self.draft(kind, entries.collect(), self.nameable(&removed)).fit();
        let listed = report.listed.keys().filter_map(|name| self.named(name));
        let announced = before.after(now, &changes, &removed, listed);
        let names = changes.skills.iter().map(|skill| &skill.name);
        let outdated = names.filter(|name| self.described.contains(*name)).cloned().collect();
        Composed {
            update: Some(SkillUpdateEffects { reminder, report, removed }),
            announced,
            outdated,
        }
    }

    /// Splits the removed skills into those to name and those only to count. A state may be
    /// restored under a narrower view, and skills outside a view must not be named.
    fn nameable<'a>(&self, removed: &'a [SkillName]) -> Removed<'a> {
        let shared = self.catalogs.shared().catalog();
        let is_outside_view = |name: &SkillName| {
            self.catalogs.is_filtered()
                && self.named(name).is_none()
                && shared.position(name).is_some()
        };
        let names: Vec<_> = removed.iter().filter(|name| !is_outside_view(name)).collect();
        Removed { unnamed: removed.len() - names.len(), names }
    }

    fn whole_listing(&self) -> Option<(Option<String>, ListingReport)> {
        let entries = self.offered();
        if entries.is_empty() {
            return None;
        }
        Some(self.draft(ReminderKind::First, entries, Removed::default()).fit())
    }

    fn offered(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        // Unlike a `for` loop, this compiles to one tight loop for each layer of the catalogs.
        self.catalogs.with_flags().for_each(|(skill, flags)| {
            let is_usable = flags.is_always_usable && self.access.is_allowed(skill);
            if is_usable || self.is_offered(skill) {
                entries.push(self.entry(skill, flags));
            }
        });
        entries
    }

    fn entry<'a>(&self, skill: &'a SkillInfo, flags: SkillFlags) -> Entry<'a> {
        Entry::new(skill, flags, self.catalogs.is_private(skill))
    }

    fn draft<'a>(
        &'a self,
        kind: ReminderKind,
        entries: Vec<Entry<'a>>,
        removed: Removed<'a>,
    ) -> Reminder<'a> {
        Reminder { kind, entries, removed, budget: &self.budget, access: &self.access }
    }

    /// Notes the skills of which a listing showed as much as a suggestion would.
    fn note_described(&mut self, report: &ListingReport) {
        let enough = listing::max_suggested_bytes(&self.budget);
        for (name, detail) in &report.listed {
            let is_long = matches!(detail, Detail::Shortened { kept, .. } if *kept >= enough);
            if detail.has_whole_description() || is_long {
                Arc::make_mut(&mut self.described).insert(name.clone());
            }
        }
    }
}
