//! Turns text into a model's tokens, and tells whether the model knows a text's language.

use std::path::Path;

use skill_support::text::truncate;
use tokenizers::{EncodeOptions, Override, TruncationParams};

use crate::Error;

/// Sentence-transformers are trained on texts of up to about this length, and time grows with it.
const MAX_TOKENS: usize = 128;
/// More than those tokens can hold.
const MAX_BYTES: usize = 16 * MAX_TOKENS;
/// A vocabulary holds the words of its own languages, and must spell out any others. English takes
/// about 4 bytes a token, and a Chinese vocabulary 3. Russian in an English one takes 2.
const FEWEST_BYTES_PER_TOKEN: f32 = 2.8;
/// Short words fail that test, yet are known if most are a single token.
const MAX_TOKENS_PER_WORD: f32 = 1.25;
/// A vocabulary of this size is made for many languages, and spells out some words of each.
const MULTILINGUAL_TOKENS: usize = 100_000;

pub(crate) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// The token for characters that the vocabulary lacks.
    unknown: Option<u32>,
    is_multilingual: bool,
}

impl Tokenizer {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let inner = tokenizers::from_file(path).map_err(|error| Error::file(path, error))?;
        let unknown = ["[UNK]", "<unk>"].into_iter().find_map(|token| inner.token_to_id(token));
        let is_multilingual = inner.get_vocab_size(false) >= MULTILINGUAL_TOKENS;
        Ok(Self { inner, unknown, is_multilingual })
    }

    /// The start of a text as the network takes it.
    pub(crate) fn input(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut truncation = TruncationParams::default();
        truncation.max_length = MAX_TOKENS;
        self.encode(truncate(text, MAX_BYTES), EncodeOptions::default().with_truncation(truncation))
    }

    /// Whether the vocabulary has the words of the text's start, rather than only their letters.
    pub(crate) fn knows_language_of(&self, text: &str) -> bool {
        if self.is_multilingual {
            return true;
        }
        let words = truncate(text, MAX_BYTES / 4).split(|c: char| !c.is_alphabetic());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let options = EncodeOptions::no_specials().with_truncation(Override::Off);
        let Ok(tokens) = self.encode(&words.join(" "), options) else { return false };
        let bytes: usize = words.iter().map(|word| word.len()).sum();
        let known = tokens.iter().filter(|token| Some(**token) != self.unknown).count() as f32;
        let tokens = tokens.len().max(1) as f32;
        let known_share = known / tokens;
        known_share * bytes as f32 >= FEWEST_BYTES_PER_TOKEN * tokens
            || known_share * words.len() as f32 * MAX_TOKENS_PER_WORD >= tokens
    }

    fn encode(&self, text: &str, options: EncodeOptions) -> Result<Vec<u32>, Error> {
        let encoded = self.inner.encode(text, &options.with_padding(Override::Off)).wait();
        let encoded = encoded.map_err(Error::run)?;
        Ok(encoded.iter().flat_map(tokenizers::Encoding::ids).copied().collect())
    }
}
