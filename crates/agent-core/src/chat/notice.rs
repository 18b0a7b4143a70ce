//! What a framework's user must hear of, since nothing carries it out.

use std::fmt;

use serde::{Deserialize, Serialize};
use skill_expand::RefusalReason;
use skill_policy::Powers;
use skill_types::text::escape_for_terminal;
use skill_types::{Context, Diagnostic, Effort, Severity, SkillName, ToolRule};

use super::entry::Entry;
use crate::blocking::Session;
use crate::effect::Effect;
use crate::error::Error;
use crate::library::Library;

/// Something that failed, or that a skill asks for and does not get.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Notice {
    /// Which kind of thing happened.
    pub code: NoticeCode,
    /// A sentence for the user, already escaped for a terminal.
    pub message: String,
}

/// The kind of a [`Notice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoticeCode {
    /// A file or folder was not loaded: it is broken, or its project is not trusted.
    NotLoaded,
    /// A skill that the user typed could not be loaded, or an approval was not open.
    Failed,
    /// A command or a grant waits for the user's approval.
    ApprovalNeeded,
    /// A skill's hooks are not run.
    HooksNotRun,
    /// A skill's `model` or `effort` is not applied.
    ModelNotApplied,
    /// A skill's `@path` files are not attached.
    FilesNotAttached,
    /// A skill that asks for a subagent was loaded into the conversation itself.
    NotForked,
    /// A snippet did not run, because the model's files are elsewhere and there is no runner.
    NoRunner,
    /// A `/name` was not run, because another message of the user's follows it directly.
    CommandPassedOver,
    /// A call was refused because it cannot be told whether a denial covers it.
    RefusedInDoubt,
    /// A tool or a subagent ran where the adapter cannot hold it to the denials.
    Unguarded,
}

impl Notice {
    /// A notice. Whatever in the message could steer a terminal is replaced.
    pub fn new(code: NoticeCode, message: &str) -> Self {
        Self { code, message: escape_for_terminal(message).into_owned() }
    }

    /// What a library could not load. Report these once, when it is opened.
    pub fn of_library(library: &Library) -> Vec<Self> {
        const MAX_NOTICES: usize = 20;
        let scan = library.scan();
        let diagnostics =
            scan.load_diagnostics().filter(|diagnostic| diagnostic.severity > Severity::Note);
        let notice =
            |diagnostic: Diagnostic| Self::new(NoticeCode::NotLoaded, &diagnostic.to_string());
        diagnostics.take(MAX_NOTICES).map(notice).collect()
    }
}

impl From<&Error> for Notice {
    fn from(error: &Error) -> Self {
        Self::new(NoticeCode::Failed, &error.to_string())
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

pub(super) fn of_effects(effects: &[Effect], session: &Session) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |code, skill: &SkillName, what: &str| {
        notices.push(Notice::new(code, &format!("the skill `{skill}` {what}")));
    };
    for effect in effects {
        match effect {
            Effect::Invoked(invoked) => {
                let skill = &invoked.skill;
                let asks_to_fork = session
                    .skill(skill.as_str())
                    .is_some_and(|it| it.fields.context == Context::Fork);
                let is_forked =
                    effects.iter().filter_map(Effect::as_fork).any(|fork| fork.skill == *skill);
                if asks_to_fork && !is_forked {
                    add(
                        NoticeCode::NotForked,
                        skill,
                        "asks for a subagent, and was loaded in place",
                    );
                }
                if !invoked.references.is_empty() {
                    add(
                        NoticeCode::FilesNotAttached,
                        skill,
                        "names `@` files, which are not attached",
                    );
                }
                of_powers(skill, &invoked.powers, &mut add);
                of_model(skill, invoked.model.as_deref(), invoked.effort, &mut add);
            }
            Effect::Fork(fork) => {
                of_powers(&fork.skill, &fork.powers, &mut add);
                of_model(&fork.skill, fork.model.as_deref(), fork.effort, &mut add);
            }
            Effect::Approved { skill, powers } => of_powers(skill, powers, &mut add),
            Effect::HooksWithheld { skill, .. } => add(NoticeCode::HooksNotRun, skill, HAS_HOOKS),
            Effect::ApprovalNeeded(request) => {
                let what = format!("needs approval for {}: {}", request.wanted, request.reason);
                add(NoticeCode::ApprovalNeeded, &request.skill, &what);
            }
            _ => {}
        }
    }
    notices.dedup();
    notices
}

/// A refused snippet has no effect of its own, and shows only in the text.
pub(super) fn of_text(text: &str) -> Option<Notice> {
    let message = "a snippet was not run: the model's files are elsewhere, and there is no runner";
    text.contains(&RefusalReason::NoRunner.to_string())
        .then(|| Notice::new(NoticeCode::NoRunner, message))
}

/// Warns of a slash command that was passed over. `before` is the history up to the user's new
/// message.
pub(super) fn of_passed_over(before: &[Entry]) -> Option<Notice> {
    let mut unanswered = before.iter().rev().take_while(|entry| entry.is_users());
    let message = "a message that begins with `/` is followed by another of the user's, and only the \
                   last can run a skill";
    unanswered
        .any(|entry| entry.text.trim_start().starts_with('/'))
        .then(|| Notice::new(NoticeCode::CommandPassedOver, message))
}

pub(super) fn of_doubt(tool: &str, rule: &ToolRule) -> Notice {
    let message = format!(
        "a call of `{tool}` was refused, since `{rule}` may cover it; if that befalls plain calls \
         too, say in the tool map which field holds the command or the path"
    );
    Notice::new(NoticeCode::RefusedInDoubt, &message)
}

const HAS_HOOKS: &str = "has hooks, which are not run";

fn of_powers(
    skill: &SkillName,
    powers: &Powers,
    add: &mut impl FnMut(NoticeCode, &SkillName, &str),
) {
    if !powers.hooks.is_empty() {
        add(NoticeCode::HooksNotRun, skill, HAS_HOOKS);
    }
}

fn of_model(
    skill: &SkillName,
    model: Option<&str>,
    effort: Option<Effort>,
    add: &mut impl FnMut(NoticeCode, &SkillName, &str),
) {
    if model.is_some() || effort.is_some() {
        add(NoticeCode::ModelNotApplied, skill, "sets `model` or `effort`, which is not applied");
    }
}
