//! The events of a session that may have to wait: for the disk, a source, the host or a command.

use std::sync::Arc;
use std::time::Duration;

use discovery_tracker::{Touch, describe};
use serde::Deserialize;
use skill_expand::{Cancel, build_snippet_message, build_user_message};
use skill_policy::{Invoker, PathContext, ToolCall, Verdict};
use skill_search::Hit;
use skill_types::SkillInfo;
use tracing::Instrument;

use crate::access_check::{self, AccessCheck};
use crate::activity::FileActivity;
use crate::consent::Consent;
use crate::consent_flow::ConsentFlow;
use crate::conversation::Conversation;
use crate::effect::Effect;
use crate::error::{Error, Restriction};
use crate::io::Io;
use crate::journal::Journal;
use crate::load::{Load, Loader};
use crate::loaded::ModelContext;
use crate::model_files::{AssumeExists, Probe};
use crate::reply::{MessageKind, Reply, ToolResult};
use crate::search::{self, Trial};
use crate::slash;
use crate::state::Saved;
use crate::status::{self, Explanation};
use crate::tools::{self, ScriptInput, SearchInput, SkillInput, Tool};
use crate::versions::skill_at;
use crate::view::View;

const SEARCH_RESULTS: usize = 8;

/// A conversation during one event, with the means to wait that its driver gives it.
pub(crate) struct Events<'a> {
    conversation: &'a mut Conversation,
    io: Io,
}

impl<'a> Events<'a> {
    /// `journal` is set for an async session.
    pub(crate) fn new(
        conversation: &'a mut Conversation,
        cancel: Cancel,
        journal: Option<Arc<Journal>>,
    ) -> Self {
        let (library, resolved) =
            (conversation.view.library.clone(), Arc::clone(&conversation.view.resolved));
        let (session, is_replaying) = (Arc::clone(&conversation.info), conversation.is_replaying);
        let io = Io { library, resolved, session, cancel, journal, is_replaying };
        Self { conversation, io }
    }
}

