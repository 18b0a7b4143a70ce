//! Patterns that pick skills by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::SkillName;
use crate::text::matches_wildcard;

/// A skill's name in which `*` spans anything, such as `team-*` or `kit:*`. It is brought into the
/// form that names have, so `Team_*` is the same pattern.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct NamePattern(String);

/// The text can match no name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a pattern for names: write a name, with `*` as its only wildcard")]
pub struct InvalidNamePattern(String);

impl NamePattern {
    /// Whether the whole of `name` fits.
    pub fn matches(&self, name: &str) -> bool {
        // A filter tries a pattern on every skill of a catalog, and most fail at the first letter.
        let first = self.0.as_bytes().first();
        (first == Some(&b'*') || first == name.as_bytes().first())
            && matches_wildcard(&self.0, name)
    }
}

impl FromStr for NamePattern {
    type Err = InvalidNamePattern;

    fn from_str(written: &str) -> Result<Self, InvalidNamePattern> {
        /// A letter that stands in for `*` while the rest is normalised as a name.
        const STAND_IN: &str = "ꙮ";
        let invalid = || InvalidNamePattern(written.to_owned());
        // Another glob's syntax would turn into dashes, and then hide nothing that it was meant to.
        if written.contains(['?', '[', ']', '{', '}', ',', '|', '!']) || written.contains(STAND_IN)
        {
            return Err(invalid());
        }
        let name: SkillName = written.replace('*', STAND_IN).parse().map_err(|_| invalid())?;
        Ok(Self(name.as_str().replace(STAND_IN, "*")))
    }
}

impl TryFrom<String> for NamePattern {
    type Error = InvalidNamePattern;

    fn try_from(written: String) -> Result<Self, InvalidNamePattern> {
        written.parse()
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
