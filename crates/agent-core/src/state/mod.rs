//! A session as a value to store.

pub(crate) mod version_1;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use discovery_tracker::TrackerState;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use skill_policy::{ApprovalId, Ledger};
use skill_types::Effort;

use crate::effect::{Effect, lossy_paths};
use crate::forks::WaitingForks;
use crate::loaded::LoadedSkills;

pub(crate) const VERSION: u64 = 2;

/// All that a session knows, as a versioned serde value for a self-describing format such as JSON.
///
/// It grows with what the model was told, and not with the catalog. It holds grants and approvals,
/// so keep it where the model cannot write. Deserializing a state of an unknown version fails with
/// a message that says so.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SessionState(pub(crate) Saved);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub(crate) version: u64,
    pub(crate) id: Option<String>,
    pub(crate) effort: Option<Effort>,
    pub(crate) started: SystemTime,
    pub(crate) tracker: TrackerState,
    #[serde(serialize_with = "lossy_paths")]
    pub(crate) nested: Vec<PathBuf>,
    #[serde(rename = "history")]
    pub(crate) loaded: LoadedSkills,
    #[serde(default)]
    pub(crate) forks: WaitingForks,
    #[serde(default)]
    pub(crate) unused_approvals: BTreeSet<ApprovalId>,
    #[serde(default)]
    pub(crate) undelivered: Vec<String>,
    #[serde(default)]
    pub(crate) interrupted: Vec<Effect>,
    #[cfg(feature = "improve")]
    #[serde(default, skip_serializing_if = "skill_improve::ReviewSchedule::is_unused")]
    pub(crate) improve: skill_improve::ReviewSchedule,
    #[serde(flatten)]
    pub(crate) consent: SavedConsent,
}

impl Saved {
    /// Whether it has nested roots or powers, which must be checked against the disk.
    pub(crate) fn needs_disk(&self) -> bool {
        let has_powers = match &self.consent {
            SavedConsent::Ledger(ledger) => ledger.versions().next().is_some(),
            SavedConsent::ByName(_) => true,
        };
        has_powers || !self.nested.is_empty()
    }
}

/// The approvals and powers of a saved session. The two format versions differ only in this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SavedConsent {
    Ledger(Ledger),
    /// Version 1 knew skills by name alone, so it is migrated only once the skills are at hand.
    ByName(version_1::ByName),
}

impl<'de> Deserialize<'de> for SessionState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version comes first, since another version's fields would give a misleading error.
        let mut value = Value::deserialize(deserializer)?;
        match &value["version"] {
            version if *version == VERSION => {}
            version if *version == 1 => version_1::reshape(&mut value, VERSION),
            Value::Null => {
                return Err(D::Error::custom("this is not a session state: it has no version"));
            }
            version => {
                return Err(D::Error::custom(format!(
                    "the session state has version {version}, and this release reads 1 and {VERSION}"
                )));
            }
        }
        Saved::deserialize(value).map(Self).map_err(D::Error::custom)
    }
}