impl Events<'_> {
    pub(crate) async fn poll(&mut self) -> Reply {
        self.allow_disk_for_powers().await;
        self.conversation.poll()
    }

    pub(crate) async fn prompt(&mut self, text: &str) -> Reply {
        if text.trim_start().starts_with('/') {
            self.catch_up_checking_trust().await;
        } else {
            self.catch_up().await;
        }
        self.conversation.begin_turn();
        let named = slash::named_in(text, self.conversation.view.tracker.catalogs());
        let (mut envelopes, mut effects, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for skill in &named.invoked {
            match self.load(Load::new(skill, named.arguments, Invoker::User), &mut effects).await {
                Ok(envelope) => envelopes.extend(envelope),
                Err(error) => errors.push(error),
            }
        }
        self.conversation
            .consent
            .ledger
            .mention(named.mentioned.iter().map(|skill| skill.name.clone()));
        for skill in &named.mentioned {
            if self.conversation.consent.ledger.is_mentioned(&skill.name) {
                self.open_gate(skill);
            }
        }
        self.conversation.report(effects);

        let mut reply = Reply { errors, ..self.poll().await };
        #[cfg(feature = "improve")]
        self.conversation.reviews.user_said(text, &reply.effects, &self.conversation.view.tracker);
        reply.say(MessageKind::Prompt, build_user_message(text, &envelopes));
        if named.invoked.is_empty() {
            let mut relevant = search::relevant(&self.conversation.view, &self.io, text).await;
            relevant.retain(|skill| {
                !self.conversation.loaded.is_in_context(skill, &self.conversation.variables)
            });
            reply.announce(
                MessageKind::Suggestion,
                self.conversation.view.tracker.suggest(&relevant),
            );
        }
        reply
    }

    pub(crate) async fn call_tool(&mut self, tool: Tool, call: &ToolCall) -> ToolResult {
        let outcome = match tool {
            Tool::Skill => self.skill_tool(call).await,
            Tool::Search => self.search_tool(call).await,
            Tool::Script => self.script_tool(call).await,
        };
        outcome.unwrap_or_else(|error| ToolResult::new(Err(error), Vec::new()))
    }

    async fn skill_tool(&mut self, call: &ToolCall) -> Result<ToolResult, Error> {
        let SkillInput { name, args, file } = input_of(call)?;
        let Some(file) = file.filter(|file| !file.is_empty()) else {
            return Ok(self.invoke(&name, &args.unwrap_or_default(), Invoker::Model).await);
        };
        self.catch_up().await;
        Ok(ToolResult::new(self.loader(&mut Vec::new()).read_file(&name, &file).await, Vec::new()))
    }

    async fn search_tool(&mut self, call: &ToolCall) -> Result<ToolResult, Error> {
        let SearchInput { query } = input_of(call)?;
        let hits = self.search(&query, SEARCH_RESULTS).await?;
        let tracker = &mut self.conversation.view.tracker;
        for hit in &hits {
            tracker.note_discovered(&hit.skill);
        }
        let text = tools::describe_hits(&hits, tracker.model_access());
        let whole = hits.iter().filter(|hit| text.contains(&describe(&hit.skill, usize::MAX)));
        tracker.note_described_in(&text, whole.map(|hit| hit.skill.name.clone()));
        Ok(ToolResult::new(Ok(text), Vec::new()))
    }

    async fn script_tool(&mut self, call: &ToolCall) -> Result<ToolResult, Error> {
        let ScriptInput { name, script, args } = input_of(call)?;
        self.catch_up_checking_trust().await;
        let mut effects = self.conversation.take_consent_effects();
        let arguments = args.unwrap_or_default();
        let outcome = self.loader(&mut effects).run_script(&name, &script, &arguments).await;
        Ok(ToolResult::new(outcome, effects))
    }

    pub(crate) async fn search(&mut self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        self.catch_up().await;
        let hits = search::search(&self.conversation.view, &self.io, query, limit).await;
        hits.map_err(|cause| Error::SearchFailed(cause.into()))
    }

    pub(crate) async fn why(&mut self, name: &str) -> Explanation {
        self.catch_up_checking_trust().await;
        status::explain(name, &self.conversation.view)
    }

    /// This opens the skill's gate, so it is for a copy of a session.
    pub(crate) async fn trial(&mut self, name: &str, request: &str) -> Result<Trial, Error> {
        self.catch_up().await;
        let skill = self.access_check().find(name, Invoker::Model)?;
        self.conversation.view.tracker.activate(&skill);
        self.access_check().check(&skill, Invoker::Model)?;
        let trial = search::trial(&self.conversation.view, &self.io, &skill, request).await;
        trial.map_err(|cause| Error::SearchFailed(cause.into()))
    }

    pub(crate) async fn invoke(
        &mut self,
        name: &str,
        arguments: &str,
        route: Invoker,
    ) -> ToolResult {
        let has_powers = |skill: &Arc<SkillInfo>| skill.fields.has_grants_or_hooks();
        // An unknown name is looked for on disk too: it may be a link whose target has only just
        // appeared.
        if access_check::find_typed(&self.conversation.view.tracker, name).is_none_or(has_powers) {
            self.catch_up_checking_trust().await;
        } else {
            self.catch_up().await;
        }
        let mut effects = self.conversation.take_consent_effects();
        let skill = match self.access_check().find(name, route) {
            Ok(skill) => skill,
            Err(error) => return ToolResult::new(Err(error), effects),
        };
        let envelope = self.load(Load::new(&skill, arguments, route), &mut effects).await;
        let in_fork = || format!("The skill `{}` runs in a subagent.", skill.name);
        ToolResult::new(envelope.map(|envelope| envelope.unwrap_or_else(in_fork)), effects)
    }

    pub(crate) async fn render(
        &mut self,
        name: &str,
        arguments: &str,
        route: Invoker,
    ) -> Result<String, Error> {
        if access_check::find_typed(&self.conversation.view.tracker, name).is_none() {
            self.catch_up_checking_trust().await;
        } else {
            self.catch_up().await;
        }
        let skill = self.access_check().find(name, route)?;
        self.loader(&mut Vec::new()).render(&skill, arguments, route).await
    }

    pub(crate) async fn preload(&mut self, names: &[String]) -> Reply {
        let mut reply = Reply::default();
        for name in names {
            let ToolResult { content, error, effects } =
                self.invoke(name, "", Invoker::Preload).await;
            reply.effects.extend(effects);
            match error {
                Some(error) => reply.errors.push(error),
                None => reply.say(MessageKind::Skill, content),
            }
        }
        reply
    }

    pub(crate) async fn approve(&mut self, id: &str) -> Reply {
        self.wait_for_own_sources().await;
        self.catch_up_checking_trust().await;
        self.conversation.consent.check_files(&self.conversation.view);
        let mut reply = self.conversation.take_undelivered();
        reply.effects = self.conversation.take_consent_effects();
        let open = self
            .conversation
            .consent
            .ledger
            .open_requests()
            .iter()
            .find(|it| *it.request.id == *id);
        if let Some(skill) = open.map(|open| &open.claim.skill)
            && self.conversation.view.awaits_source_of([skill])
        {
            let error = Error::NotAllowed { skill: skill.clone(), why: Restriction::AwaitsSource };
            return Reply { errors: vec![error], ..reply };
        }
        let approved = match self.conversation.consent.ledger.approve(id) {
            Ok(Some(approved)) => approved,
            Ok(None) => return reply,
            Err(_) => return Reply { errors: vec![Error::unknown_approval(id)], ..reply },
        };
        self.conversation.consent.unused_approvals.remove(id);
        self.io.note_approval(&approved.request.id);
        let claim = &approved.claim;
        let Some(skill) =
            skill_at(&claim.version, &claim.skill, &self.conversation.view.tracker).cloned()
        else {
            return reply;
        };
        self.loader(&mut reply.effects).consent.store(&skill, &approved).await;
        self.conversation.catch_up();
        if let Some(arguments) = &claim.fork_arguments {
            let progress = self.conversation.consent.forks.take(claim);
            let load = Load { progress, ..Load::new(&skill, arguments, claim.invoker) };
            let failure = self.load(load, &mut reply.effects).await.err();
            reply.errors.extend(failure);
            return reply;
        }
        let settled = self.loader(&mut reply.effects).consent.carry_out(&skill, approved).await;
        for (command, outcome) in settled {
            reply.say(MessageKind::Command, build_snippet_message(&skill.name, &command, &outcome));
        }
        reply
    }

    pub(crate) async fn permission(&mut self, call: &ToolCall) -> Verdict {
        self.allow_disk_for_powers().await;
        self.conversation.catch_up();
        let Conversation { view, consent, .. } = &*self.conversation;
        if view.environment.is_local() && !consent.is_in_use() && !self.io.is_blocking_session() {
            let probe = Probe::default();
            let verdict =
                consent.permission(call, view, &view.environment.path_context_with(&probe));
            if !probe.was_asked() {
                return verdict;
            }
            self.io.allow_blocking().await;
        }
        self.conversation.permission(call)
    }

    pub(crate) async fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        self.catch_up().await;
        let view = &self.conversation.view;
        let activity = |path_context: PathContext<'_>| {
            FileActivity::of_calls(calls, &view.options().tools, &path_context)
        };
        let activity = if !view.environment.is_local() {
            activity(view.environment.path_context_with(&AssumeExists))
        } else if self.io.is_blocking_session() {
            activity(view.environment.path_context())
        } else {
            // A first pass without the disk shows whether any file is touched, and so whether a
            // thread is needed.
            let guess = activity(view.environment.path_context_with(&AssumeExists));
            if guess.is_empty() {
                guess
            } else {
                self.io.allow_blocking().await;
                activity(view.environment.path_context())
            }
        };
        self.take_in_activity(activity).await
    }

    pub(crate) async fn touched(&mut self, touches: &[Touch]) -> Reply {
        self.catch_up().await;
        self.take_in_activity(FileActivity::of_touches(
            touches,
            self.conversation.view.environment.path_context().cwd,
        ))
        .await
    }

    #[cfg(feature = "tokio")]
    pub(crate) async fn touched_paths(&mut self, paths: Vec<std::path::PathBuf>) -> Reply {
        let environment = &self.conversation.view.environment;
        if environment.is_local() {
            self.io.allow_blocking().await;
        }
        let touch = |path: std::path::PathBuf| {
            let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/")
                || (environment.is_local() && environment.cwd().join(&path).is_dir());
            Touch::new(path, is_folder)
        };
        let touches = Vec::from_iter(paths.into_iter().map(touch));
        self.touched(&touches).await
    }

    async fn take_in_activity(&mut self, mut activity: FileActivity) -> Reply {
        if self.conversation.view.environment.is_local() && !activity.is_empty() {
            self.io.allow_blocking().await;
        }
        let (read, error) = (std::mem::take(&mut activity.skill_files_read), activity.error.take());
        let opened = self.conversation.view.apply(activity);
        self.conversation.report_opened_gates(opened);
        for path in read {
            if let Some(skill) = self.conversation.view.skill_in(&path).cloned() {
                self.loader(&mut Vec::new()).note_read(&skill).await;
            }
        }
        Reply { errors: Vec::from_iter(error), ..self.poll().await }
    }

    pub(crate) async fn context(&mut self, texts: Vec<&str>) -> Reply {
        self.wait_for_own_sources().await;
        self.allow_disk_for_powers().await;
        self.conversation.reattach_lost(&ModelContext::of(texts))
    }

    pub(crate) async fn clear(&mut self) -> Reply {
        if self.conversation.view.has_own_folder() {
            self.io.allow_blocking().await;
        }
        self.conversation.clear();
        self.poll().await
    }

    pub(crate) async fn reload(&mut self) -> Reply {
        self.allow_disk().await;
        self.conversation.view.library.reload();
        self.poll().await
    }

    pub(crate) async fn restore(&mut self, saved: Saved) {
        if saved.needs_disk() || self.conversation.view.has_own_folder() {
            self.allow_disk().await;
        }
        self.conversation.restore(saved);
        // With a filter, only the skill itself shows whether this session may keep its powers.
        if self.conversation.view.resolved.filter.is_some() && self.conversation.consent.is_in_use()
        {
            self.wait_for_own_sources().await;
            self.conversation.catch_up();
        }
    }

    /// A state may be restored before the sources of its skills have answered.
    async fn wait_for_own_sources(&mut self) {
        const MAX_WAIT: Duration = Duration::from_secs(10);
        self.conversation.view.catch_up();
        if self.conversation.awaits_own_skills() {
            self.conversation.view.library.wait_for_sources(MAX_WAIT).await;
        }
    }

    /// Prepares for disk work if any powers are in use, since those are checked at every event.
    async fn allow_disk_for_powers(&self) {
        if self.conversation.consent.is_in_use() {
            self.allow_disk().await;
        }
    }

    async fn allow_disk(&self) {
        if self.conversation.view.snapshot().scan.has_disk() {
            self.io.allow_blocking().await;
        }
    }

    /// Moves the session to the library's newest snapshot.
    pub(crate) async fn catch_up(&mut self) {
        if self.conversation.consent.is_in_use() {
            self.catch_up_checking_trust().await;
        } else {
            self.conversation.catch_up();
        }
    }

    /// Looks at the trust store and the settings on disk first, whether or not a watcher runs. This is
    /// for an event that may give powers, or that would report a skill as missing.
    async fn catch_up_checking_trust(&mut self) {
        self.allow_disk().await;
        self.conversation.view.library.check_settings();
        self.conversation.catch_up();
    }

    async fn load(
        &mut self,
        load: Load<'_>,
        effects: &mut Vec<Effect>,
    ) -> Result<Option<String>, Error> {
        let (skill, invoker) = (load.skill, self.conversation.consent.ledger.invoker(load.route));
        let span = tracing::info_span!("invoke", skill = %skill.name, ?invoker);
        let envelope = self.loader(effects).load(load).instrument(span).await?;
        // An approval may have been stored, and only one that the ledger knows of can be revoked.
        self.allow_disk_for_powers().await;
        self.conversation.catch_up();
        self.conversation.view.tracker.note_discovered(skill);
        self.open_gate(skill);
        #[cfg(feature = "improve")]
        self.conversation.reviews.skill_loaded(skill);
        Ok(envelope)
    }

    fn open_gate(&mut self, skill: &SkillInfo) {
        if self.conversation.view.tracker.activate(skill) {
            self.conversation.report_opened_gates(vec![skill.name.clone()]);
        }
    }

    fn access_check(&self) -> AccessCheck<'_> {
        let View { tracker, environment, .. } = &self.conversation.view;
        AccessCheck { tracker, environment, ledger: &self.conversation.consent.ledger }
    }

    fn loader<'a>(&'a mut self, effects: &'a mut Vec<Effect>) -> Loader<'a> {
        let Conversation { view, consent, loaded, variables, .. } = &mut *self.conversation;
        let (View { environment, tracker, .. }, io) = (&*view, &self.io);
        let Consent { ledger, versions, forks, unused_approvals, .. } = consent;
        let consent =
            ConsentFlow { io, environment, tracker, versions, ledger, unused_approvals, effects };
        Loader { consent, options: view.options(), variables, loaded, forks }
    }
}

#[cfg(feature = "improve")]
impl Events<'_> {
    pub(crate) async fn wait_for_review(&mut self) -> Reply {
        self.io.allow_blocking().await;
        self.conversation.reviews.wait();
        self.conversation.poll()
    }

    pub(crate) async fn accept_improvement(&mut self, id: &str) -> Reply {
        self.io.allow_blocking().await;
        self.conversation.catch_up();
        let Conversation { view, reviews, .. } = &mut *self.conversation;
        let is_listed = |path: &std::path::Path| view.skill_on_disk(path).is_some();
        let outcome = reviews.accept(id, is_listed).map(|path| view.library.refresh(&[path]));
        Reply { errors: Vec::from_iter(outcome.err()), ..self.conversation.poll() }
    }

    pub(crate) async fn reject_improvement(&mut self, id: &str) -> Reply {
        let errors = Vec::from_iter(self.conversation.reviews.reject(id).err());
        Reply { errors, ..self.poll().await }
    }
}

fn input_of<'a, T: Deserialize<'a>>(call: &'a ToolCall) -> Result<T, Error> {
    let invalid = |error| format!("the input of `{}` is wrong: {error}", call.name);
    T::deserialize(&call.input).map_err(|error| Error::InvalidInput(invalid(error)))
}
