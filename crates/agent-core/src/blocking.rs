//! A session for hosts without an async runtime. [`crate::Session`] wraps this one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use discovery_tracker::{ListingReport, Touch};
use pollster::block_on;
use serde::Deserialize;
use skill_expand::{
    Cancel, Variables, build_declined_message, build_snippet_message, build_user_message,
};
use skill_policy::{
    ApprovalRequest, Invoker, Ledger, OpenRequest, Speaker, ToolCall, Verdict, Wanted,
};
use skill_search::Hit;
use skill_types::text::cut;
use skill_types::{Effort, SkillInfo, SkillName, Visibility};
use tracing::Instrument;

use crate::activity::FileActivity;
use crate::admission::{self, Admission};
use crate::consent::Consent;
use crate::effect::{Effect, Fork};
use crate::error::Error;
use crate::forks::{Progress, WaitingForks};
use crate::library::Library;
use crate::load::{Load, Loader};
use crate::loaded::LoadedSkills;
use crate::outside::{Outside, ThisThread};
use crate::reply::{Reply, ToolResult};
#[cfg(feature = "improve")]
use crate::reviews::Reviews;
use crate::slash::{self, SlashCommand};
use crate::snapshot::Snapshot;
use crate::state::{self, Saved, SavedConsent, SessionState, version_1};
use crate::tools::{self, SearchInput, SkillInput, ToolDefinition};
use crate::versions::{Versions, skill_at};
use crate::view::View;

const SUGGESTIONS: usize = 5;
const SEARCH_RESULTS: usize = 8;

/// One conversation's view of a [`Library`]. Its methods may read files and run snippets.
///
/// A clone is cheap, and goes its own way from there.
#[derive(Clone, Debug)]
pub struct Session {
    view: View,
    ledger: Ledger,
    /// The snapshot against which the whole ledger was last checked.
    checked: Option<Arc<Snapshot>>,
    versions: Versions,
    loaded: LoadedSkills,
    forks: WaitingForks,
    #[cfg(feature = "improve")]
    reviews: Reviews,
    variables: Arc<Variables>,
    /// Effects that no reply has carried yet.
    unreported: Vec<Effect>,
    cancel: Cancel,
}

impl Library {
    /// A new session that does its disk work on the calling thread.
    pub fn blocking_session(&self) -> Session {
        Session::new(self.clone())
    }
}

/// Events.
impl Session {
    /// The reminder that is due, if any: the listing at first, and then what has changed.
    /// [`prompt`](Self::prompt) and [`tools_finished`](Self::tools_finished) include it.
    pub fn poll(&mut self) -> Reply {
        self.catch_up();
        self.check_active_versions();
        let mut reply = Reply { effects: self.take_effects(), ..Reply::default() };
        reply.announce(self.view.tracker.next_announcement());
        #[cfg(feature = "improve")]
        reply.effects.extend(self.reviews.news());
        if self.suggestion_deadline().is_some() {
            self.library().indexer().start();
        }
        reply
    }

    /// Takes a user's message, or in a subagent its task. The reply holds any reminder that is due,
    /// then that message with the skills that it invoked, then any suggestions. The last turn's
    /// grants end here.
    pub fn prompt(&mut self, text: &str) -> Reply {
        let _span = tracing::debug_span!("prompt").entered();
        self.on_this_thread(async |session, outside| session.take_prompt(outside, text).await)
    }

    /// Runs a call of one of the [session's tools](Self::tool_definitions). `None` for any other.
    pub fn call_tool(&mut self, call: &ToolCall) -> Option<ToolResult> {
        if !self.owns_tool(&call.name) {
            return None;
        }
        Some(self.on_this_thread(async |session, outside| session.run_tool(outside, call).await))
    }

