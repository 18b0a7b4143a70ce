//! One review: finds the user's lasting corrections, and works each into the skill.

use skill_support::text::{one_line, truncate};

use crate::correction::lasting_rule;
use crate::revise::revise;
use crate::update::is_same_wording;
use crate::user_message::push_bounded;
use crate::{Edit, Error, Model, Target, Update, UserMessage};

const MAX_UPDATES: usize = 10;
const MAX_REASON_BYTES: usize = 1024;

/// The part of a conversation that a model is to review.
///
/// It has no place for tool output or files, so those cannot justify an update.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    user_messages: Vec<UserMessage>,
    pub(crate) rejected: Vec<Update>,
}

/// Updates, with the edit that makes them. Nothing has been written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proposal {
    /// What the model proposes, and why.
    pub updates: Vec<Update>,
    /// The new text, which has passed every check.
    pub edit: Edit,
}

impl Review {
    /// A review of the last 50 of these messages, oldest first. Each is the user's text, or a
    /// [`UserMessage`] that has the assistant's words too.
    pub fn new(messages: impl IntoIterator<Item = impl Into<UserMessage>>) -> Self {
        let mut user_messages = Vec::new();
        for message in messages {
            push_bounded(&mut user_messages, message.into());
        }
        Self { user_messages, rejected: Vec::new() }
    }

    /// Proposes up to ten updates, or returns `None` if nothing needs to change.
    ///
    /// This blocks while it asks the model: one or two short questions for each message, and up to five
    /// more for each that holds a correction.
    ///
    /// # Errors
    ///
    /// If the model fails, or if it found corrections and no text for any of them passed the checks.
    pub fn run(&self, model: &dyn Model, target: &Target) -> Result<Option<Proposal>, Error> {
        let mut body = target.body.clone();
        let (mut updates, mut failed_check) = (Vec::<Update>::new(), None);
        for user_message in &self.user_messages {
            let reason = truncate(&one_line(user_message.user()), MAX_REASON_BYTES).to_owned();
            let Some(change) = lasting_rule(model, user_message)? else { continue };
            let is_known = |earlier: &Update| is_same_wording(&earlier.change, &change);
            if self.rejected.iter().chain(&updates).any(is_known) {
                continue;
            }
            match revise(model, &body, &change, user_message) {
                Ok(Some(revision)) => {
                    body = revision.body;
                    updates.push(Update { section: revision.section, change, reason });
                }
                Ok(None) => {}
                Err(Error::Refused(error)) => failed_check = Some(error),
                Err(error) => return Err(error),
            }
            if updates.len() == MAX_UPDATES {
                break;
            }
        }
        match failed_check {
            _ if !updates.is_empty() => Ok(Some(Proposal { updates, edit: target.edit(&body)? })),
            Some(error) => Err(error.into()),
            None => Ok(None),
        }
    }
}
