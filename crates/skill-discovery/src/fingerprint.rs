//! The version of a skill: a digest of its files, and a quick way to tell that it still holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use skill_support::digest::Digest;
use skill_support::fs::has_reliable_stamp;
use skill_support::path::is_resource;
use skill_types::{Code, Diagnostic, SkillInfo, SkillKind};

use crate::disk::{self, Handle, Kind, Links, Stat};
use crate::file::SkillFile;
use crate::named_paths::{Base, named_paths};
use crate::{Limits, Scan};

/// Content that is hashed for one skill. Further files count by their size, times and identity.
const MAX_HASHED: u64 = 64 << 20;

/// One version of a local skill.
///
/// It covers the skill's own file, the files that [`list_skill_files`](crate::list_skill_files)
/// would show with their links followed, and any file or folder that its rules, hooks or snippets
/// name from `${SKILL_DIR}` or `${CLAUDE_PLUGIN_ROOT}`.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    digest: String,
    /// Each file and folder that went into it. `None` for one that was missing.
    stamps: Vec<(PathBuf, Option<u64>)>,
    /// Whether all were old enough that any later write changes a stamp.
    has_reliable_stamp: bool,
    last_change: SystemTime,
}

impl Fingerprint {
    /// Hashes a skill's files. `file` is its own as it was just read, and `skill` and `body` are
    /// what that holds.
    ///
    /// # Errors
    ///
    /// If there are more files than the limit `entries`.
    pub fn take(
        skill: &SkillInfo,
        file: &SkillFile,
        body: &str,
        scan: &Scan,
        limits: &Limits,
    ) -> Result<Self, Diagnostic> {
        let own = skill.location.file().unwrap_or(Path::new(""));
        let folder = own.parent().unwrap_or(own);
        let now = SystemTime::now();
        let mut hasher = Hasher {
            digest: Digest::default(),
            stamps: vec![(own.to_owned(), Some(file.revision.stamp))],
            has_reliable_stamp: has_reliable_stamp(file.revision.since, now),
            last_change: file.revision.since.max(last_move(folder, skill, scan)),
            entered: BTreeSet::new(),
            buffer: Vec::new(),
            remaining: MAX_HASHED,
            disk: Handle::default(),
            own,
            now,
            limits,
        };
        hasher.digest.add(&file.bytes);
        if skill.kind == SkillKind::Skill {
            hasher.add(folder, Path::new(""))?;
        }
        let plugin = skill.origin.plugin.as_ref().map(|plugin| &*plugin.root);
        for (base, relative) in named_paths(skill, body) {
            let is_listed =
                |path: &Path| path.iter().all(is_resource) && skill.kind == SkillKind::Skill;
            let start = match base {
                Base::Skill if is_listed(&relative) => continue,
                Base::Skill => Some(folder),
                Base::Plugin => plugin,
            };
            if let Some(start) = start {
                let path = start.join(&relative);
                hasher.add(&path, &relative)?;
                let levels = relative.iter().filter(|part| *part != "..").count();
                let on_the_way = path.ancestors().skip(1).take(levels);
                hasher.last_change = hasher.last_change.max(last_move_among(on_the_way));
            }
        }
        let Hasher { digest, stamps, has_reliable_stamp, last_change, .. } = hasher;
        Ok(Self { digest: digest.finish(), stamps, has_reliable_stamp, last_change })
    }

    /// SHA-256, in hexadecimal. Equal files give an equal digest in any folder.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// When any of the files was last written, or may have been moved into place.
    pub fn last_change(&self) -> SystemTime {
        self.last_change
    }

    /// Whether the files are certainly unchanged. This reads none of them. After `false`, take
    /// the fingerprint again: its digest may well be the same.
    pub fn is_current(&self) -> bool {
        self.has_reliable_stamp
            && self.stamps.iter().all(|(path, stamp)| disk::stamp_of(path) == *stamp)
    }

    /// Whether the skill's own file is the same as when this was taken.
    pub fn is_of(&self, file: &SkillFile) -> bool {
        self.stamps.first().is_some_and(|(_, stamp)| *stamp == Some(file.revision.stamp))
    }
}

struct Hasher<'a> {
    digest: Digest,
    stamps: Vec<(PathBuf, Option<u64>)>,
    has_reliable_stamp: bool,
    last_change: SystemTime,
    /// The real paths of the folders that links led to, so that a loop ends.
    entered: BTreeSet<PathBuf>,
    buffer: Vec<u8>,
    remaining: u64,
    disk: Handle,
    own: &'a Path,
    now: SystemTime,
    limits: &'a Limits,
}