    /// Loads a skill for one of the three invokers, in that invoker's envelope. In a subagent,
    /// [`Invoker::User`] has no more authority than the model.
    pub fn invoke(&mut self, name: &str, arguments: &str, invoker: Invoker) -> ToolResult {
        self.on_this_thread(async |session, outside| {
            session.load_named(outside, name, arguments, invoker).await
        })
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

    /// Approves what an [`Effect::ApprovalNeeded`] asked for. A command runs now, and the reply
    /// holds its output. Grants come into force, and the skill's held-back commands that they cover
    /// run too. For a fork, the reply holds a [`Fork`] to start in place of the first. Approving
    /// twice does nothing more.
    pub fn approve(&mut self, id: &str) -> Reply {
        self.on_this_thread(async |session, outside| session.take_approval(outside, id).await)
    }

    /// Declines what an [`Effect::ApprovalNeeded`] asked for. For a command, the reply tells the
    /// model to go on without it. Loading the skill again asks again.
    pub fn decline(&mut self, id: &str) -> Reply {
        let mut reply = Reply::default();
        match self.ledger.decline(id) {
            Err(_) => reply.errors.push(unknown_approval(id)),
            Ok(OpenRequest { request, claim, .. }) if claim.fork_arguments.is_some() => {
                let mut progress = self.forks.take(&claim);
                progress.declined.insert(request.id);
                self.forks.put(&claim, progress, self.ledger.open_requests());
            }
            Ok(OpenRequest { request, .. }) => {
                if let Wanted::Command { command } = &request.wanted {
                    reply.say(build_declined_message(&request.skill, command));
                }
            }
        }
        reply
    }

    /// Judges a call by the grants and withdrawals in force, and by the host's deny rules.
    /// [`Verdict::NotCovered`] leaves it to the host's own permission check.
    pub fn permission(&mut self, call: &ToolCall) -> Verdict {
        self.catch_up();
        let verdict = self.judge(call);
        // The model may just have rewritten the very script that a grant names.
        if verdict == Verdict::Granted && self.check_active_versions() {
            return self.judge(call);
        }
        verdict
    }

    /// Takes all the tool calls of one model turn, once their results are in. Append the reply
    /// after the last result: model APIs allow nothing in between.
    pub fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        self.catch_up();
        let mut activity =
            FileActivity::of(calls, &self.library().options().tools, &self.view.snapshot.places());
        let read = std::mem::take(&mut activity.skill_files_read);
        let opened = self.view.take_in(activity);
        self.report_opened(opened);
        for skill in
            Vec::from_iter(read.iter().filter_map(|path| self.view.skill_in(path)).cloned())
        {
            self.on_this_thread(async |session, outside| {
                session.loader(outside, &mut Vec::new()).note_read(&skill).await
            });
        }
        self.poll()
    }

    /// Takes paths that were touched in some other way, such as files that the user attached.
    pub fn touched(&mut self, touches: &[Touch]) -> Reply {
        let workspace = self.view.tracker.workspace();
        let absolute = |touch: &Touch| Touch { path: workspace.absolute(&touch.path), ..*touch };
        let opened = self.view.touch(touches.iter().map(absolute).collect());
        self.report_opened(opened);
        self.poll()
    }

    /// The skills that the model may use, ranked against a query. Waits for the index.
    pub fn search(&mut self, query: &str, limit: usize) -> Vec<Hit> {
        self.catch_up();
        self.view.rank(query, limit, Duration::MAX, |ranker, query| ranker.search(query))
    }

    /// Looks at the disk, the settings and the trust again, and asks each source anew.
    pub fn reload(&mut self) -> Reply {
        self.view.reload();
        self.poll()
    }

    /// The conversation was compacted. The reply holds the listing again, gated and nested skills
    /// included, and then the loaded skills as history: newest first, without their arguments, at
    /// most 5,000 tokens each and 25,000 in all.
    pub fn compact(&mut self) -> Reply {
        self.view.tracker.compacted();
        let mut reply = self.poll();
        let is_usable = |name: &SkillName| {
            self.view
                .tracker
                .get(name.as_str())
                .is_some_and(|skill| skill.visibility != Visibility::Off)
        };
        if let Some(history) = self.loaded.compact(is_usable) {
            reply.say(history);
        }
        reply
    }

    /// The conversation was cleared: gated and nested skills hide again, grants, approvals, requests
    /// and hooks end, and the reply holds a fresh listing.
    pub fn clear(&mut self) -> Reply {
        self.ledger.clear();
        self.view.clear();
        #[cfg(feature = "improve")]
        self.reviews.clear();
        (self.loaded, self.forks) = Default::default();
        self.poll()
    }
}

/// Questions and settings, none of which reads a file.
impl Session {
    /// The `skill` tool and, unless it is turned off, `search_skills`. They never change.
    pub fn tool_definitions(&self) -> Vec<ToolDefinition> {
        tools::definitions(self.library().options().search_tool)
    }

