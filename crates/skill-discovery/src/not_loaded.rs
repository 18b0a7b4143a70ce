//! The reasons for which a skill on the disk is not loaded.

use std::fmt;
use std::path::PathBuf;

use skill_types::{Diagnostic, SkillName};

/// A skill's file or folder that is in no catalog.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unloaded {
    /// Where it is.
    pub path: PathBuf,
    /// Why it was not loaded.
    pub reason: NotLoaded,
}

/// Why a skill on the disk was not loaded. `Display` gives a clause such as "its plugin is disabled".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NotLoaded {
    /// Its project or plugin is not trusted.
    Untrusted,
    /// It is in the folder of an agent that is not read.
    VendorNotRead {
        /// As the settings name it.
        vendor: String,
        /// The settings have it among `ignored_vendors`.
        is_ignored: bool,
    },
    /// Its plugin is installed, and switched off.
    PluginDisabled {
        /// The plugin.
        plugin: String,
    },
    /// Its plugin is installed for another project.
    PluginOfOtherProject {
        /// The plugin.
        plugin: String,
        /// That project.
        project: PathBuf,
    },
    /// Its plugin is loaded, but does not supply this file.
    NotInManifest,
    /// It lies inside another skill, of which it is merely a file.
    InsideSkill {
        /// The folder of that skill.
        outer: PathBuf,
    },
    /// A folder or file on the way starts with a dot, or is `node_modules`.
    Skipped {
        /// Its name.
        name: String,
    },
    /// It belongs to a subfolder, and loads once a file there is touched.
    Nested {
        /// That subfolder.
        folder: PathBuf,
    },
    /// The same file is loaded under another name.
    LoadedAs {
        /// That name.
        name: SkillName,
    },
    /// It is in no folder that is searched.
    OutsideRoots,
    /// It, or something above it, is ignored, broken or past a limit.
    Diagnostic(Diagnostic),
}

impl fmt::Display for NotLoaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untrusted => f.write_str("its project or plugin is not trusted"),
            Self::VendorNotRead { vendor, is_ignored: true } => {
                write!(f, "the settings have `{vendor}` among `ignored_vendors`")
            }
            Self::VendorNotRead { vendor, .. } => {
                write!(f, "the vendor `{vendor}` is not read")
            }
            Self::PluginDisabled { plugin } => write!(f, "its plugin `{plugin}` is disabled"),
            Self::PluginOfOtherProject { plugin, project } => {
                write!(
                    f,
                    "its plugin `{plugin}` is installed for another project, {}",
                    project.display()
                )
            }
            Self::NotInManifest => f.write_str("its plugin's manifest does not reach it"),
            Self::InsideSkill { outer } => {
                write!(
                    f,
                    "it lies inside another skill, {}, and is only a file of that",
                    outer.display()
                )
            }
            Self::Skipped { name } => write!(
                f,
                "`{name}` is passed over, as are all names with a dot first and `node_modules`"
            ),
            Self::Nested { folder } => {
                write!(
                    f,
                    "it belongs to the subfolder {}, and loads once a file there is touched",
                    folder.display()
                )
            }
            Self::LoadedAs { name } => write!(f, "the same file is loaded as `{name}`"),
            Self::OutsideRoots => f.write_str("it is in no folder that is searched"),
            Self::Diagnostic(diagnostic) => write!(f, "{diagnostic}"),
        }
    }
}

impl NotLoaded {
    /// A stable name for the kind of reason, such as `plugin-disabled`. A diagnostic gives its own code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Untrusted => "untrusted",
            Self::VendorNotRead { .. } => "vendor-not-read",
            Self::PluginDisabled { .. } => "plugin-disabled",
            Self::PluginOfOtherProject { .. } => "plugin-of-other-project",
            Self::NotInManifest => "not-in-manifest",
            Self::InsideSkill { .. } => "inside-skill",
            Self::Skipped { .. } => "skipped",
            Self::Nested { .. } => "nested",
            Self::LoadedAs { .. } => "loaded-as",
            Self::OutsideRoots => "outside-roots",
            Self::Diagnostic(diagnostic) => diagnostic.code.as_str(),
        }
    }
}
