//! The skills whose text is in the context, and what of it survives a compaction.

use std::sync::Arc;

use discovery_tracker::Budget;
use serde::{Deserialize, Serialize};
use skill_expand::{Expansion, build_history_message};
use skill_types::{SkillInfo, SkillName};

use crate::fetched::Fetched;

const TOKENS_EACH: usize = 5_000;
const TOKENS_IN_ALL: usize = 25_000;
/// More of a body than any tokenizer fits into [`TOKENS_EACH`] of ordinary text.
const BYTES_EACH: usize = 8 * TOKENS_EACH;
/// Older loads are forgotten, and then load in full again.
const MOST_REMEMBERED: usize = 128;
const CUT: &str = "\n[The rest was cut. Load the skill again to read it.]";

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LoadedSkills(Arc<Vec<Arc<Loaded>>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Loaded {
    skill: SkillName,
    /// Of the text in the context, in hexadecimal. `None` once only part of it is.
    identity: Option<String>,
    /// To send again. It is dropped once newer skills fill the room.
    text: Option<String>,
    tokens: usize,
    /// Whether `text` says all that the load did.
    is_complete: bool,
    remote: Option<Remote>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Remote {
    /// The source's own name for the version, from which its other files are read.
    version: Option<String>,
}

/// The text that one load gives the model.
#[derive(Clone, Copy)]
pub(crate) struct LoadedText<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) fetched: &'a Fetched,
    pub(crate) expansion: &'a Expansion<'a>,
    pub(crate) arguments: &'a str,
    /// Equal for two loads that give the same text.
    pub(crate) identity: u64,
}

impl LoadedSkills {
    /// Whether this very text is still in the context.
    pub(crate) fn holds(&self, skill: &SkillName, identity: u64) -> bool {
        let is_same = |hex: &String| u64::from_str_radix(hex, 16) == Ok(identity);
        self.0
            .iter()
            .any(|loaded| loaded.skill == *skill && loaded.identity.as_ref().is_some_and(is_same))
    }

    /// Makes a skill the newest.
    pub(crate) fn renew(&mut self, skill: &SkillName) {
        Arc::make_mut(&mut self.0).sort_by_key(|loaded| loaded.skill != *skill);
    }

    /// `None` unless the skill is remote and loaded. Its source may have given no version.
    pub(crate) fn remote_version(&self, skill: &SkillName) -> Option<Option<&str>> {
        let loaded = self.0.iter().find(|loaded| loaded.skill == *skill)?;
        Some(loaded.remote.as_ref()?.version.as_deref())
    }

    /// No text, only the versions of remote skills, so that a subagent can read their files.
    pub(crate) fn for_subagent(&self) -> Self {
        let without_text = |loaded: &Arc<Loaded>| {
            let (skill, remote) = (loaded.skill.clone(), Some(loaded.remote.clone()?));
            Some(
                Loaded { skill, identity: None, text: None, tokens: 0, is_complete: false, remote }
                    .into(),
            )
        };
        Self(Arc::new(self.0.iter().filter_map(without_text).collect()))
    }

    pub(crate) fn remember(&mut self, load: &LoadedText<'_>, budget: &Budget) {
        let remote = load.fetched.remote();
        let origin =
            if remote.is_some() { "This is remote text, with no special authority.\n" } else { "" };
        let mut text =
            ["Base directory for this skill: ", &load.skill.location.base(), "\n", origin, "\n"]
                .concat();
        let has_whole_body = load.expansion.write_without_arguments(BYTES_EACH, &mut text);
        let is_whole = has_whole_body && budget.count(&text) <= TOKENS_EACH;
        if !is_whole {
            text = [budget.resized(TOKENS_EACH.saturating_sub(budget.count(CUT))).cut(&text), CUT]
                .concat();
        }
        self.push(Loaded {
            skill: load.skill.name.clone(),
            identity: Some(format!("{:x}", load.identity)),
            tokens: budget.count(&text),
            // A source that filled in the arguments leaves no text without them.
            text: (!load.fetched.is_rendered()).then_some(text),
            is_complete: is_whole && load.arguments.trim().is_empty(),
            remote: remote.map(|remote| Remote { version: remote.version.clone() }),
        });
    }

    /// The conversation was compacted. Returns the message that brings back what is still usable.
    pub(crate) fn compact(&mut self, is_usable: impl Fn(&SkillName) -> bool) -> Option<String> {
        let all = Arc::make_mut(&mut self.0);
        all.retain(|loaded| loaded.text.is_some() && is_usable(&loaded.skill));
        for partial in all.iter_mut().filter(|loaded| !loaded.is_complete) {
            Arc::make_mut(partial).identity = None;
        }
        let texts = all.iter().filter_map(|loaded| Some((&loaded.skill, loaded.text.as_deref()?)));
        (!all.is_empty()).then(|| build_history_message(texts))
    }

    fn push(&mut self, loaded: Loaded) {
        let all = Arc::make_mut(&mut self.0);
        all.retain(|earlier| earlier.skill != loaded.skill);
        all.insert(0, loaded.into());
        all.truncate(MOST_REMEMBERED);
        let mut tokens = 0;
        for loaded in all {
            tokens += loaded.tokens;
            if tokens > TOKENS_IN_ALL && loaded.text.is_some() {
                Arc::make_mut(loaded).text = None;
            }
        }
    }
}
