//! Unix: paths are resolved from an open folder, which saves walking their start each time.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags};

use super::{Kind, Links, Stat, stamp};

/// A way to reach the files below one folder. Methods take whole paths, which must begin with it.
#[derive(Debug, Default)]
pub(crate) struct Handle(Option<(OwnedFd, usize)>);

impl Handle {
    pub(crate) fn below(folder: &Path) -> Self {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let opened = rustix::fs::open(folder, flags, Mode::empty()).ok();
        Self(opened.map(|fd| (fd, folder.join("").as_os_str().len())))
    }

    fn locate<'a>(&self, path: &'a Path) -> (BorrowedFd<'_>, &'a OsStr) {
        let inside = self.0.as_ref().and_then(|(fd, prefix)| {
            Some((fd.as_fd(), OsStr::from_bytes(path.as_os_str().as_bytes().get(*prefix..)?)))
        });
        inside.unwrap_or((CWD, path.as_os_str()))
    }

    #[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
    pub(crate) fn stat(&self, path: &Path, links: Links) -> io::Result<Stat> {
        let (folder, name) = self.locate(path);
        let flags = if links == Links::Keep { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
        let stat = rustix::fs::statat(folder, name, flags)?;
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Other,
        };
        let (len, inode) = (stat.st_size as u64, stat.st_ino as u64);
        // Unlike the time of modification, that of the last change cannot be set back.
        let (seconds, nanos) = (stat.st_ctime as u64, stat.st_ctime_nsec as u64);
        let age = Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanos));
        Ok(Stat {
            kind,
            len,
            id: (stat.st_nlink == 1).then_some((stat.st_dev as u128) << 64 | u128::from(inode)),
            stamp: stamp([len, inode, seconds, nanos, stat.st_mtime as u64]),
            changed: SystemTime::UNIX_EPOCH.checked_add(age).unwrap_or_else(SystemTime::now),
        })
    }

    /// Does not wait, even if a pipe took the file's place since it was looked at.
    pub(crate) fn open(&self, path: &Path) -> io::Result<File> {
        let (folder, name) = self.locate(path);
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        Ok(rustix::fs::openat(folder, name, flags, Mode::empty())?.into())
    }
}

pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// Exchanges two folders in one step.
pub(crate) fn swap_folders(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return Ok(rustix::fs::renameat_with(CWD, new, CWD, old, rustix::fs::RenameFlags::EXCHANGE)?);
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    return Err(io::ErrorKind::Unsupported.into());
}
