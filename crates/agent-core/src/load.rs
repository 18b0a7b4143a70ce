//! Loading a skill, by any of the three routes.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use discovery_tracker::TextHash;
use skill_expand::{
    Envelope, Expansion, RefusalReason, SnippetOutcome, Variables, build_skill_message,
};
use skill_parse::Body;
use skill_policy::{Claim, Invoker, Lifetime, Powers, RuleList, Speaker};
use skill_types::{Code, Context, Diagnostic, SkillInfo};
use xxhash_rust::xxh3::Xxh3Default;

use crate::access_check::AccessCheck;
use crate::attachments::Attachments;
use crate::consent_flow::{ConsentFlow, claim_of};
use crate::effect::{Effect, Fork, Invocation};
use crate::error::Error;
use crate::fetched::Fetched;
use crate::forks::{ForkProgress, WaitingForks};
use crate::io::Run;
use crate::loaded::{ContextMarker, LoadedSkills, LoadedText};
use crate::options::Options;

const ALREADY_LOADED: &str =
    "This skill is already loaded, with the same text. Follow it as it stands above.";

/// One request to load a skill.
pub(crate) struct Load<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) arguments: &'a str,
    /// Who asked, which chooses the envelope. The ledger decides whose authority that has: in a
    /// subagent, not the user's.
    pub(crate) route: Invoker,
    /// What an earlier attempt at the same fork has already run or been refused.
    pub(crate) progress: ForkProgress,
}

impl<'a> Load<'a> {
    pub(crate) fn new(skill: &'a SkillInfo, arguments: &'a str, route: Invoker) -> Self {
        Self { skill, arguments, route, progress: ForkProgress::default() }
    }
}

/// What one event needs in order to load skills.
pub(crate) struct Loader<'a> {
    pub(crate) consent: ConsentFlow<'a>,
    pub(crate) options: &'a Options,
    pub(crate) variables: &'a Variables,
    pub(crate) loaded: &'a mut LoadedSkills,
    pub(crate) forks: &'a mut WaitingForks,
}

impl<'a> Loader<'a> {
    /// The envelope, or `None` if the skill went to a fork.
    pub(crate) async fn load(&mut self, load: Load<'_>) -> Result<Option<String>, Error> {
        let Load { skill: listed, arguments, route, progress } = load;
        let (environment, failed) = (self.consent.environment, self.failure_of(listed));
        let (snapshot, invoker) = (&*environment.snapshot, self.consent.ledger.invoker(route));
        let fetched = self.fetch(listed, arguments, invoker).await?;
        let (skill, body) = self.read(listed, &fetched, invoker)?;
        let variables = self.variables;
        let arguments = if fetched.is_rendered() { "" } else { arguments };
        let mut expansion = self.expand(&skill, &fetched, &body, arguments).map_err(failed)?;

        let forks = self.forks(&skill, invoker);
        let mut identity = fetched.identity(arguments);
        let powers = if self.has_powers(&skill, &expansion) {
            if environment.is_local() {
                self.consent.io.allow_blocking().await;
            }
            let now = self
                .consent
                .versions
                .of_fetched(listed, &skill, &fetched, &body, snapshot)
                .map_err(failed)?;
            let mut claim = claim_of(&skill, now, invoker, variables);
            claim.fork_arguments = forks.then(|| arguments.to_owned());
            if fetched.remote().is_some() {
                // The same text beside other files is another version, with an approval of its own.
                claim.version.hash(&mut identity);
            }
            self.consent.withhold_forbidden_hooks(&mut claim);
            self.use_powers(&skill, &claim, progress, &mut expansion, &mut identity).await
        } else {
            expansion.resolve_snippets(|_| SnippetOutcome::Refused(RefusalReason::SnippetsOff));
            self.only_withdraw(&skill, invoker, forks)
        };

        let text = LoadedText {
            skill: &skill,
            fetched: &fetched,
            expansion: &expansion,
            variables: self.variables,
            arguments,
            identity: identity.finish(),
        };
        Ok(self.deliver(&text, route, powers, forks))
    }

    /// The envelope alone: no snippet runs, and the session is told nothing.
    pub(crate) async fn render(
        &self,
        listed: &SkillInfo,
        arguments: &str,
        route: Invoker,
    ) -> Result<String, Error> {
        let ConsentFlow { environment, tracker, ledger, .. } = &self.consent;
        let fetched = self.fetch(listed, arguments, route).await?;
        let (skill, body) = self.read(listed, &fetched, route)?;
        let expansion = self.expand(&skill, &fetched, &body, arguments);
        let mut expansion = expansion.map_err(self.failure_of(listed))?;
        expansion.resolve_snippets(|_| SnippetOutcome::Refused(RefusalReason::SnippetsOff));
        let own = RuleList::from(self.variables.fill_rules(&skill.fields.disallowed_tools, &skill));
        let withdrawn = [ledger.withdrawn(), vec![&own]].concat();
        let attachments =
            Attachments { skill: &skill, environment, tracker, withdrawn: &withdrawn };
        let files =
            if route == Invoker::Model { attachments.resources(&fetched) } else { Vec::new() };
        Ok(wrap(&expansion, route, &files))
    }

