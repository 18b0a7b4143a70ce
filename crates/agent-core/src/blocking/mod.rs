//! A session for hosts without an async runtime. [`crate::Session`] wraps this one.

mod consent;
mod fetch;
mod history;
#[cfg(feature = "improve")]
pub(crate) mod improve;
mod invoke;
mod permission;
pub(crate) mod state;
mod touch;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use discovery_tracker::{Budget, ListingReport, Tracker, Workspace};
use serde::Deserialize;
use skill_expand::{Cancel, Variables, build_user_message};
use skill_search::{Hit, Query, Ranker};
use skill_types::{Catalog, Effort, SkillInfo, SkillName};

use crate::library::Snapshot;
use crate::tools::{self, SearchInput, SkillInput};
use crate::{
    Effect, Error, Fork, Invoker, Library, Options, Reply, SlashCommand, ToolCall, ToolDefinition,
    ToolResult, slash,
};

const SUGGESTIONS: usize = 5;
const SEARCH_RESULTS: usize = 8;

/// One conversation's view of a [`Library`]. Its methods may read files and run snippets.
///
/// A clone is cheap, and goes its own way from there.
#[derive(Clone, Debug)]
pub struct Session {
    library: Library,
    snapshot: Arc<Snapshot>,
    tracker: Tracker,
    variables: Arc<Variables>,
    /// Files written after this do not carry the user's consent.
    started: SystemTime,
    folders: touch::Folders,
    consent: Arc<consent::Consent>,
    history: Arc<history::History>,
    /// Skills that the current message names, which the model may therefore load.
    mentioned: Arc<BTreeSet<SkillName>>,
    /// Effects of catching up that no reply has carried yet.
    unreported: Vec<Effect>,
    is_subagent: bool,
    #[cfg(feature = "improve")]
    channel: improve::Channel,
    pub(crate) cancel: Cancel,
}

