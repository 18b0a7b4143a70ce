//! The parts of one session, and what keeps them in step. Nothing here waits for the host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use skill_expand::Variables;
use skill_policy::{Ledger, Speaker, ToolCall, Verdict};
use skill_types::{SkillInfo, SkillName};

use crate::callbacks::SessionInfo;
use crate::consent::Consent;
use crate::effect::Effect;
use crate::library::Library;
use crate::loaded::{LoadedSkills, ModelContext};
use crate::reply::{MessageKind, Reply};
#[cfg(feature = "improve")]
use crate::reviews::Reviews;
use crate::session_options::ResolvedOptions;
use crate::state::{self, Saved, SavedConsent};
use crate::view::View;

/// The state of one session. Each part owns its data; this type only calls them in the right order.
#[derive(Clone, Debug)]
pub(crate) struct Conversation {
    pub(crate) view: View,
    pub(crate) consent: Consent,
    pub(crate) loaded: LoadedSkills,
    #[cfg(feature = "improve")]
    pub(crate) reviews: Reviews,
    pub(crate) variables: Arc<Variables>,
    pub(crate) info: Arc<SessionInfo>,
    /// The generation of the snapshot that the last reminder was made from.
    pub(crate) polled: u64,
    /// A stored history is being replayed, so nothing runs and no one is asked.
    pub(crate) is_replaying: bool,
    /// Effects that no reply has carried yet.
    unreported: Vec<Effect>,
    /// What became of approved commands whose events were cancelled, for the model.
    undelivered: Vec<String>,
}

impl Conversation {
    pub(crate) fn new(library: Library, resolved: ResolvedOptions) -> Self {
        let started = SystemTime::now();
        let mut view = View::new(library, resolved.into());
        view.enter_own_folder();
        view.take_commands_changed();
        let id = view.resolved.id.clone().unwrap_or_else(|| new_id(started));
        let mut variables = Variables::default();
        variables.session_id = Some(id.clone());
        variables.project_dir = Some(view.environment.project_dir().to_owned());
        variables.plugin_options = view.options().plugin_options.clone();
        variables.paths = view.environment.paths().cloned();
        Self {
            consent: Consent::new(&view, started),
            loaded: LoadedSkills::default(),
            #[cfg(feature = "improve")]
            reviews: Reviews::new(view.options().improve.clone(), Default::default()),
            variables: variables.into(),
            info: SessionInfo { id, name: view.resolved.name.clone(), is_subagent: false }.into(),
            polled: view.snapshot().generation,
            is_replaying: false,
            unreported: Vec::new(),
            undelivered: Vec::new(),
            view,
        }
    }

    /// The conversation of a subagent with this ledger. `forked` is the skill that it carries out,
    /// if any.
    pub(crate) fn child(&self, ledger: Ledger, forked: Option<&SkillInfo>) -> Self {
        let view = self.view.for_subagent();
        Self {
            consent: self.consent.child(ledger),
            loaded: self.loaded.for_subagent(forked, &self.variables),
            #[cfg(feature = "improve")]
            reviews: Reviews::default(),
            variables: Arc::clone(&self.variables),
            info: SessionInfo { is_subagent: true, ..SessionInfo::clone(&self.info) }.into(),
            polled: view.snapshot().generation,
            is_replaying: false,
            unreported: Vec::new(),
            undelivered: Vec::new(),
            view,
        }
    }

    pub(crate) fn set_id(&mut self, id: String) {
        Arc::make_mut(&mut self.variables).session_id = Some(id.clone());
        Arc::make_mut(&mut self.info).id = id;
    }

    /// Moves every part to the library's newest snapshot.
    pub(crate) fn catch_up(&mut self) {
        self.view.catch_up();
        self.consent.catch_up(&self.view);
        let project = self.view.environment.project_dir();
        if self.variables.project_dir.as_ref().is_none_or(|it| it.as_os_str() != project) {
            Arc::make_mut(&mut self.variables).project_dir = Some(project.to_owned());
        }
    }

    /// Whether a skill that is loaded or has powers is missing, while a source has yet to answer.
    pub(crate) fn awaits_own_skills(&self) -> bool {
        let with_powers = self.consent.ledger.versions().map(|(_, name)| name);
        self.view.awaits_source_of(with_powers.chain(self.loaded.remote_names()))
    }

    pub(crate) fn begin_turn(&mut self) {
        self.consent.ledger.begin_turn();
        self.loaded.begin_turn();
        self.report([]);
    }

    pub(crate) fn permission(&mut self, call: &ToolCall) -> Verdict {
        let judge =
            |it: &Self| it.consent.permission(call, &it.view, &it.view.environment.path_context());
        let verdict = judge(self);
        if verdict != Verdict::Granted {
            return verdict;
        }
        // The user may just have withdrawn trust, or the model rewritten the script of a grant.
        if self.view.snapshot().scan.has_stale_trust() {
            self.view.library.rescan();
            self.catch_up();
        } else if !self.consent.check_files(&self.view) {
            return verdict;
        }
        judge(self)
    }

    pub(crate) fn poll(&mut self) -> Reply {
        if self.consent.is_in_use() {
            self.view.library.check_settings();
        }
        self.catch_up();
        self.polled = self.view.snapshot().generation;
        self.consent.check_files(&self.view);
        self.report([]);
        let mut reply = self.take_undelivered();
        reply.effects = std::mem::take(&mut self.unreported);
        let kind =
            if self.view.tracker.has_listed() { MessageKind::Update } else { MessageKind::Listing };
        reply.announce(kind, self.view.next_announcement());
        #[cfg(feature = "improve")]
        reply.effects.extend(self.reviews.take_outcome());
        reply
    }

