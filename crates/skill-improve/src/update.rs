//! A change that a review proposes.

use serde::{Deserialize, Serialize};

use crate::section::words;

/// One change to a skill, with the reason for it. Each field is one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Update {
    /// The heading of the section that changes.
    pub section: String,
    /// The new rule, in the model's words.
    pub change: String,
    /// The user's message that calls for it.
    pub reason: String,
}

/// Whether two texts differ only in letter case and punctuation.
pub(crate) fn is_same_wording(a: &str, b: &str) -> bool {
    words(a).eq(words(b))
}
