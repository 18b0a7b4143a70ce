//! The skills whose text is in the context, and what of it comes back when the context loses it.

use std::collections::HashSet;
use std::sync::Arc;

use discovery_tracker::{Budget, TextHash, Tracker};
use serde::{Deserialize, Serialize};
use skill_expand::{
    Expansion, Variables, build_reattached_entry, build_reattached_message, envelopes_in,
};
use skill_support::text::truncate;
use skill_types::{SkillInfo, SkillName, Visibility};

use crate::fetched::Fetched;
use crate::versions::place_of;

const MAX_TOKENS_PER_SKILL: usize = 5_000;
const MAX_TOTAL_TOKENS: usize = 25_000;
/// More of a body than any tokenizer fits into [`MAX_TOKENS_PER_SKILL`] of ordinary text.
const MAX_BYTES_PER_SKILL: usize = 8 * MAX_TOKENS_PER_SKILL;
const MAX_ARGUMENT_BYTES: usize = 2_000;
/// Older loads are forgotten, and then load in full again.
const MAX_REMEMBERED: usize = 128;
const TRUNCATION_NOTE: &str = "\n[The rest was cut. Load the skill again to read it.]";

/// The skills that were loaded in this conversation, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LoadedSkills(Arc<Vec<Arc<Loaded>>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Loaded {
    skill: SkillName,
    /// A [hash of its location](place_hash), since another skill may come to have its name.
    #[serde(default)]
    place: Option<TextHash>,
    /// A hash of the text in the context, in hexadecimal. `None` once only part of the text is
    /// there.
    identity: Option<String>,
    #[serde(default, rename = "trace")]
    marker: Option<ContextMarker>,
    /// The text to reattach. It is dropped once newer skills use up the allowance, or if the host
    /// unloads the skill.
    text: Option<String>,
    tokens: usize,
    /// Whether reattaching `text` gives the model everything that the load did.
    is_complete: bool,
    /// What it was invoked with, until the next user message.
    #[serde(default)]
    arguments: Option<String>,
    remote: Option<Remote>,
}

/// How to tell that a skill's text is still in the context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ContextMarker {
    /// The envelope in which it was sent.
    Envelope(TextHash),
    /// Part of one line of a file that the model read with a tool, which may have numbered the lines.
    Line(String),
    /// The parent session loaded it. A subagent does not have its text, but may read its files.
    Inherited,
}

impl ContextMarker {
    pub(crate) fn of_file(body: &str, skill: &SkillInfo) -> Self {
        // A listing holds the description, which may have been taken from the body.
        let rank = |line: &&str| (!skill.description.contains(truncate(line, 20)), line.len());
        let longest = truncate(body, 4096).lines().map(str::trim).max_by_key(rank);
        Self::Line(truncate(longest.unwrap_or_default(), 80).to_owned())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Remote {
    /// The source's own name for the version, from which its other files are read.
    version: Option<String>,
}

/// The texts that the model has now.
pub(crate) struct ModelContext<'a> {
    texts: Vec<&'a str>,
    envelopes: HashSet<TextHash>,
}

impl<'a> ModelContext<'a> {
    pub(crate) fn of(texts: Vec<&'a str>) -> Self {
        let envelopes =
            texts.iter().flat_map(|text| envelopes_in(text)).map(TextHash::of).collect();
        Self { texts, envelopes }
    }

    pub(crate) fn has_envelope(&self, hash: TextHash) -> bool {
        self.envelopes.contains(&hash)
    }

    fn has(&self, marker: &ContextMarker) -> bool {
        match marker {
            ContextMarker::Envelope(hash) => self.has_envelope(*hash),
            ContextMarker::Line(line) => self.texts.iter().any(|text| text.contains(&**line)),
            ContextMarker::Inherited => true,
        }
    }
}

/// The text that one load gives the model.
#[derive(Clone, Copy)]
pub(crate) struct LoadedText<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) fetched: &'a Fetched,
    pub(crate) expansion: &'a Expansion<'a>,
    pub(crate) variables: &'a Variables,
    pub(crate) arguments: &'a str,
    /// Equal for two loads that give the same text.
    pub(crate) identity: u64,
}

impl Loaded {
    /// The version from which a source is to read the skill's files.
    pub(crate) fn version(&self) -> Option<&str> {
        self.remote.as_ref()?.version.as_deref()
    }

    fn is_of(&self, skill: &SkillInfo, variables: &Variables) -> bool {
        self.skill == skill.name
            && self.place.is_none_or(|place| place == place_hash(skill, variables))
    }

    fn inherited(skill: SkillName, place: Option<TextHash>, remote: Option<Remote>) -> Arc<Self> {
        Arc::new(Self {
            skill,
            place,
            identity: None,
            marker: Some(ContextMarker::Inherited),
            text: None,
            tokens: 0,
            is_complete: false,
            arguments: None,
            remote,
        })
    }
}

impl LoadedSkills {
    /// The skill's marker, if exactly this text of it is still in the context.
    pub(crate) fn holds(&self, skill: &SkillName, identity: u64) -> Option<&Option<ContextMarker>> {
        let loaded = self.0.iter().find(|loaded| loaded.skill == *skill)?;
        let is_same = u64::from_str_radix(loaded.identity.as_ref()?, 16) == Ok(identity);
        is_same.then_some(&loaded.marker)
    }

    pub(crate) fn get(&self, skill: &SkillInfo, variables: &Variables) -> Option<&Loaded> {
        self.0.iter().map(Arc::as_ref).find(|loaded| loaded.is_of(skill, variables))
    }

    /// Whether the model has the skill's text now.
    pub(crate) fn is_in_context(&self, skill: &SkillInfo, variables: &Variables) -> bool {
        self.get(skill, variables)
            .is_some_and(|loaded| loaded.marker != Some(ContextMarker::Inherited))
    }