    /// The slash commands for a menu, as of the last event. Pending skills are among them.
    pub fn commands(&self) -> Vec<SlashCommand> {
        self.skills().filter_map(|skill| SlashCommand::of(skill)).collect()
    }

    /// Every skill of this session, hidden ones included, as of the last event.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<SkillInfo>> {
        self.view.skills()
    }

    /// Finds a skill by a name as someone typed it.
    pub fn skill(&self, name: &str) -> Option<&Arc<SkillInfo>> {
        admission::typed(&self.view.tracker, name)
    }

    /// Whether the model may be shown the skill, and may load it, now.
    pub fn is_offered(&self, skill: &SkillInfo) -> bool {
        self.view.tracker.is_offered(skill)
    }

    /// What a whole listing would cost and cut now.
    pub fn listing_report(&self) -> ListingReport {
        self.view.tracker.preview()
    }

    /// The requests that await [`approve`](Self::approve) or [`decline`](Self::decline), oldest
    /// first. A resumed session still has them.
    pub fn open_requests(&self) -> impl Iterator<Item = &ApprovalRequest> {
        self.ledger.open_requests().iter().map(|open| &open.request)
    }

    /// A remote skill whose text the model has read without approval. While there is one, ask the
    /// user before running any code for the model, whatever the host would otherwise allow.
    pub fn unapproved_remote_skill(&self) -> Option<&SkillName> {
        self.ledger.unapproved_remote_skill()
    }

    /// The library that it draws on.
    pub fn library(&self) -> &Library {
        &self.view.library
    }

    /// While concise, no reminder is sent. Gates still open, and are announced afterwards.
    pub fn set_concise(&mut self, is_concise: bool) {
        self.view.tracker.set_concise(is_concise);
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
}

/// Other sessions from this one.
impl Session {
    /// A session of its own for a subagent, on the same library and with the same nested skills.
    /// It has been told nothing, and has no grants. What is withdrawn here stays withdrawn there,
    /// and its messages are the model's words, never the user's.
    pub fn subagent(&self) -> Self {
        self.child(self.ledger.subagent())
    }

    /// The session for the subagent of a [`Fork`] that this session made. The fork's grants are in
    /// force there, for as long as that version of its skill is.
    pub fn fork(&self, fork: &Fork) -> Self {
        self.child(self.ledger.fork(&fork.skill, &fork.powers))
    }

    /// The state, to store beside the conversation.
    pub fn save(&self) -> SessionState {
        SessionState(Saved {
            version: state::VERSION,
            id: self.variables.session_id.clone(),
            effort: self.variables.effort,
            started: self.versions.session_started,
            tracker: self.view.tracker.save(),
            nested: self.view.nested_roots().to_vec(),
            history: self.loaded.clone(),
            forks: self.forks.clone(),
            #[cfg(feature = "improve")]
            improve: self.reviews.gate().clone(),
            consent: SavedConsent::Ledger(self.ledger.clone()),
        })
    }

    /// Takes up a stored state in place of this session's own. No message is sent again. The next
    /// reply holds what changed on disk meanwhile, and hands over the hooks that still hold. In
    /// another project than the state's, only its restrictions hold.
    pub fn restore(&mut self, state: SessionState) {
        let saved = state.0;
        self.library().check_settings();
        self.view = View::new(self.library().clone());
        self.view.add_nested_roots(&saved.nested);
        self.view.tracker.restore(saved.tracker);
        self.versions = Versions::new(self.library().opened(), saved.started);
        let variables = Arc::make_mut(&mut self.variables);
        (variables.session_id, variables.effort) = (saved.id, saved.effort);
        (self.loaded, self.forks) = (saved.history, saved.forks);
        let stored = match saved.consent {
            SavedConsent::Ledger(ledger) => ledger,
            SavedConsent::ByName(old) => {
                let View { tracker, snapshot, .. } = &self.view;
                let skills =
                    version_1::Skills { tracker, snapshot, versions: &self.versions, variables };
                let (ledger, lost) = old.migrate(&project_of(snapshot), &skills);
                self.unreported.extend(lost.into_iter().map(Effect::from));
                ledger
            }
        };
        self.ledger.resume(stored);
        self.checked = None;
        self.catch_up();
        self.ledger.restore_hooks();
        #[cfg(feature = "improve")]
        {
            let improver = self.library().options().improve.clone();
            let is_top_level = self.ledger.speaker() == Speaker::User;
            self.reviews = Reviews::new(improver.filter(|_| is_top_level), saved.improve);
        }
    }

