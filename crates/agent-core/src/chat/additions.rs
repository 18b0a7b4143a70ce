//! The texts that a chat has added to a history, each tied to the entry that it came with.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use skill_types::text::escape_tags;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::entry::{Edit, Entry, Placement};

/// Identifies an entry from one step to the next, while others come and go around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Key(u64);

impl Key {
    pub(super) fn of_each(history: &[Entry]) -> Vec<Self> {
        let mut times_met: HashMap<u64, u64> = HashMap::new();
        let mut previous = 0;
        let mut keys = Vec::with_capacity(history.len());
        for entry in history {
            let of_id = entry.id.as_ref().map(|id| xxh3_64(id.as_bytes()));
            let own = match of_id {
                // A framework may shorten a result. A user who edits a message has made a new one.
                Some(of_id) if !entry.is_users() => of_id,
                _ => xxh3_64_with_seed(entry.text.as_bytes(), of_id.unwrap_or(0)),
            };
            // Without an id, what came before tells one "yes" from another.
            let placed =
                if of_id.is_some() { own } else { xxh3_64_with_seed(&own.to_le_bytes(), previous) };
            let times = times_met.entry(placed).or_default();
            keys.push(Self(placed.wrapping_add(*times)));
            *times += 1;
            previous = own;
        }
        keys
    }

    /// One key for a whole history, which changes if any entry does.
    pub(super) fn of_all(keys: &[Self]) -> Self {
        Self(xxh3_64(&Vec::from_iter(keys.iter().flat_map(|key| key.0.to_le_bytes()))))
    }
}

/// As text, since JavaScript would round a number of this size.
impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:x}", key.0)
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

/// For a user's entry, the whole text that the model gets. For any other, what follows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Additions(BTreeMap<Key, String>);

impl Additions {
    /// Forgets what came with entries that are gone, and with an earlier try at the same prompt.
    pub(super) fn keep_only(&mut self, keys: &[Key], prompt: Option<usize>) {
        let mut present: HashSet<&Key> = keys.iter().collect();
        if let Some(at) = prompt {
            present.remove(&keys[at]);
        }
        self.0.retain(|key, _| present.contains(key));
    }

    pub(super) fn replace(&mut self, key: Key, users: &Entry, text: String) {
        if text != users.text {
            self.0.insert(key, text);
        }
    }

    pub(super) fn append(&mut self, key: Key, entry: &Entry, text: &str) {
        if text.is_empty() {
            return;
        }
        let whole = match self.for_entry(key, entry) {
            Some(earlier) => format!("{earlier}\n\n{text}"),
            None if entry.is_users() => format!("{}\n\n{text}", entry.text),
            None => text.to_owned(),
        };
        self.0.insert(key, whole);
    }

    /// The texts that the model would get for this history, with the additions in place.
    pub(super) fn texts(&self, history: &[Entry], keys: &[Key]) -> Vec<String> {
        let mut texts = Vec::with_capacity(history.len());
        for (entry, key) in history.iter().zip(keys) {
            let added = self.for_entry(*key, entry);
            if added.is_none() || !entry.is_users() {
                texts.push(entry.text.clone());
            }
            texts.extend(added.map(Cow::into_owned));
        }
        texts
    }

    pub(super) fn edits(&self, history: &[Entry], keys: &[Key]) -> Vec<Edit> {
        let edit = |(index, (entry, key)): (usize, (&Entry, &Key))| {
            let placement = if entry.is_users() { Placement::Instead } else { Placement::After };
            Some(Edit { index, placement, text: self.for_entry(*key, entry)?.into_owned() })
        };
        history.iter().zip(keys).enumerate().filter_map(edit).collect()
    }

    /// The text to add for an entry. A user's message that never came as a prompt is still escaped,
    /// so that it cannot pass for an envelope.
    fn for_entry(&self, key: Key, entry: &Entry) -> Option<Cow<'_, str>> {
        if let Some(added) = self.0.get(&key) {
            return Some(added.into());
        }
        match entry.is_users().then(|| escape_tags(&entry.text))? {
            Cow::Owned(escaped) => Some(escaped.into()),
            Cow::Borrowed(_) => None,
        }
    }
}
