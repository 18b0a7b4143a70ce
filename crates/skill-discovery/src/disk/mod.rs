//! The few file operations of a scan. All that is particular to a system lives beneath here.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use skill_support::fs::{Draft, lock_file, real_path};
use skill_types::{Code, Diagnostic};
pub(crate) use system::{Handle, make_executable, swap_folders};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    pub(crate) kind: Kind,
    pub(crate) len: u64,
    /// Identifies the file, if the system can and it has only one name.
    pub(crate) id: Option<u128>,
    /// Differs between versions.
    pub(crate) stamp: u64,
    pub(crate) changed: SystemTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    Keep,
}

impl From<std::fs::FileType> for Kind {
    fn from(kind: std::fs::FileType) -> Self {
        match kind {
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_file() => Self::File,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}

fn stamp<const N: usize>(facts: [u64; N]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(facts.map(u64::to_le_bytes).as_flattened())
}

/// The stamp of what a path leads to, if that is there.
pub(crate) fn stamp_of(path: &Path) -> Option<u64> {
    Handle::default().stat(path, Links::Follow).ok().map(|stat| stat.stamp)
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("cannot read it: {error}")).at(path)
}

/// Reads on until `buffer` has `len` bytes or the file ends.
pub(crate) fn fill(file: &mut std::fs::File, buffer: &mut Vec<u8>, len: usize) -> io::Result<()> {
    let missing = len.saturating_sub(buffer.len());
    buffer.reserve(missing + 1);
    file.take(missing as u64).read_to_end(buffer).map(drop)
}

/// Replaces a JSON file atomically, writing through a link rather than over it.
pub(crate) fn store(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    Draft::write(&real_path(path), &[&serde_json::to_vec_pretty(value)?])?.synced()?.commit()
}

/// Keeps other writers of `path` out, in this process or another, until the result is dropped.
pub(crate) fn lock(path: &Path) -> io::Result<std::fs::File> {
    lock_file(&path.with_extension("lock"))
}
