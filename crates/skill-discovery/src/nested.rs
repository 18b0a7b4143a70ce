//! The roots that lie deeper in a project, which sessions come across as they touch files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use skill_types::{Code, Diagnostic, Severity, SkillInfo, SkillScope};

use crate::forest::Forest;
use crate::gitignore::is_ignored;
use crate::layout::Layout;
use crate::project::is_repository;
use crate::resources::own_place;
use crate::root::{Found, Node};
use crate::trust_file::TrustFile;
use crate::{Config, Discovery, Project, Scan};

/// The dot-folders of folders inside a project, as far as trust and git allow reading them. Each
/// folder is read apart from the others, so that sessions can share one set and take different parts.
#[derive(Debug, Default)]
pub struct NestedRoots {
    pub(crate) forests: BTreeMap<PathBuf, Forest>,
    /// The layout under which they were read.
    layout: Option<Arc<Layout>>,
    scan: NestedScan,
}

/// What [`NestedRoots`] holds at one moment. Immutable, and cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct NestedScan(Arc<BTreeMap<PathBuf, Arc<NestedFolder>>>);

#[derive(Debug)]
struct NestedFolder {
    /// What [`Scan::count_roots_in`] gave.
    roots: usize,
    found: Vec<Found>,
    diagnostics: Vec<Diagnostic>,
    /// The real files and folders that its links lead to.
    linked: Vec<PathBuf>,
}

impl NestedRoots {
    /// The current result.
    pub fn scan(&self) -> &NestedScan {
        &self.scan
    }

    /// Reads these real folders, or reads them again, and keeps them up to date from now on.
    pub fn add(&mut self, folders: &[PathBuf], discovery: &Discovery) {
        let Discovery { config, scan, .. } = discovery;
        self.layout.get_or_insert_with(|| Arc::clone(&scan.layout));
        for folder in folders {
            if !scan.is_nested(folder) || !folder.is_dir() {
                self.forests.remove(folder);
                Arc::make_mut(&mut self.scan.0).remove(folder);
                continue;
            }
            let withheld = why_withheld(folder, &scan.layout, config);
            let roots = match withheld {
                None => scan.layout.roots_in(folder, SkillScope::Local),
                Some(_) => Vec::new(),
            };
            let count = scan.count_roots_in(folder);
            let forest = self.forests.entry(folder.clone()).or_default();
            forest.reload(roots, &config.limits, &scan.layout.ignored);
            self.scan.insert(folder, forest, count, withheld);
        }
    }

    /// Follows a discovery that was just updated. If it was reloaded, so is every folder here.
    /// Otherwise only `changed`, which are absolute paths, are looked at again.
    pub fn follow(&mut self, discovery: &Discovery, changed: &[PathBuf]) {
        let Discovery { config, scan, .. } = discovery;
        if self.layout.take_if(|layout| !Arc::ptr_eq(layout, &scan.layout)).is_some() {
            return self.add(&Vec::from_iter(self.forests.keys().cloned()), discovery);
        }
        for (folder, forest) in &mut self.forests {
            let changed = forest.with_their_links(changed);
            if forest.refresh(&changed, &config.limits, &scan.layout.ignored) {
                self.scan.insert(folder, forest, scan.count_roots_in(folder), None);
            }
        }
    }

    /// Every nested folder of the project, as far as the limit `entries` reaches.
    pub(crate) fn all(discovery: &Discovery) -> Self {
        let Discovery { config, scan, .. } = discovery;
        let mut walk = ignore::WalkBuilder::new(&scan.project().root);
        walk.git_global(false).parents(false).ignore(false).require_git(false);
        let is_entered = |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.file_name() != "node_modules"
        };
        let folders = walk.filter_entry(is_entered).build().flatten().take(config.limits.entries);
        let mut folders: Vec<_> = folders.map(ignore::DirEntry::into_path).collect();
        folders.retain(|folder| scan.is_nested(folder) && scan.count_roots_in(folder) > 0);
        let mut all = Self::default();
        all.add(&folders, discovery);
        all
    }
}