    fn new(library: Library) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let (view, started) = (View::new(library), SystemTime::now());
        let options = view.library.options();
        let seed = format!(
            "{started:?} {} {}",
            std::process::id(),
            SESSIONS.fetch_add(1, Ordering::Relaxed)
        );
        let mut variables = Variables::default();
        variables.session_id =
            Some(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(seed.as_bytes())));
        variables.project_dir = Some(view.snapshot.scan.project().root.clone());
        variables.plugin_options = options.plugin_options.clone();
        Self {
            ledger: Ledger::new(&project_of(&view.snapshot), Speaker::User),
            checked: None,
            versions: Versions::new(view.library.opened(), started),
            loaded: LoadedSkills::default(),
            forks: WaitingForks::default(),
            #[cfg(feature = "improve")]
            reviews: Reviews::new(options.improve.clone(), Default::default()),
            variables: variables.into(),
            unreported: Vec::new(),
            cancel: Cancel::default(),
            view,
        }
    }

    fn child(&self, ledger: Ledger) -> Self {
        Self {
            view: self.view.for_subagent(),
            ledger,
            checked: None,
            versions: self.versions.clone(),
            loaded: self.loaded.for_subagent(),
            forks: WaitingForks::default(),
            #[cfg(feature = "improve")]
            reviews: Reviews::default(),
            variables: Arc::clone(&self.variables),
            unreported: Vec::new(),
            cancel: Cancel::default(),
        }
    }
}

#[cfg(feature = "improve")]
impl Session {
    /// Blocks until any review that is under way has ended, then [polls](Self::poll). Without
    /// this, the outcome comes with the first reply after the review's end.
    pub fn wait_for_review(&mut self) -> Reply {
        self.reviews.wait();
        self.poll()
    }

    /// Writes a proposed improvement, unless the file has changed meanwhile or the skill is no
    /// longer the project's. Call it only once the user has seen the diff and agreed.
    pub fn accept_improvement(&mut self, id: &str) -> Reply {
        self.catch_up();
        let written = self.reviews.accept(id, |path| self.view.skill_in(path).is_some());
        let outcome = written.map(|path| self.library().refresh(&[path]));
        Reply { errors: outcome.err().into_iter().collect(), ..self.poll() }
    }

    /// Drops a proposed improvement. Its updates are not proposed again in this session.
    pub fn reject_improvement(&mut self, id: &str) -> Reply {
        Reply { errors: self.reviews.reject(id).err().into_iter().collect(), ..self.poll() }
    }
}

