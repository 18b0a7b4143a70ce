//! The sections of a Markdown body, and how much of a text another one keeps.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag};

/// A heading with the text up to the next heading of any level.
#[derive(Debug)]
pub(crate) struct Section<'a> {
    /// Without its `#` marks. Empty for the text before the first heading.
    pub(crate) title: &'a str,
    pub(crate) text: &'a str,
}

impl Section<'_> {
    /// Whether `name` is this section's title, with or without marks and numbering.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let is_word = |word: &String| !word.bytes().all(|byte| byte.is_ascii_digit());
        let is_numbered = words(name).any(|word| !is_word(&word));
        words(self.title).eq(words(name))
            || (!is_numbered && words(self.title).skip_while(|word| !is_word(word)).eq(words(name)))
    }
}

pub(crate) fn sections(body: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let (mut title, mut start) = ("", 0);
    for (event, span) in Parser::new(body).into_offset_iter() {
        if let Event::Start(Tag::Heading { .. }) = event {
            sections.push(Section { title, text: &body[start..span.start] });
            let line = body[span.clone()].lines().next().unwrap_or_default();
            (title, start) = (line.trim_matches(['#', ' ', '\t']), span.end);
        }
    }
    sections.push(Section { title, text: &body[start..] });
    sections.retain(|section| !section.title.is_empty() || !section.text.trim().is_empty());
    sections
}

/// Runs of letters and digits, in lower case.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// How many words of `old` are in `new` too, and how many `old` has.
pub(crate) fn words_kept(old: &str, new: &str) -> (usize, usize) {
    let mut left = HashMap::<String, usize>::new();
    words(new).for_each(|word| *left.entry(word).or_default() += 1);
    words(old).fold((0, 0), |(kept, all), word| {
        let count = left.get_mut(&word).filter(|count| **count > 0).map(|count| *count -= 1);
        (kept + usize::from(count.is_some()), all + 1)
    })
}