    async fn fetch(
        &self,
        listed: &SkillInfo,
        arguments: &str,
        invoker: Invoker,
    ) -> Result<Fetched, Error> {
        self.access_check().check(listed, invoker)?;
        self.consent.io.fetch(listed, arguments).await.map_err(self.failure_of(listed))
    }

    /// The skill with the fields that it has now, which must admit the invoker too, and its body.
    fn read<'s, 'f>(
        &self,
        listed: &'s SkillInfo,
        fetched: &'f Fetched,
        invoker: Invoker,
    ) -> Result<(Cow<'s, SkillInfo>, Body<'f>), Error> {
        let limits = &self.consent.environment.snapshot.limits.file;
        let (skill, body) = fetched.read(listed, limits).map_err(self.failure_of(listed))?;
        if let Cow::Owned(changed) = &skill {
            self.access_check().check(changed, invoker)?;
        }
        Ok((skill, body))
    }

    /// A function that turns a diagnostic into a load error. The model reads that error, so it
    /// leaves out paths that the model is not shown.
    pub(crate) fn failure_of<'s>(
        &self,
        skill: &'s SkillInfo,
    ) -> impl Fn(Diagnostic) -> Error + Copy + use<'s> {
        let shown = skill.shown_path(self.consent.environment.paths());
        let hides_paths = shown.is_none_or(|shown| shown != skill.location.to_text());
        move |mut cause: Diagnostic| {
            if cause.code == Code::SourceFailed && skill.untrusted_source().is_none() {
                return Error::SourceFailed { skill: skill.name.clone(), cause: cause.into() };
            }
            if hides_paths {
                cause.path = None;
                if cause.code == Code::UnsafeLink {
                    cause.message = "it is a link that may not be followed".into();
                }
            }
            Error::LoadFailed { skill: skill.name.clone(), cause: cause.into() }
        }
    }

    fn expand<'t>(
        &self,
        skill: &'t SkillInfo,
        fetched: &Fetched,
        body: &'t str,
        arguments: &'t str,
    ) -> Result<Expansion<'t>, Diagnostic>
    where
        'a: 't,
    {
        if fetched.is_rendered() {
            return Ok(Expansion::verbatim(skill, body, self.variables));
        }
        Expansion::within(skill, body, arguments, self.variables, self.options.expansion)
            .map_err(|too_large| Diagnostic::new(Code::LimitExceeded, too_large.to_string()))
    }

    /// Records that the model read a skill's file with a tool of the host's. It then has the text,
    /// but none of the powers. A skill that it may not load is not recorded, or its files and
    /// scripts would be open to the model too.
    pub(crate) async fn note_read(&mut self, listed: &SkillInfo) -> Option<()> {
        // The rules for preloading are those for the model, without the gate.
        let is_mentioned = self.consent.ledger.is_mentioned(&listed.name);
        let invoker = if is_mentioned { Invoker::Model } else { Invoker::Preload };
        let fetched = self.fetch(listed, "", invoker).await.ok()?;
        let (skill, body) = self.read(listed, &fetched, invoker).ok()?;
        let expansion = self.expand(&skill, &fetched, &body, "").ok()?;
        let identity = fetched.identity("").finish();
        let text = LoadedText {
            skill: &skill,
            fetched: &fetched,
            expansion: &expansion,
            variables: self.variables,
            arguments: "",
            identity,
        };
        self.loaded.remember(
            &text,
            Some(ContextMarker::of_file(&body, &skill)),
            self.consent.tracker.budget(),
        );
        Some(())
    }

    pub(crate) fn access_check(&self) -> AccessCheck<'_> {
        let ConsentFlow { tracker, ledger, environment, .. } = &self.consent;
        AccessCheck { tracker, ledger, environment }
    }

    /// Whether the skill runs in a subagent. A subagent never forks again, which would have no end.
    /// An untrusted skill never forks, since its commands would run out of the user's sight.
    fn forks(&self, skill: &SkillInfo, invoker: Invoker) -> bool {
        skill.fields.context == Context::Fork
            && self.options.forks
            && skill.untrusted_source().is_none()
            && invoker != Invoker::Preload
            && self.consent.ledger.speaker() == Speaker::User
    }

    /// Whether anything about the skill needs consent, and so a version.
    fn has_powers(&self, skill: &SkillInfo, expansion: &Expansion<'_>) -> bool {
        skill.fields.has_grants_or_hooks()
            || (expansion.has_snippets() && self.options.snippets.is_some())
            || skill.untrusted_source().is_some()
    }

    async fn use_powers(
        &mut self,
        skill: &SkillInfo,
        claim: &Claim,
        mut progress: ForkProgress,
        expansion: &mut Expansion<'_>,
        identity: &mut Xxh3Default,
    ) -> Powers {
        let powers = self.consent.powers(skill, claim, &progress).await;
        let mut index = 0;
        while let Some(command) = expansion.next_snippet() {
            let outcome = match progress.outcomes.remove(&index) {
                Some(earlier) => {
                    self.consent.ledger.close_for_started_command(claim, &command);
                    earlier
                }
                None => {
                    let run = Run { claim, command: &command, index: Some(index) };
                    self.consent.snippet(skill, run, &progress).await
                }
            };
            outcome.hash(identity);
            expansion.resolve_next(&outcome);
            if let SnippetOutcome::Finished(_) | SnippetOutcome::Failed(_) = outcome {
                progress.outcomes.insert(index, outcome);
            }
            index += 1;
        }
        self.forks.put(claim, progress, self.consent.ledger.open_requests());
        powers
    }

    /// Puts a skill's withdrawals in force. They need no consent, so a skill that has nothing else
    /// is not hashed.
    fn only_withdraw(&mut self, skill: &SkillInfo, invoker: Invoker, forks: bool) -> Powers {
        let mut powers = Powers::default();
        powers.withdrawals = self.variables.fill_rules(&skill.fields.disallowed_tools, skill);
        if !forks && !powers.withdrawals.is_empty() {
            let rules = powers.withdrawals.clone().into();
            self.consent.ledger.withdraw(&skill.name, rules, Lifetime::of(invoker));
        }
        powers
    }

    /// Reports the invocation, and wraps the text for the model or hands it to a fork.
    fn deliver(
        &mut self,
        text: &LoadedText<'_>,
        route: Invoker,
        powers: Powers,
        forks: bool,
    ) -> Option<String> {
        let LoadedText { skill, fetched, expansion, identity, .. } = *text;
        let ConsentFlow { environment, tracker, ledger, effects, .. } = &mut self.consent;
        // A fork's own withdrawals are not in force here, and still hold for what it attaches.
        let of_fork = forks.then(|| RuleList::from(powers.withdrawals.clone()));
        let mut withdrawn = ledger.withdrawn();
        withdrawn.extend(&of_fork);
        let attachments = Attachments { skill, environment, tracker, withdrawn: &withdrawn };
        let (folder, is_trusted) = (fetched.folder(skill), skill.untrusted_source().is_none());
        let earlier = if forks { None } else { self.loaded.holds(&skill.name, identity).cloned() };
        let references =
            folder.as_ref().map(|folder| attachments.references(&expansion.mentions(), folder));
        let mut invocation = Invocation {
            skill: skill.name.clone(),
            invoker: ledger.invoker(route),
            model: if is_trusted { skill.fields.model.clone() } else { None },
            effort: if is_trusted { skill.fields.effort } else { None },
            references: references.unwrap_or_default(),
            readable_dir: attachments.readable_dir(folder),
            already_loaded: earlier.is_some(),
            powers,
        };
        let Invocation { invoker, already_loaded, .. } = invocation;
        tracing::info!(skill = %skill.name, ?invoker, forks, already_loaded, "skill invoked");
        if forks {
            let fork = fork(skill, expansion, &mut invocation);
            effects.extend([Effect::Invoked(invocation.into()), Effect::Fork(fork.into())]);
            return None;
        }
        effects.push(Effect::Invoked(invocation.into()));
        if let Some(marker) = earlier {
            self.loaded.remember(text, marker, tracker.budget());
            let note = Expansion::verbatim(skill, ALREADY_LOADED, self.variables);
            return Some(wrap(&note, route, &[]));
        }
        let files =
            if route == Invoker::Model { attachments.resources(fetched) } else { Vec::new() };
        let envelope = wrap(expansion, route, &files);
        self.loaded.remember(
            text,
            Some(ContextMarker::Envelope(TextHash::of(&envelope))),
            tracker.budget(),
        );
        Some(envelope)
    }
}

fn wrap(expansion: &Expansion<'_>, route: Invoker, files: &[String]) -> String {
    let envelope = match route {
        Invoker::User => Envelope::Typed,
        Invoker::Model => Envelope::ToolResult { files },
        Invoker::Preload => Envelope::Preloaded,
    };
    build_skill_message(expansion, envelope)
}

/// Moves to the subagent what would otherwise have applied to this session.
fn fork(skill: &SkillInfo, expansion: &Expansion<'_>, invocation: &mut Invocation) -> Fork {
    Fork {
        skill: skill.name.clone(),
        agent: skill.fields.agent.clone().unwrap_or_else(|| "general-purpose".into()),
        prompt: build_skill_message(expansion, Envelope::Fork),
        background: skill.fields.background,
        model: invocation.model.take(),
        effort: invocation.effort.take(),
        powers: std::mem::take(&mut invocation.powers),
    }
}
