//! Keeps a scan up to date, reading again only what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet, HashSetExt};
use skill_types::{Catalog, Diagnostic, NameRules, SkillInfo, SkillName, SkillScope};

use crate::layout::Layout;
use crate::root::{Found, Holds, Node, Root, Tree};
use crate::walk::Walk;
use crate::{Config, Limits, Scan, bundled, nested};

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

/// A scan that can follow changes.
#[derive(Debug)]
pub struct Discovery {
    pub(crate) config: Config,
    /// Those of the layout's roots, then those of nested folders.
    pub(crate) trees: Vec<Tree>,
    /// Each nested folder, with the reason if it supplies nothing.
    nested: BTreeMap<PathBuf, Option<Diagnostic>>,
    remote: BTreeMap<SkillName, Vec<Arc<SkillInfo>>>,
    notices: BTreeMap<String, Vec<Diagnostic>>,
    /// What the catalog was resolved from.
    resolved: (Vec<Arc<SkillInfo>>, NameRules),
    pub(crate) scan: Scan,
}

impl Discovery {
    /// Installs the bundled skills, if there are any, and scans.
    pub fn new(config: Config) -> Self {
        let _span = tracing::debug_span!("discover", cwd = %config.cwd.display()).entered();
        let notices = [("bundled".to_owned(), bundled::install(&config))].into();
        let scan = Scan {
            catalog: Catalog::default(),
            withheld: Vec::new(),
            layout: Layout::read(&config).into(),
            nested: Arc::default(),
            problems: Arc::default(),
            linked_roots: Arc::default(),
            linked_files: Arc::default(),
        };
        let (nested, remote, resolved) = Default::default();
        let mut discovery =
            Self { config, trees: Vec::new(), nested, remote, notices, resolved, scan };
        discovery.adopt_roots();
        discovery.assemble();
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
        let layout = Arc::clone(&self.scan.layout);
        self.nested.retain(|folder, _| self.scan.is_nested(folder) && folder.is_dir());
        for (folder, refusal) in &mut self.nested {
            *refusal = nested::refusal(folder, &layout, &self.config);
        }
        let kept = self.adopt_roots();
        let mut walk = Walk::again(&self.config.limits, &layout.ignored);
        kept.into_iter().for_each(|index| walk.add_tree(index, &mut self.trees[index]));
        walk.run(&mut self.trees);
        self.assemble();
    }

    /// Changes the configuration, such as its trust or its plugins, and reloads.
    pub fn reconfigure(&mut self, change: impl FnOnce(&mut Config)) {
        let limits = self.config.limits;
        change(&mut self.config);
        if self.config.limits != limits {
            self.trees.clear();
        }
        self.notices.insert("bundled".to_owned(), bundled::install(&self.config));
        self.reload();
    }

    /// Takes in that files or folders were written, created, renamed or removed. The paths are
    /// absolute; those that bear on no skill are passed over.
    pub fn refresh(&mut self, paths: &[PathBuf]) {
        let layout = Arc::clone(&self.scan.layout);
        let paths = self.with_their_links(paths);
        let holds_change = |place: &Path| place.ancestors().any(|above| paths.contains(above));
        if layout.inputs.iter().any(|input| holds_change(input)) {
            return self.reload();
        }
        let mut walk = Walk::again(&self.config.limits, &layout.ignored);
        let mut is_affected = false;
        for (index, tree) in self.trees.iter_mut().enumerate() {
            let root = &tree.root.path;
            let inside: Vec<_> = paths
                .range(root.clone()..)
                .take_while(|path| path.starts_with(root))
                .cloned()
                .collect();
            if holds_change(root) {
                walk.add_tree(index, tree);
            } else if inside.is_empty() {
                continue;
            } else {
                walk.add_changes(index, tree, &inside);
            }
            is_affected = true;
        }
        if is_affected {
            walk.run(&mut self.trees);
            self.assemble();
        }
    }

    /// The paths, and for each the other paths by which a root reaches it through a link.
    fn with_their_links(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let given: BTreeSet<PathBuf> = paths.iter().cloned().collect();
        let mut all = given.clone();
        let mut add = |real: &Path, seen_as: &Path| {
            let inside =
                given.range(real.to_owned()..).map_while(|path| path.strip_prefix(real).ok());
            all.extend(
                inside
                    .map(|rest| seen_as.components().chain(rest.components()).collect::<PathBuf>()),
            );
            all.extend(
                real.ancestors().any(|above| given.contains(above)).then(|| seen_as.to_owned()),
            );
        };
        for (real, seen_as) in self.links() {
            add(real, seen_as);
        }
        all
    }

