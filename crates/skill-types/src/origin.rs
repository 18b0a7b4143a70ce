//! What the skills of one root or source have in common.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::SkillName;

/// What the skills of one root have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The folder that was walked.
    pub root: Option<PathBuf>,
    /// The folder that holds the dot-folder, to which `paths` patterns are relative. Without one
    /// they are relative to the project's root.
    pub owner: Option<PathBuf>,
    /// The plugin that supplies the skills.
    pub plugin: Option<PluginInfo>,
    /// An administrator put the skills there, and no other skill can take their names.
    pub managed: bool,
    /// How far a source is trusted. Skills on disk depend on the project's trust instead.
    pub authority: Authority,
}

/// How far the skills of a source are trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Authority {
    /// Someone else's skills, such as an MCP server's. They are named `label:name` and marked as
    /// remote. They run no snippet, do not fork, and always need approval.
    #[default]
    Untrusted,
    /// The host's own skills, which are trusted like the user's.
    Host,
}

/// The plugin behind a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginInfo {
    /// Its namespace.
    pub name: SkillName,
    /// Its folder.
    pub root: PathBuf,
    /// Its folder for data that outlives an update.
    pub data: Option<PathBuf>,
}

impl PluginInfo {
    /// A plugin without a folder for data.
    pub fn new(name: SkillName, root: PathBuf) -> Self {
        Self { name, root, data: None }
    }
}
