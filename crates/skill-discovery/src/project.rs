//! The project around a working directory.

use std::path::{Path, PathBuf};

use crate::file::read_file;
use crate::{Config, Limits};
use skill_support::fs::real_path;

/// The repository that holds the working directory, or that directory alone. All paths are real.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Project {
    /// The working directory.
    pub cwd: PathBuf,
    /// The root of the checkout.
    pub root: PathBuf,
    /// What a decision on trust is stored under: for a linked worktree, its main checkout.
    pub trust_key: PathBuf,
}

impl Project {
    /// Finds the project of a configuration's working directory.
    pub fn locate(config: &Config) -> Self {
        Self::locate_below(config, config.home.as_deref().map(real_path).as_deref())
    }

    pub(crate) fn locate_below(config: &Config, real_home: Option<&Path>) -> Self {
        if config.has_disk {
            return Self::around(real_path(&config.cwd), real_home);
        }
        Self { cwd: config.cwd.clone(), root: config.cwd.clone(), trust_key: config.cwd.clone() }
    }

    pub(crate) fn around(cwd: PathBuf, home: Option<&Path>) -> Self {
        // A repository of dotfiles at home must not make one project of all that lies below.
        let mut below_home = cwd.ancestors().take_while(|dir| Some(*dir) != home);
        let root = below_home.find(|dir| is_repository(dir)).unwrap_or(&cwd).to_owned();
        Self { trust_key: main_checkout(&root).unwrap_or_else(|| root.clone()), root, cwd }
    }
}

pub(crate) fn is_repository(dir: &Path) -> bool {
    dir.join(".git").symlink_metadata().is_ok()
}

/// The git folder that all the worktrees of the repository at `root` share.
pub(crate) fn shared_git_dir(root: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix: &str| {
        let bytes = read_file(file, &Limits::default()).ok()??;
        let text = skill_parse::decode(&bytes);
        Some(real_path(&file.parent()?.join(text.strip_prefix(prefix)?.trim())))
    };
    let marker = root.join(".git");
    let own = follow(&marker, "gitdir:")?;
    let shared = follow(&own.join("commondir"), "")?;
    // Anyone can write a `.git` file that points at a trusted repository; only git points back.
    let is_registered =
        own.parent()?.parent()? == shared && follow(&own.join("gitdir"), "")? == marker;
    is_registered.then_some(shared)
}

fn main_checkout(root: &Path) -> Option<PathBuf> {
    let shared = shared_git_dir(root)?;
    if shared.ends_with(".git") { shared.parent().map(Into::into) } else { Some(shared) }
}
