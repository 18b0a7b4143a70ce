//! Keeps a scan up to date, reading again only what changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};
use skill_types::{Catalog, Diagnostic, NameRules, SkillInfo, SkillScope};

use crate::forest::Forest;
use crate::layout::Layout;
use crate::root::{Found, Holds, Node, Root, Tree};
use crate::walk::Walk;
use crate::{Config, Limits, Scan, bundled};

/// Scans once.
pub fn discover(config: Config) -> Scan {
    Discovery::new(config).scan
}

/// Reads one file, or every skill and command beneath a folder, without regard to scope, trust or
/// clashes. This is for checking files; a host loads them with [`discover`].
pub fn scan_path(path: &Path, limits: &Limits) -> Vec<Result<Arc<SkillInfo>, Diagnostic>> {
    let path = if path.file_name().is_some() { path.to_owned() } else { crate::real_path(path) };
    let path: PathBuf = std::path::absolute(&path).unwrap_or(path).components().collect();
    if let Err(error) = path.symlink_metadata() {
        return vec![Err(crate::disk::unreadable(&path, &error))];
    }
    // The roots themselves may lie some way down.
    let limits = Limits { depth: limits.depth.saturating_mul(2), ..*limits };
    let walk = |holds| {
        let mut trees =
            [Tree::new(Root::new(path.clone(), SkillScope::Local, holds).named().into())];
        let mut walk = Walk::first(&limits, &[]);
        walk.add_tree(0, &mut trees[0]);
        walk.run(&mut trees);
        let mut seen = HashSet::new();
        let results = trees[0].nodes().filter_map(|node| match node {
            Node::Skill(found) => seen.insert(found.id).then(|| Ok(Arc::clone(&found.skill))),
            Node::Problem(problem) => Some(Err((**problem).clone())),
            Node::Nothing => None,
        });
        results.collect::<Vec<_>>()
    };
    let found = walk(Holds::Anything);
    if found.is_empty() && !crate::project::is_repository(&path) {
        walk(Holds::Commands)
    } else {
        found
    }
}

/// A scan that can follow changes. [`NestedRoots`](crate::NestedRoots) does the same for the roots
/// that sessions come across.
#[derive(Debug)]
pub struct Discovery {
    pub(crate) config: Config,
    pub(crate) forest: Forest,
    bundled_problems: Vec<Diagnostic>,
    watch_problem: Option<Diagnostic>,
    /// What the catalog was resolved under.
    rules: NameRules,
    pub(crate) scan: Scan,
}

impl Discovery {
    /// Installs the bundled skills, if there are any, and scans.
    pub fn new(config: Config) -> Self {
        let _span = tracing::debug_span!("discover", cwd = %config.cwd.display()).entered();
        let mut discovery = Self {
            bundled_problems: bundled::install(&config),
            scan: Scan::of(Layout::read(&config)),
            forest: Forest::default(),
            watch_problem: None,
            rules: NameRules::default(),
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
        self.bundled_problems = bundled::install(&self.config);
        self.reload();
    }

    /// Takes in that files or folders were written, created, renamed or removed. The paths are
    /// absolute; those that bear on no skill are passed over.
    pub fn refresh(&mut self, paths: &[PathBuf]) {
        let layout = &self.scan.layout;
        let changed = self.forest.with_their_links(paths);
        let holds_change = |place: &Path| place.ancestors().any(|above| changed.contains(above));
        if layout.inputs.iter().any(|input| holds_change(input)) {
            self.reload();
        } else if self.forest.refresh(&changed, &self.config.limits, &layout.ignored) {
            self.assemble();
        }
    }

    #[cfg(feature = "watch")]
    pub(crate) fn set_watch_problem(&mut self, problem: Option<Diagnostic>) {
        if self.watch_problem != problem {
            self.watch_problem = problem;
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
        let listings = self.forest.trees.iter().flat_map(|tree| tree.listings.values());
        let most = listings.map(|listing| listing.children.len()).sum();
        let mut files = HashSet::with_capacity(most);
        let mut skills = Vec::with_capacity(most);
        let mut linked_files = HashSet::new();
        let mut problems = layout.problems.clone();
        self.forest.nodes().for_each(|node| match node {
            Node::Skill(Found { skill, id, target, .. }) => {
                linked_files.extend(target.clone());
                if files.insert(*id) {
                    skills.push(Arc::clone(skill));
                }
            }
            Node::Problem(problem) => problems.push((**problem).clone()),
            Node::Nothing => {}
        });
        problems.extend(self.bundled_problems.iter().chain(&self.watch_problem).cloned());
        let mut reported = HashSet::new();
        problems.retain(|problem| {
            reported.insert((problem.path.clone(), problem.message.clone(), problem.line))
        });

        let rules = NameRules {
            reserved: self.config.reserved_names.clone(),
            visibility: layout.settings.skills.clone(),
        };
        let is_same = skills.iter().map(Arc::as_ptr).eq(self.scan.found.iter().map(Arc::as_ptr));
        if rules != self.rules || !is_same {
            self.scan.catalog = Catalog::resolve(skills.clone(), &rules);
            (self.scan.found, self.rules) = (skills.into(), rules);
            tracing::debug!(skills = self.scan.catalog.skills().len(), "the catalog changed");
        }
        self.scan.withheld = layout.withheld.clone();
        self.scan.problems = problems.into();
        self.scan.file_ids = files.into();
        self.scan.linked_files = linked_files.into();
        self.scan.linked_roots =
            self.forest.linked_folders().map(|(real, _)| real.to_owned()).collect();
    }
}
