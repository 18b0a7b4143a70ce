//! Stored decisions on which projects may be read.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skill_types::{Code, Diagnostic};

use crate::file::read_json;
use crate::{Limits, Project, disk};

const VERSION: u32 = 1;

/// The file that lists the trusted projects. It lies outside all of them.
#[derive(Clone, Debug)]
pub struct TrustStore {
    pub(crate) path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    trusted: Vec<Value>,
}

impl TrustStore {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self { path }
    }

    /// Whether the project was trusted.
    pub fn is_trusted(&self, project: &Project) -> Result<bool, Diagnostic> {
        Ok(self.load()?.trusted.contains(&key(&project.trust_key)))
    }

    /// Trusts the project and its worktrees from now on.
    pub fn trust(&self, project: &Project) -> Result<(), Diagnostic> {
        self.replace(project, Some(key(&project.trust_key)))
    }

    /// Withdraws that trust.
    pub fn untrust(&self, project: &Project) -> Result<(), Diagnostic> {
        self.replace(project, None)
    }

    fn replace(&self, project: &Project, entry: Option<Value>) -> Result<(), Diagnostic> {
        let failed =
            |error: std::io::Error| self.problem(format!("cannot store the decision: {error}"));
        let _lock = disk::lock(&self.path).map_err(failed)?;
        let mut stored = self.load()?;
        let own = key(&project.trust_key);
        stored.trusted.retain(|other| *other != own);
        stored.trusted.extend(entry);
        disk::store(&self.path, &stored).map_err(failed)
    }

    fn load(&self) -> Result<Stored, Diagnostic> {
        match read_json::<Stored>(&self.path, Code::StorageFailed, &Limits::default())? {
            None => Ok(Stored { version: VERSION, trusted: Vec::new() }),
            Some(stored) if stored.version == VERSION => Ok(stored),
            Some(Stored { version, .. }) => {
                Err(self
                    .problem(format!("it has version {version}, and this release reads {VERSION}")))
            }
        }
    }

    fn problem(&self, message: String) -> Diagnostic {
        Diagnostic::new(Code::StorageFailed, message).at(&self.path)
    }
}

/// A path that is not UTF-8 is kept as bytes, so that two such paths never share a decision.
fn key(path: &Path) -> Value {
    path.to_str().map_or_else(|| path.as_os_str().as_encoded_bytes().into(), Value::from)
}
