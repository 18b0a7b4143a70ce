//! Tells `/name` from a path or an address in running text, whatever punctuation stands around it.

use std::sync::Arc;

use discovery_tracker::Catalogs;
use skill_support::text::{is_unspaced, truncate};
use skill_types::SkillInfo;

const MAX_NAME_BYTES: usize = 512;
/// How many closing marks after a name are tried. No one types more.
const MAX_CLOSERS: usize = 8;
const OPENERS: &str = "([{\"'`*_";
const CLOSERS: &str = ")]}\"'`*_.,;:!?";
/// Punctuation that may stand between a command and its arguments. `?` is not among it, since it
/// makes a question of the command.
const PAUSES: &str = ".,;:!。，、；：！";

type Skill<'c> = &'c Arc<SkillInfo>;

/// The skill whose command begins the text, and what follows that and its punctuation.
pub(crate) fn invocation<'t, 'c>(
    text: &'t str,
    catalogs: &'c Catalogs,
) -> Option<(Skill<'c>, &'t str)> {
    let after_slash = text.strip_prefix('/')?;
    let word = after_slash.split(char::is_whitespace).next()?;
    if let Some(skill) = whole_name(word, catalogs) {
        return Some((skill, &after_slash[word.len()..]));
    }
    let phrase = text.split(is_break).next()?;
    let (skill, len) = mentions_in_phrase(phrase, catalogs)?.into_iter().next()?;
    let after_name = &after_slash[len..];
    let rest = after_name.trim_start_matches(|c| PAUSES.contains(c));
    let is_order = !rest.starts_with(|c| CLOSERS.contains(c) || c == '？');
    is_order.then_some((skill, rest))
}

/// The skills that the text names with a slash.
pub(crate) fn mentions<'c>(text: &str, catalogs: &'c Catalogs) -> Vec<Skill<'c>> {
    let mut skills = Vec::new();
    for word in text.split_whitespace().filter(|word| word.contains('/')) {
        if let Some(skill) = word.strip_prefix('/').and_then(|name| whole_name(name, catalogs)) {
            skills.push(skill);
            continue;
        }
        let named = word.split(is_break).filter_map(|phrase| mentions_in_phrase(phrase, catalogs));
        skills.extend(named.flatten().map(|(skill, _)| skill));
    }
    skills
}

/// White space, and punctuation such as `。`, `“` and `—`, which paths and addresses do not hold.
fn is_break(c: char) -> bool {
    c.is_whitespace() || "。，、；：！？（）【】《》〈〉「」『』［］“”‘’«»„—–…¿¡".contains(c)
}

/// Each skill with the length of its name. `None` if any slash begins no name, as in a path.
fn mentions_in_phrase<'c>(phrase: &str, catalogs: &'c Catalogs) -> Option<Vec<(Skill<'c>, usize)>> {
    let (mut found, mut rest) = (Vec::new(), phrase);
    while let Some((before, after)) = rest.split_once('/') {
        let openers = before.rsplit(is_unspaced).next()?;
        if !openers.chars().all(|c| OPENERS.contains(c)) {
            return None;
        }
        // In such a script a slash between two words of its own means "or".
        if before.ends_with(is_unspaced) && after.starts_with(is_unspaced) {
            return None;
        }
        let (skill, len) = name_at(after, catalogs)?;
        rest = after[len..].trim_start_matches(|c| CLOSERS.contains(c));
        let closers = &after[len..after.len() - rest.len()];
        // `**/name` and `/name*` are patterns, and `**/name**` is bold.
        let is_balanced = ['*', '_'].iter().all(|&it| openers.contains(it) == closers.contains(it));
        let is_in_list = rest.starts_with('/') && closers.ends_with([',', ';']);
        if !is_balanced || !(rest.is_empty() || rest.starts_with(is_unspaced) || is_in_list) {
            return None;
        }
        found.push((skill, len));
    }
    Some(found)
}

/// The longest name with which the text begins, and its length.
fn name_at<'c>(text: &str, catalogs: &'c Catalogs) -> Option<(Skill<'c>, usize)> {
    let text = truncate(text, MAX_NAME_BYTES + MAX_CLOSERS);
    let may_end_at = |&(at, next): &(usize, char)| {
        CLOSERS.contains(next) || (is_unspaced(next) && !text[..at].ends_with(is_unspaced))
    };
    let ends = text.char_indices().filter(may_end_at).map(|(at, _)| at).take(MAX_CLOSERS);
    let ends = Vec::from_iter(ends.chain([text.len()]));
    ends.into_iter().rev().find_map(|end| Some((whole_name(&text[..end], catalogs)?, end)))
}

/// A name with punctuation at an end, or a slash in its last part, counts only as it was written.
fn whole_name<'c>(name: &str, catalogs: &'c Catalogs) -> Option<Skill<'c>> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let is_punctuation = |c: char| c.is_ascii_punctuation() || is_break(c);
    let is_path = name.rsplit(':').next().is_some_and(|bare| bare.contains(['/', '\\']));
    let is_plain = !is_path && !name.starts_with(is_punctuation) && !name.ends_with(is_punctuation);
    let skill = if is_plain { catalogs.get(name) } else { catalogs.get_as_written(name) };
    Some(catalogs.for_user(skill?, name))
}
