//! The nested roots that one session has come across.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use discovery_tracker::{Catalogs, Touch};
use skill_discovery::Scan;
use skill_support::fs::real_path;
use skill_types::{Catalog, SkillInfo, SkillName};

use crate::snapshot::Snapshot;

/// Real folders that hold roots, in the order in which they were found.
#[derive(Clone, Debug, Default)]
pub(crate) struct NestedFolders(Arc<Vec<PathBuf>>);

impl NestedFolders {
    pub(crate) fn as_slice(&self) -> &[PathBuf] {
        &self.0
    }

    /// Adds folders, and says whether any was new to the session.
    pub(crate) fn add(&mut self, folders: &[PathBuf]) -> bool {
        if folders.is_empty() {
            return false;
        }
        let mut known: HashSet<_> = self.0.iter().map(|folder| folder.as_os_str()).collect();
        let new = folders.iter().filter(|folder| known.insert(folder.as_os_str()));
        let new: Vec<_> = new.cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(&mut self.0).extend_from_slice(&new);
        }
        !new.is_empty()
    }

    /// The skills of these roots, named so as to displace none of `others`.
    pub(crate) fn catalog(&self, snapshot: &Snapshot, others: &Catalogs) -> Catalog {
        let Snapshot { scan, nested, .. } = snapshot;
        let folders_of = |skill: &SkillInfo| {
            let (owner, project) =
                (skill.origin.owner.as_deref().unwrap_or(Path::new("")), scan.project());
            let inside =
                owner.strip_prefix(&project.cwd).or_else(|_| owner.strip_prefix(&project.root));
            inside.into_iter().flatten().map(|part| part.to_string_lossy().into_owned()).collect()
        };
        let holder_of = |name: &SkillName| others.get(name.as_str()).cloned();
        scan.catalog.extension(nested.skills_in(&self.0, scan), holder_of, folders_of)
    }
}

/// The folders with roots that some touches pass through, outermost first, each with the number of
/// its roots. Nothing is remembered from one event to the next, since a checkout may add a root at
/// any time. Where links lead the touches is added to them.
pub(crate) fn folders_along(touches: &mut Vec<Touch>, scan: &Scan) -> Vec<(PathBuf, usize)> {
    let (mut found, mut looked_at) = (Vec::new(), HashSet::new());
    for index in 0..touches.len() {
        let Touch { path, is_folder, .. } = &touches[index];
        let (real, is_folder) = (real_path(path), *is_folder);
        let folder = if is_folder { &real } else { real.parent().unwrap_or(&real) };
        // A skill's own files may include dot-folders, which are no roots.
        let owners = std::iter::successors(scan.owner_of(folder), |owner| scan.owner_of(owner));
        let outermost = owners.filter(|owner| owner.starts_with(&scan.project().root)).last();
        let above = outermost.unwrap_or(folder).ancestors().take_while(|dir| scan.is_nested(dir));
        let unseen: Vec<_> = above.take_while(|dir| looked_at.insert(dir.to_path_buf())).collect();
        for dir in unseen.into_iter().rev().take_while(|dir| dir.is_dir()) {
            if let count @ 1.. = scan.count_roots_in(dir) {
                found.push((dir.to_owned(), count));
            }
        }
        if real != *path {
            touches.push(Touch::new(real, is_folder));
        }
    }
    found
}

/// Those of the written files that the library's skills depend on, by each path that reaches them.
pub(crate) fn affecting_skills(written: Vec<PathBuf>, snapshot: &Snapshot) -> Vec<PathBuf> {
    let Snapshot { scan, nested, .. } = snapshot;
    let in_real_folder = |path: &PathBuf| Some(real_path(path.parent()?).join(path.file_name()?));
    let mut paths: Vec<PathBuf> = written.iter().filter_map(in_real_folder).collect();
    paths.extend(written);
    paths.retain(|path| scan.depends_on(path) || nested.depends_on(path, scan));
    paths
}
