//! Keeps a scan up to date, reading again only what changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};
use skill_types::{Catalog, Code, Diagnostic, NameSettings};

use crate::bundled::install::install;
use crate::duplicates::duplicates;
use crate::forest::Forest;
use crate::layout::Layout;
use crate::root::{Found, Node};
use crate::{Config, Scan, Settings};

/// Scans once.
pub fn discover(config: Config) -> Scan {
    Discovery::new(config).scan
}

/// The settings in force, and what is wrong with them or withheld, without looking for any skill.
/// The ignored paths are absolute.
pub fn read_settings(config: &Config) -> (Settings, Vec<Diagnostic>) {
    let layout = Layout::read(config);
    let withheld = layout.withheld.iter().filter(|path| path.ends_with("settings.toml"));
    let why = "these settings are not read, because the project is not trusted";
    let mut diagnostics: Vec<_> =
        withheld.map(|path| Diagnostic::new(Code::Withheld, why).at(path)).collect();
    let is_own = |diagnostic: &Diagnostic| {
        diagnostic.path.as_ref().is_some_and(|it| it.ends_with("settings.toml"))
    };
    diagnostics.extend(layout.diagnostics.into_iter().filter(is_own));
    let mut settings = layout.settings;
    settings.ignored_paths = layout.ignored;
    (settings, diagnostics)
}

/// A scan that can follow changes. [`NestedRoots`](crate::NestedRoots) does the same for the roots
/// that sessions come across.
#[derive(Debug)]
pub struct Discovery {
    pub(crate) config: Config,
    pub(crate) forest: Forest,
    bundled_diagnostics: Vec<Diagnostic>,
    watch_diagnostic: Option<Diagnostic>,
    /// The settings with which the catalog was resolved.
    rules: NameSettings,
    pub(crate) scan: Scan,
}

impl Discovery {
    /// Installs the bundled skills, if there are any, and scans.
    pub fn new(config: Config) -> Self {
        let _span = tracing::debug_span!("discover", cwd = %config.cwd.display()).entered();
        let mut discovery = Self {
            bundled_diagnostics: install(&config),
            scan: Scan::of(Layout::read(&config)),
            forest: Forest::default(),
            watch_diagnostic: None,
            rules: NameSettings::default(),
            config,
        };
        discovery.walk_all();
        discovery
    }

    /// The configuration in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The current result.
    pub fn scan(&self) -> &Scan {
        &self.scan
    }

    /// Looks at everything again, trust, settings and plugins included. Files that have not
    /// changed are not read.
    pub fn reload(&mut self) {
        self.scan.layout = Layout::read(&self.config).into();
        self.walk_all();
    }

    /// Changes the configuration, such as its trust or its plugins, and reloads.
    pub fn reconfigure(&mut self, change: impl FnOnce(&mut Config)) {
        let limits = self.config.limits;
        change(&mut self.config);
        if self.config.limits != limits {
            self.forest = Forest::default();
        }
        self.bundled_diagnostics = install(&self.config);
        self.reload();
    }

    /// Updates the scan after files or folders were written, created, renamed or removed. The paths
    /// must be absolute. Those that concern no skill are ignored.
    pub fn refresh(&mut self, paths: &[PathBuf]) {
        let layout = &self.scan.layout;
        let changed = self.forest.with_their_links(paths);
        let holds_change = |place: &Path| place.ancestors().any(|above| changed.contains(above));
        // An input may be a folder of plugins, which changes with its entries.
        let has_new_entry = |input: &Path| changed.iter().any(|path| path.parent() == Some(input));
        let has_repaired_link = || self.scan.dead_links.iter().any(|link| link.exists());
        if layout.inputs.iter().any(|input| holds_change(input) || has_new_entry(input))
            || has_repaired_link()
        {
            self.reload();
        } else if self.forest.refresh(&changed, &self.config.limits, &layout.ignored) {
            self.assemble();
        }
    }

    #[cfg(feature = "watch")]
    pub(crate) fn set_watch_diagnostic(&mut self, diagnostic: Option<Diagnostic>) {
        if self.watch_diagnostic != diagnostic {
            self.watch_diagnostic = diagnostic;
            self.assemble();
        }
    }

    fn walk_all(&mut self) {
        let layout = &self.scan.layout;
        self.forest.reload(layout.roots.clone(), &self.config.limits, &layout.ignored);
        self.assemble();
    }

    /// Builds the scan from the trees.
    fn assemble(&mut self) {
        let layout = &self.scan.layout;
        let folder_contents =
            self.forest.trees.iter().flat_map(|tree| tree.folder_contents.values());
        let max = folder_contents.map(|contents| contents.children.len()).sum();
        let mut files = HashSet::with_capacity(max);
        let mut skills = Vec::with_capacity(max);
        let mut linked_files = HashSet::new();
        let mut diagnostics = layout.diagnostics.clone();
        for node in self.forest.nodes() {
            match node {
                Node::Skill(Found { skill, id, target, .. }) => {
                    linked_files.extend(target.clone());
                    if files.insert(*id) {
                        skills.push(Arc::clone(skill));
                    }
                }
                Node::Diagnostic(diagnostic) => diagnostics.push((**diagnostic).clone()),
                Node::Nothing => {}
            }
        }
        diagnostics.extend(self.bundled_diagnostics.iter().chain(&self.watch_diagnostic).cloned());
        let mut reported = HashSet::new();
        diagnostics.retain(|diagnostic| {
            reported.insert((diagnostic.path.clone(), diagnostic.message.clone(), diagnostic.line))
        });

        let is_same = skills.iter().map(Arc::as_ptr).eq(self.scan.found.iter().map(Arc::as_ptr));
        let mut rules = NameSettings::default();
        rules.reserved.clone_from(&self.config.reserved_names);
        rules.visibility = layout.settings.skills.clone().into_iter().collect();
        rules.duplicates = if is_same {
            self.rules.duplicates.clone()
        } else {
            duplicates(&skills, &self.config.limits)
        };
        if rules != self.rules || !is_same {
            self.scan.catalog = Catalog::resolve(skills.clone(), &rules);
            (self.scan.found, self.rules) = (skills.into(), rules);
            tracing::debug!(skills = self.scan.catalog.skills().len(), "the catalog changed");
        }
        self.scan.withheld = layout.withheld.clone();
        let links = diagnostics.iter().filter(|diagnostic| diagnostic.code == Code::BrokenLink);
        self.scan.dead_links =
            links.filter_map(|it| it.path.clone()).filter(|it| !it.exists()).collect();
        self.scan.diagnostics = diagnostics.into();
        self.scan.file_ids = files.into();
        self.scan.linked_files = linked_files.into();
        self.scan.linked_roots =
            self.forest.linked_folders().map(|(real, _)| real.to_owned()).collect();
    }
}
