//! A skill as it is at the moment of invocation, which may not be as it was listed.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use skill_discovery::{read_skill_file, real_path};
use skill_parse::{Body, Limits};
use skill_types::{Diagnostic, Location, Revision, SkillFields, SkillInfo};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Session;
use crate::{RemoteSkill, source};

pub(super) struct Fetched {
    pub(super) bytes: Vec<u8>,
    /// Without its text, which is in `bytes`.
    pub(super) remote: Option<RemoteSkill>,
    /// Of a local file.
    revision: Option<Revision>,
    is_as_listed: bool,
    pub(super) is_newer_than_session: bool,
}

impl Session {
    pub(super) fn fetch(&self, skill: &SkillInfo, arguments: &str) -> Result<Fetched, Diagnostic> {
        /// A file's times lag the clock by up to this much.
        const TICK: Duration = Duration::from_millis(20);
        match &skill.location {
            Location::Remote { source, uri } => {
                let attached = self
                    .library
                    .source(source)
                    .ok_or_else(|| source::failure(source, "it was detached"))?;
                let mut remote = attached
                    .fetch(uri, arguments)
                    .map_err(|error| source::failure(source, error))?;
                self.snapshot.limits.file.check_file(remote.text.len() as u64)?;
                let bytes = std::mem::take(&mut remote.text).into_bytes();
                Ok(Fetched {
                    bytes,
                    remote: Some(remote),
                    revision: None,
                    is_as_listed: false,
                    is_newer_than_session: false,
                })
            }
            Location::File(path) => {
                let file = read_skill_file(skill, &self.snapshot.limits);
                let listed = skill.revision.filter(|listed| {
                    file.as_ref().is_ok_and(|file| file.revision.stamp == listed.stamp)
                });
                if listed.is_none() {
                    self.library.update(|discovery| discovery.refresh(std::slice::from_ref(path)));
                }
                let file = file?;
                let written =
                    listed.map(|listed| listed.since).or(file.revision.since.checked_add(TICK));
                Ok(Fetched {
                    bytes: file.bytes,
                    remote: None,
                    revision: listed.or(Some(file.revision)),
                    is_as_listed: listed.is_some(),
                    is_newer_than_session: written.is_none_or(|at| at > self.started),
                })
            }
        }
    }
}

impl Fetched {
    pub(super) fn is_rendered(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.is_rendered)
    }

    /// The skill with the fields that it has now, and its body.
    pub(super) fn read<'s>(
        &self,
        listed: &'s SkillInfo,
        limits: &Limits,
    ) -> Result<(Cow<'s, SkillInfo>, Body<'_>), Diagnostic> {
        let placed = |finding| listed.location.place(finding);
        let with = |fields| {
            let mut skill = listed.clone();
            skill.fields = fields;
            Cow::Owned(skill)
        };
        if self.is_rendered() {
            return Ok((with(SkillFields::default()), skill_parse::decode(&self.bytes).into()));
        }
        if self.is_as_listed {
            return Ok((
                Cow::Borrowed(listed),
                skill_parse::parse_body(&self.bytes, limits).map_err(placed)?,
            ));
        }
        let mut parsed = skill_parse::parse_within(&self.bytes, limits).map_err(placed)?;
        parsed.check_is_text().map_err(placed)?;
        Ok((with(std::mem::take(&mut parsed.frontmatter.fields)), parsed.into_body()))
    }

    /// The real path of a local skill's folder.
    pub(super) fn folder(&self, skill: &SkillInfo) -> Option<PathBuf> {
        let folder = skill.location.file()?.parent()?;
        Some(if self.revision?.is_in_real_folder { folder.to_owned() } else { real_path(folder) })
    }

    /// Equal for two loads that give the model the same text. Snippets add their outcomes.
    pub(super) fn identity(&self, arguments: &str) -> Xxh3Default {
        /// A larger file is known by its stamp, so merely saving it makes it load again.
        const LARGEST_HASHED: usize = 128 << 10;
        let stamp = self
            .revision
            .filter(|_| self.bytes.len() > LARGEST_HASHED)
            .map(|revision| revision.stamp);
        let mut identity = Xxh3Default::new();
        identity.update(&stamp.unwrap_or_else(|| xxh3_64(&self.bytes)).to_le_bytes());
        identity.update(arguments.trim().as_bytes());
        identity
    }
}
