//! Which of the files beside a `SKILL.md` may be handed to a model.
//!
//! A request is only ever compared with this list. No path from a model reaches the disk.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use skill_support::path::is_plain_path;
use skill_support::path::is_resource;
use skill_types::text::remove_hidden;
use skill_types::{Code, Diagnostic, SkillInfo, SkillKind};

use crate::Limits;
use crate::file::SKILL_FILE;
use crate::file::read_file;
use skill_support::fs::real_path;

/// The most files, with the `SKILL.md`, that every MCP host must be able to take.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;

/// A regular file in a skill's folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    /// Relative to the skill's folder, with `/` between its parts.
    pub path: String,
    /// In bytes.
    pub size: u64,
    /// Whether the system would start it as a program.
    pub is_executable: bool,
    place: PathBuf,
}

impl Resource {
    /// Its bytes. Markdown comes without hidden characters, and all else as it is.
    ///
    /// # Errors
    ///
    /// If it is gone, unreadable, or has grown past 16 MiB.
    pub fn read(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut limits = Limits::default();
        limits.file.file_bytes = MAX_BYTES;
        let gone = || Diagnostic::new(Code::Unreadable, "it is gone").at(&self.place);
        let bytes = read_file(&self.place, &limits)?.ok_or_else(gone)?;
        let is_markdown = self.path.to_ascii_lowercase().ends_with(".md");
        match str::from_utf8(&bytes) {
            Ok(text) if is_markdown => Ok(remove_hidden(text).into_owned().into_bytes()),
            _ => Ok(bytes),
        }
    }
}

/// The files of one skill.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resources {
    /// Those that may be handed over, scripts and references first.
    pub files: Vec<Resource>,
    /// Why others may not.
    pub diagnostics: Vec<Diagnostic>,
}

impl Resources {
    /// Regular files, as far as 512 files and 16 MiB hold them beside a `SKILL.md` of `own_bytes`.
    /// Dot-files and `node_modules` are not among them, and a link is only if it leads to one that
    /// is. `is_kept_back` is asked about the full path of each.
    pub fn of(skill: &SkillInfo, own_bytes: usize, is_kept_back: impl Fn(&Path) -> bool) -> Self {
        let mut resources = Self::default();
        let Some(folder) = own_folder(skill) else { return resources };
        let mut paths = list_skill_files(skill, 2 * MAX_FILES);
        paths.retain(|path| {
            is_plain_path(path) && path != SKILL_FILE && !is_kept_back(&folder.join(path))
        });
        let (mut remaining, mut crowded_out) = (MAX_BYTES.saturating_sub(own_bytes as u64), false);
        for path in &paths {
            match resolve(folder, path, &paths) {
                Ok(file) if file.size <= remaining && resources.files.len() + 1 < MAX_FILES => {
                    remaining -= file.size;
                    resources.files.push(file);
                }
                Ok(_) => crowded_out = true,
                Err(diagnostic) => resources.diagnostics.push(diagnostic.at(folder.join(path))),
            }
        }
        if crowded_out {
            let message = "some files are not served: MCP allows a skill 512 files and 16 MiB";
            resources.diagnostics.push(Diagnostic::new(Code::LimitExceeded, message).at(folder));
        }
        resources
    }
}

/// The path that belongs to a local skill alone: its folder or, for a command or a lone file, that
/// file.
pub fn own_place(skill: &SkillInfo) -> Option<&Path> {
    own_folder(skill).or(skill.location.file())
}

fn own_folder(skill: &SkillInfo) -> Option<&Path> {
    if skill.kind != SkillKind::Skill {
        return None;
    }
    let file = skill.location.file()?;
    let is_usual = file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE));
    file.parent().filter(|_| is_usual)
}

#[cfg(unix)]
fn is_executable(facts: &fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&facts.permissions()) & 0o111 != 0
}

#[cfg(not(unix))]
fn is_executable(_facts: &fs::Metadata) -> bool {
    false
}

fn resolve(folder: &Path, path: &str, listed: &[String]) -> Result<Resource, Diagnostic> {
    let facts = |place: &Path| {
        let unreadable =
            |error| Diagnostic::new(Code::Unreadable, format!("it is not served: {error}"));
        fs::symlink_metadata(place).map_err(unreadable)
    };
    let mut place = folder.join(path);
    let mut own = facts(&place)?;
    if own.is_symlink() {
        place = real_path(&place);
        let inside = place.strip_prefix(real_path(folder));
        if !inside.is_ok_and(|inside| listed.iter().any(|other| Path::new(other) == inside)) {
            let message = "it is not served: it links to none of the skill's other files";
            return Err(Diagnostic::new(Code::UnsafeLink, message));
        }
        own = facts(&place)?;
    }
    if !own.is_file() {
        return Err(Diagnostic::new(
            Code::NotRegularFile,
            "it is not served: it is not a regular file",
        ));
    }
    Ok(Resource {
        path: path.to_owned(),
        size: own.len(),
        is_executable: is_executable(&own),
        place,
    })
}

/// Up to `max` of the files that lie beside a local skill's own, relative to its folder and with
/// `/` between parts. Scripts and references come first, and then the nearest. Links are named but
/// not followed.
pub fn list_skill_files(skill: &SkillInfo, max: usize) -> Vec<String> {
    const FIRST_FOLDERS: [&str; 3] = ["scripts/", "references/", "reference/"];
    let own = skill.location.file().filter(|_| skill.kind == SkillKind::Skill);
    let Some((base, own_name)) = own.and_then(|file| file.parent().zip(file.file_name())) else {
        return Vec::new();
    };
    let mut lister = Lister { base, own_name, entries_left: 4096 };
    let (at_top, folders) = lister.list("");
    let is_first = |folder: &String| FIRST_FOLDERS.iter().any(|it| folder.eq_ignore_ascii_case(it));
    let (first, later) = folders.into_iter().partition(is_first);
    let mut files = lister.list_below(first, max);
    files.extend(at_top);
    files.extend(lister.list_below(later, max.saturating_sub(files.len())));
    files.truncate(max);
    files
}

/// Lists the folders of one skill. Paths are relative to it, and that of a folder ends in `/`.
struct Lister<'a> {
    base: &'a Path,
    own_name: &'a OsStr,
    /// Bounds the work on a skill with a huge folder.
    entries_left: usize,
}

impl Lister<'_> {
    /// The files and the folders in one folder, in order of name.
    fn list(&mut self, folder: &str) -> (Vec<String>, Vec<String>) {
        let entries = fs::read_dir(self.base.join(folder)).into_iter().flatten().flatten();
        let mut entries: Vec<_> =
            entries.take(self.entries_left).map(|it| (it.file_name(), it.file_type())).collect();
        self.entries_left -= entries.len();
        entries
            .retain(|(name, _)| is_resource(name) && (name != self.own_name || !folder.is_empty()));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for (name, kind) in entries {
            if kind.is_ok_and(|kind| kind.is_dir()) {
                folders.push(format!("{folder}{}/", name.display()));
            } else {
                files.push(format!("{folder}{}", name.display()));
            }
        }
        (files, folders)
    }

    /// The files below these folders, nearest first, until there are `enough`.
    fn list_below(&mut self, folders: Vec<String>, enough: usize) -> Vec<String> {
        let (mut files, mut unlisted) = (Vec::new(), VecDeque::from(folders));
        while files.len() < enough
            && let Some(folder) = unlisted.pop_front()
        {
            let (more_files, subfolders) = self.list(&folder);
            files.extend(more_files);
            unlisted.extend(subfolders);
        }
        files
    }
}
