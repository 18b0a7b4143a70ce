//! A skill as it is at the moment of invocation, which may not be as it was listed.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use skill_discovery::{SkillFile, hiding_policy, read_skill_file};
use skill_parse::{Body, Limits};
use skill_support::fs::real_path;
use skill_types::{Diagnostic, Revision, SkillFields, SkillInfo, Visibility};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::source::traits::RemoteSkill;

/// A skill's text, freshly read from the disk or from its source.
pub(crate) enum Fetched {
    Local {
        file: SkillFile,
        /// Set if the file is the one that was listed.
        listed: Option<Revision>,
        /// A policy file that hides it from the model has come since it was listed.
        is_newly_hidden: bool,
    },
    Remote(RemoteSkill),
}

impl Fetched {
    pub(crate) fn from_disk(
        skill: &SkillInfo,
        limits: &skill_discovery::Limits,
    ) -> Result<Self, Diagnostic> {
        let file = read_skill_file(skill, limits)?;
        let listed = skill.revision.filter(|listed| listed.stamp == file.revision.stamp);
        let is_newly_hidden = skill.model_may_use() && hiding_policy(skill, limits).is_some();
        Ok(Self::Local { file, listed, is_newly_hidden })
    }

    /// Whether the catalog is right about a skill on the disk.
    pub(crate) fn is_as_listed(&self) -> bool {
        matches!(self, Self::Local { listed: Some(_), is_newly_hidden: false, .. })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Local { file, .. } => &file.bytes,
            Self::Remote(remote) => remote.text.as_bytes(),
        }
    }

    pub(crate) fn remote(&self) -> Option<&RemoteSkill> {
        if let Self::Remote(remote) = self { Some(remote) } else { None }
    }

    /// Whether a source has filled in the arguments itself.
    pub(crate) fn is_rendered(&self) -> bool {
        self.remote().is_some_and(|remote| remote.is_rendered)
    }

    /// When the skill's own file was written, or was first seen where it is.
    pub(crate) fn written(&self) -> SystemTime {
        /// A file's times lag the clock by up to this much.
        const TICK: Duration = Duration::from_millis(20);
        match self {
            Self::Local { listed: Some(listed), .. } => Some(listed.since),
            Self::Local { file, .. } => file.revision.since.checked_add(TICK),
            Self::Remote(_) => None,
        }
        .unwrap_or_else(SystemTime::now)
    }

    /// The skill with the fields that it has now, and its body.
    pub(crate) fn read<'s>(
        &self,
        listed: &'s SkillInfo,
        limits: &Limits,
    ) -> Result<(Cow<'s, SkillInfo>, Body<'_>), Diagnostic> {
        let placed = |diagnostic| listed.location.place(diagnostic);
        let with = |fields| {
            let mut skill = listed.clone();
            skill.fields = fields;
            skill_parse::apply_dialect(&mut skill.fields, skill.dialect);
            if let Self::Local { is_newly_hidden: true, .. } = self {
                skill.visibility = Visibility::ManualOnly;
            }
            Cow::Owned(skill)
        };
        if self.is_rendered() {
            return Ok((with(SkillFields::default()), skill_parse::decode(self.bytes()).into()));
        }
        if self.is_as_listed() {
            let body = skill_parse::parse_body(self.bytes(), limits).map_err(placed)?;
            return Ok((Cow::Borrowed(listed), body));
        }
        let mut parsed = skill_parse::parse_within(self.bytes(), limits).map_err(placed)?;
        parsed.check_is_text().map_err(placed)?;
        Ok((with(std::mem::take(&mut parsed.frontmatter.fields)), parsed.into_body()))
    }

    /// The real path of a local skill's folder.
    pub(crate) fn folder(&self, skill: &SkillInfo) -> Option<PathBuf> {
        let folder = skill.location.file()?.parent()?;
        let is_real = matches!(self, Self::Local { listed: Some(it), .. } if it.is_in_real_folder);
        Some(if is_real { folder.to_owned() } else { real_path(folder) })
    }

    /// A hasher whose result is equal for two loads that give the model the same text. The caller
    /// adds the outcomes of snippets.
    pub(crate) fn identity(&self, arguments: &str) -> Xxh3Default {
        /// A larger file is known by its stamp, so merely saving it makes it load again.
        const MAX_HASHED_BYTES: usize = 128 << 10;
        let content = match self {
            Self::Local { file, .. } if file.bytes.len() > MAX_HASHED_BYTES => file.revision.stamp,
            _ => xxh3_64(self.bytes()),
        };
        let mut identity = Xxh3Default::new();
        identity.update(&content.to_le_bytes());
        identity.update(arguments.trim().as_bytes());
        identity
    }
}
