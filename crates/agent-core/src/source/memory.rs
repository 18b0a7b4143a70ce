//! Skills that are defined in code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skill_support::digest::Digest;
use skill_support::path::{is_absolute_anywhere, is_plain_path};
use skill_support::text::truncate;

use super::traits::{RemoteEntry, RemoteListing, RemoteSkill, SourceError, no_such_file};

/// A skill with its files, in memory: for [`Source::skills`](crate::Source::skills), or
/// [private](crate::SessionOptions::skills) to one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Skill {
    /// What its folder would be called. A `name` in the frontmatter comes first.
    pub name: String,
    /// Its `SKILL.md`.
    pub text: String,
    /// Its other files, by relative path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The absolute path of a copy that the model can read, if the host has put one in its sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

impl Skill {
    /// A skill that has only its `SKILL.md`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), files: BTreeMap::new(), folder: None }
    }

    /// Adds a file, such as `references/limits.md`.
    #[must_use]
    pub fn with_file(mut self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.files.insert(path.into(), text.into());
        self
    }

    fn uri(&self) -> String {
        match &self.folder {
            Some(folder) => format!("{}/SKILL.md", folder.trim_end_matches('/')),
            None => format!("skill://{}/SKILL.md", self.name),
        }
    }

    fn mistake(&self) -> Option<String> {
        if let Some(path) = self.files.keys().find(|path| !is_plain_path(path)) {
            return Some(format!("`{}` is not a plain relative path", truncate(path, 200)));
        }
        let is_relative = self.folder.as_ref().is_some_and(|folder| !is_absolute_anywhere(folder));
        is_relative.then(|| "its folder is not an absolute path".to_owned())
    }

    fn version(&self) -> String {
        let mut digest = Digest::default();
        for (path, text) in &self.files {
            digest.add(path);
            digest.add(text);
        }
        digest.finish()
    }
}

pub(super) struct Memory {
    /// By address, each with the digest of its other files.
    skills: BTreeMap<String, (Skill, String)>,
    /// The addresses, in the host's order.
    order: Vec<String>,
    problems: Vec<String>,
}

impl Memory {
    pub(super) fn new(skills: impl IntoIterator<Item = Skill>) -> Self {
        let mut memory = Self { skills: BTreeMap::new(), order: Vec::new(), problems: Vec::new() };
        for skill in skills {
            let uri = skill.uri();
            let repeated = memory.skills.contains_key(&uri).then(|| "it is given twice".to_owned());
            if let Some(mistake) = skill.mistake().or(repeated) {
                memory
                    .problems
                    .push(format!("the skill `{}`: {mistake}", truncate(&skill.name, 200)));
                continue;
            }
            let version = skill.version();
            memory.order.push(uri.clone());
            memory.skills.insert(uri, (skill, version));
        }
        memory
    }

    pub(super) fn list(&self) -> RemoteListing {
        let entry = |uri: &String| {
            let (skill, _) = self.skills.get(uri)?;
            Some(RemoteEntry {
                uri: uri.clone(),
                name: skill.name.clone(),
                head: skill.text.clone(),
            })
        };
        let entries = self.order.iter().filter_map(entry).collect();
        RemoteListing { entries, problems: self.problems.clone() }
    }

    /// A skill's text, and the digest of its other files.
    pub(super) fn get(&self, uri: &str) -> Option<(&str, &str)> {
        self.skills.get(uri).map(|(skill, version)| (&*skill.text, &**version))
    }

    pub(super) fn fetch(&self, uri: &str) -> Result<RemoteSkill, SourceError> {
        let (skill, version) = self.skills.get(uri).ok_or("it no longer has the skill")?;
        let (text, files) = (skill.text.clone(), skill.files.keys().cloned().collect());
        Ok(RemoteSkill { text, files, version: Some(version.clone()), is_rendered: false })
    }

    pub(super) fn has_file(&self, uri: &str, file: &str) -> bool {
        self.skills.get(uri).is_some_and(|(skill, _)| skill.files.contains_key(file))
    }

    pub(super) fn read(&self, uri: &str, file: &str) -> Result<String, SourceError> {
        let text = self.skills.get(uri).and_then(|(skill, _)| skill.files.get(file));
        text.cloned().ok_or_else(|| no_such_file(file))
    }
}
