//! What the rules may learn of the model's files, on this disk or elsewhere.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use skill_policy::FileSystem;
use skill_types::PathMap;

/// This machine's files.
pub(crate) struct Disk;

impl FileSystem for Disk {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok()
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn list(&self, folder: &Path, max: usize) -> Vec<OsString> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.take(max).map(|entry| entry.file_name()).collect()
    }
}

/// The files of a model that works elsewhere. They cannot be looked at, but some are this disk's
/// under other paths.
#[derive(Clone, Debug)]
pub(crate) struct RemoteFiles {
    pub(crate) paths: PathMap,
    /// This disk's project and home folder, each with the folder from which a rule's `/x` or `~/x`
    /// starts for the model. A rule that was written for this disk thereby holds for a mapped file.
    pub(crate) anchors: PathMap,
}

impl FileSystem for RemoteFiles {
    fn outside_paths(&self, path: &Path) -> Vec<PathBuf> {
        let Some(on_host) = self.paths.to_host(path) else { return Vec::new() };
        let anchored = self
            .anchors
            .pairs()
            .filter_map(|(folder, anchor)| Some(anchor.join(on_host.strip_prefix(folder).ok()?)));
        anchored.chain([on_host.clone()]).collect()
    }
}

/// Says that every path exists, so that no absolute one is tried as relative to the project.
pub(crate) struct AssumeExists;

impl FileSystem for AssumeExists {
    fn exists(&self, _path: &Path) -> bool {
        true
    }
}

/// Knows of no file, and notes whether it was asked. An answer that was found without asking holds
/// for the real disk too.
#[derive(Default)]
pub(crate) struct Probe(AtomicBool);

impl Probe {
    pub(crate) fn was_asked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn nothing<T: Default>(&self) -> T {
        self.0.store(true, Ordering::Relaxed);
        T::default()
    }
}

impl FileSystem for Probe {
    fn read_link(&self, _path: &Path) -> Option<PathBuf> {
        self.nothing()
    }

    fn exists(&self, _path: &Path) -> bool {
        self.nothing()
    }

    fn list(&self, _folder: &Path, _max: usize) -> Vec<OsString> {
        self.nothing()
    }
}
