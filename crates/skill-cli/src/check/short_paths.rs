//! Paths as `check` shows them.

use std::path::{Path, PathBuf};

use skill_types::Diagnostic;

/// Paths below the working directory are shown without it.
pub(super) struct ShortPaths(PathBuf);

impl ShortPaths {
    pub(super) fn new() -> Self {
        Self(skill_support::fs::real_path(&std::env::current_dir().unwrap_or_default()))
    }

    pub(super) fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        match path.strip_prefix(&self.0) {
            Ok(inside) if inside.as_os_str().is_empty() => Path::new("."),
            inside => inside.unwrap_or(path),
        }
    }

    pub(super) fn of<'a>(&self, diagnostic: &'a Diagnostic) -> &'a Path {
        self.shorten(diagnostic.path.as_deref().unwrap_or(Path::new(".")))
    }
}
