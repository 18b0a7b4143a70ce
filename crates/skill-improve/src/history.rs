//! The one way in which a person's file is written: under a lock, with the old version kept.
//!
//! The folder holds `lock`, and a numbered folder for each write with a numbered record for each
//! file. A record is one line of JSON, then the bytes that the file had before.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skill_support::digest::sha256;
use skill_support::fs::{lock_file, real_path};

use crate::Edit;
use crate::write::{self, FileError, at};

const VERSION: u32 = 1;
const WRITES_KEPT: usize = 100;

/// Applies edits, and keeps what is needed to take back the last 100 writes.
///
/// Writers that share the folder, in any process, take turns.
#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
}

/// What [`History::undo`] did with one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undone {
    /// The file has its old bytes again.
    Restored(PathBuf),
    /// It had them already.
    AlreadyOld(PathBuf),
    /// It was deleted or moved since, so there is nothing to restore. Its record is dropped.
    Gone(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// The real path of the file.
    path: PathBuf,
    /// The SHA-256 of what was written, in hexadecimal.
    written: String,
}

struct Record {
    place: PathBuf,
    header: Header,
    old: Vec<u8>,
}

impl History {
    /// A history in `folder`, which is created on the first write. Choose one outside any project,
    /// such as `~/.myagent/history`: whoever can write there decides what `undo` restores.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Writes an edit, unless its file has changed since it was read.
    ///
    /// The write is atomic. It goes through symbolic links, and keeps the file's mode.
    ///
    /// # Errors
    ///
    /// If the file has changed since its snapshot, or it or the history cannot be written. The file
    /// is then as it was.
    pub fn apply(&self, edit: &Edit) -> Result<(), FileError> {
        self.apply_all([edit])?.into_iter().collect()
    }

    /// [Applies](Self::apply) each edit, as one write to [`undo`](Self::undo). The outcomes are in
    /// the order of the edits, and one failure does not stop the rest.
    ///
    /// # Errors
    ///
    /// If the history cannot be locked or written. A single file's failure is in its own result.
    pub fn apply_all<'a>(
        &self,
        edits: impl IntoIterator<Item = &'a Edit>,
    ) -> Result<Vec<Result<(), FileError>>, FileError> {
        let _lock = self.lock()?;
        let writes = numbered(&self.folder)?;
        let number = writes.last().map_or(1, |(last, _)| last.saturating_add(1));
        let folder = self.folder.join(format!("{number:08}"));
        fs::create_dir(&folder).map_err(at(&folder))?;
        let apply = |(n, edit)| record_and_write(&folder.join(format!("{n:08}")), edit);
        let outcomes = (1..).zip(edits).map(apply).collect();
        if !remove_if_empty(&folder) {
            for (_, expired) in writes.iter().rev().skip(WRITES_KEPT - 1) {
                // The next write tries again.
                let _ = fs::remove_dir_all(expired);
            }
        }
        Ok(outcomes)
    }

    /// Takes back the last write, or the last one to files at or beneath `within`. There is one
    /// outcome for each file, and none if nothing is left to undo.
    ///
    /// A file that was edited since is left alone, and its record is kept.
    ///
    /// # Errors
    ///
    /// If the history cannot be read. A single file's failure is in its own result.
    pub fn undo(&self, within: Option<&Path>) -> Result<Vec<Result<Undone, FileError>>, FileError> {
        let within = within.map(real_path);
        let _lock = self.lock()?;
        for (_, folder) in numbered(&self.folder)?.into_iter().rev() {
            let mut outcomes = Vec::new();
            for (_, place) in numbered(&folder)? {
                let record = Record::read(place)?;
                if within.as_ref().is_none_or(|within| record.header.path.starts_with(within)) {
                    outcomes.push(record.restore());
                }
            }
            remove_if_empty(&folder);
            if !outcomes.is_empty() {
                return Ok(outcomes);
            }
        }
        Ok(Vec::new())
    }

    fn lock(&self) -> Result<File, FileError> {
        lock_file(&self.folder.join("lock")).map_err(at(&self.folder))
    }
}

/// The record comes first, so that no write is ever without one.
fn record_and_write(place: &Path, edit: &Edit) -> Result<(), FileError> {
    let base = &edit.base;
    if write::existing_real_path(&base.path)? != base.real_path {
        return Err(FileError::Changed(base.path.clone()));
    }
    let header =
        Header { version: VERSION, path: base.real_path.clone(), written: sha256(&edit.bytes) };
    let header = serde_json::to_vec(&header).map_err(at(&base.path))?;
    write::create(place, &[&header[..], b"\n", &base.bytes].concat())?;
    write::replace(&base.real_path, &base.bytes, &edit.bytes).inspect_err(|_| {
        // If the record stays, `undo` finds that its write never happened.
        let _ = fs::remove_file(place);
    })
}

impl Record {
    fn read(place: PathBuf) -> Result<Self, FileError> {
        let bytes = fs::read(&place).map_err(at(&place))?;
        let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
        let header = parts.next().and_then(|line| serde_json::from_slice::<Header>(line).ok());
        match (header, parts.next()) {
            (Some(header), Some(old)) if header.version == VERSION => {
                Ok(Self { place, header, old: old.to_vec() })
            }
            _ => Err(FileError::UnknownRecord(place)),
        }
    }

    fn restore(self) -> Result<Undone, FileError> {
        let Header { path, written, .. } = self.header;
        let undone = match write::read(&path) {
            Err(error) if is_gone(&error) || path.is_dir() => Undone::Gone(path),
            Err(error) => return Err(error),
            Ok(current) if current == self.old => Undone::AlreadyOld(path),
            Ok(current) if sha256(&current) == written => {
                write::replace(&path, &current, &self.old)?;
                Undone::Restored(path)
            }
            Ok(_) => return Err(FileError::Changed(path)),
        };
        fs::remove_file(&self.place).map_err(at(&self.place))?;
        Ok(undone)
    }
}

fn is_gone(error: &FileError) -> bool {
    let gone = [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
    matches!(error, FileError::Io { cause, .. } if gone.contains(&cause.kind()))
}

/// The entries of `folder` whose names are numbers, in order.
fn numbered(folder: &Path) -> Result<Vec<(u64, PathBuf)>, FileError> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(at(folder))? {
        let entry = entry.map_err(at(folder))?;
        if let Ok(number) = entry.file_name().to_string_lossy().parse() {
            found.push((number, entry.path()));
        }
    }
    found.sort();
    Ok(found)
}

fn remove_if_empty(folder: &Path) -> bool {
    fs::remove_dir(folder).is_ok()
}
