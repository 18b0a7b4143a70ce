//! Why a model cannot be used.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// Why a model cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder or the repository lacks a file that every model needs.
    #[error("{place} has no {what}")]
    Missing {
        /// The folder or the repository.
        place: String,
        /// The file.
        what: &'static str,
    },
    /// A file cannot be read or written, or is not what it should be.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The model does not turn a text into one vector.
    #[error("the model does not run: {0}")]
    Run(String),
    /// The model is not on this disk, and could not be fetched.
    #[error("{name} is not downloaded: {cause}")]
    Download {
        /// Its name on the hub.
        name: String,
        /// Why the download failed.
        cause: String,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn run(cause: impl Display) -> Self {
        Self::Run(cause.to_string())
    }
}

/// Runs the model's libraries, which a damaged model can make panic.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::run("it is damaged")))
}
