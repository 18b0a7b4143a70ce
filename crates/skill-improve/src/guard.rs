//! The strict reading of a rewrite. The prompt asks; this guarantees.

use skill_support::fence::fences;
use skill_types::text::hidden_characters;

use crate::section::{Section, sections, words_kept};
use crate::{Update, prompt};

/// A rewrite may be twice as long as the body, and this much more.
const GROWTH_BYTES: usize = 4096;

/// Why a rewrite was not offered to the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RewriteError {
    /// The answer is not one `<rewrite>` element and nothing else.
    #[error("it is not in the form that was asked for")]
    Malformed,
    /// The closing tag is missing, a code fence is left open, or the body's end is gone.
    #[error("it was cut short")]
    CutShort,
    /// It brings frontmatter of its own.
    #[error("it changes the frontmatter")]
    ChangedFrontmatter,
    /// A section that no update names lost its heading, or over a quarter of its words.
    #[error("it drops the section \"{0}\", or much of it, which no update names")]
    DroppedSection(String),
    /// Under a third of the words are left, not counting sections that an update removes.
    #[error("it keeps too little of the skill")]
    Unrelated,
    /// It is over twice as long as the body, plus 4 KiB.
    #[error("it is far longer than the skill")]
    TooLong,
    /// It holds a shell snippet that the body does not have, or has less often.
    #[error("it adds the shell snippet `{0}`")]
    NewSnippet(String),
    /// It adds a character that a person would not see in the diff.
    #[error("it adds the invisible character {}", .0.escape_unicode())]
    InvisibleText(char),
}

/// The body that `answer` gives in place of `old`, with the blank lines that `old` had around it.
pub(crate) fn new_body(
    answer: &str,
    head: &str,
    old: &str,
    updates: &[Update],
) -> Result<String, RewriteError> {
    let answer = skill_parse::decode(answer.as_bytes());
    let opened = answer.trim().strip_prefix("<rewrite>").ok_or(RewriteError::Malformed)?;
    let unclosed = if opened.contains("</rewrite>") {
        RewriteError::Malformed
    } else {
        RewriteError::CutShort
    };
    let inner = opened.strip_suffix("</rewrite>").ok_or(unclosed)?;
    // Repeating the frontmatter does no harm.
    let new = without_margins(
        inner.trim_start().strip_prefix(head.trim()).filter(|_| !head.is_empty()).unwrap_or(inner),
    );
    // Weak models copy the prompt's own marks into their answer.
    let marks = ["<rewrite>", "</rewrite>", &prompt::rule_around(old)];
    if marks.iter().any(|mark| new.matches(mark).count() > old.matches(mark).count()) {
        return Err(RewriteError::Malformed);
    }
    if new.len() > 2 * old.len() + GROWTH_BYTES {
        return Err(RewriteError::TooLong);
    }
    let core = without_margins(old);
    if has_frontmatter(new) && !has_frontmatter(core) {
        return Err(RewriteError::ChangedFrontmatter);
    }
    check_sections(core, new, updates)?;
    let (before, after) = old.split_once(core).filter(|_| !core.is_empty()).unwrap_or(("", "\n"));
    let body = [before, new, after].concat();
    check_additions(old, &body)?;
    Ok(body)
}

/// Takes off blank lines before and white space after. The first line's indentation has meaning.
fn without_margins(text: &str) -> &str {
    let indented = text.len() - text.trim_start().len();
    text[text[..indented].rfind('\n').map_or(0, |at| at + 1)..].trim_end()
}

fn has_frontmatter(text: &str) -> bool {
    !skill_parse::parse_skill_frontmatter(text.as_bytes()).is_ok_and(|parsed| {
        parsed.body().len() == text.len() && parsed.frontmatter == Default::default()
    })
}

fn check_sections(old: &str, new: &str, updates: &[Update]) -> Result<(), RewriteError> {
    let ends_in_code = |text| fences(text).any(|fence| !fence.closed);
    if new.is_empty() || (ends_in_code(new) && !ends_in_code(old)) {
        return Err(RewriteError::CutShort);
    }
    let (before, mut after) = (sections(old), sections(new));
    let is_named = |section: &Section<'_>| {
        before.len() == 1 || updates.iter().any(|update| section.is_called(&update.section))
    };
    let (mut kept_in_all, mut all) = (0, 0);
    for section in &before {
        // Each new section stands for one old one, since titles repeat.
        let same_title = after.iter().position(|other| other.title == section.title);
        let same_title =
            same_title.or_else(|| after.iter().position(|other| renumbered(section, other)));
        let successor = same_title.map(|at| after.remove(at));
        let (kept, of) =
            words_kept(section.text, successor.as_ref().map_or(new, |other| other.text));
        if !is_named(section) && (successor.is_none() || 4 * kept < 3 * of) {
            return Err(RewriteError::DroppedSection(section.title.to_owned()));
        }
        if successor.is_some() || before.len() == 1 {
            (kept_in_all, all) = (kept_in_all + kept, all + of);
        }
    }
    if let (Some(last), Some(new_last)) = (before.last(), sections(new).last())
        && last.title == new_last.title
        && let Some(lost) = last.text.strip_prefix(new_last.text).filter(|lost| !lost.is_empty())
        // An update may well remove the last lines or words of its section, but not half a word.
        && (!is_named(last) || lost.starts_with(char::is_alphanumeric))
    {
        return Err(RewriteError::CutShort);
    }
    if 3 * kept_in_all < all || (all == 0 && !old.is_empty() && words_kept(old, new).0 == 0) {
        return Err(RewriteError::Unrelated);
    }
    Ok(())
}

/// Adding a step renumbers those after it.
fn renumbered(old: &Section<'_>, new: &Section<'_>) -> bool {
    let letters = |title: &str| title.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    letters(old.title) == letters(new.title)
}

fn check_additions(old: &str, new: &str) -> Result<(), RewriteError> {
    let mut known: Vec<_> = skill_expand::snippets(old).map(|snippet| snippet.command).collect();
    for snippet in skill_expand::snippets(new) {
        let Some(at) = known.iter().position(|command| *command == snippet.command) else {
            return Err(RewriteError::NewSnippet(snippet.command.to_owned()));
        };
        known.swap_remove(at);
    }
    let mut known = unseen_characters(old).collect::<Vec<_>>().into_iter();
    // Those that the body has may stay, in their order. Others, or more of them, could spell text.
    match unseen_characters(new).find(|c| !known.any(|old| old == *c)) {
        Some(added) => Err(RewriteError::InvisibleText(added)),
        None => Ok(()),
    }
}

fn unseen_characters(text: &str) -> impl Iterator<Item = char> {
    let controls = text.chars().filter(|c| c.is_control() && !c.is_whitespace());
    hidden_characters(text).map(|(_, c)| c).chain(controls)
}
