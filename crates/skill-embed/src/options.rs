//! Which model to use, and how.

use std::path::{Path, PathBuf};

use skill_search::Cache;
use skill_support::parallel;
use skill_support::path::join_or_expand_home;

#[cfg(feature = "hub")]
use crate::Hub;

/// Where a model comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelSource {
    /// A folder as [`Model::load`](crate::Model::load) takes it.
    Folder(PathBuf),
    /// A repository on a hub. It is downloaded into the [cache](Options::cache), which it needs.
    #[cfg(feature = "hub")]
    Hub {
        /// Where to get it.
        hub: Hub,
        /// Such as `Xenova/all-MiniLM-L6-v2`.
        name: String,
    },
}

impl ModelSource {
    /// Reads a model's name as a user gives it. `owner/model` is on the hub, unless the home folder
    /// has a folder of that name. Anything else is a folder, and a relative one starts at home: the
    /// working directory may be a stranger's project. Without a `home` it is taken as it is.
    pub fn named(name: &str, home: Option<&Path>) -> Self {
        let path = Path::new(name.trim());
        let from_home = home.and_then(|home| join_or_expand_home(home, path, Some(home)));
        let folder = from_home.unwrap_or_else(|| path.to_owned());
        #[cfg(feature = "hub")]
        if crate::hub::is_repository(name.trim()) && !(home.is_some() && folder.is_dir()) {
            return Self::Hub { hub: Hub::from_env(), name: name.trim().into() };
        }
        Self::Folder(folder)
    }
}

/// How a [`Hybrid`](crate::Hybrid) works. Start from [`new`](Self::new), and set the fields you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The model.
    pub model: ModelSource,
    /// Keeps the word index and the vectors for later processes. Default: none.
    pub cache: Option<Cache>,
    /// The most cores that the model keeps busy. Default: all, up to four.
    pub threads: usize,
}

impl Options {
    /// The defaults, for this model.
    pub fn new(model: ModelSource) -> Self {
        Self { model, cache: None, threads: parallel::max_threads().min(4) }
    }
}