    /// Sends again what the model was told and no longer has.
    pub(crate) fn reattach_lost(&mut self, context: &ModelContext<'_>) -> Reply {
        self.view.tracker.check_context(|hash| context.has_envelope(hash));
        let mut reply = self.poll();
        if let Some(message) =
            self.loaded.reattach_lost(context, &self.view.tracker, &self.variables)
        {
            reply.say(MessageKind::Reattached, message);
        }
        reply
    }

    pub(crate) fn clear(&mut self) {
        self.view.clear();
        self.consent.clear();
        self.loaded = LoadedSkills::default();
        self.undelivered.clear();
        #[cfg(feature = "improve")]
        self.reviews.clear();
    }

    /// Takes in what an event did before it was cancelled. All else of that event is undone.
    #[cfg(feature = "tokio")]
    pub(crate) fn note_cancelled(&mut self, irreversible: crate::journal::IrreversibleWork) {
        use skill_expand::{RunError, SnippetOutcome, build_snippet_message};

        self.consent.unused_approvals.extend(irreversible.approvals);
        for started in irreversible.commands {
            let (skill, has_finished) = (started.claim.skill.clone(), started.outcome.is_some());
            let outcome = started.outcome.unwrap_or(SnippetOutcome::Failed(RunError::Cancelled));
            if self.consent.note_started(&started.claim, &started.command, started.index, &outcome)
            {
                self.undelivered.push(build_snippet_message(&skill, &started.command, &outcome));
            }
            self.report([Effect::Interrupted {
                skill,
                command: started.command.display,
                has_finished,
            }]);
        }
    }

    pub(crate) fn take_undelivered(&mut self) -> Reply {
        let mut reply = Reply::default();
        for message in std::mem::take(&mut self.undelivered) {
            reply.say(MessageKind::Command, message);
        }
        reply
    }

    pub(crate) fn save(&self) -> Saved {
        // The other effects that wait are found again on restoring.
        let is_interrupted = |effect: &&Effect| matches!(effect, Effect::Interrupted { .. });
        Saved {
            version: state::VERSION,
            id: self.variables.session_id.clone(),
            effort: self.variables.effort,
            started: self.consent.versions.session_started,
            tracker: self.view.tracker.save(),
            nested: self.view.nested_folders().to_vec(),
            loaded: self.loaded.clone(),
            forks: self.consent.forks.clone(),
            unused_approvals: self.consent.unused_approvals.clone(),
            undelivered: self.undelivered.clone(),
            interrupted: self.unreported.iter().filter(is_interrupted).cloned().collect(),
            #[cfg(feature = "improve")]
            improve: self.reviews.schedule().clone(),
            consent: SavedConsent::Ledger(self.consent.ledger.clone()),
        }
    }

    pub(crate) fn restore(&mut self, saved: Saved) {
        if saved.needs_disk() {
            self.view.library.check_settings();
        }
        self.view = View::new(self.view.library.clone(), Arc::clone(&self.view.resolved));
        self.view.restore_nested(&saved.nested);
        self.view.enter_own_folder();
        self.view.tracker.restore(saved.tracker);
        if self.view.resolved.id.is_none()
            && let Some(id) = saved.id
        {
            self.set_id(id);
        }
        let variables = Arc::make_mut(&mut self.variables);
        variables.effort = saved.effort;
        variables.project_dir = Some(self.view.environment.project_dir().to_owned());
        (self.loaded, self.undelivered) = (saved.loaded, saved.undelivered);
        (self.consent.forks, self.consent.unused_approvals) = (saved.forks, saved.unused_approvals);
        let dropped = self.consent.restore(saved.consent, saved.started, &self.view, variables);
        self.unreported.retain(|effect| !matches!(effect, Effect::Interrupted { .. }));
        self.report(dropped.into_iter().map(Effect::from).chain(saved.interrupted));
        let is_subagent = self.consent.ledger.speaker() == Speaker::Model;
        Arc::make_mut(&mut self.info).is_subagent = is_subagent;
        #[cfg(feature = "improve")]
        {
            let improver = if is_subagent { None } else { self.view.options().improve.clone() };
            self.reviews = Reviews::new(improver, saved.improve);
        }
    }

    /// Queues effects for the next reply, after whatever the parts have to report.
    pub(crate) fn report(&mut self, effects: impl IntoIterator<Item = Effect>) {
        if self.view.take_commands_changed() && !self.unreported.contains(&Effect::CommandsChanged)
        {
            self.unreported.push(Effect::CommandsChanged);
        }
        self.unreported.extend(self.consent.ledger.take_changes().into_iter().map(Effect::from));
        self.unreported.extend(effects);
    }

    pub(crate) fn report_opened_gates(&mut self, skills: Vec<SkillName>) {
        if !skills.is_empty() {
            tracing::debug!(?skills, "gates opened");
            self.report([Effect::Activated { skills }]);
        }
    }

    /// The effects about powers that ended or were restored. The host must get these before any new
    /// hooks or requests.
    pub(crate) fn take_consent_effects(&mut self) -> Vec<Effect> {
        self.report([]);
        let can_wait =
            |effect: &Effect| matches!(effect, Effect::Activated { .. } | Effect::CommandsChanged);
        self.unreported.extract_if(.., |effect| !can_wait(effect)).collect()
    }
}

fn new_id(started: SystemTime) -> String {
    static SESSIONS: AtomicU64 = AtomicU64::new(0);
    let count = SESSIONS.fetch_add(1, Ordering::Relaxed);
    let seed = format!("{started:?} {} {count}", std::process::id());
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(seed.as_bytes()))
}
