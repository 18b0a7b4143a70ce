//! From tool calls to open gates, nested roots and skills that the agent wrote or read itself.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use discovery_tracker::Touch;
use skill_discovery::{Discovery, Scan, real_path};
use skill_types::SkillInfo;

use super::Session;
use crate::library::lock;
use crate::{Access, Effect, Reply, ToolCall};

/// Keeps a long session small. Forgetting costs only a few more look-ups.
const MOST_SEEN: usize = 512;

#[derive(Clone, Debug, Default)]
pub(super) struct Folders {
    /// Real folders that hold dot-folders, in the order in which they were found.
    pub(super) nested: Arc<Vec<PathBuf>>,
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

impl Folders {
    pub(super) fn forget_disk(&self) {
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

impl Session {
    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        self.catch_up();
        let (mut touches, mut written, mut read) = (Vec::new(), Vec::new(), Vec::new());
        let mut may_have_written = false;
        for call in calls.iter().filter(|call| !call.failed) {
            let Some((access, texts)) = self.options().tools.read(call) else { continue };
            if access == Access::Shell {
                may_have_written |= texts.iter().any(|line| {
                    ["skill", "SKILL", "commands"].iter().any(|word| line.contains(word))
                });
                continue;
            }
            let is_partial = || {
                ["offset", "limit", "start_line", "end_line"]
                    .iter()
                    .any(|key| call.input.get(key).is_some_and(|value| !value.is_null()))
            };
            for text in texts {
                let path = self.tracker.workspace().absolute(Path::new(&*text));
                match access {
                    Access::Read if is_skill_file(&path) && !is_partial() => {
                        read.push(path.clone());
                    }
                    Access::Edit | Access::Write | Access::Patch => written.push(path.clone()),
                    _ => {}
                }
                touches.push(Touch { path, is_folder: access == Access::List });
            }
        }
        if may_have_written {
            self.folders.forget_disk();
            self.library.update(Discovery::reload);
        }
        self.notice_writes(written);
        self.touch(touches);
        read.iter().for_each(|path| self.notice_read(path));
        self.poll()
    }

    /// Takes paths that were touched in some other way, such as files that the user attached.
    pub fn touched(&mut self, touches: &[Touch]) -> Reply {
        let absolute = |touch: &Touch| Touch {
            path: self.tracker.workspace().absolute(&touch.path),
            ..*touch
        };
        self.touch(touches.iter().map(absolute).collect());
        self.poll()
    }

    fn touch(&mut self, mut touches: Vec<Touch>) {
        self.catch_up();
        for index in 0..touches.len() {
            let Touch { path, is_folder } = &touches[index];
            let target = (!is_folder && path.is_symlink()).then(|| real_path(path));
            let start = target.as_ref().unwrap_or(path);
            let folder = if *is_folder { start } else { start.parent().unwrap_or(start) };
            let seen = self.folders.look_at(folder, &self.snapshot.scan);
            let name = start.file_name().filter(|_| !is_folder);
            let through_folder = seen
                .real
                .as_ref()
                .map(|real| real.join(name.unwrap_or_default()).components().collect());
            touches.extend(target.or(through_folder).map(|path| Touch { path, ..touches[index] }));
            self.add_nested(&seen.owners);
        }
        let skills = self.tracker.activate_for_paths(&touches);
        if !skills.is_empty() {
            tracing::debug!(?skills, "gates opened");
            self.unreported.push(Effect::Activated { skills });
        }
    }

    pub(super) fn add_nested(&mut self, owners: &[PathBuf]) {
        let is_new = |owner: &&PathBuf| {
            !self.folders.nested.iter().any(|known| known.as_os_str() == owner.as_os_str())
        };
        let new: Vec<_> = owners.iter().filter(is_new).cloned().collect();
        if new.is_empty() {
            return;
        }
        if new.iter().any(|owner| self.snapshot.scan.nested(owner).is_none()) {
            self.library
                .update(|discovery| new.iter().for_each(|owner| discovery.add_nested(owner)));
        }
        Arc::make_mut(&mut self.folders.nested).extend(new);
        self.adopt_snapshot();
        self.catch_up();
    }

    pub(super) fn adopt_nested(&mut self) {
        let scan = &self.snapshot.scan;
        let mut skills = self
            .folders
            .nested
            .iter()
            .filter_map(|folder| scan.nested(folder))
            .flatten()
            .cloned()
            .peekable();
        if skills.peek().is_none() && self.tracker.catalogs()[1].skills().is_empty() {
            return;
        }
        let folders_of = |skill: &SkillInfo| {
            let (owner, project) =
                (skill.origin.owner.as_deref().unwrap_or(Path::new("")), scan.project());
            let inside =
                owner.strip_prefix(&project.cwd).or_else(|_| owner.strip_prefix(&project.root));
            inside.into_iter().flatten().map(|part| part.to_string_lossy().into_owned()).collect()
        };
        self.tracker.set_nested(scan.catalog.beside(skills, folders_of));
    }

    /// A skill that the agent wrote is noticed at once, with or without a watcher.
    fn notice_writes(&mut self, written: Vec<PathBuf>) {
        let scan = &self.snapshot.scan;
        if written.iter().any(|path| scan.owner_of(path).is_some()) {
            self.folders.forget_disk();
        }
        let real = |path: &PathBuf| {
            Some(self.folders.look_at(path.parent()?, scan).real.as_ref()?.join(path.file_name()?))
        };
        let mut paths: Vec<PathBuf> = written.iter().filter_map(real).collect();
        paths.extend(written);
        paths.retain(|path| scan.depends_on(path));
        if !paths.is_empty() {
            self.library.update(|discovery| discovery.refresh(&paths));
        }
    }

    fn notice_read(&mut self, path: &Path) {
        let find = |path: &Path| {
            self.skills()
                .find(|skill| skill.location.file().is_some_and(|file| file.as_os_str() == path))
        };
        if let Some(skill) = find(path).or_else(|| find(&real_path(path))).cloned() {
            self.remember_read(&skill);
        }
    }
}

fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}