impl NestedScan {
    /// What [`Scan::count_roots_in`] gave when the folder was read. `None` if it never was.
    pub fn count_roots_in(&self, folder: &Path) -> Option<usize> {
        Some(self.0.get(folder)?.roots)
    }

    /// The skills of these folders. A file that several of them reach counts once, and not at all
    /// if `scan` has it.
    pub fn skills_in(&self, folders: &[PathBuf], scan: &Scan) -> Vec<Arc<SkillInfo>> {
        let mut seen = HashSet::default();
        let found = folders.iter().filter_map(|it| self.0.get(it)).flat_map(|it| &it.found);
        let new = found.filter(|found| !scan.file_ids.contains(&found.id) && seen.insert(found.id));
        new.map(|found| Arc::clone(&found.skill)).collect()
    }

    /// The skill whose [own place](crate::own_place) this is.
    pub fn skill_at(&self, place: &Path, scan: &Scan) -> Option<&Arc<SkillInfo>> {
        let mut skills = self.0.get(scan.owner_of(place)?)?.found.iter().map(|found| &found.skill);
        skills.find(|skill| own_place(skill) == Some(place))
    }

    /// The diagnostics about what did not load, and about each skill that did.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.0.values().flat_map(|folder| {
            let of_skills = folder.found.iter().flat_map(|found| found.skill.diagnostics());
            folder.diagnostics.iter().cloned().chain(of_skills)
        })
    }

    /// Whether writing this file could change any of it. This does not ask the disk.
    pub fn depends_on(&self, path: &Path, scan: &Scan) -> bool {
        let mut linked = self.0.values().flat_map(|folder| &folder.linked);
        scan.owner_of(path).is_some_and(|owner| self.0.contains_key(owner))
            || linked.any(|real| path.starts_with(real))
    }

    fn insert(&mut self, path: &Path, forest: &Forest, roots: usize, withheld: Option<Diagnostic>) {
        let linked = forest.links().map(|(real, _)| real.to_owned()).collect();
        let mut folder = NestedFolder {
            roots,
            linked,
            diagnostics: Vec::from_iter(withheld),
            found: Vec::new(),
        };
        for node in forest.nodes() {
            match node {
                Node::Skill(found) => folder.found.push(found.clone()),
                Node::Diagnostic(diagnostic) => folder.diagnostics.push((**diagnostic).clone()),
                Node::Nothing => {}
            }
        }
        Arc::make_mut(&mut self.0).insert(path.to_owned(), folder.into());
    }
}

/// Why the dot-folders in `folder`, which lies below the project's root, must not be read.
pub(crate) fn why_withheld(folder: &Path, layout: &Layout, config: &Config) -> Option<Diagnostic> {
    let withheld = |why: &str| {
        Diagnostic::new(Code::Withheld, format!("its skills are not read: {why}")).at(folder)
    };
    if !layout.is_trusted {
        return Some(withheld("the project is not trusted"));
    }
    let root = &layout.project.root;
    let below_root = folder.ancestors().take_while(|dir| dir != root);
    let is_trusted = |dir: &Path| {
        let own = Project::around(dir.to_owned(), None);
        // A worktree of this very repository would only bring a second copy of its skills.
        own.trust_key != layout.project.trust_key
            && TrustFile::of(config)
                .is_some_and(|file| file.load().is_ok_and(|mut all| all.approvals(&own).is_some()))
    };
    if below_root.filter(|dir| is_repository(dir)).any(|dir| !is_trusted(dir)) {
        return Some(withheld("it is a repository of its own, and not trusted as such"));
    }
    if !is_ignored(folder, root, layout.home.as_deref(), &config.limits) {
        return None;
    }
    let mut note = withheld("git ignores the folder");
    note.severity = Severity::Note;
    Some(note)
}
