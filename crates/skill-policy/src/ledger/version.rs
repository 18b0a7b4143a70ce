//! One version of one skill, and how it came to be there.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a skill lives, with a digest of its files. All consent is keyed on this, never on a name.
/// In JSON it is one string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SkillVersion(String);

impl SkillVersion {
    /// `place` is a path or an address, and `digest` is hexadecimal.
    pub fn new(place: &str, digest: &str) -> Self {
        Self(format!("{digest}@{place}"))
    }

    /// Where the skill lives.
    pub fn place(&self) -> &str {
        self.0.split_once('@').map_or("", |(_, place)| place)
    }

    /// The digest of its files.
    pub fn digest(&self) -> &str {
        self.0.split('@').next().unwrap_or_default()
    }
}

impl fmt::Display for SkillVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Whether the user could have seen a version. Typing a skill's name is consent only if so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Provenance {
    /// It was there when the user trusted the project or began the run, or was approved for good.
    Trusted,
    /// It came into the project after the user trusted that.
    NewInProject,
    /// One of its files was written or moved after the run began.
    WrittenDuringRun,
    /// It comes from a remote source.
    Remote,
}
