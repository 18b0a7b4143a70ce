//! One review: a request for updates, then a request for the rewrite.

use std::path::PathBuf;

use skill_support::text::truncate;
use skill_types::{Diagnostic, SkillName};

use crate::target::MAX_BODY_BYTES;
use crate::{Edit, FileError, Model, ModelError, RewriteError, Target, Update, prompt, update};

const MAX_MESSAGES: usize = 50;
const MAX_MESSAGE_BYTES: usize = 4096;

/// What a model is told besides the skill.
///
/// It has no place for tool output, files or the assistant's words, so none of them can justify an
/// update.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    said: Vec<String>,
    pub(crate) rejected: Vec<Update>,
}

/// Updates, with the edit that makes them. Nothing has been written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proposal {
    /// What the model proposes, and why.
    pub updates: Vec<Update>,
    /// The rewrite, which has passed every check.
    pub edit: Edit,
}

/// Why a review came to nothing.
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
    /// The first answer holds no list of updates.
    #[error("the model's answer holds no list of updates")]
    Nonsense,
    /// The second answer failed a check.
    #[error("the model's rewrite was refused: {0}")]
    Refused(RewriteError),
}

impl Review {
    /// A review of what the user typed, oldest first. The model reads the first 4 KiB of each of
    /// the last 50 messages.
    pub fn new(said: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut kept = Vec::new();
        said.into_iter().for_each(|text| remember(&mut kept, text.as_ref()));
        Self { said: kept, rejected: Vec::new() }
    }

    /// Calls the model at most twice, and blocks meanwhile. `None` means nothing needs to change.
    pub fn run(&self, model: &dyn Model, target: &Target) -> Result<Option<Proposal>, Error> {
        if self.said.is_empty() {
            return Ok(None);
        }
        let answer = model.complete(&prompt::propose(&target.body, &self.said, &self.rejected))?;
        let mut updates = update::read(&answer).ok_or(Error::Nonsense)?;
        updates.retain(|update| !self.rejected.iter().any(|rejected| rejected.repeats(update)));
        if updates.is_empty() {
            return Ok(None);
        }
        let answer = model.complete(&prompt::rewrite(&target.body, &updates))?;
        let edit = target.rewritten(&answer, &updates).map_err(Error::Refused)?;
        Ok(edit.map(|edit| Proposal { updates, edit }))
    }
}

/// Adds a message to those that a model will read, within the limits.
pub(crate) fn remember(said: &mut Vec<String>, text: &str) {
    if text.trim().is_empty() {
        return;
    }
    if said.len() >= MAX_MESSAGES {
        said.remove(0);
    }
    said.push(truncate(text.trim(), MAX_MESSAGE_BYTES).to_owned());
}
