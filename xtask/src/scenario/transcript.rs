//! What an event gave, as text: messages as they are, and a `!` line for each effect or error.

use std::fmt;

use agent_core::{Effect, Error, Powers, Reply, Session, ToolResult, Wanted};

#[derive(Default)]
pub(super) struct Transcript {
    pub(super) text: String,
    pub(super) effects: Vec<Effect>,
}

impl Transcript {
    pub(super) fn note(note: fmt::Arguments<'_>) -> Self {
        Self { text: format!("! {note}\n"), ..Self::default() }
    }

    fn new(messages: Vec<String>, effects: Vec<Effect>, errors: &[Error]) -> Self {
        let errors = errors.iter().map(|error| format!("{}: {error}", error.code()));
        let notes =
            effects.iter().filter_map(describe).chain(errors).map(|note| format!("! {note}"));
        Self { text: Vec::from_iter(messages.into_iter().chain(notes)).join("\n"), effects }
    }
}

impl From<Reply> for Transcript {
    fn from(reply: Reply) -> Self {
        Self::new(
            reply.messages.into_iter().map(|message| message.content).collect(),
            reply.effects,
            &reply.errors,
        )
    }
}

impl From<ToolResult> for Transcript {
    fn from(result: ToolResult) -> Self {
        Self::new(vec![result.content], result.effects, &[])
    }
}

fn list(label: &str, items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { String::new() } else { format!("{label}{}", items.join(", ")) }
}

fn powers(powers: &Powers) -> String {
    let hooks = powers.hooks.iter().map(|hook| format!("{:?}", hook.event));
    list("; grants ", &powers.grants)
        + &list("; withdraws ", &powers.withdrawals)
        + &list("; hooks ", hooks)
}

fn describe(effect: &Effect) -> Option<String> {
    Some(match effect {
        Effect::Activated { skills } => list("activated ", skills),
        Effect::Invoked(invocation) => {
            let turn = list("; model ", &invocation.model)
                + &list(
                    "; effort ",
                    invocation.effort.map(agent_core::skill_types::Effort::as_str),
                );
            let attached =
                list("; attach ", invocation.references.iter().map(|path| path.display()));
            format!(
                "invoked {} ({:?}){}{turn}{attached}",
                invocation.skill,
                invocation.invoker,
                powers(&invocation.powers)
            )
        }
        Effect::Fork(fork) => format!(
            "fork to {}{}{}: {:?}",
            fork.agent,
            powers(&fork.powers),
            list("; model ", &fork.model),
            fork.prompt
        ),
        Effect::ApprovalNeeded(request) => match &request.wanted {
            Wanted::Command { command } => format!("approval needed to run `{}`", command.display),
            _ => format!("approval needed for the powers of {}: {}", request.skill, request.reason),
        },
        Effect::Approved { skill, powers: approved } => {
            format!("approved {skill}{}", powers(approved))
        }
        Effect::GrantsEnded { skills } => list("grants ended: ", skills),
        Effect::HooksWithdrawn { skill, reason, .. } => {
            format!("hooks withdrawn: {skill} ({reason:?})")
        }
        Effect::HooksRestored { skill, hooks, .. } => {
            format!("hooks restored: {skill} ({})", hooks.len())
        }
        Effect::HooksWithheld { skill, reason } => format!("hooks withheld: {skill} ({reason:?})"),
        Effect::ApprovalLapsed { skill, reason, .. } => {
            format!("request lapsed: {skill} ({reason:?})")
        }
        Effect::CommandsChanged => "the menu changed".into(),
        _ => return None,
    })
}

pub(super) fn catalog(session: &Session) -> Transcript {
    let skills = session.skills().map(|skill| {
        let hidden = if session.is_offered(skill) { "" } else { ", not offered" };
        format!("{} ({}{hidden}): {}", skill.name, skill.scope, skill.description)
    });
    let diagnostics = session.library().diagnostics().into_iter().map(|diagnostic| {
        let line = list(":", diagnostic.line);
        format!(
            "! {} {}{line}: {}",
            diagnostic.code,
            diagnostic.path.unwrap_or_default().display(),
            diagnostic.message
        )
    });
    Transcript::new(skills.chain(diagnostics).collect(), Vec::new(), &[])
}

pub(super) fn menu(session: &Session) -> Transcript {
    let commands = session
        .commands()
        .into_iter()
        .map(|command| format!("/{}{}", command.name, list(" ", command.argument_hint)));
    Transcript::new(commands.collect(), Vec::new(), &[])
}
