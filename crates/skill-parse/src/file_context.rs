//! Where a file lies, which its bytes cannot tell.

use std::sync::Arc;

use skill_types::{Dialect, Location, Origin, SkillKind, SkillName, SkillScope};

/// Where a file lies, which completes its name and its [`SkillInfo`](skill_types::SkillInfo).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileContext<'a> {
    /// The name of the skill's folder, or of a command's file without `.md`.
    pub folder: &'a str,
    /// What qualifies the name: a plugin, a server, a command's folders.
    pub namespace: Option<&'a SkillName>,
    /// The namespace as it was written, if that differs.
    pub written_namespace: Option<&'a str>,
    /// The file.
    pub location: Location,
    /// The scope of its root.
    pub scope: SkillScope,
    /// Its layout.
    pub kind: SkillKind,
    /// Whose format it is in.
    pub dialect: Dialect,
    /// What it shares with the rest of its root.
    pub origin: Arc<Origin>,
}

impl<'a> FileContext<'a> {
    /// A `SKILL.md` in the usual format, without a namespace. Set the other fields as needed.
    pub fn new(
        folder: &'a str,
        location: Location,
        scope: SkillScope,
        origin: Arc<Origin>,
    ) -> Self {
        Self {
            folder,
            namespace: None,
            written_namespace: None,
            location,
            scope,
            kind: SkillKind::Skill,
            dialect: Dialect::Usual,
            origin,
        }
    }
}
