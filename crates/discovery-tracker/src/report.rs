//! What an announcement said, and what it had to leave out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skill_types::{SkillName, SkillScope};

/// One announcement to the model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkillUpdateEffects {
    /// The text to append as a user-role message. `None` only if the budget is too small for any.
    pub reminder: Option<String>,
    /// What it lists and what it cut.
    pub report: ListingReport,
    /// Skills that the model was told of and can no longer use.
    pub removed: Vec<SkillName>,
}

/// The cost of a listing, and what each skill lost to the budget.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListingReport {
    /// The tokens that it takes.
    pub tokens: usize,
    /// The tokens that it may take.
    pub budget: usize,
    /// How much is shown of each skill that it names.
    pub listed: BTreeMap<SkillName, Detail>,
    /// How many skills of each scope it only counts.
    pub omitted: BTreeMap<SkillScope, usize>,
}

/// How much of a skill a listing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "shown", rename_all = "snake_case")]
pub enum Detail {
    /// All that the settings allow.
    Full,
    /// Less than all.
    Shortened {
        /// The bytes of the description and when-to-use that are shown.
        kept: usize,
        /// The bytes that they have.
        of: usize,
        /// Whether the path is shown.
        has_path: bool,
    },
    /// The name alone.
    NameOnly,
}

impl Detail {
    /// Whether nothing but the path, if that, was left out.
    pub fn has_whole_description(self) -> bool {
        match self {
            Self::Full => true,
            Self::Shortened { kept, of, .. } => kept == of,
            Self::NameOnly => false,
        }
    }
}

impl ListingReport {
    /// Whether the budget shortened or dropped some skill's description.
    pub fn cuts_descriptions(&self) -> bool {
        !self.omitted.is_empty() || self.listed.values().any(|it| !it.has_whole_description())
    }
}
