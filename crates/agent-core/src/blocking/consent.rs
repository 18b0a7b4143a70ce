//! Which grants, hooks and snippets have consent. A model must not be able to grant itself a shell.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skill_expand::{Job, Rules, ShellCommand, SnippetOutcome, Verdict, build_snippet_message};
use skill_types::{SkillInfo, SkillName, ToolRule, Visibility};

use super::Session;
use super::fetch::Fetched;
use crate::approval::approval_id;
use crate::{ApprovalRequest, Effect, Error, Invoker, Powers, Reply, Wanted};

/// Requests that one turn can leave open. The oldest lapses first.
const MOST_PENDING: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Consent {
    in_force: BTreeMap<SkillName, InForce>,
    approved: BTreeSet<String>,
    pending: Vec<Pending>,
    /// The content whose hooks the host already has.
    registered: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct InForce {
    grants: Vec<ToolRule>,
    withdrawals: Vec<ToolRule>,
    /// Given to an agent ahead of its prompt, so that prompt does not end it.
    awaits_prompt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pending {
    request: ApprovalRequest,
    /// What a fork wants is for that fork to have, never for this session.
    fork: Option<Call>,
}

/// How a skill was invoked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) arguments: String,
    pub(super) invoker: Invoker,
}

/// One version of one skill.
pub(super) struct Content<'a> {
    skill: &'a SkillInfo,
    pub(super) fetched: &'a Fetched,
    fork: Option<Call>,
    id: OnceCell<String>,
}

impl<'a> Content<'a> {
    pub(super) fn new(skill: &'a SkillInfo, fetched: &'a Fetched, fork: Option<Call>) -> Self {
        Self { skill, fetched, fork, id: OnceCell::new() }
    }

    pub(super) fn id(&self) -> &str {
        self.id.get_or_init(|| {
            let unrepeatable = || format!("{:?}", std::time::SystemTime::now());
            let version = self
                .fetched
                .remote
                .as_ref()
                .map(|remote| remote.version.clone().unwrap_or_else(unrepeatable));
            let (name, place) = (self.skill.name.as_str(), self.skill.location.to_text());
            approval_id([
                name.as_bytes(),
                place.as_bytes(),
                version.unwrap_or_default().as_bytes(),
                &self.fetched.bytes,
            ])
        })
    }
}

impl Consent {
    pub(super) fn grants(&self) -> Vec<ToolRule> {
        self.in_force.values().flat_map(|held| &held.grants).cloned().collect()
    }

    pub(super) fn is_approved(&self, id: &str) -> bool {
        self.approved.contains(id)
    }

    pub(super) fn put_in_force(&mut self, skill: &SkillName, powers: &Powers, invoker: Invoker) {
        let held = self.in_force.entry(skill.clone()).or_default();
        for (rules, more) in
            [(&mut held.grants, &powers.grants), (&mut held.withdrawals, &powers.withdrawals)]
        {
            let known: std::collections::HashSet<_> = rules.iter().cloned().collect();
            rules.extend(more.iter().filter(|rule| !known.contains(rule)).cloned());
        }
        held.awaits_prompt |= invoker == Invoker::Preload;
    }

    pub(super) fn for_subagent(&self) -> Self {
        let withdrawing = self.in_force.iter().filter(|(_, held)| !held.withdrawals.is_empty());
        let inherit =
            |held: &InForce| InForce { grants: Vec::new(), awaits_prompt: true, ..held.clone() };
        let in_force = withdrawing.map(|(skill, held)| (skill.clone(), inherit(held))).collect();
        Self { in_force, approved: self.approved.clone(), ..Self::default() }
    }
}

