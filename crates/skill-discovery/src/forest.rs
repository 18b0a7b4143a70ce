//! The trees of several roots, kept up to date together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::Limits;
use crate::root::{Node, Root, Tree};
use crate::walk::Walk;

#[derive(Debug, Default)]
pub(crate) struct Forest {
    pub(crate) trees: Vec<Tree>,
}

impl Forest {
    /// Makes the trees match the roots, and walks them all. Unchanged files are not read again.
    pub(crate) fn reload(&mut self, roots: Vec<Root>, limits: &Limits, ignored: &[PathBuf]) {
        let key = |root: &Root| (root.path.as_os_str().to_owned(), root.kind, root.scope);
        let mut old: HashMap<_, Tree> =
            self.trees.drain(..).map(|tree| (key(&tree.root), tree)).collect();
        let (mut first, mut again) = (Walk::first(limits, ignored), Walk::again(limits, ignored));
        for (index, root) in roots.into_iter().enumerate() {
            let known = if old.is_empty() { None } else { old.remove(&key(&root)) };
            let (walk, mut tree) = match known.filter(|tree| *tree.root == root) {
                Some(tree) => (&mut again, tree),
                None => (&mut first, Tree::new(root.into())),
            };
            walk.add_tree(index, &mut tree);
            self.trees.push(tree);
        }
        first.run(&mut self.trees);
        again.run(&mut self.trees);
    }

    /// Walks only the parts that changes at `paths` can affect, and returns whether there were any.
    /// Pass the paths [with their links](Self::with_their_links).
    pub(crate) fn refresh(
        &mut self,
        paths: &BTreeSet<PathBuf>,
        limits: &Limits,
        ignored: &[PathBuf],
    ) -> bool {
        let mut walk = Walk::again(limits, ignored);
        let mut is_affected = false;
        for (index, tree) in self.trees.iter_mut().enumerate() {
            let root = &tree.root.path;
            let below = paths.range(root.clone()..).take_while(|path| path.starts_with(root));
            let inside: Vec<_> = below.cloned().collect();
            if root.ancestors().any(|above| paths.contains(above)) {
                walk.add_tree(index, tree);
            } else if inside.is_empty() {
                continue;
            } else {
                walk.add_changes(index, tree, &inside);
            }
            is_affected = true;
        }
        walk.run(&mut self.trees);
        is_affected
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.trees.iter().flat_map(Tree::nodes)
    }

    /// The paths, and for each the other paths by which a root reaches it through a link.
    pub(crate) fn with_their_links(&self, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let given: BTreeSet<PathBuf> = paths.iter().cloned().collect();
        let mut all = given.clone();
        let mut add = |real: &Path, seen_as: &Path| {
            let inside =
                given.range(real.to_owned()..).map_while(|path| path.strip_prefix(real).ok());
            all.extend(
                inside
                    .map(|rest| seen_as.components().chain(rest.components()).collect::<PathBuf>()),
            );
            if real.ancestors().any(|above| given.contains(above)) {
                all.insert(seen_as.to_owned());
            }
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

    pub(crate) fn linked_folders(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let folders = self
            .trees
            .iter()
            .flat_map(|tree| tree.folder_contents.values())
            .map(|contents| &contents.folder);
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
}
