//! A root, and the tree of what a walk found below it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skill_types::{Diagnostic, Dialect, Origin, SkillInfo, SkillName, SkillScope};

use crate::disk::Kind;

/// A folder to walk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Root {
    pub(crate) path: PathBuf,
    pub(crate) scope: SkillScope,
    pub(crate) kind: RootKind,
    /// Whether settings or a manifest name this path. It may then be a skill's own folder, or a
    /// file.
    pub(crate) is_named: bool,
    /// Whether skills lie only directly in it, and never in category folders.
    pub(crate) is_flat: bool,
    /// Stands in for the folder's or file's name when the root is itself the skill.
    pub(crate) title: Option<String>,
    pub(crate) origin: Arc<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RootKind {
    Skills,
    Commands(Dialect),
}

impl Root {
    pub(crate) fn new(path: PathBuf, scope: SkillScope, kind: RootKind) -> Self {
        let mut origin = Origin::default();
        origin.root = Some(path.clone());
        Self {
            path,
            scope,
            kind,
            is_named: false,
            is_flat: false,
            title: None,
            origin: origin.into(),
        }
    }

    pub(crate) fn named(self) -> Self {
        Self { is_named: true, ..self }
    }

    pub(crate) fn with_origin(mut self, change: impl FnOnce(&mut Origin)) -> Self {
        change(Arc::make_mut(&mut self.origin));
        self
    }
}

/// A folder that is listed: a root, or a category below one.
#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) root: Arc<Root>,
    pub(crate) parent: Option<Arc<Folder>>,
    pub(crate) path: PathBuf,
    pub(crate) real: PathBuf,
    pub(crate) depth: usize,
    pub(crate) kind: RootKind,
    pub(crate) namespace: Option<SkillName>,
    /// The namespace as the folders spell it, if that differs.
    pub(crate) written_namespace: Option<String>,
}

#[derive(Debug)]
pub(crate) struct FolderContents {
    pub(crate) folder: Arc<Folder>,
    /// In order of name.
    pub(crate) children: Vec<Child>,
}

#[derive(Debug)]
pub(crate) struct Child {
    pub(crate) name: OsString,
    pub(crate) kind: Kind,
    pub(crate) node: Node,
}

/// What an entry turned out to be. A category has a [`FolderContents`] of its own.
#[derive(Clone, Debug, Default)]
pub(crate) enum Node {
    #[default]
    Nothing,
    Skill(Found),
    Diagnostic(Box<Diagnostic>),
}

impl From<Diagnostic> for Node {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnostic(diagnostic.into())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) skill: Arc<SkillInfo>,
    /// Equal for two paths to one real file.
    pub(crate) id: u128,
    /// The stamp of Codex's policy file, if there is one.
    pub(crate) policy: Option<u64>,
    /// Whether the file was old enough, when read, that any later write changes its stamp.
    pub(crate) has_reliable_stamp: bool,
    /// The real file, if a link to the file or to its folder leads there.
    pub(crate) target: Option<Box<Path>>,
}

/// What a walk found below one root.
#[derive(Debug)]
pub(crate) struct Tree {
    pub(crate) root: Arc<Root>,
    /// What the root itself is, when it is not merely a folder to list.
    pub(crate) own: Node,
    /// By path, so that a folder's skills come before those of its categories.
    pub(crate) folder_contents: BTreeMap<PathBuf, FolderContents>,
    /// Whether a limit on entries cut the walk short.
    pub(crate) is_truncated: bool,
}

impl Tree {
    pub(crate) fn new(root: Arc<Root>) -> Self {
        Self { root, own: Node::Nothing, folder_contents: BTreeMap::new(), is_truncated: false }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Node> {
        let children = self.folder_contents.values().flat_map(|contents| &contents.children);
        [&self.own].into_iter().chain(children.map(|child| &child.node))
    }

    pub(crate) fn found(&self) -> impl Iterator<Item = &Found> {
        self.nodes().filter_map(Node::found)
    }

    /// Takes out the listings of `folder` and of all below it.
    pub(crate) fn prune(&mut self, folder: &Path) -> Vec<FolderContents> {
        let below = self.folder_contents.range(folder.to_owned()..).map(|(path, _)| path);
        let below: Vec<_> = below.take_while(|path| path.starts_with(folder)).cloned().collect();
        below.iter().filter_map(|path| self.folder_contents.remove(path)).collect()
    }
}

impl Node {
    pub(crate) fn found(&self) -> Option<&Found> {
        if let Self::Skill(found) = self { Some(found) } else { None }
    }
}
