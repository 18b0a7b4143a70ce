//! Which of the files beside a `SKILL.md` are served.
//!
//! A request is only ever compared with this list. No path from a client reaches the disk.

use std::fs;
use std::path::{Path, PathBuf};

use rmcp::model::SKILL_MD;
use skill_discovery::{Limits, list_skill_files, real_path};
use skill_types::text::remove_hidden;
use skill_types::{Code, Diagnostic, SkillInfo, SkillKind};

use super::shelf::Shelf;
use crate::uri;

/// What every host must be able to take, the `SKILL.md` included.
const MOST_FILES: usize = 512;
const MOST_BYTES: u64 = 16 << 20;

pub(super) struct File {
    /// Relative to the skill's folder, with `/` between its parts.
    pub(super) path: String,
    pub(super) size: u64,
    place: PathBuf,
}

impl File {
    pub(super) fn read(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut limits = Limits::default();
        limits.file.file_bytes = MOST_BYTES;
        let gone = || Diagnostic::new(Code::Unreadable, "it is gone").at(&self.place);
        let bytes = skill_discovery::read_file(&self.place, &limits)?.ok_or_else(gone)?;
        // Markdown is for the model to read. Scripts and data must stay byte for byte.
        let is_markdown = self.path.to_ascii_lowercase().ends_with(".md");
        match str::from_utf8(&bytes) {
            Ok(text) if is_markdown => Ok(remove_hidden(text).into_owned().into_bytes()),
            _ => Ok(bytes),
        }
    }
}

#[derive(Default)]
pub(super) struct Files {
    pub(super) served: Vec<File>,
    /// Why others are not.
    pub(super) problems: Vec<Diagnostic>,
}

/// A command, or a lone file among others, has no folder of its own.
pub(super) fn folder(skill: &SkillInfo) -> Option<&Path> {
    let file = skill.location.file().filter(|_| skill.kind == SkillKind::Skill)?;
    file.parent()
        .filter(|_| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_MD)))
}

/// Regular files, nearest first, as far as they fit beside a `SKILL.md` of `own_bytes`. Dot-files
/// and `node_modules` are not among them, and a link is only if it leads to one that is.
pub(super) fn list(skill: &SkillInfo, own_bytes: usize, shelf: &Shelf) -> Files {
    let mut files = Files::default();
    let Some(folder) = folder(skill) else { return files };
    let mut paths = list_skill_files(skill, 2 * MOST_FILES);
    paths.retain(|path| {
        let is_withheld = |part: &Path| shelf.is_withheld(&folder.join(part));
        let mut parts = Path::new(path).ancestors().filter(|part| !part.as_os_str().is_empty());
        uri::is_plain(path)
            && path != SKILL_MD
            && !parts.any(is_withheld)
            && !shelf.is_denied(&folder.join(path))
    });
    let (mut room, mut crowded_out) = (MOST_BYTES.saturating_sub(own_bytes as u64), false);
    for path in &paths {
        match resolve(folder, path, &paths) {
            Ok(file) if file.size <= room && files.served.len() + 1 < MOST_FILES => {
                room -= file.size;
                files.served.push(file);
            }
            Ok(_) => crowded_out = true,
            Err(problem) => files.problems.push(problem.at(folder.join(path))),
        }
    }
    if crowded_out {
        let message = "some files are not served: MCP allows a skill 512 files and 16 MiB";
        files.problems.push(Diagnostic::new(Code::LimitExceeded, message).at(folder));
    }
    files
}

fn resolve(folder: &Path, path: &str, listed: &[String]) -> Result<File, Diagnostic> {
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
    Ok(File { path: path.to_owned(), size: own.len(), place })
}
