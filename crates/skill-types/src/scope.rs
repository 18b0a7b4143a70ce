//! Where a skill comes from, which is also its priority.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a skill comes from. The order is the priority: the smallest wins a contested name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum SkillScope {
    /// The working directory, nested roots found during a session, and a session's private skills.
    Local = 0,
    /// Ancestors up to the repository's root, the workspace-user overlay and added directories.
    Repo = 1,
    /// The home folder and configured extra paths.
    User = 2,
    /// Skills that a server or an administrator put on this machine.
    Server = 3,
    /// Skills that ship with the host.
    Bundled = 4,
    /// Plugins and remote sources, under their own namespaces.
    Plugin = 5,
}

impl SkillScope {
    /// The lower-case name, as in JSON and in `user:name`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Repo => "repo",
            Self::User => "user",
            Self::Server => "server",
            Self::Bundled => "bundled",
            Self::Plugin => "plugin",
        }
    }

    /// Whether the skill belongs to the project, and so needs its trust.
    pub fn is_project(self) -> bool {
        self <= Self::Repo
    }
}

impl fmt::Display for SkillScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
