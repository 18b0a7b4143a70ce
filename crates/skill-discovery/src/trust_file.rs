//! The file that lists the trusted projects, and the versions of their skills that have consent.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skill_types::{Code, Diagnostic, SkillName};

use crate::file::read_json;
use crate::{Config, Limits, Project, disk};

const VERSION: u32 = 2;
/// The file grows with every skill that has powers, in every project.
const MAX_BYTES: u64 = 256 << 20;

/// One version of a project's skill whose powers hold when the user types its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The skill's name at the time.
    pub skill: SkillName,
    /// Its file: relative to the project's root if it lies there, so that worktrees share it.
    pub path: String,
    /// The [digest](crate::Fingerprint::digest) of its files.
    pub digest: String,
}

#[derive(Clone, Debug)]
pub(crate) struct TrustFile(pub(crate) PathBuf);

#[derive(Serialize, Deserialize)]
pub(crate) struct Decisions {
    version: u32,
    #[serde(default)]
    projects: Vec<TrustedProject>,
    /// Version 1 listed only paths. Each stays trusted, with no version approved.
    #[serde(default, skip_serializing)]
    trusted: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct TrustedProject {
    path: Value,
    approvals: Vec<Approval>,
}

impl TrustFile {
    /// `None` without a home folder.
    pub(crate) fn of(config: &Config) -> Option<Self> {
        Some(Self(config.app_dir()?.join("trust.json")))
    }

    pub(crate) fn load(&self) -> Result<Decisions, Diagnostic> {
        let mut limits = Limits::default();
        limits.file.file_bytes = MAX_BYTES;
        let Some(stored) = read_json::<Value>(&self.0, Code::StorageFailed, &limits)? else {
            return Ok(Decisions { version: VERSION, projects: Vec::new(), trusted: Vec::new() });
        };
        // The version comes first, since another version's fields would give a misleading error.
        let version = &stored["version"];
        if *version != 1 && *version != VERSION {
            return Err(self.diagnostic(format!(
                "it has version {version}, and this release reads 1 and {VERSION}"
            )));
        }
        let mut decisions =
            Decisions::deserialize(stored).map_err(|error| self.diagnostic(error.to_string()))?;
        let migrated =
            decisions.trusted.drain(..).map(|path| TrustedProject { path, approvals: Vec::new() });
        decisions.projects.extend(migrated);
        Ok(Decisions { version: VERSION, ..decisions })
    }

    /// Changes the file atomically, while no other process can.
    pub(crate) fn change<T>(
        &self,
        change: impl FnOnce(&mut Decisions) -> T,
    ) -> Result<T, Diagnostic> {
        let failed =
            |error: std::io::Error| self.diagnostic(format!("cannot store the decision: {error}"));
        let _lock = disk::lock(&self.0).map_err(failed)?;
        let mut decisions = self.load()?;
        let result = change(&mut decisions);
        disk::store(&self.0, &decisions).map_err(failed)?;
        Ok(result)
    }

    fn diagnostic(&self, message: String) -> Diagnostic {
        Diagnostic::new(Code::StorageFailed, message).at(&self.0)
    }
}

impl Decisions {
    /// `None` if the project is not trusted.
    pub(crate) fn approvals(&mut self, project: &Project) -> Option<&mut Vec<Approval>> {
        let key = key(&project.trust_key);
        self.projects
            .iter_mut()
            .find(|trusted| trusted.path == key)
            .map(|trusted| &mut trusted.approvals)
    }

    /// Trusts the project with these approvals, or with `None` withdraws its trust.
    pub(crate) fn set(&mut self, project: &Project, approvals: Option<Vec<Approval>>) {
        let path = key(&project.trust_key);
        self.projects.retain(|trusted| trusted.path != path);
        if let Some(approvals) = approvals {
            self.projects.push(TrustedProject { path, approvals });
        }
    }

    /// The absolute path and the digest of each version that is approved in this checkout, or in a
    /// trusted repository inside it.
    pub(crate) fn approved_versions(
        self,
        project: &Project,
    ) -> impl Iterator<Item = (PathBuf, String)> {
        let own = key(&project.trust_key);
        self.projects.into_iter().flat_map(move |TrustedProject { path, approvals }| {
            let inner =
                || path.as_str().map(PathBuf::from).filter(|path| path.starts_with(&project.root));
            let root = if path == own { Some(project.root.clone()) } else { inner() };
            approvals
                .into_iter()
                .filter_map(move |it| Some((root.as_ref()?.join(it.path), it.digest)))
        })
    }
}

/// A path that is not UTF-8 is kept as bytes, so that two such paths never share a decision.
fn key(path: &Path) -> Value {
    path.to_str().map_or_else(|| path.as_os_str().as_encoded_bytes().into(), Value::from)
}
