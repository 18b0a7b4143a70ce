//! Patterns that select skills by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{InvalidName, SkillInfo, SkillName, fold_case};
use skill_support::text::matches_wildcard;

/// A skill's name in which `*` spans anything, such as `team-*` or `kit:*`. It is brought into the
/// form that names have, so `Team_*` picks the same skills.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct NamePattern {
    normal: String,
    /// Tells `git_helper` from `git-helper` where both exist.
    written: String,
}

/// The text can match no name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a pattern for names: write a name, with `*` as its only wildcard")]
pub struct InvalidNamePattern(String);

impl NamePattern {
    /// The pattern for one name as someone wrote it, in which nothing is a wildcard.
    ///
    /// # Errors
    ///
    /// If a part of the name has no letter and no digit.
    pub fn of_name(written: &str) -> Result<Self, InvalidName> {
        let name: SkillName = written.parse()?;
        Ok(Self { normal: name.as_str().into(), written: fold_case(written) })
    }

    /// The pattern for a key of the `[skills]` settings. Without a `*` the key is a name, whatever else it
    /// holds.
    ///
    /// # Errors
    ///
    /// If it can match no name.
    pub fn of_settings_key(key: &str) -> Result<Self, InvalidNamePattern> {
        if key.contains('*') {
            key.parse()
        } else {
            Self::of_name(key).map_err(|_| InvalidNamePattern(key.to_owned()))
        }
    }

    /// Whether the whole of `name` fits.
    pub fn matches(&self, name: &str) -> bool {
        // A filter tries a pattern on every skill of a catalog, and most fail at the first letter.
        let first = self.normal.as_bytes().first();
        (first == Some(&b'*') || first == name.as_bytes().first())
            && matches_wildcard(&self.normal, name)
    }

    /// Whether it matches the skill by a name that its author wrote, or by `name`, which must be
    /// one of the skill's. Of two skills that differ only in spelling, a pattern without a wildcard
    /// matches only the one that it spells.
    pub fn matches_skill(&self, skill: &SkillInfo, name: &SkillName) -> bool {
        if skill.spelling.is_none() {
            return self.matches(name.as_str());
        }
        if skill.written_names().any(|written| written == self.written) {
            return true;
        }
        match skill.contested_name() {
            Some(contested) if self.has_wildcard() => {
                self.matches(name.as_str()) || self.matches(contested.as_str())
            }
            Some(contested) if name == contested => self.written == name.as_str(),
            _ => self.matches(name.as_str()),
        }
    }

    /// Whether it matches any of the skill's [names](SkillInfo::names).
    pub fn matches_any_name_of(&self, skill: &SkillInfo) -> bool {
        skill.names().any(|name| self.matches_skill(skill, name))
    }

    pub(crate) fn has_wildcard(&self) -> bool {
        self.normal.contains('*')
    }

    pub(crate) fn normal(&self) -> &str {
        &self.normal
    }

    pub(crate) fn written(&self) -> &str {
        &self.written
    }
}

impl From<SkillName> for NamePattern {
    fn from(name: SkillName) -> Self {
        Self { normal: name.as_str().into(), written: name.as_str().into() }
    }
}

impl From<NamePattern> for String {
    fn from(pattern: NamePattern) -> Self {
        pattern.written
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
        Ok(Self { normal: name.as_str().replace(STAND_IN, "*"), written: fold_case(written) })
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
        f.pad(&self.written)
    }
}
