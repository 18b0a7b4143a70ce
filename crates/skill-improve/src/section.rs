//! The sections of a Markdown body, and the words in a text.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use skill_support::fence::fences;
use skill_support::text::is_unspaced;

/// The text from one heading to the next heading of any level.
#[derive(Debug)]
pub(crate) struct Section<'a> {
    /// Without its `#` marks. Empty for the text before the first heading.
    pub(crate) title: &'a str,
    /// Without the heading, and without blank lines at either end.
    pub(crate) text: &'a str,
    /// Where `text` is in the body.
    pub(crate) range: Range<usize>,
}

impl<'a> Section<'a> {
    /// Each line as a section of its own, under the same title.
    pub(crate) fn lines(&self) -> Vec<Self> {
        let mut start = self.range.start;
        let as_section = |text: &'a str| {
            let range = start..start + text.len();
            start = range.end + 1;
            Self { title: self.title, text, range }
        };
        self.text.split('\n').map(as_section).collect()
    }

    /// The body with other text in place of this section's.
    pub(crate) fn replaced_in(&self, body: &str, text: &str) -> String {
        [&body[..self.range.start], text, &body[self.range.end..]].concat()
    }
}

/// The sections that hold any text.
pub(crate) fn sections(body: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let mut add = |title, whole: Range<usize>| {
        let text = without_margins(&body[whole.clone()]);
        let end = whole.start + body[whole].trim_end().len();
        if !text.is_empty() {
            sections.push(Section { title, text, range: end - text.len()..end });
        }
    };
    let (mut title, mut start) = ("", 0);
    for heading in headings(body) {
        add(title, start..heading.start);
        let line = body[heading.clone()].lines().next().unwrap_or_default();
        (title, start) = (line.trim_matches(['#', ' ', '\t']), heading.end);
    }
    add(title, start..body.len());
    sections
}

/// Where the headings of a text are.
pub(crate) fn headings(text: &str) -> impl Iterator<Item = Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    events.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. }))).map(|(_, at)| at)
}

/// Whether a text leaves a code fence open.
pub(crate) fn ends_in_code(text: &str) -> bool {
    fences(text).any(|fence| !fence.closed)
}

/// Removes blank lines before a text and white space after it. The indentation of its first line
/// stays, since that has a meaning in Markdown.
pub(crate) fn without_margins(text: &str) -> &str {
    let indented = text.len() - text.trim_start().len();
    text[text[..indented].rfind('\n').map_or(0, |at| at + 1)..].trim_end()
}

/// Runs of letters and digits, in lower case. In a script without spaces, each character is a word.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let pieces = runs.flat_map(|run| run.split_inclusive(is_unspaced));
    let words = pieces.flat_map(|piece| {
        let (spaced, last) = piece.split_at(piece.trim_end_matches(is_unspaced).len());
        [spaced, last]
    });
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether a word is long enough to carry meaning, or is a number.
pub(crate) fn is_key_word(word: &str) -> bool {
    word.len() >= 4 || word.contains(|c: char| c.is_numeric() || is_unspaced(c))
}

pub(crate) fn word_set(text: &str) -> HashSet<String> {
    words(text).collect()
}

/// The words of `text` that `other` lacks. One that `text` has more often counts that many times.
pub(crate) fn words_missing_from(other: &str, text: &str) -> Vec<String> {
    let mut unmatched = std::collections::HashMap::<String, usize>::new();
    for word in words(other) {
        *unmatched.entry(word).or_default() += 1;
    }
    let mut missing = Vec::new();
    for word in words(text) {
        match unmatched.get_mut(&word) {
            Some(count) if *count > 0 => *count -= 1,
            _ => missing.push(word),
        }
    }
    missing
}
