//! The skills that one session sees: a snapshot of the library under the session's own options, its
//! nested roots, and the tracker that knows which of them the model has heard of.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::{Budget, Catalogs, ModelAccess, SkillUpdateEffects, Touch, Tracker};
use skill_support::fs::real_path;
use skill_types::{Code, Diagnostic, SkillInfo, SkillName};

use crate::activity::FileActivity;
use crate::environment::Environment;
use crate::library::Library;
use crate::nested::{self, NestedFolders};
use crate::options::Options;
use crate::session_options::ResolvedOptions;
use crate::slash::SlashCommand;
use crate::snapshot::Snapshot;

/// One session's view of the library.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub(crate) library: Library,
    pub(crate) resolved: Arc<ResolvedOptions>,
    pub(crate) environment: Arc<Environment>,
    pub(crate) tracker: Tracker,
    nested: NestedFolders,
    /// The slash commands have changed since the host was last told.
    commands_changed: bool,
}

impl View {
    pub(crate) fn new(library: Library, resolved: Arc<ResolvedOptions>) -> Self {
        Self::with_nested(library, resolved, NestedFolders::default())
    }

    /// The same skills, of which the model has been told nothing.
    pub(crate) fn for_subagent(&self) -> Self {
        Self::with_nested(self.library.clone(), Arc::clone(&self.resolved), self.nested.clone())
    }

    fn with_nested(
        library: Library,
        resolved: Arc<ResolvedOptions>,
        nested: NestedFolders,
    ) -> Self {
        let environment =
            Arc::new(Environment::new(library.snapshot(), &resolved.environment_options));
        let mut tracker =
            Tracker::new(catalogs(&resolved, &environment, &nested), environment.workspace());
        tracker.set_model_access(model_access(&resolved, &environment));
        tracker.set_budget(budget(&resolved, &environment.snapshot));
        Self { library, resolved, environment, tracker, nested, commands_changed: false }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.resolved.options
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.environment.snapshot
    }

    /// Moves to the library's newest snapshot.
    pub(crate) fn catch_up(&mut self) {
        let snapshot = self.library.snapshot();
        if snapshot.generation != self.snapshot().generation {
            self.tracker.set_budget(budget(&self.resolved, &snapshot));
            let environment = Environment::new(snapshot, &self.resolved.environment_options);
            if environment.hides_other_skills_than(&self.environment) {
                self.tracker.change_model_access(model_access(&self.resolved, &environment));
            } else {
                self.tracker.set_model_access(model_access(&self.resolved, &environment));
            }
            self.environment = environment.into();
            self.tracker.set_workspace(self.environment.workspace());
            self.update_catalogs();
        }
    }

