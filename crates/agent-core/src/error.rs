//! What can go wrong in a session. None of it ends the session.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use skill_types::{Diagnostic, SkillName, ToolRule, Unmet};

/// Why one request failed. The message is for the host or its user. A tool result has the model's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No skill has this name.
    #[error("there is no skill named `{name}`{}", did_you_mean(near))]
    UnknownSkill {
        /// The name that was asked for.
        name: String,
        /// Close names, among the skills that the caller may use.
        near: Vec<SkillName>,
    },
    /// The skill exists, but this caller may not use it now.
    #[error("the skill `{skill}` {why}")]
    NotAllowed {
        /// The skill.
        skill: SkillName,
        /// What stands in the way.
        why: Restriction,
    },
    /// The skill is listed, but its file is gone or broken, or its source failed.
    #[error("the skill `{skill}` could not be loaded: {cause}")]
    LoadFailed {
        /// The skill.
        skill: SkillName,
        /// What happened.
        cause: Box<Diagnostic>,
    },
    /// One of the host's own sources failed. The model is told only that, since a database's error
    /// may hold an address or a password.
    #[error("the skill `{skill}` could not be loaded: {cause}")]
    SourceFailed {
        /// The skill.
        skill: SkillName,
        /// What happened.
        cause: Box<Diagnostic>,
    },
    /// A tool's input does not fit its schema.
    #[error("{0}")]
    InvalidInput(String),
    /// A session's option cannot be used. The message names it.
    #[error("{0}")]
    InvalidOption(String),
    /// The ranker panicked.
    #[error("the search failed: {0}")]
    SearchFailed(Box<Diagnostic>),
    /// Nothing awaits approval under this id. It was declined, has lapsed, or never was.
    #[error("nothing awaits approval under the id `{0}`")]
    UnknownApproval(String),
    /// No improvement is on offer under this id.
    #[cfg(feature = "improve")]
    #[error("no improvement is on offer under the id `{0}`")]
    UnknownImprovement(String),
    /// An accepted improvement was not written, and the file is as it was.
    #[cfg(feature = "improve")]
    #[error("the skill `{skill}` was not improved: {cause}")]
    NotImproved {
        /// The skill.
        skill: SkillName,
        /// What happened.
        cause: String,
    },
}

/// Why a caller may not use a skill now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Restriction {
    /// The settings switch it off.
    #[error("is turned off in the settings")]
    TurnedOff,
    /// It has `user-invocable: false`.
    #[error("is for the model alone, and has no slash command")]
    ModelOnly,
    /// It is hidden from the model, and the user's message does not name it.
    #[error("can be started only by the user")]
    UserOnly,
    /// It requires something that the model's system lacks.
    #[error("{0}")]
    Unmet(Unmet),
    /// Its `paths` gate is closed.
    #[error("applies only once a matching file has been touched")]
    Gated,
    /// This denial or withdrawal names it.
    #[error("is forbidden by a rule")]
    Forbidden(ToolRule),
    /// This denial or withdrawal names the file that was asked for.
    #[error("cannot give that file: a rule forbids it")]
    FileForbidden(ToolRule),
    /// What was asked for is not among the files that the skill may give.
    #[error("cannot give `{0}`: it is not among the skill's files")]
    NoSuchFile(String),
    /// The file that was asked for is binary, or too large.
    #[error("cannot give `{0}`: it is not text of at most 16 MiB")]
    NotText(String),
    /// Its request was approved in a resumed session whose library does not have the skill yet.
    #[error("comes from a source that has yet to answer, so its request stays open")]
    AwaitsSource,
    /// A script was asked for, and the skill comes from an untrusted source.
    #[error("comes from a remote source, and runs no scripts")]
    RunsNoScripts,
    /// A file was asked for, and the skill's text is not in the context.
    #[error("must be loaded first")]
    NotLoaded,
}

impl Error {
    pub(crate) fn unknown_approval(id: &str) -> Self {
        Self::UnknownApproval(skill_support::text::truncate(id, 80).to_owned())
    }

    pub(crate) fn for_model(&self) -> String {
        match self {
            Self::SourceFailed { skill, .. } => format!("the source of the skill `{skill}` failed"),
            Self::SearchFailed(_) => "the search failed".to_owned(),
            _ => self.to_string(),
        }
    }

    /// A stable name for the kind of error, such as `unknown-skill`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownSkill { .. } => "unknown-skill",
            Self::NotAllowed { .. } => "not-allowed",
            Self::LoadFailed { .. } | Self::SourceFailed { .. } => "load-failed",
            Self::InvalidInput(_) => "invalid-input",
            Self::InvalidOption(_) => "invalid-option",
            Self::SearchFailed(_) => "search-failed",
            Self::UnknownApproval(_) => "unknown-approval",
            #[cfg(feature = "improve")]
            Self::UnknownImprovement(_) => "unknown-improvement",
            #[cfg(feature = "improve")]
            Self::NotImproved { .. } => "not-improved",
        }
    }
}

/// As `{"code", "message"}`.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut error = serializer.serialize_struct("Error", 2)?;
        error.serialize_field("code", self.code())?;
        error.serialize_field("message", &self.to_string())?;
        error.end()
    }
}

fn did_you_mean(near: &[SkillName]) -> String {
    let names: Vec<_> = near.iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!("; did you mean {}?", names.join(" or ")) }
}
