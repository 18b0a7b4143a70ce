//! The skills that one session sees: a snapshot of the library, its own nested roots, and the
//! tracker that knows which of them the model has heard of.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use discovery_tracker::{Budget, SkillUpdateEffects, Touch, Tracker, Workspace};
use skill_discovery::real_path;
use skill_search::{Hit, Query, Ranker};
use skill_types::{Catalog, SkillInfo, SkillName};

use crate::activity::FileActivity;
use crate::library::Library;
use crate::nested::NestedRoots;
use crate::slash::SlashCommand;
use crate::snapshot::Snapshot;

const SUGGESTIONS: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub(crate) library: Library,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) tracker: Tracker,
    nested: NestedRoots,
    /// The slash commands differ from when this was last taken.
    has_new_menu: bool,
}

impl View {
    pub(crate) fn new(library: Library) -> Self {
        let snapshot = library.snapshot();
        let project = snapshot.scan.project();
        let workspace = Workspace { root: project.root.clone(), cwd: project.cwd.clone() };
        let mut tracker = Tracker::new(snapshot.roster.clone(), workspace);
        tracker.set_can_search(library.options().search_tool);
        tracker.set_budget(budget(&library, &snapshot));
        Self { library, snapshot, tracker, nested: NestedRoots::default(), has_new_menu: false }
    }

    /// The same skills, of which the model has been told nothing.
    pub(crate) fn for_subagent(&self) -> Self {
        let mut view =
            Self { nested: self.nested.for_subagent(), ..Self::new(self.library.clone()) };
        view.adopt();
        Self { has_new_menu: false, ..view }
    }

    /// Moves to the library's newest snapshot.
    pub(crate) fn catch_up(&mut self) {
        let snapshot = self.library.snapshot();
        if !Arc::ptr_eq(&self.snapshot, &snapshot) {
            self.tracker.set_budget(budget(&self.library, &snapshot));
            self.snapshot = snapshot;
            self.adopt();
        }
    }

    pub(crate) fn take_new_menu(&mut self) -> bool {
        std::mem::take(&mut self.has_new_menu)
    }

