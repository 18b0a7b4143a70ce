//! What became of a snippet, and how the model is told of it.

use serde::{Deserialize, Serialize};
use skill_support::text::{one_line, truncate};
use skill_types::ToolRule;

use crate::runner::{Output, RunError};

/// What became of a snippet.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SnippetOutcome {
    /// It ran to its end, whatever its status.
    Finished(Output),
    /// It could not start, or was stopped.
    Failed(RunError),
    /// It will not run, for this reason.
    Refused(RefusalReason),
    /// It runs only once the user approves, for this reason.
    AwaitsApproval(String),
}

impl From<Result<Output, RunError>> for SnippetOutcome {
    fn from(result: Result<Output, RunError>) -> Self {
        result.map_or_else(Self::Failed, Self::Finished)
    }
}

/// The text that takes a snippet's place: its output, or a note on why there is none.
pub(crate) fn outcome_text(command: &str, outcome: &SnippetOutcome) -> String {
    let command = one_line(truncate(command, 200));
    match outcome {
        SnippetOutcome::Refused(reason) => {
            format!("[`{command}` was not run: {reason}. Do not wait for it: go on without it.]")
        }
        SnippetOutcome::AwaitsApproval(reason) => format!(
            "[`{command}` was not run: it needs approval, because {reason}. Go on without it, and \
             do not run it yourself. If the user approves, its output will come in a later message.]"
        ),
        SnippetOutcome::Failed(error) => format!("[`{command}` failed: {error}]"),
        SnippetOutcome::Finished(Output { text, status, is_cut }) => {
            let text = text.trim_end();
            let cut_note = if *is_cut { "\n[the rest of the output was cut]" } else { "" };
            let separator = if text.is_empty() { "" } else { "\n" };
            match status {
                Some(0) => format!("{text}{cut_note}"),
                Some(status) => {
                    format!("[`{command}` exited with status {status}]{separator}{text}{cut_note}")
                }
                None => format!("[`{command}` was killed by a signal]{separator}{text}{cut_note}"),
            }
        }
    }
}

/// Why a snippet will not run. Its `Display` is the clause that the model reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RefusalReason {
    /// The host runs no snippets.
    #[error("snippets are turned off")]
    SnippetsOff,
    /// Another agent's settings allow none.
    #[error("the settings turn snippets off")]
    OffInSettings,
    /// The skill is from an untrusted source.
    #[error("a remote skill runs no commands")]
    RemoteSkill,
    /// The skill was synced to this disk from an account.
    #[error("a synced skill runs no commands")]
    SyncedSkill,
    /// This denial or withdrawal covers the command.
    #[error("the rule `{0}` forbids it")]
    Rule(ToolRule),
    /// A rule covers it, which may spell a path that the model must not be shown.
    #[error("a rule forbids it")]
    UnnamedRule,
    /// The user said no.
    #[error("the user declined it")]
    Declined,
    /// The skill's files changed after it was loaded.
    #[error("the skill has changed")]
    SkillChanged,
    /// The model's files are elsewhere, and the host has given no runner.
    #[error("there is no way to run commands where your files are")]
    NoRunner,
    /// A stored history is being replayed, and the command is not run a second time.
    #[error("its output was not kept")]
    Replayed,
    /// A reason of the host's own.
    #[error("{0}")]
    Other(String),
}

impl From<&str> for RefusalReason {
    fn from(reason: &str) -> Self {
        Self::Other(reason.to_owned())
    }
}
