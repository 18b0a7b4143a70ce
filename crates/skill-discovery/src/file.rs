//! Reading one file safely: only a regular one, within the limit, and through no unsafe link.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use skill_types::{Code, Diagnostic, Dialect, Origin, Revision, SkillInfo, SkillKind};

use crate::Limits;
use crate::disk::{self, Handle, Kind, Links, Stat, unreadable};

pub(crate) const SKILL_FILE: &str = "SKILL.md";
/// Codex's file, beside a `SKILL.md`, that can hide the skill from the model.
pub(crate) const POLICY_FILE: &str = "agents/openai.yaml";

/// A skill's file as it is now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkillFile {
    /// All of it. A TOML command is given as frontmatter and a body.
    pub bytes: Vec<u8>,
    /// Its version, with the time at which it was written.
    pub revision: Revision,
}

/// Reads a local skill's whole file, under the same rules as the scan that found it.
///
/// # Errors
///
/// If the skill is not on this disk, or its file is gone, too large, not a regular file or an
/// unsafe link.
pub fn read_skill_file(skill: &SkillInfo, limits: &Limits) -> Result<SkillFile, Diagnostic> {
    let remote = || Diagnostic::new(Code::Unreadable, "it is not on this disk");
    let path = skill.location.file().ok_or_else(|| skill.location.place(remote()))?;
    let disk = Handle::default();
    let own = disk.stat(path, Links::Keep).map_err(|error| unreadable(path, &error))?;
    if skill.origin.plugin.is_some() {
        link_target(path, &skill.origin)?;
    }
    let (stat, _) = admit(&disk, path, own, &skill.origin, limits)?;
    let revision = Revision::new(stat.stamp, stat.changed.max(own.changed));
    let mut bytes = read_all(path, &stat)?;
    if skill.dialect == Dialect::Gemini {
        bytes =
            skill_parse::gemini_as_markdown(&bytes).map_err(|diagnostic| diagnostic.at(path))?;
    }
    Ok(SkillFile { bytes, revision })
}

/// The diagnostic if a local skill's `agents/openai.yaml` keeps it from the model now.
pub fn hiding_policy(skill: &SkillInfo, limits: &Limits) -> Option<Diagnostic> {
    if skill.kind != SkillKind::Skill {
        return None;
    }
    let file = skill.location.file()?;
    let why = match read_file(&file.parent()?.join(POLICY_FILE), limits) {
        Ok(None) => return None,
        Ok(Some(bytes)) if skill_parse::allows_implicit_invocation(&bytes, &limits.file) => {
            return None;
        }
        Ok(_) => "does not allow implicit invocation",
        Err(_) => "cannot be read, and may forbid implicit invocation",
    };
    Some(Diagnostic::new(Code::HiddenByPolicy, format!("{POLICY_FILE} {why}")))
}

/// The text of a settings file that is past the limit, from which only restrictions may be taken.
pub(crate) fn read_oversized(path: &Path, diagnostic: &Diagnostic) -> Option<String> {
    let mut limits = Limits::default();
    limits.file.file_bytes = 64 << 20;
    if diagnostic.code != Code::LimitExceeded {
        return None;
    }
    let bytes = read_file(path, &limits).ok()??;
    Some(skill_parse::decode(&bytes).into_owned())
}

/// Reads any regular file within the limit. `None` if there is no such file.
///
/// # Errors
///
/// If it cannot be read, is too large, or is not a regular file.
pub fn read_file(path: &Path, limits: &Limits) -> Result<Option<Vec<u8>>, Diagnostic> {
    match Handle::default().stat(path, Links::Follow) {
        Err(error) if disk::is_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(path, &error)),
        Ok(stat) => {
            check_regular(path, &stat, limits).and_then(|()| read_all(path, &stat)).map(Some)
        }
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(
    path: &Path,
    code: Code,
    limits: &Limits,
) -> Result<Option<T>, Diagnostic> {
    let Some(bytes) = read_file(path, limits)? else { return Ok(None) };
    let mistake = |error: serde_json::Error| {
        Diagnostic::new(code, error.to_string()).at(path).on_line(error.line().max(1))
    };
    serde_json::from_str(&skill_parse::decode(&bytes)).map_err(mistake)
}

fn read_all(path: &Path, stat: &Stat) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let len = usize::try_from(stat.len).unwrap_or(usize::MAX);
    let read =
        Handle::default().open(path).and_then(|mut file| disk::fill(&mut file, &mut bytes, len));
    read.map(|()| bytes).map_err(|error| unreadable(path, &error))
}

/// Checks that a skill's file may be opened. Returns its metadata, and its target if it is a link.
pub(crate) fn admit(
    disk: &Handle,
    path: &Path,
    own: Stat,
    origin: &Origin,
    limits: &Limits,
) -> Result<(Stat, Option<PathBuf>), Diagnostic> {
    if own.kind != Kind::Link {
        return check_regular(path, &own, limits).map(|()| (own, None));
    }
    let target = link_target(path, origin)?;
    let is_toml = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    let is_toml_command = is_toml(path) && is_toml(&target);
    if !is_markdown(&target) && !is_toml_command {
        let message = format!("it links to {}, which is not Markdown", target.display());
        return Err(Diagnostic::new(Code::UnsafeLink, message).at(path));
    }
    let stat = disk.stat(path, Links::Follow).map_err(|error| unreadable(path, &error))?;
    check_regular(path, &stat, limits).map(|()| (stat, Some(target)))
}

/// Where a link leads, which for a plugin must be inside it.
pub(crate) fn link_target(path: &Path, origin: &Origin) -> Result<PathBuf, Diagnostic> {
    let target = dunce::canonicalize(path).map_err(|error| broken_link(path, &error))?;
    if origin.plugin.as_ref().is_some_and(|plugin| !target.starts_with(&plugin.root)) {
        let message = format!("it links to {}, outside its plugin", target.display());
        return Err(Diagnostic::new(Code::UnsafeLink, message).at(path));
    }
    Ok(target)
}

pub(crate) fn broken_link(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::BrokenLink, format!("the link leads nowhere: {error}")).at(path)
}

fn check_regular(path: &Path, stat: &Stat, limits: &Limits) -> Result<(), Diagnostic> {
    if stat.kind != Kind::File {
        let message = "it is not a regular file, so it was not opened";
        return Err(Diagnostic::new(Code::NotRegularFile, message).at(path));
    }
    limits.file.check_file(stat.len).map_err(|diagnostic| diagnostic.at(path))
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    let is_ours =
        |end: &std::ffi::OsStr| ["md", "markdown"].iter().any(|md| end.eq_ignore_ascii_case(md));
    path.extension().is_some_and(is_ours)
}

/// Whether a walk passes over an entry of this name.
pub(crate) fn is_skipped(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}
