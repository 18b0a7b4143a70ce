//! The events that may have to wait for a skill's text, the host's answer or a snippet.

use std::sync::Arc;

use serde::Deserialize;
use skill_expand::{build_snippet_message, build_user_message};
use skill_policy::{Invoker, ToolCall};
use skill_types::SkillInfo;
use tracing::Instrument;

use crate::activity::FileActivity;
use crate::admission::{self, Admission};
use crate::consent::Consent;
use crate::consent_flow::ConsentFlow;
use crate::conversation::Conversation;
use crate::effect::Effect;
use crate::error::Error;
use crate::load::{Load, Loader};
use crate::outside::Outside;
use crate::reply::{Reply, ToolResult};
use crate::slash;
use crate::tools::{self, SearchInput, SkillInput};
use crate::versions::skill_at;
use crate::view::View;

const SEARCH_RESULTS: usize = 8;

/// A conversation, with a driver's way of waiting.
pub(crate) struct Events<'a, O> {
    pub(crate) parts: &'a mut Conversation,
    pub(crate) outside: O,
}

impl<O: Outside> Events<'_, O> {
    pub(crate) async fn prompt(&mut self, text: &str) -> Reply {
        self.catch_up(text.trim_start().starts_with('/'));
        self.parts.consent.ledger.begin_turn();
        self.parts.report([]);
        let named = slash::named_in(text, &self.parts.view.tracker);
        let (mut envelopes, mut effects, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for skill in &named.invoked {
            match self.load(Load::new(skill, named.arguments, Invoker::User), &mut effects).await {
                Ok(envelope) => envelopes.extend(envelope),
                Err(error) => errors.push(error),
            }
        }
        self.parts.consent.ledger.mention(named.mentioned.iter().map(|skill| skill.name.clone()));
        for skill in &named.mentioned {
            if self.parts.consent.ledger.is_mentioned(&skill.name) {
                self.open_gate(skill);
            }
        }
        self.parts.report(effects);

        let mut reply = Reply { errors, ..self.parts.poll() };
        #[cfg(feature = "improve")]
        self.parts.reviews.user_said(text, &reply.effects, &self.parts.view.tracker);
        reply.say(build_user_message(text, &envelopes));
        if named.invoked.is_empty() {
            reply.announce(self.parts.view.suggest(text));
        }
        reply
    }

    /// Runs a call of `skill` or `search_skills`.
    pub(crate) async fn call_tool(&mut self, call: &ToolCall) -> ToolResult {
        self.parts.catch_up();
        let invalid =
            |error| Error::InvalidInput(format!("the input of `{}` is wrong: {error}", call.name));
        let outcome = if call.name == tools::SEARCH {
            let input = SearchInput::deserialize(&call.input).map_err(invalid);
            input.map(|input| {
                tools::describe_hits(&self.parts.view.search(&input.query, SEARCH_RESULTS))
            })
        } else {
            match SkillInput::deserialize(&call.input) {
                Ok(SkillInput { name, file: Some(file), .. }) if !file.is_empty() => {
                    self.loader(&mut Vec::new()).read_remote(&name, &file).await
                }
                Ok(SkillInput { name, args, .. }) => {
                    return self.invoke(&name, &args.unwrap_or_default(), Invoker::Model).await;
                }
                Err(error) => Err(invalid(error)),
            }
        };
        ToolResult::new(outcome, Vec::new())
    }

    pub(crate) async fn invoke(
        &mut self,
        name: &str,
        arguments: &str,
        route: Invoker,
    ) -> ToolResult {
        let has_powers = |skill: &Arc<SkillInfo>| skill.fields.has_grants_or_hooks();
        self.catch_up(admission::typed(&self.parts.view.tracker, name).is_some_and(has_powers));
        let mut effects = self.parts.take_consent_effects();
        let View { tracker, snapshot, .. } = &self.parts.view;
        let skill = match (Admission { tracker, snapshot, ledger: &self.parts.consent.ledger })
            .find(name, route)
        {
            Ok(skill) => skill,
            Err(error) => return ToolResult::new(Err(error), effects),
        };
        let envelope = self.load(Load::new(&skill, arguments, route), &mut effects).await;
        let in_fork = || format!("The skill `{}` runs in a subagent.", skill.name);
        ToolResult::new(envelope.map(|envelope| envelope.unwrap_or_else(in_fork)), effects)
    }

    pub(crate) async fn preload(&mut self, names: &[impl AsRef<str>]) -> Reply {
        let mut reply = Reply::default();
        for name in names {
            let ToolResult { content, error, effects } =
                self.invoke(name.as_ref(), "", Invoker::Preload).await;
            reply.effects.extend(effects);
            match error {
                Some(error) => reply.errors.push(error),
                None => reply.say(content),
            }
        }
        reply
    }

    pub(crate) async fn approve(&mut self, id: &str) -> Reply {
        self.catch_up(true);
        self.parts.consent.check_files(&self.parts.view);
        let mut reply = Reply { effects: self.parts.take_consent_effects(), ..Reply::default() };
        let approved = match self.parts.consent.ledger.approve(id) {
            Ok(Some(approved)) => approved,
            Ok(None) => return reply,
            Err(_) => return Reply { errors: vec![Error::unknown_approval(id)], ..reply },
        };
        let claim = &approved.claim;
        let Some(skill) = skill_at(&claim.version, &claim.skill, &self.parts.view.tracker).cloned()
        else {
            return reply;
        };
        self.loader(&mut reply.effects).consent.store(&skill, &approved).await;
        self.parts.catch_up();
        if let Some(arguments) = &claim.fork_arguments {
            let progress = self.parts.consent.forks.take(claim);
            let load = Load { progress, ..Load::new(&skill, arguments, claim.invoker) };
            reply.errors.extend(self.load(load, &mut reply.effects).await.err());
            return reply;
        }
        let settled = self.loader(&mut reply.effects).consent.carry_out(&skill, approved).await;
        for (command, outcome) in settled {
            reply.say(build_snippet_message(&skill.name, &command, &outcome));
        }
        reply
    }

    pub(crate) async fn tools_finished(&mut self, calls: &[ToolCall]) -> Reply {
        self.parts.catch_up();
        let view = &mut self.parts.view;
        let mut activity =
            FileActivity::of(calls, &view.library.options().tools, &view.snapshot.places());
        let read = std::mem::take(&mut activity.skill_files_read);
        let opened = view.take_in(activity);
        self.parts.report_opened_gates(opened);
        for path in read {
            if let Some(skill) = self.parts.view.skill_in(&path).cloned() {
                self.loader(&mut Vec::new()).note_read(&skill).await;
            }
        }
        self.parts.poll()
    }

    /// Where powers are at stake, trust and settings are looked at first, whether or not a watcher runs.
    fn catch_up(&mut self, may_give_powers: bool) {
        if may_give_powers || self.parts.consent.is_in_use() {
            self.parts.view.library.check_settings();
        }
        self.parts.catch_up();
    }

    async fn load(
        &mut self,
        load: Load<'_>,
        effects: &mut Vec<Effect>,
    ) -> Result<Option<String>, Error> {
        let (skill, invoker) = (load.skill, self.parts.consent.ledger.invoker(load.route));
        let span = tracing::info_span!("invoke", skill = %skill.name, ?invoker);
        let envelope = self.loader(effects).load(load).instrument(span).await?;
        // An approval may have been stored, and only one that the ledger knows of can be revoked.
        self.parts.catch_up();
        self.open_gate(skill);
        #[cfg(feature = "improve")]
        self.parts.reviews.skill_loaded(skill);
        Ok(envelope)
    }

    fn open_gate(&mut self, skill: &SkillInfo) {
        if self.parts.view.tracker.activate(skill) {
            self.parts.report_opened_gates(vec![skill.name.clone()]);
        }
    }

    fn loader<'a>(&'a mut self, effects: &'a mut Vec<Effect>) -> Loader<'a, O> {
        let Conversation { view, consent, loaded, variables, .. } = &mut *self.parts;
        let (View { library, snapshot, tracker, .. }, Consent { ledger, versions, forks, .. }) =
            (&*view, consent);
        let (outside, options) = (&self.outside, library.options());
        let snippets = options.snippets.as_ref();
        let consent =
            ConsentFlow { outside, snapshot, tracker, versions, snippets, ledger, effects };
        Loader { consent, options, variables, loaded, forks }
    }
}
