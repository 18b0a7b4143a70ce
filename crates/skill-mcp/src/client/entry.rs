//! What a server promises of a skill, and the checks that hold it to that.

use std::collections::BTreeMap;

use agent_core::RemoteEntry;
use rmcp::model::{SKILL_MD, Skill, SkillResource, SkillResources, sha256_digest};
use skill_parse::Limits;

use super::error::{Error, brief};
use crate::frontmatter::{self, Fields};
use crate::uri;

/// A well-formed entry: each of its files lies in the skill's directory, and is named once.
pub(super) struct Entry {
    uri: String,
    name: String,
    fields: Fields,
    /// By relative path. `None` for a dynamic skill, which promises nothing about its files.
    manifest: Option<BTreeMap<String, SkillResource>>,
}

impl Entry {
    pub(super) fn new(skill: Skill) -> Result<Self, Error> {
        skill.validate().map_err(|error| Error::Malformed(brief(&error.to_string())))?;
        let Skill { uri, frontmatter, resources, .. } = skill;
        let manifest = match resources {
            SkillResources::Files(files) => Some(by_path(directory(&uri), files)?),
            _ => None,
        };
        let mut fields = frontmatter.extra;
        fields.insert("name".into(), frontmatter.name.clone().into());
        fields.insert("description".into(), frontmatter.description.into());
        Ok(Self { uri, name: frontmatter.name, fields, manifest })
    }

    pub(super) fn uri(&self) -> &str {
        &self.uri
    }

    pub(super) fn listed(self) -> RemoteEntry {
        RemoteEntry { head: frontmatter::write(&self.fields), uri: self.uri, name: self.name }
    }

    /// A digest of all the URIs and digests.
    pub(super) fn version(&self) -> Option<String> {
        let files = self.manifest.as_ref()?.values();
        let lines = files.map(|file| format!("{} {} {}\n", file.digest, file.size, file.uri));
        Some(sha256_digest(lines.collect::<String>().as_bytes()))
    }

    /// The paths of its files, other than its `SKILL.md`.
    pub(super) fn files(&self) -> Vec<String> {
        let paths = self.manifest.iter().flat_map(BTreeMap::keys);
        paths.filter(|path| *path != SKILL_MD).cloned().collect()
    }

    /// The URI of a file, given as a path, as a link from the body or as its URI.
    pub(super) fn locate(&self, file: &str) -> Result<String, Error> {
        let directory = directory(&self.uri);
        let path = file.strip_prefix(directory).unwrap_or(file).trim_start_matches("./");
        let linked = uri::decode_path(path.split('#').next().unwrap_or(path));
        let found = match &self.manifest {
            Some(manifest) => {
                manifest.get(path).or_else(|| manifest.get(&linked?)).map(|file| file.uri.clone())
            }
            None => linked.map(|path| [directory, &uri::encode_path(&path)].concat()),
        };
        found.ok_or_else(|| Error::NotListed(file.to_owned()))
    }

    /// Checks the size and the digest of a file that was [located](Self::locate).
    pub(super) fn verify(&self, uri: &str, bytes: &[u8]) -> Result<(), Error> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        let promised = manifest.values().find(|file| file.uri == uri);
        let promised = promised.ok_or_else(|| Error::NotListed(uri.to_owned()))?;
        promised.verify(bytes).map_err(|error| Error::Mismatch(brief(&error.to_string())))
    }

    /// Checks the `SKILL.md`, its frontmatter field by field too, and gives its text.
    pub(super) fn verify_skill_file(&self, bytes: &[u8]) -> Result<String, Error> {
        self.verify(&self.uri, bytes)?;
        // The session holds the text to its own limits afterwards.
        let limits =
            Limits { file_bytes: u64::MAX, frontmatter_bytes: 1 << 20, ..Limits::default() };
        let parsed = skill_parse::parse_within(bytes, &limits).ok();
        let mismatch = |what: &str| Error::Mismatch(brief(&format!("{what} in {}", self.uri)));
        let (fields, parsed) = parsed
            .and_then(|parsed| Some((parsed.yaml(&limits)?, parsed)))
            .ok_or_else(|| mismatch("there is no valid frontmatter"))?;
        match frontmatter::difference(&fields, &self.fields) {
            Some(key) => {
                Err(mismatch(&format!("the entry disagrees with the frontmatter's `{key}`")))
            }
            None => Ok(parsed.text().to_owned()),
        }
    }
}

/// The URI of the skill's directory, with its last slash.
fn directory(skill_uri: &str) -> &str {
    skill_uri.strip_suffix(SKILL_MD).unwrap_or(skill_uri)
}

fn by_path(
    directory: &str,
    files: Vec<SkillResource>,
) -> Result<BTreeMap<String, SkillResource>, Error> {
    let mut manifest = BTreeMap::new();
    for file in files {
        let path = file.uri.strip_prefix(directory).and_then(uri::decode_path);
        let Some(path) = path.filter(|path| !manifest.contains_key(path)) else {
            let error = format!("{} is not a file of its own in the skill's directory", file.uri);
            return Err(Error::Malformed(brief(&error)));
        };
        manifest.insert(path, file);
    }
    Ok(manifest)
}
