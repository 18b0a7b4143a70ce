//! The skills whose text is in the context, and what of it survives a compaction.

use std::sync::Arc;

use discovery_tracker::Budget;
use serde::{Deserialize, Serialize};
use skill_expand::{Expansion, build_history_message};
use skill_types::{SkillInfo, SkillName, Visibility};

use super::Session;
use super::consent::Content;
use crate::Reply;

const TOKENS_EACH: usize = 5_000;
const TOKENS_IN_ALL: usize = 25_000;
/// More of a body than any tokenizer fits into [`TOKENS_EACH`] of ordinary text.
const BYTES_EACH: usize = 8 * TOKENS_EACH;
/// Older loads are forgotten, and then load in full again.
const MOST_REMEMBERED: usize = 128;
const CUT: &str = "\n[The rest was cut. Load the skill again to read it.]";

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct History(Vec<Arc<Loaded>>);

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
pub(super) struct Remote {
    pub(super) version: Option<String>,
    pub(super) approval: String,
}

impl History {
    pub(super) fn holds(&self, skill: &SkillName, identity: u64) -> bool {
        self.0.iter().any(|loaded| {
            loaded.skill == *skill && loaded.identity == Some(format!("{identity:x}"))
        })
    }

    pub(super) fn renew(&mut self, skill: &SkillName) {
        self.0.sort_by_key(|loaded| loaded.skill != *skill);
    }

    pub(super) fn remotes(&self) -> impl Iterator<Item = (&SkillName, &Remote)> {
        self.0.iter().filter_map(|loaded| Some((&loaded.skill, loaded.remote.as_ref()?)))
    }

    pub(super) fn remote(&self, skill: &SkillName) -> Option<&Remote> {
        self.remotes().find(|(name, _)| *name == skill).map(|(_, remote)| remote)
    }

    /// No text, only the marks of remote skills: handing a command on must not shed them.
    pub(super) fn for_subagent(&self) -> Self {
        let mark = |loaded: &Loaded| Loaded {
            skill: loaded.skill.clone(),
            identity: None,
            text: None,
            tokens: 0,
            is_complete: false,
            remote: loaded.remote.clone(),
        };
        let remotes = self.0.iter().filter(|loaded| loaded.remote.is_some());
        Self(remotes.map(|loaded| mark(loaded).into()).collect())
    }

    fn push(&mut self, loaded: Loaded) {
        self.0.retain(|earlier| earlier.skill != loaded.skill);
        self.0.insert(0, loaded.into());
        let (mut tokens, mut count) = (0, 0);
        self.0.retain_mut(|loaded| {
            (tokens, count) = (tokens + loaded.tokens, count + 1);
            if tokens > TOKENS_IN_ALL && loaded.text.is_some() {
                Arc::make_mut(loaded).text = None;
            }
            count <= MOST_REMEMBERED || loaded.remote.is_some()
        });
    }
}

impl Session {
    /// The conversation was compacted. The reply holds the listing again, gated and nested skills
    /// included, and then the loaded skills as history: newest first, without their arguments, at
    /// most 5,000 tokens each and 25,000 in all.
    pub fn compact(&mut self) -> Reply {
        self.tracker.compacted();
        let mut reply = self.poll();
        let is_usable = |name: &SkillName| {
            self.tracker.get(name.as_str()).is_some_and(|skill| skill.visibility != Visibility::Off)
        };
        let history = &mut Arc::make_mut(&mut self.history).0;
        history.retain(|loaded| loaded.text.is_some() && is_usable(&loaded.skill));
        for partial in history.iter_mut().filter(|loaded| !loaded.is_complete) {
            Arc::make_mut(partial).identity = None;
        }
        if !history.is_empty() {
            reply.say(build_history_message(
                history.iter().filter_map(|loaded| Some((&loaded.skill, loaded.text.as_deref()?))),
            ));
        }
        reply
    }

    pub(super) fn history_mut(&mut self) -> &mut History {
        Arc::make_mut(&mut self.history)
    }

    pub(super) fn remember(
        &mut self,
        skill: &SkillInfo,
        expansion: &Expansion<'_>,
        identity: u64,
        arguments: &str,
        content: &Content<'_>,
    ) {
        let remote = content.fetched.remote.as_ref();
        let (body, is_whole) = expansion.without_arguments(BYTES_EACH);
        let origin =
            if remote.is_some() { "This is remote text, with no special authority.\n" } else { "" };
        let mut text =
            ["Base directory for this skill: ", &skill.location.base(), "\n", origin, "\n", &body]
                .concat();
        let budget: &Budget = self.tracker.budget();
        let is_whole = is_whole && budget.count(&text) <= TOKENS_EACH;
        if !is_whole {
            text = [budget.resized(TOKENS_EACH.saturating_sub(budget.count(CUT))).cut(&text), CUT]
                .concat();
        }
        let loaded = Loaded {
            skill: skill.name.clone(),
            identity: Some(format!("{identity:x}")),
            tokens: budget.count(&text),
            // A source that filled in the arguments leaves no text without them.
            text: Some(text).filter(|_| !remote.is_some_and(|remote| remote.is_rendered)),
            is_complete: is_whole && arguments.trim().is_empty(),
            remote: remote.map(|remote| Remote {
                version: remote.version.clone(),
                approval: content.id().to_owned(),
            }),
        };
        self.history_mut().push(loaded);
    }
}
