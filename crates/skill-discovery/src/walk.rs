//! Walks many roots at once, level by level, with a result that threads cannot reorder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::SystemTime;

use skill_support::parallel;

use crate::Limits;
use crate::disk::{self, Handle, Kind, Links};
use crate::file::SKILL_FILE;
use crate::root::{Child, Folder, FolderContents, Node, Tree};
use crate::visit::{self, Visited, Visitor, WalkContext, is_over_entry_limit};

/// Entries in one job.
const CHUNK: usize = 8;
/// The number of entries that makes another thread worth starting.
const PER_THREAD: usize = 24;

/// A walk over some trees: say what to visit, then [`run`](Self::run).
pub(crate) struct Walk<'a> {
    context: WalkContext<'a>,
    /// Entries yet to visit, with the index of their tree.
    level: Vec<(usize, FolderContents)>,
}

impl<'a> Walk<'a> {
    pub(crate) fn first(limits: &'a Limits, ignored: &'a [PathBuf]) -> Self {
        let known = Default::default();
        let context =
            WalkContext { limits, ignored, known, now: SystemTime::now(), is_rescan: false };
        Self { context, level: Vec::new() }
    }

    pub(crate) fn again(limits: &'a Limits, ignored: &'a [PathBuf]) -> Self {
        let mut walk = Self::first(limits, ignored);
        walk.context.is_rescan = true;
        walk
    }

    /// Visits a whole tree.
    pub(crate) fn add_tree(&mut self, index: usize, tree: &mut Tree) {
        let old = std::mem::replace(tree, Tree::new(Arc::clone(&tree.root)));
        self.remember(old.own);
        self.remember_all(old.folder_contents.into_values());
        let root = &tree.root;
        let (Some(parent), Some(name)) = (root.path.parent(), root.path.file_name()) else {
            return;
        };
        let stand_in = Folder {
            root: Arc::clone(root),
            parent: None,
            path: parent.to_owned(),
            real: parent.to_owned(),
            depth: 0,
            kind: root.kind,
            namespace: root.origin.plugin.as_ref().map(|plugin| plugin.name.clone()),
            written_namespace: None,
        };
        self.add_entries(index, stand_in.into(), [name.to_owned()]);
    }

    /// Visits as little of a tree as accounts for changes at `paths`, which lie in it.
    pub(crate) fn add_changes(&mut self, index: usize, tree: &mut Tree, paths: &[PathBuf]) {
        let entry_for = |path: &PathBuf| -> Option<PathBuf> {
            let is_listed = |path: &&Path| {
                path.parent().is_some_and(|up| tree.folder_contents.contains_key(up))
            };
            let entry = path.ancestors().find(is_listed)?;
            // A `SKILL.md` turns the category that holds it into a skill.
            let is_skill_file = entry.file_name()?.eq_ignore_ascii_case(SKILL_FILE);
            let entry = if is_skill_file { entry.parent().filter(is_listed)? } else { entry };
            Some(entry.to_owned())
        };
        let entries: Option<BTreeSet<PathBuf>> = paths.iter().map(entry_for).collect();
        let Some(entries) = entries.filter(|_| !tree.is_truncated) else {
            return self.add_tree(index, tree);
        };
        let mut entries = Vec::from_iter(entries);
        entries.dedup_by(|inner, outer| inner.starts_with(outer));
        for siblings in entries.chunk_by(|a, b| a.parent() == b.parent()) {
            for entry in siblings {
                self.remember_all(tree.prune(entry));
            }
            let Some(contents) =
                siblings[0].parent().and_then(|up| tree.folder_contents.get_mut(up))
            else {
                continue;
            };
            let names: Vec<OsString> =
                siblings.iter().filter_map(|e| e.file_name()).map(Into::into).collect();
            for old in
                contents.children.extract_if(.., |child| names.binary_search(&child.name).is_ok())
            {
                self.remember(old.node);
            }
            self.add_entries(index, Arc::clone(&contents.folder), names);
        }
    }

    fn add_entries(
        &mut self,
        index: usize,
        folder: Arc<Folder>,
        names: impl IntoIterator<Item = OsString>,
    ) {
        let child = |name: OsString| {
            let kind = match Handle::default().stat(&folder.path.join(&name), Links::Keep) {
                Err(error) if disk::is_absent(&error) => return None,
                stat => stat.map_or(Kind::Folder, |stat| stat.kind),
            };
            Some(Child { name, kind, node: Node::Nothing })
        };
        let children: Vec<Child> = names.into_iter().filter_map(child).collect();
        if !children.is_empty() {
            self.level.push((index, FolderContents { folder, children }));
        }
    }

