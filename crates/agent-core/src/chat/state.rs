//! A chat as a stored value.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::additions::{Additions, Key};
use crate::state::SessionState;

/// All that a chat knows, as a versioned serde value for a self-describing format such as JSON.
///
/// It holds approvals and the commands that await one, so keep it where neither the model nor a
/// client can write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChatState {
    #[serde(rename = "chat_version")]
    pub(super) version: Version,
    pub(super) session: SessionState,
    pub(super) additions: Additions,
    pub(super) last_seen: Option<Key>,
    pub(super) turn_starts: Vec<Key>,
    pub(super) unsent: Vec<String>,
}

/// Stands for the one version that this release writes and reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Version;

const VERSION: u64 = 1;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        VERSION.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            VERSION => Ok(Self),
            other => Err(D::Error::custom(format!(
                "the chat state has version {other}, and this release reads {VERSION}"
            ))),
        }
    }
}
