//! Where a skill's file is: on this disk, or with a source.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::{Diagnostic, SkillName};

/// Where a skill's file is. In JSON it is one string: the path or the URI.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// On this disk.
    File(PathBuf),
    /// With a source that is not this disk. Its [`Authority`](crate::Authority) is in the skill's [`Origin`](crate::Origin).
    Remote {
        /// The host's own label for the source.
        source: SkillName,
        /// The skill's address within the source.
        uri: String,
    },
}

impl Location {
    /// The file, if it is on this disk.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Remote { .. } => None,
        }
    }

    /// The path or the URI.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => path.to_string_lossy(),
            Self::Remote { uri, .. } => Cow::Borrowed(uri),
        }
    }

    /// The folder that holds the file, against which the body's relative links resolve.
    pub fn base(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => path.parent().unwrap_or(path).to_string_lossy(),
            Self::Remote { uri, .. } => {
                uri.rsplit_once('/').map_or(&**uri, |(base, _)| base).into()
            }
        }
    }

    /// Sets a diagnostic's path to this location.
    pub fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self {
            Self::File(path) => diagnostic.at(path),
            Self::Remote { uri, .. } => diagnostic.at(uri),
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_text())
    }
}