/// The events that may have to wait, for any driver.
impl Session {
    fn on_this_thread<T>(&mut self, event: impl AsyncFnOnce(&mut Self, &ThisThread<'_>) -> T) -> T {
        let (library, cancel) = (self.library().clone(), self.cancel.clone());
        block_on(event(self, &ThisThread { library: &library, cancel: &cancel }))
    }

    async fn take_prompt(&mut self, outside: &impl Outside, text: &str) -> Reply {
        if text.trim_start().starts_with('/') || self.ledger.versions().next().is_some() {
            self.library().check_settings();
        }
        self.catch_up();
        self.ledger.begin_turn();
        self.collect_changes();
        let named = slash::named_in(text, &self.view.tracker);
        let (mut envelopes, mut effects, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for skill in &named.invoked {
            let load = Load {
                skill,
                arguments: named.arguments,
                route: Invoker::User,
                progress: Progress::default(),
            };
            match self.load(outside, load, &mut effects).await {
                Ok(envelope) => envelopes.extend(envelope),
                Err(error) => errors.push(error),
            }
        }
        self.ledger.mention(named.mentioned.iter().map(|skill| skill.name.clone()));
        for skill in &named.mentioned {
            if self.ledger.is_mentioned(&skill.name) {
                self.open_gate(skill);
            }
        }
        self.unreported.append(&mut effects);

        let mut reply = Reply { errors, ..self.poll() };
        #[cfg(feature = "improve")]
        self.reviews.user_said(text, &reply.effects, &self.view.tracker);
        reply.say(build_user_message(text, &envelopes));
        if let Some(deadline) = self.suggestion_deadline().filter(|_| named.invoked.is_empty()) {
            let hits =
                self.view.rank(text, SUGGESTIONS, deadline, |ranker, query| ranker.suggest(query));
            let relevant: Vec<_> = hits.into_iter().map(|hit| hit.skill).collect();
            reply.announce(self.view.tracker.suggest(&relevant));
        }
        reply
    }

    async fn run_tool(&mut self, outside: &impl Outside, call: &ToolCall) -> ToolResult {
        let invalid =
            |error| Error::InvalidInput(format!("the input of `{}` is wrong: {error}", call.name));
        if call.name == tools::SEARCH {
            let input = SearchInput::deserialize(&call.input).map_err(invalid);
            let hits =
                input.map(|input| tools::describe_hits(&self.search(&input.query, SEARCH_RESULTS)));
            return ToolResult::new(hits, Vec::new());
        }
        match SkillInput::deserialize(&call.input) {
            Ok(SkillInput { name, file: Some(file), .. }) if !file.is_empty() => {
                self.catch_up();
                ToolResult::new(
                    self.loader(outside, &mut Vec::new()).read_remote(&name, &file).await,
                    Vec::new(),
                )
            }
            Ok(SkillInput { name, args, .. }) => {
                self.load_named(outside, &name, &args.unwrap_or_default(), Invoker::Model).await
            }
            Err(error) => ToolResult::new(Err(invalid(error)), Vec::new()),
        }
    }

    async fn load_named(
        &mut self,
        outside: &impl Outside,
        name: &str,
        arguments: &str,
        route: Invoker,
    ) -> ToolResult {
        let has_powers = |skill: &Arc<SkillInfo>| {
            !skill.fields.allowed_tools.is_empty() || !skill.fields.hooks.is_empty()
        };
        if self.ledger.versions().next().is_some() || self.skill(name).is_some_and(has_powers) {
            self.library().check_settings();
        }
        self.catch_up();
        let mut effects = self.take_consent_effects();
        let admission = Admission {
            tracker: &self.view.tracker,
            ledger: &self.ledger,
            snapshot: &self.view.snapshot,
        };
        let skill = match admission.find(name, route) {
            Ok(skill) => skill,
            Err(error) => return ToolResult::new(Err(error), effects),
        };
        let load = Load { skill: &skill, arguments, route, progress: Progress::default() };
        let envelope = self.load(outside, load, &mut effects).await;
        let in_fork = || format!("The skill `{}` runs in a subagent.", skill.name);
        ToolResult::new(envelope.map(|envelope| envelope.unwrap_or_else(in_fork)), effects)
    }

    async fn take_approval(&mut self, outside: &impl Outside, id: &str) -> Reply {
        self.library().check_settings();
        self.catch_up();
        self.check_active_versions();
        let mut reply = Reply { effects: self.take_consent_effects(), ..Reply::default() };
        let approved = self.ledger.approve(id).unwrap_or_else(|_| {
            reply.errors.push(unknown_approval(id));
            None
        });
        let Some(approved) = approved else { return reply };
        let claim = &approved.claim;
        let Some(skill) = skill_at(&claim.version, &claim.skill, &self.view.tracker).cloned()
        else {
            return reply;
        };
        self.loader(outside, &mut reply.effects).consent.store(&skill, &approved).await;
        self.catch_up();
        if let Some(arguments) = &claim.fork_arguments {
            let load = Load {
                skill: &skill,
                arguments,
                route: claim.invoker,
                progress: self.forks.take(claim),
            };
            reply.errors.extend(self.load(outside, load, &mut reply.effects).await.err());
            return reply;
        }
        let settled =
            self.loader(outside, &mut reply.effects).consent.carry_out(&skill, approved).await;
        for (command, outcome) in settled {
            reply.say(build_snippet_message(&skill.name, &command, &outcome));
        }
        reply
    }

    async fn load(
        &mut self,
        outside: &impl Outside,
        load: Load<'_>,
        effects: &mut Vec<Effect>,
    ) -> Result<Option<String>, Error> {
        let (skill, invoker) = (load.skill, self.ledger.invoker(load.route));
        let span = tracing::info_span!("invoke", skill = %skill.name, ?invoker);
        let envelope = self.loader(outside, effects).load(load).instrument(span).await?;
        self.open_gate(skill);
        #[cfg(feature = "improve")]
        self.reviews.skill_loaded(skill);
        Ok(envelope)
    }

    fn loader<'a, O>(&'a mut self, outside: &'a O, effects: &'a mut Vec<Effect>) -> Loader<'a, O> {
        let View { library, snapshot, tracker, .. } = &self.view;
        let (options, versions, ledger) = (library.options(), &self.versions, &mut self.ledger);
        let snippets = options.snippets.as_ref();
        let consent = Consent { outside, snapshot, tracker, versions, snippets, ledger, effects };
        Loader {
            consent,
            options,
            variables: &self.variables,
            loaded: &mut self.loaded,
            forks: &mut self.forks,
        }
    }
}

