//! What a review needs of a language model.

/// A language model that answers one prompt at a time.
pub trait Model: Send + Sync {
    /// Blocks until the whole answer is there. Give up after a deadline, since a session starts no
    /// further review while one is waiting.
    ///
    /// # Errors
    ///
    /// If the model gave no answer, or only part of one.
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError>;
}

/// The model's answer, without the reasoning that some models put before it.
pub(crate) fn answer_to(model: &dyn Model, prompt: &Prompt) -> Result<String, ModelError> {
    let answer = model.complete(prompt)?;
    if !answer.trim_start().starts_with("<think>") {
        return Ok(answer);
    }
    let (_, rest) = answer.split_once("</think>").ok_or(ModelError::CutShort)?;
    Ok(rest.to_owned())
}

/// One question for a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The instructions.
    pub system: String,
    /// Sample questions with their answers. Send each as a user's and an assistant's message, ahead
    /// of `user`. A large model can do without them, and a small one cannot.
    pub examples: Vec<(String, String)>,
    /// The question.
    pub user: String,
}

impl Prompt {
    /// A question without examples.
    pub fn new(system: impl Into<String>, user: impl Into<String>) -> Self {
        Self { system: system.into(), examples: Vec::new(), user: user.into() }
    }
}

/// Why a model gave no whole answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The deadline passed.
    #[error("the model did not answer in time")]
    TimedOut,
    /// The provider is overloaded, or asks for fewer requests, and retrying did not help.
    #[error("the model's provider is overloaded or limiting requests; try again later")]
    RateLimited,
    /// The answer stopped at a token limit or a filter.
    #[error("the model's answer was cut short")]
    CutShort,
    /// Anything else, in the provider's words.
    #[error("the model failed: {0}")]
    Failed(String),
}