    fn remember(&mut self, node: Node) {
        if let Node::Skill(found) = node
            && let Some(path) = found.skill.location.file()
        {
            self.context.known.insert(path.into(), found);
        }
    }

    fn remember_all(&mut self, folder_contents: impl IntoIterator<Item = FolderContents>) {
        let children = folder_contents.into_iter().flat_map(|contents| contents.children);
        for child in children {
            self.remember(child.node);
        }
    }

    pub(crate) fn run(mut self, trees: &mut [Tree]) {
        let limits = self.context.limits;
        let entries_in =
            |tree: &Tree| tree.folder_contents.values().map(|l| l.children.len()).sum::<usize>();
        let mut remaining: Vec<_> =
            trees.iter().map(|tree| limits.entries.saturating_sub(entries_in(tree))).collect();
        while !self.level.is_empty() {
            let listed: Vec<_> = trees.iter().map(|_| AtomicUsize::new(0)).collect();
            let mut next = self.visit_level(&listed);
            for (index, contents) in self.level.drain(..) {
                merge(&mut trees[index], contents);
            }
            for (tree, _) in trees
                .iter_mut()
                .zip(&listed)
                .filter(|(_, listed)| is_over_entry_limit(listed, limits))
            {
                tree.own = visit::too_many_entries(&tree.root.path, limits).into();
                tree.is_truncated = true;
            }
            next.retain(|(index, _)| !is_over_entry_limit(&listed[*index], limits));
            next.sort_unstable_by(|a, b| {
                (a.0, a.1.folder.path.as_os_str()).cmp(&(b.0, b.1.folder.path.as_os_str()))
            });
            for (index, contents) in next {
                if let Some(left) = remaining[index].checked_sub(contents.children.len()) {
                    remaining[index] = left;
                    self.level.push((index, contents));
                } else {
                    trees[index].own =
                        visit::too_many_entries(&contents.folder.path, limits).into();
                    trees[index].is_truncated = true;
                }
            }
        }
    }

    /// Fills in the nodes of this level, and returns the categories that it holds.
    fn visit_level(&mut self, listed: &[AtomicUsize]) -> Vec<(usize, FolderContents)> {
        #[derive(Default)]
        struct Worker {
            open: Option<Arc<Folder>>,
            disk: Handle,
            head: Vec<u8>,
            categories: Vec<(usize, FolderContents)>,
        }
        let context = &self.context;
        let entries: usize = self.level.iter().map(|(_, contents)| contents.children.len()).sum();
        let jobs =
            self.level.iter_mut().flat_map(|(index, FolderContents { folder, children })| {
                let (index, folder) = (*index, &*folder);
                children.chunks_mut(CHUNK).map(move |chunk| (index, folder, chunk))
            });
        let workers = parallel::for_each(
            jobs,
            entries / PER_THREAD,
            |worker: &mut Worker, (index, parent, chunk)| {
                if !worker.open.as_ref().is_some_and(|open| Arc::ptr_eq(open, parent)) {
                    worker.disk = if chunk.len() > 2 {
                        Handle::below(&parent.path)
                    } else {
                        Handle::default()
                    };
                    worker.open = Some(Arc::clone(parent));
                }
                let mut visitor = Visitor {
                    context,
                    parent,
                    disk: &worker.disk,
                    head: &mut worker.head,
                    listed: &listed[index],
                };
                for child in chunk {
                    match visitor.visit(&child.name, child.kind) {
                        Visited::Node(node) => child.node = node,
                        Visited::Category(contents) => worker.categories.push((index, contents)),
                    }
                }
            },
        );
        workers.into_iter().flat_map(|worker| worker.categories).collect()
    }
}

fn merge(tree: &mut Tree, mut contents: FolderContents) {
    if contents.folder.depth == 0 {
        tree.own = contents.children.pop().map(|child| child.node).unwrap_or_default();
    } else if let Some(known) = tree.folder_contents.get_mut(&contents.folder.path) {
        for child in contents.children {
            let at = known.children.partition_point(|other| other.name < child.name);
            known.children.insert(at, child);
        }
    } else {
        tree.folder_contents.insert(contents.folder.path.clone(), contents);
    }
}
