//! How much of the context a listing may take.

use std::fmt;
use std::sync::Arc;

use skill_support::text::truncate;

const BYTES_PER_TOKEN: usize = 4;
/// No tokenizer packs more than this into a token, so longer text need not be counted.
const MAX_BYTES_PER_TOKEN: usize = 32;

type Counter = dyn Fn(&str) -> usize + Send + Sync;

/// The most tokens that one reminder may take. Default: 2% of a window of 200,000.
#[derive(Clone)]
pub struct Budget {
    tokens: usize,
    counter: Option<Arc<Counter>>,
}

impl Budget {
    /// Exactly this many tokens.
    pub fn tokens(tokens: usize) -> Self {
        Self { tokens, counter: None }
    }

    /// 2% of a context window of this many tokens.
    pub fn for_window(window: usize) -> Self {
        Self::tokens(window / 50)
    }

    /// Counts tokens with the model's own tokenizer, in place of four bytes a token.
    #[must_use]
    pub fn counted_by(self, counter: impl Fn(&str) -> usize + Send + Sync + 'static) -> Self {
        Self { counter: Some(Arc::new(counter)), ..self }
    }

    /// A budget of another size that counts tokens in the same way.
    #[must_use]
    pub fn resized(&self, tokens: usize) -> Self {
        Self { tokens, counter: self.counter.clone() }
    }

    /// The size, in tokens.
    pub fn limit(&self) -> usize {
        self.tokens
    }

    /// The tokens in a text.
    pub fn count(&self, text: &str) -> usize {
        self.counter.as_ref().map_or(text.len().div_ceil(BYTES_PER_TOKEN), |counter| counter(text))
    }

    /// The longest prefix of a text that fits the budget.
    pub fn truncate<'a>(&self, text: &'a str) -> &'a str {
        let longest = text.len().min(self.max_bytes());
        truncate(text, largest(0, longest, |bytes| self.fits(truncate(text, bytes))))
    }

    pub(crate) fn fits(&self, text: &str) -> bool {
        self.count(text) <= self.tokens
    }

    pub(crate) fn has_counter(&self) -> bool {
        self.counter.is_some()
    }

    pub(crate) fn max_bytes(&self) -> usize {
        let per_token = if self.has_counter() { MAX_BYTES_PER_TOKEN } else { BYTES_PER_TOKEN };
        self.tokens.saturating_mul(per_token)
    }
}

/// The largest number up to `high` that `fits`, given that `low` does.
pub(crate) fn largest(mut low: usize, mut high: usize, fits: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

impl Default for Budget {
    fn default() -> Self {
        Self::for_window(200_000)
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget").field("tokens", &self.tokens).finish_non_exhaustive()
    }
}