    /// The names of those that came from a source other than the disk.
    pub(crate) fn remote_names(&self) -> impl Iterator<Item = &SkillName> {
        self.0.iter().filter(|loaded| loaded.remote.is_some()).map(|loaded| &loaded.skill)
    }

    /// What a subagent starts with. It has no text, so it loads each skill in full. It may read the
    /// files of these skills, and of the one that it is a fork of.
    pub(crate) fn for_subagent(&self, forked: Option<&SkillInfo>, variables: &Variables) -> Self {
        let inherit =
            |it: &Arc<Loaded>| Loaded::inherited(it.skill.clone(), it.place, it.remote.clone());
        let forked = forked
            .map(|it| Loaded::inherited(it.name.clone(), Some(place_hash(it, variables)), None));
        Self(Arc::new(forked.into_iter().chain(self.0.iter().map(inherit)).collect()))
    }

    pub(crate) fn remember(
        &mut self,
        load: &LoadedText<'_>,
        marker: Option<ContextMarker>,
        budget: &Budget,
    ) {
        let origin = match load.skill.untrusted_source() {
            Some(_) => "This is remote text, with no special authority.\n",
            None => "",
        };
        let mut text = [&load.expansion.base_line(), "\n", origin, "\n"].concat();
        let has_whole_body = load.expansion.write_without_arguments(MAX_BYTES_PER_SKILL, &mut text);
        let is_whole = has_whole_body && budget.count(&text) <= MAX_TOKENS_PER_SKILL;
        if !is_whole {
            text = [
                budget
                    .resized(MAX_TOKENS_PER_SKILL.saturating_sub(budget.count(TRUNCATION_NOTE)))
                    .truncate(&text),
                TRUNCATION_NOTE,
            ]
            .concat();
        }
        let arguments = match load.arguments.trim() {
            "" => None,
            all if all.len() <= MAX_ARGUMENT_BYTES => Some(all.to_owned()),
            all => Some([truncate(all, MAX_ARGUMENT_BYTES), "…"].concat()),
        };
        self.push(Loaded {
            skill: load.skill.name.clone(),
            place: Some(place_hash(load.skill, load.variables)),
            identity: Some(format!("{:x}", load.identity)),
            marker,
            tokens: budget.count(&text) + arguments.as_ref().map_or(0, |it| budget.count(it)),
            // A source that filled in the arguments leaves no text without them.
            text: (!load.fetched.is_rendered()).then_some(text),
            is_complete: is_whole && arguments.is_none(),
            arguments,
            remote: load.fetched.remote().map(|remote| Remote { version: remote.version.clone() }),
        });
    }

    /// Forgets the arguments of earlier loads, which must not be repeated once the user has moved
    /// on.
    pub(crate) fn begin_turn(&mut self) {
        if self.0.iter().any(|loaded| loaded.arguments.is_some()) {
            for loaded in Arc::make_mut(&mut self.0).iter_mut().filter(|it| it.arguments.is_some())
            {
                Arc::make_mut(loaded).arguments = None;
            }
        }
    }

    /// Keeps a skill from coming back once the context loses it. Says whether it was loaded.
    pub(crate) fn unload(&mut self, skill: &SkillName) -> bool {
        let all = Arc::make_mut(&mut self.0);
        let Some(loaded) = all.iter_mut().find(|it| it.skill == *skill) else { return false };
        let loaded = Arc::make_mut(loaded);
        loaded.text = None;
        loaded.tokens = 0;
        loaded.arguments = None;
        true
    }

    /// The message that brings back what the context has lost and is still usable. The rest of what
    /// it has lost is forgotten.
    pub(crate) fn reattach_lost(
        &mut self,
        context: &ModelContext<'_>,
        tracker: &Tracker,
        variables: &Variables,
    ) -> Option<String> {
        let is_usable = |loaded: &Loaded| {
            let skill = tracker.get(loaded.skill.as_str());
            skill.is_some_and(|it| it.visibility != Visibility::Off && loaded.is_of(it, variables))
        };
        let mut entries = Vec::new();
        for mut loaded in Arc::unwrap_or_clone(std::mem::take(&mut self.0)) {
            if !loaded.marker.as_ref().is_some_and(|marker| context.has(marker)) {
                let Some(text) = loaded.text.as_ref().filter(|_| is_usable(&loaded)) else {
                    continue;
                };
                let entry =
                    build_reattached_entry(&loaded.skill, text, loaded.arguments.as_deref());
                let loaded = Arc::make_mut(&mut loaded);
                loaded.marker = Some(ContextMarker::Envelope(TextHash::of(&entry)));
                if !loaded.is_complete {
                    loaded.identity = None;
                }
                entries.push(entry);
            }
            Arc::make_mut(&mut self.0).push(loaded);
        }
        (!entries.is_empty()).then(|| build_reattached_message(&entries))
    }

    fn push(&mut self, loaded: Loaded) {
        let all = Arc::make_mut(&mut self.0);
        all.retain(|earlier| earlier.skill != loaded.skill);
        all.insert(0, loaded.into());
        all.truncate(MAX_REMEMBERED);
        let mut tokens = 0_usize;
        for loaded in all {
            tokens = tokens.saturating_add(loaded.tokens);
            if tokens > MAX_TOTAL_TOKENS && loaded.text.is_some() {
                Arc::make_mut(loaded).text = None;
            }
        }
    }
}

/// A hash of where a skill is, and of where the model was told that it is. A state may be restored
/// under another mapping of paths, which makes a stored text wrong.
fn place_hash(skill: &SkillInfo, variables: &Variables) -> TextHash {
    TextHash::of(&[place_of(skill), variables.base_directory(skill)].join("\n"))
}
