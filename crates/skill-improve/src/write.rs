//! Reading a person's file, and replacing it in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skill_parse::Limits;
use skill_support::fs::{Draft, remove_drafts_beside, sync_folder_of};

/// Why a file was not read, or was left as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file is no longer the version that was read, or written.
    #[error("{} was changed meanwhile, and was left alone", .0.display())]
    Changed(PathBuf),
    /// Writing the file back would lose the bytes that are not text.
    #[error("{} is neither UTF-8 nor UTF-16; save it as UTF-8 first", .0.display())]
    NotText(PathBuf),
    /// An atomic write would part the file from its other names.
    #[error("{} has other hard links, which writing it would break", .0.display())]
    HardLinked(PathBuf),
    /// A later release wrote this record of the history, or it is damaged.
    #[error("{} is not an undo record that this release can read", .0.display())]
    UnknownRecord(PathBuf),
    /// The file is missing, too large or no regular file, or the system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder concerned.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

impl FileError {
    /// The file or folder concerned.
    pub fn path(&self) -> &Path {
        match self {
            Self::Changed(path) | Self::NotText(path) | Self::HardLinked(path) => path,
            Self::UnknownRecord(path) | Self::Io { path, .. } => path,
        }
    }
}

/// Adds the path to an I/O error.
pub(crate) fn at<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> FileError {
    move |cause| FileError::Io { path: path.to_owned(), cause: cause.into() }
}

pub(crate) fn existing_real_path(path: &Path) -> Result<PathBuf, FileError> {
    dunce::canonicalize(path).map_err(at(path))
}

/// The bytes of a regular file within the default size limit.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let read = || {
        let (metadata, limits) = (fs::metadata(path)?, Limits::default());
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        limits
            .check_file(metadata.len())
            .map_err(|diagnostic| io::Error::other(diagnostic.message))?;
        let mut bytes = Vec::new();
        File::open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(at(path))
}

/// Replaces the file at the real path `path`, if it still holds `old`.
pub(crate) fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), FileError> {
    let metadata = fs::metadata(path).map_err(at(path))?;
    let draft = draft_for(path, new)?;
    take_ownership(draft.file(), &metadata, path)?;
    draft.file().set_permissions(metadata.permissions()).map_err(at(path))?;
    // Editors take no lock, so the comparison comes after all that is slow.
    if existing_real_path(path)? != path || read(path)? != old {
        return Err(FileError::Changed(path.to_owned()));
    }
    commit(draft, path)
}

/// Creates a file that only its owner can read, whole or not at all.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    commit(draft_for(path, bytes)?, path)
}

fn draft_for(path: &Path, bytes: &[u8]) -> Result<Draft, FileError> {
    remove_drafts_beside(path);
    Draft::write(path, &[bytes]).and_then(Draft::synced).map_err(at(path.parent().unwrap_or(path)))
}

fn commit(draft: Draft, path: &Path) -> Result<(), FileError> {
    draft.commit().map_err(at(path))?;
    sync_folder_of(path);
    Ok(())
}

/// Gives the draft the owner and group of the file whose place it takes.
#[cfg(unix)]
fn take_ownership(draft: &File, of: &Metadata, path: &Path) -> Result<(), FileError> {
    use std::os::unix::fs::{MetadataExt, fchown};

    if of.nlink() > 1 {
        return Err(FileError::HardLinked(path.to_owned()));
    }
    // Only root may give a file away, but a member of its group may keep that.
    let _ = fchown(draft, Some(of.uid()), Some(of.gid()))
        .or_else(|_| fchown(draft, None, Some(of.gid())));
    Ok(())
}

#[cfg(not(unix))]
fn take_ownership(_: &File, _: &Metadata, _: &Path) -> Result<(), FileError> {
    Ok(())
}
