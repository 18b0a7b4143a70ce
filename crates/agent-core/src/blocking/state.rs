//! Saving a session, and resuming it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use discovery_tracker::TrackerState;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use skill_types::{Effort, SkillName};

use super::Session;
use super::consent::Consent;
use super::history::History;

const VERSION: u64 = 1;

/// All that a session knows, as a versioned serde value for a self-describing format such as JSON.
///
/// It holds grants and approvals, so keep it where the model cannot write. Deserializing a state
/// of an unknown version fails with a message that says so.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SessionState(Saved);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Saved {
    version: u64,
    id: Option<String>,
    effort: Option<Effort>,
    started: SystemTime,
    is_subagent: bool,
    tracker: TrackerState,
    #[serde(serialize_with = "crate::reply::lossy_paths")]
    nested: Vec<PathBuf>,
    consent: Arc<Consent>,
    history: Arc<History>,
    mentioned: Arc<BTreeSet<SkillName>>,
    #[cfg(feature = "improve")]
    #[serde(default, skip_serializing_if = "skill_improve::Gate::is_unused")]
    improve: skill_improve::Gate,
}

impl<'de> Deserialize<'de> for SessionState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version comes first, since another version's fields would give a misleading error.
        let value = Value::deserialize(deserializer)?;
        match &value["version"] {
            version if *version == VERSION => {
                Saved::deserialize(value).map(Self).map_err(D::Error::custom)
            }
            Value::Null => Err(D::Error::custom("this is not a session state: it has no version")),
            version => Err(D::Error::custom(format!(
                "the session state has version {version}, and this release reads version {VERSION}"
            ))),
        }
    }
}

impl Session {
    /// The state, to store beside the conversation.
    pub fn save(&self) -> SessionState {
        SessionState(Saved {
            version: VERSION,
            id: self.variables.session_id.clone(),
            effort: self.variables.effort,
            started: self.started,
            is_subagent: self.is_subagent,
            tracker: self.tracker.save(),
            nested: self.folders.nested.to_vec(),
            consent: Arc::clone(&self.consent),
            history: Arc::clone(&self.history),
            mentioned: Arc::clone(&self.mentioned),
            #[cfg(feature = "improve")]
            improve: self.channel.gate.clone(),
        })
    }

    /// Takes up a stored state in place of this session's own. Nothing is sent again: the next
    /// reminder holds only what changed on disk meanwhile.
    pub fn restore(&mut self, state: SessionState) {
        let saved = state.0;
        *self = Self { cancel: self.cancel.clone(), ..Self::new(self.library.clone()) };
        let variables = Arc::make_mut(&mut self.variables);
        (variables.session_id, variables.effort) = (saved.id, saved.effort);
        (self.started, self.is_subagent) = (saved.started, saved.is_subagent);
        self.add_nested(&saved.nested);
        self.tracker.restore(saved.tracker);
        #[cfg(feature = "improve")]
        self.channel.gate.clone_from(&saved.improve);
        (self.consent, self.history, self.mentioned) =
            (saved.consent, saved.history, saved.mentioned);
        self.end_grants_of_lost_skills();
    }
}