impl Hasher<'_> {
    /// Adds a file, or a folder with all that is in it.
    fn add(&mut self, path: &Path, name: &Path) -> Result<(), Diagnostic> {
        let mut unvisited = vec![(path.to_owned(), name.to_owned(), SystemTime::UNIX_EPOCH)];
        while let Some((path, name, parent_changed)) = unvisited.pop() {
            if self.stamps.len() + unvisited.len() > self.limits.entries {
                let message = format!(
                    "it has powers, and more files than the limit `entries` of {}",
                    self.limits.entries
                );
                return Err(Diagnostic::new(Code::LimitExceeded, message).at(self.own));
            }
            let (stat, is_link) = self.look_at(&path, &name);
            match stat {
                Some(stat) if stat.kind == Kind::File => self.add_file(&path, &name, &stat),
                Some(stat) if stat.kind == Kind::Folder => {
                    // Moving a folder changes both it and its new parent, and none of its files.
                    self.last_change = self.last_change.max(parent_changed.min(stat.changed));
                    if !is_link || self.entered.insert(skill_support::fs::real_path(&path)) {
                        let entries = std::fs::read_dir(&path).into_iter().flatten().flatten();
                        let mut names: Vec<_> = entries
                            .take(self.limits.entries.saturating_add(1))
                            .map(|it| it.file_name())
                            .collect();
                        names.retain(|name| is_resource(name));
                        names.sort_unstable();
                        let inside =
                            names.iter().map(|it| (path.join(it), name.join(it), stat.changed));
                        unvisited.extend(
                            inside.filter(|(path, ..)| path.as_os_str() != self.own.as_os_str()),
                        );
                    }
                }
                _ => {}
            }
            self.stamps.push((path, stat.map(|stat| stat.stamp)));
        }
        Ok(())
    }

    /// The facts of what a path leads to, and whether it is a link.
    fn look_at(&mut self, path: &Path, name: &Path) -> (Option<Stat>, bool) {
        let mut stat = self.disk.stat(path, Links::Keep).ok();
        let link = stat.filter(|own| own.kind == Kind::Link);
        if let Some(link) = link {
            // The skill's folder may be a link too, which is no part of what it holds.
            if !name.as_os_str().is_empty() {
                self.digest.add(name.as_os_str().as_encoded_bytes());
                self.digest.add("link");
                self.digest.add(
                    std::fs::read_link(path).unwrap_or_default().as_os_str().as_encoded_bytes(),
                );
            }
            self.last_change = self.last_change.max(link.changed);
            stat = self.disk.stat(path, Links::Follow).ok();
        }
        self.has_reliable_stamp &=
            stat.is_none_or(|stat| has_reliable_stamp(stat.changed, self.now));
        (stat, link.is_some())
    }

    fn add_file(&mut self, path: &Path, name: &Path, stat: &Stat) {
        self.last_change = self.last_change.max(stat.changed);
        self.digest.add(name.as_os_str().as_encoded_bytes());
        self.buffer.clear();
        let len = usize::try_from(stat.len).unwrap_or(usize::MAX);
        let mut read = || disk::fill(&mut self.disk.open(path)?, &mut self.buffer, len);
        if stat.len <= self.remaining && read().is_ok() {
            self.remaining -= stat.len;
            self.digest.add("content");
            self.digest.add(&self.buffer);
        } else {
            self.digest.add("stamp");
            self.digest.add(stat.stamp.to_le_bytes());
        }
    }
}

/// The latest time at which the skill's folder, or one above it, may have been moved into place.
/// A scan sees what arrives in the roots that it knows, but a nested root is found only later.
fn last_move(folder: &Path, skill: &SkillInfo, scan: &Scan) -> SystemTime {
    let is_nested = skill.origin.owner.as_deref().is_some_and(|owner| scan.is_nested(owner));
    if !is_nested {
        return SystemTime::UNIX_EPOCH;
    }
    last_move_among(folder.ancestors().take_while(|dir| dir.starts_with(&scan.project().root)))
}

/// The latest time at which any of these folders may have been moved. Each must be followed by its
/// parent, since a move changes both.
fn last_move_among<'a>(folders: impl Iterator<Item = &'a Path>) -> SystemTime {
    let disk = Handle::default();
    let changes: Vec<_> =
        folders.filter_map(|dir| Some(disk.stat(dir, Links::Keep).ok()?.changed)).collect();
    changes.windows(2).map(|pair| pair[0].min(pair[1])).max().unwrap_or(SystemTime::UNIX_EPOCH)
}
