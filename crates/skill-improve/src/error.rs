//! Why a review failed.

use std::path::PathBuf;

use skill_types::{Diagnostic, SkillName};

use crate::{FileError, ModelError, RewriteError};

/// The longest body that is reviewed.
pub(crate) const MAX_BODY_BYTES: usize = 64 << 10;

/// Why a review failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is a legacy command, or belongs to the user, a server, the host or a plugin.
    #[error("`{0}` is not a project skill with a SKILL.md of its own")]
    NotProjectSkill(SkillName),
    /// The skill's real file, which is given, is outside the project or is no `SKILL.md`.
    #[error("the skill's real file is {}, which is not a SKILL.md inside the project", .0.display())]
    Elsewhere(PathBuf),
    /// Where the body begins is not certain.
    #[error("repair the skill's frontmatter first: {0}")]
    Damaged(Diagnostic),
    /// The body is over 64 KiB.
    #[error("the skill's body is over the limit of {MAX_BODY_BYTES} bytes for a rewrite")]
    TooLong,
    /// The file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The model gave no answer.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The model's answer to a question was empty.
    #[error("the model's answer is empty")]
    Nonsense,
    /// No text for an update passed the checks.
    #[error("the model's rewrite was refused: {0}")]
    Refused(RewriteError),
}

impl From<RewriteError> for Error {
    fn from(error: RewriteError) -> Self {
        Self::Refused(error)
    }
}
