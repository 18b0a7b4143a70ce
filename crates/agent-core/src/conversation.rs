//! The parts of one session, and what keeps them in step. Nothing here waits for the host.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use skill_expand::Variables;
use skill_policy::{Ledger, ToolCall, Verdict};
use skill_types::{SkillName, Visibility};

use crate::consent::Consent;
use crate::effect::Effect;
use crate::library::Library;
use crate::loaded::LoadedSkills;
use crate::reply::Reply;
#[cfg(feature = "improve")]
use crate::reviews::Reviews;
use crate::state::{self, Saved, SavedConsent};
use crate::view::View;

#[derive(Clone, Debug)]
pub(crate) struct Conversation {
    pub(crate) view: View,
    pub(crate) consent: Consent,
    pub(crate) loaded: LoadedSkills,
    #[cfg(feature = "improve")]
    pub(crate) reviews: Reviews,
    pub(crate) variables: Arc<Variables>,
    /// Effects that no reply has carried yet.
    unreported: Vec<Effect>,
}

impl Conversation {
    pub(crate) fn new(library: Library) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let (view, started) = (View::new(library), SystemTime::now());
        let options = view.library.options();
        let count = SESSIONS.fetch_add(1, Ordering::Relaxed);
        let seed = format!("{started:?} {} {count}", std::process::id());
        let mut variables = Variables::default();
        variables.session_id =
            Some(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(seed.as_bytes())));
        variables.project_dir = Some(view.snapshot.scan.project().root.clone());
        variables.plugin_options = options.plugin_options.clone();
        Self {
            consent: Consent::new(&view, started),
            loaded: LoadedSkills::default(),
            #[cfg(feature = "improve")]
            reviews: Reviews::new(options.improve.clone(), Default::default()),
            variables: variables.into(),
            unreported: Vec::new(),
            view,
        }
    }

    /// For a subagent that has this ledger.
    pub(crate) fn child(&self, ledger: Ledger) -> Self {
        Self {
            view: self.view.for_subagent(),
            consent: self.consent.child(ledger),
            loaded: self.loaded.for_subagent(),
            #[cfg(feature = "improve")]
            reviews: Reviews::default(),
            variables: Arc::clone(&self.variables),
            unreported: Vec::new(),
        }
    }

    /// Moves every part to the library's newest snapshot.
    pub(crate) fn catch_up(&mut self) {
        self.view.catch_up();
        self.consent.catch_up(&self.view);
    }

    pub(crate) fn permission(&mut self, call: &ToolCall) -> Verdict {
        self.catch_up();
        let verdict = self.consent.permission(call, &self.view);
        if verdict != Verdict::Granted {
            return verdict;
        }
        // The user may just have withdrawn trust, or the model rewritten the script of a grant.
        if self.view.snapshot.scan.has_stale_trust() {
            self.view.library.rescan();
            self.catch_up();
        } else if !self.consent.check_files(&self.view) {
            return verdict;
        }
        self.consent.permission(call, &self.view)
    }

    pub(crate) fn poll(&mut self) -> Reply {
        if self.consent.is_in_use() {
            self.view.library.check_settings();
        }
        self.catch_up();
        self.consent.check_files(&self.view);
        self.report([]);
        let mut reply = Reply { effects: std::mem::take(&mut self.unreported), ..Reply::default() };
        reply.announce(self.view.next_announcement());
        #[cfg(feature = "improve")]
        reply.effects.extend(self.reviews.news());
        reply
    }

    pub(crate) fn compact(&mut self) -> Reply {
        self.view.tracker.compacted();
        let mut reply = self.poll();
        let is_usable = |name: &SkillName| {
            let skill = self.view.tracker.get(name.as_str());
            skill.is_some_and(|skill| skill.visibility != Visibility::Off)
        };
        if let Some(history) = self.loaded.compact(is_usable) {
            reply.say(history);
        }
        reply
    }

    pub(crate) fn clear(&mut self) {
        self.view.clear();
        self.consent.clear();
        self.loaded = LoadedSkills::default();
        #[cfg(feature = "improve")]
        self.reviews.clear();
    }

    pub(crate) fn save(&self) -> Saved {
        Saved {
            version: state::VERSION,
            id: self.variables.session_id.clone(),
            effort: self.variables.effort,
            started: self.consent.versions.session_started,
            tracker: self.view.tracker.save(),
            nested: self.view.nested_roots().to_vec(),
            history: self.loaded.clone(),
            forks: self.consent.forks.clone(),
            #[cfg(feature = "improve")]
            improve: self.reviews.gate().clone(),
            consent: SavedConsent::Ledger(self.consent.ledger.clone()),
        }
    }

    pub(crate) fn restore(&mut self, saved: Saved) {
        self.view.library.check_settings();
        self.view = View::new(self.view.library.clone());
        self.view.add_nested_roots(&saved.nested);
        self.view.tracker.restore(saved.tracker);
        let variables = Arc::make_mut(&mut self.variables);
        (variables.session_id, variables.effort) = (saved.id, saved.effort);
        (self.loaded, self.consent.forks) = (saved.history, saved.forks);
        let dropped = self.consent.restore(saved.consent, saved.started, &self.view, variables);
        self.report(dropped.into_iter().map(Effect::from));
        #[cfg(feature = "improve")]
        {
            let is_top_level = self.consent.ledger.speaker() == skill_policy::Speaker::User;
            let improver = self.view.library.options().improve.clone().filter(|_| is_top_level);
            self.reviews = Reviews::new(improver, saved.improve);
        }
    }

    /// Queues effects for the next reply, after whatever the parts have to report.
    pub(crate) fn report(&mut self, effects: impl IntoIterator<Item = Effect>) {
        if self.view.take_new_menu() && !self.unreported.contains(&Effect::CommandsChanged) {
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

    /// What has ended or come back. The host must hear of it before any new hooks or requests.
    pub(crate) fn take_consent_effects(&mut self) -> Vec<Effect> {
        self.report([]);
        let can_wait =
            |effect: &Effect| matches!(effect, Effect::Activated { .. } | Effect::CommandsChanged);
        self.unreported.extract_if(.., |effect| !can_wait(effect)).collect()
    }
}
