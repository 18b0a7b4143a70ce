//! A tracker as a value to store. Saved sessions hold it, so its keys never change.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use skill_types::SkillName;

use crate::context::SentReminders;
use crate::sketch::Sketch;

/// A [`Tracker`](crate::Tracker) as a serde value, without its catalogs and its budget. It grows with what the
/// model was told, and not with the catalog.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrackerState {
    pub(crate) concise: bool,
    pub(crate) active: BTreeSet<SkillName>,
    pub(crate) opened: BTreeSet<SkillName>,
    #[serde(rename = "told")]
    pub(crate) announced_hashes: Option<BTreeMap<SkillName, u64>>,
    /// A sketch of all the skills that were on offer, if any of them was not named.
    #[serde(default)]
    pub(crate) offered: Option<Sketch>,
    #[serde(default, rename = "met")]
    pub(crate) discovered: BTreeSet<SkillName>,
    pub(crate) described: BTreeSet<SkillName>,
    pub(crate) dropped_descriptions: bool,
    #[serde(default)]
    pub(crate) sent: SentReminders,
}
