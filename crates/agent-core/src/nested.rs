//! The nested roots that one session has come across, and the folders that it has looked at.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use discovery_tracker::Touch;
use skill_discovery::{Scan, real_path};
use skill_types::{Catalog, SkillInfo};

use crate::threads::lock;

/// Keeps a long session small. Forgetting costs only a few more look-ups.
const MOST_SEEN: usize = 512;

#[derive(Clone, Debug, Default)]
pub(crate) struct NestedRoots {
    /// Real folders that hold dot-folders, in the order in which they were found.
    owners: Arc<Vec<PathBuf>>,
    /// Facts about the disk, which clones of the session may as well share.
    seen: Arc<Mutex<HashMap<OsString, Arc<Seen>>>>,
}

#[derive(Debug)]
struct Seen {
    /// Set if a link leads to the folder.
    real: Option<PathBuf>,
    /// It and those of the folders above it that hold dot-folders, outermost first.
    owners: Vec<PathBuf>,
}

impl NestedRoots {
    pub(crate) fn owners(&self) -> &[PathBuf] {
        &self.owners
    }

    pub(crate) fn for_subagent(&self) -> Self {
        Self { owners: Arc::clone(&self.owners), seen: Arc::default() }
    }

    /// Adds folders that hold dot-folders, and returns those that are new to the session.
    pub(crate) fn add(&mut self, owners: &[PathBuf]) -> Vec<PathBuf> {
        let is_new = |owner: &&PathBuf| {
            !self.owners.iter().any(|known| known.as_os_str() == owner.as_os_str())
        };
        let new: Vec<_> = owners.iter().filter(is_new).cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(&mut self.owners).extend_from_slice(&new);
        }
        new
    }

    /// Adds to `touches` where links lead them, and returns the new roots that they pass through.
    pub(crate) fn follow(&mut self, touches: &mut Vec<Touch>, scan: &Scan) -> Vec<PathBuf> {
        let mut new = Vec::new();
        for index in 0..touches.len() {
            let Touch { path, is_folder } = &touches[index];
            let target = (!is_folder && path.is_symlink()).then(|| real_path(path));
            let start = target.as_ref().unwrap_or(path);
            let folder = if *is_folder { start } else { start.parent().unwrap_or(start) };
            let seen = self.look_at(folder, scan);
            let name = start.file_name().filter(|_| !is_folder).unwrap_or_default();
            let through_folder =
                seen.real.as_ref().map(|real| real.join(name).components().collect());
            if let Some(path) = target.or(through_folder) {
                touches.push(Touch { path, is_folder: *is_folder });
            }
            new.append(&mut self.add(&seen.owners));
        }
        new
    }

    /// Those of the written files that the scan depends on, by each path that reaches them.
    pub(crate) fn affecting_scan(&self, written: Vec<PathBuf>, scan: &Scan) -> Vec<PathBuf> {
        if written.iter().any(|path| scan.owner_of(path).is_some()) {
            self.forget_disk();
        }
        let real = |path: &PathBuf| {
            Some(self.look_at(path.parent()?, scan).real.as_ref()?.join(path.file_name()?))
        };
        let mut paths: Vec<PathBuf> = written.iter().filter_map(real).collect();
        paths.extend(written);
        paths.retain(|path| scan.depends_on(path));
        paths
    }

    /// The skills of these roots, named so as to displace none of the scan's. `None` if there are none.
    pub(crate) fn catalog(&self, scan: &Scan) -> Option<Catalog> {
        let found = self.owners.iter().filter_map(|folder| scan.nested(folder));
        let mut skills = found.flatten().cloned().peekable();
        skills.peek()?;
        let folders_of = |skill: &SkillInfo| {
            let (owner, project) =
                (skill.origin.owner.as_deref().unwrap_or(Path::new("")), scan.project());
            let inside =
                owner.strip_prefix(&project.cwd).or_else(|_| owner.strip_prefix(&project.root));
            inside.into_iter().flatten().map(|part| part.to_string_lossy().into_owned()).collect()
        };
        Some(scan.catalog.beside(skills, folders_of))
    }

    pub(crate) fn forget_disk(&self) {
        lock(&self.seen).clear();
    }

    fn look_at(&self, folder: &Path, scan: &Scan) -> Arc<Seen> {
        if let Some(seen) = lock(&self.seen).get(folder.as_os_str()) {
            return Arc::clone(seen);
        }
        let real = real_path(folder);
        // A skill's own files may include dot-folders, which are no roots.
        let nearest = real
            .ancestors()
            .filter_map(|path| scan.owner_of(path))
            .last()
            .filter(|owner| owner.starts_with(&scan.project().root));
        let above = nearest.unwrap_or(&real).ancestors().take_while(|dir| scan.is_nested(dir));
        let mut owners: Vec<_> =
            above.filter(|dir| scan.holds_dot_folder(dir)).map(Path::to_owned).collect();
        owners.reverse();
        let facts = Arc::new(Seen { real: (real != folder).then_some(real), owners });
        let mut seen = lock(&self.seen);
        if seen.len() >= MOST_SEEN {
            seen.clear();
        }
        seen.insert(folder.into(), Arc::clone(&facts));
        facts
    }
}