impl Session {
    pub(crate) fn new(library: Library) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let (snapshot, started) = (library.snapshot(), SystemTime::now());
        let project = snapshot.scan.project();
        let seed = format!(
            "{started:?} {} {}",
            std::process::id(),
            SESSIONS.fetch_add(1, Ordering::Relaxed)
        );
        let mut variables = Variables::default();
        variables.session_id =
            Some(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(seed.as_bytes())));
        variables.project_dir = Some(project.root.clone());
        variables.plugin_options = library.0.options.plugin_options.clone();
        let workspace = Workspace { root: project.root.clone(), cwd: project.cwd.clone() };
        let mut tracker = Tracker::new(snapshot.roster.clone(), workspace);
        tracker.set_can_search(library.0.options.search_tool);
        tracker.set_budget(budget(&library.0.options, &snapshot));
        Self {
            variables: variables.into(),
            folders: touch::Folders::default(),
            consent: Arc::default(),
            history: Arc::default(),
            mentioned: Arc::default(),
            unreported: Vec::new(),
            is_subagent: false,
            #[cfg(feature = "improve")]
            channel: improve::Channel::default(),
            cancel: Cancel::default(),
            library,
            snapshot,
            tracker,
            started,
        }
    }

    /// The `skill` tool and, unless it is turned off, `search_skills`. They never change.
    pub fn tool_definitions(&self) -> Vec<ToolDefinition> {
        tools::definitions(self.options().search_tool)
    }

    /// The reminder that is due, if any: the listing at first, and then what has changed.
    /// [`prompt`](Self::prompt) and [`tools_finished`](Self::tools_finished) include it.
    pub fn poll(&mut self) -> Reply {
        self.catch_up();
        let mut reply = Reply { effects: std::mem::take(&mut self.unreported), ..Reply::default() };
        reply.announce(self.tracker.next_announcement());
        #[cfg(feature = "improve")]
        reply.effects.extend(self.channel.news());
        if self.suggestion_deadline().is_some() {
            self.library.0.indexer.start();
        }
        reply
    }

    /// Takes a user's message. The reply holds any reminder that is due, then that message with
    /// the skills that it invoked, then any suggestions. The last turn's grants end here.
    pub fn prompt(&mut self, text: &str) -> Reply {
        let _span = tracing::debug_span!("prompt").entered();
        self.catch_up();
        self.end_turn();
        let named = slash::named_in(text, &self.tracker);
        let (mut envelopes, mut effects, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for skill in &named.invoked {
            match self.load(skill, named.arguments, Invoker::User, &mut effects) {
                Ok(envelope) => envelopes.extend(envelope),
                Err(error) => errors.push(error),
            }
        }
        named.mentioned.iter().for_each(|skill| self.activate(skill));
        self.mentioned = Arc::new(named.mentioned.iter().map(|skill| skill.name.clone()).collect());

        let mut reply = Reply { errors, ..self.poll() };
        #[cfg(feature = "improve")]
        self.review_if_due(text, &reply.effects);
        reply.effects.append(&mut effects);
        reply.say(build_user_message(text, &envelopes));
        if let Some(deadline) = self.suggestion_deadline().filter(|_| named.invoked.is_empty()) {
            let hits =
                self.rank(text, SUGGESTIONS, deadline, |ranker, query| ranker.suggest(query));
            let relevant: Vec<_> = hits.into_iter().map(|hit| hit.skill).collect();
            reply.announce(self.tracker.suggest(&relevant));
        }
        reply
    }

    /// Runs a call of one of the [session's tools](Self::tool_definitions). `None` for any other.
    pub fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        let invalid =
            |error| Error::InvalidInput(format!("the input of `{}` is wrong: {error}", call.name));
        let outcome = match &*call.name {
            _ if !self.owns_tool(&call.name) => return None,
            tools::SEARCH => SearchInput::deserialize(&call.input)
                .map_err(invalid)
                .map(|input| tools::describe_hits(&self.search(&input.query, SEARCH_RESULTS))),
            _ => match SkillInput::deserialize(&call.input) {
                Ok(SkillInput { name, file: Some(file), .. }) if !file.is_empty() => {
                    self.read_remote(&name, &file)
                }
                Ok(input) => {
                    return Some(self.invoke(
                        &input.name,
                        &input.args.unwrap_or_default(),
                        Invoker::Model,
                    ));
                }
                Err(error) => Err(invalid(error)),
            },
        };
        Some(ToolResult::new(outcome, Vec::new()))
    }

    pub(crate) fn owns_tool(&self, name: &str) -> bool {
        name == tools::SKILL || (name == tools::SEARCH && self.options().search_tool)
    }

    /// Loads the skills that an agent's definition lists. Put the messages ahead of its prompt.
    /// A skill that is missing or hidden from the model is left out, with an error.
    pub fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        let mut reply = Reply::default();
        for name in names {
            let ToolResult { content, error, effects } =
                self.invoke(name.as_ref(), "", Invoker::Preload);
            reply.effects.extend(effects);
            match error {
                Some(error) => reply.errors.push(error),
                None => reply.say(content),
            }
        }
        reply
    }

    /// The skills that the model may use, ranked against a query. Waits for the index.
    pub fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        self.catch_up();
        self.rank(query, limit, Duration::MAX, |ranker, query| ranker.search(query))
    }

    /// Looks at the disk, the settings and the trust again, and asks each source anew.
    pub fn reload(&mut self) -> Reply {
        self.library.reload();
        self.folders.forget_disk();
        self.poll()
    }

    /// The conversation was cleared: gated and nested skills hide again, grants, approvals and
    /// hooks lapse, and the reply holds a fresh listing.
    pub fn clear(&mut self) -> Reply {
        self.end_turn();
        if !self.tracker.catalogs()[1].skills().is_empty() {
            self.unreported.push(Effect::CommandsChanged);
        }
        self.tracker.clear();
        #[cfg(feature = "improve")]
        self.channel.clear();
        (self.folders, self.consent, self.history, self.mentioned) = Default::default();
        self.poll()
    }

    /// While concise, no reminder is sent. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.tracker.set_concise(is_concise);
    }

    /// Sets `${SESSION_ID}`, which is otherwise made up.
    pub fn set_id(&mut self, id: &str) {
        Arc::make_mut(&mut self.variables).session_id = Some(id.to_owned());
    }

    /// Sets `${CLAUDE_EFFORT}`.
    pub fn set_effort(&mut self, effort: Effort) {
        Arc::make_mut(&mut self.variables).effort = Some(effort);
    }

    /// Lets another thread stop this session's snippets by raising `cancel`.
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// The slash commands for a menu, as of the last event. Pending skills are among them.
    pub fn commands(&self) -> Vec<SlashCommand> {
        self.skills().filter_map(|skill| SlashCommand::of(skill)).collect()
    }

    /// Every skill of this session, hidden ones included, as of the last event.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.tracker.catalogs().into_iter().rev().flat_map(Catalog::skills)
    }

    /// Finds a skill by a name as someone typed it.
    pub fn skill(&self, name: &str) -> Option<&Arc<SkillInfo>> {
        self.tracker.get(name.trim().trim_start_matches('/'))
    }

    /// Whether the model may be shown the skill, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        self.tracker.is_offered(skill)
    }

    /// What a whole listing would cost and cut now.
    pub fn listing_report(&self) -> ListingReport {
        self.tracker.preview()
    }

    /// The library that it draws on.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// A session of its own for a subagent, on the same library and with the same nested skills.
    /// It has been told nothing, and has no grants. What is withdrawn here stays withdrawn.
    pub fn subagent(&self) -> Self {
        let mut session =
            Self { started: self.started, is_subagent: true, ..Self::new(self.library.clone()) };
        session.variables = Arc::clone(&self.variables);
        session.consent = self.consent.for_subagent().into();
        session.history = self.history.for_subagent().into();
        session.folders.nested = Arc::clone(&self.folders.nested);
        session.adopt_nested();
        session
    }

    /// The session for the subagent of a [`Fork`], with the fork's grants in force.
    pub fn fork(&self, fork: &Fork) -> Self {
        let mut session = self.subagent();
        Arc::make_mut(&mut session.consent).put_in_force(
            &fork.skill,
            &fork.powers,
            Invoker::Preload,
        );
        session
    }

    fn options(&self) -> &Options {
        &self.library.0.options
    }

    pub(crate) fn is_current(&self, snapshot: &Arc<Snapshot>) -> bool {
        Arc::ptr_eq(&self.snapshot, snapshot)
    }

    /// Moves to the library's newest snapshot.
    fn catch_up(&mut self) {
        let snapshot = self.library.snapshot();
        if !self.is_current(&snapshot) {
            self.tracker.set_budget(budget(self.options(), &snapshot));
            self.snapshot = snapshot;
            self.adopt_snapshot();
        }
    }

    /// Takes in the snapshot and the nested folders, and reports what that changes for the host.
    fn adopt_snapshot(&mut self) {
        let before = self.tracker.catalogs().map(Catalog::clone);
        self.tracker.set_roster(self.snapshot.roster.clone());
        self.adopt_nested();
        let is_same_menu =
            before.iter().zip(self.tracker.catalogs()).all(|(old, new)| is_same_menu(old, new));
        if !is_same_menu && !self.unreported.contains(&Effect::CommandsChanged) {
            self.unreported.push(Effect::CommandsChanged);
        }
        self.end_grants_of_lost_skills();
    }

    fn activate(&mut self, skill: &SkillInfo) {
        if self.tracker.is_pending(skill.name.as_str()) {
            self.tracker.activate(skill);
            self.unreported.push(Effect::Activated { skills: vec![skill.name.clone()] });
        }
    }

    fn suggestion_deadline(&self) -> Option<Duration> {
        self.options().suggestion_deadline.filter(|_| self.tracker.wants_suggestions())
    }

    fn rank(
        &self,
        text: &str,
        limit: usize,
        patience: Duration,
        ask: fn(&dyn Ranker, &Query<'_>) -> Vec<Hit>,
    ) -> Vec<Hit> {
        let Some(ranker) = self.library.0.indexer.ready_within(patience) else { return Vec::new() };
        // The index may lag behind, and a host's ranker may not filter: the catalog has the last word.
        let current = |indexed: &SkillInfo| {
            self.tracker.named(&indexed.name).filter(|now| self.tracker.is_offered(now))
        };
        let extra = self.tracker.catalogs()[1].skills();
        let hits =
            ask(ranker, &Query { text, limit, offer: &|skill| current(skill).is_some(), extra });
        hits.into_iter()
            .filter_map(|hit| Some(Hit { skill: Arc::clone(current(&hit.skill)?), ..hit }))
            .take(limit)
            .collect()
    }
}

fn budget(options: &Options, snapshot: &Snapshot) -> Budget {
    let set = snapshot.scan.settings().budget;
    let tokens = set.tokens.or(set.context_window.map(|window| Budget::for_window(window).limit()));
    options.budget.resized(tokens.unwrap_or(options.budget.limit()))
}

fn is_same_menu(old: &Catalog, new: &Catalog) -> bool {
    let (old, new) = old.differing(new);
    old.iter()
        .filter_map(|skill| SlashCommand::of(skill))
        .eq(new.iter().filter_map(|skill| SlashCommand::of(skill)))
}