    /// Each real folder or file that a link in a root leads to, and the path by which it is known.
    pub(crate) fn links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let files = self.trees.iter().flat_map(Tree::found).filter_map(|found| {
            let (real, seen_as) = (found.target.as_deref()?, found.skill.location.file()?);
            let is_whole_folder = real.file_name() == seen_as.file_name();
            if is_whole_folder {
                real.parent().zip(seen_as.parent())
            } else {
                Some((real, seen_as))
            }
        });
        self.linked_folders().chain(files)
    }

    fn linked_folders(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let folders = self
            .trees
            .iter()
            .flat_map(|tree| tree.listings.values())
            .map(|listing| &listing.folder);
        let linked = folders.filter(|folder| {
            let through_parent = || {
                folder.parent.as_ref().is_some_and(|up| {
                    up.depth > 0
                        && folder.real.parent() == Some(&up.real)
                        && folder.real.file_name() == folder.path.file_name()
                })
            };
            folder.real.as_os_str() != folder.path.as_os_str() && !through_parent()
        });
        linked.map(|folder| (&*folder.real, &*folder.path))
    }

    /// Reads the dot-folders of a folder inside the project, if trust and git allow it, and keeps
    /// them up to date from now on. Their skills are in [`Scan::nested`], not in the catalog.
    pub fn add_nested(&mut self, real_folder: &Path) {
        if self.scan.is_nested(real_folder) && !self.nested.contains_key(real_folder) {
            let refusal = nested::refusal(real_folder, &self.scan.layout, &self.config);
            self.nested.insert(real_folder.to_owned(), refusal);
            self.adopt_roots();
            self.assemble();
        }
    }

    /// Adds every nested folder of the project, as far as the limit `entries` reaches.
    pub(crate) fn add_all_nested(&mut self) {
        let mut walk = ignore::WalkBuilder::new(&self.scan.project().root);
        walk.git_global(false).parents(false).ignore(false).require_git(false);
        let is_entered = |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.file_name() != "node_modules"
        };
        let folders =
            walk.filter_entry(is_entered).build().flatten().take(self.config.limits.entries);
        for folder in folders.map(ignore::DirEntry::into_path) {
            if self.scan.is_nested(&folder) && self.scan.holds_dot_folder(&folder) {
                let refusal = nested::refusal(&folder, &self.scan.layout, &self.config);
                self.nested.insert(folder, refusal);
            }
        }
        self.adopt_roots();
    }

    /// Puts the skills of a source that is not on this disk into the catalog, in place of those
    /// that it had. Without skills, the source leaves.
    pub fn set_remote(&mut self, label: &SkillName, skills: Vec<Arc<SkillInfo>>) {
        self.remote.insert(label.clone(), skills);
        self.remote.retain(|_, skills| !skills.is_empty());
        self.assemble();
    }

    /// Adds findings from outside, such as a source's, to the scan's own. They replace earlier
    /// ones on the same `topic`.
    pub fn set_notices(&mut self, topic: &str, notices: Vec<Diagnostic>) {
        if self.notices.get(topic).map_or(&[][..], Vec::as_slice) != notices {
            self.notices.insert(topic.to_owned(), notices);
            self.assemble();
        }
    }

    /// Makes the trees match the roots. Walks the new ones, and returns where the others are.
    fn adopt_roots(&mut self) -> Vec<usize> {
        let layout = &self.scan.layout;
        let allowed = self.nested.iter().filter(|(_, refusal)| refusal.is_none());
        let nested = allowed.flat_map(|(folder, _)| layout.roots_in(folder, SkillScope::Local));
        let key = |root: &Root| (root.path.as_os_str().to_owned(), root.holds, root.scope);
        let mut old: HashMap<_, Tree> =
            self.trees.drain(..).map(|tree| (key(&tree.root), tree)).collect();
        let mut walk = Walk::first(&self.config.limits, &layout.ignored);
        let mut kept = Vec::new();
        for (index, root) in layout.roots.iter().cloned().chain(nested).enumerate() {
            let known = (!old.is_empty()).then(|| old.remove(&key(&root))).flatten();
            if let Some(tree) = known.filter(|tree| *tree.root == root) {
                kept.push(index);
                self.trees.push(tree);
            } else {
                let mut tree = Tree::new(root.into());
                walk.add_tree(index, &mut tree);
                self.trees.push(tree);
            }
        }
        walk.run(&mut self.trees);
        kept
    }

    /// Builds the scan from the trees.
    fn assemble(&mut self) {
        let layout = &self.scan.layout;
        let listings = self.trees.iter().flat_map(|tree| tree.listings.values());
        let most = listings.map(|listing| listing.children.len()).sum();
        let mut files = HashSet::with_capacity(most);
        let mut skills = Vec::with_capacity(most);
        let mut nested: BTreeMap<_, Vec<_>> =
            self.nested.keys().map(|dir| (dir.clone(), Vec::new())).collect();
        let mut linked_files = HashSet::new();
        let mut problems = layout.problems.clone();
        for (index, tree) in self.trees.iter().enumerate() {
            let owner = tree.root.origin.owner.as_ref().filter(|_| index >= layout.roots.len());
            let into = owner.and_then(|owner| nested.get_mut(owner)).unwrap_or(&mut skills);
            tree.nodes().for_each(|node| match node {
                Node::Skill(Found { skill, id, target, .. }) => {
                    linked_files.extend(target.clone());
                    into.extend(files.insert(*id).then(|| Arc::clone(skill)));
                }
                Node::Problem(problem) => problems.push((**problem).clone()),
                Node::Nothing => {}
            });
        }
        skills.extend(self.remote.values().flatten().cloned());
        problems
            .extend(self.nested.values().flatten().chain(self.notices.values().flatten()).cloned());
        let mut reported = HashSet::new();
        problems.retain(|problem| {
            reported.insert((problem.path.clone(), problem.message.clone(), problem.line))
        });

        let rules = NameRules {
            reserved: self.config.reserved_names.clone(),
            visibility: layout.settings.skills.clone(),
        };
        let (before, old_rules) = &self.resolved;
        if rules != *old_rules || !skills.iter().map(Arc::as_ptr).eq(before.iter().map(Arc::as_ptr))
        {
            self.scan.catalog = Catalog::resolve(skills.clone(), &rules);
            self.resolved = (skills, rules);
            tracing::debug!(skills = self.scan.catalog.skills().len(), "the catalog changed");
        }
        self.scan.withheld = layout.withheld.clone();
        self.scan.nested = nested.into();
        self.scan.problems = problems.into();
        self.scan.linked_files = linked_files.into();
        self.scan.linked_roots = self.linked_folders().map(|(real, _)| real.to_owned()).collect();
    }
}