impl Session {
    /// Approves what an [`Effect::ApprovalNeeded`] asked for. A command runs now, and the reply
    /// holds its output. Grants come into force, and the skill's held-back commands that they cover
    /// run too. A fork's skill is invoked again, and the reply holds a [`Fork`](crate::Fork) to
    /// start in place of the first. Approving twice does nothing more.
    pub fn approve(&mut self, id: &str) -> Reply {
        self.catch_up();
        let mut reply = Reply::default();
        let consent = Arc::make_mut(&mut self.consent);
        let Some(Pending { request, fork }) =
            consent.pending.extract_if(.., |pending| pending.request.id == id).last()
        else {
            let unknown = Error::UnknownApproval(skill_types::text::cut(id, 80).to_owned());
            reply.errors.extend((!consent.is_approved(id)).then_some(unknown));
            return reply;
        };
        consent.approved.insert(request.id);
        let skill = request.skill;
        if let Some(Call { arguments, invoker }) = fork {
            let again = self.invoke(skill.as_str(), &arguments, invoker);
            return Reply { effects: again.effects, errors: Vec::from_iter(again.error), ..reply };
        }
        let commands = match request.wanted {
            Wanted::Command { command } => vec![command],
            Wanted::Powers { grants, mut hooks } => {
                if !consent.registered.insert(id.to_owned()) {
                    hooks.clear();
                }
                let powers = Powers { grants, hooks, ..Powers::default() };
                consent.put_in_force(&skill, &powers, Invoker::Model);
                let covered = |pending: &Pending| match &pending.request.wanted {
                    Wanted::Command { command }
                        if pending.request.skill == skill && pending.fork.is_none() =>
                    {
                        (Rules { allow: &powers.grants, deny: &[] }.judge_command(command)
                            == Verdict::Granted)
                            .then(|| command.clone())
                    }
                    _ => None,
                };
                let commands = consent.pending.iter().filter_map(covered).collect();
                let done = consent.pending.extract_if(.., |pending| covered(pending).is_some());
                consent.approved.extend(done.map(|pending| pending.request.id));
                reply.effects.push(Effect::Approved { skill: skill.clone(), powers });
                commands
            }
        };
        for command in commands {
            let outcome =
                match (Rules { allow: &[], deny: &self.denials() }).judge_command(&command) {
                    Verdict::Denied(rule) => forbidden(&rule),
                    _ => self.run(&command),
                };
            reply.say(build_snippet_message(&skill, &command, &outcome));
        }
        reply
    }

    /// The powers that have consent. Outside a fork, they come into force.
    pub(super) fn consent_to(
        &mut self,
        content: &Content<'_>,
        invoker: Invoker,
        effects: &mut Vec<Effect>,
    ) -> Powers {
        let (skill, fields) = (content.skill, &content.skill.fields);
        let filled = |rules: &[ToolRule]| {
            rules.iter().map(|rule| self.variables.fill_rule(rule, skill)).collect()
        };
        let mut powers = Powers {
            grants: filled(&fields.allowed_tools),
            withdrawals: filled(&fields.disallowed_tools),
            hooks: fields.hooks.clone(),
        };
        let is_remote = content.fetched.remote.is_some();
        let doubt = match invoker {
            _ if is_remote => Some("it comes from a remote source"),
            _ if content.fetched.is_newer_than_session => {
                Some("its file was written during this session")
            }
            Invoker::Model => Some("the model invoked it"),
            Invoker::Preload => Some("an agent's definition loaded it"),
            Invoker::User => None,
        };
        let doubts_grants =
            !powers.grants.is_empty() && (doubt.is_some() || fields.repaired.allowed_tools);
        let doubts_hooks = !powers.hooks.is_empty() && (doubt.is_some() || fields.repaired.hooks);
        // Even with no powers, a remote skill needs approval before the model runs code on its word.
        if doubts_grants || doubts_hooks || is_remote {
            let wanted =
                Wanted::Powers { grants: powers.grants.clone(), hooks: powers.hooks.clone() };
            let reason =
                doubt.unwrap_or("its frontmatter is damaged, and what it grants was guessed");
            if !self.ask(content, content.id().to_owned(), reason.to_owned(), wanted, effects) {
                powers.grants.retain(|_| !doubts_grants);
                powers.hooks.retain(|_| !doubts_hooks);
            }
        }
        if content.fork.is_none() && powers != Powers::default() {
            let consent = Arc::make_mut(&mut self.consent);
            if !powers.hooks.is_empty() && !consent.registered.insert(content.id().to_owned()) {
                powers.hooks.clear();
            }
            consent.put_in_force(&skill.name, &powers, invoker);
        }
        powers
    }

