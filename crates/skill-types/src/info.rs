//! A skill's metadata: everything but its body.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skill_support::path::is_absolute_anywhere;

use crate::{
    Authority, Diagnostic, Dialect, Location, Origin, PathMap, SkillFields, SkillName, SkillScope,
    Spelling,
};
use skill_support::path::to_forward_slashes;

/// One skill: its names, its place and its frontmatter. The body is read on invocation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SkillInfo {
    /// The name that identifies it within a [`Catalog`](crate::Catalog).
    pub name: SkillName,
    /// The name as its author wrote it.
    pub display_name: String,
    /// The name of its folder, or of a command's file. It also finds the skill, unless another has
    /// it.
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
    /// Its state in the settings.
    pub visibility: Visibility,
    /// The rest of the frontmatter.
    #[serde(flatten)]
    pub fields: SkillFields,
    /// The root or source that it came from.
    #[serde(skip)]
    pub origin: Arc<Origin>,
    /// The version of the file that was read.
    #[serde(skip)]
    pub revision: Option<Revision>,
    /// The diagnostics from parsing the file, without those of the lazily parsed
    /// [`extras`](SkillFields::extras). [`diagnostics`](Self::diagnostics) has both.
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

    /// The path or address of its file as the model is shown it, or `None` if the model is shown
    /// none.
    ///
    /// Pass `paths` for a model whose files are elsewhere. The address of one of the host's own
    /// skills is shown only if it is an absolute path, since only then can the model read it.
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
        let all = self.file_diagnostics.iter().chain(&self.fields.extras.get().diagnostics);
        all.map(|diagnostic| self.location.place(diagnostic.clone()))
    }
}

// The names by which a skill can be found, apart from the one under which it is listed.
impl SkillInfo {
    /// Those of its names as written that differ from their normal forms.
    pub fn written_names(&self) -> impl Iterator<Item = &str> {
        self.spelling.iter().flat_map(|it| it.own.iter().chain(&it.others)).map(String::as_str)
    }

    /// The normal forms of its names: the listed one, its folder's, and any alias or former name.
    pub fn names(&self) -> impl Iterator<Item = &SkillName> {
        let others = self.spelling.iter().flat_map(|it| it.alias.iter().chain(&it.former));
        let folder = Some(&self.folder_name).filter(|folder| **folder != self.name);
        [&self.name].into_iter().chain(folder).chain(others)
    }

    /// Every name that its author gave it, apart from the one under which it is listed.
    pub(crate) fn other_names_as_written(&self) -> impl Iterator<Item = &str> {
        let in_normal_form = self.names().skip(1).filter(|name| self.is_written_as(name));
        self.written_names().chain(in_normal_form.map(SkillName::as_str))
    }

    /// Its names as written, under each qualifier that reaches it: its own, its scope, and for a
    /// plugin's skill none at all. The qualifiers are in their normal forms.
    pub(crate) fn written_names_by_qualifier(&self) -> Vec<String> {
        let qualifier = self.name.as_str().rsplit_once(':').map(|(qualifier, _)| qualifier);
        let mut names = Vec::new();
        for written in self.written_names() {
            let Some(qualifier) = qualifier else {
                names.push(format!("{}:{written}", self.scope));
                continue;
            };
            let bare = written.rsplit(':').next().unwrap_or(written);
            names.push(format!("{qualifier}:{bare}"));
            names.push(format!("{}:{qualifier}:{bare}", self.scope));
            // A server must not capture a name whose normal form is a local skill's.
            if self.scope == SkillScope::Plugin && self.untrusted_source().is_none() {
                names.push(bare.to_owned());
            }
        }
        names
    }

    pub(crate) fn own_spelling(&self) -> Option<&str> {
        self.spelling.as_ref()?.own.as_deref()
    }

    pub(crate) fn contested_name(&self) -> Option<&SkillName> {
        self.spelling.as_ref()?.contested.as_ref()
    }

    /// Whether its author wrote exactly this, which is one of its [names](Self::names).
    pub(crate) fn is_written_as(&self, name: &SkillName) -> bool {
        if *name == self.name {
            return self.own_spelling().is_none();
        }
        // A colon in a written name may or may not have become a qualifier.
        let flat = SkillName::from_title;
        self.written_names().all(|written| flat(written) != flat(name.as_str()))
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

/// Identifies one state of a skill's file, so that a change can be noticed without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// Differs between two versions of the file.
    pub stamp: u64,
    /// When this version was written, or was first seen in a place that was known without it.
    pub since: SystemTime,
    /// The path of its folder is known to hold no link.
    pub is_in_real_folder: bool,
}

impl Revision {
    /// A revision of a file whose folder may be reached through a link.
    pub fn new(stamp: u64, since: SystemTime) -> Self {
        Self { stamp, since, is_in_real_folder: false }
    }
}
