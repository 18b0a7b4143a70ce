//! A skill's names as its author wrote them, before they were normalised.

use unicode_normalization::UnicodeNormalization;

use crate::SkillName;

/// How a skill's names were written, if that is not how they are listed. Each is [folded](fold_case).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spelling {
    /// The name that it asks for. `None` if the frontmatter or the folder has its normal form.
    pub own: Option<String>,
    /// Its other names, such as its folder's.
    pub others: Vec<String>,
    /// The normal form of a command's `name`, which works while it is free.
    pub alias: Option<SkillName>,
    /// The normal form of its name, if a skill that is spelled otherwise has that too.
    pub contested: Option<SkillName>,
    /// The name that it lost to a project's skill. Settings that use this name still apply to it,
    /// or else a project could bring back a skill that the user has switched off.
    pub former: Option<SkillName>,
}

/// Lower-cases a name and composes its accents. Two names that are equal after this are the same
/// name.
pub fn fold_case(written: &str) -> String {
    let written = written.trim();
    if written.is_ascii() {
        return written.to_ascii_lowercase();
    }
    written.chars().flat_map(char::to_lowercase).nfc().collect()
}
