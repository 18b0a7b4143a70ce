//! All that is known of a skill without its body.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize, Serializer};
use skill_support::path::is_absolute_anywhere;

use crate::{Diagnostic, Dialect, PathMap, SkillFields, SkillName, SkillScope, Spelling};
use skill_support::path::to_forward_slashes;

/// One skill: its names, its place and its frontmatter. The body is read on invocation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SkillInfo {
    /// The name that identifies it within a [`Catalog`](crate::Catalog).
    pub name: SkillName,
    /// The name as its author wrote it.
    pub display_name: String,
    /// The name that its folder, or a command's file, gives it. It works while it is free.
    #[serde(skip)]
    pub folder_name: SkillName,
    /// Set if any of its names was written otherwise than it is listed.
    #[serde(skip)]
    pub spelling: Option<Box<Spelling>>,
    /// What it is for.
    pub description: String,
    /// Where its file is.
    #[serde(rename = "path")]
    pub location: Location,
    /// Where it comes from.
    pub scope: SkillScope,
    /// A skill proper, or a legacy command.
    pub kind: SkillKind,
    /// Whose format a command is in.
    pub dialect: Dialect,
    /// How much of it the settings let through.
    pub visibility: Visibility,
    /// The rest of the frontmatter.
    #[serde(flatten)]
    pub fields: SkillFields,
    /// What it shares with the other skills of its root.
    #[serde(skip)]
    pub origin: Arc<Origin>,
    /// The version of the file that was read.
    #[serde(skip)]
    pub revision: Option<Revision>,
    /// What came up in reading the file. [`diagnostics`](Self::diagnostics) completes these.
    #[serde(skip)]
    pub file_diagnostics: Vec<Diagnostic>,
}

impl SkillInfo {
    /// A skill with default fields.
    pub fn new(
        name: SkillName,
        description: impl Into<String>,
        scope: SkillScope,
        location: Location,
    ) -> Self {
        let display_name = name.bare().to_owned();
        Self::with_origin(name, display_name, description.into(), scope, location, Arc::default())
    }

    /// A skill with default fields that shares its origin with others.
    pub fn with_origin(
        name: SkillName,
        display_name: String,
        description: String,
        scope: SkillScope,
        location: Location,
        origin: Arc<Origin>,
    ) -> Self {
        Self {
            display_name,
            folder_name: name.clone(),
            name,
            description,
            location,
            scope,
            spelling: None,
            kind: SkillKind::Skill,
            dialect: Dialect::Usual,
            visibility: Visibility::On,
            fields: SkillFields::default(),
            origin,
            revision: None,
            file_diagnostics: Vec::new(),
        }
    }

    /// Whether the model may see and load the skill, once any gate is open.
    pub fn model_may_use(&self) -> bool {
        !self.fields.disable_model_invocation && self.visibility < Visibility::ManualOnly
    }

    /// Whether the user may type `/name`.
    pub fn user_may_use(&self) -> bool {
        self.fields.user_invocable && self.visibility != Visibility::Off
    }

    /// The label of its source, if that source lacks the [host's authority](Authority::Host).
    pub fn untrusted_source(&self) -> Option<&SkillName> {
        match &self.location {
            Location::Remote { source, .. } if self.origin.authority != Authority::Host => {
                Some(source)
            }
            _ => None,
        }
    }

    /// The path or the address of its file as the model is told it, if it is told any. `paths` is
    /// set for a model whose files are elsewhere. The address of one of the host's own skills is
    /// shown only if it is an absolute path, which the host thereby says that the model can read.
    pub fn shown_path(&self, paths: Option<&PathMap>) -> Option<Cow<'_, str>> {
        match (&self.location, paths) {
            (Location::File(file), Some(paths)) => {
                Some(to_forward_slashes(&paths.to_model(file)?).into_owned().into())
            }
            (Location::File(file), None) => Some(file.to_string_lossy()),
            (Location::Remote { uri, .. }, _) => (is_absolute_anywhere(uri)
                || self.untrusted_source().is_some())
            .then_some(uri.into()),
        }
    }

    /// The folder that holds the [shown path](Self::shown_path).
    pub fn shown_folder(&self, paths: Option<&PathMap>) -> Option<Cow<'_, str>> {
        let file = self.shown_path(paths)?;
        if self.location.file().is_none() || paths.is_none() {
            return Some(self.location.base());
        }
        Some(file.rsplit_once('/')?.0.to_owned().into())
    }

    /// Every diagnostic about the file, each with its path.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let all = self.file_diagnostics.iter().chain(&self.fields.extras.diagnostics);
        all.map(|diagnostic| self.location.place(diagnostic.clone()))
    }
}

/// Where a skill's file is. In JSON it is one string: the path or the URI.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// On this disk.
    File(PathBuf),
    /// With a source that is not this disk. Its [`Authority`] is in the skill's [`Origin`].
    Remote {
        /// The host's own label for the source.
        source: SkillName,
        /// The skill's address within the source.
        uri: String,
    },
}

impl Location {
    /// The file, if it is on this disk.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Remote { .. } => None,
        }
    }

    /// The path or the URI.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => path.to_string_lossy(),
            Self::Remote { uri, .. } => Cow::Borrowed(uri),
        }
    }

    /// The folder that holds the file, against which the body's relative links resolve.
    pub fn base(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => path.parent().unwrap_or(path).to_string_lossy(),
            Self::Remote { uri, .. } => {
                uri.rsplit_once('/').map_or(&**uri, |(base, _)| base).into()
            }
        }
    }

    /// Gives a diagnostic this location as its path.
    pub fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self {
            Self::File(path) => diagnostic.at(path),
            Self::Remote { uri, .. } => diagnostic.at(uri),
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_text())
    }
}

/// The two layouts of a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SkillKind {
    /// A folder with a `SKILL.md`.
    Skill,
    /// One Markdown file.
    Command,
}

/// A skill's state in the settings, from the most shown to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Visibility {
    /// Among the last to lose detail when the listing is over budget.
    Pinned,
    /// Listed as usual.
    #[default]
    On,
    /// Listed without a description.
    NameOnly,
    /// Hidden from the model; the user can still type it.
    #[serde(alias = "user-invocable-only")]
    ManualOnly,
    /// Hidden from everyone.
    Off,
}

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
    /// For skills that are not on this disk. Those that are have their trust from discovery.
    pub authority: Authority,
}

/// Whose word the skills of a source are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Authority {
    /// A stranger's. The skills are named `label:name` and marked as remote. They run no snippet,
    /// do not fork, and always need approval.
    #[default]
    Untrusted,
    /// The host's own, and so as good as the user's.
    Host,
}

/// The plugin behind a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginInfo {
    /// Its namespace.
    pub name: SkillName,
    /// Its folder.
    pub root: PathBuf,
    /// Its folder for data that outlives an update.
    pub data: Option<PathBuf>,
}

/// One version of a skill's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Differs between two versions of the file.
    pub stamp: u64,
    /// When this version was written, or was first seen in a place that was known without it.
    pub since: SystemTime,
    /// The path of its folder is known to hold no link.
    pub is_in_real_folder: bool,
}