    /// Whether the library lacks any of these skills, and a source has yet to answer.
    pub(crate) fn awaits_source_of<'a>(
        &self,
        names: impl IntoIterator<Item = &'a SkillName>,
    ) -> bool {
        let (shared, awaited) = (&self.snapshot().scan.catalog, self.snapshot().prepared.awaited());
        let is_missing = |name: &SkillName| {
            self.tracker.get(name.as_str()).is_none() && shared.get(name.as_str()).is_none()
        };
        !awaited.is_empty() && names.into_iter().any(is_missing)
    }

    pub(crate) fn take_commands_changed(&mut self) -> bool {
        std::mem::take(&mut self.commands_changed)
    }

    /// The skill whose own file is at this path of the model's.
    pub(crate) fn skill_in(&self, path: &Path) -> Option<&Arc<SkillInfo>> {
        let (mut skills, paths) = (self.tracker.catalogs().skills(), self.environment.paths());
        let is_shown_there = |skill: &&Arc<SkillInfo>| {
            skill.shown_path(paths).is_some_and(|shown| *shown == *path.as_os_str())
        };
        match skills.find(is_shown_there) {
            None if self.environment.is_local() => self.skill_on_disk(path),
            found => found,
        }
    }

    /// The skill whose own file is at this path of this disk.
    pub(crate) fn skill_on_disk(&self, path: &Path) -> Option<&Arc<SkillInfo>> {
        let real = real_path(path);
        let is_there = |file: &Path| [path, &real].iter().any(|it| it.as_os_str() == file);
        self.tracker.catalogs().skills().find(|skill| skill.location.file().is_some_and(is_there))
    }

    /// Takes in what the model did to files, so that a skill that it wrote is noticed at once, with
    /// or without a watcher. Returns the skills whose gates opened.
    pub(crate) fn apply(&mut self, activity: FileActivity) -> Vec<SkillName> {
        let FileActivity { mut touches, written, may_have_changed_skills, .. } = activity;
        if self.environment.is_local() {
            if may_have_changed_skills {
                self.library.rescan();
            }
            let changed = nested::affecting_skills(written, self.snapshot());
            if !changed.is_empty() {
                self.library.refresh(&changed);
            }
            self.catch_up();
            self.find_nested(&mut touches);
        } else {
            for touch in &mut touches {
                touch.path = self.environment.to_host(&touch.path);
            }
        }
        self.tracker.activate_for_paths(&touches)
    }

    /// Whether the session has a working directory of its own on this disk.
    pub(crate) fn has_own_folder(&self) -> bool {
        self.environment.is_local() && self.resolved.environment_options.cwd.is_some()
    }

    /// The roots on the way to that directory count from the start, as the library's own do.
    pub(crate) fn enter_own_folder(&mut self) {
        if self.has_own_folder() {
            self.find_nested(&mut vec![Touch::folder(self.environment.cwd())]);
        }
    }

    pub(crate) fn nested_folders(&self) -> &[PathBuf] {
        self.nested.as_slice()
    }

    /// Takes up the nested folders of a saved state.
    pub(crate) fn restore_nested(&mut self, folders: &[PathBuf]) {
        if self.environment.is_local() {
            let is_unread = |it: &&PathBuf| self.snapshot().nested.count_roots_in(it).is_none();
            self.add_nested(folders, &Vec::from_iter(folders.iter().filter(is_unread).cloned()));
        }
    }

    /// Hides gated and nested skills again, and forgets what the model was told.
    pub(crate) fn clear(&mut self) {
        self.nested = NestedFolders::default();
        self.update_catalogs();
        self.tracker.clear();
        self.enter_own_folder();
    }

    /// The reminder that is due. Once one has cut a description, the index is built for suggestions.
    pub(crate) fn next_announcement(&mut self) -> Option<SkillUpdateEffects> {
        let announcement = self.tracker.next_announcement();
        if self.tracker.wants_suggestions() && self.options().suggestion_deadline.is_some() {
            self.library.indexer().start();
        }
        announcement
    }

    /// With a filter, only the diagnostics about the skills that pass it: any other may name one that
    /// does not.
    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        let catalogs = self.tracker.catalogs();
        let mut diagnostics = Vec::new();
        if self.resolved.filter.is_some() {
            diagnostics.extend(catalogs.skills().flat_map(|skill| skill.diagnostics()));
        } else {
            diagnostics = self.library.diagnostics();
            let private = self.resolved.private.iter().flat_map(|private| &private.listed.skills);
            diagnostics.extend(private.flat_map(|skill| skill.diagnostics()));
        }
        for skill in
            catalogs.skills().filter(|skill| !self.tracker.model_access().has_route_to(skill))
        {
            let message = format!("the model has no `skill` tool, and no path to `{}`", skill.name);
            diagnostics.push(skill.location.place(Diagnostic::new(Code::NoPath, message)));
        }
        diagnostics
    }

    fn find_nested(&mut self, touches: &mut Vec<Touch>) {
        let Snapshot { scan, nested, .. } = self.snapshot();
        let (mut folders, mut unread) = (Vec::new(), Vec::new());
        for (folder, roots) in nested::folders_along(touches, scan) {
            if nested.count_roots_in(&folder) != Some(roots) {
                unread.push(folder.clone());
            }
            folders.push(folder);
        }
        self.add_nested(&folders, &unread);
    }

    fn add_nested(&mut self, folders: &[PathBuf], unread: &[PathBuf]) {
        if !unread.is_empty() {
            self.library.read_nested(unread);
        }
        if self.nested.add(folders) {
            self.update_catalogs();
        }
        self.catch_up();
    }

    /// Hands the snapshot's skills and the session's own to the tracker.
    fn update_catalogs(&mut self) {
        let (old, new) =
            (self.tracker.catalogs(), catalogs(&self.resolved, &self.environment, &self.nested));
        let command = |catalogs: &Catalogs, name| SlashCommand::of(catalogs.named(name)?, catalogs);
        self.commands_changed |=
            new.names_changed_since(old).any(|name| command(old, name) != command(&new, name));
        self.tracker.set_catalogs(new);
    }
}

fn catalogs(
    resolved: &ResolvedOptions,
    environment: &Environment,
    nested: &NestedFolders,
) -> Catalogs {
    let snapshot = &*environment.snapshot;
    let mut catalogs =
        Catalogs::from(snapshot.prepared.clone()).with_filter(resolved.filter.clone());
    if let Some(private) = &resolved.private {
        catalogs =
            catalogs.with_private(snapshot.scan.catalog.overlay(private.listed.skills.clone()));
    }
    if nested.as_slice().is_empty() {
        return catalogs;
    }
    let nested = nested.catalog(snapshot, &catalogs);
    catalogs.with_nested(nested)
}

fn model_access(resolved: &ResolvedOptions, environment: &Environment) -> ModelAccess {
    let mut model_access = ModelAccess::default();
    model_access.has_skill_tool = resolved.options.skill_tool;
    model_access.has_search_tool = resolved.options.search_tool;
    model_access.paths = environment.paths().cloned();
    model_access.is_denied = environment.denied_skills();
    model_access.has_unmet_requirements = Some(environment.skills_with_unmet_requirements());
    model_access
}

fn budget(resolved: &ResolvedOptions, snapshot: &Snapshot) -> Budget {
    if let Some(own) = &resolved.budget {
        return own.clone();
    }
    let (of_host, set) = (&resolved.options.budget, snapshot.scan.settings().budget);
    let tokens = set.tokens.or(set.context_window.map(|window| Budget::for_window(window).limit()));
    of_host.resized(tokens.unwrap_or(of_host.limit()))
}
