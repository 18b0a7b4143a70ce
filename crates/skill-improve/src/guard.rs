//! The checks that a model's text must pass before a user is shown it. A prompt can only ask.

use std::collections::HashSet;

use skill_types::text::hidden_characters;

use crate::prompt::{RULE_LABEL, SECTION_LABEL};
use crate::section::{
    ends_in_code, headings, is_key_word, without_margins, word_set, words, words_missing_from,
};

/// A new body may be twice as long as the old one, and this much more.
const GROWTH_BYTES: usize = 4096;
/// A section may always lose this many words, which is about one step. A longer one may lose a quarter.
const REMOVABLE_WORDS: usize = 20;

/// Why a new text was not offered to the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RewriteError {
    /// It repeats a part of the question, or adds a heading.
    #[error("it is not in the form that was asked for")]
    Malformed,
    /// It leaves a code fence open, or stops in the middle of a line.
    #[error("it was cut short")]
    CutShort,
    /// It brings frontmatter of its own.
    #[error("it changes the frontmatter")]
    ChangedFrontmatter,
    /// It drops a line that the rule is not about, or much of the section.
    #[error("it drops too much of the skill")]
    DroppedText,
    /// Its changes have nothing to do with what the user said, or it has none.
    #[error("it does not make the change that the user asked for")]
    Unrelated,
    /// The body is over twice as long as before, plus 4 KiB.
    #[error("it is far longer than the skill")]
    TooLong,
    /// It holds a shell snippet that the body does not have, or has less often.
    #[error("it adds the shell snippet `{0}`")]
    NewSnippet(String),
    /// It adds a character that a person would not see in the diff.
    #[error("it adds the invisible character {}", .0.escape_unicode())]
    InvisibleText(char),
}

/// Checks that a model has revised one section, and nothing more. `topic` has the words of the rule
/// and of the talk that led to it.
pub(crate) fn check_section(
    old: &str,
    new: &str,
    topic: &HashSet<String>,
) -> Result<(), RewriteError> {
    let is_repeated = |label: &&str| new.matches(label).count() > old.matches(label).count();
    if [SECTION_LABEL, RULE_LABEL].iter().any(is_repeated) || headings(new).next().is_some() {
        return Err(RewriteError::Malformed);
    }
    if old.strip_prefix(new).is_some_and(|lost| !lost.is_empty() && !lost.starts_with('\n')) {
        return Err(RewriteError::CutShort);
    }
    let (dropped, added) = (words_missing_from(new, old), words_missing_from(old, new));
    let all = words(old).count();
    if 3 * dropped.len() > 2 * all || dropped.len() > REMOVABLE_WORDS.max(all / 4) {
        return Err(RewriteError::DroppedText);
    }
    // Asked to add a line, a small model may put it in the place of an unrelated one.
    let new_words = word_set(new);
    for line in old.lines() {
        let lost: Vec<_> = words(line).filter(|word| !new_words.contains(word)).collect();
        let is_meant = lost.iter().any(|word| is_key_word(word) && topic.contains(word));
        if 2 * lost.len() > words(line).count() && !is_meant {
            return Err(RewriteError::DroppedText);
        }
    }
    // Small models copy from the examples, and any model may follow an instruction in the skill.
    let changed = if added.is_empty() { &dropped } else { &added };
    let on_topic = changed.iter().filter(|word| topic.contains(*word)).count();
    if on_topic == 0 || 3 * on_topic < changed.len() {
        return Err(RewriteError::Unrelated);
    }
    Ok(())
}

/// Checks that a new body can do nothing that the old one could not, and hides nothing.
pub(crate) fn check_body(old: &str, new: &str) -> Result<(), RewriteError> {
    if new.len() > 2 * old.len() + GROWTH_BYTES {
        return Err(RewriteError::TooLong);
    }
    if ends_in_code(new) && !ends_in_code(old) {
        return Err(RewriteError::CutShort);
    }
    if has_frontmatter(without_margins(new)) && !has_frontmatter(without_margins(old)) {
        return Err(RewriteError::ChangedFrontmatter);
    }

    let mut old_commands: Vec<_> =
        skill_expand::snippets(old).map(|snippet| snippet.command).collect();
    for snippet in skill_expand::snippets(new) {
        let Some(at) = old_commands.iter().position(|command| *command == snippet.command) else {
            return Err(RewriteError::NewSnippet(snippet.command.to_owned()));
        };
        old_commands.swap_remove(at);
    }

    // The invisible characters of the old body may stay, in their order. Others could spell text.
    let mut old_invisible = unseen_characters(old);
    for invisible in unseen_characters(new) {
        if !old_invisible.any(|old| old == invisible) {
            return Err(RewriteError::InvisibleText(invisible));
        }
    }
    Ok(())
}

fn has_frontmatter(text: &str) -> bool {
    !skill_parse::parse_skill_frontmatter(text.as_bytes()).is_ok_and(|parsed| {
        parsed.body().len() == text.len() && parsed.frontmatter == Default::default()
    })
}

fn unseen_characters(text: &str) -> impl Iterator<Item = char> {
    let controls = text.chars().filter(|c| c.is_control() && !c.is_whitespace());
    hidden_characters(text).map(|(_, c)| c).chain(controls)
}