    pub(crate) fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.tracker.catalogs().into_iter().rev().flat_map(Catalog::skills)
    }

    /// The skill whose own file this is.
    pub(crate) fn skill_in(&self, path: &Path) -> Option<&Arc<SkillInfo>> {
        let find = |path: &Path| {
            self.skills()
                .find(|skill| skill.location.file().is_some_and(|file| file.as_os_str() == path))
        };
        find(path).or_else(|| find(&real_path(path)))
    }

    /// Takes in what the model did to files, so that a skill that it wrote is noticed at once, with
    /// or without a watcher. Returns the skills whose gates opened.
    pub(crate) fn take_in(&mut self, activity: FileActivity) -> Vec<SkillName> {
        if activity.may_have_changed_skills {
            self.nested.forget_disk();
            self.library.rescan();
        }
        let changed = self.nested.affecting_scan(activity.written, &self.snapshot.scan);
        if !changed.is_empty() {
            self.library.refresh(&changed);
        }
        self.touch(activity.touches)
    }

    /// Finds the nested roots along these absolute paths, and returns the skills whose gates opened.
    pub(crate) fn touch(&mut self, mut touches: Vec<Touch>) -> Vec<SkillName> {
        self.catch_up();
        let new = self.nested.follow(&mut touches, &self.snapshot.scan);
        self.read_nested(&new);
        self.tracker.activate_for_paths(&touches)
    }

    pub(crate) fn nested_roots(&self) -> &[PathBuf] {
        self.nested.owners()
    }

    pub(crate) fn add_nested_roots(&mut self, owners: &[PathBuf]) {
        let new = self.nested.add(owners);
        self.read_nested(&new);
    }

    /// Looks at the disk again, and asks each source anew.
    pub(crate) fn reload(&mut self) {
        self.library.reload();
        self.nested.forget_disk();
    }

    /// Hides gated and nested skills again, and forgets what the model was told.
    pub(crate) fn clear(&mut self) {
        self.has_new_menu |= !self.nested_catalog().skills().is_empty();
        self.tracker.clear();
        self.nested = NestedRoots::default();
    }

    /// The reminder that is due. Once one has dropped descriptions, the index is built for suggestions.
    pub(crate) fn next_announcement(&mut self) -> Option<SkillUpdateEffects> {
        let announcement = self.tracker.next_announcement();
        if self.suggestion_deadline().is_some() {
            self.library.indexer().start();
        }
        announcement
    }

    /// The reminder of the skills that fit a message and have not been described.
    pub(crate) fn suggest(&mut self, text: &str) -> Option<SkillUpdateEffects> {
        let hits = self.rank(text, SUGGESTIONS, self.suggestion_deadline()?, |ranker, query| {
            ranker.suggest(query)
        });
        let relevant: Vec<_> = hits.into_iter().map(|hit| hit.skill).collect();
        self.tracker.suggest(&relevant)
    }

    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<Hit> {
        self.rank(query, limit, Duration::MAX, |ranker, query| ranker.search(query))
    }

    fn suggestion_deadline(&self) -> Option<Duration> {
        self.library.options().suggestion_deadline.filter(|_| self.tracker.wants_suggestions())
    }

    /// The skills that the model may use, as `ask` ranks them once the index is ready.
    fn rank(
        &self,
        text: &str,
        limit: usize,
        timeout: Duration,
        ask: fn(&dyn Ranker, &Query<'_>) -> Vec<Hit>,
    ) -> Vec<Hit> {
        let Some(ranker) = self.library.indexer().ready_within(timeout) else { return Vec::new() };
        // The index may lag behind, and a host's ranker may not filter: the catalog has the last word.
        let current = |indexed: &SkillInfo| {
            self.tracker.named(&indexed.name).filter(|now| self.tracker.is_offered(now))
        };
        let extra = self.nested_catalog().skills();
        let hits =
            ask(ranker, &Query { text, limit, offer: &|skill| current(skill).is_some(), extra });
        hits.into_iter()
            .filter_map(|hit| Some(Hit { skill: Arc::clone(current(&hit.skill)?), ..hit }))
            .take(limit)
            .collect()
    }

    fn nested_catalog(&self) -> &Catalog {
        let [_shared, nested] = self.tracker.catalogs();
        nested
    }

    fn read_nested(&mut self, new: &[PathBuf]) {
        if new.is_empty() {
            return;
        }
        if new.iter().any(|owner| self.snapshot.scan.nested(owner).is_none()) {
            self.library.add_nested(new);
        }
        self.adopt();
        self.catch_up();
    }

    /// Hands the snapshot's skills and the nested ones to the tracker.
    fn adopt(&mut self) {
        let before = self.tracker.catalogs().map(Catalog::clone);
        self.tracker.set_roster(self.snapshot.roster.clone());
        match self.nested.catalog(&self.snapshot.scan) {
            Some(nested) => self.tracker.set_nested(nested),
            None if self.nested_catalog().skills().is_empty() => {}
            None => self.tracker.set_nested(Catalog::default()),
        }
        let mut pairs = before.iter().zip(self.tracker.catalogs());
        self.has_new_menu |= !pairs.all(|(old, new)| is_same_menu(old, new));
    }
}

fn budget(library: &Library, snapshot: &Snapshot) -> Budget {
    let (own, set) = (&library.options().budget, snapshot.scan.settings().budget);
    let tokens = set.tokens.or(set.context_window.map(|window| Budget::for_window(window).limit()));
    own.resized(tokens.unwrap_or(own.limit()))
}

fn is_same_menu(old: &Catalog, new: &Catalog) -> bool {
    let (old, new) = old.differing(new);
    let old = old.iter().filter_map(|skill| SlashCommand::of(skill));
    old.eq(new.iter().filter_map(|skill| SlashCommand::of(skill)))
}
