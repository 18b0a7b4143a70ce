//! Windows, and any system that is not Unix: the standard library alone.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::{Links, Stat, stamp};

#[derive(Debug, Default)]
pub(crate) struct Handle(());

impl Handle {
    pub(crate) fn below(_folder: &Path) -> Self {
        Self(())
    }

    pub(crate) fn stat(&self, path: &Path, links: Links) -> io::Result<Stat> {
        let facts =
            if links == Links::Keep { fs::symlink_metadata(path)? } else { fs::metadata(path)? };
        let modified = facts.modified()?;
        let changed = facts.created().map_or(modified, |created| created.max(modified));
        let age = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let stamp = stamp([facts.len(), age.as_secs(), age.subsec_nanos().into()]);
        Ok(Stat { kind: facts.file_type().into(), len: facts.len(), id: None, stamp, changed })
    }

    pub(crate) fn open(&self, path: &Path) -> io::Result<File> {
        File::open(path)
    }
}

pub(crate) fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn swap_folders(_new: &Path, _old: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
