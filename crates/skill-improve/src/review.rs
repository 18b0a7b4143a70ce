//! One review: finds the user's lasting corrections, and works each into the skill.

use skill_support::text::{one_line, truncate};

use crate::correction::lasting_rule;
use crate::revise::revise;
use crate::update::is_same_wording;
use crate::user_message::push_bounded;
use crate::{Edit, Error, Model, ModelError, Target, Update, UserMessage};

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
    /// This blocks while it asks the model: at most two short questions for each message, and up to six
    /// more for each that holds a correction.
    ///
    /// # Errors
    ///
    /// If the model fails. An answer that is cut short, empty or refused costs only its own message, and
    /// is an error only if no other gives an update.
    pub fn run(&self, model: &dyn Model, target: &Target) -> Result<Option<Proposal>, Error> {
        let mut body = target.body.clone();
        let (mut updates, mut last_error) = (Vec::new(), None);
        for message in &self.user_messages {
            match self.update_for(message, model, &mut body, &updates) {
                Ok(update) => updates.extend(update),
                // These concern one message, and the others may still give an update.
                Err(
                    error @ (Error::Refused(_)
                    | Error::Nonsense
                    | Error::Model(ModelError::CutShort)),
                ) => last_error = Some(error),
                Err(error) => return Err(error),
            }
            if updates.len() == MAX_UPDATES {
                break;
            }
        }
        if updates.is_empty() {
            return last_error.map_or(Ok(None), Err);
        }
        Ok(Some(Proposal { updates, edit: target.edit(&body)? }))
    }

    /// Works one message into the body, if it holds a correction that is neither made nor rejected.
    fn update_for(
        &self,
        message: &UserMessage,
        model: &dyn Model,
        body: &mut String,
        made: &[Update],
    ) -> Result<Option<Update>, Error> {
        let Some(change) = lasting_rule(model, message)? else { return Ok(None) };
        if self.rejected.iter().chain(made).any(|earlier| is_same_wording(&earlier.change, &change))
        {
            return Ok(None);
        }
        let Some(revision) = revise(model, body, &change, message)? else { return Ok(None) };
        *body = revision.body;
        let reason = truncate(&one_line(message.user()), MAX_REASON_BYTES).to_owned();
        Ok(Some(Update { section: revision.section, change, reason }))
    }
}
