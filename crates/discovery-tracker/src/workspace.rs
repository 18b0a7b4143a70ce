//! The places against which touched paths are judged.

use std::path::{Path, PathBuf};

use skill_support::path::normalize;

/// The project's root and the working directory, both absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workspace {
    /// A file outside it opens no gate.
    pub root: PathBuf,
    /// Where relative paths start.
    pub cwd: PathBuf,
}

impl Workspace {
    /// A project with a working directory of its own.
    pub fn new(root: impl Into<PathBuf>, cwd: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), cwd: cwd.into() }
    }

    /// A project whose root is the working directory.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { cwd: root.clone(), root }
    }

    /// A path made absolute, with `.` and `..` worked out by name alone.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.cwd.join(path))
    }
}

/// A file or folder that the agent read or wrote. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touch {
    /// Absolute, or relative to the working directory.
    pub path: PathBuf,
    /// A pattern such as `docs/` matches a folder of that name, but no such file.
    pub is_folder: bool,
}

impl Touch {
    /// A touched file or folder.
    pub fn new(path: impl Into<PathBuf>, is_folder: bool) -> Self {
        Self { path: path.into(), is_folder }
    }

    /// A touched file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_folder: false }
    }

    /// A listed folder.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_folder: true }
    }
}
