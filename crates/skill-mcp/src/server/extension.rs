//! The methods of the skills extension, and the resources beneath it.

use std::collections::BTreeMap;
use std::string::FromUtf8Error;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::{
    CacheScope, DIRECTORY_MIME_TYPE, GetSkillResult, ListResourcesResult, ListSkillsResult,
    ReadResourceResult, Resource, ResourceContents, SKILL_MD, Skill, SkillResource, SkillResources,
};
use skill_discovery::Resources;
use skill_support::text::truncate;
use skill_types::{Code, Diagnostic, SkillInfo};

use super::Server;
use super::document::{self, Document};
use super::served::{self, ServedSkills};
use crate::uri;

/// Files on a disk may change at any moment.
const TTL_MS: u64 = 0;

impl Server {
    /// Only the files of the skills on this page are read.
    pub(super) fn list_skills(&self, cursor: Option<&str>) -> Result<ListSkillsResult, ErrorData> {
        let skills = self.skills();
        let (entries, next_cursor) = served::page(&skills.by_uri, cursor, |_, skill| {
            let entry = self
                .entry(skill, &skills)
                .inspect_err(|diagnostic| (self.report)(diagnostic))
                .ok()?;
            let bytes = serde_json::to_vec(&entry).ok()?.len();
            Some((entry, bytes))
        })?;
        let page = ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(entries) };
        Ok(page.with_ttl_ms(TTL_MS).with_cache_scope(CacheScope::Private))
    }

    pub(super) fn get_skill(&self, wanted: &str) -> Result<GetSkillResult, ErrorData> {
        let skills = self.skills();
        let found =
            skills.find(wanted).filter(|(skill, _)| served::skill_uri(&skill.name) == wanted);
        let (skill, _) = found.ok_or_else(|| unknown("skill", wanted))?;
        let entry = self.entry(skill, &skills).map_err(|diagnostic| failed(&diagnostic, wanted))?;
        Ok(GetSkillResult::new(entry).with_ttl_ms(TTL_MS).with_cache_scope(CacheScope::Private))
    }

    /// Each skill's `SKILL.md`. This reads no file.
    pub(super) fn list_resources(
        &self,
        cursor: Option<&str>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let (resources, next_cursor) = served::page(&self.skills().by_uri, cursor, |_, skill| {
            let description = document::description(skill, &skill.description);
            let bytes = description.len() + 4 * skill.name.as_str().len() + 128;
            let resource =
                Resource::new(served::skill_uri(&skill.name), served::served_name(&skill.name));
            Some((resource.with_description(description).with_mime_type(MARKDOWN), bytes))
        })?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    pub(super) fn read_resource(&self, wanted: &str) -> Result<ReadResourceResult, ErrorData> {
        let skills = self.skills();
        let (skill, path) = skills.find(wanted).ok_or_else(|| unknown("file", wanted))?;
        let bytes = self
            .read_file(skill, &path, &skills)
            .map_err(|diagnostic| failed(&diagnostic, wanted))?;
        let contents = match String::from_utf8(bytes.ok_or_else(|| unknown("file", wanted))?) {
            Ok(text) if !text.contains('\0') => {
                let is_markdown = path.to_ascii_lowercase().ends_with(".md");
                let kind = if is_markdown { MARKDOWN } else { "text/plain" };
                ResourceContents::text(text, wanted).with_mime_type(kind)
            }
            other => {
                let bytes = other.map_or_else(FromUtf8Error::into_bytes, String::into_bytes);
                ResourceContents::blob(BASE64_STANDARD.encode(bytes), wanted)
                    .with_mime_type("application/octet-stream")
            }
        };
        Ok(ReadResourceResult::new(vec![contents])
            .with_ttl_ms(TTL_MS)
            .with_cache_scope(CacheScope::Private))
    }

    /// The direct children, on one page: a skill has at most 512 files.
    pub(super) fn read_directory(&self, wanted: &str) -> Result<ListResourcesResult, ErrorData> {
        let skills = self.skills();
        let (skill, path) = skills.find(wanted).ok_or_else(|| unknown("directory", wanted))?;
        let own = Document::read(skill, &self.limits)
            .map_err(|diagnostic| failed(&diagnostic, wanted))?;
        let files = skills.files_of(skill, own.bytes.len()).files;
        let sizes = files.iter().map(|file| (&*file.path, file.size));
        let prefix = if path.is_empty() { path } else { path + "/" };
        let mut children = BTreeMap::new();
        for (path, size) in sizes.chain([(SKILL_MD, own.bytes.len() as u64)]) {
            let Some(inside) = path.strip_prefix(&prefix) else { continue };
            let name = inside.split('/').next().unwrap_or(inside);
            let mut child = Resource::new(format!("{wanted}/{}", uri::encode_segment(name)), name);
            if name != inside {
                child = child.with_mime_type(DIRECTORY_MIME_TYPE);
            } else if path == SKILL_MD {
                child.name.clone_from(&own.frontmatter.name);
                child =
                    child.with_description(&own.frontmatter.description).with_mime_type(MARKDOWN);
            }
            child.size = (name == inside).then_some(size);
            children.insert(name, child);
        }
        if children.is_empty() {
            return Err(unknown("directory", wanted));
        }
        Ok(ListResourcesResult::with_all_items(children.into_values().collect()))
    }

    /// `None` if the skill's entry would not list this path.
    pub(super) fn read_file(
        &self,
        skill: &SkillInfo,
        path: &str,
        skills: &ServedSkills,
    ) -> Result<Option<Vec<u8>>, Diagnostic> {
        let own = Document::read(skill, &self.limits)?;
        if path == SKILL_MD {
            return Ok(Some(own.bytes));
        }
        let files = skills.files_of(skill, own.bytes.len()).files;
        files.iter().find(|file| file.path == path).map(skill_discovery::Resource::read).transpose()
    }

    fn entry(&self, skill: &SkillInfo, skills: &ServedSkills) -> Result<Skill, Diagnostic> {
        let Document { frontmatter, bytes } = Document::read(skill, &self.limits)?;
        let (directory, own_uri) = (served::directory(&skill.name), served::skill_uri(&skill.name));
        let mut resources = vec![SkillResource::from_bytes(&own_uri, &bytes)];
        let Resources { files, mut diagnostics, .. } = skills.files_of(skill, bytes.len());
        for file in files {
            let uri = format!("{directory}/{}", uri::encode_path(&file.path));
            match file.read() {
                Ok(bytes) => resources.push(SkillResource::from_bytes(uri, &bytes)),
                Err(diagnostic) => diagnostics.push(diagnostic),
            }
        }
        for diagnostic in &diagnostics {
            (self.report)(diagnostic);
        }
        let entry = Skill::new(own_uri, frontmatter, SkillResources::Files(resources));
        // One entry that is refused would otherwise cost its whole page.
        let refused =
            |error| Diagnostic::new(Code::SpecViolation, format!("it is not served: {error}"));
        entry.validate().map_err(|error| skill.location.place(refused(error)))?;
        Ok(entry)
    }
}

const MARKDOWN: &str = "text/markdown";

fn unknown(what: &str, uri: &str) -> ErrorData {
    ErrorData::invalid_params(format!("there is no such {what}: {}", truncate(uri, 200)), None)
}

fn failed(diagnostic: &Diagnostic, uri: &str) -> ErrorData {
    match diagnostic.code {
        Code::Withheld => unknown("skill", uri),
        _ => ErrorData::internal_error(diagnostic.to_string(), None),
    }
}