    /// Runs a snippet if its own skill's grants cover it, or the host agrees.
    pub(super) fn decide_snippet(
        &mut self,
        content: &Content<'_>,
        powers: &Powers,
        command: &ShellCommand,
        effects: &mut Vec<Effect>,
    ) -> SnippetOutcome {
        if self.options().snippets.is_none() {
            return self.run(command);
        }
        let deny = [self.denials(), powers.withdrawals.clone()].concat();
        let gap = match (Rules { allow: &powers.grants, deny: &deny }).judge_command(command) {
            Verdict::Granted => return self.run(command),
            Verdict::Denied(rule) => return forbidden(&rule),
            Verdict::NotCovered(gap) => gap,
        };
        let is_held_back =
            powers.grants.is_empty() && !content.skill.fields.allowed_tools.is_empty();
        let gap = if is_held_back { "the skill's grants are not in force".to_owned() } else { gap };
        let values = command.env.values().map(std::string::String::as_bytes);
        let id = approval_id(
            [content.id().as_bytes(), command.script.as_bytes()].into_iter().chain(values),
        );
        if self.ask(content, id, gap.clone(), Wanted::Command { command: command.clone() }, effects)
        {
            self.run(command)
        } else {
            SnippetOutcome::Refused(format!("it needs approval, because {gap}"))
        }
    }

    fn ask(
        &mut self,
        content: &Content<'_>,
        id: String,
        reason: String,
        wanted: Wanted,
        effects: &mut Vec<Effect>,
    ) -> bool {
        if self.consent.is_approved(&id) {
            return true;
        }
        let request = ApprovalRequest { id, skill: content.skill.name.clone(), reason, wanted };
        let is_approved =
            self.options().approver.as_ref().is_some_and(|approver| approver.approve(&request));
        let consent = Arc::make_mut(&mut self.consent);
        consent.pending.retain(|pending| pending.request.id != request.id);
        if is_approved {
            consent.approved.insert(request.id);
        } else {
            consent.pending.drain(..consent.pending.len().saturating_sub(MOST_PENDING - 1));
            consent.pending.push(Pending { request: request.clone(), fork: content.fork.clone() });
            effects.push(Effect::ApprovalNeeded(request.into()));
        }
        is_approved
    }

    fn run(&self, command: &ShellCommand) -> SnippetOutcome {
        let Some(snippets) = &self.options().snippets else {
            return SnippetOutcome::Refused("snippets are turned off".into());
        };
        let _span = tracing::info_span!("snippet", script = command.script).entered();
        let (cwd, cancel) = (&self.tracker.workspace().cwd, &self.cancel);
        let job = Job {
            command,
            cwd,
            cancel,
            timeout: snippets.timeout,
            output_bytes: snippets.output_bytes,
        };
        snippets.runner.run(&job).into()
    }

    /// The host's deny rules, and what skills have withdrawn.
    pub(super) fn denials(&self) -> Vec<ToolRule> {
        let withdrawn = self.consent.in_force.values().flat_map(|held| &held.withdrawals);
        self.options().deny.iter().chain(withdrawn).cloned().collect()
    }

    pub(super) fn end_turn(&mut self) {
        if !self.consent.in_force.is_empty() || !self.consent.pending.is_empty() {
            let consent = Arc::make_mut(&mut self.consent);
            consent.pending.clear();
            let ended =
                consent.in_force.extract_if(.., |_, held| !std::mem::take(&mut held.awaits_prompt));
            report_ended(ended.map(|(skill, _)| skill).collect(), &mut self.unreported);
        }
    }

    /// A skill that is gone, switched off or no longer trusted takes its grants with it.
    pub(super) fn end_grants_of_lost_skills(&mut self) {
        let is_lost = |name: &SkillName| {
            self.tracker
                .get(name.as_str())
                .is_none_or(|skill| skill.name != *name || skill.visibility == Visibility::Off)
        };
        let consent = Arc::make_mut(&mut self.consent);
        consent.pending.retain(|pending| !is_lost(&pending.request.skill));
        let lost = consent
            .in_force
            .iter_mut()
            .filter(|(skill, held)| !held.grants.is_empty() && is_lost(skill));
        let skills = lost.map(|(skill, held)| {
            held.grants.clear();
            skill.clone()
        });
        report_ended(skills.collect(), &mut self.unreported);
    }
}

fn report_ended(skills: Vec<SkillName>, effects: &mut Vec<Effect>) {
    effects.extend((!skills.is_empty()).then_some(Effect::GrantsEnded { skills }));
}

fn forbidden(rule: &ToolRule) -> SnippetOutcome {
    SnippetOutcome::Refused(format!("the rule `{rule}` forbids it"))
}
