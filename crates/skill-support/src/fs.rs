//! Real paths, locks between processes, and atomic writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::path::push_by_name;

/// How the name of every [`Draft`] begins, so that one left by a killed process is known as ours.
pub const DRAFT_PREFIX: &str = ".skillgate-draft-";

/// The path made absolute, with its links resolved as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for existing in path.ancestors() {
        if let Ok(mut real) = dunce::canonicalize(existing) {
            for part in path.components().skip(existing.components().count()) {
                push_by_name(&mut real, part);
            }
            return real;
        }
    }
    path
}

/// Makes a folder, and any above it, so that only the user can enter them.
///
/// # Errors
///
/// Those of [`fs::create_dir_all`].
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens the file that stands for a lock, and creates it and its folder if need be.
///
/// # Errors
///
/// If either cannot be created.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    // Windows locks no file that is open only for appending.
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Waits for the lock that this file stands for, which holds until the result is dropped. It keeps
/// out other threads and other processes alike.
///
/// # Errors
///
/// If the file cannot be created or locked.
pub fn lock_file(path: &Path) -> io::Result<File> {
    let file = open_lock_file(path)?;
    file.lock()?;
    Ok(file)
}

/// The next version of a file, written beside it. Readers see the old version or the new one, and
/// never a part. Only its owner can read a draft, and dropping one deletes it.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// Writes `parts`, one after another, as the next version of `target`.
    ///
    /// # Errors
    ///
    /// If the target's folder cannot be written.
    pub fn write(target: &Path, parts: &[&[u8]]) -> io::Result<Self> {
        let mut file =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder_of(target))?;
        for part in parts {
            file.write_all(part)?;
        }
        Ok(Self { file, target: target.to_owned() })
    }

    /// The draft's own file, for setting its owner or its mode.
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Waits until the draft is on the disk, so that a power cut after [`commit`](Self::commit)
    /// cannot leave an empty file. A cache can do without this.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    pub fn synced(self) -> io::Result<Self> {
        self.file().sync_all()?;
        Ok(self)
    }

    /// Renames the draft over its target. A link there is replaced, and not followed.
    ///
    /// # Errors
    ///
    /// If the system refuses. The target is then as it was.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        Ok(())
    }
}

/// Removes the drafts that killed processes left beside `target`. Hold the lock of the folder's
/// writers, or a draft that is still being written would go too.
pub fn remove_drafts_beside(target: &Path) {
    for entry in fs::read_dir(folder_of(target)).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            // A draft that cannot be removed is in nobody's way.
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Asks for a rename beside `target` to be flushed to the disk. Not every system can do that, and
/// the rename has happened either way.
pub fn sync_folder_of(target: &Path) {
    _ = File::open(folder_of(target)).and_then(|folder| folder.sync_all());
}

/// Whether any further write would change the times of a file that last changed at `changed`. A
/// second write within the same tick of the file system's clock can leave them as they were.
pub fn has_reliable_stamp(changed: SystemTime, now: SystemTime) -> bool {
    let since_epoch = changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    // A time without a fraction may be from a file system that counts in steps of two seconds.
    let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 });
    now.duration_since(changed).is_ok_and(|age| age > tick)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
