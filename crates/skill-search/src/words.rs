//! Cuts text into words, and reduces each word to the [`Term`] that the index knows it by.

use std::sync::LazyLock;

use foldhash::HashSet;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Anything longer is a hash or encoded data.
const MAX_WORD_BYTES: usize = 64;

/// Pronouns and particles of Chinese. They end a word as a space would.
const HAN_GRAMMAR: &str = "的了吗嗎呢吧啊呀哦嗯我你您他她它们們这這那是把请請和与與或也很";

static GRAMMAR: LazyLock<HashSet<&str>> =
    LazyLock::new(|| entries(include_str!("words/grammar.txt")).collect());

/// The words of a list that may have comment lines.
pub(crate) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// The hash of a word's stem. With hashes there is no shared vocabulary to lock or to clean up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u64);

impl Term {
    /// Ignores case, accents and English endings. Words of mere grammar have no term.
    pub(crate) fn of(word: &str) -> Option<Self> {
        let word = if word.is_ascii() {
            word.to_ascii_lowercase()
        } else {
            let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
            word.to_lowercase().nfd().filter(|c| !is_accent(c)).collect()
        };
        if word.is_empty() || GRAMMAR.contains(word.as_str()) {
            return None;
        }
        Some(Self(xxh3_64(Stemmer::create(Algorithm::English).stem(&word).as_bytes())))
    }

    /// Stands for a skill's whole name, and for no word.
    pub(crate) fn of_name(name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), 1))
    }

    pub(crate) fn from_bytes(bytes: &[u8; 8]) -> Self {
        Self(u64::from_le_bytes(*bytes))
    }

    pub(crate) fn to_bytes(self) -> [u8; 8] {
        self.0.to_le_bytes()
    }

    /// The hash of this term followed by another.
    pub(crate) fn then(self, next: Self) -> u64 {
        self.0.rotate_left(23) ^ next.0
    }
}

/// How much a piece of text says by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece {
    /// A word, or two neighbouring characters of a script that has no spaces.
    Word,
    /// One Han character, or hiragana: now and then a word, more often a part or an ending.
    Fragment,
}

/// Hands each piece of `text` to `found`, in order.
pub(crate) fn split(text: &str, mut found: impl FnMut(&str, Piece)) {
    let mut rest = text;
    while let Some(start) = rest.bytes().position(|b| b.is_ascii_alphanumeric() || !b.is_ascii()) {
        rest = &rest[start..];
        let end = rest.bytes().position(|b| b.is_ascii() && !b.is_ascii_alphanumeric());
        let mut end = end.unwrap_or(rest.len());
        if end == 1 {
            end += len_of_signs(&rest[1..]);
        }
        let (run, after) = rest.split_at(end);
        rest = after;
        if !run.is_ascii() {
            split_scripts(run, &mut found);
        } else if run.len() <= MAX_WORD_BYTES {
            found(run, Piece::Word);
        }
    }
}

/// How much of the text after a lone letter belongs to it, as in `C++` and `F#`.
fn len_of_signs(after: &str) -> usize {
    if after.starts_with("++") {
        return 2;
    }
    let is_sharp =
        after.strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    usize::from(is_sharp)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    /// Any script that puts spaces between words.
    Spaced,
    Han,
    Hiragana,
    Katakana,
    Hangul,
}

impl Script {
    /// The class of a character, or `None` if it separates words.
    fn of(c: char) -> Option<Self> {
        match c {
            '々'
            | '\u{3400}'..='\u{4dbf}'
            | '\u{4e00}'..='\u{9fff}'
            | '\u{20000}'..='\u{3ffff}' => (!HAN_GRAMMAR.contains(c)).then_some(Self::Han),
            'ぁ'..='ゖ' => Some(Self::Hiragana),
            'ァ'..='ヺ' | 'ー' => Some(Self::Katakana),
            '가'..='힣' => Some(Self::Hangul),
            // Variation selectors are marks too, but follow emoji.
            '\u{fe00}'..='\u{fe0f}' => None,
            _ => (c.is_alphanumeric() || is_combining_mark(c)).then_some(Self::Spaced),
        }
    }
}

fn split_scripts(run: &str, found: &mut impl FnMut(&str, Piece)) {
    // Full-width Latin, half-width kana and decomposed letters become their usual forms.
    let run: String = run.nfkc().collect();
    let mut rest = run.as_str();
    while let Some(first) = rest.chars().next() {
        let script = Script::of(first);
        let (part, after) =
            rest.split_at(rest.find(|c| Script::of(c) != script).unwrap_or(rest.len()));
        rest = after;
        match script {
            Some(Script::Spaced) if part.len() <= MAX_WORD_BYTES => found(part, Piece::Word),
            Some(Script::Spaced) | None => {}
            Some(Script::Han) => {
                windows(part, 1).for_each(|single| found(single, Piece::Fragment));
                windows(part, 2).for_each(|pair| found(pair, Piece::Word));
            }
            Some(Script::Hiragana) => {
                windows(part, 2).for_each(|pair| found(pair, Piece::Fragment));
            }
            Some(Script::Katakana | Script::Hangul) => {
                windows(part, 2).for_each(|pair| found(pair, Piece::Word));
            }
        }
    }
}

/// Every stretch of `width` characters.
fn windows(text: &str, width: usize) -> impl Iterator<Item = &str> {
    let bounds = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    bounds.clone().zip(bounds.skip(width)).map(|(start, end)| &text[start..end])
}
