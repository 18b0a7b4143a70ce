//! What a review needs of a language model.

/// A language model that answers one prompt at a time.
pub trait Model: Send + Sync {
    /// Blocks until the whole answer is there. Give up after a deadline: a session starts no
    /// further review while one is waiting.
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError>;
}

/// One request, with no conversation before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// The instructions.
    pub system: String,
    /// The material.
    pub user: String,
}

/// Why a model gave no whole answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The deadline passed.
    #[error("the model did not answer in time")]
    TimedOut,
    /// The provider asks for fewer requests.
    #[error("the model's provider is limiting requests; try again later")]
    RateLimited,
    /// The answer stopped at a token limit or a filter.
    #[error("the model's answer was cut short")]
    CutShort,
    /// Anything else, in the provider's words.
    #[error("the model failed: {0}")]
    Failed(String),
}