/// Keeping the parts in step.
impl Session {
    pub(crate) fn owns_tool(&self, name: &str) -> bool {
        name == tools::SKILL || (name == tools::SEARCH && self.library().options().search_tool)
    }

    pub(crate) fn is_current(&self, snapshot: &Arc<Snapshot>) -> bool {
        Arc::ptr_eq(&self.view.snapshot, snapshot)
    }

    pub(crate) fn replace_cancel(&mut self, cancel: Cancel) -> Cancel {
        std::mem::replace(&mut self.cancel, cancel)
    }

    /// Moves to the library's newest snapshot, and ends what that no longer allows.
    fn catch_up(&mut self) {
        self.view.catch_up();
        if self.checked.as_ref().is_some_and(|checked| self.is_current(checked)) {
            return;
        }
        let snapshot = Arc::clone(&self.view.snapshot);
        self.ledger.move_to(&project_of(&snapshot));
        self.ledger.forbid_hooks(|hook| snapshot.forbids_hook(hook).is_some());
        self.versions.check(&mut self.ledger, |_, _| true, &self.view.tracker, &snapshot);
        self.checked = Some(snapshot);
    }

    /// Ends the powers of versions whose files have changed, and says whether any ended.
    fn check_active_versions(&mut self) -> bool {
        self.versions.check(
            &mut self.ledger,
            Ledger::is_active,
            &self.view.tracker,
            &self.view.snapshot,
        )
    }

    fn judge(&self, call: &ToolCall) -> Verdict {
        let (action, snapshot) = (self.library().options().tools.action(call), &self.view.snapshot);
        self.ledger.permission(&action, &snapshot.policy, &snapshot.places())
    }

    fn open_gate(&mut self, skill: &SkillInfo) {
        if self.view.tracker.activate(skill) {
            self.report_opened(vec![skill.name.clone()]);
        }
    }

    fn report_opened(&mut self, skills: Vec<SkillName>) {
        if !skills.is_empty() {
            tracing::debug!(?skills, "gates opened");
            self.collect_changes();
            self.unreported.push(Effect::Activated { skills });
        }
    }

    fn suggestion_deadline(&self) -> Option<Duration> {
        let deadline = self.library().options().suggestion_deadline;
        deadline.filter(|_| self.view.tracker.wants_suggestions())
    }

    fn collect_changes(&mut self) {
        if self.view.take_new_menu() && !self.unreported.contains(&Effect::CommandsChanged) {
            self.unreported.push(Effect::CommandsChanged);
        }
        self.unreported.extend(self.ledger.take_changes().into_iter().map(Effect::from));
    }

    fn take_effects(&mut self) -> Vec<Effect> {
        self.collect_changes();
        std::mem::take(&mut self.unreported)
    }

    /// What has ended or come back. The host must hear of it before any new hooks or requests.
    fn take_consent_effects(&mut self) -> Vec<Effect> {
        self.collect_changes();
        let can_wait =
            |effect: &Effect| matches!(effect, Effect::Activated { .. } | Effect::CommandsChanged);
        self.unreported.extract_if(.., |effect| !can_wait(effect)).collect()
    }
}

fn project_of(snapshot: &Snapshot) -> std::borrow::Cow<'_, str> {
    snapshot.scan.project().root.to_string_lossy()
}

fn unknown_approval(id: &str) -> Error {
    Error::UnknownApproval(cut(id, 80).to_owned())
}
